"""One design, contrast and penalty, set up to be replicated along a ladder of sample sizes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import inf
from typing import NotRequired, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from rootn.arguments import Array, known_options, number
from rootn.checks.engine.experiment import Experiment, Replications, checked_jobs, checked_ladder
from rootn.checks.engine.seeds import Stream, stream_for
from rootn.checks.path.defaults import (
    default_ladder,
    default_t,
    has_short_ladder,
    rounding,
    sign_sizes,
    stretch,
)
from rootn.checks.solver.external import ExternalSolver, Inapplicable, external_solver
from rootn.designs import Design
from rootn.designs.samplers import RowsSampler, Sample, Sampler, cheapest_sampler
from rootn.designs.samplers.band import BandSample
from rootn.designs.samplers.counts import CountsSampler
from rootn.errors import InvalidArgument, Unsupported
from rootn.estimators import L1, Contrast, Loss, Penalty, Squared
from rootn.estimators.constraints import Constraints
from rootn.estimators.data import Data, Moments, Rows
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.multistart import search
from rootn.estimators.multistart.starts import Search
from rootn.estimators.multistart.surfaces import OnRows
from rootn.estimators.smooth.knots import Knots, lasso_knots
from rootn.estimators.solve import is_searched, solve
from rootn.evidence import Evidence
from rootn.limits.interval import Interval, Weights, checked_weights
from rootn.limits.law import LimitLaw, estimator_of, law_at
from rootn.limits.minimum import Minimum

_BLOCK_NUMBERS = 2e6
#: The most numbers to draw for a figure that no verdict rests on.
_FIGURE_NUMBERS = 6e7


class Plan(TypedDict, total=False):
    """How a path check is run."""

    #: An interval or finitely many values. By default, a range that scales with the score's sd.
    t: Interval | ArrayLike | None
    #: λ_n, so that the penalty's weight is t·λ_n. By default, the theorems' own.
    weight: Callable[[int], float] | None
    #: The ladder of sample sizes. By default, as high as the sampler makes cheap.
    n: Sequence[float] | None
    #: The most seconds to simulate for.
    budget: float | None
    seed: int | None
    n_jobs: int | None


class Options(Plan):
    """What every path check takes."""

    loss: Loss | Contrast
    penalty: Penalty | None
    intercept: NotRequired[bool]
    constraints: NotRequired[Constraints]


@dataclass(frozen=True)
class PathExperiment:
    """`law` is the design's own limit, and `likely` holds 256 draws of it over t.

    Fits come from a user's `solver` if there is one, and else from a certified solver, unless
    they are `searched` for.
    """

    population: Minimum
    penalty: Penalty
    law: LimitLaw
    t: Weights
    likely: Array
    weight: Callable[[int], float] | None
    sampler: Sampler
    ladder: tuple[int, ...]
    stream: Stream
    n_jobs: int | None
    searched: bool
    solver: ExternalSolver | None

    @property
    def exact(self) -> bool:
        """Whether the estimator's path is piecewise linear, and known at every t."""
        lasso = self.population.loss == Squared() and self.penalty == L1()
        return lasso and not (self.solver or self.population.constraints)

    @property
    def separable(self) -> bool:
        """Whether the penalty is a sum over the coordinates, and there are no constraints."""
        return self.penalty.coordinatewise and not self.population.constraints

    def points(self, count: int) -> Array:
        """The values of t, or a grid of `count` over the interval."""
        if isinstance(self.t, Interval) and self.t.high == inf:
            remedy = "Only the lasso's consistency and rate are checked on all of R+: pass an end"
            raise InvalidArgument("t", f"is {self.t}", remedy)
        return self.t.grid(count) if isinstance(self.t, Interval) else self.t

    def penalty_at(self, n: int) -> tuple[Penalty, float]:
        """The penalty, and the factor that turns t into its λ."""
        penalty, factor = self.penalty.scaled(n)
        return penalty, number(f"weight({n})", self.weight(n)) if self.weight else factor

    def fit(self, sample: Sample, t: Array, linear: Array | None = None) -> Array:
        """u_n(t) = √n(β̂_n(t) − β) at rising t of shape (R or 1, T). NaN where no fit was reached.

        `linear` adds the term linear'u to n times the objective.
        """
        target, root, loss = self.law.target, np.sqrt(sample.n), self.population.loss
        penalty, factor = self.penalty_at(sample.n)
        if self.solver:
            if linear is not None:
                raise Inapplicable("it adds a linear term, which a solver cannot be asked to do")
            if penalty != self.penalty:
                raise Inapplicable(f"it scales {self.penalty} by t, which no λ of a solver does")
            return np.asarray(root * (self.solver.fit(sample, self.sampler, t * factor) - target))
        data = sample.data if linear is None else sample.data.plus(linear / root)
        if loss is None or (self.searched and self.separable):
            fits = self._search(sample, data, penalty, t * factor)
        else:
            radius = self.box / root if self._boxed else None
            where = self.law.penalised, target[None], radius, self.population.constraints
            problem = Problem(data, loss, penalty, t * factor, *where)
            if isinstance(sample, BandSample):
                fits = sample.solve(problem, self.law.at(sample.score, t))
            else:
                fits = solve(problem)
        return np.where(fits.reached[..., None], root * (fits.coef - target), np.nan)

    def _search(self, sample: Sample, data: Data, penalty: Penalty, lambdas: Array) -> Fits:
        """Descents from the target and its rivals, to far below the contrast's own roughness."""
        population, pilot = self.population, self.population.pilot
        contrast, penalised = population.contrast, self.law.penalised
        starts = np.array([[population.target, *population.rivals[:2]]])
        precision = (0.1 if pilot.rough else 1e-4 if pilot.smooth else 1e-2) / sample.n**0.5
        if contrast.loss:
            problem = Problem(data, contrast.loss, penalty, lambdas, penalised, starts[:, 0])
            return search(problem, starts, precision)
        assert isinstance(data, Rows)
        scale = contrast.scale
        plan = Search(
            starts,
            self.law.hessian[None],
            scale,
            precision * np.abs(contrast.axes).max(axis=0),
            pilot.rough,
        )
        return plan.fits(OnRows(data, contrast), len(sample.score), penalty, lambdas, penalised)

    def knots(self, sample: Sample, upto: float) -> Knots:
        """The whole of an `exact` u_n, for t from 0 to `upto`."""
        assert isinstance(sample.data, Moments)
        _, factor = self.penalty_at(sample.n)
        signs = np.sign(self.law.target) * (self._sign_sizes <= sample.n)
        knots = lasso_knots(sample.data, upto * factor, self.law.penalised, signs=signs)
        u = np.sqrt(sample.n) * (knots.coef - self.law.target)
        return replace(knots, at=knots.at / factor, coef=u)

    @cached_property
    def _sign_sizes(self) -> Array:
        return sign_sizes(self.law, self.likely)

    def extremes(self, sample: Sample) -> tuple[Array, Array]:
        """Values of t among which a convex function of (t, u_n) is largest, and u_n there.

        Where the path is not `exact`, they are only a grid.
        """
        if not (self.exact and isinstance(self.t, Interval)):
            t = self.points(17)[None]
            return t, self.fit(sample, t)
        knots = self.knots(sample, self.t.high)
        t = np.clip(knots.at, self.t.low, self.t.high)
        return t, np.where(knots.certified[:, None, None], knots.evaluate(t), np.nan)

    def sup_error(self, n: int, u: Array) -> Array:
        """The sup of |β̂_n − β| along each path, in sd. Rounding counts as no error."""
        sup = np.abs(u / self.law.sd).max(axis=(1, 2))
        return np.where(sup <= self.rounding(n), 0.0, sup / n**0.5)

    @property
    def coverage(self) -> str:
        """How `extremes` covers t."""
        if not isinstance(self.t, Interval):
            return "finite-dimensional"
        return "exact, at the knots" if self.exact else "finite-dimensional, on a grid of 17"

    def block(self, n: int) -> int:
        """How many samples to hold at once."""
        sampler, held = self.sampler, max(64, len(self.t) if isinstance(self.t, np.ndarray) else 0)
        growth = max(stretch(self.penalty, self.weight, n), 1) if sampler.local else 1
        fitting = _BLOCK_NUMBERS / (sampler.width(n) * growth + held * len(self.law.target))
        if isinstance(sampler, CountsSampler):  # Its samples share X, and the work done on X alone.
            fitting = max(fitting, min(16 * fitting, 4))
        return int(2 ** np.clip(np.floor(np.log2(fitting)), 0, 10))

    def replicate(self, name: str, statistic: Callable[[Sample], Array]) -> Replications:
        # Once it has freed this much, glibc reuses each block's pages. New ones cost a fifth more.
        np.empty(4_000_000)
        experiment = Experiment(
            self.sampler.draw, self.ladder, self.stream, self.block, self.n_jobs
        )
        return experiment.replicate(name, statistic)

    def affordable(self, n: int, wanted: int) -> int:
        """How many replications a figure gets, if no verdict rests on it: at least 64."""
        fitting = 2 ** round(np.log2(_FIGURE_NUMBERS / self.sampler.width(n)))
        return min(wanted, max(int(fitting), 64))

    def rounding(self, n: int) -> float:
        """The numerical error of u_n, in sd."""
        return rounding(self.population, self.law, n)

    @property
    def path_error(self) -> float:
        """What the numerical error of Γ makes of a typical limit path, in sd."""
        return float(self.population.hessian_error * np.abs(self.likely / self.law.sd).max() / 2)

    @property
    def box(self) -> Array:
        """Half-widths, in u, far beyond any likely fit."""
        return np.asarray(np.abs(self.likely).max(axis=(0, 1)) + 4 * self.law.sd)

    @property
    def _boxed(self) -> bool:
        return self.sampler.local and not self.penalty.convex

    def described(self, evidence: Evidence, **facts: str) -> Evidence:
        """`evidence`, with what it is evidence of."""
        t = self.t if isinstance(self.t, Interval) else ", ".join(f"{v:.3g}" for v in self.t)
        setting = {
            "design": str(self.population.design),
            "estimator": estimator_name(self.population, self.penalty),
            "sampler": self.sampler.name,
            "t": str(t),
        }
        if self.law.names:
            setting["coordinates"] = ", ".join(self.law.names)
        notes = self.population.notes + evidence.notes
        if self._boxed:
            within = (self.box / self.law.sd).min()
            notes += (f"Each fit is the minimum within {within:.1f} sd or more of the target.",)
        if self.solver:
            setting["solver"] = self.solver.address
        elif self.searched:
            notes += ("Each fit is the best that a search found, and has no certificate.",)
        return replace(
            evidence, facts=setting | facts | evidence.facts, notes=notes, seed=self.stream.seed
        )


def estimator_name(population: Minimum, penalty: Penalty) -> str:
    name = f"{population.contrast} with "
    name += str(penalty) if population.contrast.penalised.any() else "no penalty"
    return f"{name}, subject to {population.constraints}" if population.constraints else name


def set_up(design: Design, on_rows: bool = False, /, **options: Unpack[Options]) -> PathExperiment:
    """Check a path check's arguments, and fill in their defaults."""
    known_options(options, Options.__annotations__)
    if "penalty" not in options:
        raise InvalidArgument("penalty", "is missing", "Pass a Penalty, such as L1(), or None")
    asked = options["penalty"], options.get("intercept", False), options.get("constraints")
    population, penalty = estimator_of(design, options.get("loss"), *asked)
    law, loss = law_at(population, penalty), population.loss
    if solver := external_solver():
        if population.constraints:
            raise Inapplicable("it has constraints, and only checks without any take a solver")
        solver.require(loss, options["penalty"], population.design.constant)
    searched = loss is None or is_searched(loss, penalty.scaled(10**6)[0])
    return planned(population, penalty, law, options, searched, on_rows, solver)


def set_up_for_law(design: Design, **options: Unpack[Options]) -> PathExperiment:
    """A law takes many replications, and needs only its two upper rungs to be in regime."""
    experiment = set_up(design, **options)
    if options.get("n") is None and has_short_ladder(experiment.population):
        return replace(experiment, ladder=tuple(n // 4 for n in experiment.ladder))
    return experiment


def planned(
    population: Minimum,
    penalty: Penalty,
    law: LimitLaw,
    plan: Plan,
    searched: bool,
    on_rows: bool = False,
    solver: ExternalSolver | None = None,
) -> PathExperiment:
    """A band of residuals will not do for a search, nor for a check that must be `on_rows`."""
    if population.loss is None and (population.constraints or not penalty.coordinatewise):
        raise Unsupported(
            f"{population.contrast} is a Contrast, and is fitted only with a coordinatewise "
            "penalty and no constraints. Write it as a Loss."
        )
    given, n, weight = plan.get("t"), plan.get("n"), plan.get("weight")
    t = default_t(population, law, penalty, searched) if given is None else checked_weights(given)
    recipe = {key: value for key, value in population.design.recipe.items() if key != "names"}
    high = law.reach(4) if isinstance(t, Interval) and t.high == inf else None
    grid = np.linspace(0, high, 9) if high else t.grid(9) if isinstance(t, Interval) else t
    # The regime must not vary with the run's seed, so these draws are the design's own.
    likely = law.sample(grid, 256, Stream(0).child(recipe).generator())
    sampler = cheapest_sampler(population, likely)
    if sampler.local and (on_rows or searched or penalty.adapts(int(law.penalised.sum()))):
        sampler = RowsSampler(population)
    if solver:
        sampler = solver.sampler(population, sampler)
        if high is not None:
            raise Inapplicable("it is about all t ≥ 0, and a solver takes finitely many λ")
        if n is not None and max(n) > sampler.largest_n:
            raise Inapplicable(f"it needs n = {max(n):.3g}, which is too many rows for a solver")
    if n is None:
        multiple = partial(stretch, penalty, weight)
        n = default_ladder(population, law, penalty, sampler, multiple, not solver, likely)
    ladder, n_jobs = checked_ladder(n, sampler.largest_n), checked_jobs(plan.get("n_jobs"))
    n_jobs = None if solver else n_jobs  # It has one process of its own.
    stream = stream_for(plan.get("seed")).child(recipe)
    problem = population, penalty, law, t, likely, weight
    return PathExperiment(*problem, sampler, ladder, stream, n_jobs, searched, solver)
