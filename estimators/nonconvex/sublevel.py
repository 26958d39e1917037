"""Boxes that hold every fit as good as a given one, when the loss is convex."""

from dataclasses import replace

import numpy as np

from rootn.arguments import Array
from rootn.estimators.fits import Index, Problem
from rootn.estimators.nonconvex.curved import least_hessian
from rootn.estimators.nonconvex.landscape import Landscape
from rootn.estimators.penalties import L1, Power
from rootn.estimators.solve import solve


def enclose(land: Landscape, best: Array, least: Array) -> tuple[Array, Array]:
    """Lower and upper bounds on each fit. They are infinite where none could be shown."""
    fits = np.arange(len(least))

    def unbounded() -> Index:
        return fits[~np.isfinite(radius).all(axis=1) & np.isfinite(least)]

    # One box serves all of a replication's λ's unless the sample is small.
    radius = by_curvature(land, fits[:: land.steps], least.reshape(-1, land.steps), 1.5)
    for room in 1.5, 4, 40:
        if len(wide := unbounded()):
            radius[wide] = by_curvature(land, wide, least[wide, None], room)
    centre = land.anchor[fits // land.steps]
    low, high = centre - radius, centre + radius
    if len(wide := unbounded()):
        low[wide], high[wide] = _by_linear_terms(land, wide, best[wide], least[wide])
    return low, high


def _inverse_diagonal(hessian: Array, vector: Array) -> tuple[Array, Array]:
    """The roots of the diagonal of H⁻¹ and of v'H⁻¹v. They are NaN unless H is definite."""
    scale = np.sqrt(np.diagonal(hessian, axis1=1, axis2=2))
    values, vectors = np.linalg.eigh(np.nan_to_num(hessian / scale[:, :, None] / scale[:, None]))
    root = vectors / np.sqrt(np.where(values > 1e-13, values, np.nan))[:, None] / scale[:, :, None]
    return np.linalg.norm(root, axis=2), np.linalg.norm((vector[:, None] @ root)[:, 0], axis=1)


def by_curvature(land: Landscape, owner: Index, least: Array, room: float) -> Array:
    """Radii about the anchor, where a quadratic minorant passes the level within its own box."""
    r = owner // land.steps
    at, level = land.at(owner, land.anchor[r]), np.maximum(least, 0) + land.rounding[r, None]

    def ellipsoid(hessian: Array) -> Array:
        spread, pull = _inverse_diagonal(hessian, at.gradient)
        reach = pull[:, None] + np.sqrt(pull[:, None] ** 2 + 2 * level)
        return np.asarray(reach[:, :, None] * spread[:, None])

    box = room * ellipsoid(at.rows.gram(at.curvature)).max(axis=1)
    radius = 1.01 * ellipsoid(least_hessian(land, at, 0 * box, box))
    inside = (radius <= box[:, None]).all(axis=2, keepdims=True)
    return np.where(inside, radius, np.inf).reshape(least.size, -1)


def _by_linear_terms(
    land: Landscape, owner: Index, best: Array, level: Array
) -> tuple[Array, Array]:
    """If q minimises a convex minorant G less sφ_j, then φ_j ≤ q_j + (level − G(q))/s."""
    problem, p, r = land.problem, best.shape[1], owner // land.steps
    ends, chord = np.full((2, *best.shape), np.inf), np.zeros(len(owner))
    if isinstance(problem.penalty, Power):
        # A bridge bounds its own coordinates, and lies above its chord within that bound.
        room = level - land.floor()[r]
        bound = 1.01 * (room / land.lambdas[owner]) ** (1 / problem.penalty.gamma)
        chord = np.nan_to_num(problem.penalty.value(bound, land.lambdas[owner]) / bound, posinf=0)
        ends[:, :, problem.penalised] = bound[:, None]
    at = land.at(owner, best)
    pulls = replace(at.rows, X=np.abs(at.rows.X)).average(np.abs(at.derivative))
    # Where the fit leaves no residual, the level sets the scale of a useful linear term.
    pulls += np.sqrt(np.abs(level)[:, None] * np.diagonal(at.rows.gram(at.curvature), 0, 1, 2))
    for side, j in np.ndindex(2, p):
        sign, todo = 2 * side - 1, np.arange(len(owner))
        for share in 0.25 ** np.arange(1, 9):
            pull, lam = share * pulls[todo, j], chord[todo, None]
            shifted = land.rows.select(r[todo]).plus(-sign * np.outer(pull, np.eye(p)[j]))
            fits = solve(Problem(shifted, land.loss, L1(), lam, problem.penalised, best[todo]))
            q, found = fits.coef[:, 0], fits.certified[:, 0] & (pull > 0)
            minorant = land.at(owner[todo], q).contrast
            minorant += chord[todo] * np.abs(q[:, problem.penalised]).sum(axis=1)
            end = sign * q[:, j] + (level[todo] - minorant) / pull
            ends[side, todo, j] = np.fmin(ends[side, todo, j], np.where(found, end, np.inf))
            if not len(todo := todo[~found]):
                break
    # A margin keeps the minimiser off the walls.
    margin = 0.01 * (ends[0] + ends[1])
    return -ends[0] - margin, ends[1] + margin
