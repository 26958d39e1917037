"""`rootn solver`."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from rootn.checks.solver.check import check_solver
from rootn.cli import checking, names
from rootn.cli.outcome import Outcome


def run(arguments: Namespace) -> Outcome:
    options = checking.options(arguments)
    options |= checking.given(arguments, "without", "budget", "failures", "timeout")
    if old := arguments.baseline:
        saved = Path(old).is_file() or not names.is_address(old)
        options["baseline"] = old if saved else names.function("--baseline", old)
    check = partial(check_solver, arguments.solver, **options)
    return checking.run(check, f"checking {arguments.solver}", arguments.report)
