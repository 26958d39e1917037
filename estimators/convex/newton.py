"""Proximal Newton along a path, for any smooth convex loss.

Only gradients steer it. Near the minimum, differences of the objective are lost to rounding
long before the fit is accurate.
"""

import math

import numba
import numpy as np
from numba import boolean, float64, int64, void

from rootn.arguments import Array, Mask
from rootn.estimators.convex.active_set import extent
from rootn.estimators.convex.derivatives import LOSS
from rootn.estimators.convex.model import MODEL_ROWS, least_slope, minimise, power_slope
from rootn.estimators.convex.passes import SAMPLE, CompiledLoss, Sample, fill_gradient, fill_hessian
from rootn.estimators.convex.predictor import DEPTH, extrapolate, remember
from rootn.estimators.kernel import inner, kernel, reads, writes

#: The residual aimed at, and the one settled for when rounding stops progress.
_GOAL, _ENOUGH = 1e-14, 5e-14
_MOST_STEPS = 500
_DAMPING = 1e-7
#: The penalty at one λ: each coordinate's weights on |x| and on |x|^exponent, and the exponent.
_PENALTY = numba.types.Tuple((writes(1), writes(1), float64))
_Penalty = tuple[Array, Array, float]


@inner(void(reads(1), writes(1)))
def _copy(source: Array, target: Array) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@inner(float64(_PENALTY, reads(1), reads(1), reads(1), reads(1), reads(1)))
def _residual(
    penalty: _Penalty, x: Array, gradient: Array, sizes: Array, root: Array, centre: Array
) -> float:
    """The largest slope at x, as a share of the gradient's terms at `centre`."""
    kink, weight, exponent = penalty
    fitted, worst = extent(0.0, root, centre), 0.0
    for j in range(len(x)):
        slope = abs(least_slope(gradient[j], x[j], kink[j], weight[j], exponent))
        if not abs(gradient[j]) < math.inf:
            return math.inf
        if slope > 0:
            worst = max(worst, slope / (sizes[j] + root[j] * fitted))
    return worst


@inner(float64(_PENALTY, reads(1), reads(1), reads(1), float64))
def _along(penalty: _Penalty, x: Array, gradient: Array, step: Array, side: float) -> float:
    """The objective's slope along a step, just after x (side 1) or just before it (side −1)."""
    kink, weight, exponent = penalty
    total = 0.0
    for j in range(len(x)):
        corner = math.copysign(kink[j], x[j] if x[j] != 0 else side * step[j])
        total += (gradient[j] + corner + power_slope(x[j], weight[j], exponent)) * step[j]
    return total if abs(total) < math.inf else math.inf


@inner(boolean(LOSS, SAMPLE, _PENALTY, reads(1), reads(1), writes(1), writes(1), writes(1)))
def _backtrack(
    loss: CompiledLoss,
    sample: Sample,
    penalty: _Penalty,
    centre: Array,
    slope: Array,
    x: Array,
    gradient: Array,
    step: Array,
) -> bool:
    """Whether x has overshot the minimum on the line from `centre`. If so, bring it back."""
    for j in range(len(x)):
        step[j] = x[j] - centre[j]
    first = _along(penalty, centre, slope, step, 1.0)
    low, high, low_slope, high_slope = 0.0, 1.0, first, _along(penalty, x, gradient, step, -1.0)
    if not first < 0 < high_slope:
        return False
    for attempt in range(200):
        if attempt % 2 == 0 and high_slope < -100 * first:
            length = low + (high - low) * (low_slope - 1e-4 * first) / (low_slope - high_slope)
        elif low == 0:
            length = high * min(max(high, 1e-20), 0.25)
        else:
            length = math.sqrt(low) * math.sqrt(high)
        closed = not low < length < high or attempt == 199
        if closed:
            length = low
        for j in range(len(x)):
            x[j] = centre[j] + length * step[j]
        fill_gradient(loss, sample, x, gradient)
        now = _along(penalty, x, gradient, step, -1.0)
        if closed or 1e-3 * first <= now <= 0:
            break
        if now < 0:
            low, low_slope = length, now
        else:
            high, high_slope = length, now
    return True


@kernel(
    void(
        *(LOSS, reads(3), reads(2), reads(2), reads(2), reads(2), reads(2), boolean, reads(2)),
        *(reads(1, boolean), float64, float64, float64, writes(1), writes(1), writes(3)),
    )
)
def newton_paths(
    loss: CompiledLoss,
    columns: Array,
    y: Array,
    weights: Array,
    tilts: Array,
    all_sizes: Array,
    starts: Array,
    rising: bool,
    lambdas: Array,
    penalised: Mask,
    absolute: float,
    power: float,
    exponent: float,
    eta: Array,
    buffer: Array,
    coef: Array,
) -> None:
    """Fill `coef`, from the smallest λ up if `rising` and from the largest down if not.

    `all_sizes` holds the size of the terms of each coordinate of the gradient at 0.
    """
    replications, points, p = coef.shape
    hessian, factor, stiffened = np.empty((p, p)), np.empty((p, p)), np.empty((p, p))
    scratch, differences, rows = np.empty((MODEL_ROWS, p)), np.empty((DEPTH, p)), np.empty((8, p))
    order, nodes, spare = np.empty(p, np.int64), np.empty(DEPTH), np.empty(len(eta))
    centre, slope, x, gradient = rows[0], rows[1], rows[2], rows[3]
    kink, weight, root, step = rows[4], rows[5], rows[6], rows[7]
    penalty = (kink, weight, exponent)
    # A new Hessian costs about this many gradients, and is worth it if it saves as many steps.
    patience = 1 + p / 8
    for r in range(replications):
        sample = (
            *(columns[r % len(columns)], y[r % len(y)], weights[r % len(weights)]),
            *(tilts[r % len(tilts)], eta, buffer, r),
        )
        sizes = all_sizes[r % len(all_sizes)]
        lost, known, count, rate, scale, last = True, 0, -1, 1.0, 0.0, -1.0
        for point in range(points):
            t = point if rising else points - 1 - point
            lam = lambdas[r % len(lambdas), t]
            for j in range(p):
                kink[j] = lam * absolute if penalised[j] else 0.0
                weight[j] = lam * power if penalised[j] else 0.0
            if lost:
                _copy(starts[r % len(starts)], centre)
                fill_gradient(loss, sample, centre, slope)
                known, rate, last = 0, 1.0, -1.0
                for j in range(p):
                    root[j] = 0.0
            best = residual = _residual(penalty, centre, slope, sizes, root, centre)
            if (
                residual > _GOAL
                and known > 2
                and extrapolate(nodes, differences, known, lam, root, x)
            ):
                fill_gradient(loss, sample, x, gradient)
                residual = _residual(penalty, x, gradient, sizes, root, centre)
                if residual < best:
                    _copy(x, centre)
                    _copy(gradient, slope)
                    best = residual
                else:
                    fill_gradient(loss, sample, centre, slope)
                    residual = best

            damping = _DAMPING
            for _ in range(_MOST_STEPS):
                fresh = lost or (residual > _GOAL and residual * rate**patience > _GOAL)
                if fresh:
                    fill_hessian(loss, sample, damping, spare, hessian)
                    lost, count, scale = False, -1, math.inf
                    for j in range(p):
                        root[j] = math.sqrt(hessian[j, j])
                        if root[j] > 0:
                            scale = min(scale, sizes[j] / root[j])
                    residual = _residual(penalty, centre, slope, sizes, root, centre)
                    best = min(best, residual)
                _copy(centre, x)
                count = minimise(
                    hessian, slope, centre, x, kink, weight, exponent, scale,
                    factor, order, count, stiffened, scratch,
                )  # fmt: skip
                if residual <= _GOAL or residual == math.inf:
                    break
                fill_gradient(loss, sample, x, gradient)
                reached = _residual(penalty, x, gradient, sizes, root, centre)
                if not reached <= best / 2:
                    if fresh and residual <= _ENOUGH:
                        break
                    overshot = _backtrack(loss, sample, penalty, centre, slope, x, gradient, step)
                    damping = min(damping * (3 if overshot else 0.1), _DAMPING)
                    reached = _residual(penalty, x, gradient, sizes, root, centre)
                if reached > _GOAL or fresh:
                    rate = reached / residual
                _copy(x, centre)
                _copy(gradient, slope)
                residual, best = reached, min(best, reached)

            _copy(centre, coef[r, t])
            lost = not residual <= _GOAL
            if lam != last:  # x is one step past the fit, which makes it the better guide.
                known, last = remember(nodes, differences, known, lam, x), lam
