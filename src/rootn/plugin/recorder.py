"""Gathers finished claims, from this process or from xdist's workers, and reports on them."""

import time
from collections import Counter
from typing import Any

import pytest

from rootn.plugin.settings import Settings
from rootn.text import printable


class Recorder:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.started = time.time()
        self.finished: dict[str, dict[str, Any]] = {}
        self.complete = True
        self.skipped: Counter[str] = Counter()
        self.lines: list[tuple[str, str]] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.complete &= not report.failed

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if claim := getattr(report, "rootn_claim", None):
            self.finished[report.nodeid] = claim
        elif report.failed and ("rootn" in report.keywords or str(report.when) == "???"):
            self.complete = False  # a claim's set-up failed, or xdist lost a worker
        elif "rootn" in report.keywords and isinstance(report.longrepr, tuple):
            self.skipped[report.longrepr[2].removeprefix("Skipped: ")] += 1

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        solver, replay = self.settings.solver, self.settings.replay
        problems, status = [], pytest.ExitCode.TESTS_FAILED
        if self.finished:
            stopped = session.shouldstop or session.shouldfail or exitstatus > 1
            problems = self._report(
                self.complete and not stopped, session.config.get_verbosity() > 0
            )
        elif replay and exitstatus == pytest.ExitCode.OK:
            skipped = f", or it was not decided on {solver}" if solver else ""
            problems = [f"No claim here is {replay['claim']}{skipped}."]
            status = pytest.ExitCode.USAGE_ERROR
        elif solver and exitstatus == pytest.ExitCode.OK:
            problems = [f"No claim was decided on {solver}."]
            status = pytest.ExitCode.NO_TESTS_COLLECTED
        if solver and self.skipped and not (replay and self.finished):
            skips = [(f"{count} skipped ({why})", "") for why, count in self.skipped.most_common()]
            self.lines = [*skips, ("", ""), *self.lines]
        self.lines += [(problem, "red") for problem in problems]
        if problems and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = status

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.lines:
            terminalreporter.section("rootn")
        for line, colour in self.lines:
            terminalreporter.write_line(printable(line), **({colour: True} if colour else {}))

    def _report(self, complete: bool, verbose: bool) -> list[str]:
        """Write the summary and the page, and give any problem that no single claim shows."""
        from rootn.evidence import ClaimResult, Run
        from rootn.reports import page, provenance, serial, terminal

        # Workers finish in any order, so claims are put back in the order of their source.
        finished = sorted(self.finished.values(), key=lambda claim: claim["place"])
        texts = dict.fromkeys(claim["source"] for claim in finished)
        sources = [serial.source_from_text(text) for text in texts]
        solver = {"solver": str(self.settings.solver)} if self.settings.solver else {}
        run = Run(
            seed=self.settings.seed,
            profile=self.settings.profile,
            **provenance.circumstances(self.started),
            versions=solver | provenance.versions(),
            complete=complete,
            statements=tuple(dict.fromkeys(s for each in sources for s in each.statements)),
            sources=tuple(source for source in sources if source.citation),
            claims=tuple(serial.loads(claim["result"], ClaimResult) for claim in finished),
        )
        self.lines = list(terminal.summary(run, verbose))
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
        return problems
