"""Branch and bound for a convex quadratic plus a concave penalty on each coordinate, in a box.

A node is a box. On it each penalty is replaced by its chords from 0, or by the parabola through
its ends that is as bent as the penalty is anywhere between them at least. What results is convex
and lies below the objective; its minimum bounds the node, and its curvature shrinks the box.

A penalty's shape is (a, γ, k₁, k₂): a·x^γ if k₂ is infinite, and otherwise the function whose
slope is a up to k₁ and falls linearly to 0 at k₂.
"""

import math

import numpy as np

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import kernel

#: Stands for an end that is open at 0, where the penalty may jump.
TINY = 1e-150
#: A node is closed when it cannot improve the objective by this share.
GAP = 1e-13
NODES = 2_000_000
DEPTH = 1024

# Rows of the work array: the box; the relaxation's slopes on each side of 0, its curvature and
# the point where the slopes are taken; its minimiser, and the linear piece that this lies on.
LOW, HIGH, LEFT, RIGHT, BEND, MIDDLE, X, FROM, TO, GRADIENT, STEP, SPREAD = range(12)

Shape = tuple[float, float, float, float]
_PROBLEM = "f8[:,::1],f8[::1],f8[::1],f8[:,::1],UniTuple(f8,4),b1[::1],f8[::1],f8[:,::1],f8[:,::1]"


@kernel("UniTuple(f8, 3)(UniTuple(f8, 4), f8)")
def _penalty(shape: Shape, x: float) -> tuple[float, float, float]:
    """The value and first two derivatives at x ≥ 0."""
    a, gamma, first, last = shape
    if x == 0:
        return 0.0, 0.0, 0.0
    if last == np.inf:
        value = a * (math.sqrt(x) if gamma == 0.5 else math.pow(x, gamma))
        return value, gamma * value / x, gamma * (gamma - 1) * value / x / x
    if x <= first:
        return a * x, a, 0.0
    bend = a / (last - first)
    if x >= last:
        return a * (first + last) / 2, 0.0, 0.0
    return a * x - bend * (x - first) ** 2 / 2, a - bend * (x - first), -bend


@kernel("b1(f8[:,::1], i8)")
def _sweep(tableau: Array, k: int) -> bool:
    """Exchange variable k, so that the swept block holds an inverse. It undoes itself."""
    pivot = 1 / tableau[k, k]
    for i in range(len(tableau)):
        if i != k:
            factor = tableau[i, k] * pivot
            for j in range(len(tableau)):
                tableau[i, j] -= factor * tableau[k, j]
            tableau[i, k] = factor
    for j in range(len(tableau)):
        tableau[k, j] *= -pivot
    tableau[k, k] = pivot
    return bool(0 < pivot < np.inf)


@kernel("b1(f8[:,::1], f8[:,::1], f8[:,::1])")
def _invert(hessian: Array, w: Array, tableau: Array) -> bool:
    """Invert the bent Hessian on the coordinates that can move, if it is positive definite."""
    p = len(tableau)
    for i in range(p):
        for j in range(p):
            tableau[i, j] = hessian[i, j]
        tableau[i, i] += w[BEND, i]
    definite = True
    for j in range(p):
        if w[FROM, j] < w[TO, j]:
            definite &= _sweep(tableau, j)
    return definite


@kernel("b1(f8[:,::1], f8[::1], f8[::1], f8[:,::1], f8[:,::1])")
def _descend(hessian: Array, gradient: Array, centre: Array, w: Array, tableau: Array) -> bool:
    """Minimise the relaxation by active sets. A coordinate is held when FROM = TO."""
    p = len(tableau)
    settled = False
    for _ in range(50 * p):
        freed, strongest, rising = -1, 0.0, False
        for j in range(p):
            x = w[X, j]
            total = gradient[j] + w[BEND, j] * (x - w[MIDDLE, j])
            noise = abs(total)
            for i in range(p):
                total += hessian[j, i] * (w[X, i] - centre[i])
                noise += abs(hessian[j, i]) * (abs(w[X, i]) + abs(centre[i]))
            w[GRADIENT, j] = total + w[RIGHT if w[TO, j] > 0 else LEFT, j]
            if settled and w[FROM, j] == w[TO, j]:
                up = -total - w[RIGHT if x >= 0 else LEFT, j] if x < w[HIGH, j] else 0.0
                down = total + w[RIGHT if x > 0 else LEFT, j] if x > w[LOW, j] else 0.0
                pull = (max(up, down) - 1e-15 * noise) / math.sqrt(hessian[j, j])
                if pull > strongest:
                    freed, strongest, rising = j, pull, up > down
        if settled:
            if freed < 0:
                return True
            positive = w[X, freed] > 0 or (w[X, freed] == 0 and rising)
            w[FROM, freed] = max(w[LOW, freed], 0.0) if positive else w[LOW, freed]
            w[TO, freed] = w[HIGH, freed] if positive else min(w[HIGH, freed], 0.0)
            _sweep(tableau, freed)
            settled = False
            continue
        length, blocked, wall = 1.0, -1, 0.0
        for j in range(p):
            step = 0.0
            if w[FROM, j] < w[TO, j]:
                for i in range(p):
                    if w[FROM, i] < w[TO, i]:
                        step -= tableau[j, i] * w[GRADIENT, i]
                end = w[TO if step > 0 else FROM, j]
                if abs(end - w[X, j]) < length * abs(step):
                    length, blocked, wall = abs((end - w[X, j]) / step), j, end
            w[STEP, j] = step
        for j in range(p):
            w[X, j] = min(max(w[X, j] + length * w[STEP, j], w[FROM, j]), w[TO, j])
        settled = blocked < 0
        if not settled:
            w[X, blocked] = w[FROM, blocked] = w[TO, blocked] = wall
            _sweep(tableau, blocked)
    return False


@kernel(f"void({_PROBLEM}, f8)")
def _polish(
    hessian: Array,
    gradient: Array,
    centre: Array,
    box: Array,
    shape: Shape,
    penalised: Mask,
    best: Array,
    w: Array,
    tableau: Array,
    enough: float,
) -> None:
    """Newton steps on the support, since a search places a minimum only to the root of its gap."""
    p = len(best)
    for _ in range(8 + p):
        for j in range(p):
            free = box[LOW, j] < best[j] < box[HIGH, j] and (best[j] != 0 or not penalised[j])
            w[FROM, j], w[TO, j] = 0.0, 1.0 if free else 0.0
            _, slope, w[BEND, j] = _penalty(shape, abs(best[j]) if penalised[j] else 0.0)
            total = gradient[j] + math.copysign(slope, best[j])
            for i in range(p):
                total += hessian[j, i] * (best[i] - centre[i])
            w[GRADIENT, j] = total if free else 0.0
        if not _invert(hessian, w, tableau):
            return
        fall, length, blocked, wall = 0.0, 1.0, -1, 0.0
        for j in range(p):
            step = 0.0
            for i in range(p):
                step -= tableau[j, i] * w[GRADIENT, i] * w[TO, j]
            w[STEP, j], fall = step, fall - step * w[GRADIENT, j]
            end = box[HIGH if step > 0 else LOW, j]
            if penalised[j] and shape[0] > 0 and best[j] * end < 0:
                end = 0.0
            if abs(end - best[j]) < length * abs(step):
                length, blocked, wall = abs((end - best[j]) / step), j, end
        for j in range(p):
            best[j] = wall if j == blocked else best[j] + length * w[STEP, j]
        if blocked < 0 and fall <= enough:
            return


@kernel(f"f8({_PROBLEM}, f8[:,:,::1])")
def _search(
    hessian: Array,
    gradient: Array,
    centre: Array,
    box: Array,
    shape: Shape,
    penalised: Mask,
    best: Array,
    w: Array,
    tableau: Array,
    stack: Array,
) -> float:
    """Put the minimiser in `best` and return the minimum, or NaN if the search does not close."""
    p = len(best)
    for j in range(p):
        stack[0, LOW, j], stack[0, HIGH, j], w[X, j] = box[LOW, j], box[HIGH, j], centre[j]
    least, slack, open_nodes = np.inf, 0.0, 1
    for _ in range(NODES):
        if not 0 < open_nodes < DEPTH - 2:
            break
        open_nodes -= 1
        for j in range(p):
            low, high = stack[open_nodes, LOW, j], stack[open_nodes, HIGH, j]
            w[LOW, j], w[HIGH, j], w[FROM, j], w[TO, j] = low, high, low, high
            left = right = bend = middle = 0.0
            if penalised[j] and low < high and high - low < np.inf:
                at_low, _, bend_low = _penalty(shape, abs(low))
                at_high, _, bend_high = _penalty(shape, abs(high))
                if low < 0 < high:
                    left, right = at_low / low, at_high / high
                else:
                    left = right = (at_high - at_low) / (high - low)
                    middle = (low + high) / 2
                    # The second derivative is largest at an end; a knot belongs to both sides.
                    near, far = min(abs(low), abs(high)), max(abs(low), abs(high))
                    if shape[3] == np.inf:
                        bend = bend_low if low < 0 else bend_high
                    elif shape[2] <= near + TINY and far <= shape[3]:
                        bend = -shape[0] / (shape[3] - shape[2])
            # Just short of the full bend, so that a flat valley leaves the Hessian definite.
            w[LEFT, j], w[RIGHT, j], w[BEND, j], w[MIDDLE, j] = left, right, bend * 0.9999, middle
        if not _invert(hessian, w, tableau):
            for j in range(p):
                w[BEND, j] = 0.0
            if not _invert(hessian, w, tableau):
                return np.nan
        for j in range(p):
            w[SPREAD, j] = tableau[j, j] if w[LOW, j] < w[HIGH, j] else 0.0
            w[X, j] = min(max(w[X, j], w[LOW, j]), w[HIGH, j])
            if w[LEFT, j] != w[RIGHT, j]:
                w[FROM if w[X, j] >= 0 else TO, j] = 0.0
        if not _descend(hessian, gradient, centre, w, tableau):
            return np.nan

        quadratic = paid = bound = widest = 0.0
        split = -1
        for j in range(p):
            x, low, high = w[X, j], w[LOW, j], w[HIGH, j]
            total = gradient[j]
            for i in range(p):
                total += hessian[j, i] * (w[X, i] - centre[i]) / 2
            quadratic += total * (x - centre[j])
            if penalised[j]:
                near = min(max(0.0, low), high)
                below = _penalty(shape, abs(near))[0] + w[RIGHT if x > 0 else LEFT, j] * (x - near)
                if w[BEND, j]:
                    below += w[BEND, j] * (x - low) * (x - high) / 2
                value = _penalty(shape, abs(x))[0] if abs(x) > TINY else 0.0
                paid, bound = paid + value, bound + below
                if value - below > widest:
                    split, widest = j, value - below
        if quadratic + paid < least:
            least, slack = quadratic + paid, GAP * (abs(quadratic) + paid)
            for j in range(p):
                best[j] = w[X, j] if abs(w[X, j]) > TINY else 0.0
        room = least - quadratic - bound
        if room <= slack or split < 0:
            continue

        width = w[HIGH, split] - w[LOW, split]
        for j in range(p):
            # A little wider than needed, lest a wall fall within rounding of the best fit.
            reach = math.sqrt(2.1 * room * w[SPREAD, j]) if penalised[j] else np.inf
            for child in range(open_nodes, open_nodes + 3):
                stack[child, LOW, j] = max(w[LOW, j], w[X, j] - reach)
                stack[child, HIGH, j] = min(w[HIGH, j], w[X, j] + reach)
        low, high = stack[open_nodes, LOW, split], stack[open_nodes, HIGH, split]
        x = w[X, split]
        same, other = (LOW, HIGH) if x > 0 else (HIGH, LOW)
        if high - low < width / 2:
            open_nodes += 1
        elif low <= 0 <= high:
            edge = math.copysign(TINY, x)
            if low < 0 < high:
                stack[open_nodes, other, split] = -edge
                open_nodes += 1
            stack[open_nodes, same, split] = edge
            stack[open_nodes + 1, LOW, split] = stack[open_nodes + 1, HIGH, split] = 0.0
            open_nodes += 2
        else:
            cut = min(max(x, low + (high - low) / 4), high - (high - low) / 4)
            for knot in shape[2:]:
                if low < math.copysign(knot, x) < high and knot > TINY:
                    cut = math.copysign(knot, x)
            stack[open_nodes, other, split] = stack[open_nodes + 1, same, split] = cut
            open_nodes += 2
    if open_nodes:
        return np.nan
    _polish(hessian, gradient, centre, box, shape, penalised, best, w, tableau, 1e-5 * slack)
    return least


@kernel(
    "void(f8[:,:,::1], f8[:,::1], f8[:,::1], f8[:,:,::1], f8[:,:,::1], b1[::1],"
    " f8[:,:,::1], f8[:,::1])",
    allocates=True,
)
def minimise(
    hessians: Array,
    gradients: Array,
    centres: Array,
    boxes: Array,
    shapes: Array,
    penalised: Mask,
    coef: Array,
    minima: Array,
) -> None:
    """Fill `coef` and `minima` for g'δ + δ'Hδ/2 + Σ_j penalty(φ_j), where δ = φ − centre."""
    p = len(penalised)
    w, tableau, stack = np.empty((SPREAD + 1, p)), np.empty((p, p)), np.empty((DEPTH, 2, p))
    for r in range(len(coef)):
        hessian, box, s = hessians[r % len(hessians)], boxes[r % len(boxes)], r % len(shapes)
        for t in range(coef.shape[1]):
            shape = shapes[s, t, 0], shapes[s, t, 1], shapes[s, t, 2], shapes[s, t, 3]
            minima[r, t] = _search(
                hessian,
                gradients[r],
                centres[r],
                box,
                shape,
                penalised,
                coef[r, t],
                w,
                tableau,
                stack,
            )
