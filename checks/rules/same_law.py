"""The rule for two statistics that are claimed to have exactly one law, at one n."""

from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr

from rootn.arguments import Array
from rootn.checks.engine.experiment import TOP, Replications
from rootn.checks.rules.base import FAILS_RISK, WRONG_HOLDS, conclude
from rootn.checks.rules.bounds import dkw_margin
from rootn.evidence import Evidence, Rung, Verdict

_TAILS = np.array([0.002, 0.02, 0.07, 0.16, 0.3])
_LEVELS = np.r_[_TAILS, 0.5, 1 - _TAILS[::-1]]
#: Values closer than this share of their size are one atom, which rounding must not split.
_ROUNDING = 1e-7


def same_law(
    check: str, ours: Replications, theirs: Replications, names: Sequence[str], *, most: int
) -> Evidence:
    """Judge whether each statistic has the same law in both, at the top rung.

    The events are tails beyond pooled quantiles: one tail shows a shift, and both show a change
    of scale, to which a KS distance is nearly blind. There is no remainder to allow for, so any
    sure difference fails. The draws in an event split hypergeometrically between the two, and
    that law's tails are within those of a fair coin.
    """
    for size in most // 4, most:
        first, second = (np.sort(runs.at(TOP, size).T) for runs in (ours, theirs))
        counts = np.array([_counts(*pair) for pair in zip(first, second, strict=True)])
        chances = 2 * bdtr(counts.min(axis=1), counts.sum(axis=1), 0.5)
        j, event = np.unravel_index(np.argmin(chances), chances.shape)
        lost = not (np.isfinite(first).all() and np.isfinite(second).all())
        if differs := lost or chances[j, event] < FAILS_RISK / chances.size:
            break
    one, other = counts[j, :, event] / size
    seen = f"a tail of {names[int(j)]} has the share {one:.4f} against {other:.4f}"
    chance = max(chances[j, event], 1e-300)
    reason = f"{seen}, which chance gives with probability under {chance:.2g}"
    gap = float(np.abs(np.diff(counts[..., : len(_LEVELS)], axis=1)).max() / size)
    margin = 2 * dkw_margin(size, WRONG_HOLDS / 2)
    shown, reach = abs(one - other), margin * (1 if event < len(_LEVELS) else 2)
    return conclude(
        check,
        (Verdict.FAILS, "some draws are not finite" if lost else reason)
        if differs
        else (Verdict.HOLDS, f"all {chances.size} tails agree; at worst, {seen}"),
        ours,
        statistic="gap between the tails",
        band="the gap that is least like chance, with its DKW margin",
        rungs=(Rung(ours.ladder[TOP], size, shown, max(shown - reach, 0), shown + reach),),
        detectable=f"one of these tails off by {gap + margin:.2g}",
        seed=ours.stream.seed,
    )


@np.errstate(invalid="ignore")
def _counts(first: Array, second: Array) -> Array:
    """How many of each sorted sample are in each tail, and then in each pair of opposite tails."""
    pooled = np.sort(np.r_[first, second], kind="stable")
    cuts = pooled[(_LEVELS * len(pooled)).astype(int)]
    blur = _ROUNDING * np.abs(cuts).max() + 1e-12
    below = np.array([values.searchsorted(cuts + blur) for values in (first, second)])
    low, high = below[:, : len(_TAILS) + 1], len(first) - below[:, : len(_TAILS) : -1]
    return np.hstack([low, high, low[:, :-1] + high])
