"""The simplex basis: p directions, each of which frees one held row or moves none of them."""

from typing import NamedTuple

import numpy as np
from numba import boolean, float64, int64, typeof, types, void
from numpy.typing import NDArray

from rootn.arguments import Array
from rootn.estimators.kernel import inner
from rootn.estimators.quantile.bands import MAT, ROUNDING, VEC, VECTOR, dot

FREE = -1


class Basis(NamedTuple):
    edges: Array  # (p, p): along edges[k], x'θ grows at rate 1 in row held[k], and 0 in the others
    held: NDArray[np.int64]  # FREE where an edge has no row
    row: Array  # (p,) scratch
    rates: Array  # (p,) scratch
    conjugates: Array  # (p, p) scratch


def empty_basis(p: int) -> Basis:
    held = np.empty(p, dtype=np.int64)
    return Basis(np.empty((p, p)), held, np.empty(p), np.empty(p), np.empty((p, p)))


BASIS = typeof(empty_basis(2))


@inner(void(BASIS))
def release(basis: Basis) -> None:
    """Hold nothing."""
    for k in range(len(basis.held)):
        basis.held[k] = FREE
        for j in range(len(basis.held)):
            basis.edges[k, j] = j == k


@inner(boolean(BASIS, MAT, int64, float64), fastmath=VECTOR)
def hold(basis: Basis, x: Array, i: int, least: float) -> bool:
    """Give row i the free edge that moves it most, unless none does at a rate above `least`."""
    edges, held, row, rates, _ = basis
    p = len(held)
    for j in range(p):
        row[j] = x[j, i]
    slot, best = FREE, least * least
    for k in range(p):
        rates[k] = dot(edges[k], row, p)
        if held[k] == FREE:
            rate = rates[k] ** 2 / dot(edges[k], edges[k], p)
            if rate > best:
                slot, best = k, rate
    if slot == FREE:
        return False
    held[slot] = i
    for j in range(p):
        row[j] = edges[slot, j] / rates[slot]
    for k in range(p):
        rate = rates[k]
        if rate != 0:
            for j in range(p):
                edges[k, j] -= rate * row[j]
    for j in range(p):
        edges[slot, j] = row[j]
    return True


@inner(types.Tuple((int64, float64))(BASIS, VEC, VEC, VEC), fastmath=VECTOR)
def steepest_edge(basis: Basis, weight: Array, gradient: Array, noise: Array) -> tuple[int, float]:
    """The held edge that descends fastest, or FREE, and the sign to follow it with."""
    edges, held = basis.edges, basis.held
    slot, sign, best = FREE, 0.0, 0.0
    for k in range(len(held)):
        if held[k] != FREE:
            slope = length = flat = 0.0
            for j in range(len(held)):
                slope += edges[k, j] * gradient[j]
                length += edges[k, j] ** 2
                flat += abs(edges[k, j]) * noise[j]
            fall = abs(slope) - weight[held[k]]
            if fall > flat and fall / np.sqrt(length) > best:
                slot, sign, best = k, -np.copysign(1.0, slope), fall / np.sqrt(length)
    return slot, sign


@inner(float64(VEC))
def tidy(direction: Array) -> float:
    """Scale to a largest entry of 1, clear what is only rounding, and return the old scale."""
    largest = 0.0
    for value in direction:
        largest = max(largest, abs(value))
    for j in range(len(direction)):
        direction[j] = direction[j] / largest if abs(direction[j]) > ROUNDING * largest else 0.0
    return largest


@inner(void(BASIS, VEC, VEC, VEC, VEC))
def free_direction(
    basis: Basis, gradient: Array, curvature: Array, noise: Array, direction: Array
) -> None:
    """A way down that keeps every held row at zero, or 0 if there is none.

    The free edges are made conjugate. Those along which the objective is straight come first,
    and the others give Newton's step.
    """
    edges, held, edge, stiffness, conjugates = basis
    p = len(held)
    curved, straight = 0, False
    for j in range(p):
        direction[j] = 0.0
    for k in range(p):
        if held[k] != FREE:
            continue
        for j in range(p):
            edge[j] = edges[k, j]
        for earlier in range(curved):
            overlap = 0.0
            for j in range(p):
                overlap += edge[j] * curvature[j] * conjugates[earlier, j]
            for j in range(p):
                edge[j] -= overlap / stiffness[earlier] * conjugates[earlier, j]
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
