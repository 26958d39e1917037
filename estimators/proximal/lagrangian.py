"""The minimiser of ½x'Hx − b'x + Σ g(Kx − c), summed over blocks of rows.

The method of multipliers, with semismooth Newton steps and a line search on slopes. The weight σ
is so large that a step on the right face is nearly exact, as in an active-set method. Yet H may be
singular, and active rows may depend on each other.
"""

import math

import numba
import numpy as np
from numba import boolean, float64, int64, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import Indices, kernel, reads, writes
from rootn.estimators.penalties.layout import INTERVAL, NORM, POWER, Sparse
from rootn.estimators.proximal import projection
from rootn.estimators.proximal.factor import blend, refresh, substitute
from rootn.estimators.proximal.projection import (
    ANCHOR,
    DIAGONAL,
    DIRECTION,
    EXPONENT,
    HEAD,
    IMAGE,
    LINKS,
    ORDER,
    SIGMA,
    TRIAL,
    project,
)
from rootn.estimators.proximal.snap import SPARSE, snap
from rootn.estimators.smooth.predictor import DEPTH, extrapolate, remember

#: More of what is kept for each row: its norm under H⁻¹, the size of its terms and of its entries,
#: the shift of its argument so far, a step's change in it, and the image before that step.
_FIELDS = projection.FIELDS + 6
_WIDTH, _TERMS, _ENTRIES, _SHIFT, _MOVE, _BEFORE = range(projection.FIELDS, _FIELDS)
#: For each column: the root of H's diagonal, the gradient, the size of its terms, and a step.
_ROOT, _GRADIENT, _SIZE, _STEP = range(_VECTORS := 4)
#: σ over the curvature of H, at first and at most.
_STIFFNESS, _STIFFEST = 1e6, 1e13
#: The residual aimed at, and the one settled for when rounding stops progress.
_GOAL, _ENOUGH = 1e-15, 1e-13
_SNAP = 1e-14
#: A factor that still works is kept until an entry has changed by this share of the curvature.
_DRIFT = 1e-5
#: Room for the rows' fields and links, the columns' vectors, and three matrices.
Room = tuple[Array, Indices, Array, Array]
ROOM = numba.types.Tuple((writes(2), writes(2, int64), writes(2), writes(3)))


@kernel(ROOM(int64, int64), allocates=True)
def make_room(m: int, p: int) -> Room:
    links = np.empty((LINKS + 1, max(m, p)), np.int64)
    for i in range(m):
        links[ORDER, i] = links[HEAD, i] = i
    return np.zeros((_FIELDS, m)), links, np.zeros((_VECTORS, p)), np.zeros((3, p, p))


@kernel(void(SPARSE, reads(1), writes(2)))
def _measure(sparse: Sparse, root: Array, rows: Array) -> None:
    """The units of the rows. A block that couples its rows has one σ."""
    starts, columns, entries, _, blocks = sparse
    for b in range(len(blocks)):
        kind, least, most = blocks[b, 0], math.inf, 0.0
        for i in range(blocks[b, 1], blocks[b, 2]):
            square = 0.0
            for at in range(starts[i], starts[i + 1]):
                square += (entries[at] / root[columns[at]]) ** 2
            rows[_WIDTH, i], rows[SIGMA, i] = math.sqrt(square), _STIFFNESS / square
            least, most = min(least, rows[SIGMA, i]), max(most, rows[SIGMA, i])
        for i in range(blocks[b, 1], blocks[b, 2] if kind != INTERVAL and kind != POWER else 0):
            rows[SIGMA, i] = most if kind == NORM else math.sqrt(least) * math.sqrt(most)


@kernel(void(SPARSE, reads(1), reads(1), writes(2), writes(2, int64)))
def _anchor(sparse: Sparse, x: Array, multipliers: Array, rows: Array, links: Indices) -> None:
    starts, columns, entries, centres, blocks = sparse
    for i in range(len(multipliers)):
        s, rows[_TERMS, i], rows[_ENTRIES, i] = -centres[i], 0.0, 0.0
        for at in range(starts[i], starts[i + 1]):
            s += entries[at] * x[columns[at]]
            rows[_TERMS, i] += abs(entries[at] * x[columns[at]])
            rows[_ENTRIES, i] += abs(entries[at])
        rows[ANCHOR, i] = multipliers[i] + rows[SIGMA, i] * s
        rows[_SHIFT, i] = rows[TRIAL, i] = 0.0
    project(blocks, rows, links)


@kernel(
    numba.types.UniTuple(float64, 2)(SPARSE, reads(2), reads(1), reads(1), reads(2), writes(2)),
    fastmath={"reassoc", "contract"},
)
def _gradient(
    sparse: Sparse, hessian: Array, linear: Array, x: Array, rows: Array, vectors: Array
) -> tuple[float, float]:
    """Fill the gradient. Returns its worst share of its terms, and their size in a unit column."""
    starts, columns, entries, _, _ = sparse
    root, gradient, size = vectors[_ROOT], vectors[_GRADIENT], vectors[_SIZE]
    extent, response, worst = 1e-290, 0.0, 0.0
    for j in range(len(x)):
        total = -linear[j]
        for k in range(len(x)):
            total += hessian[j, k] * x[k]
        gradient[j], size[j] = total, 0.0
        extent, response = extent + root[j] * abs(x[j]), max(response, abs(linear[j]) / root[j])
    for i in range(rows.shape[1]):
        for at in range(starts[i], starts[i + 1]):
            gradient[columns[at]] += entries[at] * rows[IMAGE, i]
            size[columns[at]] += abs(entries[at] * rows[IMAGE, i])
    for j in range(len(x)):
        share = abs(gradient[j]) / (root[j] * (extent + response) + size[j])
        worst = max(worst, share if share < math.inf else math.inf)
    return worst, extent + response


@kernel(void(SPARSE, reads(2), reads(1), reads(2), reads(2, int64), writes(2)))
def _curvature(
    sparse: Sparse, hessian: Array, root: Array, rows: Array, links: Indices, matrix: Array
) -> None:
    """H + σK'PK for the projection's Jacobian P, with a ridge that outweighs rounding."""
    starts, columns, entries, _, _ = sparse
    for j in range(len(root)):
        for k in range(len(root)):
            matrix[j, k] = hessian[j, k]
        matrix[j, j] += 1e-13 * root[j] ** 2
    for place in range(rows.shape[1]):
        i = links[ORDER, place]
        weight = rows[SIGMA, i] * rows[DIAGONAL, i]
        for at in range(starts[i], starts[i + 1] if weight > 0 else 0):
            for other in range(starts[i], starts[i + 1]):
                matrix[columns[at], columns[other]] += weight * entries[at] * entries[other]
            matrix[columns[at], columns[at]] += 2e-15 * weight * entries[at] ** 2
        if rows[DIRECTION, i] != 0:  # Rows in a cluster have one entry each.
            j, pull = columns[starts[i]], rows[SIGMA, i] * rows[DIRECTION, i] * entries[starts[i]]
            for earlier in range(links[HEAD, place], place + 1):
                at = starts[links[ORDER, earlier]]
                amount = pull * rows[DIRECTION, links[ORDER, earlier]] * entries[at]
                matrix[j, columns[at]] -= amount
                matrix[columns[at], j] -= amount * (earlier < place)


@kernel(
    float64(SPARSE, reads(2), writes(1), writes(2), writes(2, int64), reads(2)),
    fastmath={"reassoc", "contract"},
)
def _advance(
    sparse: Sparse, hessian: Array, x: Array, rows: Array, links: Indices, vectors: Array
) -> float:
    """Take the step, or as much of it as goes downhill, and return that share."""
    starts, columns, entries, _, blocks = sparse
    step, first, bend = vectors[_STEP], 0.0, 0.0
    for j in range(len(x)):
        first += vectors[_GRADIENT, j] * step[j]
        for k in range(len(x)):
            bend += step[j] * hessian[j, k] * step[k]
    for i in range(rows.shape[1]):
        rows[_MOVE, i], rows[_BEFORE, i] = 0.0, rows[IMAGE, i]
        for at in range(starts[i], starts[i + 1]):
            rows[_MOVE, i] += entries[at] * step[columns[at]]
    low, high, at_low, at_high, length = 0.0, 1.0, first, 0.0, 1.0
    for attempt in range(200):
        for i in range(rows.shape[1]):
            rows[TRIAL, i] = rows[_SHIFT, i] + length * rows[SIGMA, i] * rows[_MOVE, i]
        project(blocks, rows, links)
        slope = first + length * bend
        for i in range(rows.shape[1]):
            slope += rows[_MOVE, i] * (rows[IMAGE, i] - rows[_BEFORE, i])
        near = slope <= -0.01 * first and (attempt == 0 or slope >= 0.1 * first)
        if near or high - low <= 1e-15 * high or attempt == 199:
            break
        if slope < 0:
            low, at_low = length, slope
        else:
            high, at_high = length, slope
        # The slope is nearly a step function, where only halving is sure to gain.
        share = at_low / (at_low - at_high) if attempt % 4 == 0 else 0.5
        length = low + (high - low) * (share if 0 < share < 1 else 0.5)
    for j in range(len(x)):
        x[j] += length * step[j]
    for i in range(rows.shape[1]):
        rows[_SHIFT, i] = rows[TRIAL, i]
    return length


@kernel(numba.types.UniTuple(float64, 2)(reads(1), reads(2), reads(2), float64))
def _progress(
    multipliers: Array, rows: Array, vectors: Array, extent: float
) -> tuple[float, float]:
    """How far the rows are from the face that holds them, and the gradient over their change."""
    gap = change = blur = slope = largest = 0.0
    for j in range(vectors.shape[1]):
        slope = max(slope, abs(vectors[_GRADIENT, j]) / vectors[_ROOT, j])
        largest = max(largest, vectors[_ROOT, j])
    for i in range(len(multipliers)):
        moved, width = abs(rows[IMAGE, i] - multipliers[i]), rows[_WIDTH, i]
        # A chain of ties may hand a row's error on to the largest column.
        size = rows[_TERMS, i] + rows[_ENTRIES, i] * extent / largest
        gap, change = max(gap, moved / (rows[SIGMA, i] * size)), max(change, moved * width)
        if rows[DIAGONAL, i] == 1:  # A long shift leaves its rounding in the image.
            blur = max(blur, abs(rows[_SHIFT, i]) * width)
    return gap, (slope - _GOAL * blur) / min(change, extent / 10)


@kernel(
    boolean(
        SPARSE,
        reads(2),
        reads(2),
        float64,
        reads(2),
        reads(1),
        reads(1),
        writes(1),
        writes(1),
        ROOM,
    )
)
def minimise(
    sparse: Sparse,
    shapes: Array,
    weights: Array,
    lam: float,
    hessian: Array,
    linear: Array,
    floors: Array,
    x: Array,
    multipliers: Array,
    room: Room,
) -> bool:
    """Move x and the multipliers to the minimum, and return whether they got there.

    `shapes` and `weights` are a `Layout`'s, the second for one replication. A column takes its
    units from its curvature, or from its entry of `floors` if that is more.
    """
    rows, links, vectors, matrices = room
    root, m = vectors[_ROOT], len(multipliers)
    for j in range(len(x)):
        root[j] = math.sqrt(max(hessian[j, j], floors[j]))
    for i in range(m):
        for side in range(2):
            rows[side, i] = shapes[side, i] + (weights[side, i] * lam if lam > 0 else 0.0)
        rows[EXPONENT, i] = shapes[EXPONENT, i]
    _measure(sparse, root, rows)
    stiffness, extent, stalls, jams, updates = _STIFFNESS, 0.0, 0, 0, 0
    last = last_gap = math.inf
    updated, arrived = True, False
    for _ in range(300 + 20 * m):
        if updated:
            _anchor(sparse, x, multipliers, rows, links)
        residual, extent = _gradient(sparse, hessian, linear, x, rows, vectors)
        settled = residual <= _GOAL or last / 2 < residual <= _ENOUGH
        gap, inexact = _progress(multipliers, rows, vectors, extent)
        rounding = _SNAP / 2 if stiffness < _STIFFEST else 1e-9
        arrived = settled and (gap <= _GOAL or last_gap / 2 < gap <= rounding)
        if arrived or residual == math.inf:
            break
        # The errors that updates are made with must have a finite sum, or the method may cycle.
        updated = settled or (not updated and inexact <= 0.1 ** max(updates - 2, 1))
        if updated:
            stalls = stalls + 1 if gap > max(last_gap / 10, _GOAL) else 0
            growth = 30.0 if stalls > 1 and stiffness < _STIFFEST else 1.0
            for i in range(m):
                multipliers[i] = rows[IMAGE, i]
                rows[SIGMA, i] *= growth
            stiffness, last_gap, last, updates = stiffness * growth, gap, math.inf, updates + 1
            continue
        _curvature(sparse, hessian, root, rows, links, matrices[0])
        if jams > 1:  # Steps zigzag between faces, unless they keep to all of them at once.
            blend(matrices)
        refresh(matrices, root, 0.0 if residual > last / 100 else _DRIFT)
        substitute(matrices, vectors[_GRADIENT], vectors[_STEP])
        length = _advance(sparse, hessian, x, rows, links, vectors)
        jams = jams + 1 if length < 0.01 else 0
        last = residual
    for i in range(m):
        multipliers[i] = rows[IMAGE, i]
    snap(sparse, root, _SNAP * extent, x, links[LINKS])
    return arrived


@kernel(
    void(SPARSE, reads(2), reads(3), reads(2), reads(3), reads(2), reads(2), writes(3), writes(3)),
    allocates=True,
)
def quadratic_paths(
    sparse: Sparse,
    shapes: Array,
    weights: Array,
    lambdas: Array,
    hessians: Array,
    linears: Array,
    floors: Array,
    coef: Array,
    multipliers: Array,
) -> None:
    """Fill each path from the largest λ down, starting from what it holds at that λ."""
    replications, points, p = coef.shape
    room, nodes, table = make_room(multipliers.shape[2], p), np.empty(DEPTH), np.empty((DEPTH, p))
    for r in range(replications):
        hessian, linear = hessians[r % len(hessians)], linears[r % len(linears)]
        own, grid, arrived = weights[r % len(weights)], lambdas[r % len(lambdas)], False
        floor, known = floors[r % len(floors)], 0
        for t in range(points - 1, -1, -1):
            x, held = coef[r, t], multipliers[r, t]
            if arrived:
                if not extrapolate(nodes, table, known, grid[t], room[2][_ROOT], x):
                    for j in range(p):
                        x[j] = coef[r, t + 1, j]
                for i in range(len(held)):
                    held[i] = multipliers[r, t + 1, i]
            arrived = minimise(sparse, shapes, own, grid[t], hessian, linear, floor, x, held, room)
            if not arrived or known == 0 or grid[t] != nodes[0]:
                known = remember(nodes, table, known, grid[t], x) * arrived
