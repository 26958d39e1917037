"""Cholesky's factor of Newton's matrix, kept for as long as that matrix barely changes.

Three matrices go together: the present one, the one that was last factored, and its factor.
"""

import math

from numba import float64, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel, reads, writes

_SUMS = {"reassoc", "contract"}


@kernel(void(writes(3)))
def blend(matrices: Array) -> None:
    """Average the old matrix into the present one."""
    for j in range(matrices.shape[1]):
        for k in range(matrices.shape[1]):
            matrices[0, j, k] = (matrices[0, j, k] + matrices[1, j, k]) / 2


@kernel(void(writes(3), reads(1), float64), fastmath=_SUMS)
def refresh(matrices: Array, root: Array, drift: float) -> None:
    """Factor the present matrix unless it is within `drift` of the old. Pivots are inverted."""
    matrix, old, factor = matrices[0], matrices[1], matrices[2]
    p, changed = len(root), False
    for j in range(p):
        limit = drift * root[j]
        for k in range(p):
            changed |= not abs(matrix[j, k] - old[j, k]) <= limit * root[k]
    for j in range(p if changed else 0):
        for k in range(p):
            old[j, k] = matrix[j, k]
        pivot = matrix[j, j]
        for a in range(j):
            pivot -= factor[j, a] ** 2
        factor[j, j] = 1 / math.sqrt(max(pivot, 1e-15 * matrix[j, j]))
        for i in range(j + 1, p):
            total = matrix[j, i]
            for a in range(j):
                total -= factor[i, a] * factor[j, a]
            factor[i, j] = total * factor[j, j]


@kernel(void(reads(3), reads(1), writes(1)), fastmath=_SUMS)
def substitute(matrices: Array, gradient: Array, step: Array) -> None:
    """Newton's step for this gradient."""
    factor, p = matrices[2], len(step)
    for j in range(p):
        total = -gradient[j]
        for a in range(j):
            total -= factor[j, a] * step[a]
        step[j] = total * factor[j, j]
    for j in range(p - 1, -1, -1):
        known = step[j] = step[j] * factor[j, j]
        for a in range(j):
            step[a] -= factor[j, a] * known
