"""Losses with a continuous derivative.

On a box, the contrast lies above its tangent plus the quadratic with each row's least curvature
there. That quadratic is minimised with the true penalty, so the bound's error is cubic in the
box's width, and a large sample closes in one node.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from rootn.arguments import Array, Mask
from rootn.estimators.fits import Problem
from rootn.estimators.nonconvex.bases import correlations
from rootn.estimators.nonconvex.batches import Index, extent, pick, predict
from rootn.estimators.nonconvex.landscape import Landscape, Point
from rootn.estimators.nonconvex.search import Bounds, Boxes, search
from rootn.estimators.nonconvex.shapes import convex_rest, shape
from rootn.estimators.nonconvex.squares import minimise

#: Finds boxes that hold every fit as good as the given ones, which it may improve in place.
Enclose: TypeAlias = Callable[[Landscape, Array, Array], tuple[Array, Array]]

ITERATIONS = 200


def fits(enclose: Enclose, problem: Problem) -> Array:
    """Global minimisers on independent columns, and NaN where the search did not close."""
    count, steps, p = extent(problem)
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


class _Model(Landscape):
    def __init__(self, problem: Problem, anchor: Array) -> None:
        super().__init__(problem, anchor)
        correlation, self.scale = correlations(problem)
        typical = np.vecdot(self.rows.weights, np.abs(self.terms[2]))
        self.flat = 1e-6 * np.linalg.eigvalsh(correlation)[:, 0] * np.where(typical, typical, 1)

    def _lift(self, owner: Index, hessian: Array) -> Array:
        """A diagonal whose addition makes each matrix safely positive definite."""
        r = owner // self.steps
        scale = pick(self.scale, r)
        values = np.linalg.eigvalsh(np.nan_to_num(hessian / scale[:, :, None] / scale[:, None, :]))
        lift = np.maximum(self.flat[r] + 1e-11 * np.abs(values).max(axis=1) - values[:, 0], 0)
        return np.asarray(lift[:, None] * scale**2)

    def _rest(self, owner: Index, size: Array) -> list[Array]:
        parts = convex_rest(self.problem.penalty, self.lambdas[owner, None], size)
        return [part * self.problem.penalised for part in parts]

    def _minimise(
        self, boxes: Boxes, gradient: Array, hessian: Array, diagonal: Array
    ) -> tuple[Array, Array]:
        """The minimiser of a quadratic about each box's point plus the penalty, and the minimum."""
        owner, low, high, point = boxes
        rest, slope, _ = self._rest(owner, np.abs(point))
        coef, minima = minimise(
            hessian + diagonal[:, None] * np.eye(point.shape[1]),
            gradient + np.sign(point) * slope,
            point,
            np.stack([low, high], axis=1),
            shape(self.problem.penalty, self.lambdas[owner, None]),
            self.problem.penalised,
        )
        return coef[:, 0], minima[:, 0] + rest.sum(axis=1)

    def _step(self, boxes: Boxes, gradient: Array, hessian: Array) -> tuple[Array, Array, Mask]:
        """Newton's trial points, their modelled objectives, and where the model can be believed."""
        size = np.abs(boxes.point)
        _, slope, bend = self._rest(boxes.owner, size)

        def solved(bend: Array) -> tuple[Array, Array]:
            bent = hessian + bend[:, None] * np.eye(size.shape[1])
            lift = self._lift(boxes.owner, bent)
            if (held := 1e3 * lift * (size == 0) * self.problem.penalised).any():
                # Zeros take the lift where they can, which leaves true Newton steps on the support.
                lift = held + self._lift(boxes.owner, bent + held[:, None] * np.eye(size.shape[1]))
            return self._minimise(boxes, gradient, bent, lift)

        trial, model = solved(bend)
        # The slope of |φ|^γ with γ < 2 is so steep near 0 that only a secant does not overshoot.
        if (across := (trial * boxes.point < 0) & (bend * size < 0.999 * slope)).any():
            trial, model = solved(np.where(across, slope / size, bend))
        missed = self._rest(boxes.owner, np.abs(trial))[1] * np.sign(trial)
        missed -= slope * np.sign(boxes.point) + bend * (trial - boxes.point)
        return trial, model, np.asarray((np.abs(missed) <= 1e-12 * slope).all(axis=1))

    def descend(self, owner: Index, coef: Array) -> tuple[Array, Array]:
        """Newton's method in a trust region, and the objectives that it reaches.

        Each step is the global minimiser of its model, so it can leave a poor support.
        """
        coef, live = coef.copy(), np.arange(len(owner))
        trial, value, radius = coef.copy(), np.full(len(owner), np.inf), np.full(len(owner), np.inf)
        gradient, hessian = np.zeros(coef.shape), np.zeros((*coef.shape, coef.shape[1]))
        contrast, slack = np.zeros(len(owner)), np.zeros(len(owner))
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
            close = value[live] - contrast[live] - model <= slack[live]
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
        hessian = hessian + bend[:, None] * np.eye(point.shape[1])
        # What is added to make the quadratic convex is taken back through its chord.
        lift = self._lift(owner, hessian)
        minimiser, model = self._minimise(
            boxes, at.gradient - lift * (middle - point), hessian, lift
        )
        lower = at.contrast + model + np.vecdot(lift, (low - point) * (high - point)) / 2
        # A point that overflows says nothing of its box.
        known = np.isfinite(lower)
        lower, minimiser = (
            np.where(known, lower, -np.inf),
            np.where(known[:, None], minimiser, middle),
        )
        axis = np.argmax(radius * pick(self.scale, owner // self.steps), axis=1)
        cut = middle[np.arange(len(axis)), axis]
        return Bounds(
            lower, np.nan_to_num(at.slack, posinf=0), point, at.value, minimiser, axis, cut
        )
