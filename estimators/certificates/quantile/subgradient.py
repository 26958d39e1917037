"""Whether bounded forces along given lines can cancel a given force."""

import numpy as np
from numba import boolean, float64, int64, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel
from rootn.estimators._numba.simd import short_loops

_1D, _2D = float64[::1], float64[:, ::1]


@kernel(void(_2D, _1D), forceinline=True)
def _absorb(triangle: Array, line: Array) -> None:
    """Add line·line' to the matrix U'DU, kept with D on U's unit diagonal (Gentleman, 1973)."""
    share = 1.0
    for j in range(len(line)):
        entry = line[j]
        if entry != 0:
            grown = triangle[j, j] + share * entry * entry
            keep, take = triangle[j, j] / grown, share * entry / grown
            triangle[j, j], share = grown, share * keep
            for k in range(j + 1, len(line)):
                old = triangle[j, k]
                triangle[j, k] = keep * old + take * line[k]
                line[k] -= entry * old


@kernel(boolean(_2D, _1D, int64, _1D, _1D, _2D, _2D), forceinline=True)
def has_subgradient(
    lines: Array,
    bounds: Array,
    count: int,
    force: Array,
    allowed: Array,
    per_line: Array,
    square: Array,
) -> bool:
    """Whether some |u_i| ≤ bounds_i give |force + Σ u_i lines_i| ≤ allowed in each coordinate.

    It tries u_i = clip(lines_i'v), with Newton's method on v. True is said only of a u that was
    seen to do it. `per_line` is scratch of shape (2, count), and `square` of shape (p + 2, p).
    """
    short_loops()
    p = len(force)
    raw, rate, step, line = per_line[0], per_line[1], square[p], square[p + 1]
    for i in range(count):
        raw[i] = 0.0
    for _ in range(50 + 5 * p):
        cancelled = True
        for j in range(p):
            left = force[j]
            for i in range(count):
                left += min(max(raw[i], -bounds[i]), bounds[i]) * lines[j, i]
            cancelled &= abs(left) <= allowed[j]
            step[j] = -left
        if cancelled:
            return True

        for j in range(p):
            for k in range(p):
                square[j, k] = 1e-20 * (j == k)
        for i in range(count - 1, -1, -1):  # the last lines are sparse, and cost less early on
            if abs(raw[i]) <= bounds[i]:
                for j in range(p):
                    line[j] = lines[j, i]
                _absorb(square, line)
        deficit = 0.0
        for j in range(p):
            for k in range(j + 1, p):
                step[k] -= square[j, k] * step[j]
            deficit += step[j] ** 2 / square[j, j]
        for j in range(p - 1, -1, -1):
            step[j] /= square[j, j]
            for k in range(j + 1, p):
                step[j] -= square[j, k] * step[k]
        for i in range(count):
            rate[i] = 0.0
            for j in range(p):
                rate[i] += lines[j, i] * step[j]

        # The length of step at which the derivative along it changes sign.
        low, high, length = 0.0, np.inf, 1.0
        for _ in range(100):
            gained = growth = 0.0
            for i in range(count):
                before = min(max(raw[i], -bounds[i]), bounds[i])
                after = min(max(raw[i] + length * rate[i], -bounds[i]), bounds[i])
                gained += (after - before) * rate[i]
                growth += rate[i] ** 2 * (abs(after) < bounds[i])
            if abs(gained - deficit) <= 1e-6 * length * growth:
                break
            low, high = (length, high) if gained < deficit else (low, length)
            if high <= (1 + 1e-14) * low:
                break
            length += (deficit - gained) / growth
            if not low < length < min(high, 16 * low):
                length = 16 * low if high == np.inf else np.sqrt(max(low, 1e-60) * high)
        else:
            return False
        for i in range(count):
            raw[i] += length * rate[i]
    return False
