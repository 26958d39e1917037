"""The simplex basis: p directions, each of which frees one held row or moves none of them."""

from typing import NamedTuple

import numpy as np
from numba import boolean, float64, int64, typeof, types, void
from numpy.typing import NDArray

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel
from rootn.estimators._numba.simd import WIDTH, load, short_loops, spread, store
from rootn.estimators.quantile.bands import MAT, ROUNDING, VEC, VECTOR, aligned, project

FREE = -1


class Basis(NamedTuple):
    edges: Array  # along edges[:, k], x'θ grows at rate 1 in row held[k], and 0 in the others
    held: NDArray[np.int64]  # FREE where an edge has no row
    squares: Array  # each edge's squared length
    row: Array  # (p,) scratch
    rates: Array  # scratch
    conjugates: Array  # scratch


def empty_basis(p: int) -> Basis:
    block, held = aligned(2 * p + 3, p), np.empty(p, dtype=np.int64)
    return Basis(block[:p], held, block[-1], block[-2, :p], block[-3], block[p:-3])


BASIS = typeof(empty_basis(2))


@kernel(void(BASIS))
def release(basis: Basis) -> None:
    """Hold nothing."""
    short_loops()
    p = len(basis.held)
    for j in range(p):
        for k in range(0, p, WIDTH):
            store(basis.edges[j], k, spread(0.0))
        basis.held[j], basis.edges[j, j], basis.squares[j] = FREE, 1.0, 1.0


@kernel(boolean(BASIS, MAT, int64, float64), forceinline=True)
def hold(basis: Basis, x: Array, i: int, least: float) -> bool:
    """Give row i the free edge that moves it most, unless none does at a rate above `least`."""
    short_loops()
    edges, held, squares, row, rates, _ = basis
    p = len(held)
    for k in range(0, p, WIDTH):
        total = spread(0.0)
        for j in range(p):
            total += load(edges[j], k) * x[j, i]
        store(rates, k, total)
    slot, best = FREE, least * least
    for k in range(p):
        rate = rates[k] ** 2 / squares[k] if held[k] == FREE else 0.0
        slot, best = (k, rate) if rate > best else (slot, best)
    if slot == FREE:
        return False
    held[slot], inverse, square = i, 1 / rates[slot], squares[slot]
    for j in range(p):
        row[j] = edges[j, slot] * inverse
    for k in range(0, p, WIDTH):
        total, taken = spread(0.0), load(rates, k)
        for j in range(p):
            entries = load(edges[j], k) - taken * row[j]
            store(edges[j], k, entries)
            total += entries * entries
        store(squares, k, total)
    for j in range(p):
        edges[j, slot] = row[j]
    squares[slot] = square * inverse * inverse
    return True


@kernel(types.Tuple((int64, float64))(BASIS, VEC, VEC, VEC), forceinline=True)
def steepest_edge(basis: Basis, weight: Array, gradient: Array, noise: Array) -> tuple[int, float]:
    """The held edge that descends fastest, or FREE, and the sign to follow it with."""
    short_loops()
    edges, held, squares, _, slopes, _ = basis
    p = len(held)
    project(edges, 0, p, gradient, slopes)
    while True:
        slot, best = FREE, 0.0
        for k in range(p):
            fall = max(abs(slopes[k]) - weight[max(held[k], 0)], 0.0) * (held[k] != FREE)
            steepness = fall / squares[k] * fall
            slot, best = (k, steepness) if steepness > best else (slot, best)
        if slot == FREE:
            return FREE, 0.0
        flat = 0.0
        for j in range(p):
            flat += abs(edges[j, slot]) * noise[j]
        if abs(slopes[slot]) - weight[held[slot]] > flat:
            return slot, -np.copysign(1.0, slopes[slot])
        slopes[slot] = 0.0


@kernel(float64(VEC), forceinline=True)
def tidy(direction: Array) -> float:
    """Scale to a largest entry of 1, clear what is only rounding, and return the old scale."""
    short_loops()
    largest = 0.0
    for value in direction:
        largest = max(largest, abs(value))
    for j in range(len(direction)):
        direction[j] = direction[j] / largest if abs(direction[j]) > ROUNDING * largest else 0.0
    return largest


@kernel(void(VEC, VEC, MAT, VEC, int64), fastmath=VECTOR)
def _conjugate(edge: Array, curvature: Array, others: Array, stiffness: Array, count: int) -> None:
    """Make an edge conjugate to `count` others. With many columns, this is most of a step."""
    for k in range(count):
        other, overlap = others[k], 0.0
        for j in range(len(edge)):
            overlap += edge[j] * curvature[j] * other[j]
        overlap /= stiffness[k]
        for j in range(len(edge)):
            edge[j] -= overlap * other[j]


@kernel(void(BASIS, VEC, VEC, VEC, VEC), forceinline=True)
def free_direction(
    basis: Basis, gradient: Array, curvature: Array, noise: Array, direction: Array
) -> None:
    """A way down that keeps every held row at zero, or 0 if there is none.

    The free edges are made conjugate. Those along which the objective is straight come first,
    and the others give Newton's step.
    """
    short_loops()
    edges, held, _, edge, stiffness, conjugates = basis
    p = len(held)
    curved, straight = 0, False
    for j in range(p):
        direction[j] = 0.0
    for k in range(p):
        if held[k] != FREE:
            continue
        for j in range(p):
            edge[j] = edges[j, k]
        if curved:
            _conjugate(edge, curvature, conjugates, stiffness, curved)
        tidy(edge)
        slope = flat = stiff = 0.0
        for j in range(p):
            slope += edge[j] * gradient[j]
            flat += abs(edge[j]) * noise[j]
            stiff += edge[j] ** 2 * curvature[j]
            conjugates[curved, j] = edge[j]
        if stiff > 0:
            stiffness[curved] = stiff
            curved += 1
        if abs(slope) > flat and not (straight and stiff > 0):
            keep = straight or stiff > 0
            straight = stiff == 0
            for j in range(p):
                step = slope * edge[j] / (1.0 if straight else stiff)
                direction[j] = (direction[j] if keep else 0.0) - step
