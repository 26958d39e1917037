"""Certificates of optimality for smooth convex problems, computed apart from the solvers.

A fit's residual is the distance from 0 to the objective's subdifferential, in the worst
coordinate, as a share of the size of the terms that the gradient sums. It has no units.
"""

import math

import numpy as np

from rootn.arguments import Array, Mask
from rootn.estimators.data import Moments, Rows
from rootn.estimators.existence import escapes
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.kernel import packed
from rootn.estimators.losses import Loss
from rootn.estimators.optimality import conditions

#: The largest residual of a certified fit: some hundreds of rounding errors.
TOLERANCE = 1e-13
#: Coefficients may outweigh the data by this much. Past it they earn no more allowance for
#: rounding, or any point far enough along a flat direction would pass.
_CANCELLATION = 1e8
#: How far two orders of summing η may differ, as a share of its terms.
_BLUR = 1e-15
#: Values of η held at a time: few enough to stay in the cache.
_CHUNK = 16_000


def certify(problem: Problem, coef: Array) -> Fits:
    """Judge any fits, of shape (R, T, p), as minimisers of a smooth convex problem.

    The residual is infinite where there is no minimiser, or the gradient overflows.
    """
    coef = packed(coef)
    if isinstance(problem.data, Moments):
        residual = _residual(problem, coef, *_quadratic(problem.data, coef, _CANCELLATION))
    else:
        with np.errstate(all="ignore"):
            residual = _row_residual(problem, problem.data, coef)
    return Fits(coef, residual <= TOLERANCE, residual)


def certify_knots(moments: Moments, at: Array, coef: Array, penalised: Mask, drift: Array) -> Mask:
    """Which piecewise linear paths solve the lasso with a drift, at and between their knots."""
    # A drift comes with no flat direction, and can carry the path any distance.
    gradient, size = _quadratic(moments, coef, math.inf if drift.any() else _CANCELLATION)
    residual = np.empty(len(coef))
    conditions.along_segments(gradient, size, coef, at, penalised, drift, residual)
    return residual <= TOLERANCE


def gradient_sizes(rows: Rows, loss: Loss) -> Array:
    """The size of the terms in each coordinate of the gradient at 0, of shape (R or 1, p)."""
    return _sizes(rows, loss, _terms(rows.y, loss))


def _sizes(rows: Rows, loss: Loss, terms: Array) -> Array:
    # A row that happens to be fitted exactly at 0 need not be so at the minimum.
    terms = terms + np.vecdot(rows.weights, terms)[:, None] / 16
    terms += loss.derivative_error(rows.y, np.zeros(1)) * (10 / TOLERANCE)
    return Rows(np.abs(rows.X), rows.y, rows.weights).average(terms)


def _terms(y: Array, loss: Loss) -> Array:
    zero = np.zeros(y.shape)
    slope = loss.derivative(y, zero)
    # ρ' may itself be a difference that cancels, such as a mean minus y.
    inside = np.abs(slope - loss.derivative(zero, zero))
    return np.abs(slope) + np.where(np.isfinite(inside), inside, 0)


def _residual(problem: Problem, coef: Array, gradient: Array, size: Array) -> Array:
    residual = np.empty(coef.shape[:2])
    lambdas, penalised = packed(problem.lambdas), np.ascontiguousarray(problem.penalised)
    terms = problem.penalty.terms
    conditions.stationarity(gradient, size, coef, lambdas, penalised, *terms, residual)
    return residual


def _quadratic(moments: Moments, coef: Array, cap: float) -> tuple[Array, Array]:
    gradient, size = np.empty(coef.shape), np.empty(coef.shape)
    square = np.zeros(1) if moments.square is None else packed(moments.square)
    gram, cross = packed(moments.gram), packed(moments.cross)
    conditions.quadratic_gradients(gram, cross, square, coef, cap, gradient, size)
    return gradient, size


def _row_residual(problem: Problem, rows: Rows, coef: Array) -> Array:
    loss, terms = problem.loss, _terms(rows.y, problem.loss)
    gradient, size = _sums(rows, loss, coef), np.empty(coef.shape)
    if rows.tilt is not None:
        gradient += rows.tilt[:, None]
    size[:] = _sizes(rows, loss, terms)[:, None]
    residual = _residual(problem, coef, gradient, size)
    if residual.max() > TOLERANCE:
        # Rounding in η reaches the gradient through the curvature. Few fits need that pass.
        some = np.flatnonzero((residual > TOLERANCE).any(1))
        norm = np.sqrt(_sums(rows.select(some), loss, coef[some], second=True))
        response = np.max(size[some] / norm, axis=2, where=norm > 0, initial=0)
        fitted = np.minimum(np.vecdot(norm, np.abs(coef[some])), _CANCELLATION * response)
        size[some] += norm * fitted[:, :, None] / 10  # η sums few terms, so it needs less room.
        residual = _residual(problem, coef, gradient, size)

    # Existence turns on which columns are free: all of them at λ = 0, the unpenalised elsewhere.
    unweighted, unpenalised = problem.lambdas == 0, ~problem.penalised
    for free, where in ((np.ones_like(unpenalised), unweighted), (unpenalised, ~unweighted)):
        if free.any() and where.any():
            witness = np.where(where, residual, np.inf).argmin(1)
            best = coef[np.arange(len(coef)), witness]
            gone = escapes(rows, loss, free, best, terms)
            residual[gone[:, None] & where] = np.inf
    return residual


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
            values = loss.curvature(y, eta) if second else loss.derivative(y, eta)
            if second and loss.kinks:  # A row within rounding of one counts on its curved side.
                blur = _BLUR * np.abs(coef[some]) @ np.abs(X.mT)
                for side in (eta - blur, eta + blur):
                    values = np.maximum(values, loss.curvature(y, side))
            if absent:  # A row with no weight may overflow.
                values = np.where(weights > 0, values, 0)
            totals[some] += (values * weights) @ (X**2 if second else X)
    return totals
