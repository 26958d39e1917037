"""What a command hands back: its exit code, and what to print."""

from enum import IntEnum
from typing import NamedTuple


class Exit(IntEnum):
    """The first three are named after the verdicts. 2 is argparse's code, and 130 the shell's."""

    HOLDS = 0
    FAILS = 1
    UNDECIDED = 3
    MISUSE = 2
    BROKEN = 4
    INTERRUPTED = 130


class Outcome(NamedTuple):
    """Standard output gets `text`, or with --json gets `json`."""

    code: Exit
    text: str = ""
    json: str = ""
