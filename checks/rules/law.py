"""The rule for convergence in law, on Kolmogorov–Smirnov distances."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import inf

import numpy as np

from rootn.arguments import Array
from rootn.checks.engine.experiment import MID, TOP, Replications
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
from rootn.checks.rules.pictures import curve, histogram
from rootn.evidence import Evidence, Plot, Series, Verdict

#: Horizontal slack, in units of the limit's scale. It keeps a blurred atom from counting as lost.
SLACK = 0.02
TOLERANCE = 0.05
_POINTS = 33
_SLACKS: list[float] = np.geomspace(SLACK, 1e3, 1024).tolist()


@dataclass(frozen=True)
class Reference:
    """The claimed law of one statistic, known exactly or from `draws` draws."""

    name: str
    cdf: Callable[[Array], Array]
    scale: float
    draws: float = inf
    has_atom: bool = False

    @classmethod
    def from_draws(cls, name: str, draws: Array, scale: float) -> "Reference":
        ordered = np.sort(draws)

        def cdf(x: Array) -> Array:
            return ordered.searchsorted(x, "right") / len(draws)

        run = int(TOLERANCE * len(draws))
        has_atom = np.any(ordered[run:] <= ordered[: len(draws) - run] + 2e-9 * scale)
        return cls(name, cdf, scale, len(draws), bool(has_atom))

    def distance(self, values: Array, slack: float = SLACK) -> float:
        """The KS distance that is left when either law may be shifted by the slack."""
        above, below = self.gaps(np.sort(values), slack)
        return float(max(above.max(), below.max(), 0))

    def gaps(self, x: Array, slack: float = SLACK) -> tuple[Array, Array]:
        """How far the distribution function of sorted values is above this one, and below it."""
        steps, shift = np.arange(len(x) + 1) / len(x), slack * self.scale
        return steps[1:] - self.cdf(x + shift), self.cdf(x - shift) - steps[:-1]

    def closes_in(self, earlier: Array, later: Array, tolerance: float) -> bool:
        """Whether values are gathering on an atom, which a KS distance shows only once they arrive.

        It compares the least slack that brings each set of values within `tolerance`.
        """

        def gap(values: Array) -> float:
            i = bisect_left(_SLACKS, True, key=lambda s: self.distance(values, s) <= tolerance)
            return _SLACKS[i] if i < len(_SLACKS) else inf

        return self.has_atom and gap(later) < STUCK * gap(earlier)


def converges_in_law(
    check: str,
    runs: Replications,
    references: Sequence[Reference],
    *,
    tolerance: float = TOLERANCE,
    regime: Regime | None = None,
    most: int = 16_384,
    first: int = TOP,
) -> Evidence:
    """Judge whether every statistic is within `tolerance` of its reference.

    Any rung from the `first` on may show that it holds. Only the top one can fail it.
    """
    top = len(runs.ladder) - 1
    rungs = range(len(runs.ladder))[first:]
    draws = min(reference.draws for reference in references)

    def margin(size: int, risk: float) -> float:
        risk /= 1 if draws == inf else 2
        return dkw_margin(size, risk) + dkw_margin(draws, risk)

    @cache
    def distances(rung: int, size: int) -> list[float]:
        columns = runs.at(rung, size).T
        return [ref.distance(column) for ref, column in zip(references, columns, strict=True)]

    #: The rung, the size and the furthest statistic that a reason last spoke of.
    cited: list[tuple[int, int, int]] = []

    def seen_at(rung: int, size: int, index: int) -> str:
        found = distances(rung, size)
        worst = index if found[index] == max(found) else int(np.argmax(found))
        cited.append((rung, size, worst))
        seen = f"the largest distance is {found[worst]:.3f}, for {references[worst].name}"
        other = f"; that of {references[index].name} is {found[index]:.3f}"
        return seen if worst == index else seen + other

    def too_far(size: int, limit: float) -> Outcome:
        """The outcome when some distances at the top are surely beyond the tolerance."""
        found = distances(top, size)
        order = sorted(range(len(found)), key=lambda i: -found[i])
        for i in (i for i in order if found[i] > limit):
            earlier, later = (runs.at(rung, size)[:, i] for rung in (MID, top))
            if references[i].closes_in(earlier, later, tolerance):
                continue
            if all(found[i] > STUCK * distances(other, size)[i] for other in lower_rungs(regime)):
                return failure(f"{seen_at(top, size, i)}, and is not shrinking", runs, regime, MID)
            break
        seen = seen_at(top, size, order[0])
        return open_question(f"{seen}, but may still shrink: raise n", regime, MID)

    def decide() -> Outcome:
        for rung in rungs:
            for size in looks(1024, most):
                found = distances(rung, size)
                worst, seen = max(found), seen_at(rung, size, int(np.argmax(found)))
                near = margin(size, HOLDS_RISK / len(rungs))
                if worst + near <= tolerance:
                    return Verdict.HOLDS, f"at n = {runs.ladder[rung]:.3g} {seen}"
                if rung < top and worst - near > tolerance:
                    break
                if worst > (limit := tolerance + margin(size, FAILS_RISK / len(references))):
                    return too_far(size, limit)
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
        rungs=summarise(runs, figures, cited=cited[-1][:2]),
        tolerance=tolerance,
        detectable=f"a distribution function off by {tolerance:g}",
    )
    rung, size, index = cited[-1]
    reference, values = references[index], runs.at(rung, size)[:, index]
    label = f"observed at n = {runs.ladder[rung]}"
    plots = (
        difference_plot(reference, values, margin(size, HOLDS_RISK / len(rungs)), label),
        *histogram(reference.name, values, reference.cdf, reference.scale, label),
    )
    return replace(evidence, plots=plots)


def difference_plot(
    reference: Reference, values: Array, margin: float, label: str = "observed"
) -> Plot:
    """The signed gap whose largest size is the reference's `distance`."""
    x = np.sort(values)
    above, below = (np.maximum(gap, 0) for gap in reference.gaps(x))
    # Tied values have gaps on both sides, so each side has points of its own.
    steps = np.linspace(0, len(x) - 1, _POINTS).astype(int)
    points = [(x[i], above[i] if above[i] >= below[i] else -below[i]) for i in steps]
    points += [(x[above.argmax()], above.max()), (x[below.argmax()], -below.max())]
    ends = x[np.isfinite(x)][[0, -1]] if np.isfinite(x).any() else (0.0, 0.0)
    at, gap = np.array(sorted(points)).T
    band = (-margin,) * 2, (margin,) * 2
    series = (
        Series("within chance (DKW)", tuple(map(float, ends)), (0.0, 0.0), *band, "claimed"),
        curve(label, np.clip(at, *ends), gap),
    )
    note = f"Either law may shift by {SLACK:g} sd. The largest gap left is the KS distance."
    title = "The gap between the distribution functions"
    return Plot(title, reference.name, "observed − claimed", series, note, "gap")
