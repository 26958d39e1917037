"""Paths of minimisers, each fit solved on a small core of rows and checked against the rest.

Three bands nest: all the rows, a tube around the next stretch of the path, and the core around
the next fit. A fit inside the tube cannot have crossed a row outside it.
"""

import numpy as np
from numba import boolean, float64, int64, void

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
    hand_back,
    narrow,
    norm,
    project,
    radius_for,
    settle,
)
from rootn.estimators.quantile.loading import load_rows
from rootn.estimators.quantile.simplex import SOLVED, UNBOUNDED, WORKSPACE, Workspace, descend
from rootn.estimators.quantile.steps import GIVEN, GIVEN_2D, copy, leap, pose
from rootn.estimators.quantile.warm_start import warm_start

#: The number of fits that a tube is laid for.
STRETCH = 18


@kernel(void(MAT, GIVEN, GIVEN, int64, VEC, VEC))
def _forecast(coef: Array, skews: Array, lambdas: Array, t: int, scale: Array, move: Array) -> None:
    """The move from the last fit to the t-th, if the path goes on as it did."""
    short_loops()
    last, ratio = max(t - 1, 0), 0.0
    first = max(last - (3 if skews[0] == skews[-1] else 1), 0)  # λ's paths are the straighter
    behind = lambdas[last] - lambdas[first] + skews[last] - skews[first]
    if behind:
        ratio = min((lambdas[t] - lambdas[last] + skews[t] - skews[last]) / behind, 3.0)
    for j in range(len(move)):
        moving = ratio and coef[last, j]
        move[j] = ratio * (coef[last, j] - coef[first, j]) * scale[j] if moving else 0.0


@kernel(void(BAND, int64, VEC, VEC, VEC), fastmath=VECTOR)
def _lean(band: Band, size: int, axis: Array, gap: Array, speed: Array) -> None:
    """Turn distances from a point into distances from a segment; 0 or less where it crosses."""
    project(band.x, 0, size, axis, speed)
    for i in range(size):
        gap[i] -= max(band.side[i] * speed[i], 0.0)


@kernel(boolean(VEC, VEC, VEC, float64))
def _in_tube(theta: Array, mouth: Array, axis: Array, radius: float) -> bool:
    short_loops()
    p, along, away = len(theta), 0.0, 0.0
    for j in range(p):
        along += (theta[j] - mouth[j]) * axis[j]
    along = min(along / norm(axis) ** 2, 1.0) if along > 0 else 0.0
    for j in range(p):
        away += ((theta[j] - mouth[j] - along * axis[j]) / radius) ** 2
    return away <= 1


@kernel(
    void(
        *(GIVEN_2D, GIVEN, GIVEN, GIVEN, GIVEN, GIVEN, GIVEN, GIVEN, float64, GIVEN),
        *(BAND, BAND, BAND, WORKSPACE, MAT, MAT),
    ),
    _nrt=False,
)
def solve_path(
    X: Array,
    y: Array,
    weights: Array,
    linear_term: Array,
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
    """Minimise Σ w(|r| − skew·r) + linear_term'φ + λ Σ (linear·|φ| + curved·|φ|^γ) on a grid."""
    short_loops()
    x_units, scale, total, slant = vectors[0], vectors[1], vectors[2], vectors[3]
    kinks, pull, theta, guess = vectors[4], vectors[6], vectors[7], vectors[8]
    centre, mouth, axis, still = vectors[9], vectors[10], vectors[11], vectors[12]
    p, gap, speed = len(theta), work.gap, work.speed
    size, mass, y_unit, least = load_rows(X, y, weights, whole, x_units, total, speed)
    for j in range(p):
        scale[j] = x_units[j] / y_unit  # θ = scale·φ
        theta[j], pull[j], axis[j], still[j] = start[j] * scale[j], 0.0, 0.0, 0.0
    # A start that dwarfs y would stay along any null direction of the design, and cost digits.
    if not (norm(theta) < 1e4 and least > 1e-100):
        copy(still, theta)
    offset = 1e-15 * least
    fewest = wanted = 40.0 + 6 * p
    near, near_size, core_size, narrowed, stale = whole, size, 0, False, True
    radius, reach, striding = 1.0, 1.0, False

    for t in range(len(lambdas)):
        curve = pose(linear_term, skews[t], lambdas[t], linear, curved, gamma, offset, vectors)
        # The first two fits have no forecast, which a long stride in τ cannot do without.
        if t < 2 and size * (abs(skews[t] - skews[0]) if t else 1) > 4 * fewest:
            warm_start(whole, size, curve, kinks, slant, pull, theta, 2 * fewest, work)
        _forecast(coef, skews, lambdas, t, scale, guess)
        # Past a few rows for each coordinate, a good guess is worth more than the old basis.
        if norm(guess) / np.sqrt(p) * core_size > 8 * p * radius:
            leap(theta, guess, linear)
        copy(theta, centre)

        solved, steps, last_tries = False, 100 + 20 * p, 6
        for attempt in range(100):
            tie = ROUNDING * (norm(theta) + least)
            crossed = 0
            if stale or (narrowed and not _in_tube(theta, mouth, axis, reach)):
                if narrowed:
                    hand_back(tube.side, tube.source, near_size, whole.side)
                near, near_size, narrowed, stale = whole, size, False, True
                if (t >= 2 or skews[0] == skews[-1]) and size > 30 * wanted:
                    crossed = settle(whole, size, theta, tie, pull, gap, speed)
                    if solved and not crossed:
                        break
                    # Long strides get a tube each, in which Newton's method mends the forecast.
                    striding = striding if attempt else 4 * STRETCH * crossed > size
                    rows = max(7 * wanted, (crossed + 14 * np.sqrt(crossed * p)) * striding)
                    reach = min(max(radius_for(gap, size, rows, reach), 2 * tie), 1e300)
                    ahead = 0 if striding else min(STRETCH, len(lambdas) - t)
                    for j in range(p):
                        mouth[j], axis[j] = theta[j], ahead * guess[j]
                    if ahead:
                        _lean(whole, size, axis, gap, speed)
                    near, near_size = tube, narrow(whole, size, gap, reach, tube)
                    narrowed, stale = True, False
                    if striding and not attempt:
                        warm_start(tube, near_size, curve, kinks, slant, pull, theta, fewest, work)
            crossed += settle(near, near_size, theta, tie, pull, gap, speed)
            if (solved and not crossed) or not last_tries:
                break
            if attempt:
                wanted = min(wanted * (1.3 if solved and attempt < 3 else 2.0), 2.0 * size)
                far = not _in_tube(theta, centre, still, 1e3 * (1 + radius))
                if core_size < size and (far or crossed > core_size):  # it went astray
                    copy(centre, theta)
                    solved = False
                    continue
                if narrowed and 2 * wanted > near_size:
                    stale, solved = True, False
                    continue

            radius = radius_for(gap, near_size, wanted, radius if radius < np.inf else 1.0)
            radius = max(radius, 2 * tie)
            core_size = narrow(near, near_size, gap, radius, core)
            copy(kinks, core.weight)
            copy(theta, centre)
            status = descend(core, core_size, curve, slant, mass, pull, theta, steps, work)
            copy(still, core.weight)  # the kinks are no part of `pull`
            tie = ROUNDING * (norm(theta) + least)
            solved = not settle(core, core_size, theta, tie, pull, gap, speed) and status == SOLVED
            hand_back(core.side, core.source, core_size, near.side)
            last_tries -= core_size == size
            if status == UNBOUNDED:
                last_tries *= core_size < size
                copy(centre, theta)
            elif not solved:
                steps = min(2 * steps, 3200 + 640 * p)
            elif _in_tube(theta, centre, still, radius) and (
                not narrowed or _in_tube(theta, mouth, axis, reach)
            ):
                break
        wanted = max(wanted * (0.9 if t > 1 else 0.0), fewest)
        for j in range(p):
            coef[t, j] = theta[j] / scale[j]
