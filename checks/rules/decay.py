"""The rules for consistency and rate, entry by entry. They need no moments."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from rootn.arguments import Array, Mask
from rootn.checks.engine import budget
from rootn.checks.engine.experiment import LOW, MID, TOP, Replications
from rootn.checks.engine.ladder import Ladder
from rootn.checks.rules.base import WRONG_HOLDS
from rootn.checks.rules.bounds import ranks
from rootn.checks.rules.scores import Measured
from rootn.checks.rules.stopping import drawn
from rootn.checks.rules.trend import (
    Finding,
    Outcome,
    dissolving,
    facts,
    is_smaller,
    refuted,
    trend,
    unsettled,
)
from rootn.evidence import Evidence, Verdict

FALLING, FACTOR = 0.75, 1.4
#: Stands for a lost fit, so that arithmetic on it stays quiet.
_FAR = 1e150
_SCOUTS, _PATIENT = 64, 4096
_TWO_SD = 0.0228


class _Errors:
    """Order statistics of each entry's error. With several, the largest is one more column."""

    def __init__(self, errors: Replications, ladder: Ladder, least: int = 0) -> None:
        self.runs, self.ladder, self.sizes, self.least = errors, ladder, ladder.sizes, least
        self.ordered = cache(self._ordered)

    def signed(self, n: int, size: int) -> Array:
        size = max(size, self.least) if n == self.sizes[TOP] else size
        return self.runs.on([n]).at(0, size).clip(-_FAR, _FAR)

    def _ordered(self, n: int, size: int, signed: bool) -> Array:
        values = self.signed(n, size)
        if not signed:
            values = np.abs(values)
            values = np.c_[values, values.max(axis=1)] if values.shape[1] > 1 else values
        ends = np.full((1, values.shape[1]), _FAR)
        return np.asarray(np.r_[-ends * signed, np.sort(values, axis=0), ends])

    def bounds(self, n: int, size: int, levels: Sequence[float], risk: float) -> Array:
        """Low and high, by level and column, on quantiles of the error's size."""
        ordered = self.ordered(n, size, False)
        return np.asarray(ordered[np.transpose([ranks(len(ordered) - 2, q, risk) for q in levels])])

    def bias(self, n: int, size: int, risk: float) -> Array:
        """Low and high, by entry, on the size of the median error."""
        ordered = self.ordered(n, size, True)
        low, high = ordered[list(ranks(len(ordered) - 2, 0.5, risk))]
        return np.array([np.maximum(low, -high).clip(0), np.maximum(-low, high)])

    def dissolving(self, entry: int, earlier: int, later: int, size: int) -> bool:
        return bool(dissolving(*(self.signed(n, size)[:, [entry]] for n in (earlier, later)))[0])

    def strays(self, size: int) -> bool:
        """Whether the worst 1% of errors are not seen to get rarer, as with a wrong root."""
        before, after = (self.ordered(self.sizes[r], size, False)[1:-1, -1] for r in (MID, TOP))
        if (far := after[int(0.99 * len(after))]) == 0:
            return False
        then, now = (before > far).mean(), (after > far).mean()
        noise = then * (1 - then) / len(before) + now * (1 - now) / len(after)
        return bool(then - now <= 3 * math.sqrt(noise))

    def name(self, entry: int) -> str:
        return f"the error of entry {entry}" if self.width > 1 else "the error"

    @property
    def width(self) -> int:
        return int(self.signed(self.sizes[TOP], 1).shape[1])

    def refutation(self, seen: str, entry: int, decay: float, size: int) -> Outcome:
        if (self.signed(self.sizes[TOP], size)[:, entry] == _FAR).all():
            return Outcome(Verdict.UNDECIDED, "no fit gave a value", "a fit that gives a value")
        higher = self.ladder.above(4)
        if self.dissolving(entry, self.sizes[MID], self.sizes[TOP], size) or (
            higher and self.dissolving(entry, self.sizes[TOP], higher, _SCOUTS)
        ):
            return unsettled(f"{seen}, but the estimate is only starting to vary", 100)
        return refuted(seen, decay, self.ladder, self.runs.on(self.sizes).error(TOP))

    def finding(self, check: str, decide: Callable[[], Outcome], **fields: object) -> Finding:
        allowed, runs = budget.current(), self.runs.on(self.sizes)
        outcome = allowed.attempt(decide) or Outcome(
            Verdict.UNDECIDED,
            f"{allowed.reason} after {runs.count(TOP):,} replications at the top rung",
            allowed.remedy,
        )
        allowed.attempt(lambda: runs.everywhere(64))
        evidence = Evidence(
            check=check,
            verdict=outcome.verdict,
            reason=outcome.reason,
            facts=facts(outcome, self.sizes),
            rungs=drawn(runs.view(lambda errors: np.abs(errors).max(axis=1))),
            band="median, 5th and 95th percentiles",
            wrong_holds=WRONG_HOLDS,
            notes=runs.notes(),
            **fields,  # type: ignore[arg-type]
        )
        return Finding(evidence, outcome.higher)


def _measured(bounds: Array) -> Measured:
    """From bounds that are two standard errors away."""
    return Measured(bounds.mean(axis=0).ravel(), (bounds[1] - bounds[0]).ravel() / 4)


def _looks(first: int, most: int) -> list[int]:
    sizes = (first, 2 * first, 4 * first, 8 * first, _PATIENT, 4 * _PATIENT, 16 * _PATIENT)
    return sorted({size for size in sizes if size < most} | {most})


def _exhausted(reason: str, most: int) -> Outcome:
    if most < _PATIENT:
        return Outcome(Verdict.UNDECIDED, reason, f"replications={4 * _PATIENT}")
    return unsettled(reason, 100)


def tends_to_zero(
    check: str,
    runs: Replications,
    ladder: Ladder,
    risk: float,
    most: int | None = None,
    *,
    statistic: str = "sup error",
    tolerance: float | None = None,
    harmless: float = 0.0,
) -> Finding:
    """Judge whether each entry falls by a quarter at the last step, and the largest at each step.

    The largest must end under any `tolerance`. Nothing under `harmless` can fail it.
    """
    errors, sizes, levels = _Errors(runs, ladder), ladder.sizes, (0.5, 0.95)
    looks = _looks(256, most or 4 * _PATIENT)
    mid, top, sure = sizes[MID], sizes[TOP], WRONG_HOLDS / (2 * len(looks))
    names = ("bias", "median", "95th percentile")

    def discrepancies(n: int, size: int, risk: float) -> Array:
        """Low and high, for each of `names` and each entry."""
        quantiles = errors.bounds(n, size, levels, risk)[..., : errors.width]
        return np.concatenate([errors.bias(n, size, risk)[:, None], quantiles], axis=1)

    def falls(earlier: int, later: int, size: int) -> Mask:
        # The 70th percentile stands in for a median on the edge of an atom at 0.
        low = errors.bounds(earlier, size, (*levels, 0.7), sure)[0]
        high = errors.bounds(later, size, (*levels, 0.7), sure)[1]
        found = (high <= FALLING * low) & (high < _FAR)
        found = np.array([found[0] | (found[2] & (low[0] == 0)), found[1]])
        return found if later == top else found[:, -1]

    def stuck(size: int, certified: Mask) -> Outcome | None:
        found = [_measured(discrepancies(sizes[r], size, _TWO_SD)) for r in (LOW, MID, TOP)]
        moves = trend(found, sizes, math.sqrt(size / _PATIENT))
        if not (which := certified.ravel() & moves.stuck).any():
            slow = moves.shrinking[certified.ravel()].all()
            return unsettled("it falls, but slowly") if slow else None
        index = int(np.argmax(np.where(which, found[TOP].value, -1)))
        kind, entry = divmod(index, errors.width)
        seen = f"the {names[kind]} of {errors.name(entry)} has stopped falling"
        if found[TOP].value[index] <= harmless:
            return Outcome(Verdict.UNDECIDED, seen, f"tolerance={found[TOP].value[index] / 2:.1g}")
        if n := ladder.above(4):
            there = discrepancies(n, _SCOUTS, 0.01)[1].ravel()[index]
            if there < 0.8 * found[TOP].value[index]:
                return unsettled(f"{seen}, but it is smaller at n = {n:.3g}", n / top)
        return errors.refutation(seen, entry, moves.ruled_out[index], size)

    def decide() -> Outcome:
        steps = dict.fromkeys(pairwise(sizes), np.zeros(1, bool))
        for size in looks:
            steps = {s: seen if seen.all() else seen | falls(*s, size) for s, seen in steps.items()}
            bias, before = (errors.bias(n, size, sure / errors.width) for n in (top, mid))
            biased = (bias[0] > 0) & (bias[1] > 0.95 * before[0])
            falling = all(seen.all() for seen in steps.values())
            if falling and not biased.any() and not errors.strays(size):
                low, high = errors.bounds(top, size, levels, sure)[:, -1, -1]
                if tolerance is None or high <= tolerance:
                    return Outcome(
                        Verdict.HOLDS, "its median and 95th percentile fall at every step"
                    )
                if low > tolerance:
                    reason = f"it is falling, but is still above {tolerance:g}"
                    return unsettled(reason, min(1e8, 2 * (high / tolerance) ** 2))
            each = risk / (len(looks) * 6 * errors.width)
            slower = (top / mid) ** -0.25 * discrepancies(mid, size, each)[1]
            certified = discrepancies(top, size, each)[0] > np.maximum(slower, 0)
            hopeless = certified & (
                discrepancies(top, size, sure)[0] > FALLING * discrepancies(mid, size, sure)[1]
            )
            if hopeless.any() and (outcome := stuck(size, hopeless)):
                return outcome
            if size >= _PATIENT and not hopeless.any() and ladder.above(1):
                break
        if biased.any():
            return _exhausted("it has a bias that is not seen to shrink", looks[-1])
        if falling:
            return _exhausted("it falls, but its worst 1% are not seen to get rarer", looks[-1])
        return _exhausted("it is not seen to fall by a quarter at every step", looks[-1])

    detectable = "an error that falls by less than a quarter from one rung to the next"
    fields = {"statistic": statistic, "tolerance": tolerance, "detectable": detectable}
    return errors.finding(check, decide, **fields)


def keeps_its_size(
    check: str,
    runs: Replications,
    ladder: Ladder,
    risk: float,
    most: int | None = None,
    *,
    rate: float,
    factor: float = FACTOR,
    at_least: bool = False,
    least: int = 0,
) -> Finding:
    """Judge whether no entry of a scaled error grows by `factor`, and some entry does not fall so.

    With `at_least`, all may fall. `least` replications at the top rung are already paid for.
    """
    errors, sizes, levels = _Errors(runs.times(rate), ladder, least), ladder.sizes, (0.75, 0.95)
    looks = _looks(512, most or 4 * _PATIENT)
    low, mid, top = (sizes[rung] for rung in (LOW, MID, TOP))
    # Stand-ins for a quantile on the edge of an atom, which no bound can settle, take one look.
    sure, stand_ins = WRONG_HOLDS / (2 * (len(looks) + 1)), (0.85, 0.9)

    def bounded(n: int, size: int, levels: Sequence[float]) -> Mask:
        high = errors.bounds(top, size, levels, sure)[1]
        return np.asarray(
            (high <= factor * errors.bounds(n, size, levels, sure)[0]) & (high < _FAR)
        )

    def kept(n: int, size: int) -> Mask:
        each = sure / (2 * errors.width + 2)
        high = errors.bounds(n, size, levels, each)[1]
        return np.asarray(factor * errors.bounds(top, size, levels, each)[0] > high)

    def slope(earlier: int, later: int, size: int, sign: int, scouts: int = 0) -> Measured:
        """The exponent by which each quantile moves over a step, which may end on `scouts` fits."""
        start, end = (
            _measured(np.log(errors.bounds(n, m, levels, _TWO_SD).clip(1 / _FAR)))
            for n, m in ((earlier, size), (later, scouts or size))
        )
        step = math.log(later / earlier)
        # Two steps share the rung between them, which adds to the noise of their difference.
        error = 1.2 * np.hypot(start.error, end.error)
        return Measured(sign * (end.value - start.value) / step, error / step)

    def moving(size: int, sign: int, certified: Mask) -> Outcome | None:
        """Of an error that is certified to grow, or to fall, up to the last step."""
        before, now = slope(low, mid, size, sign), slope(mid, top, size, sign)
        moves = trend([before, before, now], (mid, mid, top), math.sqrt(size / _PATIENT))
        which = certified.ravel()
        index = int(np.argmax(np.where(which, moves.stuck + now.value.clip(0, 0.9), -1)))
        entry = min(index % certified.shape[1], errors.width - 1)
        subject = errors.name(entry) if sign > 0 else "the error"
        seen = f"{subject}, scaled, moves as n^{sign * now.value[index]:+.2g}"
        if moves.plainly_shrinking[which].any():
            return unsettled(f"{seen}, but ever more slowly", 100)
        if moves.shrinking[which].any() or not moves.stuck[index]:
            return None
        # The whole ladder gives a slope with half the noise of its last step.
        n, so_far = ladder.above(4), slope(low, top, size, sign).at(index)
        if n and is_smaller(so_far, lambda scouts: slope(top, n, size, sign, scouts).at(index)):
            return unsettled(f"{seen}, but more slowly up to n = {n:.3g}", n / top)
        return errors.refutation(seen, entry, moves.ruled_out[index], size)

    def wrong(size: int) -> Outcome | None:
        each = risk / (len(looks) * 12 * (errors.width + 1))
        first, before, last = (errors.bounds(n, size, levels, each) for n in (low, mid, top))
        if (last[0] >= _FAR).any():
            return errors.refutation("the error is infinite", 0, 0.04, size)
        grows = (last[0] > factor * first[1]) & (last[0] > factor**0.5 * before[1])
        falls = (factor * last[1] < first[0]) & (factor**0.5 * last[1] < before[0])
        if grows.any():
            return moving(size, 1, grows)
        if not at_least and (falls | (last[1] == 0)).all() and falls[:, -1].any():
            return moving(size, -1, falls & (np.arange(falls.shape[1]) == falls.shape[1] - 1))
        return None

    def drifts(size: int) -> bool:
        """Whether it moves measurably over the last step, and is not seen to slow down."""
        for sign in (1,) if at_least else (1, -1):
            now = slope(mid, top, size, sign)
            seen = (now.value > 4.5 * now.error + 0.01).reshape(len(levels), -1)
            if seen.any() if sign > 0 else seen.all():
                before = slope(low, mid, size, sign)
                slows = trend([before, before, now], (mid, mid, top), 0).smaller
                if (seen.ravel() & ~slows).any():
                    return True
        return False

    def decide() -> Outcome:
        if not at_least and (errors.signed(top, looks[0]) == 0).all(axis=1).mean() > 0.9:
            return Outcome(
                Verdict.UNDECIDED, "it is exactly 0, so it has no exact rate", "at_least=True"
            )
        within = dict.fromkeys((low, mid), np.zeros(1, bool))
        steady = dict.fromkeys((low, mid), np.full(1, at_least))
        for size in looks:
            for n in (n for n in (low, mid) if not (within[n].all() and steady[n].any())):
                within[n] = within[n] | bounded(n, size, levels)
                steady[n] = steady[n] | kept(n, size)
                if (
                    size == looks[-1]
                    and len(np.unique(errors.signed(top, size))) < 0.99 * size * errors.width
                ):
                    within[n] = within[n] | bounded(n, size, stand_ins)
            settled = all(within[n].all() and steady[n].any() for n in (low, mid))
            if settled and not drifts(min(size, runs.on([mid]).count(0))):
                moves = "grow by less than" if at_least else "stay within"
                return Outcome(
                    Verdict.HOLDS, f"its 75th and 95th percentiles {moves} a factor {factor:g}"
                )
            if (size > 1024 or not least) and (outcome := wrong(size)):
                return outcome
        return _exhausted(
            f"it moves, but is not seen to move by more than a factor {factor:g}", looks[-1]
        )

    exponent = math.log(factor) / math.log(top / low)
    fields = {
        "statistic": f"n^{rate:.3g} × sup error",
        "detectable": f"an exponent off by {exponent:.2g}",
    }
    return errors.finding(check, decide, **fields)
