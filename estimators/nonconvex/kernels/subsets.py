"""Best subsets of φ'Gφ − 2c'φ, by a depth-first enumeration of Schur complements.

A node costs the square of the number of columns still to be decided, which averages to a
handful of operations a subset.
"""

import numpy as np
from numpy.typing import NDArray

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import kernel

#: A column is redundant once the chosen ones leave less than this share of its square.
REDUNDANT = 1e-12
#: The share of the full fit's gain that is allowed for rounding when subsets are ruled out.
SAFETY = 1e-3


@kernel("f8(f8[:,::1], f8[::1], i8[::1], i8, i8, f8[:,::1], f8[::1])")
def _fit(
    gram: Array,
    cross: Array,
    order: NDArray[np.int64],
    forced: int,
    chosen: int,
    work: Array,
    coef: Array,
) -> float:
    """Fit the first `forced` columns in `order`, and those after them whose bit in `chosen` is set.

    Returns the fall in the contrast that the latter bring.
    """
    p = len(order)
    for i in range(p):
        work[i, p] = cross[order[i]]
        for j in range(i, p):
            work[i, j] = gram[order[i], order[j]]
    gain = 0.0
    for k in range(p):
        coef[order[k]] = 0.0
        wanted = k < forced or chosen >> (k - forced) & 1
        if not wanted or work[k, k] <= REDUNDANT * gram[order[k], order[k]]:
            continue
        coef[order[k]] = 1 / work[k, k]
        gain += work[k, p] ** 2 / work[k, k] if k >= forced else 0.0
        for i in range(k + 1, p):
            factor = work[k, i] / work[k, k]
            for j in range(i, p + 1):
                work[i, j] -= factor * work[k, j]
    for k in range(p - 1, -1, -1):
        rest = work[k, p]
        for j in range(k + 1, p):
            rest -= work[k, j] * coef[order[j]]
        coef[order[k]] = rest * coef[order[k]] + 0.0
    return gain


@kernel("void(f8[:,:,::1], f8[:,::1], f8[:,::1], b1[::1], f8[:,:,::1])", allocates=True)
def best_subsets(gram: Array, cross: Array, lambdas: Array, penalised: Mask, coef: Array) -> None:
    """Fill `coef` with the minimisers of φ'Gφ − 2c'φ + λ · #{penalised φ_j ≠ 0}."""
    p = cross.shape[1]
    forced = 0
    for j in range(p):
        forced += not penalised[j]
    tableaux = np.empty((p - forced + 1, p, p + 1))  # by the number of columns chosen
    losses, least = np.empty(p + 1), np.empty(p + 1)
    following, best = np.empty(p + 1, np.int64), np.empty(p + 1, np.int64)
    order, strength, missed = np.empty(p, np.int64), np.empty(p), np.empty(p)
    for r in range(len(coef)):
        G, c = gram[r % len(gram)], cross[r % len(cross)]
        front, back = 0, forced
        for j in range(p):
            order[back if penalised[j] else front] = j
            front, back = front + (not penalised[j]), back + penalised[j]
            least[j + 1] = np.inf
        losses[0] = _fit(G, c, order, forced, -1, tableaux[0], strength)
        # Strong columns go first, and losses count from the full fit. Close rivals then share
        # the rounding of their large terms, which drops out of the comparison.
        for k in range(forced, p):
            j = order[k]
            strength[j] *= strength[j] * G[j, j]
            while k > forced and strength[order[k - 1]] < strength[j]:
                order[k] = order[k - 1]
                k -= 1
            order[k] = j
        for k in range(forced, p):
            without = _fit(G, c, order, forced, ~(1 << (k - forced)), tableaux[0], strength)
            missed[k] = (1 - SAFETY) * losses[0] - without
        largest = lambdas[r % len(lambdas), -1]
        _fit(G, c, order, forced, 0, tableaux[0], strength)
        least[0], best[0], following[0] = losses[0], 0, forced
        size = chosen = 0
        while size >= 0:
            k = following[size]
            # No subset can do without a column whose loss outweighs all the penalty it could save.
            skipped = k > forced and not chosen >> (k - 1 - forced) & 1
            if k == p or (skipped and missed[k - 1] > largest * (p - forced - size - 1)):
                size -= 1
                if size >= 0:
                    chosen ^= 1 << (following[size] - 1 - forced)
                continue
            following[size] = k + 1
            pivot = tableaux[size, k, k]
            if pivot <= REDUNDANT * G[order[k], order[k]]:
                continue
            loss = losses[size] - tableaux[size, k, p] ** 2 / pivot
            if loss < least[size + 1]:
                least[size + 1], best[size + 1] = loss, chosen | 1 << (k - forced)
            if k + 1 < p:
                for i in range(k + 1, p):
                    factor = tableaux[size, k, i] / pivot
                    for j in range(i, p + 1):
                        tableaux[size + 1, i, j] = (
                            tableaux[size, i, j] - factor * tableaux[size, k, j]
                        )
                size += 1
                chosen |= 1 << (k - forced)
                losses[size], following[size] = loss, k + 1
        previous = -2
        for t in range(coef.shape[1]):
            lam, size = lambdas[r % len(lambdas), t], 0
            for k in range(1, p - forced + 1):
                if least[size] - least[k] > lam * (k - size):
                    size = k
            chosen = best[size] if lam else -1
            if chosen != previous:
                _fit(G, c, order, forced, chosen, tableaux[0], strength)
                previous = chosen
            for j in range(p):
                coef[r, t, j] = strength[j]
