"""`fit_path`: certified fits to one data set."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rootn.arguments import Array, finite_array, instance, non_negative
from rootn.errors import InvalidArgument, NotCertified
from rootn.estimators.data import Rows
from rootn.estimators.fits import Problem
from rootn.estimators.losses import Loss
from rootn.estimators.penalties import L1, Penalty
from rootn.estimators.solve import solve


@dataclass(frozen=True)
class Path:
    """Certified minimisers, in the order in which their λ's were given."""

    lambdas: Array  # (T,)
    coef: Array  # (T, p)
    intercept: Array  # (T,), zero unless one was asked for
    residual: Array | None  # (T,): the certificate's figure, where it has one


def fit_path(
    X: ArrayLike,
    y: ArrayLike,
    *,
    loss: Loss,
    penalty: Penalty | None,
    lambdas: ArrayLike,
    sample_weight: ArrayLike | None = None,
    intercept: bool = False,
) -> Path:
    """Minimise mean(loss) + λ · Σ_j penalty(φ_j) at each λ.

    The mean is weighted by `sample_weight`. The intercept is not penalised, and columns are not
    standardised. Raises `NotCertified` rather than return a fit that may not be a minimiser.
    """
    instance("loss", loss, Loss, "Squared()")
    if penalty is not None:
        instance("penalty", penalty, Penalty, "L1()")
    columns = finite_array("X", X, (None, None))
    n, p = columns.shape
    response = finite_array("y", y, (n,))
    loss.check_response("y", response)
    grid = non_negative("lambdas", finite_array("lambdas", lambdas, (None,)))
    weights = np.ones(n) if sample_weight is None else finite_array("w", sample_weight, (n,))
    if not weights.any():
        raise InvalidArgument("sample_weight", "is 0 everywhere", "Give some row a weight")
    if intercept:
        columns = np.column_stack([columns, np.ones(n)])
    penalised = np.arange(columns.shape[1]) < (0 if penalty is None else p)
    order = grid.argsort()
    rows = Rows(columns[None], response[None], weights[None] / weights.sum())
    fits = solve(Problem(rows, loss, penalty or L1(), grid[order][None], penalised))
    if not fits.certified.all():
        raise NotCertified(f"{loss} with {penalty} was not solved to a certificate.")
    back = order.argsort()
    coef = fits.coef[0, back]
    residual = None if fits.residual is None else fits.residual[0, back]
    return Path(grid, coef[:, :p], coef[:, p] if intercept else np.zeros(len(grid)), residual)
