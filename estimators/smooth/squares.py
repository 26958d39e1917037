"""Paths for squared loss, whose quadratic model is the whole problem."""

import math

import numpy as np
from numba import boolean, float64, int64, void

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes
from rootn.estimators.smooth.active_set import extent, steepest
from rootn.estimators.smooth.face import ROUNDING, substitute
from rootn.estimators.smooth.model import MODEL_ROWS, data_scale, fill_model_gradient, minimise

#: Rows of the vectors: zeros and the gradient there, the last fit that was solved for and the
#: path's direction from it, the penalty's weights, the columns' norms, and room for a gradient.
_ORIGIN, _SLOPE, _X, _TURN, _KINK, _WEIGHT, _ROOT, _GRADIENT = range(_VECTORS := 8)


@kernel(boolean(reads(2), writes(2), reads(1, int64), float64, float64, writes(1)))
def _coast(
    gram: Array, vectors: Array, face: Indices, rise: float, scale: float, fit: Array
) -> bool:
    """Follow the lasso's straight line as the kinks rise. Returns whether `fit` is the minimum."""
    x, kink, root, gradient = vectors[_X], vectors[_KINK], vectors[_ROOT], vectors[_GRADIENT]
    for j in range(len(x)):
        fit[j] = x[j]
    for a in range(len(face)):
        move = rise * vectors[_TURN, a]
        fit[face[a]] += move
        if abs(fit[face[a]]) <= 4 * ROUNDING * abs(move):  # A zero must be exact.
            return False
    fill_model_gradient(gram, vectors[_SLOPE], vectors[_ORIGIN], fit, gradient)
    noise = ROUNDING * extent(scale, root, fit) / 2
    for j in range(len(x)):
        if not abs(steepest(gradient[j], fit[j], kink[j], kink[j])) <= noise * root[j]:
            return False
    return True


@kernel(
    void(reads(3), reads(2), reads(2), reads(1, boolean), float64, float64, float64, writes(3)),
    allocates=True,
)
def least_squares_paths(
    grams: Array,
    crosses: Array,
    lambdas: Array,
    penalised: Mask,
    absolute: float,
    power: float,
    exponent: float,
    coef: Array,
) -> None:
    """Fill `coef` with the minimisers of φ'Gφ − 2c'φ + penalty, from the largest λ down."""
    replications, points, p = coef.shape
    factor, stiffened = np.empty((p, p)), np.empty((p, p))
    scratch, vectors = np.empty((MODEL_ROWS, p)), np.empty((_VECTORS, p))
    order = np.empty(p, np.int64)
    slope, origin, x, turn = vectors[_SLOPE], vectors[_ORIGIN], vectors[_X], vectors[_TURN]
    kink, weight = vectors[_KINK], vectors[_WEIGHT]
    for r in range(replications):
        gram, cross = grams[r % len(grams)], crosses[r % len(crosses)]
        grid, count, solved, straight = lambdas[r % len(lambdas)], 0, 0.0, False
        for j in range(p):
            slope[j], origin[j], x[j], vectors[_ROOT, j] = -cross[j], 0, 0, math.sqrt(gram[j, j])
        scale = data_scale(gram, slope)
        for t in range(points - 1, -1, -1):
            for j in range(p):
                half = grid[t] / 2 if penalised[j] else 0.0
                kink[j], weight[j] = half * absolute, half * power
            rise = (grid[t] - solved) / 2 * absolute
            if straight and _coast(gram, vectors, order[:count], rise, scale, coef[r, t]):
                continue
            count = minimise(
                gram, slope, origin, x, kink, weight, exponent, scale, True,
                factor, order, count, stiffened, scratch,
            )  # fmt: skip
            for j in range(p):
                coef[r, t, j] = x[j]
            solved, straight = grid[t], power == 0
            if straight:
                for a in range(count):
                    turn[a] = -math.copysign(1.0, x[order[a]]) * penalised[order[a]]
                substitute(factor, order, count, turn)
