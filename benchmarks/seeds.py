"""Run the claims on many seeds: failures, undecided designs and wall time.

python benchmarks/seeds.py [--seeds 1 20] [--profile default] [--workers 2]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from rootn.evidence import Run
from rootn.reports import serial


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(1, 20), metavar=("FIRST", "LAST"))
    parser.add_argument("--profile", default="default")
    parser.add_argument("--workers", default="2")
    args = parser.parse_args()
    verdicts, undecided, passes = Counter(), Counter(), []
    for seed in range(args.seeds[0], args.seeds[1] + 1):
        with tempfile.TemporaryDirectory() as folder:
            options = [f"--rootn-seed={seed}", f"--rootn-profile={args.profile}"]
            command = [sys.executable, "-m", "pytest", "--pyargs", "rootn.claims", *options]
            started = time.perf_counter()
            done = subprocess.run([*command, "-n", args.workers], cwd=folder, capture_output=True)
            seconds = time.perf_counter() - started
            run = serial.load(Path(folder, "rootn-report", "report.json"), Run)
        drawn = [(c.id, k.evidence.verdict) for c in run.claims for k in c.cases if not k.pinned]
        verdicts.update(verdict for _, verdict in drawn)
        undecided.update(name for name, verdict in drawn if verdict == "undecided")
        passes.append(done.returncode == 0)
        print(f"seed {seed}: exit {done.returncode}, {len(run.claims)} claims, {seconds:.0f} s")
        for claim in run.claims:
            if claim.problem:
                print(claim.id, claim.problem, *(k.evidence for k in claim.cases if k.replay))
        sys.stdout.flush()
    share = verdicts["undecided"] / verdicts.total()
    print(f"{sum(passes)} of {len(passes)} seeds pass")
    print(f"{share:.2%} of {verdicts.total()} drawn examples are undecided: {dict(undecided)}")


if __name__ == "__main__":
    main()
