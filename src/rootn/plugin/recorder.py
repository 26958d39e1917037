"""Gathers finished claims, from this process or from xdist's workers, and reports on them."""

import platform
import time
from collections import Counter
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import pytest

from rootn.plugin.settings import Settings

if TYPE_CHECKING:
    from rootn.evidence import Run

_PACKAGES = ("rootn", "numpy", "scipy", "numba", "statsmodels", "hypothesis", "pytest")


class Recorder:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.started = time.time()
        self.finished: dict[str, dict[str, Any]] = {}
        self.complete = True
        self.lines: list[tuple[str, str]] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.complete &= not report.failed

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if claim := getattr(report, "rootn_claim", None):
            self.finished[report.nodeid] = claim
        elif report.failed and ("rootn" in report.keywords or str(report.when) == "???"):
            self.complete = False  # a claim's set-up failed, or xdist lost a worker

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self.finished:
            if self.settings.replay and exitstatus == pytest.ExitCode.OK:
                session.exitstatus = pytest.ExitCode.USAGE_ERROR
                guest = self.settings.guest
                skipped = f", or it was not decided on {guest}: see -rs" if guest else ""
                self.lines = [
                    (f"No claim here is {self.settings.replay['claim']}{skipped}.", "red")
                ]
            elif self.settings.guest and exitstatus == pytest.ExitCode.OK:
                session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED
                self.lines = [(f"No claim was decided on {self.settings.guest}: see -rs.", "red")]
            return
        from rootn.reports import page, terminal

        stopped = session.shouldstop or session.shouldfail or exitstatus > 1
        run = self._run(complete=self.complete and not stopped)
        self.lines = list(terminal.summary(run))
        if self.settings.guest:
            self.lines.append((f"solver: {self.settings.guest}", ""))
        problems = [
            f"{count} claims have the id {name}: give each an id of its own."
            for name, count in Counter(claim.id for claim in run.claims).items()
            if count > 1
        ]
        if not self.settings.replay:
            try:
                self.lines.append((f"report: {page.write(run, self.settings.report)}", ""))
            except OSError as error:
                problems.append(f"The report was not written: {error}")
        self.lines += [(problem, "red") for problem in problems]
        if problems and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.lines:
            terminalreporter.section("rootn")
        for line, colour in self.lines:
            terminalreporter.write_line(line, **({colour: True} if colour else {}))

    def _run(self, complete: bool) -> "Run":
        from importlib.metadata import version

        from rootn.evidence import ClaimResult, Run, Statement
        from rootn.reports import serial

        # Workers finish in any order, so claims are put back in the order of their source.
        finished = sorted(self.finished.values(), key=lambda claim: claim["place"])
        statements = {tuple(fields): None for claim in finished for fields in claim["statements"]}
        versions = {"python": platform.python_version()} | {p: version(p) for p in _PACKAGES}
        if self.settings.guest:
            versions = {"solver": str(self.settings.guest)} | versions
        return Run(
            seed=self.settings.seed,
            profile=self.settings.profile,
            started=datetime.fromtimestamp(self.started, UTC).isoformat(timespec="seconds"),
            seconds=time.time() - self.started,
            machine=platform.platform(),
            versions=versions,
            complete=complete,
            statements=tuple(Statement(*fields) for fields in statements),
            claims=tuple(serial.loads(claim["result"], ClaimResult) for claim in finished),
        )
