"""A rough fit, by Newton's method. It saves time, and no answer rests on it.

Seen from afar the loss of many rows is smooth, with a Hessian nearly proportional to X'WX.
"""

import numpy as np
from numba import float64, int64, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel
from rootn.estimators.quantile.bands import BAND, MAT, VEC, VECTOR, Band, dot, project, settle
from rootn.estimators.quantile.search import CURVE, Curve, along
from rootn.estimators.quantile.simplex import WORKSPACE, Workspace


@kernel(void(MAT, VEC, int64, MAT, VEC))
def _factor_gram(x: Array, weight: Array, size: int, factor: Array, weighted: Array) -> None:
    """The Cholesky factor of X'WX over the first rows, padded so that it is never singular."""
    for j in range(len(x)):
        for i in range(size):
            weighted[i] = weight[i] * x[j, i]
        for k in range(j + 1):
            entry = dot(weighted, x[k], size)
            left = entry - dot(factor[j], factor[k], k)
            factor[j, k] = left / factor[k, k] if k < j else np.sqrt(max(left, 1e-9 * entry))
        if not factor[j, j] > 0:
            factor[j, j] = np.inf


@kernel(float64(VEC, VEC, VEC, int64, float64), fastmath=VECTOR)
def _gain(gap: Array, speed: Array, weight: Array, size: int, time: float) -> float:
    total = 0.0
    for i in range(size):
        gain = 2 * weight[i] * speed[i]
        total += gain if time * speed[i] > gap[i] else 0.0
    return total


@kernel(void(BAND, int64, CURVE, VEC, VEC, VEC, VEC, float64, WORKSPACE))
def warm_start(
    band: Band,
    size: int,
    curve: Curve,
    kinks: Array,
    linear_term: Array,
    pull: Array,
    theta: Array,
    enough: float,
    work: Workspace,
) -> None:
    """Step towards the minimum until a step takes fewer than `enough` rows across."""
    p, gap, speed = len(theta), work.gap, work.speed
    factor, gradient, direction = work.basis.edges, work.vectors[0], work.vectors[1]
    _factor_gram(band.x, band.weight, min(size, 200 * p), factor, speed)
    time = 1.0
    for step in range(15):
        if settle(band, size, theta, 0.0, pull, gap, speed) < enough and step:
            return
        for j in range(p):
            slope = linear_term[j] - pull[j]
            kink = min(max(-slope, -kinks[j]), kinks[j])
            gradient[j] = slope + (np.copysign(kinks[j], theta[j]) if theta[j] else kink)
            direction[j] = (-gradient[j] - dot(factor[j], direction, j)) / factor[j, j]
        for j in range(p - 1, -1, -1):
            direction[j] /= factor[j, j]
            for k in range(j):
                direction[k] -= factor[j, k] * direction[j]
        for j in range(p):
            if kinks[j] and theta[j] == 0 and direction[j] * gradient[j] >= 0:
                direction[j] = 0.0
        deficit = -dot(gradient, direction, p)
        project(band.x, 0, size, direction, speed)
        for i in range(size):
            speed[i] *= band.side[i]

        low, high = 0.0, np.inf
        for attempt in range(30):
            gained = _gain(gap, speed, band.weight, size, time)
            share = (gained + along(curve, theta, direction, time)[0]) / deficit
            if 0.97 < share < 1.03 or high < 1.05 * low:
                break
            low, high = (time, high) if share < 1 else (low, time)
            time /= min(max(share, 0.01), 100.0)
            if not low < time < high or share > 1.5 or (attempt > 3 and high < np.inf):
                time = np.sqrt(low * high) if low > 0 else time / 4
        else:
            return
        for j in range(p):
            moved = theta[j] + time * direction[j]
            theta[j] = 0.0 if kinks[j] and moved * theta[j] < 0 else moved
