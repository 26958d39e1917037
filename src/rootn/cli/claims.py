"""`rootn verify`, `replay` and `report`: claims run under pytest, and what they saved."""

import json
import os
from argparse import Namespace
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any

import pytest

import rootn.claims
from rootn.cli import Exit, Outcome, given, progress, report_folder
from rootn.errors import InvalidArgument
from rootn.evidence import CRASHED, ClaimResult, Evidence, Verdict
from rootn.reports import page, serial
from rootn.reports.files import replace_files

BUNDLED = Path(rootn.claims.__file__).parent
_REMEDY = "Pass the file that a failed claim or solver check named"


def verify(arguments: Namespace) -> Outcome:
    from joblib import effective_n_jobs  # `rootn report` starts without the numerical libraries

    if arguments.jobs < 1 and arguments.jobs != -1:
        raise InvalidArgument("--jobs", f"is {arguments.jobs}", "Pass 1 or more")
    jobs, saved = effective_n_jobs(arguments.jobs), report_folder(arguments.report) / "report.json"
    before = _identity(saved)
    code = Session().run(
        *(_own(arguments.paths) if arguments.paths else _bundled()),
        *([f"-k={arguments.k}"] if arguments.k else []),
        f"--numprocesses={jobs if jobs > 1 else 0}",
        *["--dist=worksteal"] * (jobs > 1),
        *_plugin_options(arguments, "scheduler", "seed", "profile", "report"),
    )
    # pytest has printed the text. An earlier run's JSON must not pass for this one's.
    return Outcome(code, json=saved.read_text("ascii") if _identity(saved) != before else "")


def _identity(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_ino, file.stat().st_mtime_ns) if file.is_file() else None


def replay(arguments: Namespace) -> Outcome:
    from rootn.checks.solver import witness
    from rootn.cli import checks

    try:
        saved = json.loads((file := arguments.file).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidArgument(repr(str(file)), f"cannot be read ({error})", _REMEDY) from None
    match saved:
        case {"format": witness.FORMAT}:
            solver, options = arguments.target or arguments.solver, given(arguments, "timeout")
            return checks.run(lambda: witness.replay(file, solver, **options), "replaying")
        case {"claim": str(claim)}:
            session = Session()
            where = _home(claim, arguments.target) + _plugin_options(arguments)
            code = session.run(*where, "--numprocesses=0", f"--rootn-replay={file.absolute()}")
            return Outcome(code, json="\n".join(map(serial.dumps, session.claims)))
    raise InvalidArgument(repr(str(file)), "is neither a replay file nor a witness", _REMEDY)


def _home(claim: str, target: str | None) -> list[str]:
    """Where to look for a claim. By default, its id names its module and its function."""
    module, _, function = claim.partition("[")[0].partition(".")
    for path in BUNDLED.rglob("test_*.py") if target is None else ():
        # A user's module may have the name of a bundled one.
        if path.stem == f"test_{module}" and f"def test_{function}(" in path.read_text("utf-8"):
            return _bundled(path)
    return _own([target or "."])


def report(arguments: Namespace) -> Outcome:
    record = serial.load_any(file := arguments.file)
    output = Path(arguments.output or file.with_suffix(".html"))
    if output.is_dir():
        output /= "index.html"
    if output.exists() and output.samefile(file):
        raise InvalidArgument("--output", "is the JSON file itself", "Name another file")
    replace_files(output.parent, {output.name: page.render(record)})
    if isinstance(record, Evidence):
        code = Exit[record.verdict.name]
    elif isinstance(record, ClaimResult):
        code = exit_code([record], complete=True)
    else:
        code = exit_code(record.claims, record.complete)
    return Outcome(code, f"report: {output}", json.dumps({"report": str(output)}))


def _bundled(path: Path = BUNDLED) -> list[str]:
    """pytest's arguments for bundled claims, which no configuration of the user's may reach."""
    return [str(path), f"--config-file={os.devnull}", f"--rootdir={BUNDLED}", "--noconftest"]


def _own(paths: Sequence[str]) -> list[str]:
    """pytest's arguments for the claims among a user's tests."""
    for path in paths:
        if not Path(path.partition("::")[0]).exists():
            raise InvalidArgument(repr(path), "does not exist", "Pass a file or folder of claims")
    return [*map(os.path.abspath, paths), "-m", "rootn"]


def _plugin_options(arguments: Namespace, *more: str) -> list[str]:
    """pytest's arguments for a solver of the user's, if there is one, and for `more` options."""
    named = given(arguments, "solver", "loss", "penalty", "timeout", *more)
    flags = ["--rootn-intercept"] * arguments.intercept
    return [*(f"--rootn-{name}={value}" for name, value in named.items()), *flags]


def exit_code(claims: Sequence[ClaimResult], complete: bool) -> Exit:
    """A claim that was shown to be wrong outweighs any that did not finish."""
    wrong = {claim.verdict for claim in claims if not claim.passed}
    if wrong - {Verdict.UNDECIDED, CRASHED}:
        return Exit.FAILS
    if CRASHED in wrong or not complete:
        return Exit.BROKEN
    return Exit.UNDECIDED if wrong else Exit.HOLDS


class Session:
    """One run of pytest. As its plugin, this gathers claims and shows a bar in place of dots."""

    def __init__(self) -> None:
        self.claims: list[ClaimResult] = []
        self._total = self._done = 0
        self._lost = self._uncollected = False

    def run(self, *arguments: str) -> Exit:
        quiet = ["-q", "--no-header", "--tb=short", "-rN", "-o", "console_output_style=classic"]
        # pytest warns of a plugin that was imported before it started, as rootn is here.
        quiet += ["-W", "ignore:Module already imported so cannot be rewritten"]
        status = pytest.main([*quiet, "-p", "no:cacheprovider", *arguments], plugins=[self])
        if self._uncollected or status == pytest.ExitCode.USAGE_ERROR:
            return Exit.MISUSE
        if status == pytest.ExitCode.INTERRUPTED:
            return Exit.INTERRUPTED
        if not (self.claims or self._lost or status == pytest.ExitCode.INTERNAL_ERROR):
            if self._done:
                return Exit.UNDECIDED  # every claim was skipped
            raise InvalidArgument("The selection", "has no claim", "Check the paths, and any -k")
        code = exit_code(self.claims, complete=not self._lost)
        return Exit.BROKEN if code is Exit.HOLDS and status != pytest.ExitCode.OK else code

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        self._total = session.testscollected
        with progress.bar("starting; the first run also compiles the solvers") as self._show:
            return (yield)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self._total = len(ids)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._uncollected |= report.failed

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if claim := getattr(report, "rootn_claim", None):
            self.claims.append(serial.loads(claim["result"], ClaimResult))
        else:
            self._lost |= report.failed
        if report.when == "teardown":
            self._done += 1
            self._show(f"{self._done} of {self._total} claims", self._done, self._total)

    @pytest.hookimpl(wrapper=True)
    def pytest_report_teststatus(self) -> Generator[None, Any, tuple[str, str, Any]]:
        category, _, word = yield
        return category, "", word
