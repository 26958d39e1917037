"""The optimality certificate: 0 is a subgradient at the fit. It shares no code with the solver.

A fit passes if it is the exact minimiser of a problem that differs from the one posed by TIE in
the responses and by IMBALANCE in the tilt, each relative to its own scale.

Along a path most rows keep their side for many fits. They are summed once for a whole run of
fits, given a bound on how far the run strays from the chord between its ends.
"""

import numpy as np
from numba import boolean, float64, int64, types, uint64, void
from numpy.typing import NDArray

from rootn.arguments import Array, Mask
from rootn.estimators.kernel import inner, kernel, reads
from rootn.estimators.quantile.balance import balances
from rootn.estimators.quantile.lanes import short_loops

TIE = 1e-12
IMBALANCE = 1e-10
#: A fit this many times the mean |y| would make any row a tie, so it may not lean on ties.
VAST = 1e8
#: Lengths of the nested runs of fits. Each divides the one before.
RUNS = (20, 5, 1)
TILE = 512

_1D, _2D = float64[::1], float64[:, ::1]
_READ_1D, _READ_2D = reads(1), reads(2)


@inner(
    int64(_2D, int64, _2D, _1D, _2D, _2D, uint64[::1]),
    fastmath={"reassoc", "contract", "nsz"},
)
def _sift(
    rows: Array,
    count: int,
    chord: Array,
    signed_sum: Array,
    unsure: Array,
    tile: Array,
    places: NDArray[np.uint64],
) -> int:
    """Add w·sign(r)·x over the rows whose sign is sure near a chord; copy out and count the rest.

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
            column, copy = rows[j, begin:], unsure[j, kept:]
            for i in range(np.int64(found)):
                copy[i] = column[places[i]]
        kept += int(np.int64(found))
    return kept


@inner(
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


@inner(types.Tuple((int64, float64))(_READ_1D), fastmath={"reassoc"})
def _survey(run: Array) -> tuple[int, float]:
    """How often a run fails to rise, and its Σ|y|."""
    falls, total, later = 0, abs(run[0]) if len(run) else 0.0, run[1:]
    for i in range(len(later)):
        falls += not later[i] >= run[i]
        total += abs(later[i])
    return falls, total


@inner(int64(_READ_1D, float64, int64), forceinline=True)
def _count_below(run: Array, level: float, near: int) -> int:
    """How many of a rising run are below a level. It is quick if the answer is `near`."""
    while near > 0 and run[near - 1] >= level:
        near = max(near - 31, 0)
    while True:
        stretch, count = run[near : near + 32], 0
        for i in range(len(stretch)):
            count += stretch[i] < level
        near += count
        if count < 32:
            return near


@inner(
    boolean(
        *(_READ_1D, float64, types.Tuple((float64, _READ_1D, _READ_1D, float64)), _READ_1D),
        *(float64, _2D, int64, _2D, _2D),
    ),
    forceinline=True,
)
def _stationary(
    fit: Array,
    size: float,
    penalty: tuple[float, Array, Array, float],
    tilt: Array,
    mass: float,
    ties: Array,
    tied: int,
    small: Array,
    square: Array,
) -> bool:
    """Whether the slopes open to the tied rows and to the penalty can cancel all the others."""
    short_loops()
    p, (lam, linear, curved, gamma) = len(fit), penalty
    scale, force, allowed = small[0], small[2], small[3]
    for j in range(p):
        for i in range(tied):
            ties[j, i] /= scale[j]
    for j in range(p):
        if not np.isfinite(fit[j]):
            return False
        low = high = 0.0
        for sign in (-1.0, 1.0):
            edge = fit[j] + sign * TIE * size / scale[j]
            slope = linear[j] + (gamma * curved[j] * abs(edge) ** (gamma - 1) if curved[j] else 0)
            low, high = high, np.copysign(lam * slope, edge or sign) if lam else 0.0
        # No balance needs more than this, and a vast interval would swamp the sums.
        most = 2 * (abs(tilt[j]) + 2 * mass * scale[j])
        low, high = min(max(low, -most), most), min(max(high, -most), most)
        force[j] = (force[j] + (low + high) / 2) / scale[j]
        allowed[j] = IMBALANCE / 2 * (mass + abs(tilt[j]) / scale[j])
        # Widened by the tolerance, so that a balance on the boundary has room around it,
        # and shortened with its width, so that a narrow interval is drawn on last.
        slack = (high - low) / 2 / scale[j]
        length = np.sqrt(min(slack / mass, 1.0) + 1e-14) if mass else 1.0
        for k in range(p):
            ties[k, tied] = length * (k == j)
        ties[p + 1, tied] = (slack + allowed[j]) / length
        tied += 1
    return balances(ties, ties[p + 1], tied, force, allowed, ties[p + 2 :], square)


@kernel(
    void(
        *(_READ_2D, _READ_1D, _READ_1D, _READ_1D, _READ_1D, _READ_1D, _READ_1D, _READ_1D),
        *(float64, _READ_2D, float64[:, :, ::1], _2D, _2D, uint64[::1], boolean[::1]),
    ),
    _nrt=False,
    no_cfunc_wrapper=True,
)
def certify_path(
    X: Array,
    y: Array,
    weights: Array,
    tilt: Array,
    skews: Array,
    lambdas: Array,
    linear: Array,
    curved: Array,
    gamma: float,
    coef: Array,
    tables: Array,
    tile: Array,
    small: Array,
    integers: NDArray[np.uint64],
    certified: Mask,
) -> None:
    """Which fits minimise Σ w(|r| − skew·r) + tilt'φ + λ Σ (linear·|φ| + curved·|φ|^γ)."""
    short_loops()
    p, depth = X.shape[1], len(RUNS)
    scale, total, force, chord = small[0], small[1], small[2], small[4:7]
    sums, square = small[7 : 8 + depth], small[8 + depth :]
    counts, places = integers[: depth + 1], integers[depth + 1 :]

    count, mass, height, unit = _tabulate(X, y, weights, tables[0], total, scale)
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
            wide, slim, among = tables[level], tables[level + 1], int(np.int64(counts[level]))
            counts[level + 1] = _sift(wide, among, chord, sums[level + 1], slim, tile, places)

        for j in range(p):
            force[j] = tilt[j] + skews[t] * total[j] - sums[depth, j]
        penalty, tied = (lambdas[t], linear, curved, gamma), int(np.int64(counts[depth]))
        sound = size <= largest or tied == 0
        certified[t] = sound and _stationary(
            coef[t], size, penalty, tilt, mass, tables[depth], tied, small, square
        )


@kernel(
    void(
        *(_READ_2D, _READ_1D, reads(2, int64), float64, _READ_1D, _READ_1D, _READ_1D, _READ_1D),
        *(_READ_1D, float64, _READ_2D, _2D, _2D, int64[::1], boolean[::1]),
    ),
    _nrt=False,
    no_cfunc_wrapper=True,
)
def certify_sorted(
    X: Array,
    y: Array,
    ends: NDArray[np.int64],
    weight: float,
    tilt: Array,
    skews: Array,
    lambdas: Array,
    linear: Array,
    curved: Array,
    gamma: float,
    coef: Array,
    ties: Array,
    small: Array,
    cursors: NDArray[np.int64],
    certified: Mask,
) -> None:
    """`certify_path`, where the rows at X[k] have the responses y[ends[k, 0]:ends[k, 1]]."""
    short_loops()
    p, scale, force, square = X.shape[1], small[0], small[2], small[4:]
    mass, height, unit, rising = 0.0, 0.0, np.inf, True
    for j in range(p):
        scale[j] = 0.0
    for k in range(len(X)):
        run, cursors[k] = y[ends[k, 0] : ends[k, 1]], 0
        falls, total = _survey(run)
        rising &= falls == 0
        mass += weight * len(run)
        height += weight * total
        zero = _count_below(run, 0.0, 0)
        for value in run[max(zero - 1, 0) : zero + 1]:
            unit = min(unit, abs(value) or np.inf)
        for j in range(p):
            scale[j] += weight * len(run) * abs(X[k, j])
    for j in range(p):
        scale[j] = scale[j] / mass if scale[j] else 1.0

    for t in range(len(coef)):
        size, tied = unit if unit < np.inf else 0.0, 0
        for j in range(p):
            size, force[j] = max(size, abs(coef[t, j]) * scale[j]), tilt[j]
        for k in range(len(X)):
            run, fitted, doubt = y[ends[k, 0] : ends[k, 1]], 0.0, 0.0
            for j in range(p):
                fitted += X[k, j] * coef[t, j]
                doubt += abs(X[k, j]) / scale[j]
            below = upto = cursors[k] = _count_below(run, fitted - TIE * size * doubt, cursors[k])
            while upto < len(run) and run[upto] <= fitted + TIE * size * doubt:
                upto += 1
            slope = weight * (skews[t] * len(run) + below - (len(run) - upto))
            for j in range(p):
                force[j] += slope * X[k, j]
                ties[j, tied] = X[k, j]
            ties[p + 1, tied] = weight * (upto - below)
            tied += upto > below
        sound = rising and (not size * mass > VAST * height or height == 0 or tied == 0)
        certified[t] = sound and _stationary(
            coef[t],
            size,
            (lambdas[t], linear, curved, gamma),
            tilt,
            mass,
            ties,
            tied,
            small,
            square,
        )
