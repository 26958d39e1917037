"""Losses with a continuous derivative.

On a box, the contrast lies above its tangent plus the quadratic with each row's least curvature
there. That quadratic is minimised with the true penalty, so the bound's error is cubic in the
box's width, and a large sample closes in one node.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from rootn.arguments import Array, Mask
from rootn.estimators.data import Moments, pick
from rootn.estimators.fits import Index, Problem, predict
from rootn.estimators.losses import Squared
from rootn.estimators.nonconvex.bases import correlations
from rootn.estimators.nonconvex.landscape import Landscape, Point
from rootn.estimators.nonconvex.search import Bounds, Boxes, search
from rootn.estimators.nonconvex.shapes import convex_rest, is_steep, shape, total
from rootn.estimators.nonconvex.squares import minimise
from rootn.estimators.solve import solve

#: Finds boxes that hold every fit as good as the given ones, which it may improve in place.
Enclose: TypeAlias = Callable[[Landscape, Array, Array], tuple[Array, Array]]

ITERATIONS = 200
#: The compiled search takes a smaller coefficient for 0.
ZERO = 1e-150


def fits(enclose: Enclose, problem: Problem) -> Array:
    """Global minimisers on independent columns, and NaN where the search did not close."""
    count, steps, p = problem.shape
    start = np.zeros((1, p)) if problem.start is None else problem.start
    plain = _Model(replace(problem, lambdas=np.zeros((count, 1))), start)
    anchor = plain.descend(np.arange(count), plain.anchor)[0]
    model, owner = _Model(problem, anchor), np.arange(count * steps)
    local, least = model.descend(owner, anchor[owner // steps])
    best = local.copy()
    low, high = enclose(model, best, least)
    bounded = np.flatnonzero(np.isfinite(high - low).all(axis=1))
    roots = Boxes(owner, low, high, np.clip(best, low, high)).only(bounded)
    closed = search(model.relax, roots, best, least, model.eta.shape[1])
    moved = np.flatnonzero(closed & (best != local).any(axis=1))
    if len(moved):
        best[moved] = model.descend(moved, best[moved])[0]
    best[~closed] = np.nan
    return best.reshape(count, steps, p)


def least_hessian(land: Landscape, at: Point, offset: Array, radius: Array) -> Array:
    """A matrix below the Hessian all over the box whose middle is `offset` from the point."""
    middle, reach = at.eta + predict(at.rows.X, offset), predict(np.abs(at.rows.X), radius)
    return at.rows.gram(land.loss.least_curvature(at.rows.y, middle - reach, middle + reach))


def _plus(hessian: Array, diagonal: Array) -> Array:
    return hessian + diagonal[:, None] * np.eye(diagonal.shape[1])


class _Model(Landscape):
    def __init__(self, problem: Problem, anchor: Array) -> None:
        super().__init__(problem, anchor)
        correlation, self.scale = correlations(problem)
        typical = np.vecdot(self.rows.weights, np.abs(self.terms[2]))
        self.typical = np.where(typical, typical, 1)
        self.flat = 1e-6 * np.linalg.eigvalsh(correlation)[:, 0] * self.typical

    def _lift(self, owner: Index, hessian: Array, bend: Array) -> Array:
        """A diagonal that, added with `bend`, makes each matrix safely positive definite."""
        r = owner // self.steps
        scale = pick(self.scale, r)
        # A vast bend would hide the least eigenvalue in rounding, and less of it is safe.
        hessian = _plus(hessian, np.minimum(bend, 1e4 * self.typical[r, None] * scale**2))
        scaled = hessian / scale[:, :, None] / scale[:, None, :]
        if self.loss.convex:  # A lift is then rare, and a factor costs far less than a spectrum.
            safe = self.flat[r, None] + 1e-11 * np.einsum("rjj->r", scaled)[:, None]
            with suppress(np.linalg.LinAlgError):
                np.linalg.cholesky(scaled - safe[:, None] * np.eye(scale.shape[1]))
                return np.zeros(bend.shape)
        values = np.linalg.eigvalsh(np.nan_to_num(scaled))
        lift = np.maximum(self.flat[r] + 1e-11 * np.abs(values).max(axis=1) - values[:, 0], 0)
        return np.asarray(lift[:, None] * scale**2)

    def _rest(self, owner: Index, size: Array) -> list[Array]:
        parts = convex_rest(self.problem.penalty, self.lambdas[owner, None], size)
        return [part * self.problem.penalised for part in parts]

    def _definite(self, boxes: Boxes, hessian: Array, bend: Array) -> Array:
        """The lift of a Newton step."""
        lift = self._lift(boxes.owner, hessian, bend)
        if (held := 1e3 * lift * (np.abs(boxes.point) < ZERO) * self.problem.penalised).any():
            # Zeros take the lift where they can, which leaves true Newton steps on the support.
            lift = held + self._lift(boxes.owner, hessian, bend + held)
        return lift

    def _minimise(self, boxes: Boxes, gradient: Array, hessian: Array) -> tuple[Array, Array]:
        """The minimiser and minimum of a quadratic about each point plus the penalty's shape."""
        owner, low, high, point = boxes
        shapes = shape(self.problem.penalty, self.lambdas[owner, None])
        box = np.stack([low, high], axis=1)
        coef, minima = minimise(hessian, gradient, point, box, shapes, self.problem.penalised)
        return coef[:, 0], minima[:, 0]

    def _unconfined(self, boxes: Boxes, gradient: Array, hessian: Array) -> Array:
        """The minimiser in all of space of a quadratic about each point plus a convex penalty."""
        model = Moments.about(boxes.point, gradient, hessian)
        rest = self.problem.penalty, self.lambdas[boxes.owner, None], self.problem.penalised
        return solve(Problem(model, Squared(), *rest)).coef[:, 0]

    def _step(self, boxes: Boxes, gradient: Array, hessian: Array) -> tuple[Array, Array, Mask]:
        """Newton's trial points, their modelled objectives, and where the model can be believed."""
        owner, point = boxes.owner, boxes.point
        rest, slope, bend = self._rest(owner, np.abs(point))
        bent = _plus(hessian, bend + self._definite(boxes, hessian, bend))
        trial, model = self._minimise(boxes, gradient + np.sign(point) * slope, bent)
        model += rest.sum(axis=1)
        missed = self._rest(owner, np.abs(trial))[1] * np.sign(trial)
        missed -= slope * np.sign(point) + bend * (trial - point)
        settled = np.asarray((np.abs(missed) <= 1e-12 * slope).all(axis=1))
        if is_steep(self.problem.penalty):
            # Over a good part of its distance to 0, such a penalty is nothing like a quadratic.
            near = np.abs(trial - point) < np.abs(point) / 5
            if len(k := np.flatnonzero((~near & self.problem.penalised).any(axis=1))):
                trial[k], model[k], settled[k] = self._leap(boxes.only(k), gradient[k], hessian[k])
        return trial, model, settled

    def _leap(self, boxes: Boxes, gradient: Array, hessian: Array) -> tuple[Array, Array, Mask]:
        """A step like Newton's whose model has the convex penalty itself."""
        owner, _, high, point = boxes
        lift = self._definite(boxes, hessian, np.zeros(point.shape))
        hessian = _plus(hessian, lift)
        trial = self._unconfined(boxes, gradient, hessian)
        excess = np.fmax.reduce(np.abs(trial - point) / (high - point), axis=1, keepdims=True)
        trial = np.where(excess > 1, point + (trial - point) / excess, trial)
        step = trial - point
        model = np.vecdot(gradient + np.vecdot(hessian, step[:, None]) / 2, step)
        model += total(self.problem.penalty, self.lambdas[owner], trial, self.problem.penalised)
        scale = pick(self.scale, owner // self.steps)
        rounding = 1e-14 * np.abs(point * scale).max(axis=1, keepdims=True) * scale
        return trial, model, np.asarray((np.abs(lift * step) <= rounding).all(axis=1))

    def _tangent(self, boxes: Boxes, gradient: Array, hessian: Array) -> tuple[Array, Array, Array]:
        """Where to touch the penalty's convex rest from below, and its value and slope there."""
        owner, low, high, point = boxes
        if not is_steep(self.problem.penalty):
            rest, slope, _ = self._rest(owner, np.abs(point))
            return point, rest, np.sign(point) * slope
        # Near 0 any other tangent errs by more than the contrast rises, however small the box.
        lift = self._lift(owner, hessian, np.zeros(point.shape))
        gradient, hessian = gradient - lift * ((low + high) / 2 - point), _plus(hessian, lift)
        touch = np.clip(self._unconfined(boxes, gradient, hessian), low, high)
        rest, slope, _ = self._rest(owner, np.abs(touch))
        pull = -gradient - np.vecdot(hessian, (touch - point)[:, None])
        return touch, rest, np.where(touch, np.sign(touch) * slope, np.clip(pull, -slope, slope))

    def descend(self, owner: Index, coef: Array) -> tuple[Array, Array]:
        """Newton's method in a trust region, and the objectives that it reaches.

        Each step is the global minimiser of its model, so it can leave a poor support.
        """
        coef, live = coef.copy(), np.arange(len(owner))
        trial, value, radius = coef.copy(), np.full(len(owner), np.inf), np.full(len(owner), np.inf)
        gradient, hessian = np.zeros(coef.shape), np.zeros((*coef.shape, coef.shape[1]))
        contrast, slack = np.zeros(len(owner)), np.zeros(len(owner))
        neared = np.zeros(len(owner), dtype=np.bool_)
        scale = np.broadcast_to(pick(self.scale, owner // self.steps), coef.shape)
        for iteration in range(ITERATIONS):
            at = self.at(owner[live], trial)
            good = at.value <= value[live] + slack[live]
            if iteration:
                length = np.abs((trial - coef[live]) * scale[live]).max(axis=1)
                radius[live] = np.where(good, np.maximum(radius[live], 2 * length), length / 4)
            took = live[good]
            coef[took], value[took], slack[took] = trial[good], at.value[good], at.slack[good]
            contrast[took], gradient[took] = at.contrast[good], at.gradient[good]
            hessian[took] = at.rows.gram(at.curvature)[good]

            point, reach = coef[live], radius[live, None] / scale[live]
            boxes = Boxes(owner[live], point - reach, point + reach, point)
            trial, model, settled = self._step(boxes, gradient[live], hessian[live])
            gain = value[live] - contrast[live] - model
            # A step that only just counts as short can leave more gradient than rounding does.
            close = gain <= slack[live] * np.where(neared[live], 1, 1e-3)
            neared[live] = gain <= slack[live]
            # A step too short to test still takes the fit to rounding. A long one that gains
            # nothing would only leap to a tied minimum.
            step = trial - point
            square = np.vecdot(step, (hessian[live] @ step[:, :, None])[:, :, 0])
            last = close & settled & (square <= 1e3 * slack[live])
            coef[live[last]] = trial[last]
            going = ~(close & settled) & np.isfinite(model)
            live, trial = live[going], trial[going]
            if not len(live):
                break
        return coef, value

    def relax(self, boxes: Boxes) -> Bounds:
        owner, low, high, point = boxes
        at, middle, radius = self.at(owner, point), (low + high) / 2, (high - low) / 2
        near, far = np.abs(np.clip(0, low, high)), np.maximum(-low, high)
        bend = np.minimum(self._rest(owner, near)[2], self._rest(owner, far)[2])
        hessian = least_hessian(self, at, middle - point, radius)
        touch, rest, slope = self._tangent(boxes, at.gradient, hessian)
        # What is added to make the quadratic convex is taken back through its chord.
        lift, away = self._lift(owner, hessian, bend), point - touch
        gradient = at.gradient + slope + bend * away - lift * (middle - point)
        minimiser, model = self._minimise(boxes, gradient, _plus(hessian, bend + lift))
        model += (rest + away * (slope + bend * away / 2)).sum(axis=1)
        lower = at.contrast + model + np.vecdot(lift, (low - point) * (high - point)) / 2
        # A point that overflows says nothing of its box.
        known = np.isfinite(lower)
        lower[~known], minimiser[~known] = -np.inf, middle[~known]
        axis = np.argmax(radius * pick(self.scale, owner // self.steps), axis=1)
        cut = middle[np.arange(len(axis)), axis]
        slack = np.nan_to_num(at.slack, posinf=0)
        return Bounds(lower, slack, point, at.value, minimiser, axis, cut)
