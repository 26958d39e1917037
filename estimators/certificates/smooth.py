"""Certificates of optimality for smooth losses, computed apart from the solvers.

A fit's residual is the distance from 0 to the objective's subdifferential, in the worst
coordinate, as a share of the size of the terms that the gradient sums. It has no units.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import packed
from rootn.estimators.certificates import conditions
from rootn.estimators.certificates.existence import escapes, faint_pull
from rootn.estimators.certificates.rows import add_gradients, fill_sizes
from rootn.estimators.data import Moments, Rows
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.losses import COMPILED, Loss, compiled_form
from rootn.estimators.penalties import Terms

#: The largest residual of a certified fit: some hundreds of rounding errors.
TOLERANCE = 1e-13
#: The same where the objective is not convex, and a search has shown the fit to be the lowest.
STATIONARY = 1e-11
#: A zero that is pulled this much harder than the penalty holds it loses about the square of
#: this share of the penalty, which is below what a search resolves.
_AT_ZERO = 1e-6
#: Coefficients may outweigh the data by this much. Past it they earn no more allowance for
#: rounding, or any point far enough along a flat direction would pass.
_CANCELLATION = 1e8
#: How far two orders of summing η may differ, as a share of its terms.
_BLUR = 1e-15
#: Values of η held at a time: few enough to stay in the cache.
_CHUNK = 16_000


class Sizes(NamedTuple):
    """The size of the terms that the gradient sums at 0."""

    columns: Array  # (R or 1, p)
    mean: Array  # (R or 1,), for a column of ones


def certify(
    problem: Problem, coef: Array, sizes: Sizes | None = None, slopes: Array | None = None
) -> Fits:
    """Judge any fits, of shape (R, T, p), as minimisers of a smooth convex problem.

    The residual is infinite where there is no minimiser, or the gradient overflows.
    `sizes` saves a pass, where `gradient_sizes` has been called already. Given the penalty's
    `slopes` at |coef|, it judges stationary points instead, and nothing need be convex.
    """
    coef = packed(coef)
    # A search has ruled out the points far along a flat direction.
    cap, most = (_CANCELLATION, TOLERANCE) if slopes is None else (math.inf, STATIONARY)
    if isinstance(problem.data, Moments):
        residual = _residual(problem, coef, slopes, *quadratic_gradients(problem.data, coef, cap))
    else:
        sizes = sizes or gradient_sizes(problem.data, problem.loss)
        residual = _row_residual(problem, problem.data, coef, slopes, sizes, most)
    return Fits(coef, residual <= most, residual)


def certify_knots(moments: Moments, at: Array, coef: Array, penalised: Mask, drift: Array) -> Mask:
    """Which piecewise linear paths solve the lasso with a drift, at and between their knots."""
    # A drift comes with no flat direction, and can carry the path any distance.
    cap = math.inf if drift.any() else _CANCELLATION
    gradient, size = quadratic_gradients(moments, coef, cap)
    residual = np.empty(len(coef))
    conditions.along_segments(gradient, size, coef, at, penalised, drift, residual)
    return residual <= TOLERANCE


@np.errstate(all="ignore")
def gradient_sizes(rows: Rows, loss: Loss) -> Sizes:
    """The scale against which slopes are judged."""
    zero = np.zeros((1, 1) if type(loss) in COMPILED else rows.y.shape)
    slopes, origin = np.empty(rows.y.shape), loss.derivative(zero, zero).item(0)
    slopes[:] = loss.derivative(rows.y, zero)
    slack = np.atleast_2d(loss.derivative_error(rows.y, np.zeros(1)) * (10 / TOLERANCE))
    if not loss.convex:  # Rows past its last kink may have no slope at 0, yet they set the scale.
        reach = max((abs(kink.residual) for kink in loss.kinks), default=0.0)
        slack = slack + np.minimum(np.abs(rows.y), reach) * abs(loss.curvature(zero, zero).item(0))
    count = max(len(rows.X), len(rows.y), len(rows.weights))
    sizes = Sizes(np.empty((count, rows.X.shape[2])), np.empty(count))
    X, weights = packed(rows.X), packed(rows.weights)
    fill_sizes(X, weights, slopes, origin, packed(slack), *sizes)
    return sizes


def _residual(
    problem: Problem, coef: Array, slopes: Array | None, gradient: Array, size: Array
) -> Array:
    residual = np.empty(coef.shape[:2])
    lambdas, penalised = packed(problem.lambdas), np.ascontiguousarray(problem.penalised)
    terms = problem.penalty.terms if slopes is None else Terms(0.0, 0.0)
    if slopes is not None:  # The subgradient of least size takes the gradient's place.
        held = np.where(penalised, slopes, 0.0)
        at_zero = np.maximum(np.abs(gradient) - (1 + _AT_ZERO) * held, 0)
        gradient = np.where(coef == 0, at_zero, gradient + np.copysign(held, coef))
    conditions.stationarity(gradient, size, coef, lambdas, penalised, *terms, residual)
    return residual


def quadratic_gradients(
    moments: Moments, coef: Array, cap: float = _CANCELLATION
) -> tuple[Array, Array]:
    """The gradient at each fit, and the size of its terms."""
    gradient, size = np.empty(coef.shape), np.empty(coef.shape)
    square = np.zeros(1) if moments.square is None else packed(moments.square)
    gram, cross = packed(moments.gram), packed(moments.cross)
    norm = np.empty(coef.shape[2])
    conditions.quadratic_gradients(gram, cross, square, coef, cap, norm, gradient, size)
    return gradient, size


@np.errstate(all="ignore")
def row_residual(
    rows: Rows,
    loss: Loss,
    coef: Array,
    sizes: Sizes,
    judged: Callable[[Array, Array], Array],
    tolerance: float,
) -> tuple[Array, Array | None]:
    """What `judged` makes of the gradient and the size of its terms.

    With it comes the `faint_pull`, if some row is under it: a minimiser may then not exist.
    """
    size = np.empty(coef.shape)
    gradient, faintest = _gradients(rows, loss, coef)
    if rows.linear_term is not None:
        gradient += rows.linear_term[:, None]
    size[:] = sizes.columns[:, None]
    residual = judged(gradient, size)
    if np.count_nonzero(residual > tolerance):
        # Rounding in η reaches the gradient through the curvature. Few fits need that pass.
        some = np.flatnonzero((residual > tolerance).any(1))
        norm = np.sqrt(_sums(rows.select(some), loss, coef[some], second=True))
        response = np.max(size[some] / norm, axis=2, where=norm > 0, initial=0)
        fitted = np.vecdot(norm, np.abs(coef[some]))
        if loss.convex:
            fitted = np.minimum(fitted, _CANCELLATION * response)
        size[some] += norm * fitted[:, :, None] / 10  # η sums few terms, so it needs less room.
        residual = judged(gradient, size)
    faint = faint_pull(rows, sizes.mean)
    return residual, faint if np.count_nonzero(faintest <= faint) else None


@np.errstate(all="ignore")
def _row_residual(
    problem: Problem, rows: Rows, coef: Array, slopes: Array | None, sizes: Sizes, most: float
) -> Array:
    loss, judged = problem.loss, partial(_residual, problem, coef, slopes)
    residual, faint = row_residual(rows, loss, coef, sizes, judged, most)
    if slopes is not None or faint is None:
        return residual
    # Existence turns on the columns that pay no penalty, which at λ = 0 is all of them.
    unweighted, unpenalised = problem.lambdas == 0, ~problem.penalised
    for columns, where in ((np.ones_like(unpenalised), unweighted), (unpenalised, ~unweighted)):
        if columns.any() and where.any():
            witness = np.where(where, residual, np.inf).argmin(1)
            best = coef[np.arange(len(coef)), witness]
            gone = escapes(rows, loss, columns, best, faint)
            residual[gone[:, None] & where] = np.inf
    return residual


def _gradients(rows: Rows, loss: Loss, coef: Array) -> tuple[Array, Array]:
    """The gradient of the rows at every fit, and a lower bound of each replication's |w ρ'|."""
    faintest = np.zeros(len(coef))
    if type(loss) not in COMPILED:
        return _sums(rows, loss, coef), faintest
    gradient = np.zeros(coef.shape)
    X, y, weights = packed(rows.X), packed(rows.y), packed(rows.weights)
    add_gradients(*compiled_form(loss), X, y, weights, coef, gradient, faintest)
    return gradient, faintest


def _sums(rows: Rows, loss: Loss, coef: Array, second: bool = False) -> Array:
    """The gradient of the rows at every fit, or else the diagonal of their Hessian."""
    replications, points, _ = coef.shape
    m = rows.X.shape[1]
    totals = np.zeros(coef.shape)
    span = min(m, max(_CHUNK // points, 64))
    batch = max(_CHUNK // (points * span), 1)
    absent = not rows.weights.all()
    for first in range(0, replications, batch):
        some = slice(first, first + batch)
        part = rows.select(some)
        for low in range(0, m, span):
            run = slice(low, low + span)
            X, y, weights = part.X[:, run], part.y[:, None, run], part.weights[:, None, run]
            eta = coef[some] @ X.mT
            values = np.abs(loss.curvature(y, eta)) if second else loss.derivative(y, eta)
            if second and loss.kinks:  # A row within rounding of one counts on its curved side.
                blur = _BLUR * np.abs(coef[some]) @ np.abs(X.mT)
                for side in (eta - blur, eta + blur):
                    values = np.maximum(values, loss.curvature(y, side))
            if absent:  # A row with no weight may overflow.
                values = np.where(weights > 0, values, 0)
            totals[some] += (values * weights) @ (X**2 if second else X)
    return totals
