"""Rows read the same from memory and from their file."""

import numpy as np
import pytest

from rootn.checks.engine import rows


@pytest.mark.parametrize("held", [0, 100, 10**6])
def test_any_rows_can_be_read_as_they_grow(monkeypatch, held):
    monkeypatch.setattr(rows, "MOST_HELD", held)
    rng, kept = np.random.default_rng(0), rows.Rows()
    values = np.asfortranarray(rng.normal(size=(200, 3)))
    for block in np.split(values, [1, 20, 21, 90, 150]):
        kept.append(block)
        start, stop = np.sort(rng.integers(kept.count + 1, size=2))
        np.testing.assert_array_equal(kept.between(start, stop), values[start:stop])
    np.testing.assert_array_equal(kept.between(0, kept.count), values)
