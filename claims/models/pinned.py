"""Pinned designs: each must be decided, on every seed."""

import numpy as np
from scipy import stats
from statsmodels.datasets import stackloss

from rootn import Interval, designs, strategies
from rootn.designs import Design
from rootn.estimators import Logistic, Poisson

ORTHOGONAL = designs.linear([1, 0])
CORRELATED = designs.linear([1, 0, -2, 0, 0.5], correlation=0.5, atoms=128)
NEARLY_COLLINEAR = designs.linear([3, 0, -3], correlation=0.95, noise=stats.expon(-1), atoms=32)
FIXED = designs.linear([1, 0, -1], noise=strategies.NOISES["signs"](1.0), atoms=16, fixed=True)
HEAVY_TAILED = designs.linear([2, 0, -2], correlation=0.3, noise=stats.t(5))

_plant = stackloss.load_pandas()
#: Brownlee's stack loss data, with standardised columns and a centred response.
STACKLOSS = designs.from_table(
    stats.zscore(_plant.exog.to_numpy()), _plant.endog - _plant.endog.mean()
)

#: Designs on which n is free.
FREE = (ORTHOGONAL, CORRELATED, NEARLY_COLLINEAR, FIXED, STACKLOSS)
LINEAR = (*FREE, HEAVY_TAILED)

LOGISTIC = designs.glm([1, 0, -0.5], loss=Logistic(), correlation=0.3, atoms=32)
POISSON = designs.glm([0.5, 0, -0.5], loss=Poisson(), correlation=0.3, atoms=32)
OUTLIERS = designs.linear([1, 0, -2], noise=strategies.NOISES["outliers"](1.0), atoms=16)

#: Two orthonormal columns of signs.
SIGNS = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
MEDIAN = designs.linear([2, 0], atoms=SIGNS)

#: Counts with mean 2 or 4 and four times Poisson's variance. The last column is idle.
OVERDISPERSED = designs.from_table(
    [[1, a, b] for a in (0, 1) for b in (-1, 1) for _ in range(6)],
    [y for ys in ([0] * 4 + [6] * 2, [0] * 3 + [8] * 3) for _ in range(2) for y in ys],
)

ALL_T = Interval(0, np.inf)


def confounded(c: float) -> Design:
    """Two independent active columns, and a null one that has correlation c with each."""
    return designs.linear([1, 1, 0], correlation=[[1, 0, c], [0, 1, c], [c, c, 1]])
