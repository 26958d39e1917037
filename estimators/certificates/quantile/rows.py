"""The optimality certificate: 0 is a subgradient at the fit. It shares no code with the solver.

Along a path most rows keep their side for many fits. They are summed once for a whole run of
fits, given a bound on how far the run strays from the chord between its ends.
"""

import numpy as np
from numba import boolean, float64, int64, types, uint64, void
from numpy.typing import NDArray

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import kernel, reads
from rootn.estimators._numba.simd import short_loops
from rootn.estimators.certificates.quantile.stationarity import TIE, VAST, stationary

#: Lengths of the nested runs of fits. Each divides the one before.
RUNS = (20, 5, 1)
TILE = 512

_1D, _2D = float64[::1], float64[:, ::1]
_READ_1D, _READ_2D = reads(1), reads(2)


@kernel(
    int64(_2D, int64, _2D, _1D, _2D, _2D, uint64[::1]),
    fastmath={"reassoc", "contract", "nsz"},
)
def _sift(
    rows: Array,
    count: int,
    chord: Array,
    signed_sum: Array,
    ambiguous: Array,
    tile: Array,
    places: NDArray[np.uint64],
) -> int:
    """Add w·sign(r)·x over the rows that keep their sign near a chord; copy out and count the rest.

    `rows` has x's columns, then y and w. `chord` has both ends, then the half-widths of a box.
    """
    p, kept = len(signed_sum), 0
    first, last, doubt = tile[0], tile[1], tile[2]
    for begin in range(0, count, TILE):
        size = min(TILE, count - begin)
        y, w = rows[p, begin:], rows[p + 1, begin:]
        for i in range(size):
            first[i], last[i], doubt[i] = y[i], y[i], 0.0
        for j in range(p):
            x, start, end, width = rows[j, begin:], chord[0, j], chord[1, j], chord[2, j]
            for i in range(size):
                first[i] -= x[i] * start
                last[i] -= x[i] * end
                doubt[i] += abs(x[i]) * width
        for i in range(size):
            above = (first[i] > doubt[i]) & (last[i] > doubt[i])
            below = (first[i] < -doubt[i]) & (last[i] < -doubt[i])
            first[i] = w[i] * above - w[i] * below
        found = np.uint64(0)
        for i in range(size):
            places[found] = i
            found += np.uint64(first[i] == 0)
        for j in range(p):
            x, total = rows[j, begin:], 0.0
            for i in range(size):
                total += first[i] * x[i]
            signed_sum[j] += total
        for j in range(p + 2):
            column, copy = rows[j, begin:], ambiguous[j, kept:]
            for i in range(np.int64(found)):
                copy[i] = column[places[i]]
        kept += int(np.int64(found))
    return kept


@kernel(
    types.Tuple((int64, float64, float64, float64))(_READ_2D, _READ_1D, _READ_1D, _2D, _1D, _1D),
    fastmath={"reassoc", "contract"},
)
def _tabulate(
    X: Array, y: Array, weights: Array, rows: Array, total: Array, scale: Array
) -> tuple[int, float, float, float]:
    """Lay out the rows that count, with each column's Σ w·x and mean |x|.

    Returns their number, Σ w, Σ w|y|, and the least non-zero |y|, or 0.
    """
    p, count, unit = X.shape[1], np.uint64(0), np.inf
    for i in range(len(y)):
        if weights[i] > 0:
            for j in range(p):
                rows[j, count] = X[i, j]
            rows[p, count], rows[p + 1, count] = y[i], weights[i]
            count += np.uint64(1)
            if 0 < abs(y[i]) < unit:
                unit = abs(y[i])
    w, mass, height = rows[p + 1], 0.0, 0.0
    for i in range(np.int64(count)):
        mass += w[i]
        height += w[i] * abs(rows[p, i])
    for j in range(p):
        x, signed, absolute = rows[j], 0.0, 0.0
        for i in range(np.int64(count)):
            signed += w[i] * x[i]
            absolute += w[i] * abs(x[i])
        total[j], scale[j] = signed, absolute / mass if absolute > 0 else 1.0
    return int(np.int64(count)), mass, height, unit if height else 0.0


@kernel(
    void(
        *(_READ_2D, _READ_1D, _READ_1D, _READ_1D, _READ_1D, _READ_1D, _READ_1D, _READ_1D),
        *(float64, _READ_2D, float64[:, :, ::1], _2D, _2D, uint64[::1], boolean[::1]),
    ),
    _nrt=False,
)
def certify_path(
    X: Array,
    y: Array,
    weights: Array,
    linear_term: Array,
    skews: Array,
    lambdas: Array,
    linear: Array,
    curved: Array,
    gamma: float,
    coef: Array,
    blocks: Array,
    tile: Array,
    small: Array,
    integers: NDArray[np.uint64],
    certified: Mask,
) -> None:
    """Which fits minimise Σ w(|r| − skew·r) + linear_term'φ + λ Σ (linear·|φ| + curved·|φ|^γ)."""
    short_loops()
    p, depth = X.shape[1], len(RUNS)
    scale, total, force, chord = small[0], small[1], small[2], small[4:7]
    sums, square = small[7 : 8 + depth], small[8 + depth :]
    counts, places = integers[: depth + 1], integers[depth + 1 :]

    count, mass, height, unit = _tabulate(X, y, weights, blocks[0], total, scale)
    counts[0], largest = count, VAST * height / mass if height else np.inf
    for j in range(p):
        sums[0, j] = 0.0

    for t in range(len(coef)):
        size = unit
        for level in range(depth):
            if t % RUNS[level]:
                continue
            last, size = min(t + RUNS[level], len(coef)) - 1, unit
            for j in range(p):
                start, end, stray = coef[t, j], coef[last, j], 0.0
                for k in range(t, last + 1):
                    on_chord = start + (end - start) * ((k - t) / max(last - t, 1))
                    stray = max(stray, abs(coef[k, j] - on_chord))
                    size = max(size, abs(coef[k, j]) * scale[j])
                    if not np.isfinite(coef[k, j]):
                        stray = np.inf
                chord[0, j], chord[1, j], chord[2, j] = start, end, stray
            for j in range(p):
                chord[2, j] += TIE * size / scale[j]
                sums[level + 1, j] = sums[level, j]
            wide, slim, among = blocks[level], blocks[level + 1], int(np.int64(counts[level]))
            counts[level + 1] = _sift(wide, among, chord, sums[level + 1], slim, tile, places)

        for j in range(p):
            force[j] = linear_term[j] + skews[t] * total[j] - sums[depth, j]
        penalty, tied = (lambdas[t], linear, curved, gamma), int(np.int64(counts[depth]))
        sound = size <= largest or tied == 0
        certified[t] = sound and stationary(
            coef[t], size, penalty, linear_term, mass, blocks[depth], tied, small, square
        )
