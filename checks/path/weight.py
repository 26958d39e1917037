"""What a user's own λ_n settles with no sampling: no ladder shows 1e-5, or a logarithm."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from rootn.arguments import Array
from rootn.checks.path.experiment import PathExperiment
from rootn.checks.path.penalty import local_penalty
from rootn.estimators.functions.penalty import horizon
from rootn.estimators.functions.trend import FAR, STRIDE, Trend
from rootn.evidence import Evidence, Verdict
from rootn.limits.interval import Interval
from rootn.limits.law import LimitLaw

#: The relative error of a weight such as exp(−log(n)/2), at the far sizes, is well under this.
_ROUNDING = 1e-12


def far_weights(experiment: PathExperiment, sizes: Sequence[float] = FAR) -> Array:
    """λ_n at the far sizes, or NaN where the user's function has no one value there."""
    assert experiment.weight is not None
    # NumPy takes no whole numbers so large, and some functions take nothing else.
    for kind in np.float64, int:
        with suppress(Exception), np.errstate(all="ignore"):
            # The far sizes are all even, and so they would miss a swing between neighbours.
            near = [experiment.weight(10**15 + k) for k in range(4)]
            if not np.allclose(near, near[0], rtol=1e-3, atol=0):
                break
            return np.array([experiment.weight(kind(n)) for n in sizes], np.float64)  # type: ignore[arg-type]
    return np.full(len(sizes), np.nan)


def far_bias(experiment: PathExperiment) -> Array:
    """The slope of J_n at β, at the far sizes. The fit is off by a multiple of it."""
    beta = experiment.law.target[experiment.law.penalised]
    penalties = (experiment.penalty.scaled(n)[0].piloted(beta) for n in FAR)
    rises = [penalty.rise(beta, 1e-4 * beta, 1.0) for penalty in penalties]
    pulls = any(rises) and not _stays(experiment.law)
    return far_weights(experiment) * rises if pulls else np.zeros(len(FAR))


def _stays(law: LimitLaw) -> bool:
    """Whether constraints bar the way to 0, and every other way on which J∞ falls."""
    if law.cone is None or law.cone.contains(-law.target * law.penalised):
        return False
    return not _moves(law, np.zeros((1, len(law.target))))


def _moves(law: LimitLaw, scores: Array) -> bool:
    """Whether the limit's path depends on t at any of these scores."""
    u = law.at(scores, np.array([[0.0, law.reach(1)]]))
    return bool(np.any(np.abs(u[:, 1] - u[:, 0]) > 1e-6 * law.sd))


def with_bias(
    experiment: PathExperiment, evidence: Evidence, rate: float, allowed: Collection[Trend]
) -> Evidence:
    """`evidence`, unless n^rate times the penalty's bias has a trend that the claim forbids."""
    if not _applies(experiment, evidence) or not (bias := far_bias(experiment)).any():
        return evidence
    # A penalty that changes with n may lose more digits than a weight does.
    fixed = experiment.penalty.scaled(FAR[0])[0] == experiment.penalty.scaled(FAR[-1])[0]
    with np.errstate(over="ignore"):
        sizes = bias * np.power(FAR, rate)
    trend = Trend.of(sizes, _ROUNDING) if fixed else Trend.of(sizes)
    what = f"n^{rate:.3g} times the bias" if rate else "the bias"
    if trend in allowed:
        return evidence
    return _overruled(experiment, evidence, f"{what} that λ_n causes", trend)


def with_limit(experiment: PathExperiment, evidence: Evidence, limit: LimitLaw) -> Evidence:
    """`evidence`, unless λ_n does not tend to the multiple of the theorems' that `limit` has."""
    own = experiment.law
    parts = (limit.hessian, own.hessian), (limit.drift, own.drift)
    comparable = all(np.allclose(*pair, _ROUNDING, 0) for pair in parts)
    if not (_applies(experiment, evidence) and comparable):
        return evidence
    # The multiple shows only where J∞ is finite and not 0.
    costs, claimed = np.nan_to_num(_costs(own), posinf=0), _costs(limit)
    if not costs.any():
        return _with_extremes(experiment, evidence, claimed[own.penalised])
    if own.cone and not _moves(own, own.scores(256, np.random.default_rng(0))):
        return evidence
    multiples = far_weights(experiment) / [experiment.penalty.scaled(n)[1] for n in FAR]
    # The claim may be the limit of another penalty, or of none.
    what, k = "λ_n, over the theorems' own,", np.abs(costs).argmax()
    wanted = limit.penalty_scale * claimed[k] / costs[k]
    if (trend := Trend.of(multiples, _ROUNDING)) is not _towards(wanted):
        return _overruled(experiment, evidence, what, trend)
    *_, before, last = multiples[::STRIDE]
    if trend is not Trend.SETTLES or abs(last - wanted) <= 3 * abs(last - before) + 1e-9 * last:
        return evidence
    reason = f"{what} tends to {last:.10g}, and the limit has {wanted:.10g}"
    return replace(evidence, verdict=Verdict.FAILS, reason=reason)


def _costs(law: LimitLaw) -> Array:
    """J∞ along each axis."""
    own, costs = law.penalised, np.zeros(len(law.target))
    ones = np.ones(own.sum())
    costs[own] = law.own_penalty.piloted(ones).total(np.diag(ones), law.active[own])
    return costs


def _towards(value: float) -> Trend:
    return Trend.GROWS if value == np.inf else Trend.SETTLES if value else Trend.VANISHES


def _with_extremes(experiment: PathExperiment, evidence: Evidence, costs: Array) -> Evidence:
    """The design's J∞ is 0 or ∞ on each axis. Under λ_n, J_n must tend to the claimed `costs`."""
    law, penalty = experiment.law, experiment.penalty
    own, sizes = law.penalised, horizon(penalty)
    multiples = far_weights(experiment, sizes) / [penalty.scaled(n)[1] for n in sizes]
    beta, axes = law.target[own], np.eye(len(costs))
    with np.errstate(all="ignore"):
        shares = [local_penalty(penalty, beta, axes, n) for n in sizes]
        paid = multiples[:, None] * np.abs(np.sum(shares, axis=2))
    # A cone may hold a coordinate, whatever its penalty.
    free = np.abs(law.sample([0], 256, 0)).max(axis=(0, 1)) > 1e-6 * law.sd
    for k in np.flatnonzero(free[own]):
        if (trend := Trend.of(paid[:, k])) is not _towards(costs[k]):
            label = np.array(law.labels)[own][k]
            cost = "infinite" if costs[k] == np.inf else "finite" if costs[k] else "0"
            what = f"the limit's penalty on u[{label}] is {cost}, but under λ_n it"
            return _overruled(experiment, evidence, what, trend)
    return evidence


def _applies(experiment: PathExperiment, evidence: Evidence) -> bool:
    t = experiment.t
    reaches = (t.high if isinstance(t, Interval) else t[-1]) > 0
    return bool(experiment.weight and reaches and evidence.verdict is not Verdict.FAILS)


def _overruled(experiment: PathExperiment, evidence: Evidence, what: str, trend: Trend) -> Evidence:
    if not (last := far_weights(experiment)[-1]) > 0:
        reason = f"weight is {last:g} at n = {FAR[-1]:.0e}: it must not cancel, overflow or swing"
        return replace(evidence, verdict=Verdict.UNDECIDED, reason=reason)
    if not trend.known:
        return replace(evidence, verdict=Verdict.UNDECIDED, reason=f"{what} {trend}")
    reason = f"{what} {trend}, as its values up to n = {FAR[-1]:.0e} show"
    return replace(evidence, verdict=Verdict.FAILS, reason=reason)
