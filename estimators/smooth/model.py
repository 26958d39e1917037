"""The minimiser of a convex quadratic plus a convex penalty, at one λ.

For squared loss this is the whole problem. For other losses it is one step of Newton's method.
"""

import math

import numpy as np
from numba import boolean, float64, int64, types, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes
from rootn.estimators.smooth.active_set import SCRATCH_ROWS, descend, extent, steepest
from rootn.estimators.smooth.face import FACE, ROUNDING, prune, span

#: Rows of the scratch array that `minimise` needs.
MODEL_ROWS = SCRATCH_ROWS + 4
_TINY = float(np.finfo(np.float64).tiny)
#: The compiler takes `math.pow` to be cheap, and would compute it in branches that are not taken.
_pow = types.ExternalFunction("pow", float64(float64, float64))


@kernel(float64(float64, float64, float64))
def power_slope(x: float, weight: float, exponent: float) -> float:
    """The derivative of weight·|x|^exponent."""
    if weight == 0 or exponent == 2:
        return 2 * weight * x
    rise = math.sqrt(abs(x)) if exponent == 1.5 else _pow(abs(x), exponent - 1)
    return math.copysign(weight * exponent * rise, x)


@kernel(float64(float64, float64, float64, float64, float64))
def least_slope(gradient: float, x: float, kink: float, weight: float, exponent: float) -> float:
    """The penalised subgradient of least size. A zero stands for all that underflows."""
    if x == 0 and exponent < 2:
        kink += power_slope(_TINY, weight, exponent)
    return steepest(gradient + power_slope(x, weight, exponent), x, kink, kink)


@kernel(float64(float64, float64, float64, float64))
def _shrink(pull: float, curvature: float, weight: float, exponent: float) -> float:
    """The x at which curvature·x + the slope of weight·|x|^exponent equals `pull`."""
    # In log |x| the left side is convex and rising, so Newton's method converges from above.
    target = abs(pull)
    x = math.pow(target / (weight * exponent), 1 / (exponent - 1))
    if curvature * x > target:
        x = target / curvature
    for _ in range(100):
        if x < _TINY:
            return 0.0
        slope = power_slope(x, weight, exponent)
        excess = curvature * x + slope - target
        if not excess > ROUNDING * target / 4:
            break
        x *= math.exp(-excess / (curvature * x + (exponent - 1) * slope))
    return math.copysign(x, pull)


@kernel(void(reads(2), writes(1), writes(1), reads(1), reads(1), float64, float64))
def _sweep(
    hessian: Array,
    gradient: Array,
    x: Array,
    kink: Array,
    weight: Array,
    exponent: float,
    far: float,
) -> None:
    """Minimise in each coordinate that has `far` times its size to go, or more.

    Over such a distance, and near 0 above all, |x|^γ is nothing like a quadratic.
    """
    for j in range(len(x)):
        slope = power_slope(x[j], weight[j], exponent)
        near = far * (hessian[j, j] * abs(x[j]) + min(exponent - 1, 1) * abs(slope))
        if weight[j] > 0 and abs(steepest(gradient[j] + slope, x[j], kink[j], kink[j])) >= near:
            pull = steepest(hessian[j, j] * x[j] - gradient[j], 0.0, kink[j], kink[j])
            best = _shrink(pull, hessian[j, j], weight[j], exponent)
            for i in range(len(x)):
                gradient[i] += hessian[j, i] * (best - x[j])
            x[j] = best


@kernel(float64(reads(1), reads(1), float64, reads(1), reads(1), float64))
def _penalty_along(
    old: Array, x: Array, length: float, kink: Array, weight: Array, exponent: float
) -> float:
    """The penalty's slope at a share of the way from `old` to x. At an end, it is from inside."""
    slope = 0.0
    for j in range(len(x)):
        move = x[j] - old[j]
        at = old[j] + length * move
        corner = math.copysign(kink[j], at if at != 0 else old[j] + x[j])
        slope += (corner + power_slope(at, weight[j], exponent)) * move
    return slope


@kernel(void(reads(2), reads(1), reads(1), writes(1), reads(1), reads(1), float64))
def _search(
    hessian: Array,
    gradient: Array,
    old: Array,
    x: Array,
    kink: Array,
    weight: Array,
    exponent: float,
) -> None:
    """Bring x back towards `old` if it has overshot the minimum on the line between them."""
    p = len(x)
    linear, quadratic, first = 0.0, 0.0, _penalty_along(old, x, 0.0, kink, weight, exponent)
    for j in range(p):
        linear += gradient[j] * (x[j] - old[j])
        for i in range(p):
            quadratic += (x[j] - old[j]) * hessian[j, i] * (x[i] - old[i])
    low, high, length = 0.0, 1.0, 1.0
    for _ in range(50):
        slope = linear + length * quadratic + _penalty_along(old, x, length, kink, weight, exponent)
        if abs(slope) <= 0.1 * abs(linear + first) or (slope <= 0 and length == 1):
            break
        low, high = (length, high) if slope < 0 else (low, length)
        length = (low + high) / 2
    for j in range(p):
        moved = old[j] + length * (x[j] - old[j])
        x[j] = 0.0 if abs(moved) < _TINY else moved


@kernel(void(reads(2), reads(1), reads(1), reads(1), writes(1)), forceinline=True)
def fill_model_gradient(hessian: Array, slope: Array, centre: Array, x: Array, out: Array) -> None:
    """The gradient at x of the quadratic whose gradient at `centre` is `slope`."""
    for j in range(len(x)):
        out[j] = slope[j]
    for j in range(len(x)):
        move = x[j] - centre[j]
        if move != 0:
            for i in range(len(x)):
                out[i] += hessian[j, i] * move


@kernel(
    int64(
        *(reads(2), reads(1), reads(1), writes(1), reads(1), reads(1), float64, float64),
        *(boolean, *FACE, writes(2), writes(2)),
    )
)
def minimise(
    hessian: Array,
    slope: Array,
    centre: Array,
    x: Array,
    kink: Array,
    weight: Array,
    exponent: float,
    scale: float,
    refine: bool,
    factor: Array,
    order: Indices,
    count: int,
    stiffened: Array,
    scratch: Array,
) -> int:
    """Minimise a quadratic + Σ kink_j |x_j| + weight_j |x_j|^exponent, starting from x.

    The quadratic has gradient `slope` at `centre`. Returns the count of a face of `hessian`
    that the next call may reuse, or −1, which as an argument too means that there is none.
    Unless asked to `refine`, it leaves the rounding of an exact method uncorrected.
    """
    p = len(x)
    gradient, total, old, root = scratch[-1], scratch[-2], scratch[-3], scratch[-4]
    curved = False
    for j in range(p):
        curved |= weight[j] > 0
        root[j] = math.sqrt(hessian[j, j])
    bridge = curved and exponent != 2
    for attempt in range(1000 if bridge else 4 if refine else 1):
        size = extent(scale, root, x)
        fill_model_gradient(hessian, slope, centre, x, gradient)
        if bridge:
            # Newton's step alone is quicker, but cannot be trusted to finish with tiny coordinates.
            _sweep(hessian, gradient, x, kink, weight, exponent, 0.2 if attempt < 4 else 0.0)
        done = attempt > 0
        for j in range(p):
            old[j] = x[j]
            pull, total[j] = steepest(gradient[j], x[j], kink[j], kink[j]), gradient[j]
            if curved:
                pull = least_slope(gradient[j], x[j], kink[j], weight[j], exponent)
                smooth = gradient[j] + power_slope(x[j], weight[j], exponent)
                total[j] = pull if kink[j] == 0 else smooth
            done &= abs(pull) <= 2 * ROUNDING * size * root[j]
        if done:
            break
        if not curved:
            if count < 0:
                count = span(hessian, factor, order, x)
            count = prune(hessian, factor, order, count, x, kink, kink)
            count = descend(
                hessian, total, x, kink, kink, root, scale, factor, order, count, scratch
            )
            continue
        for j in range(p):
            for i in range(p):
                stiffened[j, i] = hessian[j, i]
            near = max(abs(x[j]), _TINY) if bridge else 1.0
            stiffness = (exponent - 1) * power_slope(near, weight[j], exponent) / near
            stiffened[j, j] += min(stiffness, 1e300)
        count = span(stiffened, factor, order, x)
        descend(stiffened, total, x, kink, kink, root, scale, factor, order, count, scratch)
        if bridge:
            _search(hessian, gradient, old, x, kink, weight, exponent)
    return -1 if curved else count


@kernel(float64(reads(2), reads(1)))
def data_scale(hessian: Array, slope: Array) -> float:
    """The largest slope, in units where the Hessian's diagonal is 1."""
    scale = 0.0
    for j in range(len(slope)):
        if hessian[j, j] > 0:
            scale = max(scale, abs(slope[j]) / math.sqrt(hessian[j, j]))
    return scale
