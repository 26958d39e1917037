"""Zeros, ties and bounds that hold to rounding are made to hold exactly."""

import math

import numpy as np
from numba import float64, int64, types, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes
from rootn.estimators.penalties.layout import INTERVAL, NORM, POWER, RANKED, SORTED, Sparse

SPARSE = types.Tuple((reads(1, int64), reads(1, int64), reads(1), reads(1), reads(2, int64)))


@kernel(void(writes(1), reads(1), writes(1, int64), int64, int64))
def _tie(x: Array, root: Array, leader: Indices, j: int, k: int) -> None:
    """Give the classes of j and k one absolute value: that of the column which knows it best."""
    kept, lost = leader[j], leader[k]
    if root[lost] > root[kept]:
        kept, lost = lost, kept
    for i in range(len(x)):
        if leader[i] == lost:
            leader[i], x[i] = kept, math.copysign(x[kept], x[i])


@kernel(void(writes(1), reads(1, int64), int64, float64))
def _fix(x: Array, leader: Indices, j: int, value: float) -> None:
    if x[j] != value:
        for i in range(len(x)):
            if leader[i] == leader[j] and i != j:
                x[i] = math.copysign(value, x[i]) + 0.0
        x[j] = value + 0.0


@kernel(void(SPARSE, reads(1), float64, writes(1), writes(1, int64)))
def snap(sparse: Sparse, root: Array, near: float, x: Array, leader: Indices) -> None:
    """Move each x_j by at most about `near` / `root`[j]."""
    starts, columns, entries, centres, blocks = sparse
    for j in range(len(x)):
        leader[j] = j
    for b in range(len(blocks)):
        kind, first, last = blocks[b, 0], blocks[b, 1], blocks[b, 2]
        for i in range(first, last if kind != NORM and kind != POWER else first):
            at = starts[i]
            if kind in (SORTED, RANKED):
                for other in range(starts[first], at):
                    j, k = columns[at], columns[other]
                    if abs(abs(x[j]) - abs(x[k])) * min(root[j], root[k]) <= near:
                        _tie(x, root, leader, j, k)
            elif starts[i + 1] == at + 2 and abs(entries[at]) == abs(entries[at + 1]):
                j, k = columns[at], columns[at + 1]
                if centres[i] == 0 and abs(abs(x[j]) - abs(x[k])) * min(root[j], root[k]) <= near:
                    _tie(x, root, leader, j, k)
    for j in range(len(x)):
        if abs(x[j]) * root[leader[j]] <= near:
            x[j] = 0.0
    for b in range(len(blocks)):
        for i in range(blocks[b, 1], blocks[b, 2] if blocks[b, 0] == INTERVAL else 0):
            if starts[i + 1] == starts[i] + 1:
                j, bound = columns[starts[i]], centres[i] / entries[starts[i]]
                if abs(x[j] - bound) * root[j] <= near:
                    _fix(x, leader, j, bound)


@kernel(void(SPARSE, reads(2), reads(1), writes(2)), allocates=True)
def snap_each(sparse: Sparse, roots: Array, near: Array, points: Array) -> None:
    leader = np.empty(points.shape[1], np.int64)
    for i in range(len(points)):
        snap(sparse, roots[i], near[i], points[i], leader)
