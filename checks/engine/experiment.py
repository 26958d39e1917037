"""The one simulation loop: draw data at n, fit, and reduce the fits to statistics."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from joblib import delayed
from threadpoolctl import ThreadpoolController

from rootn.arguments import Array, finite_array, shown, whole
from rootn.checks.engine import budget
from rootn.checks.engine.progress import Counted, tracked
from rootn.checks.engine.rows import Rows
from rootn.checks.engine.seeds import Stream
from rootn.checks.engine.workers import parallel
from rootn.errors import InvalidArgument

Data = TypeVar("Data")
LOW, MID, TOP = 0, -2, -1


def checked_ladder(n: Sequence[float], largest: float = 1e12) -> tuple[int, ...]:
    """`n` as three or more rising sample sizes."""
    sizes = finite_array("n", n, (None,))
    if len(sizes) < 3 or any(a >= b for a, b in pairwise(sizes)):
        remedy = "Pass three or more rising sample sizes, such as (1_000, 10_000, 100_000)"
        raise InvalidArgument("n", f"is {shown(n)}", remedy)
    return tuple(whole(f"n[{i}]", size, 2, largest) for i, size in enumerate(sizes.tolist()))


def checked_jobs(n_jobs: int | None) -> int | None:
    if n_jobs == 0:
        raise InvalidArgument("n_jobs", "is 0", "Pass 1 or more, or -1 for every core")
    return None if n_jobs is None else whole("n_jobs", n_jobs, -1)


class Block(NamedTuple):
    """A row of statistics for each replication, and any error that made some of them NaN."""

    values: Array
    error: str = ""


@dataclass
class _Drawn:
    """The replications at one n, how many of them gave no value, and the first error."""

    rows: Rows = field(default_factory=Rows)
    lost: int = 0
    error: str = ""


class Task(NamedTuple):
    """`statistic` of `size` data sets of size n, drawn from `stream`."""

    statistic: Callable[[Any], Any]
    n: int
    size: int
    stream: Stream


@dataclass(frozen=True)
class Experiment(Generic[Data]):
    """`sample(n, size, rng)` draws `size` data sets, and `block(n)` is the most to hold at once."""

    sample: Callable[[int, int, np.random.Generator], Data]
    ladder: tuple[int, ...]
    stream: Stream
    block: Callable[[int], int] = lambda n: 1024
    n_jobs: int | None = None

    def replicate(self, name: str, statistic: Callable[[Data], Array | Block]) -> "Replications":
        """Replications of `statistic`, which fits a block of data sets. None is drawn yet."""
        return Replications(self, self.stream.child(name), statistic)

    def run(self, step: str, tasks: Counted[Task]) -> Generator[Any, None, None]:
        """What each task's statistic returns, in order, as soon as it is done."""
        calls = (delayed(_run)(self.sample, task) for task in tracked(step, tasks))
        yield from parallel(self.n_jobs, return_as="generator")(calls)


@dataclass(frozen=True)
class Replications:
    """Statistics along a ladder, drawn on demand and kept. NaN is kept too, as +∞.

    Each block has a stream of its own, so values depend on neither order nor workers.
    """

    experiment: Experiment[Any]
    stream: Stream
    statistic: Callable[[Any], Array | Block]
    reduce: Callable[[int, Array], Array] = lambda n, values: values
    _drawn: dict[int, _Drawn] = field(default_factory=dict)

    @property
    def ladder(self) -> tuple[int, ...]:
        return self.experiment.ladder

    def view(self, function: Callable[[Array], Array]) -> "Replications":
        """Other statistics of the same fits, so that several statements pay for them once."""

        @np.errstate(invalid="ignore")
        def reduce(n: int, values: Array) -> Array:
            return _rows(function(self.reduce(n, values)), len(values))

        return replace(self, reduce=reduce)

    def times(self, power: float) -> "Replications":
        """The same statistics, times n^power."""
        return replace(self, reduce=lambda n, values: self.reduce(n, values) * float(n) ** power)

    def at(self, rung: int, size: int, start: int = 0) -> Array:
        """The first `size` replications at a rung, less the first `start`."""
        if self.count(rung) < size:
            self._draw(rung, size)
        n = self.ladder[rung]
        return self.reduce(n, self._drawn[n].rows.between(start, size))

    def on(self, ladder: Sequence[int]) -> "Replications":
        """The same replications, along another ladder."""
        return replace(self, experiment=replace(self.experiment, ladder=tuple(ladder)))

    def _draw(self, rung: int, size: int) -> None:
        """Draw up to `size`. If the budget or Ctrl-C ends that, the finished blocks are kept."""
        n, experiment, allowed = self.ladder[rung], self.experiment, budget.current()
        allowed.check()
        allowed.drawing = self
        tasks, start, most = [], self.count(rung), experiment.block(n)
        while start < size:
            # Blocks double from 64, so that a short look does not pay for a long one.
            length, stream = min(most, max(64, start)), self.stream.child(n, start)
            tasks.append(Task(partial(_within, allowed, self.statistic), n, length, stream))
            start += length
        step = f"{size:,} replications at n = {n:.3g}"
        drawn = self._drawn.setdefault(n, _Drawn())
        for task, found in zip(tasks, experiment.run(step, tasks), strict=True):
            values, error = found if isinstance(found, Block) else (found, "")
            drawn.rows.append(rows := _rows(values, task.size))
            drawn.lost += int(np.isinf(rows).any(axis=1).sum())
            drawn.error = drawn.error or error

    def everywhere(self, size: int) -> tuple[Array, Callable[[int], str]]:
        """`size` replications of every rung in turn, and a function that names one by its index."""
        values = np.vstack([self.at(rung, size) for rung in range(len(self.ladder))])
        return values, lambda i: f"n = {self.ladder[i // size]:.3g}, replication {i % size}"

    def count(self, rung: int) -> int:
        n = self.ladder[rung]
        return self._drawn[n].rows.count if n in self._drawn else 0

    def error(self, rung: int) -> str:
        """The first error that a replication at this rung raised."""
        return self._drawn[self.ladder[rung]].error if self.count(rung) else ""

    def notes(self) -> tuple[str, ...]:
        """What went wrong in any replication."""
        notes = [
            f"{drawn.lost} of {drawn.rows.count} replications at n = {n:.3g} gave no finite or "
            f"certified value. They count as infinitely far. {drawn.error}".strip()
            for n, drawn in sorted(self._drawn.items())
            if drawn.lost
        ]
        return tuple(notes)


def _within(allowed: budget.Budget, statistic: Callable[[Data], Any], data: Data) -> Any:
    allowed.check()
    return statistic(data)


def _rows(values: Array, size: int) -> Array:
    return np.where(np.isnan(values), np.inf, values).reshape(size, -1)


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _run(sample: Callable[[int, int, np.random.Generator], Any], task: Task) -> Any:
    # One BLAS thread keeps sums in one order, and keeps workers off each other's cores.
    with _thread_pools().limit(limits=1):
        return task.statistic(sample(task.n, task.size, task.stream.generator()))
