"""Pictures of a path check: whole paths, a path over its own limit, and realistic sample sizes.

They take samples of their own, so that they change no figure of the check.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import inf

import numpy as np

from rootn.arguments import Array
from rootn.checks.engine.seeds import Stream
from rootn.checks.path.experiment import PathExperiment
from rootn.checks.rules.law import Reference
from rootn.checks.rules.pictures import curve, histogram, wanted
from rootn.designs.samplers import Sample
from rootn.evidence import Evidence, Plot, Rung, Series
from rootn.limits.interval import Interval
from rootn.limits.law import LimitLaw

_SMALL_N, _REPLICATIONS = (50, 500, 5000), 32
_POINTS, _MOST_COORDINATES = 33, 5


def with_paths(
    experiment: PathExperiment, evidence: Evidence, statistic: Callable[[Sample], Array]
) -> Evidence:
    """`evidence` of consistency, with one sample's whole path at a small n and at a large one."""
    if not (wanted(evidence.verdict) and (sizes := _small_sizes(experiment))):
        return evidence
    with suppress(Exception):  # A model or a weight need not be defined so far below its ladder.
        evidence = replace(evidence, small_n=_rungs(experiment, sizes, statistic))
        if isinstance(experiment.t, Interval) and experiment.t.high < inf:
            ends = sizes[0], min(experiment.ladder[-1], 10**6)
            evidence = replace(evidence, plots=tuple(_whole_path(experiment, n) for n in ends))
    return evidence


def with_coupling(
    experiment: PathExperiment,
    evidence: Evidence,
    limit: LimitLaw,
    statistic: Callable[[Sample], Array],
) -> Evidence:
    """`evidence` of the coupled distance, with one sample's path over its own limit."""
    if not wanted(evidence.verdict):
        return evidence
    evidence = replace(evidence, plots=(_over_its_limit(experiment, limit, experiment.ladder[-1]),))
    if sizes := _small_sizes(experiment):
        with suppress(Exception):  # As in with_paths.
            plots = _over_its_limit(experiment, limit, sizes[:2][-1]), *evidence.plots
            evidence = replace(evidence, small_n=_rungs(experiment, sizes, statistic), plots=plots)
    return evidence


def with_marginals(
    experiment: PathExperiment, evidence: Evidence, t: Array, claimed: Array
) -> Evidence:
    """`evidence` of the path's law, with one coordinate's histogram and its chance of a zero."""
    if not wanted(evidence.verdict):
        return evidence
    law, n = experiment.law, experiment.ladder[-1 if experiment.sampler.constant_cost else 0]
    j, k = int(np.argmax(2 * law.nulls + law.penalised)), len(t) // 4
    observed = experiment.fit(_draw(experiment, n, 512), t[None])[..., j]
    name, label = f"u[{law.labels[j]}]", f"estimator at n = {n}"
    cdf = Reference.from_draws(name, claimed[:, k, j], law.sd[j]).cdf
    plots = histogram(f"{name} at t = {t[k]:.3g}", observed[:, k], cdf, law.sd[j], label)
    if law.nulls.any():
        share = (observed == 0).mean(axis=0)
        margin = 3 * np.sqrt(share * (1 - share) / len(observed))
        low, high = (tuple(np.clip(share + m, 0, 1).round(4).tolist()) for m in (-margin, margin))
        note = f"From {len(observed)} fits, with 3 standard errors."
        series = (
            curve(label, t, share, low=low, high=high),
            curve("limit", t, (claimed[..., j] == 0).mean(axis=0), role="claimed"),
        )
        plots += (Plot("The chance of an exact zero", "t", f"P({name}(t) = 0)", series, note),)
    return replace(evidence, plots=evidence.plots + plots)


def _small_sizes(experiment: PathExperiment) -> list[int]:
    """A user's solver is called only as often as its verdict needs, and a search is too slow."""
    if experiment.solver or experiment.searched:
        return []
    return [n for n in _SMALL_N if 4 * len(experiment.law.target) <= n <= experiment.ladder[0] / 2]


def _draw(experiment: PathExperiment, n: int, size: int) -> Sample:
    """The same in every claim of a run, so that rival limits can be drawn over one path."""
    rng = Stream(experiment.stream.seed).child("picture", n).generator()
    return experiment.sampler.draw(n, size, rng)


@np.errstate(all="ignore")
def _rungs(
    experiment: PathExperiment, sizes: list[int], statistic: Callable[[Sample], Array]
) -> tuple[Rung, ...]:
    def rung(n: int) -> Rung:
        values = statistic(_draw(experiment, n, _REPLICATIONS))
        values = np.where(np.isnan(values), inf, values)
        figures = np.quantile(values, [0.5, 0.05, 0.95], method="inverted_cdf")
        return Rung(n, _REPLICATIONS, *figures.tolist())

    return tuple(map(rung, sizes))


def _pairs(law: LimitLaw, t: Array, fitted: Array, claimed: Array, *labels: str) -> list[Series]:
    """The coordinates that are furthest from what is claimed, each beside that."""
    gaps = np.nan_to_num(np.abs(fitted - claimed) / law.sd).max(axis=0)
    series = []
    for j in np.sort(np.argsort(-gaps)[:_MOST_COORDINATES]):
        group = law.names[j] if law.names else f"β[{j}]"
        series.append(curve(labels[0], t, fitted[:, j], group=group))
        series.append(curve(labels[1], t, claimed[:, j], role="claimed", group=group))
    return series


@np.errstate(all="ignore")
def _whole_path(experiment: PathExperiment, n: int) -> Plot:
    law, t = experiment.law, experiment.points(_POINTS)
    fitted = law.target + experiment.fit(_draw(experiment, n, 1), t[None])[0] / n**0.5
    series = _pairs(law, t, fitted, np.tile(law.target, (len(t), 1)), "estimate", "target")
    title = f"One sample's regularisation path, at n = {n}"
    return Plot(title, "penalty weight t", "coefficient", tuple(series), subject="paths")


@np.errstate(all="ignore")
def _over_its_limit(experiment: PathExperiment, limit: LimitLaw, n: int) -> Plot:
    t, sample = experiment.points(17 if experiment.solver else _POINTS), _draw(experiment, n, 1)
    if experiment.exact and isinstance(experiment.t, Interval):  # by the solver that was checked
        knots = experiment.knots(sample, experiment.t.high)
        fitted = np.where(knots.certified[0], knots.evaluate(t[None])[0], np.nan)
    else:
        fitted = experiment.fit(sample, t[None])[0]
    claimed = limit.at(sample.score, t[None])[0]
    series = _pairs(experiment.law, t, fitted, claimed, "estimator", "limit")
    title = f"One sample's path over its own limit, at n = {n}"
    note = "The limit is driven by the same sample's score."
    return Plot(title, "penalty weight t", "√n × error", tuple(series), note, "coupling")
