"""The theorems' conclusions, from the path checks on one set of fits."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rootn.checks import rules
from rootn.checks.engine.experiment import LOW, MID, TOP, Replications
from rootn.checks.path.error import consistency, has_rate, sup_errors
from rootn.checks.path.experiment import PathExperiment
from rootn.checks.path.limit import coupled, needs_score, normal_score
from rootn.checks.path.regime import error_regime
from rootn.checks.rules.base import WRONG_HOLDS, spread
from rootn.checks.rules.bounds import quantile
from rootn.checks.rules.vanishing import EXPENSIVE_SIZES
from rootn.evidence import Evidence, Verdict

#: The upper quartile is steadier than the median, and clear of an atom at 0.
_LEVEL = 0.75
_USUAL, _MOST = EXPENSIVE_SIZES[1], 4096


class Rate(NamedTuple):
    """The error falls as n^-value. The interval is wrong with probability under 1e-3."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        power = 0 - round(self.value, 3)
        return f"n^{power:.3f}, with an exponent from {self.low:.3f} to {self.high:.3f}"


def conclusions(
    experiment: PathExperiment, tolerance: float, obstacle: str
) -> tuple[list[Evidence], Rate]:
    """Consistency, the rate and the limit law. `obstacle` says why there is no limit, if so."""
    if obstacle:
        limit = Evidence(check="limit law", verdict=Verdict.UNDECIDED, reason=obstacle)
        errors, regime = sup_errors(experiment), None
    else:
        distance, errors = coupled(experiment, experiment.law, tolerance, sharp=False)
        parts, regime = [distance], error_regime(experiment)
        if needs_score(experiment, parts):
            parts.append(normal_score(experiment))
        limit = rules.all_of("limit law", parts, detectable=distance.detectable)
    if limit:
        consistent = root = Evidence(
            check="",
            verdict=Verdict.HOLDS,
            reason="it follows from the limit law",
            statistic="sup error, sd",
            **spread(errors),
        )
    else:
        root = has_rate(errors, regime, 0.5, most=_MOST)
        consistent, errors = _consistency(experiment, errors, regime)
    rate = _measured(experiment, errors)
    if math.isfinite(rate.value):
        root = replace(root, reason=f"{root.reason}; the error falls as {rate}")
    named = replace(consistent, check="consistency"), replace(root, check="rate n^-0.5")
    return [*named, limit], rate


def _consistency(
    experiment: PathExperiment, errors: Replications, regime: rules.Regime | None
) -> tuple[Evidence, Replications]:
    """The evidence, and its ladder's errors.

    Out of regime the top rung can refute nothing, so one step to a smaller n is tried first.
    """
    unpaid = errors.count(TOP) < _USUAL and not experiment.sampler.constant_cost
    if unpaid and regime and regime(MID):
        low, mid, top = (errors.ladder[rung] for rung in (LOW, MID, TOP))
        lower = errors.on((low, min(2 * mid, top)))
        if found := consistency(lower, None, 512):
            return found, lower
    return consistency(errors, regime, _MOST), errors


@np.errstate(divide="ignore", invalid="ignore")
def _measured(experiment: PathExperiment, errors: Replications) -> Rate:
    """The exponent up to the top rung, from the lowest unless that is under 200."""
    size, first = max(_USUAL, errors.count(TOP)), LOW if errors.ladder[LOW] >= 200 else MID
    below = experiment.affordable(errors.ladder[first], 2 * size)
    if below < _USUAL and errors.count(MID):  # Those fits are paid for.
        first, below = MID, errors.count(MID)
    ends = errors.at(first, below)[:, 0], errors.at(TOP, size)[:, 0]
    low, top = (quantile(end, _LEVEL, WRONG_HOLDS / 4) for end in ends)
    centres = [np.quantile(end, _LEVEL, method="inverted_cdf") for end in ends]
    falls = np.log(np.divide([centres[0], *low], [centres[1], top.high, top.low]))
    return Rate(*(falls / math.log(errors.ladder[TOP] / errors.ladder[first])).tolist())
