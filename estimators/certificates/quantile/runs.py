"""The certificate on sorted runs, whose rows on each side of a fit are counted."""

import numpy as np
from numba import boolean, float64, int64, types, void
from numpy.typing import NDArray

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import kernel, reads
from rootn.estimators._numba.simd import short_loops
from rootn.estimators.certificates.quantile.stationarity import TIE, VAST, stationary

_2D, _READ_1D, _READ_2D = float64[:, ::1], reads(1), reads(2)


@kernel(types.Tuple((int64, float64))(_READ_1D), fastmath={"reassoc"})
def _survey(run: Array) -> tuple[int, float]:
    """How often a run fails to rise, and its Σ|y|."""
    falls, total, later = 0, abs(run[0]) if len(run) else 0.0, run[1:]
    for i in range(len(later)):
        falls += not later[i] >= run[i]
        total += abs(later[i])
    return falls, total


@kernel(int64(_READ_1D, float64, int64), forceinline=True)
def _count_below(run: Array, level: float, near: int) -> int:
    """How many of a rising run are below a level. It is quick if the answer is `near`."""
    while near > 0 and run[near - 1] >= level:
        near = max(near - 31, 0)
    while True:
        stretch, count = run[near : near + 32], 0
        for i in range(len(stretch)):
            count += stretch[i] < level
        near += count
        if count < 32:
            return near


@kernel(
    void(
        *(_READ_2D, _READ_1D, reads(2, int64), float64, _READ_1D, _READ_1D, _READ_1D, _READ_1D),
        *(_READ_1D, float64, _READ_2D, _2D, _2D, int64[::1], boolean[::1]),
    ),
    _nrt=False,
)
def certify_sorted(
    X: Array,
    y: Array,
    ends: NDArray[np.int64],
    weight: float,
    linear_term: Array,
    skews: Array,
    lambdas: Array,
    linear: Array,
    curved: Array,
    gamma: float,
    coef: Array,
    ties: Array,
    small: Array,
    cursors: NDArray[np.int64],
    certified: Mask,
) -> None:
    """`certify_path`, where the rows at X[k] have the responses y[ends[k, 0]:ends[k, 1]]."""
    short_loops()
    p, scale, force, square = X.shape[1], small[0], small[2], small[4:]
    mass, height, unit, rising = 0.0, 0.0, np.inf, True
    for j in range(p):
        scale[j] = 0.0
    for k in range(len(X)):
        run, cursors[k] = y[ends[k, 0] : ends[k, 1]], 0
        falls, total = _survey(run)
        rising &= falls == 0
        mass += weight * len(run)
        height += weight * total
        zero = _count_below(run, 0.0, 0)
        for value in run[max(zero - 1, 0) : zero + 1]:
            unit = min(unit, abs(value) or np.inf)
        for j in range(p):
            scale[j] += weight * len(run) * abs(X[k, j])
    for j in range(p):
        scale[j] = scale[j] / mass if scale[j] else 1.0

    for t in range(len(coef)):
        size, tied = unit if unit < np.inf else 0.0, 0
        for j in range(p):
            size, force[j] = max(size, abs(coef[t, j]) * scale[j]), linear_term[j]
        for k in range(len(X)):
            run, fitted, doubt = y[ends[k, 0] : ends[k, 1]], 0.0, 0.0
            for j in range(p):
                fitted += X[k, j] * coef[t, j]
                doubt += abs(X[k, j]) / scale[j]
            below = upto = cursors[k] = _count_below(run, fitted - TIE * size * doubt, cursors[k])
            while upto < len(run) and run[upto] <= fitted + TIE * size * doubt:
                upto += 1
            slope = weight * (skews[t] * len(run) + below - (len(run) - upto))
            for j in range(p):
                force[j] += slope * X[k, j]
                ties[j, tied] = X[k, j]
            ties[p + 1, tied] = weight * (upto - below)
            tied += upto > below
        sound = rising and (not size * mass > VAST * height or height == 0 or tied == 0)
        certified[t] = sound and stationary(
            coef[t],
            size,
            (lambdas[t], linear, curved, gamma),
            linear_term,
            mass,
            ties,
            tied,
            small,
            square,
        )
