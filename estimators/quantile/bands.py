"""Bands: the rows near a fit, which are the only ones that a short move can take across it.

A band holds the terms weight·|y − x'θ| with ‖x‖ = 1, so that a residual is a distance. Its first
p rows are the kinks of the penalty at θ_j = 0. Rows outside it act through `pull` alone: the sum
of weight·side·x over all the data, which every band of one problem shares.
"""

from typing import NamedTuple

import numpy as np
from numba import float64, int64, typeof, uint64, void
from numpy.typing import NDArray

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel
from rootn.estimators._numba.simd import WIDTH, load, short_loops, spread, store

#: The share of a fit's size below which a residual is a tie.
ROUNDING = 3e-14
#: What lets a loop reorder its sums, and so use vector instructions.
VECTOR = {"reassoc", "contract", "nsz"}
_STEP = 2 * WIDTH  # two sums at a time, so that neither waits for its last term
TILE = 512  # rows that stay in the fastest cache from one loop to the next


class Band(NamedTuple):
    x: Array  # (p, capacity)
    y: Array
    weight: Array
    side: Array  # the sign of the residual, which at a tie is a choice; 0 if held at zero
    source: NDArray[np.uint64]  # each row's place in the band that it came from


def aligned(rows: int, capacity: int) -> Array:
    """Empty rows of at least `capacity` that start on cache lines, as vector loads prefer."""
    width = (capacity + _STEP) // _STEP * _STEP + 8  # the 8 keeps rows out of one cache set
    memory = np.empty(rows * width + 8)
    skip = -memory.ctypes.data // 8 % 8
    return memory[skip : skip + rows * width].reshape(rows, width)


def empty_band(p: int, capacity: int) -> Band:
    block = aligned(p + 4, capacity)
    return Band(block[:p], block[p], block[p + 1], block[p + 2], block[p + 3].view(np.uint64))


BAND = typeof(empty_band(2, 2))
VEC, MAT = float64[::1], float64[:, ::1]


@kernel(float64(VEC, VEC, int64), fastmath=VECTOR)
def dot(a: Array, b: Array, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += a[i] * b[i]
    return total


@kernel(float64(VEC))
def norm(values: Array) -> float:
    short_loops()
    total = 0.0
    for value in values:
        total += value * value
    return float(np.sqrt(total))


@kernel(void(MAT, int64, int64, VEC, VEC))
def project(x: Array, begin: int, size: int, theta: Array, out: Array) -> None:
    """Set `out` to x'θ for `size` rows, from row `begin` on.

    It runs on into the padding of `aligned` arrays, since a scalar tail would cost more.
    """
    for i in range(0, size, _STEP):
        first = second = spread(0.0)
        for j in range(len(theta)):
            first += load(x[j], begin + i) * theta[j]
            second += load(x[j], begin + i + WIDTH) * theta[j]
        store(out, i, first)
        store(out, i + WIDTH, second)


@kernel(int64(BAND, int64, VEC, float64, VEC, VEC, VEC), fastmath=VECTOR)
def settle(
    band: Band, size: int, theta: Array, tie: float, pull: Array, gap: Array, change: Array
) -> int:
    """Put each row on its side of θ, set `gap` to its distance, and count the rows that moved."""
    moved = 0
    for begin in range(0, size, TILE):
        count, before = min(TILE, size - begin), moved
        y, weight, side, gaps = band.y[begin:], band.weight[begin:], band.side[begin:], gap[begin:]
        project(band.x, begin, count, theta, change)
        for i in range(count):
            residual, old = y[i] - change[i], side[i]
            new = np.copysign(1.0, residual) if abs(residual) > tie else old
            moved += new != old
            side[i], gaps[i], change[i] = new, abs(residual), weight[i] * (new - old)
        if moved > before:
            for j in range(len(theta)):
                pull[j] += dot(band.x[j, begin:], change, count)
    return moved


@kernel(float64(VEC, int64, float64, float64), fastmath=VECTOR)
def radius_for(gap: Array, size: int, wanted: float, radius: float) -> float:
    """A radius, found from a guess at it, within which about `wanted` gaps lie."""
    if 1.5 * wanted >= size:
        return np.inf
    low, high = 0.0, np.inf
    for attempt in range(12):
        count = 0
        for i in range(size):
            count += gap[i] <= radius
        if 0.8 * wanted <= count <= 1.3 * wanted:
            return radius
        low, high = (radius, high) if count < wanted else (low, radius)
        radius *= (wanted / (count + 0.5)) ** max(attempt - 1, 1)
        if not low < radius < high:
            radius = np.sqrt(low) * np.sqrt(high)
    return high


@kernel(int64(BAND, int64, VEC, float64, BAND))
def narrow(band: Band, size: int, gap: Array, radius: float, into: Band) -> int:
    """Copy the penalty's kinks and the rows within `radius`, and count them."""
    p, source = len(band.x), into.source
    for j in range(p):
        gap[j] = 0.0
    kept = np.uint64(0)
    for i in range(size):
        source[kept] = i
        kept += np.uint64(gap[i] <= radius)
    count = int(np.int64(kept))
    for j in range(p):
        column, copy = band.x[j], into.x[j]
        for i in range(count):
            copy[i] = column[source[i]]
    for i in range(count):
        row = source[i]
        into.y[i], into.weight[i], into.side[i] = band.y[row], band.weight[row], band.side[row]
    return count


@kernel(void(VEC, uint64[::1], int64, VEC))
def hand_back(side: Array, source: NDArray[np.uint64], size: int, wider_side: Array) -> None:
    """Tell the band that these rows came from which sides they are on now."""
    for i in range(size):
        wider_side[source[i]] = side[i]
