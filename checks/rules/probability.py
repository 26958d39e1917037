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


def usual_tolerance(target: float) -> float:
    room = min(target, 1 - target)
    return min(0.02, 0.4 * room) if room > 0.005 else 0.01


def has_probability(
    check: str,
    runs: Replications,
    target: float,
    *,
    statistic: str = "P(event)",
    tolerance: float | None = None,
    regime: Regime | None = None,
    most: int = 65_536,
    first: int = TOP,
) -> Evidence:
    """Judge whether an indicator's mean is within `tolerance` of `target`.

    Any rung from the `first` on may show that it holds. Only the top one can fail it.
    A replication with no value counts against `holds` on both sides, and wholly against the
    target: it is never dropped.
    """
    width = tolerance or usual_tolerance(target)
    low, high = target - width, target + width
    rungs = range(len(runs.ladder))[first:]
    holds_risk = HOLDS_RISK / len(rungs)

    def bounds(rung: int, size: int, risk: float) -> tuple[float, float, float]:
        values = runs.at(rung, size)[:, 0]
        lost = values == float("inf")
        events = (values == 1) | (lost & (target < 0.5))
        seen = proportion(events, risk)
        return float(events.mean()), seen.low, seen.high

    #: Each rung and size that a reason spoke of.
    looked: list[tuple[int, int]] = []

    def seen_in(size: int, rung: int = TOP) -> str:
        looked.append((rung, size))
        share = bounds(rung, size, holds_risk)[0]
        return f"the share is {share:.4f}, against {target:.4f} ± {width:.2g}"

    def inside(rung: int, size: int) -> bool:
        values = runs.at(rung, size)[:, 0]
        least = proportion(values == 1, holds_risk).low
        return least >= low and proportion(values != 0, holds_risk).high <= high

    def decide() -> Outcome:
        for rung in rungs[:-1]:
            for size in looks(256, most):
                if inside(rung, size):
                    return Verdict.HOLDS, f"at n = {runs.ladder[rung]:.3g} {seen_in(size, rung)}"
                _, at_least, at_most = bounds(rung, size, holds_risk)
                if at_least > high or at_most < low:
                    break
        for size in looks(256, most):
            seen = seen_in(size)
            _, at_least, at_most = bounds(TOP, size, FAILS_RISK / 2)
            if inside(TOP, size):
                return Verdict.HOLDS, seen
            if at_least > high or at_most < low:
                # The trend needs more replications than the gap, or noise could pass for it.
                size = min(most, 16 * size)
                trend, seen = (TOP, *lower_rungs(regime)), seen_in(size)
                gap, *lower = (abs(bounds(rung, size, HOLDS_RISK)[0] - target) for rung in trend)
                if gap > STUCK * max(lower):
                    return failure(f"{seen}, and is not closing in", runs, regime, MID)
                return open_question(f"{seen}, but may still close in: raise n", regime, MID)
        return open_question(f"{seen}, too near the edge to tell: raise n", regime, MID)

    outcome = decide()
    shown = 256 if runs.count(TOP) else 0
    return conclude(
        check,
        outcome,
        runs,
        statistic=statistic,
        band="share, with exact bounds",
        rungs=summarise(runs, partial(bounds, risk=holds_risk), shown, looked[-1]),
        facts={"target": f"{target:.6g} ± {width:.2g}"},
        detectable=f"a probability off by {width:.2g}",
    )
