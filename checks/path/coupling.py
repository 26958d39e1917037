"""The distance between the estimator's path and the limit path driven by the same score."""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple, TypeAlias

import numpy as np

from rootn.arguments import Array
from rootn.checks.path.experiment import PathExperiment
from rootn.designs.samplers import Sample
from rootn.estimators import Squared
from rootn.estimators.data import Moments, Rows
from rootn.limits.interval import Interval
from rootn.limits.law import LimitLaw
from rootn.limits.matrices import relative_eigenvalues

#: The columns that a coupling gives: bounds on the sup distance, and the fits' own sup error.
LOWER, UPPER, ERROR = range(3)
#: Lower and upper bounds on each distance, and the path u_n, all of shape (R, T, p).
Bracket: TypeAlias = tuple[Array, Array, Array]


class Coupling(NamedTuple):
    """`coverage` says how it covers t, and `finest` is the least tolerance that it can meet."""

    figures: Callable[[Sample], Array]
    coverage: str
    finest: float


def coupling(experiment: PathExperiment, limit: LimitLaw, tolerance: float = 0.0) -> Coupling:
    """Given a `tolerance`, bounds on rows need only be close enough to say which side it is on."""
    t, sd, loss = experiment.t, experiment.law.sd, experiment.population.loss

    def by(bracket: Callable[[Sample], Bracket], coverage: str, finest: float = 0.0) -> Coupling:
        def figures(sample: Sample) -> Array:
            *bounds, u = bracket(sample)
            sups = [(bound / sd).max(axis=(1, 2)) for bound in bounds]
            return np.column_stack([*sups, experiment.sup_error(sample.n, u)])

        return Coupling(figures, coverage, finest)

    def at_points(sample: Sample) -> Bracket:
        u = experiment.fit(sample, points := experiment.points(17)[None])
        return (apart := np.abs(u - limit.at(sample.score, points))), apart, u

    if not isinstance(t, Interval):
        return by(at_points, f"finite-dimensional, at {len(t)} value{'s' * (len(t) > 1)}")
    if experiment.solver:  # The bounds between grid points hold for exact minimisers only.
        return by(at_points, "finite-dimensional, on a grid of 17")

    def among(*sets: Array) -> Array:
        return np.sort(np.clip(np.concatenate(sets, axis=1), t.low, t.high), axis=1)

    def at_knots(sample: Sample) -> Bracket:
        fitted, claimed = experiment.knots(sample, t.high), limit.knots(sample.score, t.high)
        points, certified = among(fitted.at, claimed.at), fitted.certified & claimed.certified
        u = np.where(certified[:, None, None], fitted.evaluate(points), np.nan)
        return (apart := np.abs(u - claimed.evaluate(points))), apart, u

    def by_convexity(sample: Sample, count: int = 33) -> Bracket:
        knots, grid = limit.knots(sample.score, t.high).at, experiment.points(count)
        u = experiment.fit(sample, points := among(knots, np.tile(grid, (len(knots), 1))))
        apart = np.abs(u - limit.at(sample.score, points))
        ends = np.maximum(apart[:, 1:], apart[:, :-1])
        return apart, ends + _sag(experiment, sample, points, u), u

    def coarse_first(sample: Sample, count: int) -> Array:
        figures = by(partial(by_convexity, count=count), "").figures(sample)
        unsure = np.flatnonzero((figures[:, LOWER] <= tolerance) & (figures[:, UPPER] > tolerance))
        if len(unsure):
            assert isinstance(sample.data, Rows)
            rest = Sample(sample.n, sample.data.select(unsure), sample.score[unsure])
            figures[unsure] = by(by_convexity, "").figures(rest)
        return figures

    def by_steps(sample: Sample) -> Bracket:
        points = experiment.points(65)[None]
        u, claimed = experiment.fit(sample, points), limit.at(sample.score, points)
        gaps = u - claimed, u[:, 1:] - claimed[:, :-1], u[:, :-1] - claimed[:, 1:]
        return np.abs(gaps[0]), np.abs(np.hstack(gaps)), u

    def scattered(sample: Sample) -> Bracket:
        """Convexity makes both paths equicontinuous, so convergence at a random t is uniform."""
        shifts = np.arange(1, len(sample.score) + 1)[:, None] * (5**0.5 - 1) / 2 % 1
        # The second end is just past the first, where an infinite J∞ makes the limit jump.
        shares = np.c_[(np.arange(16) + shifts) / 16, np.tile([0, 1e-12, 1], (len(shifts), 1))]
        u = experiment.fit(sample, points := among(t.low + (t.high - t.low) * shares))
        return (apart := np.abs(u - limit.at(sample.score, points))), apart, u

    if not experiment.separable and loss and loss.smooth and loss.convex:
        return by(scattered, "the ends and 16 points that vary by sample; convexity does the rest")
    if experiment.exact and limit.piecewise_linear:
        return by(at_knots, "exact, at the knots of both paths")
    if (
        loss
        and loss.smooth
        and loss.convex
        and experiment.penalty.convex
        and limit.piecewise_linear
    ):
        coverage = "33 points and the limit's knots, and a bound between"
        if tolerance and loss != Squared() and not experiment.sampler.constant_cost:
            # The bound falls with a cell's length. Grids are nested, so no distance is overlooked.
            for cells in 4, 8, 16:
                if cells * tolerance >= max(1, len(sd) / 5):
                    coverage = f"{cells + 1} or, where those leave a doubt, {coverage}"
                    return Coupling(partial(coarse_first, count=cells + 1), coverage, 0.0)
        return by(by_convexity, coverage)
    return by(by_steps, "65 points, and a bound between if no coordinate turns there", 0.25)


def _sag(experiment: PathExperiment, sample: Sample, t: Array, u: Array) -> Array:
    """How far each coordinate of u_n can be from its chord, on each cell of t.

    If the loss is at least as curved as H, comparing the objective at the chord with its
    minimum gives ‖u_n − chord‖²_H ≤ (Δt·|ΔJ_n| − ‖Δu‖²_H) / 4. The right side is 0 on a cell
    where the loss is quadratic and the path is straight.
    """
    law, root = experiment.law, np.sqrt(sample.n)
    penalty, factor = experiment.penalty_at(sample.n)
    u, steps = np.nan_to_num(u), np.nan_to_num(np.diff(u, axis=1))
    cost = sample.n * penalty.increment(law.target, u / root, factor) @ law.penalised

    inverse: Array = np.asarray(np.linalg.inv(law.hessian))
    if isinstance(sample.data, Moments):
        curvature, margin = 2 * sample.data.gram, np.full(len(u), np.inf)
    else:
        # H holds on an ellipsoid around the path, with a margin that the bound must stay within.
        rows, loss, centre = sample.data, experiment.population.loss, (u[:, 0] + u[:, -1]) / 2
        assert loss is not None
        spread = _norms(u - centre[:, None], law.hessian).max(axis=1)
        margin = 0.1 * (spread + np.max(law.sd / np.sqrt(np.diag(inverse))))
        eta = (rows.X @ (law.target + centre / root)[..., None])[..., 0]
        shift = _norms(rows.X, inverse) * (spread + margin)[:, None] / root
        places = [eta - shift, eta + shift] + [eta] * (not loss.peaked)
        curvature = rows.gram(reduce(np.minimum, (loss.curvature(rows.y, at) for at in places)))

    softest = relative_eigenvalues(curvature, law.hessian)[:, :1]
    excess = np.diff(t) * -np.diff(cost) - ((steps @ curvature) * steps).sum(axis=2)
    in_metric = np.sqrt(np.maximum(excess, 0) / np.maximum(softest, 1e-200)) / 2
    in_metric[in_metric > margin[:, None]] = 1e100
    return np.asarray(in_metric[..., None] * np.sqrt(np.diag(inverse)))


def _norms(v: Array, metric: Array) -> Array:
    return np.asarray(np.sqrt(((v @ metric) * v) @ np.ones(len(metric))))
