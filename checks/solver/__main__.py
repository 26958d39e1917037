"""`python -m rootn.checks.solver FILE [module:function]` replays a witness."""

import argparse
import sys

from rootn.checks.solver.child import TIMEOUT
from rootn.checks.solver.witness import replay
from rootn.errors import RootnError


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m rootn.checks.solver", description="Replay a witness."
    )
    parser.add_argument("file")
    parser.add_argument("solver", nargs="?", help="module:function (default: the file's own)")
    parser.add_argument("--timeout", type=float, default=TIMEOUT, metavar="SECONDS")
    given = parser.parse_args()
    try:
        evidence = replay(given.file, given.solver, timeout=given.timeout)
    except RootnError as error:
        parser.error(str(error))
    print(evidence)
    return 0 if evidence else 1


if __name__ == "__main__":
    sys.exit(main())
