"""A ladder of sample sizes that climbs while the cost of a replication allows."""

import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

from rootn.checks.engine.clock import processor_time
from rootn.checks.engine.experiment import MID, TOP

STEP, HIGHEST = 10, 10**8
#: No check is judged on more ladders than this, and they share its chance of a wrong `fails`.
ATTEMPTS = 5
#: Where n costs nothing, the ladder starts this much higher.
_HEAD_START = 100
_MOST_BYTES = 5e8

#: The first top rung of a check's ladder, and the highest n that it could afford.
Reach = list[int]
_LOG: ContextVar[tuple[list[Reach], Iterator[Reach]] | None] = ContextVar("reach", default=None)


@contextmanager
def recording(saved: Sequence[Reach] = ()) -> Iterator[list[Reach]]:
    """Lists how far each ladder in this block could climb. `saved` repeats such a list."""
    log: list[Reach] = []
    token = _LOG.set((log, iter(saved)))
    try:
        yield log
    finally:
        _LOG.reset(token)


class Cost(NamedTuple):
    """The processor time of one replication, and the peak memory of a block of them."""

    seconds: float
    bytes: float


def measured(run: Callable[[], object], size: int, block: int) -> Cost:
    """The cost of `run`, which makes `size` replications. The least time leaves out warming up."""
    times = []
    for _ in range(3):
        start = processor_time()
        run()
        times.append(processor_time() - start)
    traced = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before = tracemalloc.get_traced_memory()[0]
        run()
        peak = tracemalloc.get_traced_memory()[1] - before
    finally:
        if not traced:
            tracemalloc.stop()
    return Cost(min(times) / size, peak * block / size)


@dataclass
class Ladder:
    """Rising sample sizes. Given `cost`, they move up while a replication takes under `seconds`.

    Costs grow tenfold from rung to rung, so few come near the limit.
    """

    sizes: tuple[int, ...]
    cost: Callable[[int], Cost] | None = None
    seconds: float = 0.0
    #: Why nothing can be refuted at these sizes, or "" if it can.
    excuse: Callable[[tuple[int, ...]], str] = lambda sizes: ""
    _costs: dict[int, Cost] = field(default_factory=dict)
    _reach: Reach = field(default_factory=list)
    _settled: bool = False

    def start(self) -> None:
        """Take a head start if the cost does not grow with n."""
        if self.cost is None:
            return
        log, saved = _LOG.get() or ([], iter(()))
        top = self.sizes[TOP]
        if reach := next(saved, None):
            self._reach, self._settled = list(reach), True
        else:
            self._reach = [top, top]
            if self._is_free(top * _HEAD_START):
                self._reach = [top * _HEAD_START] * 2
        log.append(self._reach)
        self.sizes = tuple(n * self._reach[0] // top for n in self.sizes)

    def above(self, steps: int) -> int | None:
        """The highest n that can be afforded, at most `steps` above the top."""
        if self.cost is None:
            return None
        wanted = min(self.sizes[TOP] * STEP**steps, HIGHEST)
        while not self._settled and self._reach[1] * STEP <= wanted:
            if self._affords(self._reach[1] * STEP, self.seconds):
                self._reach[1] *= STEP
            else:
                self._settled = True
        n = self.sizes[TOP]
        while n * STEP <= min(wanted, self._reach[1]):
            n *= STEP
        return n if n > self.sizes[TOP] else None

    def climb(self) -> bool:
        if n := self.above(1):
            self.sizes = self.sizes[MID], self.sizes[TOP], n
        return bool(n)

    def _is_free(self, top: int) -> bool:
        rungs = [top // STEP**k for k in (2, 1, 0)]
        allowed = 4 * self._at(self.sizes[0]).seconds
        return self._at(rungs[0]).seconds <= allowed and all(
            self._affords(n, allowed) for n in rungs[1:]
        )

    def _affords(self, n: int, seconds: float) -> bool:
        """A rung is tried only if the growth below it says that its memory is there."""
        below, lowest = self._at(n // STEP), self._at(n // STEP**2)
        # A fit that is slow at any n gains nothing by staying low.
        allowed = Cost(max(seconds, 4 * self._at(self.sizes[0]).seconds), _MOST_BYTES)
        growth = max(STEP, below.bytes / max(lowest.bytes, 1e5))
        if below.bytes + growth * (below.bytes - lowest.bytes) > allowed.bytes:
            return False
        return below.seconds <= allowed.seconds and all(
            cost <= limit for cost, limit in zip(self._at(n), allowed, strict=True)
        )

    def _at(self, n: int) -> Cost:
        assert self.cost is not None
        if n not in self._costs:
            self._costs[n] = self.cost(n)
        return self._costs[n]
