"""The ladder and the tolerance that suit a true limit, as a pilot of its distance shows them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rootn.arguments import Array
from rootn.checks.engine.experiment import LOW, MID, TOP
from rootn.checks.engine.seeds import Stream
from rootn.checks.path.coupling import LOWER, coupling
from rootn.checks.path.defaults import has_short_ladder
from rootn.checks.path.experiment import PathExperiment
from rootn.checks.path.regime import limit_regime, remainder_rate, signs
from rootn.checks.rules import Regime
from rootn.estimators import Penalty
from rootn.limits.interval import Interval
from rootn.limits.law import LimitLaw

ROWS_LADDER = 250, 2_500, 25_000
_FACTORS = 1, 1.4, 2, 2.8, 4, 6, 8, 12, 16
_ON_ROWS = 0.1, 0.15, 0.25
_HIGHER_STARTS = 2_000, 3_000, 4_500, 7_000, 10_000
_PILOT = 128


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
    distances = _distances(experiment, n)
    # A pilot cannot see the tail. With many columns the distances bunch, and it is shorter, but on
    # an interval the bound between points then needs the room.
    median, high = np.quantile(np.nan_to_num(distances, posinf=0), [0.5, 0.9])
    width = high / 2 if isinstance(experiment.t, Interval) else min(high - median, high / 2)
    tail = high + (1 + 2 * rate) * width

    def likely(ladder: tuple[int, ...]) -> float:
        return float(max(tail * (n / ladder[TOP]) ** rate, 2.1 * experiment.path_error))

    if may_move:
        loss = experiment.population.loss
        most = 4 if experiment.searched or not loss or loss.measured else 16
        ladders = [tuple(round(k * size) for size in ROWS_LADDER) for k in _FACTORS if k <= most]
        ladders = [rungs for rungs in ladders if rungs[TOP] <= sampler.largest_n] or ladders[:1]
        enough = [rungs for rungs in ladders if likely(rungs) < (tolerance or _ON_ROWS[-1])]
        if not enough and rate < 0.5 and has_short_ladder(experiment.population):
            enough = ladders  # No n in reach would do, so look cheaply for a gross error.
        # A wrong limit can fail only where every β_j keeps its sign.
        if _is_in_doubt(experiment, limit):
            kept = (k for k in enough if not signs(experiment, experiment.likely, k[MID]))
            enough = list(kept) or enough
        experiment = replace(experiment, ladder=(enough or ladders[-1:])[0])
    met = next((size for size in _ON_ROWS if likely(experiment.ladder) < size), _ON_ROWS[-1])
    return experiment, tolerance or max(finest, met)


def first_rung(
    experiment: PathExperiment, limit: LimitLaw, tolerance: float, may_move: bool
) -> int:
    """The rung from which the path's law may hold, since that takes thousands of fits.

    A wrong limit may match the law at a small n, so only the theorems' own gets the middle rung.
    It is tried if the coupled distance and the score's skew leave it a good chance.
    """
    population, sampler, size = experiment.population, experiment.sampler, experiment.ladder[MID]
    on_rows = not (sampler.constant_cost or sampler.local or has_short_ladder(population))
    if not (may_move and on_rows) or _is_in_doubt(experiment, limit):
        return TOP
    n = ROWS_LADDER[MID]
    distance = np.median(_distances(experiment, n)) * (n / size) ** remainder_rate(experiment)
    skew = population.mean.lindeberg(population.target, population.score_covariance, size)
    is_near = max(distance / 2, skew / 4) <= tolerance and not limit_regime(experiment)(MID)
    return MID if is_near else TOP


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


def _is_in_doubt(experiment: PathExperiment, limit: LimitLaw) -> bool:
    """Whether the limit, the weight, the solver or the penalty is the user's."""

    def is_ours(penalty: Penalty) -> bool:
        ours = type(penalty).__module__.startswith("rootn.estimators.penalties.")
        return ours and all(map(is_ours, penalty.parts))

    given = limit is not experiment.law or experiment.weight or experiment.solver
    return bool(given or not is_ours(experiment.penalty))


def _distances(experiment: PathExperiment, n: int) -> Array:
    """Of exact fits from the design's own limit, at three values of t."""
    exact = replace(experiment, t=experiment.points(3), solver=None, stream=Stream(0), ladder=(n,))
    return exact.replicate("pilot", coupling(exact, exact.law).figures).at(0, _PILOT)[:, LOWER]
