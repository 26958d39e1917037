"""Whether a ladder is high enough for a true limit to show, judged from the limit alone.

Out of regime, a true claim looks just like a false one, so the verdict may not be `fails`.
"""

from dataclasses import replace
from functools import cache
from math import inf

import numpy as np

from rootn.arguments import Array
from rootn.checks.engine.experiment import MID, TOP
from rootn.checks.path.defaults import LARGEST_SHIFT, sampling_shift, sign_sizes, stretch
from rootn.checks.path.experiment import PathExperiment
from rootn.checks.path.penalty import local_penalty, probes
from rootn.checks.path.weight import far_bias
from rootn.checks.rules import Regime
from rootn.checks.rules.law import SLACK
from rootn.checks.rules.quantiles import FACTOR
from rootn.estimators.functions.penalty import horizon
from rootn.estimators.functions.trend import Trend, order
from rootn.limits.interval import Interval

#: A known remainder must shrink to this share of itself from the middle rung to the top.
SHRINKS_TO = 0.6


def remainder_rate(experiment: PathExperiment) -> float:
    """The r such that the coupled distance is of order n^-r."""
    law, of_contrast = experiment.law, 0.5 if experiment.population.pilot.smooth else 0.25
    return min(of_contrast, experiment.penalty.remainder(law.target[law.penalised]))


def limit_regime(
    experiment: PathExperiment, tolerance: float = 0.01, coupled: bool = False
) -> Regime:
    """For statements about the limit of u_n.

    An error in the target moves the fit and its score alike, so a `coupled` distance is free of it.
    """

    @cache
    def regime(rung: int) -> str:
        n = experiment.ladder[rung]
        return (
            signs(experiment, experiment.likely, n)
            or _slack(experiment, n)
            or _force(experiment, n)
            or _pinned(experiment, n)
            or _remainder(experiment)
            or _penalty(experiment, n, experiment.law.sd, 0.5, tolerance=tolerance)
            or _weight(experiment)
            or _rounding(experiment, tolerance)
            or _normality(experiment, n)
            or _curvature(experiment, tolerance)
            or _sampling(experiment, inf if coupled else SLACK)
        )

    return regime


def error_regime(experiment: PathExperiment) -> Regime:
    """For statements about the size of β̂_n − β, at the experiment's own λ_n."""

    def regime(rung: int) -> str:
        if isinstance(experiment.t, Interval) and experiment.t.high == inf:
            return ""  # the fit is 0 for large t at any n, so no n is too small
        n, (mid, top) = experiment.ladder[rung], experiment.ladder[MID:]
        fall = experiment.penalty_at(top)[1] / experiment.penalty_at(mid)[1]
        if experiment.weight and SHRINKS_TO < fall < 1:
            return f"λ_n only falls to {fall:.2g} of itself over the last step: spread the ladder"
        multiple, likely = _stretch(experiment, n), _likely(experiment, n)
        # The error's size is set where the path has moved furthest, so J_n must be near J∞ there.
        usual = np.median(np.abs(likely).max(axis=1), axis=0) / max(multiple, 1)
        return (
            signs(experiment, likely, n)
            or _slack(experiment, n)
            or _force(experiment, n)
            or _penalty(experiment, n, np.maximum(experiment.law.sd, usual), 0.25, multiple)
            or _order(experiment, n)
            or _narrow_bend(experiment, n)
            or _sampling(experiment, LARGEST_SHIFT)
            or _normality(experiment, n)
        )

    return regime


def score_regime(experiment: PathExperiment) -> Regime:
    """For the central limit theorem of the score."""
    return lambda rung: _normality(experiment, experiment.ladder[rung]) or _sampling(experiment)


def signs(experiment: PathExperiment, likely: Array, n: int) -> str:
    law = experiment.law
    for j, needed in enumerate(sign_sizes(law, likely)):
        if not needed <= n:
            return (
                f"β[{law.labels[j]}] = {law.target[j]:.3g} is too small to keep its sign "
                f"at n = {n:.3g}; that takes n ≥ {needed:.2g}"
            )
    return ""


def _slack(experiment: PathExperiment, n: int) -> str:
    """A constraint that the limit ignores must be out of the fits' reach."""
    if (allowed := experiment.population.constraints) is None:
        return ""
    room = allowed.room(experiment.law.target, experiment.population.target_doubt)
    reach = np.abs(experiment.likely @ allowed.rows.T).max(axis=(0, 1))
    if (needed := np.max((2 * reach[room > 0] / room[room > 0]) ** 2, initial=0)) > n:
        return f"β is too near a constraint for n = {n:.3g} to tell; that takes n ≥ {needed:.2g}"
    return ""


def _force(experiment: PathExperiment, n: int) -> str:
    """A constraint that holds β back must hold every likely fit, against score and penalty."""
    law, population = experiment.law, experiment.population
    if not (law.cone and population.constraints and np.any(population.mean_score)):
        return ""
    tangent = population.constraints.tangent_cone(law.target, population.target_doubt)
    # Half the force, as `_slack` asks for twice the room.
    scores = law.scores(256, np.random.default_rng(0)) + n**0.5 * population.mean_score / 2
    t = experiment.points(9)[None] * _stretch(experiment, n)
    u, held = replace(law, cone=tangent).at(scores, t), law.cone.equal
    if np.any(np.abs(u @ law.cone.rows[held].T) > 1e-3 * np.abs(law.cone.rows[held]) @ law.sd):
        return f"the free minimum breaks a constraint by too little for n = {n:.3g} to tell"
    return ""


def _pinned(experiment: PathExperiment, n: int) -> str:
    """Where J∞ is infinite, J_n must outweigh any likely score. As t falls to 0, no n is enough."""
    law, t = experiment.law, experiment.t
    if not law.pinned.any():
        return ""
    first = t.low if isinstance(t, Interval) else t[t > 0].min(initial=inf)
    far, own = 5 * law.sd, law.penalised
    moves = np.diag(far)[law.pinned][:, own]
    cost, *later = (
        local_penalty(experiment.penalty, law.target[own], moves, size, far[own])[:, 0]
        for size in (n, *horizon(experiment.penalty))
    )
    if Trend.of(np.min(later, axis=1)) is not Trend.GROWS:
        return ""  # J∞ is not the limit of J_n, and no n would mend that.
    gain = (far**2 * np.diag(law.hessian))[law.pinned]
    if first > 0 and np.any(first * _stretch(experiment, n) * cost < gain):
        return f"at n = {n:.3g} and t = {first:.3g}, J_n is too weak to stand for an infinite J∞"
    return ""


def _remainder(experiment: PathExperiment) -> str:
    rate, (mid, top) = remainder_rate(experiment), experiment.ladder[MID:]
    if (fall := (mid / top) ** rate) > SHRINKS_TO:
        return f"the remainder n^-{rate:.2g} only falls to {fall:.2g} of itself over the last step"
    return ""


def _penalty(
    experiment: PathExperiment,
    n: int,
    reach: Array,
    most: float,
    multiple: float = 1.0,
    tolerance: float = inf,
) -> str:
    """What J_n adds to J∞ must be small, and falling: it can hold the distance flat."""
    law, v = experiment.law, np.outer([-1, 1], reach)
    pull = multiple * experiment.points(2)[-1] * np.abs(np.linalg.inv(law.hessian)) * law.penalised

    def push(n: float) -> float:
        if not experiment.penalty.coordinatewise:
            return multiple * _joint_push(experiment, n, reach)
        local = local_penalty(experiment.penalty, law.target, v, n)
        slopes = np.abs((local - law.limit_penalty.value(v, law.active)) / v).max(axis=0)
        return float(np.max(pull @ slopes / law.sd))

    here, top = push(n), push(experiment.ladder[TOP])
    if here <= most and top <= max(tolerance / 4, SHRINKS_TO * here):
        return ""
    far = [push(size) for size in horizon(experiment.penalty)]
    if far[-1] > 1e-3 * here and Trend.of(far) in (Trend.SETTLES, Trend.GROWS):
        return ""  # J∞ is not the limit of J_n, and no n would mend that.
    return f"at n = {n:.3g}, J_n is far enough from J∞ to push the fit {here:.2g} sd"


def _joint_push(experiment: PathExperiment, n: float, reach: Array) -> float:
    """The same for a penalty on the whole vector, from its remainder along many directions."""
    law, own, ways = experiment.law, experiment.law.penalised, np.array([-3.0, -1, 1, 3])
    beta, pilot = law.target[own], law.sd[own]
    v = probes(experiment.penalty, beta, ways) * np.where(law.pinned, 0.0, reach)[own]
    v = v[v.any(axis=1)]
    claimed = law.own_penalty.piloted(pilot).total(v, beta != 0)
    v, claimed = v[claimed < inf], claimed[claimed < inf]
    gaps = np.abs(local_penalty(experiment.penalty, beta, v, n, pilot)[:, 0] - claimed)
    stiffness = np.vecdot(v @ np.linalg.inv(np.linalg.inv(law.hessian)[np.ix_(own, own)]), v)
    pushes = gaps / stiffness * np.abs(v / pilot).max(axis=1)
    return float(experiment.points(2)[-1] * pushes.max(initial=0))


def _stretch(experiment: PathExperiment, n: int) -> float:
    return stretch(experiment.penalty, experiment.weight, n)


def _likely(experiment: PathExperiment, n: int) -> Array:
    """Draws of u_n, as the limit has it at this λ_n."""
    return experiment.law.sample(experiment.points(9) * _stretch(experiment, n), 256, rng=0)


def _order(experiment: PathExperiment, n: int) -> str:
    """The error follows the larger of the noise and λ_n's bias, and the two may yet cross."""
    if not experiment.weight or not (bias := far_bias(experiment)).any():
        return ""
    top, sd = experiment.ladder[TOP], experiment.law.sd
    first, last = (np.median(abs(_likely(experiment, m) / sd).max(axis=(1, 2))) for m in (n, top))
    final = max(order(bias) + 0.5, 0)
    if not abs(np.log(last / first) - final * np.log(top / n)) <= np.log(FACTOR) / 2:
        return "under this λ_n, the error reaches its final order only beyond the ladder"
    return ""


def _weight(experiment: PathExperiment) -> str:
    """A multiple that is slowing down may have a limit which the ladder does not reach."""
    stretches = np.log([_stretch(experiment, n) for n in experiment.ladder])
    *_, before, last = np.abs(np.diff(stretches) / np.diff(np.log(experiment.ladder)))
    if 1e-5 < last < 0.99 * before:
        return "λ_n is still settling on a multiple of the theorems' weight"
    return ""


def _rounding(experiment: PathExperiment, tolerance: float) -> str:
    if (error := experiment.rounding(experiment.ladder[TOP])) > max(SLACK, tolerance / 4):
        return f"numerical error may reach {error:.2g} sd: lower n, or centre the columns"
    return ""


def _sampling(experiment: PathExperiment, most: float = SLACK) -> str:
    n = experiment.ladder[TOP]
    if (shift := sampling_shift(experiment.population, experiment.law, n)) > most:
        method, remedy = (
            experiment.population.mean.method,
            "lower n, or give from_sampler more rows",
        )
        return f"{method} gives the target only to {shift:.2g} sd at n = {n:.3g}: {remedy}"
    return ""


def _normality(experiment: PathExperiment, n: int) -> str:
    """Lindeberg's sum: the score's variance that sits in rows too large for n of them to hide."""
    mean, design = experiment.population.mean, experiment.population.design
    if excuse := design.unsettled(n):
        return excuse
    target = experiment.law.target
    bound = n / design.burst * len(target) / 16
    if (share := mean.rare_share(target, mean.covariance(target), bound)) > 0.1:
        return f"at n = {n:.3g}, rare rows still carry {min(share, 1):.0%} of a score's variance"
    return ""


def _curvature_change(experiment: PathExperiment, n: int) -> float:
    law, likely = experiment.law, experiment.likely
    length = np.sqrt(np.vecdot(likely @ law.hessian, likely).max())
    return experiment.population.mean.curvature_change(law.target, law.hessian, length / np.sqrt(n))


def _narrow_bend(experiment: PathExperiment, n: int) -> str:
    """On a table in large units a few rows give all of Γ. Fits that leave their bend go far."""
    mean, loss = experiment.population.mean, experiment.population.loss
    if mean.exact and loss and not loss.pools and _curvature_change(experiment, n) > 0.9:
        return f"at n = {n:.3g}, the fits leave the range over which the loss bends"
    return ""


def _curvature(experiment: PathExperiment, tolerance: float) -> str:
    """The mean contrast must be settling on its quadratic. A kink near an atom stops that."""
    law, likely = experiment.law, experiment.likely
    mid, top = (_curvature_change(experiment, n) for n in experiment.ladder[MID:])
    if not np.isfinite(mid + top):
        return "within reach of the fits, the contrast is not finite or has no curvature"
    if top * np.abs(likely / law.sd).max() > tolerance / 4 and top > min(SHRINKS_TO * mid, 0.5):
        return f"the curvature still changes by {top:.1%} within reach of the top rung's fit"
    return ""
