"""Load on the machine must not count against a budget, and a solver's own waits must."""

import pytest

from rootn.checks.engine.clock import unloaded


@pytest.mark.parametrize(
    ("wall", "processor", "counted"),
    [(6, 1, 1), (1, 8, 1), (1, 0.001, 1)],
    ids=["under load", "on eight threads", "waiting"],
)
def test_what_a_call_is_charged(wall, processor, counted):
    assert unloaded(wall, processor) == counted
