"""The rule for a distance that should tend to 0 in probability."""

from collections.abc import Sequence

from rootn.checks.replications import MID, TOP, Replications
from rootn.checks.rules.base import (
    FAILS_RISK,
    HOLDS_RISK,
    STUCK,
    Outcome,
    Regime,
    conclude,
    failure,
    lower_rungs,
    open_question,
    spread,
)
from rootn.checks.rules.bounds import proportion
from rootn.evidence import Evidence, Verdict

#: With few enough exceedances allowed, 192 clean replications certify 5% and 1,024 certify 1%.
SIZES = (64, 192, 1024, 2048, 4096)
DEAR_SIZES = (64, 192, 512, 2048, 4096)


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

    def stuck_against(rung: int, wanted: bool) -> bool:
        """Whether most pairs are certified to be stuck, or not to be, as wanted."""
        for size in sizes:
            top, lower = runs.at(TOP, size)[:, 0], runs.at(rung, size)[:, 0]
            pairs = (top > STUCK * lower + rounding) | (top == float("inf"))
            if proportion(pairs, FAILS_RISK if wanted else HOLDS_RISK).low > 0.5:
                return wanted
            if proportion(pairs, HOLDS_RISK).high < 0.5:
                return not wanted
        return False

    def decide() -> Outcome:
        for size in sizes:
            over = runs.at(TOP, size) > tolerance
            seen = f"{over[:, 0].sum()} of {size} distances at the top rung exceed {tolerance:g}"
            if proportion(over[:, -1], HOLDS_RISK).high < allowed:
                if stuck_against(MID, False):
                    return Verdict.HOLDS, f"{seen}, and they are shrinking"
                return open_question(f"{seen}, but they are not seen to shrink", regime, MID)
            if proportion(over[:, 0], FAILS_RISK).low > allowed:
                if all(stuck_against(rung, True) for rung in lower_rungs(regime)):
                    return failure(f"{seen}, and they are not shrinking", runs, regime, MID)
                return open_question(f"{seen}, but may still shrink: raise n", regime, MID)
            if not over[:, 0].any() and proportion(over[:, -1], FAILS_RISK).low > allowed:
                reason = f"{seen}, but the bound between grid points does: shorten the interval"
                return open_question(reason, regime, MID)
        reason = f"{seen}, too near the {allowed:.0%} allowed to tell: raise n"
        return open_question(reason, regime, MID)

    return conclude(
        check,
        decide(),
        runs,
        statistic=statistic,
        tolerance=tolerance,
        detectable=f"a distance over {tolerance:g} in {allowed:.0%} of samples",
        **spread(runs),
    )
