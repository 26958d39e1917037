"""The projection of multipliers on the set that each block of rows allows them.

For a block g, it is the proximal map of σg*, and so the gradient of the augmented Lagrangian.
Its argument comes as an anchor plus a shift: σ is large, and one sum would round away the
differences that decide a tie.
"""

import math

from numba import float64, int64, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes
from rootn.estimators.penalties.layout import INTERVAL, NORM, POWER, SORTED

#: What is kept for each row. The projection of ANCHOR + TRIAL is left in IMAGE. Its Jacobian is
#: DIAGONAL, less the outer product of DIRECTION within each cluster.
LOW, HIGH, EXPONENT, SIGMA, ANCHOR, TRIAL, IMAGE, DIAGONAL, DIRECTION, _TOTAL = range(FIELDS := 10)
#: Each block's rows in falling order, and at each place in it, the place where its cluster starts.
ORDER, HEAD = range(LINKS := 2)
_TINY = 1e-300


@kernel(void(writes(2), writes(2, int64), int64, int64))
def _ball(rows: Array, links: Indices, first: int, last: int) -> None:
    square = 0.0
    for i in range(first, last):
        rows[IMAGE, i] = rows[ANCHOR, i] + rows[TRIAL, i]
        square += rows[IMAGE, i] ** 2
    length, radius = math.sqrt(square), rows[HIGH, first]
    outside = length > radius
    share = radius / length if outside else 1.0 * (radius > 0)
    unit = math.sqrt(share) / length if outside else 0.0
    for i in range(first, last):
        rows[DIAGONAL, i], rows[DIRECTION, i] = share, unit * rows[IMAGE, i]
        rows[IMAGE, i] *= share
        links[HEAD, i] = first


@kernel(float64(reads(2), int64, int64))
def _above(rows: Array, i: int, k: int) -> float:
    """By how much row i's anchor exceeds row k's, each taken with its sign."""
    return float(rows[DIRECTION, i] * rows[ANCHOR, i] - rows[DIRECTION, k] * rows[ANCHOR, k])


@kernel(void(writes(2), writes(2, int64), int64, int64, int64))
def _permutahedron(rows: Array, links: Indices, first: int, last: int, kind: int) -> None:
    """Sort, take off the weights, and pool adjacent violators. What is taken off is the image."""
    order, head, sign, total = links[ORDER], links[HEAD], rows[DIRECTION], rows[_TOTAL]
    shift = rows[DIAGONAL]
    for i in range(first, last):
        sign[i] = -1.0 if kind == SORTED and rows[ANCHOR, i] + rows[TRIAL, i] < 0 else 1.0
        shift[i] = sign[i] * rows[TRIAL, i]
    for place in range(first + 1, last):  # The last order is nearly right.
        i, to = order[place], place
        while to > first and _above(rows, i, order[to - 1]) > shift[order[to - 1]] - shift[i]:
            order[to], to = order[to - 1], to - 1
        order[to] = i
    # A cluster's total is measured from the anchor of its first row.
    for place in range(first, last):
        start, total[place] = place, shift[order[place]] - rows[HIGH, place]
        while start > first:
            before, count = head[start - 1], place + 1 - start
            lead = _above(rows, order[start], order[before])
            if lead + total[start] / count <= total[before] / (start - before):
                break
            total[before] += total[start] + count * lead
            start = before
        head[place] = start
    end = last
    while end > first:
        start = head[end - 1]
        leader, mean = order[start], total[start] / (end - start)
        zero = kind == SORTED and sign[leader] * rows[ANCHOR, leader] + mean < 0
        tied = end > start + 1
        for place in range(start, end):
            i, head[place] = order[place], start
            if zero:
                rows[IMAGE, i] = rows[ANCHOR, i] + rows[TRIAL, i]
            elif tied:
                rows[IMAGE, i] = sign[i] * (_above(rows, i, leader) + shift[i] - mean)
            else:
                rows[IMAGE, i] = sign[i] * rows[HIGH, place]
            rows[DIAGONAL, i] = 1.0 * (zero or tied)
        for place in range(start, end):
            sign[order[place]] *= (tied and not zero) / math.sqrt(end - start)
        end = start


@kernel(void(writes(2), int64))
def _power(rows: Array, i: int) -> None:
    """The slope of weight·|s|^γ at the s where it and σs add up to the argument."""
    argument, sigma, exponent = rows[ANCHOR, i] + rows[TRIAL, i], rows[SIGMA, i], rows[EXPONENT, i]
    weight, target = rows[HIGH, i] * exponent, abs(argument)
    rows[IMAGE, i] = rows[DIAGONAL, i] = 0.0
    if weight == 0:
        return
    # In log s the sum is convex and rising, so Newton's method converges from above.
    s = max(min(target / sigma, math.pow(target / weight, 1 / (exponent - 1))), _TINY)
    slope = 0.0
    for _ in range(100):
        slope = weight * (s if exponent == 2 else math.pow(s, exponent - 1))
        excess = sigma * s + slope - target
        if s <= _TINY or not excess > 4e-16 * target:
            break
        s = max(s * math.exp(-excess / (sigma * s + (exponent - 1) * slope)), _TINY)
    rows[IMAGE, i] = math.copysign(min(slope, target), argument)
    rows[DIAGONAL, i] = (exponent - 1) * slope / (sigma * s + (exponent - 1) * slope)


@kernel(void(reads(2, int64), writes(2), writes(2, int64)))
def project(blocks: Indices, rows: Array, links: Indices) -> None:
    for b in range(len(blocks)):
        kind, first, last = blocks[b, 0], blocks[b, 1], blocks[b, 2]
        if kind == INTERVAL:
            for i in range(first, last):
                argument = rows[ANCHOR, i] + rows[TRIAL, i]
                rows[IMAGE, i] = min(max(argument, rows[LOW, i]), rows[HIGH, i])
                rows[DIAGONAL, i] = 1.0 * (rows[LOW, i] < argument < rows[HIGH, i])
        elif kind == NORM:
            _ball(rows, links, first, last)
        elif kind == POWER:
            for i in range(first, last):
                _power(rows, i)
        else:
            _permutahedron(rows, links, first, last, kind)
