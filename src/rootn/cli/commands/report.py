"""`rootn report`."""

import json
from argparse import Namespace
from pathlib import Path

from rootn.cli import claims
from rootn.cli.outcome import Exit, Outcome
from rootn.errors import InvalidArgument
from rootn.evidence import ClaimResult, Evidence
from rootn.reports import page, serial
from rootn.reports.files import replace_files


def run(arguments: Namespace) -> Outcome:
    file = Path(arguments.file)
    record = serial.load_any(file)
    output = Path(arguments.output or file.with_suffix(".html"))
    if output.is_dir():
        output /= "index.html"
    if output.exists() and output.samefile(file):
        raise InvalidArgument("--output", "is the JSON file itself", "Name another file")
    replace_files(output.parent, {output.name: page.render(record)})
    if isinstance(record, Evidence):
        code = Exit[record.verdict.name]
    elif isinstance(record, ClaimResult):
        code = claims.exit_code([record], complete=True)
    else:
        code = claims.exit_code(record.claims, record.complete)
    return Outcome(code, f"report: {output}", json.dumps({"report": str(output)}))
