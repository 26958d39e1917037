"""The exact line search: a weighted median of the breakpoints, bent by the penalty's curve."""

import math
from typing import NamedTuple

import numpy as np
from numba import float64, int64, typeof, types
from numpy.typing import NDArray

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel
from rootn.estimators._numba.simd import short_loops
from rootn.estimators.quantile.bands import VEC

FAR = 1e300


class Curve(NamedTuple):
    """The penalty beyond its kink, of slope weight_j·((|θ_j|/scale_j + ε)^power − ε^power).

    ε = offset/scale_j is below rounding. It keeps the curvature of a bridge finite at 0, and
    moves the steepest part of its slope into the kink, where the simplex method handles it.
    """

    weight: Array  # all 0 unless `bent`
    scale: Array
    power: float
    offset: float
    bent: bool


class Breakpoints(NamedTuple):
    """Where along a line each row changes sides, and how much the slope gains there."""

    time: Array  # infinite for a row that is not approached
    gain: Array
    order: NDArray[np.uint64]  # a search leaves the rows that it crossed at the front


CURVE = typeof(Curve(np.empty(2), np.empty(2), 1.0, 1.0, True))
BREAKPOINTS = typeof(Breakpoints(np.empty(2), np.empty(2), np.empty(2, dtype=np.uint64)))
PAIR = types.UniTuple(float64, 2)


@kernel(float64(float64, float64))
def _raised(base: float, power: float) -> float:
    """base^power, with short cuts for γ = 2 and γ = 1.5."""
    if power == 1:
        return base
    return math.sqrt(base) if power == 0.5 else math.pow(base, power)


@kernel(PAIR(VEC, VEC, float64, float64, int64, float64))
def bend(
    weight: Array, scale: Array, power: float, offset: float, j: int, value: float
) -> tuple[float, float]:
    """The slope and the curvature of a curve where θ_j has this value."""
    if weight[j] == 0:
        return 0.0, 0.0
    size = abs(value) + offset
    slope = weight[j] * _raised(size / scale[j], power)
    at_zero = weight[j] * _raised(offset / scale[j], power)
    return np.copysign(slope - at_zero, value), power * slope / size


@kernel(PAIR(CURVE, VEC, VEC, float64))
def along(curve: Curve, theta: Array, direction: Array, time: float) -> tuple[float, float]:
    """The slope and the curvature of the curve along a line."""
    short_loops()
    weight, scale, power, offset, _ = curve
    slope = curvature = 0.0
    for j in range(len(theta)):
        speed = direction[j]
        if speed != 0:
            first, second = bend(weight, scale, power, offset, j, theta[j] + time * speed)
            slope += first * speed
            curvature += second * speed * speed
    return slope, curvature


@kernel(float64(CURVE, VEC, VEC, float64, float64, float64))
def time_of_slope(
    curve: Curve, theta: Array, direction: Array, wanted: float, low: float, high: float
) -> float:
    """When the curve's slope reaches `wanted`: Newton's method, guarded by geometric bisection."""
    short_loops()
    time = low
    for attempt in range(150):
        slope, curvature = along(curve, theta, direction, time)
        low, high = (time, high) if slope < wanted else (low, time)
        if abs(slope - wanted) <= 1e-15 * abs(wanted) or high - low <= 4e-16 * low:
            return time
        time += (wanted - slope) / curvature
        if not low < time < high or (attempt > 8 and attempt % 2):
            time = np.sqrt(max(low, 1 / FAR)) * np.sqrt(min(high, FAR))
    return high


@kernel(
    types.Tuple((float64, int64, int64))(
        BREAKPOINTS, int64, CURVE, VEC, VEC, float64, float64, float64
    ),
    forceinline=True,
)
def line_search(
    points: Breakpoints,
    size: int,
    curve: Curve,
    theta: Array,
    direction: Array,
    deficit: float,
    flat: float,
    horizon: float,
) -> tuple[float, int, int]:
    """Go on until the slope has gained `deficit`, to within `flat`.

    Returns the time (infinite if it never does), the number of rows crossed, and the row at
    which it stopped, or −1. Breakpoints beyond `horizon` are sorted out only if need be.
    """
    short_loops()
    time, gain, order = points
    if curve.bent:
        deficit += along(curve, theta, direction, 0.0)[0]
    crossed, passed, ahead, seen = 0, 0.0, np.inf, -1.0
    for attempt in range(4):
        horizon = min(horizon, FAR) if attempt < 3 else FAR
        found = np.uint64(crossed)
        for i in range(size):
            order[found] = i
            found += np.uint64((time[i] > seen) & (time[i] <= horizon))
        end = int(np.int64(found))
        while crossed < end:  # quickselect
            middle = (crossed + end) // 2
            row = order[middle]
            order[middle] = order[end - 1]
            split, gained = crossed, 0.0
            for i in range(crossed, end - 1):
                other = order[i]
                order[i], order[split] = order[split], other
                earlier = time[other] < time[row]
                gained += gain[other] * earlier
                split += earlier
            order[end - 1], order[split] = order[split], row
            curved = along(curve, theta, direction, time[row])[0] if curve.bent else 0.0
            if not gained + curved < deficit - flat * (split > crossed):
                end, ahead = split, time[row]
            elif gained + curved + gain[row] >= deficit - flat:
                return time[row], split, int(np.int64(row))
            else:
                crossed, passed, deficit = split + 1, time[row], deficit - gained - gain[row]
        if ahead < np.inf:
            break
        seen, horizon = horizon, 5 * horizon
    if curve.bent:
        return time_of_slope(curve, theta, direction, deficit, passed, ahead), crossed, -1
    return ahead, crossed, -1
