"""The rule for a distance that should tend to 0 in probability."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from rootn.arguments import Array, Mask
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
    spread,
)
from rootn.checks.rules.bounds import proportion
from rootn.evidence import Evidence, Verdict

#: With few enough exceedances allowed, 168 clean replications certify 5% and 1,024 certify 1%.
SIZES = (64, 192, 1024, 2048, 4096)
EXPENSIVE_SIZES = (64, 168, 336, 1024, 4096)
#: Giving up claims nothing, so these looks take no share of the error rates.
_GLANCES = 16, 32
#: Large distances that keep more than this share of their frequency are not getting rarer.
_RARER = 2 / 3
#: At the share allowed, this many are enough to show it for a fault twice as common.
_RARE_CASES = 640


def vanishes(
    check: str,
    runs: Replications,
    *,
    tolerance: float,
    allowed: float,
    statistic: str = "distance, sd",
    rounding: float = 0.0,
    regime: Regime | None = None,
    sizes: Sequence[int] = SIZES,
) -> Evidence:
    """Judge whether P(distance > tolerance) < `allowed` at the top rung, and it is shrinking.

    Where the distance is only bracketed, the first statistic is its lower bound, which alone can
    fail it, and the last is its upper bound, which alone can make it hold.
    """

    def stuck(top: Array, lower: Array) -> Mask:
        return np.asarray((top > STUCK * lower + rounding) | (top == np.inf))

    def stuck_pairs(rung: int) -> Iterator[Mask]:
        for size in sizes:
            yield stuck(runs.at(TOP, size)[:, 0], runs.at(rung, size)[:, 0])

    rare_sizes = looks(round(_RARE_CASES / allowed / 200), round(_RARE_CASES / allowed))

    def exceeding(rung: int) -> Iterator[tuple[Array, Array]]:
        """The distances over the tolerance, at the top and at a lower rung."""
        for size in rare_sizes:
            top, lower = runs.at(TOP, size)[:, 0], runs.at(rung, size)[:, 0]
            yield top[top > tolerance], lower[lower > tolerance]

    def recurs(rung: int) -> bool:
        """Whether the distances over the tolerance get neither rarer nor smaller."""
        from_top_and_stuck = (
            (np.arange(len(top) + len(low)) < len(top), stuck(top[: len(low)], low[: len(top)]))
            for top, low in exceeding(rung)
        )
        return _all_above(from_top_and_stuck, (_RARER / (1 + _RARER), 0.5))

    @cache
    def persists() -> bool:
        return all(_above(stuck_pairs(rung), 0.5) or recurs(rung) for rung in lower_rungs(regime))

    looked: list[int] = []

    def at_rounding() -> bool:
        """A distance that is all numerical error may as well grow with n."""
        *lower, top = (rung.value for rung in spread(runs, (TOP, looked[-1]))["rungs"])
        return bool(STUCK * min(lower) <= top <= rounding / (1 - STUCK))

    def decide() -> Outcome:
        for size in *_GLANCES, *sizes:
            looked.append(size)
            over = runs.at(TOP, size) > tolerance
            seen = f"{over[:, 0].sum()} of {size} distances at the top rung exceed {tolerance:g}"
            cannot_hold = proportion(over[:, 0], HOLDS_RISK).low > allowed
            if cannot_hold and regime and regime(MID):
                return open_question(seen, regime, MID)
            if size not in sizes:
                continue
            if proportion(over[:, -1], HOLDS_RISK).high < allowed:
                if _above((~pairs for pairs in stuck_pairs(MID)), 0.5, HOLDS_RISK):
                    trend = "at rounding error" if at_rounding() else "shrinking"
                    return Verdict.HOLDS, f"{seen}, and they are {trend}"
                return open_question(f"{seen}, but they are not seen to shrink", regime, MID)
            if cannot_hold and not persists():
                return open_question(f"{seen}, but may still shrink: raise n", regime, MID)
            if proportion(over[:, 0], FAILS_RISK / 2).low > allowed:
                return failure(f"{seen}, and they are not shrinking", runs, regime, MID)
            if not over[:, 0].any() and proportion(over[:, -1], FAILS_RISK).low > allowed:
                reason = f"{seen}, but the bound between grid points does: shorten the interval"
                return open_question(reason, regime, MID)
        too_many = (runs.at(TOP, size)[:, 0] > tolerance for size in rare_sizes)
        recurring = over[:, 0].mean() > allowed and all(map(recurs, lower_rungs(regime)))
        if recurring and _above(too_many, allowed):
            return failure(f"{seen}, and those are not getting rarer", runs, regime, MID)
        reason = f"{seen}, too near the {allowed:.0%} allowed to tell: raise n"
        return open_question(reason, regime, MID)

    return conclude(
        check,
        decide(),
        runs,
        statistic=statistic,
        tolerance=tolerance,
        detectable=f"a distance over {tolerance:g} in {allowed:.0%} of samples",
        rounding=rounding if at_rounding() else None,
        **spread(runs, (TOP, looked[-1])),
    )


def _above(growing: Iterable[Mask], level: float, risk: float = FAILS_RISK / 2) -> bool:
    """Whether a probability is certified to be above a level. Two ways to fail share the risk."""
    return _all_above(zip(growing), [level], risk)


def _all_above(
    growing: Iterable[Sequence[Mask]], levels: Sequence[float], risk: float = FAILS_RISK / 2
) -> bool:
    """The same for several side by side, so that the first to fall short ends the draws."""
    unsettled = set(range(len(levels)))
    for events in growing:
        for i in [i for i in unsettled if len(events[i])]:
            if proportion(events[i], risk).low > levels[i]:
                unsettled.remove(i)
            elif proportion(events[i], HOLDS_RISK).high < levels[i]:
                return False
        if not unsettled:
            return True
    return False
