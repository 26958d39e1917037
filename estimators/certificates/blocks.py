"""From a solver's multipliers to a true subgradient of each block, at a fit moved by rounding."""

import math

import numpy as np
from numba import float64, int64, types, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes
from rootn.estimators.penalties.layout import INTERVAL, NORM, POWER, SORTED, Sparse

#: For each row: its value, how far rounding may have moved that, its weights, its multiplier, and
#: by how much that multiplier may still miss the subdifferential. The last is room for sorting.
_S, _SLACK, _LOW, _HIGH, _Z, _EXCESS, _KEY = range(_FIELDS := 7)


@kernel(void(writes(2), int64, int64))
def _norm(rows: Array, first: int, last: int) -> None:
    s, z, weight = rows[_S], rows[_Z], rows[_HIGH, first]
    length, strength, zero, aligned = 0.0, 0.0, True, True
    for i in range(first, last):
        length, strength = length + s[i] ** 2, strength + z[i] ** 2
        zero &= abs(s[i]) <= rows[_SLACK, i]
    length, strength = math.sqrt(length), math.sqrt(strength)
    for i in range(first, last):
        aligned &= abs(s[i] - length * z[i] / strength) <= rows[_SLACK, i]
    for i in range(first, last if strength > weight or not zero else first):
        z[i] = weight * (z[i] / strength if zero or aligned else s[i] / length)


@kernel(void(reads(1), writes(1, int64), int64, int64))
def _sort(keys: Array, order: Indices, first: int, last: int) -> None:
    for place in range(first + 1, last):
        i, to = order[place], place
        while to > first and keys[i] > keys[order[to - 1]]:
            order[to], to = order[to - 1], to - 1
        order[to] = i


@kernel(void(writes(2), writes(1, int64), int64, int64, int64))
def _sorted(rows: Array, order: Indices, first: int, last: int, kind: int) -> None:
    """In each cluster of ties, the weights of its places must majorise its multipliers."""
    key, slack = rows[_KEY], rows[_SLACK]
    for i in range(first, last):
        key[i], order[i] = abs(rows[_S, i]) if kind == SORTED else rows[_S, i], i
    _sort(key, order, first, last)
    start = first
    while start < last:
        end, top = start + 1, order[start]
        while end < last and key[top] - key[order[end]] <= slack[top] + slack[order[end]]:
            end += 1
        zero = kind == SORTED and key[top] <= slack[top]
        for place in range(start, end):
            i = order[place]
            flipped = kind == SORTED and rows[_S, i] < 0
            key[i] = abs(rows[_Z, i]) if zero else -rows[_Z, i] if flipped else rows[_Z, i]
        _sort(key, order, start, end)
        over = excess = 0.0
        for place in range(start, end):
            over += key[order[place]] - rows[_HIGH, place]
            excess = max(excess, over)
        for place in range(start, end):
            rows[_EXCESS, order[place]] = excess if zero else max(excess, -over)
        start = end


@kernel(float64(float64, float64))
def _power_slope(s: float, exponent: float) -> float:
    return math.copysign(exponent * math.pow(abs(s), exponent - 1), s)


@kernel(
    void(
        types.Tuple((reads(1, int64), reads(1, int64), reads(1), reads(1), reads(2, int64))),
        *(
            reads(2),
            reads(3),
            reads(2),
            reads(3),
            reads(3),
            reads(3),
            reads(3),
            reads(3),
            writes(2),
        ),
    ),
    allocates=True,
)
def stationarity(
    sparse: Sparse,
    shapes: Array,
    all_weights: Array,
    lambdas: Array,
    coef: Array,
    slack: Array,
    multipliers: Array,
    gradient: Array,
    size: Array,
    out: Array,
) -> None:
    """The worst coordinate of gradient + K'z for each fit, as a share of its terms.

    It is infinite if a constraint is broken by more than the `slack` of the coordinates allows.
    """
    starts, columns, entries, centres, blocks = sparse
    m, p = len(centres), coef.shape[2]
    rows, order, sums = np.empty((_FIELDS, m)), np.empty(m, np.int64), np.empty((3, p))
    for r in range(len(out)):
        weights = all_weights[r % len(all_weights)]
        for t in range(out.shape[1]):
            lam = lambdas[r % len(lambdas), t]
            for i in range(m):
                rows[_S, i], rows[_SLACK, i], rows[_EXCESS, i] = -centres[i], 0.0, 0.0
                rows[_Z, i] = multipliers[r, t, i]
                for at in range(starts[i], starts[i + 1]):
                    rows[_S, i] += entries[at] * coef[r, t, columns[at]]
                    rows[_SLACK, i] += abs(entries[at]) * slack[r, t, columns[at]]
                for side in range(2):
                    rows[_LOW + side, i] = shapes[side, i] + (lam * weights[side, i] if lam else 0)
            for b in range(len(blocks)):
                kind, first, last = blocks[b, 0], blocks[b, 1], blocks[b, 2]
                if kind == NORM:
                    _norm(rows, first, last)
                elif kind != INTERVAL and kind != POWER:
                    _sorted(rows, order, first, last, kind)
                for i in range(first, last if kind in (INTERVAL, POWER) else first):
                    s, blur, low, high = rows[_S, i], rows[_SLACK, i], rows[_LOW, i], rows[_HIGH, i]
                    if kind == POWER:
                        low = high * _power_slope(s - blur, shapes[2, i])
                        high *= _power_slope(s + blur, shapes[2, i])
                    elif abs(s) > blur:
                        low = high = high if s > 0 else low
                    rows[_Z, i] = min(max(rows[_Z, i], low), high)
            for j in range(p):
                sums[0, j], sums[1, j], sums[2, j] = gradient[r, t, j], 0.0, size[r, t, j]
            for i in range(m):
                for at in range(starts[i], starts[i + 1]):
                    sums[0, columns[at]] += entries[at] * rows[_Z, i]
                    sums[1, columns[at]] += rows[_EXCESS, i]
                    sums[2, columns[at]] += abs(entries[at] * rows[_Z, i]) / 10
            worst = 0.0
            for j in range(p):
                gap = abs(sums[0, j]) + sums[1, j]
                if not (gap < math.inf and sums[2, j] < math.inf and slack[r, t, j] < math.inf):
                    worst = math.inf
                elif gap > 0:
                    worst = max(worst, gap / sums[2, j])
            out[r, t] = worst
