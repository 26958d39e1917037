"""Timing beside peers, in Python and in R. Time spent waiting for a core is left out."""

import os
import shutil
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
from scipy.stats import gmean

PRELUDE = """
files <- commandArgs(TRUE)
source <- file(files[1], "rb")
receive <- function() {
  shape <- readBin(source, "double", 2)
  drop(matrix(readBin(source, "double", prod(shape)), shape[1]))
}
# The processor's clock ticks in milliseconds, too slowly for one call, so the wall clock helps.
milliseconds <- function(run, budget = 0.3) {
  times <- c()
  spent <- system.time(while (sum(times) < budget) {
    start <- unclass(Sys.time()); run(); times <- c(times, unclass(Sys.time()) - start)
  })
  1e3 * min(times, sum(spent[c("user.self", "sys.self")]) / length(times))
}
"""


def milliseconds(run, budget=0.3):
    """The best of as many runs as fit in the budget.

    On a busy machine every long run is interrupted, and processor time stands in. Its least value
    will not do: a virtual machine reports too little now and then.
    """
    waited, spent, end = [], [], time.process_time() + budget
    while (before := time.process_time()) < end:
        start = time.perf_counter()
        run()
        waited.append(time.perf_counter() - start)
        spent.append(time.process_time() - before)
    return 1e3 * min(*waited, np.quantile(spent, 0.25))


@cache
def r_has(package):
    command = ["Rscript", "-e", f"library({package})"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def in_r(script, **arrays):
    """The numbers that a script leaves in `result`. It sees the arrays, and `milliseconds`."""
    with tempfile.TemporaryDirectory() as folder:
        program, given, result = (Path(folder, name) for name in ("peer.R", "given", "result"))
        with given.open("wb") as file:
            for array in arrays.values():
                columns = np.reshape(array, (len(array), -1))
                np.r_[columns.shape, columns.ravel("F")].astype(float).tofile(file)
        inputs = "".join(f"{name} <- receive()\n" for name in arrays)
        program.write_text(f"{PRELUDE}{inputs}{script}\nwriteBin(as.double(result), files[2])")
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run(["Rscript", program, given, result], check=True, env=one_thread)
        return np.fromfile(result)


def overall(ratios):
    return f"geometric mean {gmean(ratios):.1f}×, worst cell {min(ratios):.1f}×"
