"""The simplex method on sorted runs, where a line meets each run's rows in their order.

A run is one row of a band. Its side is the number of its rows above the fit less the number below,
and a kink of the penalty is a run of one row. So a pivot costs the same however long the runs are.
"""

import numpy as np
from numba import boolean, float64, int64, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel, reads
from rootn.estimators._numba.simd import WIDTH, load, short_loops, store
from rootn.estimators.quantile.bands import BAND, MAT, ROUNDING, VEC, Band, norm, project
from rootn.estimators.quantile.basis import FREE, hold, release
from rootn.estimators.quantile.loading import load_rows
from rootn.estimators.quantile.runs import Places
from rootn.estimators.quantile.search import CURVE, FAR, Curve, along, time_of_slope
from rootn.estimators.quantile.simplex import WORKSPACE, Workspace, go, move_to, refine, way_down
from rootn.estimators.quantile.steps import GIVEN, GIVEN_2D, copy, leap, pose

PLACES = int64[:, ::1]
#: The rows of `places`: where in y each run starts, first reaches the fit, and stops.
START, BELOW, STOP = range(3)
#: The rows of `frontier`: what puts a run's y in the band's units, and its next rows each way.
UNIT, OVER, UNDER = range(3)


@kernel(void(GIVEN, VEC, int64, VEC, PLACES), forceinline=True)
def _locate(y: Array, unit: Array, size: int, fitted: Array, places: Places) -> None:
    """Bisect all runs in step, so that no load waits for another."""
    below, stop, step = places[BELOW], places[STOP], 1
    for k in range(size):
        below[k] = places[START, k]
        while 2 * step <= stop[k] - below[k]:
            step *= 2
    while step:
        for k in range(size):
            ahead = min(below[k] + step, stop[k])
            below[k] = ahead if y[np.uint64(ahead - 1)] * unit[k] < fitted[k] else below[k]
        step //= 2


@kernel(void(GIVEN, BAND, MAT, PLACES, int64, int64, boolean, VEC), forceinline=True)
def _put(
    y: Array,
    band: Band,
    frontier: Array,
    places: Places,
    k: int,
    below: int,
    held: bool,
    pull: Array,
) -> None:
    """Put run k's rows before y[below] under the fit, and that one on it if it is `held`."""
    short_loops()
    start, stop, unit = places[START, k], places[STOP, k], frontier[UNIT, k]
    over, under = (
        y[np.uint64(min(below, stop - 1))] * unit,
        y[np.uint64(max(below - 1, start))] * unit,
    )
    places[BELOW, k], band.y[k] = below, over
    frontier[OVER, k] = over if (below < stop) & (not held) else np.inf
    frontier[UNDER, k] = under if (below > start) & (not held) else -np.inf
    move_to(band, k, stop + start - 2 * below - held, pull)


@kernel(float64(float64, float64, float64, float64))
def _meets(over: float, under: float, fitted: float, speed: float) -> float:
    """When a line reaches a run's next row."""
    time = ((over if speed > 0 else under) - fitted) / speed
    return max(time, 0.0) if abs(speed) > ROUNDING else np.inf


@kernel(void(MAT, VEC, VEC, int64, VEC), forceinline=True)
def _meet_all(frontier: Array, fitted: Array, speed: Array, size: int, times: Array) -> None:
    for k in range((size + 7) // 8 * 8):  # on into the padding: a scalar tail would cost more
        times[k] = _meets(frontier[OVER, k], frontier[UNDER, k], fitted[k], speed[k])


@kernel(
    void(GIVEN, MAT, PLACES, BAND, int64, CURVE, VEC, float64, VEC, VEC, WORKSPACE),
    forceinline=True,
)
def _descend(
    y: Array,
    frontier: Array,
    places: Places,
    band: Band,
    size: int,
    curve: Curve,
    linear_term: Array,
    mass: float,
    pull: Array,
    theta: Array,
    work: Workspace,
) -> None:
    """Move θ to the minimum."""
    short_loops()
    x, _, weight, side, _ = band
    basis, (times, _, _), fitted, speed, vectors = work
    direction, over, under, free = vectors[3], frontier[OVER], frontier[UNDER], len(theta)
    project(x, 0, size, theta, fitted)
    _locate(y, frontier[UNIT], size, fitted, places)
    release(basis)
    for j in range(len(theta)):
        pull[j] = 0.0
    for k in range(size):
        held = k < len(theta) and theta[k] == 0 and hold(basis, x, k, 0.0)
        side[k], free = 0.0, free - held
        _put(y, band, frontier, places, k, places[BELOW, k], held, pull)

    for _step in range(400 + 80 * len(theta)):
        slot, sign, length, deficit, flat = way_down(
            basis, free, weight, side, curve, linear_term, mass, 1e-13, pull, theta, vectors
        )
        if length == 0:
            break
        if slot != FREE:
            k, basis.held[slot], free = basis.held[slot], FREE, free + 1
            _put(y, band, frontier, places, k, places[BELOW, k] + (sign > 0), False, pull)
        project(x, 0, size, direction, speed)
        _meet_all(frontier, fitted, speed, size, times)

        # Cross rows until the slope has gained `deficit`.
        deficit += along(curve, theta, direction, 0.0)[0] if curve.bent else 0.0
        passed, held = 0.0, False
        while not held:
            k, time = 0, np.inf
            for other in range(size):
                k, time = (other, times[other]) if times[other] < time else (k, time)
            curved = along(curve, theta, direction, time)[0] if curve.bent else 0.0
            if curve.bent and not (curved < deficit and time < np.inf):
                time = time_of_slope(curve, theta, direction, deficit, passed, time)
                break
            if time == np.inf:
                break
            passed, deficit = time, deficit - 2 * weight[k] * abs(speed[k])
            held = curved >= deficit - flat
            below = places[BELOW, k] + (speed[k] > 0) * (2 - held) - 1
            _put(y, band, frontier, places, k, below, held, pull)
            times[k] = _meets(over[k], under[k], fitted[k], speed[k])
        if not time < 1e100:
            break
        go(theta, direction, time)
        for other in range(0, size, WIDTH):
            store(fitted, other, load(fitted, other) + load(speed, other) * time)
        free -= held and hold(basis, x, k, 0.0)
    refine(band, basis, theta, free > 0, curve.offset)


@kernel(float64(GIVEN), fastmath=True)
def _least(run: Array) -> float:
    """The least |y|. The pass also brings the run into the cache, ahead of the bisections."""
    least = FAR
    for i in range(len(run)):
        least = min(least, abs(run[i]))
    return least


@kernel(
    void(
        *(GIVEN_2D, GIVEN, reads(2, int64), float64, GIVEN, GIVEN, GIVEN, GIVEN, GIVEN, float64),
        *(GIVEN_2D, BAND, WORKSPACE, MAT, MAT, PLACES, MAT),
    ),
    _nrt=False,
)
def solve_sorted(
    X: Array,
    y: Array,
    ends: Places,
    share: float,
    linear_term: Array,
    skews: Array,
    lambdas: Array,
    linear: Array,
    curved: Array,
    gamma: float,
    guess: Array,
    band: Band,
    work: Workspace,
    vectors: Array,
    frontier: Array,
    places: Places,
    coef: Array,
) -> None:
    """`solve_path`, where the rows at X[k] have the responses y[ends[k, 0]:ends[k, 1]]."""
    short_loops()
    x_units, scale, total, slant = vectors[0], vectors[1], vectors[2], vectors[3]
    kinks, pull, theta, move = vectors[4], vectors[6], vectors[7], vectors[8]
    p, weight, source, fitted, speed = len(theta), band.weight, band.source, work.gap, work.speed
    unit = frontier[UNIT]
    for k in range(len(X)):  # the least |y| sets how finely a fit is resolved
        run = y[ends[k, 0] : ends[k, 1]]
        speed[k], fitted[k] = share * len(run), _least(run)
    size, mass, y_unit, least = load_rows(X, fitted[: len(X)], speed, band, x_units, total, unit)
    for k in range(p, size):
        places[START, k], places[STOP, k] = ends[source[k - p], 0], ends[source[k - p], 1]
        unit[k], weight[k] = unit[k] / y_unit, weight[k] / (places[STOP, k] - places[START, k])
    for j in range(p):
        places[START, j], places[STOP, j], unit[j] = 0, 1, 0.0
        scale[j] = x_units[j] / y_unit

    for t in range(len(lambdas)):
        curve = pose(
            linear_term, skews[t], lambdas[t], linear, curved, gamma, 1e-15 * least, vectors
        )
        copy(kinks, weight)
        for j in range(p):
            theta[j] = theta[j] if t else 0.0
            move[j] = (guess[t, j] - (guess[t - 1, j] if t else 0.0)) * scale[j]
        leap(theta, move, linear)
        for _ in range(3):
            before = norm(theta)
            _descend(y, frontier, places, band, size, curve, slant, mass, pull, theta, work)
            if not 0 < norm(theta) < 1e-3 * before:  # or it carries the start's rounding
                break
        for j in range(p):
            coef[t, j] = theta[j] / scale[j]
