"""The calibration of a standard error."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from scipy.special import chdtr, chdtrc

from rootn.arguments import Array, number, shown
from rootn.checks.estimator import control
from rootn.checks.estimator.laws import STRETCHES, Tolerances
from rootn.checks.estimator.study import Estimator, Options, Sampler, Study, Truth, checked_function
from rootn.checks.rules.means import Means
from rootn.checks.rules.scores import Scores, Source
from rootn.errors import InvalidArgument
from rootn.evidence import Evidence

_CLIPS = np.array([3, 4.5, 7, 12, 25])
_FAR = 1e12


def check_standard_error(
    estimator: Estimator,
    standard_error: Estimator,
    sample: Sampler,
    truth: Truth,
    *,
    tolerance: float = Tolerances().sd,
    **options: Unpack[Options],
) -> Evidence:
    """Check that each entry's standard error is right to within the share `tolerance`.

    It is right if (estimate − truth) / standard error has a root mean square of 1. The estimate
    need not be normal.
    """
    study = Study(sample, truth, options)
    checked_function("estimator", estimator)
    checked_function("standard_error", standard_error)
    p, share = study.width, number("tolerance", tolerance, 0, 1)

    def both(data: Any, n: int, size: int, truth: Array) -> Array:
        estimates = study.estimates(estimator, data, size)
        claimed = study.shaped("standard_error", standard_error(data), size)
        if (claimed < 0).any():
            raise InvalidArgument(
                "standard_error", f"returned {shown(claimed)}", "Return 0 or more"
            )
        return np.concatenate([estimates, claimed], axis=1)

    fits = study.replicate("standard error", both, 2 * p, less_truth=True)
    source = control.sources(fits, control.learned(study, "standard error", fits, p))
    rule = study.means(spread(study.names, source, share), fits)
    return study.judge("standard error", fits, [rule])


def spread(names: Sequence[str], source: Callable[[int], Source], tolerance: float) -> Means:
    """The statement, for rows that start with the errors and then their standard errors."""
    p = len(names)

    def studentised(rows: Array) -> Array:
        errors, claimed = rows[:, :p], rows[:, p : 2 * p]
        with np.errstate(all="ignore"):
            ratios = np.where(errors == 0, 0, np.abs(errors / claimed))
        return np.where(np.isinf(claimed), _FAR, ratios).clip(0, _FAR)

    def scores(source: Source, fits: int) -> Scores:
        """Each is clipped where the fits so far lose little by it: at 3, if they are normal."""
        z = studentised(source.rows(fits))
        kept = np.array([(np.where(z < _FAR, z, 0).clip(0, c) ** 2).mean(axis=0) for c in _CLIPS])
        tops = _CLIPS[np.argmax(kept >= (1 - tolerance / 2) * kept[-1], axis=0)] ** 2
        centre = _clipped_square(1, tops)
        # The standard error may be too large by the share, or too small.
        width = centre - _clipped_square(1 / (1 + tolerance), tops)

        fixed = (source.rows(fits)[:, : 2 * p] == 0).reshape(-1, p).all(axis=0)

        def of(rows: Array) -> Array:
            """An entry that has had no error rightly has a standard error of 0."""
            exact = fixed & (rows[:, :p] == 0) & (rows[:, p : 2 * p] == 0)
            return np.where(exact, centre, np.minimum(studentised(rows) ** 2, tops))

        def shown(discrepancy: Array) -> Array:
            """The standard error over the spread, less 1."""
            moves = (_clipped_square(1 + STRETCHES[:, None], tops) - centre) / width
            return np.asarray(1 / (1 + np.interp(discrepancy, moves.mean(axis=1), STRETCHES)) - 1)

        found = Scores("standard error", names, of, 0, tops, centre, width, tolerance)
        return replace(found, natural=shown)

    def remote(rows: Array) -> Array:
        return far_from_one(np.median(studentised(rows), axis=0) / 0.6745)

    return Means(
        "standard error", [scores], source, remote=remote, statistic="claimed / true", target=1
    )


def far_from_one(ratios: Array) -> Array:
    """The log of how far ratios are beyond a factor of 2."""
    sizes = np.abs(np.log(np.nan_to_num(ratios, nan=1).clip(1 / _FAR, _FAR)))
    return np.asarray(np.maximum(sizes - math.log(2), 0))


def _clipped_square(sd: Array | float, tops: Array) -> Array:
    """The mean of min(Z², top), for a centred normal Z."""
    return np.asarray(sd**2 * chdtr(3, tops / sd**2) + tops * chdtrc(1, tops / sd**2))
