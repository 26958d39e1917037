"""The ladder and the tolerance that suit a true limit, as a pilot of its distance shows them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from rootn.arguments import Array
from rootn.checks.engine.experiment import LOW, MID, TOP
from rootn.checks.engine.seeds import Stream
from rootn.checks.path.coupling import LOWER, coupling
from rootn.checks.path.defaults import has_short_ladder
from rootn.checks.path.experiment import PathExperiment
from rootn.checks.path.regime import limit_regime, remainder_rate, signs
from rootn.checks.rules import Regime
from rootn.limits.interval import Interval
from rootn.limits.law import LimitLaw

ROWS_LADDER = 250, 2_500, 25_000
_FACTORS = 1, 1.4, 2, 2.8, 4, 6, 8, 12, 16
_ON_ROWS = 0.1, 0.15, 0.25
_HIGHER_STARTS = 2_000, 3_000, 4_500, 7_000, 10_000
_PILOT, _SCOUTS = 128, 16


def piloted(
    experiment: PathExperiment, limit: LimitLaw, tolerance: float | None, may_move: bool
) -> tuple[PathExperiment, float]:
    """The experiment, on another ladder if it `may_move`, and its tolerance in sd unless given.

    On rows the distance comes from a pilot of exact fits, which does not depend on the seed.
    """
    sampler, rate, top = experiment.sampler, remainder_rate(experiment), experiment.ladder[TOP]
    finest = coupling(experiment, experiment.law).finest
    if sampler.local:
        return experiment, tolerance or _ON_ROWS[-1]
    if sampler.constant_cost:
        met = 0.01 if rate >= 0.5 else 0.015 if top >= 1e12 else 0.05
        return experiment, tolerance or max(finest, 0.05 if experiment.searched else met)
    if tolerance and not may_move:
        return experiment, tolerance

    n = min(ROWS_LADDER[MID], experiment.ladder[MID])
    distances = _distances(replace(experiment, solver=None), experiment.law, n, _PILOT)
    # A pilot cannot see the tail. With many columns the distances bunch, and it is shorter, but on
    # an interval the bound between points then needs the room.
    median, high = np.quantile(np.nan_to_num(distances, posinf=0), [0.5, 0.9])
    width = high / 2 if isinstance(experiment.t, Interval) else min(high - median, high / 2)
    tail = high + (1 + 2 * rate) * width

    def likely(ladder: tuple[int, ...]) -> float:
        return float(max(tail * (n / ladder[TOP]) ** rate, 2.1 * experiment.path_error))

    def looks_true(size: int) -> bool:
        seen = np.median(_distances(experiment, limit, size, _SCOUTS))
        return bool(seen <= 1.25 * median * (n / size) ** rate)

    if may_move:
        loss = experiment.population.loss
        most = 4 if experiment.searched or not loss or loss.measured else 16
        ladders = [tuple(round(k * size) for size in ROWS_LADDER) for k in _FACTORS if k <= most]
        ladders = [rungs for rungs in ladders if rungs[TOP] <= sampler.largest_n] or ladders[:1]
        enough = [rungs for rungs in ladders if likely(rungs) < (tolerance or _ON_ROWS[-1])]
        if not enough and rate < 0.5 and has_short_ladder(experiment.population):
            enough = ladders  # No n in reach would do, so look cheaply for a gross error.
        ladder = (enough or ladders[-1:])[0]
        # A wrong limit can fail only where every β_j keeps its sign.
        telling = [
            rungs for rungs in enough if not signs(experiment, experiment.likely, rungs[MID])
        ]
        if telling and telling[0] != ladder and not looks_true(ladder[TOP]):
            ladder = telling[0]
        experiment = replace(experiment, ladder=ladder)
    met = next((size for size in _ON_ROWS if likely(experiment.ladder) < size), _ON_ROWS[-1])
    return experiment, tolerance or max(finest, met)


def first_rung(experiment: PathExperiment, tolerance: float, may_move: bool) -> int:
    """The lowest rung on which a law is as good as its limit, for a claim of thousands of fits.

    The coupled distance and the score's skew may each move a probability there by about a third
    of the `tolerance`. A user's weight or solver may go wrong at any n, which no pilot foresees.
    """
    population, sampler, ladder = experiment.population, experiment.sampler, experiment.ladder
    foreseen = may_move and not (experiment.weight or experiment.solver)
    if not foreseen or sampler.constant_cost or sampler.local or has_short_ladder(population):
        return TOP
    n, rate, regime = ROWS_LADDER[MID], remainder_rate(experiment), limit_regime(experiment)
    median = np.median(_distances(experiment, experiment.law, n, _PILOT))
    skew = partial(population.mean.lindeberg, population.target, population.score_covariance)

    def is_near(rung: int) -> bool:
        size = ladder[rung]
        return max(median * (n / size) ** rate / 2, skew(size) / 4) <= tolerance

    return next((rung for rung in (LOW, MID) if is_near(rung) and not regime(rung)), TOP)


def in_regime(
    experiment: PathExperiment, regime_of: Callable[[PathExperiment], Regime], may_move: bool
) -> PathExperiment:
    """The experiment on a ladder that starts in regime, as a rate needs, if one is affordable."""
    if not may_move or not regime_of(experiment)(LOW):
        return experiment
    for low in _HIGHER_STARTS:
        higher = replace(experiment, ladder=(low, 5 * low, 25 * low))
        in_reach = low > experiment.ladder[LOW] and 25 * low <= experiment.sampler.largest_n
        if in_reach and not regime_of(higher)(LOW):
            return higher
    return experiment


def _distances(experiment: PathExperiment, limit: LimitLaw, n: int, size: int) -> Array:
    """At three values of t, on samples that no verdict rests on."""
    pilot = replace(experiment, t=experiment.points(3), stream=Stream(0), ladder=(n,))
    return pilot.replicate("pilot", coupling(pilot, limit).figures).at(0, size)[:, LOWER]
