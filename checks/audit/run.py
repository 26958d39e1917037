"""`audit`: from a design, a contrast and a penalty to a table of conditions and conclusions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from rootn.arguments import number
from rootn.checks import rules
from rootn.checks.audit.columns import by_column
from rootn.checks.audit.conclusions import conclusions
from rootn.checks.audit.contrast import contrast_conditions
from rootn.checks.audit.penalty import penalty_conditions, uniqueness
from rootn.checks.audit.result import Audit
from rootn.checks.audit.rows import fails, undecided, written
from rootn.checks.audit.sample_size import SMALLEST_DISTANCE, sufficient_n
from rootn.checks.engine.budget import current
from rootn.checks.engine.experiment import checked_jobs, checked_ladder
from rootn.checks.engine.seeds import stream_for
from rootn.checks.path.experiment import PathExperiment, Plan, estimator_name, planned
from rootn.checks.path.pilot import ROWS_LADDER, piloted
from rootn.checks.rules.stopping import stoppable
from rootn.designs import Design
from rootn.errors import NoLimit
from rootn.estimators import L1, Contrast, Loss, Penalty, Squared
from rootn.estimators.constraints import Constraints
from rootn.estimators.penalties import LimitPenalty
from rootn.estimators.solve import is_searched
from rootn.evidence import CONDITION_NAMES, Evidence, Table, Verdict
from rootn.limits.interval import Interval, checked_weights
from rootn.limits.law import LimitLaw, estimator_of, law_at
from rootn.limits.matrices import is_definite
from rootn.limits.minimum import Minimum

#: An audit's limit is its own work, so it need not pay for the path checks' last 1%.
_FINEST = 0.05


@stoppable("audit")
def audit(
    design: Design,
    *,
    loss: Loss | Contrast,
    penalty: Penalty | None = None,
    intercept: bool = False,
    constraints: Constraints = None,
    t: Interval | ArrayLike | None = None,
    distance: float | None = None,
    n: Sequence[float] | None = None,
    tolerance: float | None = None,
    budget: float | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
) -> Audit:
    """Find which of the theorems' conditions hold, the limit law, and whether simulation agrees.

    The verdict is `holds` only if the conclusions hold and no needed condition fails. `t` is as
    in the path checks. With a `distance`, the audit also finds the n from which the limit law is
    that close. `tolerance` bounds the coupled distance, in sd. After `budget` seconds the
    simulation stops, and the audit has its conditions alone.
    """
    if distance is not None:
        number("distance", distance, SMALLEST_DISTANCE, 0.5, closed=True)
    if isinstance(t, Interval):
        number("t.high", t.high)
    tolerance = None if tolerance is None else number("tolerance", tolerance)
    plan: Plan = {
        "t": None if t is None else checked_weights(t),
        "n": None if n is None else checked_ladder(n),
        "seed": seed,
        "n_jobs": checked_jobs(n_jobs),
    }
    seed = stream_for(seed).seed

    minimum, penalty = estimator_of(design, loss, penalty, intercept, constraints)
    facts = _facts(minimum, penalty)
    if not minimum.contrast.penalised.any():
        plan["t"] = np.zeros(1)
    conditions = contrast_conditions(minimum)
    regular = not _failed(conditions)
    conditions += penalty_conditions(penalty, minimum.target[minimum.contrast.penalised])
    obstacle = _obstacle(minimum, conditions)
    if np.isnan(minimum.target).any():
        return _assembled([*conditions, _no_limit(minimum, obstacle)], [], facts, minimum, seed)

    current().wrap = lambda stop: _assembled(conditions, [stop], facts | stop.facts, minimum, seed)
    if obstacle:
        # With no limit t has no natural scale, and a fault of the contrast shows best at t = 0.
        plan["t"] = ([0.0, 1.0] if regular else [0.0]) if plan["t"] is None else plan["t"]
    law = _stand_in(minimum) if obstacle else law_at(minimum, penalty)
    searched = _is_searched(minimum.loss, penalty, bool(minimum.constraints))
    experiment = planned(minimum, penalty, law, plan, searched, on_rows=bool(obstacle))
    t = experiment.t
    conditions.append(_no_limit(minimum, obstacle) if obstacle else uniqueness(law, t))
    # Each t costs a fit, and rows or a search make fits expensive. A straight limit is furthest
    # from any other at an end.
    straight = not obstacle and law.piecewise_linear and not law.nulls.any()
    count = 3 if searched or straight else 9 if experiment.sampler.constant_cost else 5
    experiment = replace(experiment, t=experiment.points(count))
    if not obstacle:
        experiment, met = piloted(experiment, law, tolerance, n is None)
        tolerance = tolerance or max(met, _FINEST)
        over = f" over {law.cone.written('v')}" if law.cone else ""
        facts["limit path"] = (
            f"argmin W'v + ½v'Γv + t·J∞(v){over}, ± {experiment.path_error:.1g} sd"
        )
    elif n is None and not experiment.sampler.constant_cost:
        # A rate other than ½ shows soonest over a long last step.
        p = len(minimum.target)
        experiment = replace(experiment, ladder=(40 + 2 * p, 400 + 8 * p, 20_000))
    found, rate = conclusions(experiment, tolerance or _FINEST, obstacle)
    if distance and not obstacle:
        found.append(sufficient_n(experiment, distance)[0])
    facts |= {
        "t": str(t) if isinstance(t, Interval) else written(t, 3),
        "sampler": experiment.sampler.name,
        "solver": _solver(experiment),
    }
    result = _assembled(conditions, found, facts, minimum, seed, None if obstacle else experiment)
    return replace(result, rate=rate)


def _failed(conditions: list[Evidence]) -> list[str]:
    failed = (row for row in conditions if row.needed and row.verdict is Verdict.FAILS)
    return [CONDITION_NAMES[row.check] for row in failed]


def _obstacle(minimum: Minimum, conditions: list[Evidence]) -> str:
    """Why there is no limit to test, if there is none."""
    if failed := _failed(conditions):
        return f"there is no limit to test, since these fail: {'; '.join(failed)}"
    if minimum.trouble:
        return "there is no target to test it at"
    try:
        minimum.require_limit()
    except NoLimit as refusal:
        return f"there is no limit to test: the {refusal}"
    if minimum.contrast.penalised.any() and "J∞" not in conditions[-1].facts:
        return "there is no limit to test, since J∞ was not found"
    return ""


def _no_limit(minimum: Minimum, obstacle: str) -> Evidence:
    if minimum.rivals:
        both = " and ".join(map(written, (minimum.target, *minimum.rivals)))
        return fails("unique-minimum", "the mean contrast itself has several minima", both)
    return undecided("unique-minimum", obstacle)


def _stand_in(minimum: Minimum) -> LimitLaw:
    """Where there is no limit, errors are measured in the contrast's own scales."""
    contrast = minimum.contrast
    hessian = minimum.hessian if is_definite(minimum.hessian) else np.diag(contrast.scale**-2)
    covariance = (hessian * contrast.scale**2) @ hessian
    nothing = LimitPenalty(0 * contrast.scale, L1(), 0.0)
    return LimitLaw(
        minimum.target, hessian, covariance, contrast.penalised, nothing, names=minimum.names
    )


def _is_searched(loss: Loss | None, penalty: Penalty, constrained: bool) -> bool:
    """Global solvers over rows are too slow to replicate. Squared loss needs no rows."""
    if loss is None or any(is_searched(loss, penalty.scaled(n)[0]) for n in ROWS_LADDER):
        return True
    if constrained or not penalty.coordinatewise:  # No search takes these.
        return False
    return not ((loss.convex and penalty.convex) or loss == Squared() or loss.squares)


def _solver(experiment: PathExperiment) -> str:
    if experiment.searched:
        return "a search from the mean contrast's minima, with no certificate"
    return "certified"


def _facts(minimum: Minimum, penalty: Penalty) -> dict[str, str]:
    estimator = estimator_name(minimum, penalty)
    facts = {"design": str(minimum.design), "estimator": estimator}
    if minimum.names:
        facts["coordinates"] = ", ".join(minimum.names)

    def known(value: ArrayLike, error: float, kind: str = "") -> str:
        return written(value, 6) + (f" ± {error:.1g}{kind}" if 0 < error < np.inf else "")

    if not minimum.trouble:
        facts["target"] = known(minimum.target, (minimum.target_error + minimum.target_noise).max())
        facts["Γ"] = known(minimum.hessian, minimum.hessian_error, " relative")
        facts["Σ"] = known(minimum.score_covariance, minimum.covariance_error, " relative")
    return facts


def _assembled(
    conditions: list[Evidence],
    found: list[Evidence],
    facts: dict[str, str],
    minimum: Minimum,
    seed: int,
    experiment: PathExperiment | None = None,
) -> Audit:
    parts = conditions + found
    named = [replace(part, check=CONDITION_NAMES.get(part.check, part.check)) for part in parts]
    whole = rules.all_of("audit", [part for part in named if part.needed and not part.assumed])
    if whole.verdict is Verdict.HOLDS:
        whole = replace(whole, reason="the conclusions hold, and no needed condition fails")
    elif whole.verdict is Verdict.UNDECIDED and minimum.trouble:
        whole = replace(whole, reason=f"the {minimum.trouble}")
    if limit := next((row.facts["J∞"] for row in conditions if "J∞" in row.facts), ""):
        facts = facts | {"J∞": limit}

    def table(title: str, rows: list[Evidence]) -> Table:
        cells = tuple((row.check, _standing(row), row.reason) for row in rows)
        return Table(f"{title.title()}s", (title, "verdict", "why"), cells)

    columns = by_column(minimum, experiment)
    tables = table("condition", conditions), table("conclusion", found), columns
    whole = replace(
        whole,
        facts=facts,
        notes=minimum.notes,
        tables=tuple(table for table in tables if table.rows),
        parts=tuple(parts),
        detectable=next((row.detectable for row in found[2:]), ""),
        seed=seed,
    )
    return Audit(**vars(whole), minimum=minimum, experiment=experiment)


def _standing(row: Evidence) -> str:
    return f"{row.verdict}{', assumed' if row.assumed else '' if row.needed else ', not needed'}"
