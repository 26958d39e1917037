"""No process that rootn starts outlives it, with no pgrep to find it."""

import signal
import subprocess
import sys
import time

import psutil
import pytest

SOLVER = """
import re, subprocess, sys
import numpy as np
from rootn.checks.solver.calls import Request
from rootn.checks.solver.child import Child

def solver(X, y, lambdas):
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
    print("busy", flush=True)
    re.fullmatch("(a+)+", "a" * 40 + "b")  # No other thread runs meanwhile.

with Child(solver, 300) as child:
    child.submit(Request(np.eye(2), np.ones(2), np.ones(1), None, False))
    input()
"""
POOL = """
import sys
from joblib import delayed
from rootn.checks.engine.workers import parallel

parallel(2)(delayed(abs)(k) for k in range(4))
print("busy", file=sys.stderr, flush=True)
input()
"""


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("script", "ending"),
    [(SOLVER, None), (SOLVER, signal.SIGTERM), (POOL, signal.SIGTERM)],
    ids=["solver", "solver, terminated", "pool, terminated"],
)
def test_no_child_outlives_its_parent(script, ending, monkeypatch):
    monkeypatch.setenv("PATH", "")
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with psutil.Popen([sys.executable, "-c", script], **pipes) as parent:
        assert parent.stderr.readline() == b"busy\n"
        family = [parent, *parent.children(recursive=True)]
        parent.send_signal(ending) if ending else parent.stdin.write(b"\n")
        deadline = time.monotonic() + 60
        while (left := list(filter(alive, family))) and time.monotonic() < deadline:
            time.sleep(0.1)
        for process in left:
            process.kill()
    assert len(family) > 2
    assert not left
