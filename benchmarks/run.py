"""Run every benchmark, or those that are named: python benchmarks/run.py [NAME ...]"""

import subprocess
import sys
from pathlib import Path

#: The long runs on many seeds (calibration, seeds, solvers, audits) have commands of their own.
NAMES = ("verdicts", "interfaces", "suite", "paths", "quantile_paths", "subsets", "report")

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
