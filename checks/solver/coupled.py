"""The solver's distance from the limit path of the same score, beside the exact solver's."""

import time

import numpy as np

from rootn import designs
from rootn.arguments import Array
from rootn.checks.engine.experiment import Experiment
from rootn.checks.solver.child import Child
from rootn.checks.solver.generate import precision
from rootn.checks.solver.instance import Instance
from rootn.checks.solver.objective import Objective
from rootn.checks.solver.optimum import solved
from rootn.checks.solver.samples import plain_sampler, tables
from rootn.checks.solver.survey import Survey
from rootn.checks.solver.trial import begin
from rootn.designs import Design
from rootn.designs.samplers import Sample
from rootn.estimators.losses import Likelihood
from rootn.estimators.penalties import Multiple, Penalty
from rootn.evidence import Table
from rootn.limits.law import LimitLaw, law_at
from rootn.limits.minimum import minimum_of

_REPLICATIONS = 8
_ON_COUNTS = (10**4, 10**6, 10**8)
_MOST_ROWS = 10**4


def _design(objective: Objective, least: int) -> Design:
    beta = [1, 0, -0.5] if objective.convex else [1, 0][: max(2 - objective.intercept, least)]
    correlation = 0.5 * (len(beta) > 1)
    if isinstance(objective.loss, Likelihood):
        return designs.glm(beta, loss=objective.loss, correlation=correlation, atoms=32)
    return designs.linear(beta, correlation=correlation, atoms=32)


def beside_the_limit(survey: Survey, child: Child) -> tuple[Table, ...]:
    """Median sup distances on one design, as far up the ladder as time allows.

    The survey judges these fits as it does any other.
    """
    objective, time_budget = survey.scenarios.objective, survey.time_budget
    if (penalty := objective.penalty) is None or not objective.coordinatewise:
        return ()
    weighted = "weights" not in survey.scenarios.without
    design, first = _design(objective, survey.scenarios.least_columns), int(objective.intercept)
    population = minimum_of(design, objective.loss, objective.intercept)
    law = law_at(population, penalty)
    sampler = plain_sampler(population, weighted and not time_budget.fixed)
    on_rows = tuple(n for n in time_budget.ladder if 100 <= n <= _MOST_ROWS)
    ladder, spent = _ON_COUNTS if sampler.constant_cost else on_rows, 0.0

    def distances(sample: Sample) -> Array:
        """Of this solver and of the exact one, or NaN where either gave no whole path."""
        nonlocal spent
        t, lambdas = _weights(survey, penalty, law, sample.n)
        ((X, y, counts),), started = tables(sample, sampler, objective.loss), time.thread_time()
        scales = precision(objective.loss, X @ law.target)
        found = solved(Instance(objective, X[:, first:], y, lambdas, counts, True, *scales))
        spent += time.thread_time() - started
        if len(found.optimum) < len(t):
            return np.full(2, np.nan)
        survey.judge(trial := begin(child, found, 0)(), "drawn to compare with the limit law")
        spent += np.inf if trial.answer.fits is None else trial.answer.cost
        if trial.answer.fits is None:
            return np.full(2, np.nan)
        fits = np.roll([trial.fits, trial.optimum], first, axis=2)
        with np.errstate(over="ignore"):
            apart = np.sqrt(sample.n) * (fits - law.target) - law.at(sample.score, t[None])
        return np.asarray(np.abs(apart / law.sd).max(axis=(1, 2)))

    runs = Experiment(sampler.draw, ladder, survey.stream, lambda n: 1).replicate(
        "limit", distances
    )
    rows: list[tuple[str, ...]] = []
    for rung, n in enumerate(ladder):
        expected = 0 if sampler.constant_cost else time_budget.expected(n)
        if rows and spent + expected > time_budget.budget / 8:
            break
        found = runs.at(rung, 1)
        while len(found) < _REPLICATIONS and spent <= time_budget.budget / 4:
            found = runs.at(rung, len(found) + 1)
        if spent == np.inf:
            return ()
        if len(found := found[np.isfinite(found[:, 1])]):
            medians = (f"{value:.3g}" for value in np.median(found, axis=0))
            rows.append((f"{n:.3g}", str(len(found)), *medians))
    title = f"median distance from the limit path, in sd, on {sampler.name} from: {design}"
    header = "n", "samples", "this solver", "exact solver"
    return (Table(title, header, tuple(rows)),) if rows else ()


def _weights(survey: Survey, own: Penalty, law: LimitLaw, n: int) -> tuple[Array, Array]:
    """Values of t, and the solver's λ for each."""
    penalty, factor = own.scaled(n)
    # A folded penalty's two faces agree only at t = 1. One from a function has t for its λ.
    if isinstance(penalty, Multiple):
        return np.ones(1), np.array([penalty.at])
    t = law.reach(1) * np.array([0, 0.25, 1, 2])["zero lambda" in survey.scenarios.without :]
    return t, t * (factor if penalty == own else 1.0)
