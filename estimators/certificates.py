"""Certificates of optimality for smooth convex problems, computed apart from the solvers.

A fit's residual is the distance from 0 to the objective's subdifferential, in the worst
coordinate, as a share of the size of the terms that the gradient sums. It has no units.
"""

import numpy as np

from rootn.arguments import Array, Mask
from rootn.estimators.data import Moments
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.kernel import packed
from rootn.estimators.optimality import conditions

#: The largest residual of a certified fit: some hundreds of rounding errors.
TOLERANCE = 1e-13


def certify(problem: Problem, coef: Array) -> Fits:
    """Judge any fits, of shape (R, T, p), as minimisers of a smooth convex problem."""
    coef = packed(coef)
    assert isinstance(problem.data, Moments)
    gradient, size = _quadratic_gradients(problem.data, coef)
    residual = np.empty(coef.shape[:2])
    lambdas, penalised = packed(problem.lambdas), np.ascontiguousarray(problem.penalised)
    conditions.stationarity(
        gradient, size, coef, lambdas, penalised, *problem.penalty.terms, residual
    )
    return Fits(coef, residual <= TOLERANCE, residual)


def certify_knots(moments: Moments, at: Array, coef: Array, penalised: Mask, drift: Array) -> Mask:
    """Which piecewise linear paths solve the lasso with a drift, at and between their knots."""
    gradient, size = _quadratic_gradients(moments, coef)
    residual = np.empty(len(coef))
    conditions.along_segments(gradient, size, coef, at, penalised, drift, residual)
    return residual <= TOLERANCE


def _quadratic_gradients(moments: Moments, coef: Array) -> tuple[Array, Array]:
    gradient, size = np.empty(coef.shape), np.empty(coef.shape)
    square = np.zeros(1) if moments.square is None else packed(moments.square)
    gram, cross = packed(moments.gram), packed(moments.cross)
    conditions.quadratic_gradients(gram, cross, square, coef, gradient, size)
    return gradient, size
