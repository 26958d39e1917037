"""The rule for laws, standard errors and probabilities: bounded scores must have given means."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile

import numpy as np

from rootn.arguments import Array, Mask
from rootn.checks.engine import budget
from rootn.checks.engine.experiment import LOW, MID, TOP, Replications
from rootn.checks.engine.ladder import Ladder
from rootn.checks.engine.rows import MOST_HELD
from rootn.checks.rules.base import WRONG_HOLDS
from rootn.checks.rules.scores import Learner, Measured, Scores, Source
from rootn.checks.rules.trend import (
    DECAYS,
    SCOUTS,
    Finding,
    Outcome,
    Trend,
    facts,
    higher_ladder,
    is_smaller,
    refuted,
    trend,
    unsettled,
)
from rootn.checks.rules.wagers import Wagers
from rootn.evidence import Evidence, Rung, Table, Verdict

#: The most fits at one rung, and the most numbers kept of them.
MOST_FITS, _MOST_CELLS = 2**21, 2**26
#: No ladder climbs this many times higher.
_HOPELESS = 1e12
#: A share of fits with no value that can move no mean by much.
_FEW_LOST = 0.002


@dataclass(frozen=True)
class Means:
    """A statement that scores of the fits have, in the limit, the means that they claim."""

    check: str
    scores: Sequence[Scores | Learner]
    source: Callable[[int], Source]
    #: The standard error, in tolerances, at which a slow decay would have shown.
    patience: float = 0.1
    #: Whether only the worst score counts at each rung, since they stand for other things there.
    uniform: bool = False
    #: Distances of rows from the claim, where they are too great for bounded scores to follow.
    remote: Callable[[Array], Array] | None = None
    #: Where tolerances are widened for a remainder that may be there: the share of each, by `what`,
    #: that is usual. No more is allowed unless some discrepancy is seen to shrink.
    usual: Mapping[str, float] | None = None
    #: What to show along the ladder, and its value under the claim.
    statistic: str = ""
    target: float = 0.0
    facts: dict[str, str] = field(default_factory=dict)


def looks(most: int) -> Iterator[int]:
    """Numbers of fits. They grow slowly, since a look costs no risk."""
    size = 64
    while size < most:
        yield size
        size += min(size, 256 * max(1, size // 2560))
    yield most


def has_means(
    statement: Means, fits: Replications, ladder: Ladder, risk: float, most: int | None = None
) -> Finding:
    """Judge a statement on the ladder as it stands. `risk` is its chance of a wrong `fails`."""
    return _Judge(statement, fits.on(ladder.sizes), ladder, risk, most).finding()


class _Judge:
    def __init__(
        self, statement: Means, fits: Replications, ladder: Ladder, risk: float, most: int | None
    ) -> None:
        self.statement, self.fits, self.ladder, self.most = statement, fits, ladder, most
        self.sizes = ladder.sizes
        self.top = statement.source(self.sizes[TOP])
        self.wagers = [Wagers(s, self.top, risk / len(statement.scores)) for s in statement.scores]
        self.size = 0

    def finding(self) -> Finding:
        allowed = budget.current()
        outcome = allowed.attempt(self.decide) or self.stopped(allowed)
        evidence = Evidence(
            check=self.statement.check,
            verdict=outcome.verdict,
            reason=outcome.reason,
            facts=self.statement.facts | facts(outcome, self.sizes),
            wrong_holds=WRONG_HOLDS,
            notes=self.fits.notes(),
        )
        if wagers := [w for w in self.wagers if w.size]:
            lead = self.worst()  # The reason speaks of it, so the ladder must show it.
            errors = {f"{w.scores.what} off by {w.scores.tolerance:.2g}": None for w in wagers}
            header = ("what", "furthest off", "by", "all are within", "tolerance")
            evidence = replace(
                evidence,
                statistic=self.statement.statistic or f"error in {lead.scores.what}",
                band="estimate, with 3 standard errors",
                rungs=allowed.attempt(lambda: self.rungs(lead)) or self.rungs(lead, [TOP]),
                tolerance=lead.scores.tolerance,
                detectable="; ".join(errors),
                tables=(Table("Precision reached", header, tuple(w.row() for w in wagers)),),
            )
        return Finding(evidence, outcome.higher)

    def decide(self) -> Outcome:
        width = self.top.rows(64).shape[1]
        most = self.most or min(MOST_FITS, _MOST_CELLS // width)
        for size in looks(most):
            for wagers in self.wagers:
                if not wagers.within or self.doubtful(wagers).any():
                    wagers.look(size)
            self.size = size
            if outcome := self.weigh(most):
                return outcome
            open_ = [w for w in self.wagers if not w.within]
            if (open_ or size >= 65_536) and size >= 4096 and all(w.resolved for w in open_):
                return self.near_the_edge()
            if size >= 65_536 and any(w.needs() > 4 * most for w in open_):
                break
        needed = max(2 * self.size, *(w.needs() for w in self.wagers if w.size))
        reason = f"{self.worst().seen()}, and {self.size:,} replications cannot settle it"
        needs = f"replications={2 ** math.ceil(math.log2(needed))}, or a wider tolerance"
        return Outcome(Verdict.UNDECIDED, reason, needs)

    def weigh(self, most: int) -> Outcome | None:
        """The outcome, if this look gives one."""
        wagers = [w for w in self.wagers if w.size]
        if any(w.beyond for w in wagers):
            return self.beyond(most)
        if len(wagers) == len(self.wagers) and all(w.within for w in wagers):
            return self.within()
        # A remainder that takes up half the tolerance is cheaper to climb from than to bound.
        outside = any(w.clear_of(1).any() for w in wagers)
        large = [(w, w.outside if outside else w.clear_of(0) & (w.distance > 0.5)) for w in wagers]
        if self.statement.usual is not None and not outside:
            return None
        if self.size >= 1024 and any(which.any() for _, which in large):
            found = self.trend(large, 2 ** int(math.log2(self.size / 4)))
            dear = any(w.needs() > 16_384 for w, which in large if which.any())
            falling = found.plainly_shrinking if outside else found.shrinking
            if falling.any() and (outside or (dear and self.ladder.above(1))):
                return self.shrinking(found)
            # What is measured and stuck can never hold, and may be too small ever to fail.
            small = all((w.distance + 3 * w.found.error < 2).all() for w in wagers)
            if small and found.stuck.all() and any(w.clear_of(0, 6).any() for w in wagers):
                return self.near_the_edge()
        return None

    def within(self) -> Outcome | None:
        lost = self.lost()
        if lost > _FEW_LOST:
            reason = f"the rest agree, but {lost:.1%} of fits gave no value. {self.fits.error(TOP)}"
            return Outcome(Verdict.UNDECIDED, reason.strip(), "a fit that gives a value")
        # What was settled early can be measured better by now, at no cost in fits.
        for wagers in self.wagers:
            if wagers.size < self.size and not wagers.scores.binary:
                wagers.look(self.size)
        at = f"at n = {self.sizes[TOP]:.3g} {self.worst().seen()}"
        hinted = [(w, self.doubtful(w)) for w in self.wagers]
        if not any(which.any() for _, which in hinted):
            return Outcome(Verdict.HOLDS, at)
        for size in _doubling(max(self.size, 1024)):
            found = self.trend(hinted, size)
            shrinks = found.smaller.any() if self.statement.usual else found.smaller.all()
            if shrinks and not self.crossed(hinted, size):
                return Outcome(Verdict.HOLDS, f"{at}, and what can be measured is shrinking")
        if found.stuck.any() and any((which & w.clear_of(0, 6)).any() for w, which in hinted):
            return self.near_the_edge()
        return None

    def lost(self) -> float:
        """The share of fits that gave no value."""
        rows = self.top.rows(min(self.size, MOST_HELD // self.top.rows(1).size))
        return float(np.isinf(rows).any(axis=1).mean())

    def doubtful(self, wagers: Wagers) -> Mask:
        """The discrepancies inside the tolerance whose trend decides."""
        if self.statement.usual is None:
            return wagers.hinted
        share = self.statement.usual.get(wagers.scores.what, math.inf)
        return np.asarray(wagers.distance + 3 * wagers.found.error > share)

    def beyond(self, most: int) -> Outcome:
        """The outcome when a discrepancy at the top is certified to be beyond the tolerance."""
        seen = self.worst().seen()
        if self.lost() == 1:
            return Outcome(Verdict.UNDECIDED, "no fit gave a value", "a fit that gives a value")
        if self.returning():
            return unsettled(f"{seen}, but the estimates are closing in from afar", 100)
        large = [(w, w.outside) for w in self.wagers if w.size]
        for size in _doubling(min(most, 2**18)):
            found = self.trend(large, size)
            # After so many fits, one that still seems to fall will not be shown to be stuck.
            falls = size >= 65_536 and (found.smaller & (found.decay.value > DECAYS[0])).all()
            if falls or found.plainly_shrinking.any():
                return self.shrinking(found)
            # A mere hint of shrinking bars `fails`, until more fits bear it out or not.
            if not found.shrinking.any() and found.stuck[worst := self.furthest(large, size)]:
                if n := self.scouted():
                    return unsettled(
                        f"{seen}, but it is smaller at n = {n:.3g}", n / self.sizes[TOP]
                    )
                return refuted(seen, found.ruled_out[worst], self.ladder, self.fits.error(TOP))
        if self.most:
            return Outcome(Verdict.UNDECIDED, f"{seen}, but may shrink", f"replications={8 * most}")
        return unsettled(f"{seen}, but may still shrink")

    def near_the_edge(self) -> Outcome:
        worst = self.worst()
        large = [(worst, worst.distance == worst.distance.max())]
        found = self.trend(large, 2 ** int(math.log2(self.size / 2)))
        if found.smaller.any():
            return self.shrinking(found)
        if found.growing.any():
            return unsettled(f"{worst.seen()}, and it grows with n")
        if self.statement.usual is not None:
            return unsettled(f"{worst.seen()} for a remainder, but is not seen to shrink", 100)
        tighter = worst.scores.tolerance * worst.distance.max() / 3
        reason = f"{worst.seen()}: it is not seen to shrink, nor to be beyond the tolerance"
        return Outcome(Verdict.UNDECIDED, reason, f"tolerance={tighter:.1g}, which can refute it")

    def shrinking(self, found: Trend) -> Outcome:
        worst, which = self.worst(), found.shrinking | found.smaller
        # The slowest of many decays is slow by chance, so take the one that is measured best.
        decays, errors = np.nan_to_num(found.decay.value[which]), found.decay.error[which]
        best = np.nan_to_num(errors, nan=np.inf).argmin()
        decay, slower = np.fmax(decays[best] - np.array([0, errors[best]]), 0.04).clip(max=1)
        likely, higher = (3 * worst.distance.max()) ** (1 / np.array([decay, slower]))
        # Among many, one seems to quicken by chance, which counts only as the last hope.
        quickening = found.quickening[which]
        if quickening[best] or (likely >= _HOPELESS and quickening.any()):
            return unsettled(f"{worst.seen()}, but it shrinks ever faster", min(higher, 100))
        reason = f"{worst.seen()}, but it shrinks, about as n^-{decay:.2g}"
        if likely < _HOPELESS:
            return unsettled(reason, higher)
        if found.slackening[which][best]:
            return unsettled(f"{worst.seen()}, but it shrinks ever more slowly", 100)
        # Climbing would only cost time.
        needs = f"{higher_ladder(self.sizes, higher)}, though at this pace none would let it hold"
        return Outcome(Verdict.UNDECIDED, reason, needs, math.inf)

    def stopped(self, allowed: budget.Budget) -> Outcome:
        reached = f"{allowed.reason} after {self.fits.count(TOP):,} replications at the top rung"
        seen = f": {self.worst().seen()}" if any(w.size for w in self.wagers) else ""
        return Outcome(Verdict.UNDECIDED, reached + seen, allowed.remedy)

    def worst(self) -> Wagers:
        def rank(w: Wagers) -> tuple[bool, bool, bool, float]:
            # A wrong mean or sd explains a wrong distribution function, and says more.
            moment = bool(w.clear_of(1).any()) and not w.scores.binary
            return bool(w.clear_of(w.scores.overriding).any()), moment, w.beyond, w.excess.max()

        return max((w for w in self.wagers if w.size), key=rank)

    def sized(self, chosen: Sequence[tuple[Wagers, Mask]], n: int, size: int) -> Measured:
        """The sizes of the chosen discrepancies at n, from `size` fits or more."""
        parts = []
        for wagers, which in (pair for pair in chosen if pair[1].any()):
            source = self.statement.source(n)
            fits = max(size, wagers.size if source is self.top else 0)
            value, error = source.discrepancy(wagers.scores_at(source, fits), fits)
            distance = wagers.wrong_way(value)
            columns = [distance.argmax()] if self.statement.uniform else which
            parts.append(np.array([distance, error])[:, columns])
        return Measured(*np.hstack(parts))

    def trend(self, chosen: Sequence[tuple[Wagers, Mask]], size: int) -> Trend:
        # The top is dearest, and has its fits already. So may a rung that was once the top.
        sizes = {rung: max(size, self.fits.count(rung)) for rung in (LOW, MID)} | {TOP: size // 2}
        found = [self.sized(chosen, self.sizes[rung], fits) for rung, fits in sizes.items()]
        error = np.hypot(found[TOP].error, found[LOW].error) / math.sqrt(2)
        # Under a tight tolerance, the fits that a usual one would take are patience enough.
        patience = self.statement.patience
        effort = np.maximum(patience / error, patience * math.sqrt(size / 860))
        return trend(found, self.sizes, effort * (size >= 1024))

    def crossed(self, chosen: Sequence[tuple[Wagers, Mask]], size: int) -> bool:
        """Whether a discrepancy has passed through 0 on its way, and so is not shrinking."""
        low, mid = (self.statement.source(self.sizes[rung]) for rung in (LOW, MID))
        for wagers, which in chosen:
            if which.any() and not (self.statement.uniform or wagers.scores.searched):
                found = [s.discrepancy(wagers.scores_at(s, size), size).value for s in (low, mid)]
                way = np.sign(wagers.found.value)
                if (which & (way * np.array(found) < wagers.distance).all(axis=0)).any():
                    return True
        return False

    def furthest(self, chosen: Sequence[tuple[Wagers, Mask]], size: int) -> int:
        value, error = self.sized(chosen, self.sizes[TOP], size // 2)
        return int(np.argmax((value - 1) / error))

    def scouted(self) -> int | None:
        """A higher n at which a few fits show the discrepancy to be smaller, if there is one."""
        if (n := self.ladder.above(4)) is None:
            return None
        worst = self.worst()
        chosen = [(worst, worst.excess == worst.excess.max())]
        smaller = is_smaller(self.sized(chosen, self.sizes[TOP], 0), partial(self.sized, chosen, n))
        return n if smaller or self.returning(n) else None

    def returning(self, n: int | None = None) -> bool:
        """Whether estimates that are far from the claim come nearer, at the top or else at n."""
        if (remote := self.statement.remote) is None:
            return False

        def distances(n: int, size: int) -> Array:
            batches = np.split(self.statement.source(n).rows(size), 16)
            return np.array([remote(batch) for batch in batches]).clip(0, 1e100)

        if not np.median(distances(n or self.sizes[TOP], SCOUTS[0]), axis=0).any():
            return False
        size = min(1024, self.most or 1024) // 16 * 16
        earlier = distances(self.sizes[TOP if n else MID], size)
        later = distances(n, SCOUTS[0]) if n else distances(self.sizes[TOP], size)
        error = np.sqrt((earlier.var(axis=0, ddof=1) + later.var(axis=0, ddof=1)) / 16)
        fall = earlier.mean(axis=0) - later.mean(axis=0) - 0.05
        return bool(((fall > 4 * error) & (np.median(later, axis=0) > 0)).any())

    def rungs(self, lead: Wagers, which: Sequence[int] = ()) -> tuple[Rung, ...]:
        rungs, column = [], lead.excess.argmax()
        for rung in which or range(len(self.sizes)):
            n, source = self.sizes[rung], self.statement.source(self.sizes[rung])
            size = lead.size if n == self.sizes[TOP] else max(64, self.fits.count(rung))
            scores = lead.scores_at(source, size)
            # A control at a lower rung would cost draws.
            values, errors = source.discrepancy(scores, size, plain=source is not self.top)
            other = self.statement.uniform and source is not self.top
            j = lead.wrong_way(values).argmax() if other else column
            value, *ends = scores.error(values[j] + errors[j] * np.array([0, -3, 3])).tolist()
            shown = [self.statement.target + figure for figure in (value, *sorted(ends))]
            rungs.append(Rung(n, size, *shown))
        return tuple(rungs)


def _doubling(most: int) -> Iterator[int]:
    sizes = (256, 512, 1024, *(first * 2**k for k in range(11) for first in (1536, 2048)))
    yield from takewhile(lambda size: size < most, sizes)
    yield most
