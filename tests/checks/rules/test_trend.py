"""A trend that chance could give decides nothing."""

import numpy as np
import pytest

from rootn.checks.rules.scores import Measured
from rootn.checks.rules.trend import trend


@pytest.mark.parametrize(
    ("fall", "expected"),
    [(0, (True, False, False)), (4, (False, True, False)), (6, (False, True, True))],
)
def test_a_hint_of_shrinking_is_neither_stuck_nor_plain(fall, expected):
    error = np.full(1, 0.1)
    low = mid = Measured(np.full(1, 30.0), error)
    top = Measured(mid.value * 10**-0.02 - fall * 2**0.5 * error if fall else mid.value, error)
    found = trend([low, mid, top], (100, 1000, 10_000), 1.0)
    assert (found.stuck[0], found.shrinking[0], found.plainly_shrinking[0]) == expected
