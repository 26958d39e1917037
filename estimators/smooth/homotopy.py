"""The lasso path, followed from knot to knot as λ falls to 0.

The direction out of a knot solves a small problem with sign constraints on every coordinate
that is tied there, so ties need no rule of their own. Below, μ is λ/2.
"""

import math

import numpy as np
from numba import boolean, float64, int64, void

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes
from rootn.estimators._numba.simd import short_loops
from rootn.estimators.smooth.active_set import SCRATCH_ROWS, descend, extent
from rootn.estimators.smooth.face import FACE, ROUNDING, prune, substitute
from rootn.estimators.smooth.model import data_scale

_ROWS = SCRATCH_ROWS + 9
#: μ falls by at most this factor at once: a knot far below μ would be lost to cancellation.
_STRIDE = 64


@kernel(void(reads(2), reads(1), reads(1), float64, reads(1), writes(1)))
def _gradient(gram: Array, cross: Array, drift: Array, mu: float, x: Array, out: Array) -> None:
    for j in range(len(x)):
        out[j] = mu * drift[j] - cross[j]
    for j in range(len(x)):
        if x[j] != 0:
            for i in range(len(x)):
                out[i] += gram[j, i] * x[j]


@kernel(
    int64(
        *(reads(2), reads(1), reads(1), float64, writes(1), reads(1), reads(1)),
        *(*FACE, writes(1), writes(1)),
    )
)
def _settle(
    gram: Array,
    cross: Array,
    drift: Array,
    mu: float,
    x: Array,
    kinked: Array,
    negligible: Array,
    factor: Array,
    order: Indices,
    count: int,
    gradient: Array,
    step: Array,
) -> int:
    """Put x back on the path at μ, so that rounding does not build up, and make zeros exact."""
    changed = True
    while changed:
        count = prune(gram, factor, order, count, x, kinked, kinked)
        _gradient(gram, cross, drift, mu, x, gradient)
        for a in range(count):
            j = order[a]
            step[a] = -gradient[j] - math.copysign(mu * kinked[j], x[j])
        substitute(factor, order, count, step)
        changed = False
        for a in range(count):
            j = order[a]
            if kinked[j] and math.copysign(1.0, x[j]) * (x[j] + step[a]) <= negligible[j]:
                x[j], changed = 0.0, True
            else:
                x[j] += step[a]
    _gradient(gram, cross, drift, mu, x, gradient)
    return count


@kernel(
    int64(
        *(reads(2), reads(1), reads(1), reads(1, boolean), float64, writes(1), writes(2)),
        *(writes(2), writes(1, int64), writes(2)),
    )
)
def _follow(
    gram: Array,
    cross: Array,
    drift: Array,
    penalised: Mask,
    upto: float,
    at: Array,
    coef: Array,
    factor: Array,
    order: Indices,
    scratch: Array,
) -> int:
    """Write one path's knots in falling order. Returns their number, or 0 if out of room."""
    short_loops()
    p = len(cross)
    x, gradient, direction, turn = scratch[-1], scratch[-2], scratch[-3], scratch[-4]
    up, down, kinked, root = scratch[-5], scratch[-6], scratch[-7], scratch[-8]
    negligible = scratch[-9]
    mu = upto / 2
    for j in range(p):
        x[j], direction[j], negligible[j] = 0.0, 0.0, 0.0
        root[j], kinked[j] = math.sqrt(gram[j, j]), 1.0 if penalised[j] else 0.0
        up[j] = mu if penalised[j] else 0.0
    scale = data_scale(gram, cross)
    _gradient(gram, cross, drift, mu if mu < math.inf else 0.0, x, gradient)
    count = descend(gram, gradient, x, up, up, root, scale, factor, order, 0, scratch)
    if mu == math.inf:
        mu, size = 0.0, extent(scale, root, x)
        for j in range(p):
            if penalised[j] and abs(gradient[j]) > 4 * ROUNDING * size * root[j]:
                mu = max(mu, abs(gradient[j]))

    knots, entrant, side, at_knot = 0, -1, 0.0, True
    for _ in range(200 + 4 * len(at)):
        count = _settle(
            gram, cross, drift, mu, x, kinked, negligible, factor, order, count, gradient, turn
        )
        if at_knot:
            if knots == len(at):
                return 0
            at[knots] = 2 * mu
            for j in range(p):
                coef[knots, j] = x[j]
            knots += 1
        if not mu > 0:
            return knots

        size = extent(scale, root, x)
        for j in range(p):
            noise = 4 * ROUNDING * size * root[j]
            sign, up[j], down[j], direction[j] = 0.0, 0.0, 0.0, 0.0
            if x[j] != 0 or not penalised[j]:
                sign = math.copysign(kinked[j], x[j])
            else:
                if j == entrant:
                    sign = side
                elif abs(gradient[j]) >= (mu - noise if mu > noise else mu + noise):
                    sign = -math.copysign(1.0, gradient[j])
                up[j] = 0.0 if sign > 0 else math.inf
                down[j] = 0.0 if sign < 0 else math.inf
            turn[j] = -drift[j] - sign
        count = descend(gram, turn, direction, up, down, root, 0.0, factor, order, count, scratch)
        _gradient(gram, drift, drift, 0.0, direction, turn)

        end_size = scale
        for j in range(p):
            end_size += root[j] * abs(x[j] + mu * direction[j])
        fall, event, side = mu, -1, 0.0
        for j in range(p):
            if not penalised[j]:
                continue
            negligible[j] = ROUNDING * min(size, end_size) / root[j] / 4
            if x[j] != 0 or direction[j] != 0:
                past = -math.copysign(1.0, x[j]) * (x[j] + mu * direction[j])
                if x[j] != 0 and past > negligible[j] and -x[j] / direction[j] < fall:
                    fall, event, side = -x[j] / direction[j], j, 0.0
                continue
            # A coordinate enters only if it would otherwise end with a gradient above rounding.
            last = gradient[j] + mu * turn[j]
            sign = -math.copysign(1.0, last)
            refused = (up[j] if sign > 0 else down[j]) == 0
            if abs(last) > 4 * ROUNDING * end_size * root[j] and not refused:
                room = max(mu + sign * gradient[j], 0.0)
                if mu * (room / (room + abs(last))) <= fall:
                    fall, event, side = mu * (room / (room + abs(last))), j, sign

        # From a point much larger than the end of the path, rounding could hide a knot.
        clear_run = event < 0 and (size <= _STRIDE * end_size or scale == 0)
        at_knot = clear_run or mu - fall >= mu / _STRIDE
        if not at_knot:  # Stop well short, since a knot that is landed on would go unrecorded.
            fall, event = mu - 2 * mu / _STRIDE, -1
        mu -= fall
        for j in range(p):
            moved = x[j] + fall * direction[j]
            x[j] = 0.0 if penalised[j] and (moved < 0 < x[j] or x[j] < 0 < moved) else moved
        entrant = event if side != 0 else -1
        if event >= 0:
            x[event] = 0.0
    return 0


@kernel(
    int64(
        *(reads(3), reads(2), reads(2), reads(1, boolean), float64, writes(2), writes(3)),
        *(writes(1), writes(2), writes(2), writes(1, int64), writes(2)),
    )
)
def _follow_each(
    grams: Array,
    crosses: Array,
    drifts: Array,
    penalised: Mask,
    upto: float,
    at: Array,
    coef: Array,
    falling_at: Array,
    falling: Array,
    factor: Array,
    order: Indices,
    scratch: Array,
) -> int:
    short_loops()
    replications, room, p = coef.shape
    most = 1
    for r in range(replications):
        gram, cross = grams[r % len(grams)], crosses[r % len(crosses)]
        drift = drifts[r % len(drifts)]
        knots = _follow(
            gram, cross, drift, penalised, upto, falling_at, falling, factor, order, scratch
        )
        most = max(most, knots if knots else room + 1)
        for k in range(room):
            source = max(knots - 1 - k, 0)
            at[r, k] = falling_at[source] if knots else math.nan
            for j in range(p):
                coef[r, k, j] = falling[source, j] if knots else math.nan
    return most


def follow_paths(
    grams: Array,
    crosses: Array,
    drifts: Array,
    penalised: Mask,
    upto: float,
    at: Array,
    coef: Array,
) -> int:
    """Fill in rising knots, padded with the last. A path that does not fit is NaN.

    Returns the most knots that a path has, or more than there is room for if one does not fit.
    """
    # Arrays that are made here need no reference counts there, which are slow to compile.
    _, room, p = coef.shape
    factor, scratch, order = np.empty((p, p)), np.empty((_ROWS, p)), np.empty(p, np.int64)
    return _follow_each(
        grams, crosses, drifts, penalised, upto, at, coef,
        np.empty(room), np.empty((room, p)), factor, order, scratch,
    )  # fmt: skip


@kernel(void(reads(2), reads(3), reads(2), writes(3)))
def interpolate(at: Array, coef: Array, lambdas: Array, out: Array) -> None:
    """Evaluate piecewise linear paths at rising λ's. They are constant past the last knot."""
    last = at.shape[1] - 1
    for r in range(len(out)):
        path, grid, k = r % len(at), r % len(lambdas), 0
        for t in range(out.shape[1]):
            lam = lambdas[grid, t]
            while k < last and at[path, k + 1] <= lam:
                k += 1
            after = min(k + 1, last)
            share = (lam - at[path, k]) / (at[path, after] - at[path, k]) if k < last else 0.0
            for j in range(out.shape[2]):
                out[r, t, j] = coef[path, k, j] + share * (coef[path, after, j] - coef[path, k, j])
