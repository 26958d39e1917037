"""Weighted sums of products of columns. At small p they take a fraction of the time of BLAS.

Columns are held along memory, with zeros after them up to a multiple of STRIDE.
"""

import numpy as np
from numba import int64, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import Indices, kernel, packed, reads, writes
from rootn.estimators._numba.simd import WIDTH, load, spread, total, transpose_square

#: Rows taken at a time, so that the columns are still in the cache when they are read again.
BLOCK = 256
#: Rows in four registers: enough separate sums to keep the processor busy.
STRIDE = 4 * WIDTH


@kernel(writes(2)(int64, int64), allocates=True)
def aligned(count: int, length: int) -> Array:
    """Room for `count` columns of `length`, each at the start of a cache line.

    A spare line between them keeps them from competing for the same places in the cache.
    """
    padded = (length + STRIDE - 1) // STRIDE * STRIDE + 8
    room = np.empty(count * padded + 8)
    skip = (64 - np.int64(room.ctypes.data) % 64) // 8
    columns = room[skip : skip + count * padded].reshape(count, padded)
    for j in range(count):
        for i in range(length, padded):
            columns[j, i] = 0.0
    return columns


@kernel(void(reads(2), int64, int64, writes(2)))
def transpose(X: Array, low: int, high: int, columns: Array) -> None:
    """Copy rows `low` to `high` to the start of the columns."""
    (m, p), length = X.shape, columns.shape[1]
    # A square may overhang into later rows, so the last rows of X are copied entry by entry.
    whole = max(min(high, m - 1 - WIDTH // p) - low, 0) // WIDTH * WIDTH
    for i in range(0, whole, WIDTH):
        for j in range(0, p, WIDTH):
            transpose_square(X, (low + i) * p + j, p, columns, j * length + i, length, p - j)
    for i in range(whole, high - low):
        for j in range(p):
            columns[j, i] = X[low + i, j]


@kernel(void(reads(1), writes(1)))
def copy(source: Array, target: Array) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@kernel(void(reads(2), reads(1, int64), int64, int64, reads(1), writes(2)))
def add_products(
    columns: Array, chosen: Indices, low: int, high: int, weights: Array, totals: Array
) -> None:
    """Add X'WX, over some rows and the rising `chosen` columns, to the lower triangle of `totals`.

    A tile of 3 × 3 products stays in registers. One that overhangs repeats the last column.
    """
    last, gaps = len(chosen) - 1, spread(0.0)
    alike = weights[low] == weights[(low + high) // 2] > 0
    for i in range(low, high if alike else low, WIDTH):
        gaps += abs(load(weights, i) - weights[low])
    # A weight that all rows share is applied last, which saves a quarter of the work.
    shared = alike and total(gaps) == 0
    factor = weights[low] if shared else 1.0
    for j in range(0, last + 1, 3):
        rows = (chosen[j], chosen[min(j + 1, last)], chosen[min(j + 2, last)])
        A, B, C = columns[rows[0]], columns[rows[1]], columns[rows[2]]
        for k in range(0, j + 1, 3):
            others = (chosen[k], chosen[min(k + 1, last)], chosen[min(k + 2, last)])
            D, E, F = columns[others[0]], columns[others[1]], columns[others[2]]
            ad = ae = af = bd = be = bf = cd = ce = cf = spread(0.0)
            for i in range(low, high, WIDTH):
                a, b, c = load(A, i), load(B, i), load(C, i)
                d, e, f = load(D, i), load(E, i), load(F, i)
                if not shared:
                    w = load(weights, i)
                    a, b, c = w * a, w * b, w * c
                ad, ae, af = ad + a * d, ae + a * e, af + a * f
                bd, be, bf = bd + b * d, be + b * e, bf + b * f
                cd, ce, cf = cd + c * d, ce + c * e, cf + c * f
            tile = ((ad, ae, af), (bd, be, bf), (cd, ce, cf))
            for row in range(3):
                for other in range(3):
                    if k + other <= j + row <= last:
                        totals[rows[row], others[other]] += factor * total(tile[row][other])


@kernel(void(reads(3), reads(2), reads(2), writes(3), writes(2), writes(1)), allocates=True)
def _fill_moments(
    X: Array, y: Array, weights: Array, grams: Array, crosses: Array, squares: Array
) -> None:
    _, m, p = X.shape
    columns, totals = aligned(p + 2, min(m, BLOCK)), np.empty((p + 1, p + 1))
    every, padded = np.empty(p + 1, np.int64), columns[-1]
    for r in range(len(grams)):
        for j in range(p + 1):
            every[j] = j
            for k in range(j + 1):
                totals[j, k] = 0.0
        for low in range(0, m, BLOCK):
            high = min(low + BLOCK, m)
            if r == 0 or len(X) > 1 or m > BLOCK:
                transpose(X[r % len(X)], low, high, columns)
            copy(y[r % len(y)][low:high], columns[p])
            shares = weights[r % len(weights)][low:high]
            if len(shares) % WIDTH:  # They must fill whole lanes.
                copy(shares, padded)
                for i in range(len(shares), len(padded)):
                    padded[i] = 0.0
                shares = padded
            add_products(columns, every, 0, high - low, shares, totals)
        for j in range(p):
            crosses[r, j] = totals[p, j]
            for k in range(p):
                grams[r, j, k] = totals[max(j, k), min(j, k)]
        squares[r] = totals[p, p]
        for j in range(p):
            for i in range(m if totals[j, j] < 1e-290 else 0):
                if X[r % len(X), i, j] != 0 and weights[r % len(weights), i] != 0:
                    grams[r, j, j] = np.nan


def moments(X: Array, y: Array, weights: Array) -> tuple[Array, Array, Array]:
    """X'WX, X'Wy and y'Wy, in one pass over the rows. The first is shared if X and W are.

    A column whose squares underflow gets NaN, so that it cannot pass for a column of zeros.
    """
    designs, p = max(len(X), len(weights)), X.shape[2]
    count = max(designs, len(y))
    gram, cross, square = np.empty((count, p, p)), np.empty((count, p)), np.empty(count)
    _fill_moments(packed(X), packed(y), packed(weights), gram, cross, square)
    return gram if designs == count else gram[:designs], cross, square


@kernel(void(reads(2), reads(1), writes(2)))
def fill_with_intercept(X: Array, origin: Array, out: Array) -> None:
    """The rows of X measured from `origin`, each followed by a 1."""
    for i in range(len(X)):
        for j in range(len(origin)):
            out[i, j] = X[i, j] - origin[j]
        out[i, len(origin)] = 1.0
