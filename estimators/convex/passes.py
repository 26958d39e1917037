"""Passes over the rows, for the gradient and the Hessian of a weighted loss.

A sample is the tuple (columns, y, weights, tilt, η, buffer, replication). Its columns are
(p, m or more), so that every loop runs along memory; η and the buffer are room for one value a row.
"""

from typing import Any, TypeAlias

import numba
from numba import float64, int64, void

from rootn.arguments import Array
from rootn.estimators.convex.derivatives import LOSS, NUMPY, differentiate
from rootn.estimators.convex.products import BLOCK, REORDER, add_products
from rootn.estimators.kernel import inner, reads, writes

Sample: TypeAlias = tuple[Array, Array, Array, Array, Array, Array, int]
CompiledLoss: TypeAlias = tuple[int, float, Any]
SAMPLE = numba.types.Tuple((reads(2), reads(1), reads(1), reads(1), writes(1), writes(1), int64))


# Both loops below take four columns at a time, since loads and stores are what limit them.
@inner(void(reads(2), int64, reads(1), writes(1)), fastmath=REORDER)
def _combine(columns: Array, low: int, x: Array, eta: Array) -> None:
    """Write Xx for the rows from `low` on, skipping the zeros of x."""
    high = low + len(eta)
    for i in range(len(eta)):
        eta[i] = 0.0
    held, first, second, third = 0, 0, 0, 0
    for j in range(len(x)):
        if x[j] == 0:
            continue
        if held < 3:
            held, first, second, third = held + 1, j, first, second
            continue
        a, b = columns[first][low:high], columns[second][low:high]
        c, d = columns[third][low:high], columns[j][low:high]
        xa, xb, xc, xd, held = x[first], x[second], x[third], x[j], 0
        for i in range(len(eta)):
            eta[i] += xa * a[i] + xb * b[i] + xc * c[i] + xd * d[i]
    for _ in range(held):
        a, xa, first, second = columns[first][low:high], x[first], second, third
        for i in range(len(eta)):
            eta[i] += xa * a[i]


@inner(void(reads(2), int64, reads(1), writes(1)), fastmath=REORDER)
def _correlate(columns: Array, low: int, values: Array, totals: Array) -> None:
    """Add X'values, over the rows from `low` on, to `totals`."""
    high, whole = low + len(values), len(totals) // 4 * 4
    for j in range(0, whole, 4):
        a, b = columns[j][low:high], columns[j + 1][low:high]
        c, d = columns[j + 2][low:high], columns[j + 3][low:high]
        sa = sb = sc = sd = 0.0
        for i in range(len(values)):
            sa, sb = sa + values[i] * a[i], sb + values[i] * b[i]
            sc, sd = sc + values[i] * c[i], sd + values[i] * d[i]
        totals[j] += sa
        totals[j + 1] += sb
        totals[j + 2] += sc
        totals[j + 3] += sd
    for j in range(whole, len(totals)):
        a, sa = columns[j][low:high], 0.0
        for i in range(len(values)):
            sa += values[i] * a[i]
        totals[j] += sa


@inner(void(LOSS, SAMPLE, reads(1), writes(1)), fastmath=REORDER)
def fill_gradient(loss: CompiledLoss, sample: Sample, x: Array, gradient: Array) -> None:
    """The gradient at x. It leaves the sample's η there too."""
    columns, y, weights, tilt, etas, buffer, replication = sample
    p, m = len(columns), len(y)
    block = m if loss[0] == NUMPY else BLOCK
    for j in range(p):
        gradient[j] = tilt[j]
    for low in range(0, m, block):
        high = min(low + block, m)
        eta, slope, weight = etas[low:high], buffer[low:high], weights[low:high]
        _combine(columns, low, x, eta)
        differentiate(loss, replication, 1, y[low:high], eta, slope)
        for i in range(len(eta)):
            slope[i] = slope[i] * weight[i] if weight[i] > 0 else 0.0
        _correlate(columns, low, slope, gradient)


@inner(void(LOSS, SAMPLE, float64, writes(1), writes(2)), fastmath=REORDER)
def fill_hessian(
    loss: CompiledLoss, sample: Sample, damping: float, spare: Array, hessian: Array
) -> None:
    """The Hessian where the gradient was last taken. `spare` has room for one value a row.

    Where the loss is straight, it gets `damping` times the curvature of a parabola with the same
    slope at the residual, so that the model has a minimum.
    """
    columns, y, weights, _, eta, buffer, replication = sample
    p, m = len(columns), len(y)
    for i in range(m):
        spare[i] = damping * abs(buffer[i]) / max(abs(y[i] - eta[i]), 1e-300)
    differentiate(loss, replication, 2, y, eta, buffer)
    for i in range(m):
        buffer[i] = buffer[i] * weights[i] if buffer[i] > 0 and weights[i] > 0 else spare[i]
    for j in range(p):
        for k in range(p):
            hessian[j, k] = 0.0
    for low in range(0, m, BLOCK):
        add_products(columns, low, buffer[low : min(low + BLOCK, m)], hessian)
    for j in range(p):
        for k in range(j):
            hessian[k, j] = hessian[j, k]
