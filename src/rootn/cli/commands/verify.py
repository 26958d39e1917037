"""`rootn verify`."""

from argparse import Namespace
from pathlib import Path

from joblib import effective_n_jobs

from rootn.cli import claims
from rootn.cli.checking import report_folder
from rootn.cli.outcome import Outcome
from rootn.errors import InvalidArgument


def run(arguments: Namespace) -> Outcome:
    if arguments.jobs < 1 and arguments.jobs != -1:
        raise InvalidArgument("--jobs", f"is {arguments.jobs}", "Pass 1 or more")
    jobs, folder = effective_n_jobs(arguments.jobs), report_folder(arguments.report)
    saved = folder / "report.json"
    before = _identity(saved)
    code = claims.Session().run(
        *(claims.own(arguments.paths) if arguments.paths else claims.bundled()),
        *([f"-k={arguments.k}"] if arguments.k else []),
        f"--numprocesses={jobs if jobs > 1 else 0}",
        *["--dist=worksteal"] * (jobs > 1),
        *([f"--rootn-scheduler={arguments.scheduler}"] if arguments.scheduler else []),
        f"--rootn-seed={arguments.seed}",
        f"--rootn-profile={arguments.profile}",
        f"--rootn-report={folder}",
        *claims.guest(arguments),
    )
    # pytest has printed the text. An earlier run's JSON must not pass for this one's.
    return Outcome(code, json=saved.read_text("ascii") if _identity(saved) != before else "")


def _identity(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_ino, file.stat().st_mtime_ns) if file.is_file() else None
