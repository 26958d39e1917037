"""The rule for convergence in law, on Kolmogorov–Smirnov distances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import inf

import numpy as np

from rootn.arguments import Array
from rootn.checks.replications import MID, Replications
from rootn.checks.rules.base import (
    FAILS_RISK,
    HOLDS_RISK,
    STUCK,
    Outcome,
    Regime,
    conclude,
    failure,
    looks,
    lower_rungs,
    open_question,
    summarise,
)
from rootn.checks.rules.bounds import dkw_margin
from rootn.evidence import Evidence, Plot, Series, Verdict

#: Horizontal slack, in units of the limit's scale. It keeps a blurred atom from counting as lost.
SLACK = 0.02
TOLERANCE = 0.05


@dataclass(frozen=True)
class Reference:
    """The claimed law of one statistic, known exactly or from `draws` draws."""

    name: str
    cdf: Callable[[Array], Array]
    scale: float
    draws: float = inf

    @classmethod
    def from_draws(cls, name: str, draws: Array, scale: float) -> "Reference":
        ordered = np.sort(draws)
        return cls(name, lambda x: ordered.searchsorted(x, "right") / len(draws), scale, len(draws))

    def distance(self, values: Array) -> float:
        """The KS distance that is left when either law may be shifted by the slack."""
        x, slack = np.sort(values), SLACK * self.scale
        steps = np.arange(len(x) + 1) / len(x)
        above, below = steps[1:] - self.cdf(x + slack), self.cdf(x - slack) - steps[:-1]
        return float(max(above.max(), below.max(), 0))


def converges_in_law(
    check: str,
    runs: Replications,
    references: Sequence[Reference],
    *,
    tolerance: float = TOLERANCE,
    regime: Regime | None = None,
    most: int = 16_384,
    climb: bool = False,
) -> Evidence:
    """Judge whether every statistic is within `tolerance` of its reference.

    With `climb`, the lowest rung that is close enough will do. That suits a sum of independent
    terms, which comes no further from normal as it grows.
    """
    top = len(runs.ladder) - 1
    rungs = range(0 if climb else top, top + 1)
    draws = min(reference.draws for reference in references)

    def margin(size: int, risk: float) -> float:
        risk /= 1 if draws == inf else 2
        return dkw_margin(size, risk) + dkw_margin(draws, risk)

    @cache
    def distances(rung: int, size: int) -> list[float]:
        columns = runs.at(rung, size).T
        return [ref.distance(column) for ref, column in zip(references, columns, strict=True)]

    def decide() -> Outcome:
        for rung in rungs:
            for size in looks(1024, most):
                found = distances(rung, size)
                worst, index = max(found), int(np.argmax(found))
                seen = f"the largest distance is {worst:.3f}, for {references[index].name}"
                near = margin(size, HOLDS_RISK / len(rungs))
                if worst + near <= tolerance:
                    return Verdict.HOLDS, f"at n = {runs.ladder[rung]:.3g} {seen}"
                if rung < top and worst - near > tolerance:
                    break
                if worst - margin(size, FAILS_RISK / len(references)) > tolerance:
                    lower = (distances(other, size)[index] for other in lower_rungs(regime))
                    if all(worst > STUCK * distance for distance in lower):
                        return failure(f"{seen}, and is not shrinking", runs, regime, MID)
                    return open_question(f"{seen}, but may still shrink: raise n", regime, MID)
        return open_question(f"{seen}, too near the tolerance to tell: raise n", regime, MID)

    def figures(rung: int, size: int) -> tuple[float, float, float]:
        worst, near = max(distances(rung, size)), margin(size, HOLDS_RISK / len(rungs))
        return worst, max(worst - near, 0), worst + near

    evidence = conclude(
        check,
        decide(),
        runs,
        statistic="KS distance",
        band="largest distance, with its DKW margin",
        rungs=summarise(runs, figures),
        tolerance=tolerance,
        detectable=f"a distribution function off by {tolerance:g}",
    )
    last = evidence.rungs[-1]
    where = runs.ladder.index(last.n), last.replications
    index = int(np.argmax(distances(*where)))
    plot = _difference(references[index], runs.at(*where)[:, index], last.high - last.value)
    return replace(evidence, plots=(plot,))


def _difference(reference: Reference, values: Array, margin: float) -> Plot:
    ordered = np.sort(values)
    x = np.unique(np.quantile(ordered, np.linspace(0.01, 0.99, 33), method="inverted_cdf"))
    x = x[np.isfinite(x)]
    difference = ordered.searchsorted(x, "right") / len(ordered) - reference.cdf(x)
    xs, flat = tuple(x.tolist()), len(x)
    series = (
        Series("DKW band", xs, (0.0,) * flat, (-margin,) * flat, (margin,) * flat, "claimed"),
        Series("observed − claimed", xs, tuple(difference.tolist())),
    )
    return Plot("The distribution function furthest off", reference.name, "difference", series)
