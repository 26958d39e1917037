"""Wall time of the bundled claims: each profile, one worker against two, and a cold first run."""

import os
import subprocess
import sys
import tempfile
import time


def seconds(*options, **environment):
    command = [sys.executable, "-m", "pytest", "--pyargs", "rootn.claims", *options]
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        env = os.environ | environment
        subprocess.run(command, cwd=folder, env=env, capture_output=True, check=True)
        return time.perf_counter() - started


if __name__ == "__main__":
    quick = "--rootn-profile=quick"
    print("| Run | Wall time, s |")
    with tempfile.TemporaryDirectory() as cache:
        for name, options in {
            "quick, 2 workers, cold": ("-n2", quick),
            "quick, 2 workers": ("-n2", quick),
            "default, 2 workers": ("-n2",),
            "default, serial": (),
        }.items():
            print(f"| {name} | {seconds(*options, NUMBA_CACHE_DIR=cache):.0f} |", flush=True)
