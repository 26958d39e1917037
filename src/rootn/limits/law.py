"""The limit of √n(β̂_n(t) − β): the path u(t) = argmin W'v + ½v'Γv + t·J∞(v), W ~ N(0, Σ)."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rootn.arguments import Array, Mask, finite_array, instance, number, shown, whole
from rootn.designs import Design
from rootn.designs.design import labels
from rootn.errors import InvalidArgument, Unsupported
from rootn.estimators import L1, Contrast, Loss, Penalty, Squared
from rootn.estimators.constraints import Constraints, Polyhedron
from rootn.estimators.data import Moments, pick
from rootn.estimators.fits import Problem
from rootn.estimators.penalties import LimitPenalty
from rootn.estimators.penalties.vector import Pieces
from rootn.estimators.smooth.knots import Knots, lasso_knots
from rootn.estimators.solve import solve
from rootn.estimators.vetting import LIMIT, vetted
from rootn.limits.boundary import within
from rootn.limits.faces import settled
from rootn.limits.interval import checked_values
from rootn.limits.minimum import Minimum, minimum_of

#: Paths are solved in blocks of about this many numbers, so that only the result grows with them.
_BLOCK_NUMBERS = 2**19


@dataclass(frozen=True, eq=False)
class LimitLaw:
    """The law of the limit path. Γ is the Hessian of the mean loss, hence the ½.

    With an intercept, it is coordinate 0 of every array. If β is on the boundary of its
    constraints, the argmin is over their `cone`.
    """

    target: Array
    hessian: Array
    score_covariance: Array
    penalised: Mask
    limit_penalty: LimitPenalty = dataclasses.field(repr=False)
    penalty_scale: float = 1.0
    cone: Polyhedron | None = dataclasses.field(default=None, kw_only=True, repr=False)
    #: The coordinates' names, from a data frame or a formula. Otherwise it is empty.
    names: tuple[str, ...] = dataclasses.field(default=(), kw_only=True)

    @property
    def labels(self) -> tuple[str, ...]:
        """What messages call each coordinate."""
        return labels(self.names, len(self.target))

    @property
    def active(self) -> Mask:
        """Where β_j ≠ 0."""
        return np.asarray(self.target != 0)

    @property
    def drift(self) -> Array:
        """The slope of J∞ along the active coordinates: sgn β for the lasso."""
        return self.limit_penalty.drift

    @property
    def nulls(self) -> Mask:
        """The coordinates that J∞ or the cone can hold at 0."""
        nulls = self.penalised & ~self.active & (self.limit_penalty.weight > 0)
        return nulls | self.cone.rows.any(axis=0) if self.cone else nulls

    @cached_property
    def sd(self) -> Array:
        """The standard deviations of u(0), were there no cone."""
        spread = np.linalg.solve(self.hessian, np.linalg.cholesky(self.score_covariance))
        return np.asarray(np.linalg.norm(spread, axis=1))

    @property
    def piecewise_linear(self) -> bool:
        """Whether the path is a lasso's, with a drift."""
        return not self._joint and (self.limit_penalty.null == L1() or not self.nulls.any())

    @property
    def own_penalty(self) -> LimitPenalty:
        """J∞, as a function of the penalised coordinates alone."""
        return dataclasses.replace(self.limit_penalty, drift=self.drift[self.penalised])

    @property
    def pinned(self) -> Mask:
        """The coordinates that an infinite J∞ holds at 0, for every t > 0."""
        pinned, own = np.zeros_like(self.penalised), self.own_penalty
        if self._joint and (p := len(own.drift)):
            costs = own.piloted(np.ones(p)).total(np.eye(p), self.active[self.penalised])
            pinned[self.penalised] = costs == np.inf
        return pinned

    @property
    def _joint(self) -> bool:
        """Whether the limit needs the solver for penalties on the whole vector."""
        own = self.limit_penalty
        return bool(self.cone or (own.weight and not own.null.coordinatewise))

    def replace(
        self,
        *,
        penalty_scale: float | None = None,
        hessian: ArrayLike | None = None,
        score_covariance: ArrayLike | None = None,
        drift: ArrayLike | None = None,
    ) -> Self:
        """A neighbouring law, to claim instead. `penalty_scale` multiplies t."""
        law, p = self, len(self.target)
        if penalty_scale is not None:
            law = dataclasses.replace(law, penalty_scale=number("penalty_scale", penalty_scale))
        if hessian is not None:
            law = dataclasses.replace(law, hessian=_definite("hessian", hessian, p))
        if score_covariance is not None:
            covariance = _definite("score_covariance", score_covariance, p)
            law = dataclasses.replace(law, score_covariance=covariance)
        if drift is not None:
            slopes = finite_array("drift", drift, (p,))
            if slopes[
                ~self.penalised if self._joint else self.nulls | (not self.piecewise_linear)
            ].any():
                remedy = "Pass 0 where β is 0, and everywhere if the penalty is not convex"
                raise InvalidArgument("drift", f"is {shown(slopes)}", remedy)
            penalty = dataclasses.replace(self.limit_penalty, drift=slopes)
            law = dataclasses.replace(law, limit_penalty=penalty)
        return law

    def scores(self, size: int, rng: np.random.Generator) -> Array:
        """Draws of W."""
        factor = np.linalg.cholesky(self.score_covariance)
        return rng.standard_normal((size, len(self.target))) @ factor.T

    def sample(
        self, t: ArrayLike, size: int, rng: np.random.Generator | int | None = None
    ) -> Array:
        """Draws of the path, of shape (size, len(t), p)."""
        return self.path(self.scores(whole("size", size), np.random.default_rng(rng)), t)

    def path(self, score: ArrayLike, t: ArrayLike) -> Array:
        """u(t; W) for each row W of `score`, of shape (len(score), len(t), p)."""
        values, back = np.unique(checked_values(t), return_inverse=True)
        u = self.at(finite_array("score", score, (None, len(self.target))), values[None])
        return u if np.array_equal(back, np.arange(len(values))) else u[:, back]

    def at(self, score: Array, t: Array) -> Array:
        """`path` at rising t of shape (R or 1, T). An uncertified value is NaN."""
        p = len(self.target)
        block = max(_BLOCK_NUMBERS // (p * (2 * p + t.shape[1])), 1)
        u = np.empty((len(score), t.shape[1], p))
        for first in range(0, len(score), block):
            some = slice(first, first + block)
            u[some] = self._solved(score[some], pick(t, some))
        return u

    def _solved(self, score: Array, t: Array) -> Array:
        if self.piecewise_linear:
            knots = self.knots(score, float(t.max()) or 1.0)
            u = knots.evaluate(t)
            u[~knots.certified] = np.nan
            return u
        null, t = self.limit_penalty.null, t * self.penalty_scale
        if self._joint:
            whole = Pieces(self.own_penalty.pieces(self.active[self.penalised]))
            posed = self._contrast(score), Squared(), whole, t, self.penalised
            fits = solve(Problem(*posed, constraints=self.cone))
            return np.where(fits.certified[..., None], fits.coef, np.nan)
        shape = len(score), t.shape[1], len(self.target)
        if self.drift.any():  # it moves the score, so each t is a problem of its own
            score = (score[:, None] + t[..., None] * self.drift).reshape(-1, shape[2])
            t = np.broadcast_to(t, shape[:2]).reshape(-1, 1)
        fits = solve(Problem(self._contrast(score), Squared(), null, t * self._weight, self.nulls))
        return np.where(fits.reached[..., None], fits.coef, np.nan).reshape(shape)

    def knots(self, score: Array, upto: float) -> Knots:
        """The whole of a piecewise linear path, for t from 0 to `upto`."""
        factor, drift = self._weight * self.penalty_scale, self.drift / self._weight
        knots = lasso_knots(self._contrast(score), upto * factor, self.nulls, drift)
        return dataclasses.replace(knots, at=knots.at / factor)

    def unique_up_to(self) -> float:
        """The t up to which the limit's contrast is convex, so that its path cannot jump."""
        if self.piecewise_linear or self.limit_penalty.null.convex:
            return np.inf
        nulls = np.ix_(self.nulls, self.nulls)
        least = 1 / np.linalg.eigvalsh(np.linalg.inv(self.hessian)[nulls])[-1]
        null = self.limit_penalty.null
        coarse, fine = _sharpest_bend(null, 1e-6, 1_200), _sharpest_bend(null, 1e-8, 12_000)
        if fine > 2 * coarse:  # it bends without bound, at a corner or towards 0
            return 0.0
        return float(least / (coarse * self._weight * self.penalty_scale))

    def reach(self, distance: float) -> float:
        """A t by which the penalty has moved the path about `distance` standard deviations."""
        inverse = np.linalg.inv(self.hessian)
        if self.drift.any():
            return float(distance / np.max(np.abs(inverse @ self.drift) / self.sd))
        null = self.limit_penalty.null
        if not null.coordinatewise and (balance := self._balance()):
            return distance * balance
        cost = (null if null.coordinatewise else L1()).value(self.sd, self._weight)
        balance = self.sd**2 / np.diag(inverse) / cost
        nulls = self.nulls & self.penalised
        return float(distance * np.median(balance[nulls if nulls.any() else self.penalised]))

    def _balance(self) -> float:
        """The t at which J∞ typically costs as much as it can save, or 0 if it is never finite."""
        free = -self.scores(256, np.random.default_rng(0)) @ np.linalg.inv(self.hessian)
        own, v = self.own_penalty.piloted(free[:, self.penalised]), np.where(self.pinned, 0.0, free)
        cost = own.total(v[:, self.penalised], self.active[self.penalised])
        size = np.vecdot(v @ self.hessian, v) / len(self.target)
        return float(np.median(size[cost > 0] / cost[cost > 0])) if (cost > 0).any() else 0.0

    @property
    def _weight(self) -> float:
        return self.limit_penalty.weight or 1.0

    def _contrast(self, score: Array) -> Moments:
        return Moments(self.hessian[None] / 2, -score / 2)


def _sharpest_bend(null: Penalty, first: float, points: int) -> float:
    """The most that the slope falls for each unit of v, on a grid from `first` to its inverse."""
    v = np.r_[0, np.geomspace(first, 1 / first, points)]
    slopes = np.diff(null.value(v, 1.0)) / np.diff(v)
    falls = -np.diff(slopes) - 1e-11 * slopes[1:]
    return float(np.max(falls / np.diff(v[1:] + v[:-1]) * 2))


def limit_law(
    design: Design,
    *,
    loss: Loss | Contrast,
    penalty: Penalty | None,
    intercept: bool = False,
    constraints: Constraints = None,
) -> LimitLaw:
    """The limit of √n(β̂_n(t) − β) on this design. Raises `NoLimit` where there is none."""
    return law_at(*estimator_of(design, loss, penalty, intercept, constraints))


def estimator_of(
    design: Design,
    loss: Loss | Contrast,
    penalty: Penalty | None,
    intercept: bool,
    constraints: Constraints,
) -> tuple[Minimum, Penalty]:
    """The minimum that a user's arguments describe. No penalty is the lasso on no coordinates."""
    if penalty is not None:
        instance("penalty", penalty, Penalty, "L1(), or Penalty.from_function(j)")
    minimum = within(minimum_of(design, loss, intercept), constraints)
    penalised = minimum.contrast.penalised
    if penalty is None or not penalised.any():
        contrast = dataclasses.replace(minimum.contrast, penalised=penalised & False)
        return settled(dataclasses.replace(minimum, contrast=contrast), L1()), L1()
    vetted(penalty, width=(p := int(penalised.sum())))
    if minimum.constraints and not penalty.convex:
        raise Unsupported(f"{penalty} is not convex, and only convex penalties take constraints.")
    if penalty.adapts(p) and np.any(minimum.mean_score):
        raise Unsupported(f"The pilot of {penalty} breaks the constraints, so it has no J∞ here.")
    return settled(minimum, penalty), penalty


def law_at(minimum: Minimum, penalty: Penalty) -> LimitLaw:
    minimum.require_limit()
    vetted(penalty, LIMIT)
    penalised = minimum.contrast.penalised
    limit, drift = penalty.limit_at(minimum.target[penalised]), np.zeros(len(penalised))
    drift[penalised] = limit.drift
    limit = dataclasses.replace(limit, drift=drift)
    matrices = minimum.hessian, minimum.score_covariance
    return LimitLaw(
        minimum.target, *matrices, penalised, limit, cone=minimum.cone, names=minimum.names
    )


def _definite(name: str, value: ArrayLike, p: int) -> Array:
    matrix = finite_array(name, value, (p, p))
    scale = np.sqrt(np.abs(np.outer(np.diag(matrix), np.diag(matrix))))
    if np.any(abs(matrix - matrix.T) > 1e-9 * scale) or np.linalg.eigvalsh(matrix)[0] <= 0:
        raise InvalidArgument(name, f"is {shown(matrix)}", "Pass a symmetric, definite matrix")
    return matrix
