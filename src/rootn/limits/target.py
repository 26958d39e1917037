"""Where a mean contrast is least."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rootn.arguments import Array, Mask, shown
from rootn.designs.design import Design, labels
from rootn.errors import NoLimit
from rootn.estimators import L1
from rootn.estimators.certificates.existence import separable
from rootn.estimators.fits import Problem
from rootn.estimators.losses import TwoSlopes
from rootn.estimators.multistart.starts import Search
from rootn.estimators.solve import solve
from rootn.limits.integrals import Integrals
from rootn.limits.matrices import is_definite, relative_gap
from rootn.limits.mean import MeanContrast
from rootn.limits.pilot import Pilot

#: In scales: differences need this much room around a minimum, and one this far from its start is
#: running away.
_ROOM, _FAR = 2e-2, 1e6


class NotFound(NoLimit):
    """There may be a minimum, but it has no limit that can be computed here."""


class Target(NamedTuple):
    beta: Array
    error: Array
    #: What sampling adds to that, if the rule is a sample.
    noise: Array
    #: Other minimisers that tie with it.
    rivals: tuple[Array, ...]
    notes: tuple[str, ...]


def locate(design: Design, pilot: Pilot, fine: MeanContrast, coarse: MeanContrast) -> Target:
    """The lowest minimum. Raises NoLimit if there is none, and NotFound if none was reached.

    Near the edge of the parameter space, it shortens the scales of the two rules' contrast.
    """
    contrast, start, scale = pilot.contrast, pilot.contrast.start, pilot.contrast.scale

    def slope_error(phi: Array) -> Array:
        return fine.slope_rounding(phi) + np.abs(fine.slope(phi) - coarse.slope(phi))

    # The generating β is kept as it is when it is the target, tiny coordinates and all.
    named = isinstance(fine, Integrals) and design.beta is not None
    minima = [start] * bool(named and np.all(slope_error(start) >= np.abs(fine.slope(start))))
    convex = contrast.loss is not None and contrast.loss.convex
    none = np.zeros(len(start))
    if convex and minima:
        return Target(start, none, none, (), ())
    starts = [start] if convex else fine.onto(pilot.minima)
    if contrast.loss is None and fine.rows:
        starts = [_off_the_edge(fine, phi) for phi in starts]
        contrast.check(fine.rows.X[0], fine.rows.y[0], starts[0])
    minima += [_minimiser(design, pilot, fine, phi) for phi in starts]

    rises, checks = (np.array([m.rise(phi, minima[0]) for phi in minima]) for m in (fine, coarse))
    size = fine.weights @ np.abs(fine.values(minima[0]))
    doubt = (
        10 * np.abs(rises - checks).max() + (1e-11 if fine.smooth or fine.exact else 3e-4) * size
    )
    beta, *tied = (
        phi
        for phi, rise in zip(minima, rises, strict=True)
        if rise <= min(rises) + doubt + fine.rise_noise(phi, minima[rises.argmin()])
    )
    apart = 1e-3 if fine.smooth else 0.3
    rivals = tuple(phi for phi in tied if contrast.distance(phi - beta) > apart)
    if beta is start:
        return Target(start, none, none, rivals, ())
    notes = [_not_the_minimum(fine, start)] if minima[0] is start else []
    if contrast.loss is None:
        _keep_inside(design, fine, beta)
        coarse.contrast = contrast = fine.contrast
        pilot, scale = replace(pilot, contrast=contrast), contrast.scale

    hessian = fine.hessian(beta)
    inverse = np.linalg.inv(hessian) if is_definite(hessian) else None
    if isinstance(fine, Integrals):
        left = slope_error(beta) + np.abs(fine.slope(beta))
        error = np.zeros(len(beta)) if inverse is None else np.abs(inverse) @ left
    else:
        # The other rule starts apart, or a flat minimum would seem to be known exactly.
        again = (
            beta
            if fine.exact or coarse is fine
            else _minimiser(design, pilot, coarse, beta + 0.02 * scale)
        )
        floor = (
            max(1e-9, 1e5 * contrast.blur) if fine.smooth or fine.exact else 1e-3 * fine.steps[-1]
        )
        error = (contrast.distance(again - beta) + floor) * np.abs(contrast.axes).max(axis=0)

    noise = 0 * error if inverse is None else fine.target_noise(beta, np.asarray(inverse))

    # J∞ is discontinuous at β_j = 0, so rounding must not decide which side we are on.
    if (tiny := np.abs(beta) < 10 * error + noise).any():
        ways = (np.eye(len(beta)) if inverse is None else inverse)[:, tiny]
        snapped = np.where(tiny, 0.0, beta - ways @ np.linalg.solve(ways[tiny], beta[tiny]))
        # Twice what the move should cost: more shows that Γ, and so the error, means nothing.
        cost = 0.0 if inverse is None else (snapped - beta) @ hessian @ (snapped - beta)
        if fine.rise(snapped, beta) <= cost + doubt + fine.rise_noise(snapped, beta):
            where = ", ".join(np.array(_labels(design, beta))[tiny])
            kind = "sampling" if noise.any() else "numerical"
            note = f"The target is within {kind} error of 0 at [{where}], and is set to 0."
            beta, notes = snapped, [*notes, note]
    return Target(beta, error, noise, rivals, tuple(notes))


@np.errstate(all="ignore")
def _minimiser(design: Design, pilot: Pilot, mean: MeanContrast, start: Array) -> Array:
    """A certified fit if the nodes are rows and the loss has a solver, and else a descent."""
    contrast, rows, loss = pilot.contrast, mean.rows, pilot.contrast.loss
    nothing = L1(), np.zeros((1, 1)), np.zeros(len(start), np.bool_)
    if rows and loss and loss.convex and (loss.smooth or isinstance(loss, TwoSlopes)):
        fits = solve(Problem(rows, loss, *nothing))
        # A slope found by differences is within its error of 0 some way short of infinity.
        doubted = loss.measured or not fits.certified.all()
        escapes = doubted and separable(loss, rows.X[0], rows.y[0])
    else:
        if not is_definite(hessian := mean.secant(start, 0.2, 1)):
            hessian = mean.metric
        precision = np.abs(contrast.axes).max(axis=0) * (
            max(1e-10, 1e5 * contrast.blur) if mean.smooth else 1e-3 if pilot.rough else 1e-6
        )
        search = Search(
            start[None, None], hessian[None], contrast.scale / 8, precision, pilot.rough
        )
        fits = search.fits(mean, 1, *nothing)
        escapes = not contrast.distance(fits.coef[0, 0] - contrast.start) < _FAR
    phi: Array = fits.coef[0, 0]
    if escapes:
        problem = f"({design}) gives {contrast} no minimum: it falls for ever"
        raise NoLimit("design", problem, "Check the contrast's sign, and for separated classes")
    if not fits.reached.all():
        _keep_inside(design, mean, phi)
        problem = f"({design}) gives {contrast} a mean whose minimum the search did not reach"
        raise NotFound("design", problem, "Write it as a Contrast, with a start near the minimum")
    return _polished(mean, phi) if isinstance(mean, Integrals) else phi


def _polished(mean: MeanContrast, phi: Array) -> Array:
    """Newton's steps, for as long as they shorten: slopes outlast the last digit of a value."""
    if not is_definite(hessian := mean.hessian(phi), mean.metric):
        return phi
    best, least = phi, np.inf
    for _ in range(20):
        step = np.linalg.solve(hessian, slope := mean.slope(phi))
        if not step @ slope < least / 2:
            break
        best, least, phi = phi, float(step @ slope), phi - step
    return best


def _room(mean: MeanContrast, phi: Array, scale: Array) -> Mask:
    """For each coordinate, whether differences have room below φ, and whether they have above."""
    moves = _ROOM * np.diag(scale)
    return np.array(
        [[np.isfinite(mean.values(phi + side * v)).all() for v in moves] for side in (-1, 1)]
    )


def _off_the_edge(mean: MeanContrast, phi: Array) -> Array:
    """A pilot's minimum may be on the edge of the parameter space, where no descent can start.

    The move is short of the room, so that a descent that goes nowhere is still seen to be near it.
    """
    below, above = _room(mean, phi, scale := mean.contrast.scale)
    return np.asarray(phi + _ROOM / 2 * scale * (1.0 * above - below))


def _keep_inside(design: Design, mean: MeanContrast, phi: Array) -> None:
    """Shorten the contrast's scales until it can be expanded on every side of β.

    Shorter ones than these would lose its curvature in rounding, or among the nodes of a corner.
    """
    wide = mean.contrast
    if (inside := _room(mean, phi, wide.scale).all(axis=0)).all():
        return
    for share in (0.1, 0.01) * mean.smooth:
        mean.contrast = short = replace(wide, scale=wide.scale * np.where(inside, 1, share))
        if _room(mean, phi, short.scale).all():
            hessian = mean.hessian(phi)
            curved = relative_gap(mean.secant(phi, mean.steps[-1], 0), hessian) < 0.01
            # A descent that runs into the edge also comes to rest, but on a slope.
            if curved and short.distance(np.linalg.inv(hessian) @ mean.slope(phi)) < 1e-4:
                return
            break
    problem = (
        f"({design}) puts β on the boundary of the set where {wide} is finite, or too near it to "
        f"tell, in coordinate {_labels(design, phi)[inside.argmin()]} near {shown(phi.round(3))}"
    )
    raise NotFound("design", problem, "Make it finite on every side of its minimum")


def _labels(design: Design, phi: Array) -> tuple[str, ...]:
    return labels(design.names_of(len(phi)), len(phi))


def _not_the_minimum(mean: MeanContrast, beta: Array) -> str:
    bend = np.trace(np.linalg.solve(mean.metric, mean.hessian(beta)))
    return f"The generating β is {'no minimum' if bend < 0 else 'only a local minimum'}."
