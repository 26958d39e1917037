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
from rootn.estimators.convex.face import FACE, Indices
from rootn.estimators.convex.line_search import PENALTY, Weights, backtrack
from rootn.estimators.convex.model import MODEL_ROWS, least_slope, minimise
from rootn.estimators.convex.passes import SAMPLE, CompiledLoss, Sample, fill_gradient, fill_hessian
from rootn.estimators.convex.predictor import DEPTH, extrapolate, remember
from rootn.estimators.convex.products import BLOCK, aligned, transpose
from rootn.estimators.kernel import inner, kernel, reads, writes

#: The residual aimed at, and the one settled for when rounding stops progress.
_GOAL, _ENOUGH = 1e-14, 5e-14
_MOST_STEPS = 500
_DAMPING = 1e-7
#: Coefficients that outweigh the data by this much may hide their slopes in rounding.
_VAST = 1e8
#: Rows of the solver's vectors: the current point and its gradient, a trial point and its
#: gradient, the roots of the Hessian's diagonal, and room for a step.
_CENTRE, _SLOPE, _TRIAL, _GRADIENT, _ROOT, _STEP = range(6)


@inner(void(reads(1), writes(1)))
def _copy(source: Array, target: Array) -> None:
    for j in range(len(source)):
        target[j] = source[j]


@inner(float64(PENALTY, reads(1), reads(2), int64))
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


@inner(boolean(PENALTY, reads(1), reads(2)))
def _leans_on_hessian(penalty: Weights, sizes: Array, vectors: Array) -> bool:
    """Whether _CENTRE passes only by the allowance for rounding that the curvature earns it."""
    kink, weight, exponent = penalty
    x, gradient, leans = vectors[_CENTRE], vectors[_SLOPE], False
    for j in range(len(x)):
        slope = least_slope(gradient[j], x[j], kink[j], weight[j], exponent)
        leans |= abs(slope) > _ENOUGH * sizes[j]
    return leans


@inner(float64(PENALTY, reads(1), writes(2)))
def _accept(penalty: Weights, sizes: Array, vectors: Array) -> float:
    """Move to the trial point, and return the residual there."""
    _copy(vectors[_TRIAL], vectors[_CENTRE])
    _copy(vectors[_GRADIENT], vectors[_SLOPE])
    return _residual(penalty, sizes, vectors, _CENTRE)


@inner(
    numba.types.Tuple((boolean, float64, int64))(
        *(LOSS, SAMPLE, PENALTY, reads(1), writes(2), writes(2), float64),
        *(*FACE, writes(2), writes(2), writes(1)),
    )
)
def _converge(
    loss: CompiledLoss,
    sample: Sample,
    penalty: Weights,
    sizes: Array,
    vectors: Array,
    hessian: Array,
    rate: float,
    factor: Array,
    order: Indices,
    count: int,
    stiffened: Array,
    scratch: Array,
    spare: Array,
) -> tuple[bool, float, int]:
    """Take _CENTRE to the minimum at one λ, and leave _TRIAL one untested step further on.

    `rate` is the factor by which the last step with this Hessian cut the residual, or infinite
    if there is no Hessian yet. Returns whether the fit can be built on, the rate and the count.
    """
    centre, slope, root = vectors[_CENTRE], vectors[_SLOPE], vectors[_ROOT]
    x, gradient, step = vectors[_TRIAL], vectors[_GRADIENT], vectors[_STEP]
    kink, weight, exponent = penalty
    # A new Hessian costs about this many gradients, and is worth it if it saves as many steps.
    patience = 1 + len(x) / 16
    damping, ridge = _DAMPING, 0.0
    best = residual = _residual(penalty, sizes, vectors, _CENTRE)
    for _ in range(_MOST_STEPS):
        if residual > _GOAL:
            fresh = rate == math.inf or residual * rate**patience > _GOAL
        else:  # A row that has since crossed a kink has taken its curvature with it.
            fresh = rate == math.inf or _leans_on_hessian(penalty, sizes, vectors)
        if fresh:
            fill_hessian(loss, sample, damping, spare, hessian)
            for j in range(len(x)):
                root[j] = math.sqrt(hessian[j, j])
                hessian[j, j] *= 1 + ridge
            residual = _residual(penalty, sizes, vectors, _CENTRE)
            best, rate, count = min(best, residual), 1.0, -1
        scale = math.inf
        for j in range(len(x)):
            x[j] = centre[j]
            if root[j] > 0:
                scale = min(scale, sizes[j] / root[j])
        count = minimise(
            hessian, slope, centre, x, kink, weight, exponent, scale,
            factor, order, count, stiffened, scratch,
        )  # fmt: skip
        if residual <= _GOAL or residual == math.inf:
            break
        fill_gradient(loss, sample, x, gradient)
        reached = _residual(penalty, sizes, vectors, _TRIAL)
        halved = reached <= best / 2
        if not halved and fresh and residual <= _ENOUGH:
            break
        if not (halved and reached <= _ENOUGH):
            leeway = 0.5 if halved else 0.0
            overshot = backtrack(loss, sample, penalty, centre, slope, leeway, x, gradient, step)
            if not halved:
                # The ridge restores curvature that was too faint to survive rounding.
                damping, ridge = min(damping * (3 if overshot else 0.1), _DAMPING), 1e-13
        before, residual = residual, _accept(penalty, sizes, vectors)
        best = min(best, residual)
        if residual > _GOAL or fresh:
            rate = min(residual / before, 1.0)
    return residual <= _ENOUGH and extent(0.0, root, centre) <= _VAST * scale, rate, count


@kernel(
    void(
        *(LOSS, reads(3), reads(2), reads(2), reads(2), reads(2), reads(2), boolean, reads(2)),
        *(reads(1, boolean), float64, float64, float64, writes(1), writes(1), writes(3)),
    )
)
def newton_paths(
    loss: CompiledLoss,
    X: Array,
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
    scratch, table, vectors = np.empty((MODEL_ROWS, p)), np.empty((DEPTH, p)), np.empty((6, p))
    order, nodes, spare = np.empty(p, np.int64), np.empty(DEPTH), np.empty(len(eta))
    centre, x, root = vectors[_CENTRE], vectors[_TRIAL], vectors[_ROOT]
    kink, weight = np.empty(p), np.empty(p)
    penalty = (kink, weight, exponent)
    columns = aligned(p, len(eta))
    for r in range(replications):
        if r < len(X):
            for low in range(0, len(eta), BLOCK):
                transpose(X[r][low : low + BLOCK], low, columns)
        sample = (
            *(columns, y[r % len(y)], weights[r % len(weights)]),
            *(tilts[r % len(tilts)], eta, buffer, r),
        )
        sizes = all_sizes[r % len(all_sizes)]
        on_path, known, count, rate = False, 0, -1, math.inf
        for point in range(points):
            t = point if rising else points - 1 - point
            lam = lambdas[r % len(lambdas), t]
            for j in range(p):
                kink[j] = lam * absolute if penalised[j] else 0.0
                weight[j] = lam * power if penalised[j] else 0.0
            if on_path and lam != nodes[0] and extrapolate(nodes, table, known, lam, root, x):
                fill_gradient(loss, sample, x, vectors[_GRADIENT])
                guessed = _residual(penalty, sizes, vectors, _TRIAL)
                if guessed < _residual(penalty, sizes, vectors, _CENTRE):
                    _accept(penalty, sizes, vectors)
                else:
                    fill_gradient(loss, sample, centre, vectors[_SLOPE])
            # The last fit can be a hopeless start, if its λ had no minimiser.
            for _ in range(2 if on_path else 1):
                if not on_path:
                    for j in range(p):
                        centre[j], root[j] = starts[r % len(starts), j], 0.0
                    fill_gradient(loss, sample, centre, vectors[_SLOPE])
                    known, rate = 0, math.inf
                on_path, rate, count = _converge(
                    loss, sample, penalty, sizes, vectors, hessian, rate,
                    factor, order, count, stiffened, scratch, spare,
                )  # fmt: skip
                if on_path:
                    break
            _copy(centre, coef[r, t])
            if known == 0 or lam != nodes[0]:
                known = remember(nodes, table, known, lam, x)
