"""The rules for rates and consistency. They use quantiles, since moments need not exist."""

from collections.abc import Iterable
from itertools import pairwise, permutations
from math import inf, log

import numpy as np

from rootn.checks.engine.experiment import LOW, MID, TOP, Replications
from rootn.checks.rules.base import (
    FAILS_RISK,
    HOLDS_RISK,
    LOOKS,
    WRONG_HOLDS,
    Outcome,
    Regime,
    conclude,
    failure,
    looks,
    open_question,
    spread,
)
from rootn.checks.rules.bounds import Bounds, quantile
from rootn.evidence import Evidence, Verdict

LEVELS = {"median": 0.5, "95th percentile": 0.95}
#: Stand-ins for a quantile that sits on the edge of an atom, where no bound can settle it.
NEARBY = {"60th percentile": 0.6, "90th percentile": 0.9}
FACTOR = 1.4
#: On a ladder that rootn chose, a factor is meant for this growth of n.
_SPAN = 100
FALLING, FLAT = 0.75, 0.9


def _bounds(
    runs: Replications, size: int, risk: float, levels: dict[str, float] = LEVELS
) -> dict[str, list[Bounds]]:
    errors = [runs.at(rung, size)[:, 0] for rung in range(len(runs.ladder))]
    return {name: [quantile(e, level, risk) for e in errors] for name, level in levels.items()}


def _fails_risk(runs: Replications) -> float:
    """Any one of these bounds could be the wrong one."""
    return FAILS_RISK / (2 * len(LEVELS) * len(runs.ladder))


def keeps_size(
    check: str,
    runs: Replications,
    *,
    statistic: str,
    factor: float = FACTOR,
    at_least: bool = False,
    pro_rata: bool = False,
    regime: Regime | None = None,
    most: int = 16_384,
) -> Evidence:
    """Judge whether a scaled error stays within `factor` over the ladder, or only does not grow.

    With `pro_rata`, it holds on a short ladder only within that ladder's share of the factor.
    """
    span = runs.ladder[TOP] / runs.ladder[LOW]
    close = factor ** min(log(span, _SPAN), 1) if pro_rata else factor
    pairs = [(a, b) for a, b in permutations(range(len(runs.ladder)), 2) if a < b or not at_least]
    directions = {"grows": (LOW, MID, TOP, TOP)} | (
        {} if at_least else {"falls": (TOP, TOP, LOW, MID)}
    )

    # Two bounds make a ratio, and the stand-ins have a look of their own.
    risk = WRONG_HOLDS / (2 * (LOOKS + 1))

    def steady(size: int, levels: dict[str, float], within: float = close) -> list[bool]:
        bounds = _bounds(runs, size, risk, levels).values()
        return [all(q[b].high <= within * q[a].low < inf for a, b in pairs) for q in bounds]

    def moves_a_little(size: int) -> bool:
        """Whether it is likely to be too much to hold, and is surely too little to fail."""
        bounds = _bounds(runs, size, 0.1).values()
        beyond = any(q[b].low > close * q[a].high for q in bounds for a, b in pairs)
        return beyond and all(steady(size, LEVELS, factor))

    def success(names: Iterable[str]) -> Outcome:
        if not at_least and np.mean(runs.at(TOP, runs.count(TOP))[:, 0] == 0) > 0.9:
            return Verdict.UNDECIDED, "it is exactly 0, so it has no exact rate: pass at_least=True"
        moves = "grow by less than" if at_least else "stay within"
        return Verdict.HOLDS, f"its {' and '.join(names)} {moves} a factor {close:.3g}"

    def decide() -> Outcome:
        # Out of regime, an error that falls too fast can even make a wrong rate look flat.
        if regime and regime(LOW):
            return open_question("", regime, LOW)
        for size in looks(512, most):
            if all(steady(size, LEVELS)):
                return success(LEVELS)
            if moves_a_little(size):
                reason = (
                    f"it moves by a factor between {close:.3g} and {factor:g}: spread the ladder"
                )
                return open_question(reason, regime, LOW)
            for name, q in _bounds(runs, size, _fails_risk(runs)).items():
                if q[TOP].low == inf:
                    return failure(f"its {name} is infinite", runs, regime, LOW)
                for moves, (small, late_small, large, late_large) in directions.items():
                    if (
                        q[large].low > factor * q[small].high
                        and q[late_large].low > factor**0.5 * q[late_small].high
                    ):
                        reason = f"its {name} {moves} by more than a factor {factor:g}, to the last"
                        return failure(reason, runs, regime, LOW)
        choices = zip(LEVELS, steady(most, LEVELS), NEARBY, steady(most, NEARBY), strict=True)
        names = [first if kept else second for first, kept, second, near in choices if kept or near]
        has_atoms = len(np.unique(runs.at(TOP, most)[:, 0])) < 0.99 * most
        if has_atoms and len(names) == len(LEVELS):
            return success(names)
        reason = f"it moves by about the factor {close:.3g} allowed: start the ladder higher"
        return open_question(reason, regime, LOW)

    return conclude(
        check,
        decide(),
        runs,
        statistic=statistic,
        detectable=f"an exponent off by {log(close, span):.2g}",
        **spread(runs),
    )


def shrinks(
    check: str,
    runs: Replications,
    *,
    statistic: str,
    tolerance: float | None = None,
    regime: Regime | None = None,
    most: int = 16_384,
) -> Evidence:
    """Judge whether an error falls by a quarter at each step, and ends under any `tolerance`.

    The first statistic must fall, and the last must end under the tolerance.
    """
    ceiling = inf if tolerance is None else tolerance

    def decide() -> Outcome:
        for size in looks(256, most):
            bounds = _bounds(runs, size, HOLDS_RISK / 2).values()
            steps = [step for q in bounds for step in pairwise(q)]
            if all(b.high <= FALLING * a.low and b.high < inf for a, b in steps):
                last = quantile(runs.at(TOP, size)[:, -1], max(LEVELS.values()), HOLDS_RISK)
                if last.high <= ceiling and any(a.high == 0 for a, _ in steps):
                    return Verdict.HOLDS, "its median is 0, or at rounding error, and stays there"
                if last.high <= ceiling:
                    return Verdict.HOLDS, "its median and 95th percentile fall at every step"
                if last.low > ceiling:
                    reason = f"it is falling, but is still above {ceiling:g}: raise n"
                    return open_question(reason, regime, MID)
            for name, q in _bounds(runs, size, _fails_risk(runs)).items():
                if q[TOP].low >= FLAT * q[MID].high and q[TOP].low > 0:
                    return failure(f"its {name} has stopped falling", runs, regime, MID)
            slow = any(b.low > FALLING * a.high for a, b in steps)
            if slow and all(q[TOP].high < FLAT * q[MID].low for q in bounds):
                break
        reason = "it falls by less than a quarter at some step: spread the ladder wider"
        return open_question(reason, regime, MID)

    return conclude(
        check,
        decide(),
        runs,
        statistic=statistic,
        tolerance=tolerance,
        detectable="an error that falls by less than a quarter from one rung to the next",
        **spread(runs),
    )
