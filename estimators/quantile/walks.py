"""The simplex method on sorted runs, where a line meets each run's rows in their order.

A run is one row of a band. Its side is the number of its rows above the fit less the number below,
and a kink of the penalty is a run of one row. So a pivot costs the same however long the runs are.
"""

import numpy as np
from numba import float64, int64, types, void

from rootn.arguments import Array
from rootn.estimators.kernel import inner, kernel, reads
from rootn.estimators.quantile.bands import BAND, MAT, ROUNDING, VEC, Band, dot, project
from rootn.estimators.quantile.basis import FREE, hold, release
from rootn.estimators.quantile.loading import load
from rootn.estimators.quantile.runs import Places
from rootn.estimators.quantile.search import CURVE, Curve, along, time_of_slope
from rootn.estimators.quantile.simplex import WORKSPACE, Workspace, go, refine, way_down
from rootn.estimators.quantile.steps import GIVEN, GIVEN_2D, copy, leap, pose

PLACES = int64[:, ::1]
#: The rows of `places`. Of a run's rows in y, those from START to BELOW are under the fit, and
#: those from ABOVE to STOP are over it. One between them is held on it.
START, BELOW, ABOVE, STOP = range(4)


@inner(void(GIVEN, VEC, int64, VEC, PLACES))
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
    for k in range(size):
        places[ABOVE, k] = below[k]


@inner(float64(GIVEN, float64, float64, float64, PLACES, int64))
def _meets(y: Array, unit: float, fitted: float, speed: float, places: Places, k: int) -> float:
    """When a line reaches the next row of run k."""
    row = places[ABOVE, k] if speed > 0 else places[BELOW, k] - 1
    if abs(speed) > ROUNDING and places[START, k] <= row < places[STOP, k]:
        return max((y[np.uint64(row)] * unit - fitted) / speed, 0.0)
    return np.inf


@inner(
    types.Tuple((float64, int64))(
        GIVEN, VEC, VEC, int64, PLACES, CURVE, VEC, float64, float64, WORKSPACE
    )
)
def _walk(
    y: Array,
    unit: Array,
    weight: Array,
    size: int,
    places: Places,
    curve: Curve,
    theta: Array,
    deficit: float,
    flat: float,
    work: Workspace,
) -> tuple[float, int]:
    """Cross rows until the slope has gained `deficit`. Returns the time, and the run held or −1."""
    fitted, speed, times, direction = work.gap, work.speed, work.points.time, work.vectors[3]
    for k in range(size):
        held = places[BELOW, k] < places[ABOVE, k]
        times[k] = np.inf if held else _meets(y, unit[k], fitted[k], speed[k], places, k)
    if curve.bent:
        deficit += along(curve, theta, direction, 0.0)[0]
    passed = 0.0
    while True:
        k, time = FREE, np.inf
        for other in range(size):
            k, time = (other, times[other]) if times[other] < time else (k, time)
        curved = along(curve, theta, direction, time)[0] if curve.bent and k != FREE else 0.0
        if curve.bent and (k == FREE or not curved < deficit):
            return time_of_slope(curve, theta, direction, deficit, passed, time), FREE
        if k == FREE:
            return np.inf, FREE
        step, passed = 1 if speed[k] > 0 else -1, time
        places[ABOVE if step > 0 else BELOW, k] += step
        deficit -= 2 * weight[k] * abs(speed[k])
        if curved >= deficit - flat:
            return time, k
        places[BELOW if step > 0 else ABOVE, k] += step
        times[k] = _meets(y, unit[k], fitted[k], speed[k], places, k)


@inner(void(GIVEN, VEC, PLACES, BAND, int64, CURVE, VEC, float64, VEC, VEC, WORKSPACE))
def _descend(
    y: Array,
    unit: Array,
    places: Places,
    band: Band,
    size: int,
    curve: Curve,
    tilt: Array,
    mass: float,
    pull: Array,
    theta: Array,
    work: Workspace,
) -> None:
    """Move θ to the minimum. `unit` puts each run's y in the band's units."""
    x, level, weight, side, _ = band
    basis, _, fitted, speed, vectors = work
    free = p = len(theta)
    project(x, 0, size, theta, fitted)
    _locate(y, unit, size, fitted, places)
    release(basis)
    for j in range(p):
        if theta[j] == 0 and hold(basis, x, j, 0.0):
            places[ABOVE, j], free = 1, free - 1

    for _step in range(400 + 80 * p):
        for k in range(size):
            side[k] = places[STOP, k] - places[ABOVE, k] - places[BELOW, k] + places[START, k]
            speed[k] = side[k] * weight[k] * (k >= p)
        for j in range(p):
            pull[j] = dot(x[j], speed, size)
        slot, sign, length, deficit, flat = way_down(
            basis, free, weight, side, curve, tilt, mass, 1e-13, pull, theta, vectors
        )
        if length == 0:
            break
        if slot != FREE:
            k, basis.held[slot], free = basis.held[slot], FREE, free + 1
            places[BELOW, k] = places[ABOVE, k] = places[BELOW, k] + (sign > 0)
        project(x, 0, size, vectors[3], speed)
        time, k = _walk(y, unit, weight, size, places, curve, theta, deficit, flat, work)
        if not time < 1e100:
            break
        go(theta, vectors[3], time)
        for other in range(size):
            fitted[other] += time * speed[other]
        if k != FREE and hold(basis, x, k, 0.0):
            level[k], free = y[places[BELOW, k]] * unit[k], free - 1
    refine(band, basis, theta, free > 0, curve.offset)


@kernel(
    void(
        *(GIVEN_2D, GIVEN, reads(2, int64), float64, GIVEN, GIVEN, GIVEN, GIVEN, GIVEN, float64),
        *(GIVEN_2D, BAND, WORKSPACE, MAT, VEC, PLACES, MAT),
    ),
    _nrt=False,
    no_cfunc_wrapper=True,
)
def solve_sorted(
    X: Array,
    y: Array,
    ends: Places,
    share: float,
    tilt: Array,
    skews: Array,
    lambdas: Array,
    linear: Array,
    curved: Array,
    gamma: float,
    guess: Array,
    band: Band,
    work: Workspace,
    vectors: Array,
    unit: Array,
    places: Places,
    coef: Array,
) -> None:
    """`solve_path`, where the rows at X[k] have the responses y[ends[k, 0]:ends[k, 1]]."""
    x_units, scale, total, slant = vectors[0], vectors[1], vectors[2], vectors[3]
    kinks, pull, theta, move = vectors[4], vectors[6], vectors[7], vectors[8]
    p, weight, source, fitted, speed = len(theta), band.weight, band.source, work.gap, work.speed
    for k in range(len(X)):
        places[START, k], places[STOP, k], unit[k], fitted[k] = ends[k, 0], ends[k, 1], 1.0, 0.0
    _locate(y, unit, len(X), fitted, places)
    for k in range(len(X)):  # each run's least |y| sets how finely a fit is resolved
        speed[k], zero = share * (ends[k, 1] - ends[k, 0]), places[BELOW, k]
        if speed[k]:
            fitted[k] = min(abs(y[max(zero - 1, ends[k, 0])]), abs(y[min(zero, ends[k, 1] - 1)]))
    size, mass, y_unit, least = load(X, fitted[: len(X)], speed, band, x_units, total, unit)
    for k in range(p, size):
        places[START, k], places[STOP, k] = ends[source[k - p], 0], ends[source[k - p], 1]
        unit[k], weight[k] = unit[k] / y_unit, weight[k] / (places[STOP, k] - places[START, k])
    for j in range(p):
        places[START, j], places[STOP, j], unit[j] = 0, 1, 0.0
        scale[j] = x_units[j] / y_unit

    for t in range(len(lambdas)):
        curve = pose(tilt, skews[t], lambdas[t], linear, curved, gamma, 1e-15 * least, vectors)
        copy(kinks, weight)
        for j in range(p):
            theta[j] = theta[j] if t else 0.0
            move[j] = (guess[t, j] - (guess[t - 1, j] if t else 0.0)) * scale[j]
        leap(theta, move, linear)
        for _ in range(3):
            before = dot(theta, theta, p)
            _descend(y, unit, places, band, size, curve, slant, mass, pull, theta, work)
            if not 0 < dot(theta, theta, p) < 1e-6 * before:  # or it carries the start's rounding
                break
        for j in range(p):
            coef[t, j] = theta[j] / scale[j]
