"""Passes over the rows, for the gradient and the Hessian of a weighted loss.

A sample is the tuple (columns, fields, linear_term, wanted, support, replication). Columns and
fields hold one value a row, as `products.aligned` lays them out. Padding rows have no weight.
`wanted` marks the entries of the gradient to sum, and `support` is room for a list of columns.
"""

from typing import TypeAlias

import numba
from numba import boolean, float64, int64, uint64, void

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes
from rootn.estimators._numba.simd import WIDTH, load, spread, store, total, where_less
from rootn.estimators.smooth.derivatives import HUBER, LOSS, NUMPY, call_back, differentiate
from rootn.estimators.smooth.products import BLOCK, STRIDE, add_products

Sample: TypeAlias = tuple[Array, Array, Array, Mask, Indices, int]
CompiledLoss: TypeAlias = tuple[int, float, int]
SAMPLE = numba.types.Tuple(
    (reads(2), writes(2), reads(1), writes(1, boolean), writes(1, int64), int64)
)
#: The fields. A callback writes derivative k of the loss to field k.
ETA, SLOPE, CURVATURE, Y, WEIGHT = range(FIELDS := 5)


@kernel(void(reads(2), reads(1, int64), int64, int64, reads(1), writes(1)))
def _combine(columns: Array, support: Indices, low: int, high: int, x: Array, eta: Array) -> None:
    """Write Xx for some rows, given where x is not 0."""
    for i in range(low, high, STRIDE):
        a = b = c = d = spread(0.0)
        for place in range(len(support)):
            j = uint64(support[place])
            column, factor = columns[j], spread(x[j])
            a += factor * load(column, i)
            b += factor * load(column, i + WIDTH)
            c += factor * load(column, i + 2 * WIDTH)
            d += factor * load(column, i + 3 * WIDTH)
        for k, part in enumerate((a, b, c, d)):
            store(eta, i + k * WIDTH, part)


@kernel(void(reads(2), reads(1, boolean), int64, int64, reads(1), writes(1)))
def _correlate(
    columns: Array, wanted: Mask, low: int, high: int, values: Array, totals: Array
) -> None:
    """Add X'values, over some rows, to the wanted `totals`."""
    for j in range(len(totals)):
        if not wanted[j]:
            continue
        column = columns[j]
        a = b = c = d = spread(0.0)
        for i in range(low, high, STRIDE):
            a += load(values, i) * load(column, i)
            b += load(values, i + WIDTH) * load(column, i + WIDTH)
            c += load(values, i + 2 * WIDTH) * load(column, i + 2 * WIDTH)
            d += load(values, i + 3 * WIDTH) * load(column, i + 3 * WIDTH)
        totals[j] += total(a + b + (c + d))


@kernel(void(LOSS, SAMPLE, reads(1), writes(1)))
def fill_gradient(loss: CompiledLoss, sample: Sample, x: Array, gradient: Array) -> None:
    """The wanted entries of the gradient at x. It leaves the sample's fields there too."""
    columns, fields, linear_term, wanted, support, replication = sample
    kind, parameter, callback = loss
    eta, slopes, curvatures = fields[ETA], fields[SLOPE], fields[CURVATURE]
    m = len(eta) // STRIDE * STRIDE
    block = m if kind == NUMPY else BLOCK
    count = 0
    for j in range(len(x)):
        gradient[j], support[count] = linear_term[j] if wanted[j] else gradient[j], j
        count += x[j] != 0
    for low in range(0, m, block):
        high = min(low + block, m)
        _combine(columns, support[:count], low, high, x, eta)
        if kind == NUMPY:
            call_back(callback, 4 * replication + SLOPE)
        for i in range(low, high, WIDTH):
            if kind == NUMPY:
                slope, curvature = load(slopes, i), spread(0.0)
            else:
                slope, curvature = differentiate(kind, parameter, load(fields[Y], i), load(eta, i))
            weight = load(fields[WEIGHT], i)
            store(slopes, i, where_less(0.0, weight, weight * slope, 0.0))
            store(curvatures, i, where_less(0.0, weight, weight * curvature, 0.0))
        _correlate(columns, wanted, low, high, slopes, gradient)


@kernel(void(LOSS, SAMPLE, float64, reads(1, int64), writes(2)))
def fill_hessian(
    loss: CompiledLoss, sample: Sample, damping: float, chosen: Indices, hessian: Array
) -> None:
    """The Hessian where the gradient was last taken, on the `chosen` columns. The rest is 0.

    Where the loss is straight, it gets `damping` times the curvature of a parabola with the same
    slope at the residual, so that the model has a minimum.
    """
    columns, fields, _, _, _, replication = sample
    kind, _, callback = loss
    curvature = fields[CURVATURE]
    m = len(curvature) // STRIDE * STRIDE
    if kind == NUMPY:
        call_back(callback, 4 * replication + CURVATURE)
    for i in range(0, m if (kind == NUMPY) | (kind == HUBER) else 0, WIDTH):
        bend, weight = load(curvature, i), load(fields[WEIGHT], i)
        if kind == NUMPY:
            bend = where_less(0.0, weight, weight * bend, 0.0)
        gap = abs(load(fields[Y], i) - load(fields[ETA], i))
        damped = damping * abs(load(fields[SLOPE], i)) / where_less(1e-300, gap, gap, 1e-300)
        store(curvature, i, where_less(0.0, bend, bend, damped))
    for j in range(len(hessian)):
        for k in range(len(hessian)):
            hessian[j, k] = 0.0
    block = BLOCK if len(chosen) > 6 else 4 * BLOCK  # More rows of a few columns fit in the cache.
    for low in range(0, m, block):
        add_products(columns, chosen, low, min(low + block, m), curvature, hessian)
    for j in range(len(hessian)):
        for k in range(j):
            hessian[k, j] = hessian[j, k]
