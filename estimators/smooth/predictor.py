"""A guess at the next fit of a path, from the polynomial through the last few."""

from numba import boolean, float64, int64

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel, reads, writes

#: The most fits that a guess rests on.
DEPTH = 8


@kernel(int64(writes(1), writes(2), int64, float64, reads(1)))
def remember(nodes: Array, differences: Array, known: int, lam: float, x: Array) -> int:
    """Add a fit to the divided `differences`, newest first, and return their number.

    The path has a corner wherever a sign changes, so they then start afresh.
    """
    for j in range(len(x)):
        if (x[j] > 0) != (differences[0, j] > 0) or (x[j] < 0) != (differences[0, j] < 0):
            known = 0
    known = min(known + 1, DEPTH)
    for k in range(known - 1, 0, -1):
        nodes[k] = nodes[k - 1]
    nodes[0] = lam
    for j in range(len(x)):
        newer = x[j]
        for k in range(known - 1):
            older = differences[k, j]
            differences[k, j] = newer
            newer = (newer - older) / (lam - nodes[k + 1])
        differences[known - 1, j] = newer
    return known


@kernel(boolean(reads(1), reads(2), int64, float64, reads(1), writes(1)))
def extrapolate(
    nodes: Array, differences: Array, known: int, lam: float, root: Array, x: Array
) -> bool:
    """Write the guess at λ in x. Returns whether it is likely to beat a Newton step."""
    for j in range(len(x)):
        x[j] = differences[0, j]
    product, last, terms = 1.0, 1e300, 1
    while terms < known:
        product *= lam - nodes[terms - 1]
        size = 0.0
        for j in range(len(x)):
            size += root[j] * abs(product * differences[terms, j])
        if not size < last:  # The series has reached rounding, or a step too long for it.
            break
        for j in range(len(x)):
            x[j] += product * differences[terms, j]
        last, terms = size, terms + 1
    for j in range(len(x)):
        if (x[j] > 0) != (differences[0, j] > 0):
            return False
    return terms > 2
