"""Weighted sums of products of columns. At small p they take a fraction of the time of BLAS."""

import numpy as np
from numba import int64, void

from rootn.arguments import Array
from rootn.estimators.kernel import inner, kernel, packed, reads, writes

#: Rows taken at a time, so that the columns are still in the cache when they are read again.
BLOCK = 512
#: Lets the compiler sum in any order, and so in vectors.
REORDER = {"reassoc", "contract"}


@kernel(writes(2)(int64, int64))
def aligned(count: int, length: int) -> Array:
    """Room for `count` vectors of `length` or more, each at the start of a cache line."""
    padded = (length + 7) // 8 * 8
    room = np.empty(count * padded + 8)
    skip = (64 - np.int64(room.ctypes.data) % 64) // 8
    return room[skip : skip + count * padded].reshape(count, padded)


@inner(void(reads(2), int64, writes(2)))
def transpose(rows: Array, low: int, columns: Array) -> None:
    """Copy rows into columns, from place `low` on."""
    for j in range(rows.shape[1]):
        column = columns[j][low:]
        for i in range(len(rows)):
            column[i] = rows[i, j]


@inner(void(reads(2), int64, reads(1), writes(2)), fastmath=REORDER)
def add_products(columns: Array, low: int, weights: Array, totals: Array) -> None:
    """Add X'WX, over the rows from `low` on, to the lower triangle of `totals`.

    A tile of 3 × 3 products stays in registers. One that overhangs repeats the last column.
    """
    high, last = low + len(weights), len(columns) - 1
    for j in range(0, last + 1, 3):
        a, b = columns[j][low:high], columns[min(j + 1, last)][low:high]
        c = columns[min(j + 2, last)][low:high]
        for k in range(0, j + 1, 3):
            d, e = columns[k][low:high], columns[min(k + 1, last)][low:high]
            f = columns[min(k + 2, last)][low:high]
            ad = ae = af = bd = be = bf = cd = ce = cf = 0.0
            for i in range(len(weights)):
                wa, wb, wc = weights[i] * a[i], weights[i] * b[i], weights[i] * c[i]
                ad, ae, af = ad + wa * d[i], ae + wa * e[i], af + wa * f[i]
                bd, be, bf = bd + wb * d[i], be + wb * e[i], bf + wb * f[i]
                cd, ce, cf = cd + wc * d[i], ce + wc * e[i], cf + wc * f[i]
            tile = (ad, ae, af, bd, be, bf, cd, ce, cf)
            for place in range(9):
                row, column = j + place // 3, k + place % 3
                if column <= row <= last:
                    totals[row, column] += tile[place]


@kernel(void(reads(3), reads(2), reads(2), writes(3), writes(2), writes(1)))
def fill_moments(
    X: Array, y: Array, weights: Array, grams: Array, crosses: Array, squares: Array
) -> None:
    """X'WX, X'Wy and y'Wy for each replication, in one pass over its rows.

    A column whose squares underflow gets NaN, so that it cannot pass for a column of zeros.
    """
    _, m, p = X.shape
    columns, totals = aligned(p + 1, min(m, BLOCK)), np.empty((p + 1, p + 1))
    for r in range(len(grams)):
        for j in range(p + 1):
            for k in range(j + 1):
                totals[j, k] = 0.0
        for low in range(0, m, BLOCK):
            high = min(low + BLOCK, m)
            if r == 0 or len(X) > 1 or m > BLOCK:
                transpose(X[r % len(X)][low:high], 0, columns)
            response, column = y[r % len(y)][low:high], columns[p]
            for i in range(len(response)):
                column[i] = response[i]
            add_products(columns, 0, weights[r % len(weights)][low:high], totals)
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
    """X'WX, X'Wy and y'Wy. The first is shared by all replications if X and W are."""
    designs, p = max(len(X), len(weights)), X.shape[2]
    count = max(designs, len(y))
    gram, cross, square = np.empty((count, p, p)), np.empty((count, p)), np.empty(count)
    fill_moments(packed(X), packed(y), packed(weights), gram, cross, square)
    return gram[:designs], cross, square


@kernel(void(reads(2), reads(1), writes(2)))
def fill_with_intercept(X: Array, origin: Array, out: Array) -> None:
    """The rows of X measured from `origin`, each followed by a 1."""
    for i in range(len(X)):
        for j in range(len(origin)):
            out[i, j] = X[i, j] - origin[j]
        out[i, len(origin)] = 1.0
