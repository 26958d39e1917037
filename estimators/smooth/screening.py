"""Leaving out columns whose coefficients are 0 and will stay so. On a sparse path most are."""

import math

from numba import boolean, float64, int64, void

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes

#: A column is out of play while its slope is under this share of the penalty's.
CLEAR = 0.85


@kernel(float64(reads(1), reads(1), reads(1), reads(1)))
def distance(sizes: Array, root: Array, x: Array, other: Array) -> float:
    """About the most that a slope changes between two points, as a share of its terms."""
    length = unit = 0.0
    for j in range(len(x)):
        if root[j] > 0:
            length, unit = length + root[j] * abs(x[j] - other[j]), max(unit, root[j] / sizes[j])
    return length * unit


@kernel(int64(reads(1), reads(1), reads(1), writes(1, int64)))
def choose(x: Array, slope: Array, kink: Array, chosen: Indices) -> int:
    """List the columns that a Hessian at x should cover, and return their number."""
    count = 0
    for j in range(len(x)):
        chosen[count] = j
        count += not (x[j] == 0 and abs(slope[j]) < CLEAR * kink[j])
    return count


@kernel(boolean(reads(1), reads(1), reads(1), reads(1)))
def outgrown(x: Array, slope: Array, kink: Array, root: Array) -> bool:
    """Whether a column that the Hessian leaves out has to move."""
    moves = False
    for j in range(len(x)):
        moves |= root[j] == 0 and x[j] == 0 and abs(slope[j]) > kink[j]
    return moves


@kernel(void(*(reads(1),) * 6, writes(1), writes(1, boolean)))
def screen(
    sizes: Array,
    root: Array,
    safe: Array,
    centre: Array,
    slope: Array,
    x: Array,
    gradient: Array,
    wanted: Mask,
) -> None:
    """Mark the slopes at x that must be summed, and give each other one its likely bound.

    That bound grows from step to step, until it reaches `safe` and the slope is summed again.
    """
    change = distance(sizes, root, x, centre)
    for j in range(len(x)):
        gradient[j] = slope[j] + math.copysign(change * sizes[j], slope[j])
        wanted[j] = not (root[j] == 0 == x[j] == centre[j] and abs(gradient[j]) < safe[j])
