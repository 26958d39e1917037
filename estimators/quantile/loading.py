"""Rows, put into a band in units of their own."""

import numpy as np
from numba import float64, int64, types

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel, reads
from rootn.estimators.quantile.bands import BAND, TILE, VEC, VECTOR, Band, dot


@kernel(
    types.Tuple((int64, float64, float64, float64))(
        reads(2), reads(1), reads(1), BAND, VEC, VEC, VEC
    ),
    fastmath=VECTOR,
)
def load_rows(
    X: Array, y: Array, weights: Array, band: Band, x_units: Array, total: Array, norm: Array
) -> tuple[int, float, float, float]:
    """Fill the band with the kinks and the rows of positive weight; `total` is their Σ weight·x.

    Returns the band's size, the total weight, y's unit, and the least non-zero |y| in that unit.
    """
    x, level, weight, side, source = band
    p, found = len(x), np.uint64(0)
    for i in range(len(y)):
        source[found] = i
        found += np.uint64(weights[i] > 0)
    count = int(np.int64(found))
    size = p + count
    responses, shares, lengths = level[p:], weight[p:], norm[p:]
    mass, height, least = 0.0, 0.0, np.inf
    for i in range(count):
        response, share = y[source[i]], weights[source[i]]
        responses[i], shares[i], lengths[i] = response, share, 0.0
        mass += share
        height += share * abs(response)
        if 0 < abs(response) < least:
            least = abs(response)
    y_unit = 2.0 ** np.floor(np.log2(height / mass)) if height > 0 else 1.0

    for begin in range(0, count, TILE):
        rows = source[begin : min(begin + TILE, count)]
        for j in range(p):
            column = x[j, p + begin :]
            for i in range(len(rows)):
                column[i] = X[rows[i], j]
    for j in range(p):
        for i in range(p):
            x[j, i] = i == j
        level[j] = weight[j] = side[j] = 0.0
        column, mean = x[j, p:], 0.0
        for i in range(count):
            mean += shares[i] * abs(column[i])
        x_units[j] = mean / mass if mean > 0 else 1.0
        inverse = 1 / x_units[j]
        for i in range(count):
            column[i] *= inverse
            lengths[i] += column[i] ** 2
        total[j] = dot(column, shares, count)

    sides, inverse = side[p:], 1 / y_unit
    for i in range(count):
        length = np.sqrt(lengths[i]) if lengths[i] > 0 else 1.0
        lengths[i], sides[i] = 1 / length, 0.0
        responses[i] *= lengths[i] * inverse
        shares[i] *= length
    for j in range(p):
        column = x[j, p:]
        for i in range(count):
            column[i] *= lengths[i]
    return size, mass, y_unit, max(least / y_unit if height > 0 else 0.0, 1e-100)
