"""Data that have hardly begun to vary, as with rare events. They can refute no limit."""

from typing import Any

import numpy as np

from rootn.arguments import Array
from rootn.checks.engine.experiment import LOW, MID, TOP, Replications
from rootn.checks.estimator.features import arrays
from rootn.checks.rules.trend import dissolving, modal_share

_DRAWS = 2048
#: With fewer exceptions than this leaves, their trend cannot be seen.
_ALWAYS = 1 - 32 / _DRAWS


def constants(batched: bool, data: Any, n: int, size: int, truth: Array) -> Array:
    """For each data set: a code for its constant columns, whether it has any, and whether all are.

    n itself and a table's intercept are left out.
    """
    found = [np.empty((size, 0))]
    for array in arrays(data):
        if batched and array.shape[:1] != (size,):
            continue
        tables = array if batched else array[None]
        if tables.size:
            tables = tables.reshape(size, max(tables.shape[1:2], default=1), -1)
            values = np.where((tables == tables[:, :1]).all(axis=1), tables[:, 0], np.nan)
            found.append(values[:, (values != (1 if values.shape[1] > 1 else n)).any(axis=0)])
    values = np.hstack(found)
    fixed = np.isfinite(values)
    code = np.where(fixed, values, np.pi) @ np.cos(1 + np.arange(values.shape[1]))
    some = fixed.any(axis=1)
    return np.column_stack([code, some, some & fixed.all(axis=1)])


def are_dormant(data: Replications, fits: Replications, random: bool) -> bool:
    """From the `constants` of the data. Those that never vary count only if they are `random`."""
    if modal_share(fits.at(MID, 64)).max() <= 0.5:
        return False
    if _are_waking(fits):
        return True
    if data.at(MID, 64)[:, 1].mean() <= 0.5 or modal_share(data.at(MID, 64))[0] <= 0.5:
        return False
    if dissolving(data.at(MID, _DRAWS)[:, :1], data.at(TOP, _DRAWS)[:, :1])[0]:
        return True
    ends = (data.at(rung, _DRAWS) for rung in (TOP, LOW))
    return random and all(min(modal_share(end)[0], end[:, 2].mean()) > _ALWAYS for end in ends)


def _are_waking(fits: Replications) -> bool:
    """Whether most data sets give one and the same fit, and exceptions multiply with n.

    That shows an event which is rare among data that vary. A yes or a no cannot show it.
    """

    def exceptions(rung: int, size: int) -> int:
        return size - int(np.unique(fits.at(rung, size), axis=0, return_counts=True)[1].max())

    if exceptions(MID, 64) >= 32 or np.isin(fits.at(TOP, 64), [0, 1]).all():
        return False
    return exceptions(TOP, _DRAWS) >= 3 * (exceptions(MID, _DRAWS) + 1)
