"""Proximal Newton along a path, for any smooth convex loss. Only gradients steer it."""

import math

import numpy as np
from numba import boolean, float64, int64, types, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes
from rootn.estimators.penalties.layout import Sparse
from rootn.estimators.proximal.lagrangian import make_room, minimise
from rootn.estimators.proximal.snap import SPARSE
from rootn.estimators.smooth.derivatives import LOSS
from rootn.estimators.smooth.passes import (
    SAMPLE,
    WEIGHT,
    CompiledLoss,
    Sample,
    Y,
    fill_gradient,
    fill_hessian,
)
from rootn.estimators.smooth.predictor import DEPTH, extrapolate, remember
from rootn.estimators.smooth.products import aligned, copy, transpose

#: The residual aimed at, and the one settled for when rounding stops progress.
_GOAL, _ENOUGH = 2e-14, 3e-13
_MOST_STEPS, _MOST_FAILURES = 300, 5
_DAMPING = 1e-7
#: Rows of the vectors: the point where the gradient was last taken and that gradient, the same
#: before the last step, the model's linear term, and the roots of the Hessian's diagonal.
_POINT, _GRADIENT, _CENTRE, _SLOPE, _LINEAR, _ROOT = range(_VECTORS := 6)


@kernel(types.UniTuple(float64, 2)(LOSS, SAMPLE, reads(2), reads(2), reads(1), reads(1), writes(2)))
def _step(
    loss: CompiledLoss,
    sample: Sample,
    hessian: Array,
    spring: Array,
    sizes: Array,
    x: Array,
    vectors: Array,
) -> tuple[float, float]:
    """Move _POINT towards the model's minimum x. Returns the residual at x, and the share moved.

    Along the step, the penalty rises no faster than the model falls at its end. That bounds the
    objective's slope with no difference of values, which rounding would spoil.
    """
    point, gradient, root = vectors[_POINT], vectors[_GRADIENT], vectors[_ROOT]
    centre, slope, p = vectors[_CENTRE], vectors[_SLOPE], len(x)
    copy(point, centre)
    copy(gradient, slope)
    copy(x, point)
    fill_gradient(loss, sample, point, gradient)
    fitted = residual = bend = pull = 0.0
    for j in range(p):
        fitted += root[j] * abs(centre[j]) / 10
    for j in range(p):
        foreseen = 0.0
        for k in range(p):
            foreseen += hessian[j, k] * (x[k] - centre[k])
            pull += (x[j] - centre[j]) * spring[j, k] * (x[k] - centre[k])
        bend += (x[j] - centre[j]) * foreseen
        error = abs(gradient[j] - slope[j] - foreseen)
        if not error < math.inf:
            residual = math.inf
        elif error > 0:
            residual = max(residual, error / (sizes[j] + root[j] * fitted))
    low, high, length = 0.0, 1.0, 1.0
    for attempt in range(80 if residual > _ENOUGH else 0):
        rise = -bend - (1 - length) * pull
        for j in range(p):
            rise += (gradient[j] - slope[j]) * (x[j] - centre[j])
        if rise <= (bend + pull) / 2 and (attempt == 0 or rise >= -(bend + pull) / 2):
            break
        low, high = (length, high) if rise < 0 else (low, length)
        length = (low + high) / 2 if low > 0 or attempt == 0 else high / 4
        for j in range(p):
            point[j] = centre[j] + length * (x[j] - centre[j])
        fill_gradient(loss, sample, point, gradient)
    return residual, length


@kernel(
    void(
        *(LOSS, reads(3), reads(2), reads(2), reads(2), reads(2), reads(1, int64), reads(3)),
        *(reads(2), SPARSE, reads(2), reads(3), reads(2), boolean, writes(2)),
        *(writes(3), writes(3), writes(3)),
    ),
    allocates=True,
)
def newton_paths(
    loss: CompiledLoss,
    X: Array,
    y: Array,
    shares: Array,
    all_sizes: Array,
    floors: Array,
    owners: Indices,
    springs: Array,
    linear_terms: Array,
    sparse: Sparse,
    shapes: Array,
    weights: Array,
    lambdas: Array,
    rising: bool,
    fields: Array,
    coef: Array,
    multipliers: Array,
    hessians: Array,
) -> None:
    """Fill each path, starting from what it holds at its first λ: the smallest, if `rising`.

    Path i is on the rows of replication `owners`[i], plus ½φ'(spring)φ + linear_term'φ. Its
    last Hessian is left in `hessians`.
    """
    count, points, p = coef.shape
    room, columns = make_room(multipliers.shape[2], p), aligned(p, X.shape[1])
    vectors, model, table = np.empty((_VECTORS, p)), np.empty((p, p)), np.empty((DEPTH, p))
    wanted, support, every = np.empty(p, np.bool_), np.empty(p, np.int64), np.empty(p, np.int64)
    point, gradient, linear = vectors[_POINT], vectors[_GRADIENT], vectors[_LINEAR]
    nodes, root, loaded = np.empty(DEPTH), vectors[_ROOT], -1
    for j in range(p):
        wanted[j], every[j] = True, j
    for i in range(count):
        r = owners[i]
        if r % len(X) != loaded:
            loaded = r % len(X)
            transpose(X[loaded], 0, X.shape[1], columns)
        copy(y[r % len(y)], fields[Y])
        copy(shares[r % len(shares)], fields[WEIGHT])
        sample = (columns, fields, linear_terms[i % len(linear_terms)], wanted, support, r)
        sizes, spring = all_sizes[r % len(all_sizes)], springs[i % len(springs)]
        hessian, own = hessians[i % len(hessians)], weights[r % len(weights)]
        floor, on_path, known, before = floors[r % len(floors)], False, 0, 0
        for place in range(points):
            t = place if rising else points - 1 - place
            lam, x, held = lambdas[i % len(lambdas), t], coef[i, t], multipliers[i, t]
            # The last fit is a hopeless start, if its λ had no minimiser.
            stale, known = not on_path, known * on_path
            guessed = on_path and lam != nodes[0] and extrapolate(nodes, table, known, lam, root, x)
            if stale or guessed:
                copy(x, point)
                fill_gradient(loss, sample, point, gradient)
            if on_path:
                copy(multipliers[i, before], held)
            if on_path and not guessed:
                copy(coef[i, before], x)
            last, ratio, damping, failures, on_path = math.inf, 1.0, _DAMPING, 0, False
            for _ in range(_MOST_STEPS):
                if stale:
                    fill_hessian(loss, sample, damping, every, hessian)
                for j in range(p):
                    root[j], linear[j] = math.sqrt(hessian[j, j]), -gradient[j]
                    for k in range(p):
                        model[j, k] = hessian[j, k] + spring[j, k]
                        linear[j] += hessian[j, k] * point[k]
                failures += not minimise(
                    sparse, shapes, own, lam, model, linear, floor, x, held, room
                )
                if failures > _MOST_FAILURES:
                    break
                on_path = last * ratio <= _GOAL  # This step is too short to need a test.
                if on_path:
                    break
                residual, length = _step(loss, sample, hessian, spring, sizes, x, vectors)
                if length < 1e-40:
                    break
                on_path = residual <= _GOAL or last / 2 < residual <= _ENOUGH
                if on_path:
                    break
                ratio = residual / last if last < math.inf and length == 1 else 1.0
                # A new Hessian costs about p/6 gradients, and is worth it if it saves as many.
                slow = residual * ratio ** (2 + p // 6) > _GOAL
                stale = length < 1 or (slow and (last < math.inf or residual > 1e-3))
                if ratio > 0.5:
                    damping = min(damping * (0.1 if length == 1 else 3), _DAMPING)
                last = residual if length == 1 else math.inf
            before = t
            if known == 0 or lam != nodes[0]:
                known = remember(nodes, table, known, lam, x)
