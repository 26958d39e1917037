"""What every certificate ends in, once it has summed the rows that are not tied.

A fit passes if it is the exact minimiser of a problem that differs from the one posed by TIE in
the responses and by SLOPE_ERROR in the linear term, each relative to its own scale.
"""

import numpy as np
from numba import boolean, float64, int64, types

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel, reads
from rootn.estimators._numba.simd import short_loops
from rootn.estimators.certificates.quantile.subgradient import has_subgradient

TIE = 1e-12
SLOPE_ERROR = 1e-10
#: A fit this many times the mean |y| would make any row a tie, so it may not lean on ties.
VAST = 1e8

_2D, _READ_1D = float64[:, ::1], reads(1)


@kernel(
    boolean(
        *(_READ_1D, float64, types.Tuple((float64, _READ_1D, _READ_1D, float64)), _READ_1D),
        *(float64, _2D, int64, _2D, _2D),
    ),
    forceinline=True,
)
def stationary(
    fit: Array,
    size: float,
    penalty: tuple[float, Array, Array, float],
    linear_term: Array,
    mass: float,
    ties: Array,
    tied: int,
    small: Array,
    square: Array,
) -> bool:
    """Whether the slopes open to the tied rows and to the penalty can cancel all the others.

    `small` holds the columns' scales in row 0, and the sum of the other slopes in row 2.
    """
    short_loops()
    p, (lam, linear, curved, gamma) = len(fit), penalty
    scale, force, allowed = small[0], small[2], small[3]
    for j in range(p):
        for i in range(tied):
            ties[j, i] /= scale[j]
    for j in range(p):
        if not np.isfinite(fit[j]):
            return False
        low = high = 0.0
        for sign in (-1.0, 1.0):
            edge = fit[j] + sign * TIE * size / scale[j]
            slope = linear[j] + (gamma * curved[j] * abs(edge) ** (gamma - 1) if curved[j] else 0)
            low, high = high, np.copysign(lam * slope, edge or sign) if lam else 0.0
        # No subgradient needs more than this, and a vast interval would swamp the sums.
        most = 2 * (abs(linear_term[j]) + 2 * mass * scale[j]) or 1.0
        low, high = min(max(low, -most), most), min(max(high, -most), most)
        force[j] = (force[j] + (low + high) / 2) / scale[j]
        allowed[j] = SLOPE_ERROR / 2 * (mass + abs(linear_term[j]) / scale[j])
        # Widened by the tolerance, so that a subgradient on the boundary has room around it,
        # and shortened with its width, so that a narrow interval is drawn on last.
        slack = (high - low) / 2 / scale[j]
        length = np.sqrt(min(slack / mass, 1.0) + 1e-14) if mass else 1.0
        for k in range(p):
            ties[k, tied] = length * (k == j)
        ties[p + 1, tied] = (slack + allowed[j]) / length
        tied += 1
    return has_subgradient(ties, ties[p + 1], tied, force, allowed, ties[p + 2 :], square)
