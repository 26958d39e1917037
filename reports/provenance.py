"""When, where and with what a result was made."""

import platform
import time
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version

from rootn.evidence import Evidence, Table

TITLE = "This run"
_PACKAGES = ("rootn", "numpy", "scipy", "numba", "hypothesis")


def stamped(evidence: Evidence, started: float) -> Evidence:
    """`evidence` with a last table, which its page shows at the foot. `started` is a timestamp."""
    rows = (
        ("started", datetime.fromtimestamp(started, UTC).isoformat(timespec="seconds")),
        ("took", f"{time.time() - started:.1f} s"),
        ("machine", platform.platform()),
        ("python", platform.python_version()),
        *((package, version(package)) for package in _PACKAGES),
    )
    return replace(evidence, tables=(*evidence.tables, Table(TITLE, ("what", "value"), rows)))
