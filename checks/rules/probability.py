"""The rule for the limiting probability of an event."""

from functools import partial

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
from rootn.checks.rules.bounds import proportion
from rootn.evidence import Evidence, Verdict


def has_probability(
    check: str,
    runs: Replications,
    target: float,
    *,
    statistic: str = "P(event)",
    tolerance: float | None = None,
    regime: Regime | None = None,
    most: int = 65_536,
) -> Evidence:
    """Judge whether an indicator's mean is within `tolerance` of `target`.

    A replication with no value counts against `holds` on both sides, and wholly against the
    target: it is never dropped.
    """
    room = min(target, 1 - target)
    width = tolerance or (min(0.02, 0.4 * room) if room > 0.005 else 0.01)
    low, high = target - width, target + width

    def bounds(rung: int, size: int, risk: float) -> tuple[float, float, float]:
        values = runs.at(rung, size)[:, 0]
        lost = values == float("inf")
        events = (values == 1) | (lost & (target < 0.5))
        seen = proportion(events, risk)
        return float(events.mean()), seen.low, seen.high

    looked: list[int] = []

    def seen_in(size: int) -> str:
        looked.append(size)
        share = bounds(TOP, size, HOLDS_RISK)[0]
        return f"the share is {share:.4f}, against {target:.4f} ± {width:.2g}"

    def decide() -> Outcome:
        for size in looks(256, most):
            values, seen = runs.at(TOP, size)[:, 0], seen_in(size)
            _, at_least, at_most = bounds(TOP, size, FAILS_RISK / 2)
            if (
                proportion(values == 1, HOLDS_RISK).low >= low
                and proportion(values != 0, HOLDS_RISK).high <= high
            ):
                return Verdict.HOLDS, seen
            if at_least > high or at_most < low:
                # The trend needs more replications than the gap, or noise could pass for it.
                size = min(most, 16 * size)
                rungs, seen = (TOP, *lower_rungs(regime)), seen_in(size)
                gap, *lower = (abs(bounds(rung, size, HOLDS_RISK)[0] - target) for rung in rungs)
                if gap > STUCK * max(lower):
                    return failure(f"{seen}, and is not closing in", runs, regime, MID)
                return open_question(f"{seen}, but may still close in: raise n", regime, MID)
        return open_question(f"{seen}, too near the edge to tell: raise n", regime, MID)

    return conclude(
        check,
        decide(),
        runs,
        statistic=statistic,
        band="share, with exact bounds",
        rungs=summarise(runs, partial(bounds, risk=HOLDS_RISK), 256, (TOP, looked[-1])),
        facts={"target": f"{target:.6g} ± {width:.2g}"},
        detectable=f"a probability off by {width:.2g}",
    )
