"""The gradient of a built-in loss at many fits. Each SIMD lane holds one fit."""

import math

import numpy as np
from numba import float64, int64, uint64, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes
from rootn.estimators._numba.simd import (
    LANES,
    WIDTH,
    Vector,
    as_exponent,
    load,
    load_flat,
    spread,
    store,
    where_less,
)

#: As in `losses.COMPILED`. They stand here because only this folder's source keys the cache.
_LOGISTIC, _POISSON, _HUBER = 1, 2, 3
#: Rows are summed in runs of this many, so that rounding does not build up.
_RUN = 128
_SERIES: tuple[float, ...] = tuple(1 / math.factorial(k) for k in range(14))
#: log 2 in two parts. Whole multiples of the first are exact.
_LOG2 = 0.693145751953125, 1.4286068203094173e-06
_WHOLE = 3.0 * 2**51 + 1023


@kernel(LANES(LANES), forceinline=True)
def _exp(x: Vector) -> Vector:
    """2^k times the series at x − k log 2. It is infinite past 709."""
    x = where_less(x, -708.0, -708.0, x)
    biased = x * math.log2(math.e) + _WHOLE
    k = biased - _WHOLE
    z = x - k * _LOG2[0] - k * _LOG2[1]
    square, even, odd = z * z, spread(_SERIES[12]), spread(_SERIES[13])
    for power in range(10, -1, -2):
        even, odd = even * square + _SERIES[power], odd * square + _SERIES[power + 1]
    return where_less(709.0, x, math.inf, (even + z * odd) * as_exponent(biased))


@kernel(LANES(int64, float64, float64, LANES), forceinline=True)
def _slope(kind: int, parameter: float, y: float, eta: Vector) -> Vector:
    if kind == _LOGISTIC:
        return 1.0 / (1.0 + _exp(-eta)) - y
    if kind == _POISSON:
        return _exp(eta) - y
    r = y - eta
    if kind == _HUBER:
        return -where_less(parameter, abs(r), where_less(r, 0.0, -parameter, parameter), r)
    return -2.0 * where_less(r, 0.0, 1 - parameter, parameter) * r


@kernel(void(reads(2), reads(1, int64), reads(1), writes(1)))
def _predict(X: Array, used: Indices, fits: Array, etas: Array) -> None:
    """η at each row, from the `used` columns. Rows go in fours, and the last fills up its four."""
    last = len(X) - 1
    for i in range(0, len(X), 4):
        A, B, C, D = X[i], X[min(i + 1, last)], X[min(i + 2, last)], X[min(i + 3, last)]
        a = b = c = d = spread(0.0)
        for place in range(len(used)):
            j = uint64(used[place])
            phi = load(fits, j * WIDTH)
            a, b, c, d = a + A[j] * phi, b + B[j] * phi, c + C[j] * phi, d + D[j] * phi
        for k, eta in enumerate((a, b, c, d)):
            store(etas, (i + k) * WIDTH, eta)


@kernel(void(reads(2), reads(1), writes(1)))
def _sum(X: Array, pulls: Array, sums: Array) -> None:
    """X' times the rows' pulls. Columns go in fives, and the last fills up its five."""
    last = X.shape[1] - 1
    for j in range(0, last + 1, 5):
        A, B, C = uint64(j), uint64(min(j + 1, last)), uint64(min(j + 2, last))
        D, E = uint64(min(j + 3, last)), uint64(min(j + 4, last))
        a = b = c = d = e = spread(0.0)
        for i in range(len(X)):
            x, pull = X[i], load(pulls, i * WIDTH)
            a, b, c = a + x[A] * pull, b + x[B] * pull, c + x[C] * pull
            d, e = d + x[D] * pull, e + x[E] * pull
        for k, column in enumerate((a, b, c, d, e)):
            store(sums, min(j + k, last) * WIDTH, column)


@kernel(
    void(int64, float64, reads(3), reads(2), reads(2), reads(3), writes(3), writes(1)),
    allocates=True,
)
def add_gradients(
    kind: int,
    parameter: float,
    designs: Array,
    responses: Array,
    all_weights: Array,
    coef: Array,
    gradient: Array,
    faintest: Array,
) -> None:
    """Add Σ w ρ' x at each fit to `gradient`, and note each replication's least |w ρ'|, w > 0."""
    (replications, points, p), m = coef.shape, designs.shape[1]
    room = np.empty((2 * p + _RUN + 1) * WIDTH)
    room = room[-np.int64(room.ctypes.data) // 8 % WIDTH :]  # at the start of a cache line
    fits, sums, values = room, room[p * WIDTH :], room[2 * p * WIDTH :]
    used = np.empty(p, np.int64)
    for r in range(replications):
        X, y = designs[r % len(designs)], responses[r % len(responses)]
        weights, faint = all_weights[r % len(all_weights)], spread(math.inf)
        for first in range(0, points, WIDTH):
            count = 0
            for j in range(p):
                used[count], needed = j, False
                for lane in range(WIDTH):
                    fits[j * WIDTH + lane] = coef[r, min(first + lane, points - 1), j]
                    needed |= fits[j * WIDTH + lane] != 0
                count += needed
            for low in range(0, m, _RUN):
                run = slice(low, low + _RUN)
                rows, ys, ws = X[run], y[run], weights[run]
                _predict(rows, used[:count], fits, values)
                for i in range(len(ws)):
                    pull = spread(0.0)
                    if ws[i] != 0:  # A row with no weight may overflow.
                        pull = ws[i] * _slope(kind, parameter, ys[i], load(values, i * WIDTH))
                        faint = where_less(abs(pull), faint, abs(pull), faint)
                    store(values, i * WIDTH, pull)
                _sum(rows, values, sums)
                for lane in range(min(WIDTH, points - first)):
                    for j in range(p):
                        gradient[r, first + lane, j] += sums[j * WIDTH + lane]
        store(values, 0, faint)
        faintest[r] = math.inf
        for lane in range(WIDTH):
            faintest[r] = min(faintest[r], values[lane])


@kernel(void(reads(2), reads(1), writes(1), writes(1)))
def _sum_absolute(X: Array, terms: Array, spare: Array, sums: Array) -> None:
    """|X|' times `terms`. Here each lane holds a column."""
    m, p = X.shape
    early = max(m - 1 - WIDTH // p, 0)  # Vector overhang a row, which the last few cannot allow.
    for j in range(p):
        sums[j] = 0.0
        for i in range(early, m):
            sums[j] += terms[i] * abs(X[i, j])
    for low in range(0, early, _RUN):
        run, rows = terms[low : min(low + _RUN, early)], X[low:]
        for j in range(0, p, WIDTH):
            total = spread(0.0)
            for i in range(len(run)):
                total += run[i] * abs(load_flat(rows, i * p + j))
            store(spare, 0, total)
            for lane in range(min(WIDTH, p - j)):
                sums[j + lane] += spare[lane]


@kernel(
    void(reads(3), reads(2), reads(2), float64, reads(2), writes(2), writes(1)),
    allocates=True,
    fastmath={"reassoc", "contract"},
)
def fill_sizes(
    X: Array, weights: Array, slopes: Array, origin: float, slack: Array, sizes: Array, mean: Array
) -> None:
    """The size of the terms in each coordinate of the gradient at 0, and the mean term.

    `slopes` holds ρ'(y, 0) and `origin` ρ'(0, 0). `slack` is added to each row's term.
    """
    m = X.shape[1]
    terms, spare = np.empty(m), np.empty(WIDTH)
    for r in range(len(sizes)):
        x, w, slope = X[r % len(X)], weights[r % len(weights)], slopes[r % len(slopes)]
        extra, average = slack[r % len(slack)], 0.0
        for i in range(m):
            # ρ' may itself be a difference that cancels, such as a mean minus y.
            inside = abs(slope[i] - origin)
            terms[i] = abs(slope[i]) + (inside if inside < math.inf else 0.0)
            average += w[i] * terms[i]
        for i in range(m):
            # A row that happens to be fitted exactly at 0 need not be so at the minimum.
            terms[i] = w[i] * (terms[i] + average / 16 + extra[i if len(extra) > 1 else 0])
        mean[r] = average
        _sum_absolute(x, terms, spare, sizes[r])
