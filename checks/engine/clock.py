"""Time that other work on the machine does not stretch, so that no verdict turns on its load."""

import os
import time

#: A call that computes for a smaller share of its time is waiting, as for a server.
_WAITING = 0.05


def processor_time() -> float:
    """With that of child processes, since a fit may call another program."""
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


def unloaded(wall: float, processor: float) -> float:
    """About how long a call would take on an idle machine."""
    return wall if processor < _WAITING * wall else min(wall, processor)
