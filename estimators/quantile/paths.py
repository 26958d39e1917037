"""Paths of minimisers, each fit solved on a small core of rows and checked against the rest.

Three bands nest: all the rows, a tube around the next stretch of the path, and the core around
the next fit. A fit inside the tube cannot have crossed a row outside it.
"""

import numpy as np
from numba import boolean, float64, int64, types, void

from rootn.arguments import Array
from rootn.estimators.kernel import inner, kernel, reads
from rootn.estimators.quantile.approach import approach
from rootn.estimators.quantile.bands import (
    BAND,
    MAT,
    ROUNDING,
    VEC,
    VECTOR,
    Band,
    dot,
    hand_back,
    narrow,
    project,
    radius_for,
    settle,
)
from rootn.estimators.quantile.search import Curve
from rootn.estimators.quantile.simplex import SOLVED, UNBOUNDED, WORKSPACE, Workspace, descend

GIVEN, GIVEN_2D = reads(1), reads(2)
#: The number of fits that a tube is laid for.
STRETCH = 10.0


@inner(
    types.Tuple((int64, float64, float64))(GIVEN_2D, GIVEN, GIVEN, BAND, VEC, VEC, VEC),
    fastmath=VECTOR,
)
def _load(
    X: Array, y: Array, weights: Array, band: Band, scale: Array, total: Array, norm: Array
) -> tuple[int, float, float]:
    """Fill the band with the rows that count, free of units; `total` is their Σ weight·x.

    Returns their number with the kinks, their weight, and the smallest non-zero |y|.
    """
    x, level, weight, side, _ = band
    p = size = len(x)
    for i in range(p):
        level[i] = weight[i] = 0.0
        for j in range(p):
            x[j, i] = i == j
    for i in range(len(y)):
        if weights[i] > 0:
            level[size], weight[size] = y[i], weights[i]
            for j in range(p):
                x[j, np.uint64(size)] = X[i, j]
            size += 1
    mass, unit = 0.0, np.inf
    for i in range(size):
        mass += weight[i]
        side[i] = norm[i] = 0.0
    for value in level[:size]:
        if 0 < abs(value) < unit:
            unit = abs(value)
    for j in range(p):
        column, lengths, shares, mean = x[j, p:size], norm[p:size], weight[p:size], 0.0
        for i in range(size - p):
            mean += shares[i] * abs(column[i])
        scale[j] = mean / mass if mean > 0 else 1.0
        inverse = 1 / scale[j]
        for i in range(size - p):
            column[i] *= inverse
            lengths[i] += column[i] ** 2
        total[j] = dot(column, shares, size - p)
    for i in range(size):
        length = np.sqrt(norm[i]) if norm[i] > 0 else 1.0
        norm[i] = 1 / length
        level[i] *= norm[i]
        weight[i] *= length
    for j in range(p):
        for i in range(size):
            x[j, i] *= norm[i]
    return size, mass, max(unit, 1e-240) if unit < np.inf else 1.0


@inner(boolean(VEC, VEC, VEC, float64))
def _in_tube(theta: Array, mouth: Array, axis: Array, radius: float) -> bool:
    p, along, away = len(theta), 0.0, 0.0
    for j in range(p):
        along += (theta[j] - mouth[j]) * axis[j]
    along = min(along / dot(axis, axis, p), 1.0) if along > 0 else 0.0
    for j in range(p):
        away += ((theta[j] - mouth[j] - along * axis[j]) / radius) ** 2
    return away <= 1


@kernel(
    void(
        *(GIVEN_2D, GIVEN, GIVEN, GIVEN, GIVEN, GIVEN, GIVEN, GIVEN, float64, GIVEN),
        *(BAND, BAND, BAND, WORKSPACE, MAT, MAT),
    ),
    _nrt=False,
    no_cfunc_wrapper=True,
)
def solve_path(
    X: Array,
    y: Array,
    weights: Array,
    tilt: Array,
    skews: Array,
    lambdas: Array,
    linear: Array,
    curved: Array,
    gamma: float,
    start: Array,
    whole: Band,
    tube: Band,
    core: Band,
    work: Workspace,
    vectors: Array,
    coef: Array,
) -> None:
    """Minimise Σ w(|r| − skew·r) + tilt'φ + λ Σ (linear·|φ| + curved·|φ|^γ) at each (skew, λ)."""
    scale, total, pull, theta, guess = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    move, mouth, axis, slant, kinks = vectors[5], vectors[6], vectors[7], vectors[8], vectors[9]
    p, gap, speed, bends = len(theta), work.gap, work.speed, vectors[10]
    size, mass, unit = _load(X, y, weights, whole, scale, total, speed)
    for j in range(p):
        theta[j], pull[j], move[j] = start[j] * scale[j], 0.0, 0.0
    offset = 1e-15 * unit
    fewest = wanted = 40.0 + 10 * p
    near, near_size, narrowed, stale = whole, size, False, True
    radius = reach = unit
    core_size = 0

    for t in range(len(lambdas)):
        bent = False
        for j in range(p):
            slant[j] = tilt[j] / scale[j] + skews[t] * total[j]
            bends[j] = lambdas[t] * curved[j] * gamma / scale[j]
            kinks[j] = lambdas[t] * linear[j] / scale[j]
            if bends[j] > 0:
                kinks[j] += bends[j] * (offset / scale[j]) ** (gamma - 1)
                bent = True
        curve = Curve(bends, scale, gamma - 1, offset, bent)

        if t == 0 and size > 6 * fewest:
            approach(whole, size, curve, kinks, slant, pull, theta, 2 * fewest, work)
        if t > 1:
            ahead = lambdas[t] - lambdas[t - 1] + skews[t] - skews[t - 1]
            behind = lambdas[t - 1] - lambdas[t - 2] + skews[t - 1] - skews[t - 2]
            ratio = min(ahead / behind, 3.0) if behind else 0.0
            for j in range(p):
                move[j] = ratio * (coef[t - 1, j] - coef[t - 2, j]) * scale[j] * (theta[j] != 0)
            # Past a few rows for each coordinate, a good guess is worth more than the old basis.
            if np.sqrt(dot(move, move, p) / p) * core_size > 8 * p * radius:
                for j in range(p):
                    moved = theta[j] + move[j]
                    theta[j] = 0.0 if linear[j] and moved * theta[j] < 0 else moved
        for j in range(p):
            guess[j] = theta[j]

        solved, steps, last_tries = False, 100 + 20 * p, 6
        for attempt in range(100):
            tie = ROUNDING * (np.sqrt(dot(theta, theta, p)) + unit)
            crossed = 0
            if stale or (narrowed and not _in_tube(theta, mouth, axis, reach)):
                if narrowed:
                    hand_back(tube.side, tube.source, near_size, whole.side)
                crossed = settle(whole, size, theta, tie, pull, gap, speed)
                near, near_size, narrowed, stale = whole, size, False, False
                if size > 30 * wanted:
                    reach = max(radius_for(gap, size, 7 * wanted, reach), 2 * tie)
                    for j in range(p):
                        mouth[j], axis[j] = theta[j], STRETCH * move[j]
                    project(whole.x, size, axis, speed)
                    for i in range(size):
                        gap[i] -= max(whole.side[i] * speed[i], 0.0)
                    near_size = narrow(whole, size, gap, reach, tube)
                    near, narrowed, reach = tube, True, min(reach, 1e300)
            crossed += settle(near, near_size, theta, tie, pull, gap, speed)
            if (solved and not crossed) or not last_tries:
                break
            if attempt:
                wanted = min(wanted * (1.3 if solved and attempt < 3 else 2.0), 2.0 * size)
                if solved and crossed > core_size and core_size < size:  # it went astray
                    for j in range(p):
                        theta[j] = guess[j]
                    solved = False
                    continue
                if narrowed and 2 * wanted > near_size:
                    stale, solved = True, False
                    continue

            radius = radius_for(gap, near_size, wanted, radius if radius < np.inf else unit)
            radius = max(radius, 2 * tie)
            core_size = narrow(near, near_size, gap, radius, core)
            for j in range(p):
                core.weight[j] = kinks[j]
            status = descend(core, core_size, curve, slant, mass, pull, theta, steps, work)
            hand_back(core.side, core.source, core_size, near.side)
            solved = status == SOLVED
            last_tries -= core_size == size
            if status == UNBOUNDED:
                last_tries *= core_size < size
                for j in range(p):
                    theta[j] = guess[j]
            elif not solved:
                steps = min(2 * steps, 3200 + 640 * p)
        wanted = max(wanted * (0.95 if t else 0.0), fewest)
        for j in range(p):
            coef[t, j] = theta[j] / scale[j]
