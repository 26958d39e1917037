"""An exact minimiser of a convex quadratic plus a kink at zero in each coordinate."""

import math

from numba import boolean, float64, int64

from rootn.arguments import Array
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes
from rootn.estimators.smooth.face import FACE, ROUNDING, border, prune, substitute, substitute_back

#: Rows of the scratch array that `descend` needs.
SCRATCH_ROWS = 2


@kernel(float64(float64, reads(1), reads(1)))
def extent(scale: float, root: Array, x: Array) -> float:
    """The size of the terms that the gradient at x sums, for a column of norm 1."""
    for j in range(len(x)):
        scale += root[j] * abs(x[j])
    return scale


@kernel(float64(float64, float64, float64, float64))
def steepest(gradient: float, x: float, up: float, down: float) -> float:
    """The subgradient of least size in one coordinate."""
    if x > 0 or (x == 0 and gradient + up < 0):
        return gradient + up
    return 0.0 if x == 0 and gradient - down <= 0 else gradient - down


@kernel(
    boolean(
        reads(2),
        writes(1),
        writes(1),
        reads(1),
        reads(1),
        reads(1, int64),
        int64,
        reads(1),
        float64,
    )
)
def _advance(
    hessian: Array,
    gradient: Array,
    x: Array,
    up: Array,
    down: Array,
    order: Indices,
    count: int,
    step: Array,
    length: float,
) -> bool:
    """Go `length` along a step, or as far as the first kink. Returns whether one was met."""
    blocker = -1
    for a in range(count):
        j = order[a]
        opposed = x[j] > 0 > step[a] or x[j] < 0 < step[a]
        if opposed and up[j] + down[j] > 0 and abs(x[j]) <= length * abs(step[a]):
            length, blocker = -x[j] / step[a], a
    if length == math.inf:
        return False
    for a in range(count):
        j = order[a]
        move = length * step[a]
        if a == blocker or abs(x[j] + move) <= ROUNDING * abs(move):
            move = -x[j]
        x[j] += move
        for i in range(len(x)):
            gradient[i] += hessian[j, i] * move
    return blocker >= 0


@kernel(
    int64(reads(2), writes(1), writes(1), reads(1), reads(1), reads(1), float64, *FACE, writes(2))
)
def descend(
    hessian: Array,
    gradient: Array,
    x: Array,
    up: Array,
    down: Array,
    root: Array,
    scale: float,
    factor: Array,
    order: Indices,
    count: int,
    scratch: Array,
) -> int:
    """Minimise the quadratic + Σ up_j max(x_j, 0) + down_j max(−x_j, 0), starting from x.

    x, the quadratic's gradient there and the face are all updated; the count is returned. An
    infinite slope forbids that sign. The Hessian may be singular. `root` holds the norms of the
    columns and `scale` that of the response: they say how much of a gradient is rounding.
    """
    p = len(x)
    step, closed = scratch[0], scratch[1]
    settled = False
    for _ in range(50 + 20 * p):
        if not settled:
            for a in range(count):
                j = order[a]
                step[a] = -steepest(gradient[j], x[j], up[j], down[j])
            substitute(factor, order, count, step)
            settled = not _advance(hessian, gradient, x, up, down, order, count, step, 1.0)
            count = prune(hessian, factor, order, count, x, up, down)
            for j in range(p):
                closed[j] = 0
            continue

        for a in range(count):
            closed[order[a]] = 1
        entrant, worst, slope = -1, ROUNDING * extent(scale, root, x), 0.0
        for j in range(p):
            pull = steepest(gradient[j], x[j], up[j], down[j])
            if not closed[j] and abs(pull) > worst * root[j]:
                entrant, worst, slope = j, abs(pull) / root[j], pull
        if entrant < 0:
            break

        # Move the entrant with the face in tow, so that the face stays at its minimum. If the
        # entrant depends on the face, that line is straight and only a kink can end it.
        pivot = border(hessian, factor, order, count, entrant)
        sign = math.copysign(1.0, slope)
        for a in range(count):
            step[a] = sign * factor[count, a]
        substitute_back(factor, count, step)
        order[count], step[count] = entrant, -sign
        if pivot == 0:
            for a in range(count):
                if abs(step[a]) * root[order[a]] < 1e-9 * root[entrant]:
                    step[a] = 0  # Rounding must not pass for a distant kink.
        length = abs(slope) / pivot
        settled = not _advance(hessian, gradient, x, up, down, order, count + 1, step, length)
        closed[entrant] = 1
        if pivot > 0:
            count += 1
        count = prune(hessian, factor, order, count, x, up, down)
    return count
