"""Proximal Newton along a path, for any smooth convex loss.

Only gradients steer it. Near the minimum, differences of the objective are lost to rounding
long before the fit is accurate.
"""

import math

import numba
import numpy as np
from numba import boolean, float64, int64, void

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes
from rootn.estimators._numba.simd import short_loops
from rootn.estimators.smooth.active_set import extent
from rootn.estimators.smooth.derivatives import LOSS
from rootn.estimators.smooth.face import FACE
from rootn.estimators.smooth.line_search import PENALTY, Weights, backtrack
from rootn.estimators.smooth.model import MODEL_ROWS, least_slope, minimise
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
from rootn.estimators.smooth.screening import CLEAR, choose, distance, outgrown, screen

#: The residual aimed at, and the one settled for when rounding stops progress.
_GOAL, _ENOUGH = 1e-14, 5e-14
_MOST_STEPS = 500
_DAMPING = 1e-7
#: Coefficients that outweigh the data by this much may hide their slopes in rounding.
_VAST = 1e8
#: Rows of the solver's vectors: the current point and its gradient, a trial point and its
#: gradient, the roots of the Hessian's diagonal, room for a step, the point where the Hessian
#: was taken, and the slopes up to which columns may be screened.
_CENTRE, _SLOPE, _TRIAL, _GRADIENT, _ROOT, _STEP, _ANCHOR, _SAFE = range(_VECTORS := 8)
#: A step leaves a share of the residual that is about `bend` times its distance from _ANCHOR.
#: Smooth losses have a bend near 1. One that was seen to be far less is not relied on.
_LEAST_BEND = 0.1


@kernel(void(LOSS, SAMPLE, reads(1), writes(2)))
def _try(loss: CompiledLoss, sample: Sample, sizes: Array, vectors: Array) -> None:
    """Take the gradient at _TRIAL, as far as it is needed."""
    x, gradient = vectors[_TRIAL], vectors[_GRADIENT]
    centre, slope = vectors[_CENTRE], vectors[_SLOPE]
    screen(sizes, vectors[_ROOT], vectors[_SAFE], centre, slope, x, gradient, sample[3])
    fill_gradient(loss, sample, x, gradient)


@kernel(float64(PENALTY, reads(1), reads(2), int64))
def _residual(penalty: Weights, sizes: Array, vectors: Array, point: int) -> float:
    """The largest slope at _CENTRE or _TRIAL, as a share of the gradient's terms at _CENTRE."""
    kink, weight, exponent = penalty
    x, gradient, root = vectors[point], vectors[point + 1], vectors[_ROOT]
    fitted, worst = extent(0.0, root, vectors[_CENTRE]) / 10, 0.0
    for j in range(len(x)):
        slope = abs(least_slope(gradient[j], x[j], kink[j], weight[j], exponent))
        if not abs(gradient[j]) < math.inf:
            return math.inf
        if slope > 0:
            worst = max(worst, slope / (sizes[j] + root[j] * fitted))
    return worst


@kernel(boolean(PENALTY, reads(1), reads(2)))
def _leans_on_hessian(penalty: Weights, sizes: Array, vectors: Array) -> bool:
    """Whether _CENTRE passes only by the allowance for rounding that the curvature earns it."""
    kink, weight, exponent = penalty
    x, gradient, leans = vectors[_CENTRE], vectors[_SLOPE], False
    for j in range(len(x)):
        slope = least_slope(gradient[j], x[j], kink[j], weight[j], exponent)
        leans |= abs(slope) > _ENOUGH * sizes[j]
    return leans


@kernel(float64(PENALTY, reads(1), writes(2)))
def _accept(penalty: Weights, sizes: Array, vectors: Array) -> float:
    """Move to the trial point, and return the residual there."""
    copy(vectors[_TRIAL], vectors[_CENTRE])
    copy(vectors[_GRADIENT], vectors[_SLOPE])
    return _residual(penalty, sizes, vectors, _CENTRE)


@kernel(
    numba.types.Tuple((boolean, float64, int64))(
        *(LOSS, SAMPLE, PENALTY, reads(1), writes(2), writes(2), float64),
        *(*FACE, writes(2), writes(2), writes(1, int64), boolean),
    )
)
def _converge(
    loss: CompiledLoss,
    sample: Sample,
    penalty: Weights,
    sizes: Array,
    vectors: Array,
    hessian: Array,
    bend: float,
    factor: Array,
    order: Indices,
    count: int,
    stiffened: Array,
    scratch: Array,
    chosen: Indices,
    trusting: bool,
) -> tuple[bool, float, int]:
    """Take _CENTRE to the minimum at one λ, and leave _TRIAL one untested step further on.

    If `trusting`, it stops as soon as _TRIAL is expected to be at the minimum. The fit is left in
    _STEP. `bend` is infinite if there is no Hessian yet. Returns whether the fit can be built on,
    the bend and the count.
    """
    short_loops()
    centre, slope, root = vectors[_CENTRE], vectors[_SLOPE], vectors[_ROOT]
    x, gradient, step = vectors[_TRIAL], vectors[_GRADIENT], vectors[_STEP]
    anchor = vectors[_ANCHOR]
    kink, weight, exponent = penalty
    damping, ridge, foreseen = _DAMPING, 0.0, False
    best = residual = _residual(penalty, sizes, vectors, _CENTRE)
    for _ in range(_MOST_STEPS):
        width, away = choose(centre, slope, kink, chosen), distance(sizes, root, centre, anchor)
        if residual > _GOAL:
            # A new Hessian costs about width/8 gradients, and is worth it if it saves as many.
            steps = 1 + width // 8 + (residual**2 > _GOAL)
            fresh = not residual * (bend * away) ** steps <= _GOAL
            # It gains little while the step is longer than the way from the old one.
            fresh &= bend == math.inf or not away < residual
            fresh |= outgrown(centre, slope, kink, root)
        else:  # A row that has since crossed a kink has taken its curvature with it.
            fresh = bend == math.inf or _leans_on_hessian(penalty, sizes, vectors)
        if fresh:
            fill_hessian(loss, sample, damping, chosen[:width], hessian)
            for j in range(len(x)):
                root[j], anchor[j] = math.sqrt(hessian[j, j]), centre[j]
                hessian[j, j] *= 1 + ridge
            residual = _residual(penalty, sizes, vectors, _CENTRE)
            best, away, count = min(best, residual), 0.0, -1
        scale = math.inf
        for j in range(len(x)):
            x[j] = centre[j]
            if root[j] > 0:
                scale = min(scale, sizes[j] / root[j])
        count = minimise(
            hessian, slope, centre, x, kink, weight, exponent, scale, not trusting,
            factor, order, count, stiffened, scratch,
        )  # fmt: skip
        if residual <= _GOAL or residual == math.inf:
            break
        away = (away + distance(sizes, root, x, anchor)) / 2
        # Where the loss is flat every distance is short, and yet no step does better than square.
        foreseen = trusting and residual * (bend * away + _LEAST_BEND * residual) <= _GOAL
        if foreseen:
            break
        _try(loss, sample, sizes, vectors)
        reached = _residual(penalty, sizes, vectors, _TRIAL)
        halved = reached <= best / 2
        if not halved and fresh and residual <= _ENOUGH:
            fill_gradient(loss, sample, centre, slope)  # for the next Hessian to be taken here
            break
        if not (halved and reached <= _ENOUGH):
            leeway = 0.5 if halved else 0.0
            overshot = backtrack(loss, sample, penalty, centre, slope, leeway, x, gradient, step)
            if not halved:
                # The ridge restores curvature that was too faint to survive rounding.
                damping, ridge = min(damping * (3 if overshot else 0.1), _DAMPING), 1e-13
        before, residual = residual, _accept(penalty, sizes, vectors)
        best, seen = min(best, residual), residual / before / away
        if not halved:
            bend = math.inf
        elif residual > _GOAL / 10:
            bend = max(seen, min(bend / 2, 4 * seen), _LEAST_BEND)
        else:  # What is left may be rounding, which says nothing of the bend.
            bend = max(min(seen, bend), _LEAST_BEND)
    copy(x if foreseen else centre, step)
    arrived = foreseen or residual <= _ENOUGH
    return arrived and extent(0.0, root, centre) <= _VAST * scale, bend, count


@kernel(
    void(
        *(LOSS, reads(3), reads(2), reads(2), reads(2), reads(2), reads(2), boolean, reads(2)),
        *(reads(1, boolean), float64, float64, float64, boolean, boolean, writes(2), writes(3)),
    ),
    allocates=True,
)
def newton_paths(
    loss: CompiledLoss,
    X: Array,
    y: Array,
    weights: Array,
    linear_terms: Array,
    all_sizes: Array,
    starts: Array,
    rising: bool,
    lambdas: Array,
    penalised: Mask,
    absolute: float,
    power: float,
    exponent: float,
    screening: bool,
    trusting: bool,
    fields: Array,
    coef: Array,
) -> None:
    """Fill `coef`, from the smallest λ up if `rising` and from the largest down if not.

    `all_sizes` holds the size of the terms of each coordinate of the gradient at 0.
    `screening` and `trusting` allow shortcuts that are nearly always right.
    """
    short_loops()
    replications, points, p = coef.shape
    hessian, factor, stiffened = np.empty((p, p)), np.empty((p, p)), np.empty((p, p))
    scratch, differences = np.empty((MODEL_ROWS, p)), np.empty((DEPTH, p))
    vectors, wanted = np.empty((_VECTORS, p)), np.empty(p, np.bool_)
    order, chosen, nodes = np.empty(p, np.int64), np.empty(p, np.int64), np.empty(DEPTH)
    support = np.empty(p, np.int64)
    centre, x, root = vectors[_CENTRE], vectors[_TRIAL], vectors[_ROOT]
    kink, weight = np.empty(p), np.empty(p)
    penalty = (kink, weight, exponent)
    m = X.shape[1]
    columns = aligned(p, m)
    for r in range(replications):
        if r < len(X):
            transpose(X[r], 0, m, columns)
        copy(y[r % len(y)], fields[Y])
        copy(weights[r % len(weights)], fields[WEIGHT])
        sample = (columns, fields, linear_terms[r % len(linear_terms)], wanted, support, r)
        sizes = all_sizes[r % len(all_sizes)]
        on_path, known, count, bend = False, 0, -1, math.inf
        for point in range(points):
            t = point if rising else points - 1 - point
            grid = lambdas[r % len(lambdas)]
            # A screened slope must also be clear of the penalty at the next λ.
            lam, lower = grid[t], grid[t if rising else max(t - 1, 0)]
            for j in range(p):
                kink[j] = lam * absolute if penalised[j] else 0.0
                weight[j] = lam * power if penalised[j] else 0.0
                vectors[_SAFE, j] = CLEAR * lower * absolute if screening and penalised[j] else 0.0
            if on_path and lam != nodes[0] and extrapolate(nodes, differences, known, lam, root, x):
                _try(loss, sample, sizes, vectors)
                guessed = _residual(penalty, sizes, vectors, _TRIAL)
                if guessed < _residual(penalty, sizes, vectors, _CENTRE):
                    _accept(penalty, sizes, vectors)
                else:
                    fill_gradient(loss, sample, centre, vectors[_SLOPE])
            # The last fit can be a hopeless start, if its λ had no minimiser.
            for _ in range(2 if on_path else 1):
                if not on_path:
                    for j in range(p):
                        centre[j], root[j], wanted[j] = starts[r % len(starts), j], 0.0, True
                    fill_gradient(loss, sample, centre, vectors[_SLOPE])
                    known, bend = 0, math.inf
                on_path, bend, count = _converge(
                    loss, sample, penalty, sizes, vectors, hessian, bend,
                    factor, order, count, stiffened, scratch, chosen, trusting,
                )  # fmt: skip
                if on_path:
                    break
            copy(vectors[_STEP], coef[r, t])
            if known == 0 or lam != nodes[0]:
                known = remember(nodes, differences, known, lam, x)
