"""Passes over the rows, for the gradient and the Hessian of a weighted loss.

A sample is the tuple (columns, y, weights, tilt, η, buffer, replication). Its columns are
(p, m), so that every loop runs along memory; η and the buffer are room for one value a row.
"""

from typing import Any, TypeAlias

import numba
from numba import float64, int64, void

from rootn.arguments import Array
from rootn.estimators.convex.derivatives import LOSS, NUMPY, differentiate
from rootn.estimators.kernel import inner, reads, writes

Sample: TypeAlias = tuple[Array, Array, Array, Array, Array, Array, int]
CompiledLoss: TypeAlias = tuple[int, float, Any]
SAMPLE = numba.types.Tuple((reads(2), reads(1), reads(1), reads(1), writes(1), writes(1), int64))

#: Rows taken at a time, so that the columns are still in the cache when they are read again.
BLOCK = 512
_REORDER = {"reassoc", "contract"}


@inner(float64(reads(1), reads(1)), fastmath=_REORDER, forceinline=True)
def _dot(left: Array, right: Array) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@inner(void(LOSS, SAMPLE, reads(1), writes(1)), fastmath=_REORDER)
def fill_gradient(loss: CompiledLoss, sample: Sample, x: Array, gradient: Array) -> None:
    """The gradient at x. It leaves the sample's η there too."""
    columns, y, weights, tilt, etas, buffer, replication = sample
    p, m = columns.shape
    block = m if loss[0] == NUMPY else BLOCK
    for j in range(p):
        gradient[j] = tilt[j]
    for low in range(0, m, block):
        high = min(low + block, m)
        eta, slope, weight = etas[low:high], buffer[low:high], weights[low:high]
        for i in range(len(eta)):
            eta[i] = 0.0
        for j in range(p):
            column, coefficient = columns[j][low:high], x[j]
            if coefficient != 0:
                for i in range(len(eta)):
                    eta[i] += coefficient * column[i]
        differentiate(loss, replication, 1, y[low:high], eta, slope)
        for i in range(len(eta)):
            slope[i] = slope[i] * weight[i] if weight[i] > 0 else 0.0
        for j in range(p):
            gradient[j] += _dot(slope, columns[j][low:high])


@inner(void(LOSS, SAMPLE, float64, writes(1), writes(2)), fastmath=_REORDER)
def fill_hessian(
    loss: CompiledLoss, sample: Sample, damping: float, spare: Array, hessian: Array
) -> None:
    """The Hessian where the gradient was last taken. `spare` has room for one value a row.

    Where the loss is straight, it gets `damping` times the curvature of a parabola with the same
    slope at the residual, so that the model has a minimum.
    """
    columns, y, weights, _, eta, buffer, replication = sample
    p, m = columns.shape
    for i in range(m):
        spare[i] = damping * abs(buffer[i]) / max(abs(y[i] - eta[i]), 1e-300)
    differentiate(loss, replication, 2, y, eta, buffer)
    for i in range(m):
        buffer[i] = buffer[i] * weights[i] if buffer[i] > 0 and weights[i] > 0 else spare[i]
    for j in range(p):
        for k in range(p):
            hessian[j, k] = 0.0
    for low in range(0, m, BLOCK):
        high = min(low + BLOCK, m)
        curvature, scaled = buffer[low:high], spare[: high - low]
        for j in range(p):
            column = columns[j][low:high]
            for i in range(len(scaled)):
                scaled[i] = curvature[i] * column[i]
            for k in range(j + 1):
                hessian[j, k] += _dot(scaled, columns[k][low:high])
                hessian[k, j] = hessian[j, k]
