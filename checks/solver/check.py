"""`check_solver`: is every fit within a small part of a standard error of the optimum?"""

from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from types import EllipsisType
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from threadpoolctl import threadpool_limits

from rootn.arguments import finite_array, instance, number, shown, whole
from rootn.checks.engine.experiment import checked_jobs
from rootn.checks.engine.seeds import Stream, fingerprint, stream_for
from rootn.checks.rules.pictures import wanted
from rootn.checks.solver import pictures, witness
from rootn.checks.solver.baseline import EDITION, Baseline, is_outdated, read, require_same_data
from rootn.checks.solver.calls import Solver, optional_inputs, takes_any_keyword
from rootn.checks.solver.child import TIMEOUT, Child
from rootn.checks.solver.coupled import beside_the_limit
from rootn.checks.solver.explain import explained
from rootn.checks.solver.gate import Gate
from rootn.checks.solver.generate import generate
from rootn.checks.solver.names import address_of, load_solver, title_of
from rootn.checks.solver.objective import Objective, as_solver, stated
from rootn.checks.solver.own_data import own_instances
from rootn.checks.solver.scenario import KINDS
from rootn.checks.solver.scenarios import Scenarios
from rootn.checks.solver.subject import Subject
from rootn.checks.solver.summary import GATE, no_longer_takes, summarise
from rootn.checks.solver.survey import Survey
from rootn.checks.solver.time_budget import TimeBudget
from rootn.errors import InvalidArgument, NoLimit, Unsupported
from rootn.estimators import Loss, Penalty
from rootn.estimators.constraints import Constraints
from rootn.evidence import Evidence, Table, Verdict

LADDER = (20, 100, 1_000, 10_000, 100_000)
#: The kind of input that each optional parameter lets in.
_KIND_OF = {"sample_weight": "weights", "offset": "offsets"}
_SAVE_AGAIN = "Check the old solver again with this rootn, and save that evidence"


def check_solver(
    solver: Solver | str | Any,
    *,
    loss: Loss | None = None,
    penalty: Penalty | EllipsisType | None = ...,
    intercept: bool | None = None,
    constraints: Constraints = None,
    data: Sequence[Sequence[Any]] = (),
    baseline: Solver | Evidence | str | PathLike[str] | Any | None = None,
    gate: bool = False,
    max_slowdown: float | None = None,
    tolerance: float = 0.05,
    without: Collection[str] = (),
    n: Sequence[float] | None = None,
    budget: float = 6.0,
    timeout: float | None = TIMEOUT,
    failures: str | PathLike[str] = witness.FOLDER,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> Evidence:
    """Check that `solver` minimises mean(loss) + λ · penalty(φ), on inputs made to break it.

    `solver(X, y, lambdas)` returns an array of shape (len(lambdas), p), or with `intercept` a pair
    (coef, intercept). It is given weights if it has a parameter `sample_weight`, and offsets if
    it has `offset`. It may be named as "module:function". An estimator object of a known class
    is a solver too, and states its own objective. `data` are more data sets, as (X, y).

    One fit further than `tolerance` standard errors from the certified optimum fails it. The
    evidence then names the cause if it can, and the smallest failing data set is saved in the
    folder `failures`. `holds` takes 1,024 clean fits, and as many whole paths if they fit into
    about `budget` seconds. A slow solver gets smaller n, unless the ladder `n` is given.

    `baseline` is an older solver, or its evidence or the JSON file of that, to compare with on
    the same data. With `gate`, the verdict is on the change, and holds if nothing got worse.
    Time counts only if `max_slowdown` gives the ratio to allow.

    `without` names kinds of input to leave out, such as "units". Each call runs in a child
    process for at most `timeout` seconds, or in this process if that is None.
    """
    address = solver if isinstance(solver, str) else address_of(solver)
    solver = as_solver(
        "solver", load_solver(solver) if isinstance(solver, str) else solver, intercept
    )
    objective = stated("solver", solver, loss, penalty, intercept, constraints)
    children = [Child(solver, timeout) for _ in range(effective_n_jobs(checked_jobs(n_jobs) or 1))]
    if not isinstance(failures, str | PathLike):
        raise InvalidArgument("failures", f"is {shown(failures)}", "Pass the path of a folder")
    _check_gate(gate, baseline, max_slowdown)

    left_out, inputs = _kinds(without), optional_inputs(solver)
    scenarios = _scenarios(objective, left_out, inputs)
    time_budget = TimeBudget(_ladder(n), number("budget", budget, closed=True), fixed=n is not None)
    survey = Survey(scenarios, time_budget, number("tolerance", tolerance), stream_for(seed))
    survey.own = own_instances(data, scenarios, inputs, Stream(0))
    facts = {"solver": address or title_of(solver), "objective": str(objective)}
    notes: tuple[str, ...] = ()
    if baseline is not None:
        survey.baseline, earlier = _baseline(baseline, survey, timeout, seed is None)
        if earlier is not None and gate:
            had = _earlier_inputs(earlier, survey, left_out, set(inputs))
            if lost := had - inputs.keys():
                reason = no_longer_takes(lost)
                return Evidence(check=GATE, verdict=Verdict.FAILS, reason=reason, facts=facts)
            survey.scenarios = _scenarios(objective, left_out, had)
            notes = tuple(
                f"It was given no {name}, which the old solver did not take."
                for name in inputs
                if name not in had
            )
        if earlier is not None:
            require_same_data(earlier, _data(survey))
        if survey.baseline is None:
            problem = "was saved by an earlier rootn, which sent solvers other data"
            if gate:
                raise InvalidArgument("baseline", problem, _SAVE_AGAIN)
            facts["baseline"] = f"not compared: it {problem}. {_SAVE_AGAIN}"
        elif gate:
            survey.gate = Gate(survey.baseline, survey.tolerance)

    subject, old = Subject(children, survey.scenarios), survey.baseline and survey.baseline.subject
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        for child in [*children, *(old.children if old else [])]:
            stack.enter_context(child)
        survey.run(subject)
        tables: tuple[Table, ...] = ()
        if budget and not (gate or any(each.trial.answer.misconduct for each in survey.failures)):
            with suppress(NoLimit, Unsupported):
                tables = beside_the_limit(survey, subject.child)
        evidence = summarise(survey, subject, max_slowdown)
        evidence = replace(evidence, facts=facts | evidence.facts)
        if found := survey.gate.findings if survey.gate else survey.failures:
            evidence = explained(evidence, found, survey, subject.child, address, Path(failures))
        elif wanted(evidence.verdict):
            paths = pictures.paths(
                survey.worst_path, survey, "The least accurate path that has one optimum"
            )
            evidence = replace(evidence, plots=(*paths, *evidence.plots))

    facts, notes = dict(evidence.facts), (*evidence.notes, *notes, *survey.coverage.notes)
    tables += (survey.coverage.table(), *evidence.tables)
    if left_out:
        facts["left out"] = ", ".join(left_out)
    if "sample_weight" not in inputs and "weights" not in left_out and takes_any_keyword(solver):
        notes += ("It was given no weights: for those, name sample_weight among its parameters.",)
    return replace(evidence, facts=facts | {"data": _data(survey)}, notes=notes, tables=tables)


def _check_gate(gate: bool, baseline: object, max_slowdown: float | None) -> None:
    if not isinstance(gate, bool | np.bool_):
        raise InvalidArgument("gate", f"is {shown(gate)}", "Pass True or False")
    if gate and baseline is None:
        remedy = "Pass the old solver, or its saved evidence, as the baseline"
        raise InvalidArgument("gate", "has no baseline to compare with", remedy)
    if max_slowdown is not None:
        number("max_slowdown", max_slowdown, 1)
        if not gate:
            raise InvalidArgument("max_slowdown", "is given with no gate", "Turn the gate on")


def _scenarios(objective: Objective, left_out: list[str], inputs: Collection[str]) -> Scenarios:
    untaken = [kind for name, kind in _KIND_OF.items() if name not in inputs]
    return Scenarios(objective, left_out + untaken)


def _baseline(
    given: Any, survey: Survey, timeout: float | None, reseed: bool
) -> tuple[Baseline | None, Evidence | None]:
    """With any evidence that it is read from, which may lend the survey its seed.

    Evidence that is outdated gives neither.
    """
    objective = survey.scenarios.objective
    if callable(given) or hasattr(given, "fit"):
        old = as_solver("baseline", given, objective.intercept)
        stated("baseline", old, objective.loss, objective.penalty, None, objective.constraints)
        subject = Subject([Child(old, timeout, "baseline")], survey.scenarios)
        return Baseline(subject, reusable=subject.reusable), None
    earlier, baseline = read(given)
    if is_outdated(earlier):
        return None, None
    if reseed and earlier.facts.get("data") != _data(survey):
        survey.stream = Stream(earlier.seed or 0)
    return baseline, earlier


def _earlier_inputs(
    earlier: Evidence, survey: Survey, left_out: list[str], inputs: set[str]
) -> set[str]:
    """The optional inputs that give the data of `earlier`, or else today's `inputs`."""
    if earlier.facts.get("left out", "") == ", ".join(left_out):
        for changed in (), *zip(_KIND_OF), _KIND_OF:
            had = inputs.symmetric_difference(changed)
            scenarios = _scenarios(survey.scenarios.objective, left_out, had)
            if _data(replace(survey, scenarios=scenarios)) == earlier.facts.get("data"):
                return had
    return inputs


def _kinds(without: Collection[str]) -> list[str]:
    names = [without] if isinstance(without, str) else without
    for name in instance("without", names, Collection, "[]"):
        if not isinstance(name, str) or name not in KINDS:
            remedy = f"Use {', '.join(map(repr, KINDS))}"
            raise InvalidArgument("without", f"has {shown(name)}", remedy)
    return sorted(set(names))


def _ladder(n: Sequence[float] | None) -> tuple[int, ...]:
    if n is None:
        return LADDER
    sizes = finite_array("n", [n] if np.isscalar(n) else n, (None,)).tolist()
    return tuple(sorted({whole(f"n[{i}]", size, 20, 1e6) for i, size in enumerate(sizes)}))


def _data(survey: Survey) -> str:
    """A short hash that two runs share if they meet the same data sets."""
    scenarios, stream = survey.scenarios, survey.stream
    plan = list(islice(scenarios.plan(stream.child("designs")), len(scenarios.pinned) + 64))
    first = generate(scenarios.objective, plan[0], 20, stream.generator())
    # Single precision hides the last digits, in which machines differ.
    numbers = [a.astype(np.float32) for each in survey.own for a in each.rows.values()]
    parts = str(scenarios.objective), repr(plan), survey.time_budget.ladder
    return EDITION + fingerprint(*parts, first.X.astype(np.float32), numbers)[:12]
