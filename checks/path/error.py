"""The size of β̂_n(t) − β over t: consistency, rate and deterministic bounds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from rootn.arguments import Array, number
from rootn.checks import rules
from rootn.checks.engine.experiment import Replications
from rootn.checks.path.experiment import Options, PathExperiment, set_up
from rootn.checks.path.pictures import with_paths
from rootn.checks.path.pilot import in_regime
from rootn.checks.path.regime import error_regime
from rootn.checks.path.weight import with_bias
from rootn.checks.rules.quantiles import FACTOR
from rootn.checks.rules.stopping import stoppable
from rootn.designs import Design
from rootn.designs.samplers import Sample
from rootn.estimators.data import Moments
from rootn.estimators.functions.trend import Trend
from rootn.evidence import Evidence, Verdict

_SURE_REPLICATIONS = 256


@stoppable("path consistency")
def check_path_consistency(
    design: Design, *, tolerance: float | None = None, **options: Unpack[Options]
) -> Evidence:
    """Check that sup over t of |β̂_n(t) − β| tends to 0, and ends under any `tolerance` (in sd)."""
    experiment = set_up(design, **options)
    ceiling = None if tolerance is None else number("tolerance", tolerance)
    most = 131_072 if experiment.sampler.constant_cost else 16_384
    evidence = consistency(sup_errors(experiment), error_regime(experiment), most, ceiling)
    evidence = with_paths(experiment, evidence, partial(_sup_error, experiment))
    evidence = with_bias(experiment, evidence, 0, [Trend.VANISHES])
    return experiment.described(evidence, **{"sup over t": experiment.coverage})


@stoppable("path rate")
def check_path_rate(
    design: Design,
    *,
    rate: float = 0.5,
    at_least: bool = False,
    tolerance: float = FACTOR,
    **options: Unpack[Options],
) -> Evidence:
    """Check that n^rate · sup over t of |β̂_n(t) − β| stays within a factor `tolerance`.

    With `at_least`, it may shrink: the error is then O_P(n^-rate). For any rate but the theorems'
    own, the factor is cut in proportion where the default ladder spans less than 100.
    """
    experiment, rate = set_up(design, **options), number("rate", rate)
    experiment = in_regime(experiment, error_regime, may_move := options.get("n") is None)
    evidence = has_rate(
        sup_errors(experiment),
        error_regime(experiment),
        rate,
        factor=number("tolerance", tolerance, 1),
        at_least=at_least,
        pro_rata=may_move and (rate != 0.5 or experiment.weight is not None),
    )
    # Below the noise's own rate, only the bias can keep the error at its size.
    allowed = [Trend.SETTLES, Trend.SWINGS] + [Trend.VANISHES] * (at_least or rate >= 0.5)
    evidence = with_bias(experiment, evidence, rate, allowed)
    law = experiment.law
    free = np.flatnonzero(law.active | ~law.penalised)
    if evidence and rate > 0.5 and len(free) and not law.cone:
        reason = f"whatever the weight, noise leaves β[{law.labels[free[0]]}] off by order n^-0.5"
        evidence = replace(evidence, verdict=Verdict.FAILS, reason=reason)
    return experiment.described(evidence, **{"sup over t": experiment.coverage})


def sup_errors(experiment: PathExperiment) -> Replications:
    return experiment.replicate("error", partial(_sup_error, experiment))


def _sup_error(experiment: PathExperiment, sample: Sample) -> Array:
    return experiment.sup_error(sample.n, experiment.extremes(sample)[1])


def consistency(
    errors: Replications, regime: rules.Regime | None, most: int, ceiling: float | None = None
) -> Evidence:
    name, statistic = "uniform consistency", "sup error, sd"
    return rules.shrinks(
        name, errors, statistic=statistic, tolerance=ceiling, regime=regime, most=most
    )


def has_rate(
    errors: Replications, regime: rules.Regime | None, rate: float, **rule: Any
) -> Evidence:
    name, statistic = f"uniform rate n^-{rate:.3g}", f"n^{rate:.3g} × sup error, sd"
    return rules.keeps_size(name, errors.times(rate), statistic=statistic, regime=regime, **rule)


@dataclass(frozen=True)
class Fitted:
    """What a sure bound may depend on, for R samples and T values of λ."""

    n: int
    lambdas: Array  # (R or 1, T)
    gram: Array  # (R, p, p): X'X / n
    gradient: Array  # (R, p): of the mean loss, at the target


@stoppable("path bound")
def check_path_bound(
    design: Design, *, bound: Callable[[Fitted], Array], **options: Unpack[Options]
) -> Evidence:
    """Check that ‖β̂_n(t) − β‖ ≤ bound(fitted) on every fit. One fit beyond it is a witness.

    The lasso is checked at its knots, which covers every t if the bound is concave in λ.
    """
    experiment = set_up(design, True, **options)

    def closest(sample: Sample) -> Array:
        (t, u), root, data = experiment.extremes(sample), np.sqrt(sample.n), sample.data
        gram = data.gram if isinstance(data, Moments) else data.gram()
        lambdas = t * experiment.penalty_at(sample.n)[1]
        allowed = bound(Fitted(sample.n, lambdas, gram, sample.score / root))
        cases = np.stack(np.broadcast_arrays(np.linalg.norm(u, axis=2) / root, allowed, t), axis=2)
        worst = np.argmax(cases[..., 0] / np.maximum(cases[..., 1], 1e-300), axis=1)
        return np.asarray(cases[np.arange(len(cases)), worst])

    runs, top = experiment.replicate("bound", closest), experiment.ladder[-1]
    cases, where = runs.everywhere(_SURE_REPLICATIONS)
    evidence = rules.never_exceeds(
        "sure bound",
        cases[:, 0],
        cases[:, 1],
        lambda index: f"{where(index)}, t = {cases[index, 2]:.3g}",
        rounding=float(experiment.rounding(top) * np.linalg.norm(experiment.law.sd) / top**0.5),
    )
    evidence = replace(evidence, notes=runs.notes(), detectable="one fit beyond the bound")
    return experiment.described(evidence, **{"sup over t": experiment.coverage})
