"""How far 0 is from the subdifferential of the objective, as a share of the gradient's terms."""

import math

import numpy as np
from numba import boolean, float64, void

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import kernel, reads, writes

_TINY = float(np.finfo(np.float64).tiny)


@kernel(float64(float64, float64, float64, float64))
def _share(gradient: float, sign: float, slope: float, size: float) -> float:
    """The distance of −gradient from slope·sign, or from [−slope, slope] at 0, over `size`."""
    gap = abs(gradient) - slope if sign == 0 else abs(gradient + math.copysign(slope, sign))
    if not (gap < math.inf and size < math.inf):
        return math.inf
    return gap / size if gap > 0 else 0.0


@kernel(
    void(
        *(reads(3), reads(3), reads(3), reads(2), reads(1, boolean)),
        *(float64, float64, float64, writes(2)),
    )
)
def stationarity(
    gradient: Array,
    size: Array,
    coef: Array,
    lambdas: Array,
    penalised: Mask,
    absolute: float,
    power: float,
    exponent: float,
    out: Array,
) -> None:
    """The worst coordinate of each fit, under the penalty λ(absolute·|φ| + power·|φ|^exponent)."""
    for r in range(len(out)):
        for t in range(out.shape[1]):
            lam, worst = lambdas[r % len(lambdas), t], 0.0
            for j in range(len(penalised)):
                phi, slope = coef[r, t, j], 0.0
                if penalised[j] and lam > 0:
                    slope = lam * absolute
                    if power > 0:  # A zero stands for all that underflows.
                        rise = math.pow(max(abs(phi), _TINY), exponent - 1)
                        slope += lam * power * exponent * rise
                worst = max(worst, _share(gradient[r, t, j], phi, slope, size[r, t, j]))
            out[r, t] = worst


@kernel(void(reads(3), reads(2), reads(1), reads(3), float64, writes(1), writes(3), writes(3)))
def quadratic_gradients(
    grams: Array,
    crosses: Array,
    squares: Array,
    coef: Array,
    cap: float,
    norm: Array,
    gradient: Array,
    size: Array,
) -> None:
    """The gradient of φ'Gφ − 2c'φ at each fit, and the size of its terms.

    The fit counts for at most `cap` times the response. `norm` is room for the columns' norms.
    """
    p = coef.shape[2]
    for r in range(len(coef)):
        gram, cross = grams[r % len(grams)], crosses[r % len(crosses)]
        response = math.sqrt(squares[r % len(squares)])
        for j in range(p):
            norm[j] = math.sqrt(gram[j, j])
            if norm[j] > 0:
                response = max(response, abs(cross[j]) / norm[j])
        for t in range(coef.shape[1]):
            fitted = 0.0
            for j in range(p):
                gradient[r, t, j] = -2 * cross[j]
            for i in range(p):
                twice = 2 * coef[r, t, i]
                fitted += norm[i] * abs(coef[r, t, i])
                for j in range(p if twice != 0 else 0):
                    gradient[r, t, j] += gram[i, j] * twice
            terms = response + (cap * response if fitted > cap * response else fitted)
            for j in range(p):
                size[r, t, j] = 2 * norm[j] * terms


@kernel(void(reads(3), reads(3), reads(3), reads(2), reads(1, boolean), reads(1), writes(1)))
def along_segments(
    gradient: Array, size: Array, coef: Array, at: Array, penalised: Mask, drift: Array, out: Array
) -> None:
    """The worst coordinate of each piecewise linear lasso path.

    The conditions are affine on a segment. They hold all along it if they hold at each end
    with the signs of both ends.
    """
    knots = at.shape[1]
    for r in range(len(out)):
        worst = 0.0
        for k in range(knots):
            for j in range(len(penalised)):
                push = at[r, k] * drift[j]
                slope = at[r, k] if penalised[j] else 0.0
                total, terms = gradient[r, k, j] + push, size[r, k, j] + abs(push)
                for end in range(max(k - 1, 0), min(k + 2, knots)):
                    worst = max(worst, _share(total, coef[r, end, j], slope, terms))
        out[r] = worst
