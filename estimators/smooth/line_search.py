"""A line search on slopes alone, for steps that the quadratic model got wrong."""

import math
from typing import TypeAlias

import numba
from numba import boolean, float64

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel, reads, writes
from rootn.estimators._numba.simd import short_loops
from rootn.estimators.smooth.derivatives import LOSS
from rootn.estimators.smooth.model import power_slope
from rootn.estimators.smooth.passes import SAMPLE, CompiledLoss, Sample, fill_gradient

#: The penalty at one λ: each coordinate's weights on |x| and on |x|^exponent, and the exponent.
Weights: TypeAlias = tuple[Array, Array, float]
PENALTY = numba.types.Tuple((writes(1), writes(1), float64))


@kernel(float64(PENALTY, reads(1), reads(1), reads(1), float64))
def _along(penalty: Weights, x: Array, gradient: Array, step: Array, side: float) -> float:
    """The objective's slope along a step, just after x (side 1) or just before it (side −1)."""
    kink, weight, exponent = penalty
    total = 0.0
    for j in range(len(x)):
        corner = math.copysign(kink[j], x[j] if x[j] != 0 else side * step[j])
        total += (gradient[j] + corner + power_slope(x[j], weight[j], exponent)) * step[j]
    return total if abs(total) < math.inf else math.inf


@kernel(
    boolean(LOSS, SAMPLE, PENALTY, reads(1), reads(1), float64, writes(1), writes(1), writes(1))
)
def backtrack(
    loss: CompiledLoss,
    sample: Sample,
    penalty: Weights,
    centre: Array,
    slope: Array,
    leeway: float,
    x: Array,
    gradient: Array,
    step: Array,
) -> bool:
    """Whether x has overshot the minimum on the line from `centre`. If so, bring it back.

    It has if the slope at x is uphill by more than `leeway` times the downhill slope at `centre`.
    """
    short_loops()
    for j in range(len(x)):
        step[j] = x[j] - centre[j]
    first = _along(penalty, centre, slope, step, 1.0)
    low, high, low_slope, high_slope = 0.0, 1.0, first, _along(penalty, x, gradient, step, -1.0)
    if not (first < 0 and high_slope > -leeway * first):
        return False
    for attempt in range(200):
        # The secant is quick on a smooth line. Geometric steps cope with any scale, and kinks.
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
