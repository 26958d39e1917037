"""Wall time and peak memory of each command, and what the plugin adds to a run without claims."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MINE = """
import numpy as np
from rootn.estimators import L1, Squared, fit_path

def lasso(X, y, lambdas):
    return fit_path(X, y, loss=Squared(), penalty=L1(), lambdas=lambdas).coef

def doubled(X, y, lambdas):
    return lasso(X, y, 2 * lambdas)

def log_cosh(y, eta):
    return np.logaddexp(y - eta, eta - y)
"""
TABLE = """
import numpy as np
for rows in 10_000, 100_000:
    table = np.random.default_rng(0).standard_t(5, (rows, 6))
    table[:, 0] += table[:, 1:] @ [1, 0, -2, 0, 0.5]
    np.savetxt(f"{rows}.csv", table, "%.6f", ",", header="y,a,b,c,d,e", comments="")
"""
#: Each command, and its exit code.
COMMANDS = {
    "pytest -p no:rootn test_plain.py": 0,
    "pytest test_plain.py": 0,
    "rootn --help": 0,
    "rootn verify -k theorem_2": 0,
    "rootn report rootn-report/report.json": 0,
    "rootn solver mine:lasso": 0,
    "rootn solver mine:doubled": 1,
    "rootn replay rootn-failures/*.json": 1,
    "rootn audit --beta 1 0 -2 --loss mine:log_cosh --penalty l1": 0,
    "rootn audit --data 10000.csv --response y --loss huber --penalty l1": 0,
    "rootn audit --data 100000.csv --response y --loss huber --penalty l1": 0,
}


def measured(command, folder, code=0, **environment):
    """Table cells: the seconds that `python -m command` takes, and its largest process in MB."""
    line, started = f'"{sys.executable}" -m {command}', time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        options = {"cwd": folder, "env": os.environ | environment, "shell": True}
        process = subprocess.Popen(line, stdout=output, stderr=output, **options)
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) != code:
            output.seek(0)
            raise RuntimeError(f"{command} did not exit with {code}:\n{output.read()}")
    return f"{time.perf_counter() - started:.2f} | {usage.ru_maxrss / 1024:.0f}"


if __name__ == "__main__":
    print("| Command | Wall time, s | Largest process, MB |")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mine.py").write_text(MINE)
        Path(folder, "test_plain.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n")
        # A child starts with its parent's peak memory, so this process stays clear of NumPy.
        subprocess.run([sys.executable, "-c", TABLE], cwd=folder, check=True)
        for command, code in COMMANDS.items():
            print(f"| `{command}` | {measured(command, folder, code)} |", flush=True)
