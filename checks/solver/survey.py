"""The run over all data sets, and what the solver did on each."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import NamedTuple

from rootn.checks.engine import progress
from rootn.checks.engine.seeds import Stream
from rootn.checks.solver.baseline import Baseline, Mark
from rootn.checks.solver.child import Child
from rootn.checks.solver.coverage import Coverage
from rootn.checks.solver.gate import Gate
from rootn.checks.solver.generate import generate
from rootn.checks.solver.instance import Instance
from rootn.checks.solver.optimum import Solved, solved
from rootn.checks.solver.scenario import Scenario
from rootn.checks.solver.scenarios import Scenarios
from rootn.checks.solver.subject import Subject
from rootn.checks.solver.time_budget import FITS, TimeBudget
from rootn.checks.solver.trial import Failure, Trial

#: A solver that has failed is followed over this many data sets, so that it can be a baseline.
PATHS_IF_WRONG = FITS
#: The failures that are kept whole, for a witness and a cause.
_KEPT = 24


class _Job(NamedTuple):
    """A user's own data sets have numbers below 0, and a name for their `design`."""

    number: int
    design: Scenario | str
    n: int
    solved: Solved
    seconds: float


@dataclass
class Survey:
    scenarios: Scenarios
    time_budget: TimeBudget
    tolerance: float
    stream: Stream
    own: Sequence[Instance] = ()
    baseline: Baseline | None = None
    gate: Gate | None = None
    marks: list[Mark] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    #: The path with the largest error, of those that can be drawn.
    worst_path: Trial | None = None
    coverage: Coverage = field(default_factory=Coverage)
    clean: int = 0
    fits: int = 0
    uncertified: int = 0
    #: The user's own data sets that have no certified optimum at any λ.
    unjudged: list[str] = field(default_factory=list)
    #: For each kind of warning, its text on each path where it came.
    warnings: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    #: Of the optimum's zeros, how many there were and how many the solver gave exactly.
    zeros: int = 0
    exact_zeros: int = 0
    _forms_met: set[tuple[str, ...]] = field(default_factory=set)

    def run(self, subject: Subject) -> None:
        """Each data set is made while the solver works on the last, and judged in its turn."""
        waiting: deque[tuple[_Job, Child, Callable[[], Trial]]] = deque()
        for job, child in zip(self._jobs(), cycle(subject.children)):
            if len(waiting) == len(subject.children) and self._record(*waiting.popleft(), subject):
                break
            seed = self.stream.child("global", job.number).entropy % 2**32
            waiting.append((job, child, subject.begin(job.solved, seed, child)))
        else:
            while waiting:
                self._record(*waiting.popleft(), subject)
        for _, child, _ in waiting:
            child.close()

    def _jobs(self) -> Iterator[_Job]:
        for i, instance in enumerate(self.own):
            if len((found := solved(instance)).optimum):
                self.uncertified += found.uncertified
                yield _Job(i - len(self.own), f"data[{i}]", len(instance.y), found, 0.0)
            else:
                self.unjudged.append(f"data[{i}]")
        plan = islice(self.scenarios.plan(self.stream.child("designs")), 2 * FITS)
        for number, scenario in enumerate(plan):
            started, n = time.thread_time(), self.time_budget.size(scenario.height)
            if self.baseline and number in self.baseline.marks:
                n = self.baseline.marks[number].n  # as its budget chose, on its own machine
            rng = self.stream.child("data", number).generator()
            found = solved(generate(self.scenarios.objective, scenario, n, rng))
            self.uncertified += found.uncertified
            if len(found.optimum):
                yield _Job(number, scenario, n, found, time.thread_time() - started)
            elif self.uncertified > FITS:
                return

    def _record(self, job: _Job, child: Child, wait: Callable[[], Trial], subject: Subject) -> bool:
        """Gives whether the search is over."""
        trial, design = wait(), job.design
        if isinstance(design, Scenario):
            design = design.sent_in(trial.instance.forms)
        seconds = trial.answer.cost
        self.marks.append(Mark(job.number, job.n, trial.error, trial.answer.seconds))
        self.judge(trial, design)
        if self.baseline and (old := self.baseline.meet(self.marks[-1], job.solved, trial.seed)):
            if self.baseline.subject:
                # The two run side by side, under the same load.
                seconds *= max(1, old.seconds / max(trial.answer.seconds, 1e-6))
            if self.gate:
                self.gate.judge(Failure(design, trial, old.error), job.solved, subject, child)
        # The first path in each form pays for imports and compilation.
        if job.number >= 0 and trial.instance.forms in self._forms_met:
            self.time_budget.record(job.n, job.seconds + seconds)
        self._forms_met.add(trial.instance.forms)
        spent = self.time_budget.spent / (self.time_budget.budget or 1e-9)
        share = max(len(self.marks) / FITS, spent)
        progress.tell(f"{self.clean:,} clean fits", min(self.fits, int(share * FITS), FITS), FITS)
        return trial.fatal or self._finished()

    def judge(self, trial: Trial, design: Scenario | str) -> None:
        self.coverage.add(design, trial, self.tolerance)
        self.fits += len(trial.errors)
        self.clean += int((trial.errors <= self.tolerance).sum())
        if trial.error > self.tolerance and (len(self.failures) < _KEPT or trial.fatal):
            self.failures.append(Failure(design, trial))
        if trial.has_path and (not self.worst_path or trial.error > self.worst_path.error):
            self.worst_path = trial
        for warning in trial.answer.warnings:
            self.warnings[warning.partition(":")[0]].append(warning)
        if trial.answer.fits is not None:
            self.zeros += int((trial.optimum == 0).sum())
            self.exact_zeros += int((trial.fits[trial.optimum == 0] == 0).sum())

    @property
    def covered(self) -> bool:
        return bool(self.marks) and self.marks[-1].number + 1 >= len(self.scenarios.pinned)

    def _finished(self) -> bool:
        time_budget, paths = self.time_budget, len(self.marks)
        if self.gate and self.gate.regressions:
            return self.covered or time_budget.spent > time_budget.budget
        if self.gate and self.baseline and self.baseline.saved and self.covered:
            # It meets every saved data set, however fast this machine is.
            return self.marks[-1].number >= max(self.baseline.marks) or time_budget.exhausted
        if self.failures and not self.gate:
            enough = paths >= PATHS_IF_WRONG or time_budget.spent > time_budget.budget * 2 / 3
            return enough if self.covered else time_budget.exhausted
        if self.covered and self.fits >= FITS:
            return paths >= FITS or time_budget.spent > time_budget.budget
        return time_budget.hopeless(self.fits)
