"""An active-set method on one band. With a linear penalty it is the long-step simplex method.

Ties are broken by perturbation: distances are updated, never recomputed, and one that reaches
zero by accident gets a minute random value. Every step then descends, so none can cycle.
"""

from typing import NamedTuple

import numpy as np
from numba import boolean, float64, int64, typeof, types, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel
from rootn.estimators._numba.simd import short_loops
from rootn.estimators.quantile.bands import (
    BAND,
    MAT,
    ROUNDING,
    VEC,
    VECTOR,
    Band,
    aligned,
    norm,
    project,
)
from rootn.estimators.quantile.basis import (
    BASIS,
    FREE,
    Basis,
    empty_basis,
    free_direction,
    hold,
    release,
    steepest_edge,
    tidy,
)
from rootn.estimators.quantile.search import (
    CURVE,
    FAR,
    PAIR,
    Breakpoints,
    Curve,
    bend,
    line_search,
)

SOLVED, UNBOUNDED, UNFINISHED = 0, 1, 2


class Workspace(NamedTuple):
    basis: Basis
    points: Breakpoints
    gap: Array  # each row's distance from θ
    speed: Array  # how fast a step closes that distance
    vectors: Array  # (4, p)


def empty_workspace(p: int, capacity: int) -> Workspace:
    time, gain, gap, speed = aligned(4, capacity)
    points = Breakpoints(time, gain, np.empty(capacity + 1, dtype=np.uint64))
    return Workspace(empty_basis(p), points, gap, speed, np.empty((4, p)))


WORKSPACE = typeof(empty_workspace(2, 2))


@kernel(float64(int64, float64))
def _minute(i: int, offset: float) -> float:
    """A distance far below rounding, which differs erratically from row to row."""
    return 1e-30 * offset * (1 + ((i * i * 2654435761 + i * 40503) & 0x3FFFFF) / 0x400000)


@kernel(float64(VEC, VEC, int64, VEC, float64, int64, VEC), fastmath=VECTOR, forceinline=True)
def _measure(
    y: Array, side: Array, size: int, fitted: Array, offset: float, kinks: int, gap: Array
) -> float:
    """Set each row's distance from θ, and return how far the band's data reach."""
    total = 0.0
    for i in range(size):
        gap[i] = max(side[i] * (y[i] - fitted[i]), _minute(i, offset))
        total += gap[i] * (i >= kinks)
    return 2 * total / size


@kernel(PAIR(VEC, VEC, int64, VEC, VEC, VEC, VEC), fastmath=VECTOR, forceinline=True)
def _breakpoints(
    weight: Array, side: Array, size: int, gap: Array, speed: Array, time: Array, gain: Array
) -> tuple[float, float]:
    """Turn x'direction into speeds, times and gains. Returns Σ weight·|speed| and ·speed²."""
    first = second = 0.0
    for i in range(size):
        closing = side[i] * speed[i] if abs(speed[i]) > ROUNDING else 0.0
        when = gap[i] / closing
        speed[i], gain[i] = closing, 2 * weight[i] * closing
        time[i] = when if closing > 0 else np.inf
        first += weight[i] * abs(closing)
        second += weight[i] * closing * closing
    return first, second


@kernel(void(VEC, VEC, int64, float64, float64), fastmath=VECTOR, forceinline=True)
def _advance(gap: Array, speed: Array, size: int, time: float, offset: float) -> None:
    for i in range(size):
        left = abs(gap[i] - time * speed[i])
        gap[i] = left if left > 0 else _minute(i, offset)


@kernel(void(BAND, int64, float64, VEC), forceinline=True)
def move_to(band: Band, i: int, side: float, pull: Array) -> None:
    short_loops()
    if i >= len(pull):  # a kink's weight may be vast, and would swamp the sum
        change = band.weight[i] * (side - band.side[i])
        for j in range(len(pull)):
            pull[j] += change * band.x[j, i]
    band.side[i] = side


@kernel(boolean(BAND, BASIS, VEC, boolean, float64), forceinline=True)
def refine(band: Band, basis: Basis, theta: Array, sparing: bool, offset: float) -> bool:
    """Clear the rounding that steps left in held rows and zeros. True if θ moved by more.

    `sparing` leaves alone what one residual's own rounding explains, as mending that
    can move θ far along a curve.
    """
    short_loops()
    p, drifted = len(theta), False
    negligible = ROUNDING / 8 * norm(theta) + 1e-3 * offset
    for sweep in range(2 * p):
        k = sweep % p
        i = basis.held[k]
        if i != FREE:
            residual = band.y[i]
            for j in range(p):
                residual -= band.x[j, i] * theta[j]
            if abs(residual) > negligible * sparing:
                for j in range(p):
                    theta[j] += residual * basis.edges[j, k]
                    drifted |= (
                        min(abs(residual), abs(residual * basis.edges[j, k]) / 16) > negligible
                    )
    for j in range(p):
        if band.side[j] == 0 or abs(theta[j]) <= negligible:
            theta[j] = 0.0
    return drifted


@kernel(
    types.Tuple((int64, float64, float64, float64, float64))(
        BASIS, int64, VEC, VEC, CURVE, VEC, float64, float64, VEC, VEC, MAT
    ),
    forceinline=True,
)
def way_down(
    basis: Basis,
    free: int,
    weight: Array,
    side: Array,
    curve: Curve,
    linear_term: Array,
    mass: float,
    precision: float,
    pull: Array,
    theta: Array,
    vectors: Array,
) -> tuple[int, float, float, float, float]:
    """Set the last of `vectors` to a direction that descends: along the free edges, or a held one.

    Returns that edge or FREE, its sign, its length (0 at the minimum), how steeply the direction
    falls, and the rounding error of that.
    """
    short_loops()
    gradient, curvature, noise, direction = vectors[0], vectors[1], vectors[2], vectors[3]
    p = len(theta)
    for j in range(p):
        slope, curvature[j] = bend(
            curve.weight, curve.scale, curve.power, curve.offset, j, theta[j]
        )
        slope -= weight[j] * side[j]
        gradient[j] = linear_term[j] - pull[j] + slope
        noise[j] = precision * (mass + abs(linear_term[j]) + abs(slope))
    slot, sign, length, deficit, flat = FREE, 0.0, 0.0, 0.0, 0.0
    if free:
        free_direction(basis, gradient, curvature, noise, direction)
        length = tidy(direction)
    if length == 0:
        slot, sign = steepest_edge(basis, weight, gradient, noise)
        if slot != FREE:
            for j in range(p):
                direction[j] = sign * basis.edges[j, slot]
            length = tidy(direction)
            deficit = -weight[basis.held[slot]] / length
    for j in range(p):
        flat += abs(direction[j]) * noise[j] / 2
        deficit -= direction[j] * gradient[j]
    return slot, sign, length, deficit, flat


@kernel(void(VEC, VEC, float64), forceinline=True)
def go(theta: Array, direction: Array, time: float) -> None:
    short_loops()
    for j in range(len(theta)):
        moved = theta[j] + time * direction[j]
        theta[j] = moved if abs(moved) > 1e-15 * abs(theta[j]) else 0.0


@kernel(
    int64(BAND, int64, CURVE, VEC, float64, VEC, VEC, int64, WORKSPACE),
)
def descend(
    band: Band,
    size: int,
    curve: Curve,
    linear_term: Array,
    mass: float,
    pull: Array,
    theta: Array,
    steps: int,
    work: Workspace,
) -> int:
    """Move θ to the minimum of the band's terms, the curve and the linear terms, in `steps`.

    `mass` is the total weight of the data, which sets the rounding error of a slope.
    """
    short_loops()
    x, y, weight, side, _ = band
    basis, points, gap, speed, vectors = work
    held, direction, p = basis.held, vectors[3], len(theta)

    release(basis)
    project(x, 0, size, theta, speed)
    free = p
    for i in range(size):
        if side[i] == 0:
            if free and hold(basis, x, i, 1e-11):
                free -= 1
            else:
                move_to(band, i, 1.0 - 2 * (i % 2), pull)
    width = _measure(y, side, size, speed, curve.offset, p, gap)

    status, precision = UNFINISHED, 1e-14
    for _ in range(steps):
        slot, sign, length, deficit, flat = way_down(
            basis, free, weight, side, curve, linear_term, mass, precision, pull, theta, vectors
        )
        if length == 0:
            status = SOLVED
            break
        project(x, 0, size, direction, speed)
        first, second = _breakpoints(weight, side, size, gap, speed, points.time, points.gain)
        # Were the rows spread evenly, the slope would gain second/width in a unit of time.
        horizon = (1.5 * deficit + 5 * first / size) * width / second if second > 0 else FAR
        time, crossed, met = line_search(
            points, size, curve, theta, direction, deficit, flat, horizon
        )
        if not time < 1e100:
            if precision > 1e-12:
                return UNBOUNDED
            precision *= 16  # along a null direction of the design, a slope is all rounding
            continue

        go(theta, direction, time)
        _advance(gap, speed, size, time, curve.offset)
        for k in range(crossed):
            i = int(np.int64(points.order[k]))
            move_to(band, i, -side[i], pull)
        if slot != FREE:
            move_to(band, held[slot], -sign, pull)
            gap[held[slot]] = max(time / length, 1 / FAR)
            held[slot] = FREE
            free += 1
        if met != FREE and hold(basis, x, met, 0.0):
            move_to(band, met, 0.0, pull)
            free -= 1

    return UNFINISHED if refine(band, basis, theta, free > 0, curve.offset) else status
