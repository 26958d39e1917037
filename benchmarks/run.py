"""Run every benchmark, or those that are named: python benchmarks/run.py [NAME ...]"""

import subprocess
import sys
from pathlib import Path

#: Timings. The long runs on many seeds have commands of their own.
NAMES = ("waits", "paths", "structured_paths", "quantile_paths", "subsets", "suite", "report")

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
