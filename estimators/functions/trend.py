"""Where a sequence that can be computed at any n is going, even if only as a logarithm."""

from enum import StrEnum

import numpy as np
from numpy.typing import ArrayLike

#: Every fourth size doubles log n, so that a power of log n changes by one factor at each such
#: step. The sizes between are not round, and show a sequence that swings.
STRIDE = 4


def sizes_up_to(top: float) -> tuple[float, ...]:
    return tuple((top ** np.geomspace(1 / 8, 1, 3 * STRIDE + 1)).tolist())


FAR = sizes_up_to(1e144)


class Trend(StrEnum):
    VANISHES = "tends to 0"
    SETTLES = "tends to a constant other than 0"
    GROWS = "grows without bound"
    SWINGS = "swings within narrow bounds"
    UNCLEAR = "swings, or moves too slowly to tell where it goes"

    @property
    def known(self) -> bool:
        """Whether it says where the sequence goes."""
        return self not in (Trend.SWINGS, Trend.UNCLEAR)

    @classmethod
    def of(cls, values: ArrayLike, error: float = 1e-6) -> "Trend":
        """From non-negative values at `FAR`. Their logarithm settles if its steps die away.

        A step under the values' relative `error` counts as none.
        """
        sizes = np.asarray(values, dtype=np.float64)
        if sizes[-1] in (0, np.inf):
            return cls.GROWS if sizes[-1] else cls.VANISHES
        with np.errstate(divide="ignore", invalid="ignore"):
            steps = np.diff(np.log(sizes))[STRIDE:]
            before, last = steps.reshape(2, STRIDE).sum(axis=1)
        if steps.min() < -error and steps.max() > error:
            # log log n grows by a little more than this.
            return cls.SWINGS if sizes.max() < 1.5 * sizes.min() else cls.UNCLEAR
        if abs(last) <= max(error, 0.6 * abs(before)):
            return cls.SETTLES
        if abs(last) >= 0.85 * abs(before) and last * before > 0:
            return cls.GROWS if last > 0 else cls.VANISHES
        return cls.UNCLEAR


@np.errstate(divide="ignore", invalid="ignore")
def settled(values: ArrayLike) -> float:
    """The limit of values that settle, or NaN. Aitken's rule finds that of 1 + 1/log n."""
    sizes = np.asarray(values, dtype=np.float64)
    if np.isclose(sizes[-2], sizes[-1], rtol=1e-4, atol=0):
        return float(sizes[-1])
    a, b, c = (sizes[len(sizes) - 2 - k * STRIDE :][:2] for k in (2, 1, 0))
    early, late = c - (c - b) ** 2 / (c - 2 * b + a)
    return float(late if np.isclose(early, late, rtol=1e-6, atol=0) else np.nan)


def order(values: ArrayLike, at: tuple[float, ...] = FAR) -> float:
    """The power of n that values at these sizes follow. A logarithm counts for almost nothing."""
    sizes = np.asarray(values, dtype=np.float64)
    last = max(1, np.flatnonzero((sizes > 0) & (sizes < np.inf)).max(initial=0))
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.log(sizes[last] / sizes[last - 1]) / np.log(at[last] / at[last - 1]))
