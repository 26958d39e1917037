"""The rule for statements with nothing random about them: one witness fails them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rootn.arguments import Array
from rootn.evidence import Evidence, Verdict

_RELATIVE_ROUNDING = 1e-9


def never_exceeds(
    check: str,
    left: Array,
    right: Array | float,
    where: Callable[[int], str],
    *,
    rounding: Array | float = 0.0,
    **fields: Any,
) -> Evidence:
    """Judge left ≤ right in every case. `where` describes a case, given its flat index."""
    left, right, slack = (a.ravel() for a in np.broadcast_arrays(left, right, rounding))
    limit = right + _RELATIVE_ROUNDING * np.abs(right) + slack
    broken = ~((left <= limit) & (left < np.inf))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ratios = np.nan_to_num(left / limit)
    worst = int(np.argmax(np.where(broken | ~broken.any(), ratios, -np.inf)))
    case = f"{left[worst]:z.6g} against a bound of {right[worst]:z.6g}, at {where(worst)}"
    if len(left) == 1:
        verdict, reason = Verdict.FAILS if broken[0] else Verdict.HOLDS, f"it is {case}"
    elif broken.any():
        verdict, reason = Verdict.FAILS, f"{broken.sum()} of {len(left)} cases break it: {case}"
    else:
        verdict, reason = Verdict.HOLDS, f"true in all {len(left)} cases; the closest is {case}"
    return Evidence(check=check, verdict=verdict, reason=reason, **fields)
