"""Whether a discrepancy shrinks along the ladder, or which decay can be ruled out.

These are estimates with normal margins. Only the discrepancy at the top rung is certified.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rootn.arguments import Array, Mask
from rootn.checks.engine.experiment import LOW, MID, TOP
from rootn.checks.engine.ladder import Ladder
from rootn.checks.rules.base import SHORTEST_STEP
from rootn.checks.rules.scores import Measured
from rootn.evidence import Evidence, Verdict

#: Exponents r of decays n^-r. Ruling out the first is enough at once, and others take patience.
DECAYS = np.array([0.04, 0.06, 0.08, 0.125, 0.18, 0.25])
#: A slower decay than this is taken for none: it is how a constant plus 1/n looks.
_FLAT = 0.02
#: Numbers of fits at an n beyond the ladder.
SCOUTS = (256, 512, 1024, 2048, 4096)


class Trend(NamedTuple):
    """For each discrepancy. `ruled_out` is the slowest decay that it cannot have."""

    shrinking: Mask
    #: By a margin that chance does not give, among many scores and looks.
    plainly_shrinking: Mask
    #: Smaller than at some lower rung, which is enough for one inside the tolerance.
    smaller: Mask
    stuck: Mask
    growing: Mask
    ruled_out: Array
    #: The exponent of its decay over the last step.
    decay: Measured
    #: Falling by more at each step, as no power does. Its `decay` then foretells nothing.
    quickening: Mask
    #: Falling by a smaller share at each step, as a constant plus a remainder does.
    slackening: Mask


def trend(sizes: Sequence[Measured], ladder: Sequence[int], effort: Array | float) -> Trend:
    """From a discrepancy's size at the low, middle and top rungs.

    It is stuck if it shows no sign of shrinking and the slowest decay is ruled out. An `effort` of
    1 has measured it well enough to show such a sign, and ruling out n^-1/4 will then do.
    """
    low, mid, top = sizes
    last, whole = ladder[TOP] / ladder[MID], ladder[TOP] / ladder[LOW]

    def excess(lower: Measured, share: Array | float) -> Array:
        """How far the top is above a share of a lower rung, in standard errors."""
        noise = np.hypot(top.error, share * lower.error) + 1e-12 * top.value + 1e-300
        return np.asarray((top.value - share * lower.value) / noise)

    def slowest(lower: Measured, growth: float) -> Array:
        ruled_out = excess(lower, growth ** -DECAYS[:, None]) > 3
        return np.asarray(np.where(ruled_out, DECAYS[:, None], np.inf).min(axis=0))

    by_mid, by_low = excess(mid, last**-_FLAT), excess(low, whole**-_FLAT)
    late, overall = slowest(mid, last), np.minimum(slowest(mid, last), slowest(low, whole))
    unlikely = (effort > 0) & (excess(low, whole ** -DECAYS[0]) > 2.3)
    flat = (by_low > -2) & (overall <= np.where(unlikely | (effort >= 1), DECAYS[-1], DECAYS[0]))
    # A remainder may inflate the low rung. Then the fall must be levelling off, as no power does.
    with np.errstate(all="ignore"):
        share = np.clip(top.value / low.value, 0, 1) ** (math.log(last) / math.log(whole))
        fall = np.log(mid.value / top.value), np.hypot(mid.error / mid.value, top.error / top.value)
        decay = Measured(*np.divide(fall, math.log(last)))
    levelling = (excess(mid, share) > 3) & (late <= 0.125) & (excess(mid, last**-0.01) > -2)
    # Near a constant, each fall is a small part of the one before. Under a logarithm it is not.
    before = (low.value - mid.value) * math.log(last) / math.log(max(whole / last, SHORTEST_STEP))
    lasting = (before > 0) & (mid.value - top.value > whole**-0.1 * before)
    shrinking, plainly = ((by_mid < -z) | (lasting & (excess(mid, 1) < -z)) for z in (3.3, 5))
    stuck = (by_mid > -2) & (flat | (late <= DECAYS[0]) | (levelling & (effort >= 0.5)))
    stuck &= ~shrinking
    smaller = ~stuck & (shrinking | (by_low < -3))
    quickening = mid.value - top.value - before > np.hypot(top.error, 2 * mid.error)
    growing, slackening = excess(mid, 1) > 3.3, excess(mid, share) > 1.5
    return Trend(
        shrinking, plainly, smaller, stuck, growing, overall, decay, quickening, slackening
    )


def is_smaller(here: Measured, there: Callable[[int], Measured]) -> bool:
    """Whether a discrepancy is smaller at a higher n. Fits go on while it seems so, or may be 0."""
    ceiling = here.value - np.maximum(0.1 * here.value, 2 * here.error)
    for size in SCOUTS:
        value, error = there(size)
        if np.any(value + 3.3 * error < ceiling):
            return True
        if np.all(value > np.maximum(0.75 * here.value, 3.3 * error)):
            break
    return False


def modal_share(rows: Array) -> Array:
    """For each column, the share of rows that have its most common value."""
    counts = [np.unique(column, return_counts=True)[1].max() for column in rows.T]
    return np.asarray(np.divide(counts, len(rows)))


def dissolving(earlier: Array, later: Array) -> Mask:
    """Whether a value that most rows share is getting rarer with n, as with rare events."""
    before, after = modal_share(earlier), modal_share(later)
    noise = sum(
        (share * (1 - share) + 1 / len(rows)) / len(rows)
        for share, rows in ((before, earlier), (after, later))
    )
    return np.asarray((before > 0.5) & (before - after > 3.3 * np.sqrt(noise)))


class Outcome(NamedTuple):
    """A verdict. If it is undecided, `needs` is its remedy, or it needs `higher` times the n."""

    verdict: Verdict
    reason: str
    needs: str = ""
    higher: float = 0


class Finding(NamedTuple):
    """Evidence, and how many times higher a ladder would decide it, if that is what it needs."""

    evidence: Evidence
    higher: float = 0

    @property
    def climb(self) -> bool:
        return 0 < self.higher < math.inf


def unsettled(reason: str, higher: float = 10) -> Outcome:
    return Outcome(Verdict.UNDECIDED, reason, higher=higher)


def refuted(seen: str, decay: float, ladder: Ladder, error: str) -> Outcome:
    """`fails`, unless a true claim would look the same. `error` is one that a fit raised."""
    if error:
        reason = f"{seen}, but some fits gave no value. {error}"
        return Outcome(Verdict.UNDECIDED, reason, "a fit that does not raise")
    mid, top = ladder.sizes[MID], ladder.sizes[TOP]
    if top < SHORTEST_STEP * mid:
        return unsettled(f"{seen}, but {mid} to {top} is too short a step to tell")
    if excuse := ladder.excuse(ladder.sizes):
        return unsettled(f"{seen}, but {excuse}", 1e4)
    ruled_out = f"a decay of n^-{decay:g} or faster is ruled out"
    return Outcome(Verdict.FAILS, f"not converging by n = {top:.3g}: {seen}; {ruled_out}")


def facts(outcome: Outcome, ladder: Sequence[int]) -> dict[str, str]:
    """What to pass next, or what a `fails` is sure of."""
    if outcome.verdict is Verdict.FAILS:
        sure = f"the discrepancy at n = {ladder[TOP]:.3g}; its trend is an estimate"
        return {"wrong fails is about": sure}
    if outcome.verdict is Verdict.HOLDS:
        return {}
    return {"needs": outcome.needs or higher_ladder(ladder, outcome.higher)}


def higher_ladder(ladder: Sequence[int], higher: float) -> str:
    top = min(ladder[TOP] * 10 ** math.ceil(math.log10(max(10, higher))), 10**12)
    return f"a higher ladder, such as n={(max(2, top // 100), max(3, top // 10), top)}"
