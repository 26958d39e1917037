"""Time that other work on the machine does not stretch, so that no verdict turns on its load."""

import os
import time

import psutil


def processor_time() -> float:
    """With that of child processes, since a fit may call another program."""
    spent = os.times()
    return time.process_time() + spent.children_user + spent.children_system


class Stopwatch:
    """Starts when it is made."""

    def __init__(self) -> None:
        self._process = psutil.Process()
        self._waits = self._process.num_ctx_switches().voluntary
        self._processor, self._wall = time.process_time(), time.perf_counter()

    def read(self) -> tuple[float, float]:
        """The seconds so far, and about those on an idle machine.

        Work that waited of its own accord, as for another program, is given all its time.
        """
        wall, busy = time.perf_counter() - self._wall, time.process_time() - self._processor
        delayed = wall > 1.2 * busy and self._process.num_ctx_switches().voluntary == self._waits
        return wall, busy if delayed else wall
