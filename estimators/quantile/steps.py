"""From one fit of a path to the next: its objective, and a move towards its minimum."""

from numba import float64, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel, reads
from rootn.estimators._numba.simd import short_loops
from rootn.estimators.quantile.bands import MAT, VEC
from rootn.estimators.quantile.search import CURVE, Curve

GIVEN, GIVEN_2D = reads(1), reads(2)


@kernel(void(VEC, VEC))
def copy(values: Array, into: Array) -> None:
    short_loops()
    for j in range(len(values)):
        into[j] = values[j]


@kernel(void(VEC, VEC, GIVEN))
def leap(theta: Array, move: Array, linear: Array) -> None:
    """Make the move, but stop each coordinate at its kink."""
    short_loops()
    for j in range(len(theta)):
        moved = theta[j] + move[j]
        theta[j] = 0.0 if linear[j] and moved * theta[j] < 0 else moved


@kernel(CURVE(GIVEN, float64, float64, GIVEN, GIVEN, float64, float64, MAT))
def pose(
    linear_term: Array,
    skew: float,
    lam: float,
    linear: Array,
    curved: Array,
    gamma: float,
    offset: float,
    vectors: Array,
) -> Curve:
    """Put the linear terms and the penalty in the band's units: rows 3 to 5 of `vectors`."""
    short_loops()
    x_units, scale, total = vectors[0], vectors[1], vectors[2]
    slant, kinks, bends, bent = vectors[3], vectors[4], vectors[5], False
    for j in range(len(linear_term)):
        slant[j] = linear_term[j] / x_units[j] + skew * total[j]
        bends[j] = lam * curved[j] * gamma / x_units[j]
        kinks[j] = lam * linear[j] / x_units[j]
        if bends[j] > 0:
            kinks[j] += bends[j] * (offset / scale[j]) ** (gamma - 1)
            bent = True
    return Curve(bends, scale, gamma - 1, offset, bent)
