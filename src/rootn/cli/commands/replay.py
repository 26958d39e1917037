"""`rootn replay`."""

import json
from argparse import Namespace
from functools import partial
from pathlib import Path

from rootn.checks.solver import witness
from rootn.cli import checking, claims
from rootn.cli.outcome import Outcome
from rootn.errors import InvalidArgument
from rootn.reports import serial

_REMEDY = "Pass the file that a failed claim or solver check named"


def run(arguments: Namespace) -> Outcome:
    file = Path(arguments.file)
    try:
        saved = json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidArgument(repr(str(file)), f"cannot be read ({error})", _REMEDY) from None
    match saved:
        case {"format": witness.FORMAT}:
            options = checking.given(arguments, "timeout")
            again = partial(witness.replay, file, arguments.target or arguments.solver, **options)
            return checking.run(again, "replaying", report=None)
        case {"claim": str(claim)}:
            session = claims.Session()
            where = _home(claim, arguments.target) + claims.guest(arguments)
            code = session.run(*where, "--numprocesses=0", f"--rootn-replay={file.absolute()}")
            return Outcome(code, json="\n".join(map(serial.dumps, session.claims)))
    raise InvalidArgument(repr(str(file)), "is neither a replay file nor a witness", _REMEDY)


def _home(claim: str, target: str | None) -> list[str]:
    """Where to look for a claim. By default, its id starts with the name of its module."""
    modules = {path.stem.removeprefix("test_"): path for path in claims.BUNDLED.glob("test_*.py")}
    if target is None and (module := modules.get(claim.partition(".")[0])):
        return claims.bundled(module)
    return claims.own([target or "."])
