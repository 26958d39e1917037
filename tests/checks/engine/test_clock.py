"""Load on the machine must not count against a budget, and a solver's own waits must."""

import time
from types import SimpleNamespace

import psutil

from rootn.checks.engine.clock import Stopwatch


def test_a_wait_of_ones_own_is_charged():
    stopwatch = Stopwatch()
    time.sleep(0.02)
    wall, charged = stopwatch.read()
    assert charged == wall


def test_time_off_the_processor_is_not_charged_otherwise(monkeypatch):
    monkeypatch.setattr(psutil.Process, "num_ctx_switches", lambda _: SimpleNamespace(voluntary=7))
    stopwatch = Stopwatch()
    time.sleep(0.02)
    wall, charged = stopwatch.read()
    assert charged < wall
