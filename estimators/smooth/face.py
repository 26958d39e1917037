"""The coordinates that are free to move, and an LDL' factor of the Hessian on them.

A face of `count` coordinates is `order[:count]`. Its columns are always independent. `factor`
holds L below the diagonal and 1/D on it. Vectors on a face are indexed by place in `order`.
"""

from numba import float64, int64, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes

#: A sum that is this small against its terms cannot be told from zero.
ROUNDING = 2e-15
#: The types of `factor`, `order` and `count`.
FACE = (writes(2), writes(1, int64), int64)


@kernel(void(reads(2), int64, writes(1)), forceinline=True)
def substitute_back(factor: Array, count: int, vector: Array) -> None:
    """Multiply `vector` by the inverse of L'. Rows go in pairs, to wait for fewer stores."""
    for a in range(count - 1, 0, -2):
        last = vector[a]
        known = vector[a - 1] = vector[a - 1] - factor[a, a - 1] * last
        upper, lower = factor[a - 1], factor[a]
        for b in range(a - 1):
            vector[b] = vector[b] - lower[b] * last - upper[b] * known


@kernel(void(*FACE, writes(1)))
def substitute(factor: Array, order: Indices, count: int, vector: Array) -> None:
    """Multiply `vector` by the inverse of the Hessian on the face."""
    for a in range(count):
        total = vector[a]
        for b in range(a):
            total -= factor[a, b] * vector[b]
        vector[a] = total
    for a in range(count):
        vector[a] *= factor[a, a]
    substitute_back(factor, count, vector)


@kernel(float64(reads(2), *FACE, int64))
def border(hessian: Array, factor: Array, order: Indices, count: int, j: int) -> float:
    """Write coordinate j just past the face, which it joins if the caller adds 1 to `count`.

    Returns the curvature that the face leaves to j, or 0 if j depends on the face.
    """
    for a in range(count):
        total = hessian[j, order[a]]
        for b in range(a):
            total -= factor[a, b] * factor[count, b]
        factor[count, a] = total
    pivot = hessian[j, j]
    for a in range(count):
        entry = factor[count, a] * factor[a, a]
        pivot -= entry * factor[count, a]
        factor[count, a] = entry
    if not pivot > ROUNDING * (count + 1) * hessian[j, j]:
        return 0.0
    order[count] = j
    factor[count, count] = 1 / pivot
    return float(pivot)


@kernel(int64(reads(2), *FACE, reads(1), reads(1), reads(1)))
def prune(
    hessian: Array, factor: Array, order: Indices, count: int, x: Array, up: Array, down: Array
) -> int:
    """Drop the coordinates that sit on a kink at zero, and return the new count."""
    kept = 0
    for a in range(count):
        j = order[a]
        stays = x[j] != 0 or up[j] + down[j] == 0
        if stays and (kept == a or border(hessian, factor, order, kept, j) > 0):
            kept += 1
    return kept


@kernel(int64(reads(2), writes(2), writes(1, int64), reads(1)))
def span(hessian: Array, factor: Array, order: Indices, x: Array) -> int:
    """Start a face from the non-zero coordinates of x, and return its count."""
    count = 0
    for j in range(len(x)):
        if x[j] != 0 and border(hessian, factor, order, count, j) > 0:
            count += 1
    return count
