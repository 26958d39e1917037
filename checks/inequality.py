"""A statement with nothing random about it."""

import numpy as np
from numpy.typing import ArrayLike

from rootn.arguments import number, shown
from rootn.checks import rules
from rootn.errors import InvalidArgument
from rootn.evidence import Evidence


def check_inequality(left: ArrayLike, right: ArrayLike, *, tolerance: float = 0.0) -> Evidence:
    """Check that left ≤ right + tolerance, entry by entry. NaN breaks it."""
    try:
        small, large = np.broadcast_arrays(
            np.atleast_1d(left).astype(float), np.asarray(right, float)
        )
        if not small.size:
            raise ValueError("there are no cases")
    except (TypeError, ValueError) as error:
        problem = f"is {shown(left)} and right is {shown(right)} ({error})"
        raise InvalidArgument("left", problem, "Pass numbers of matching shapes") from None
    return rules.never_exceeds(
        "inequality",
        small,
        large,
        lambda index: f"index {[int(i) for i in np.unravel_index(index, small.shape)]}",
        rounding=number("tolerance", tolerance, closed=True),
    )
