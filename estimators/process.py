"""`quantile_process`: certified quantile regressions of one data set, at many τ."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rootn.arguments import Array, finite_array, number
from rootn.errors import NotCertified
from rootn.estimators.dataset import Dataset
from rootn.estimators.losses import Absolute
from rootn.estimators.path import Path


@dataclass(frozen=True)
class Process(Path):
    """Certified quantile fits, in the order in which their τ's were given. Every λ is 0."""

    taus: Array  # (T,)


def quantile_process(
    X: ArrayLike,
    y: ArrayLike,
    *,
    taus: ArrayLike,
    sample_weight: ArrayLike | None = None,
    intercept: bool = False,
) -> Process:
    """Minimise the mean check loss, with no penalty, at each τ in (0, 1).

    The mean is weighted by `sample_weight`. Raises `NotCertified` rather than return a fit that
    may not be a minimiser.
    """
    dataset = Dataset.of(X, y, Absolute(), sample_weight, intercept)
    levels = finite_array("taus", taus, (None,))
    for extreme in (levels.argmin(), levels.argmax()):
        number(f"taus[{extreme}]", levels[extreme], 0, 1)

    from rootn.estimators.quantile import solve_process  # numba is slow to import

    order = levels.argsort()
    fits = solve_process(dataset.rows, levels[order][None])
    if not fits.certified.all():
        raise NotCertified(
            f"The quantile at τ = {levels[order[fits.certified.argmin()]]:g} has no certified fit. "
            "Drop columns that are nearly collinear, or rescale X and y towards 1."
        )
    coef, constant = dataset.split(fits.coef[0, order.argsort()])
    return Process(np.zeros(len(levels)), coef, constant, None, levels.copy())
