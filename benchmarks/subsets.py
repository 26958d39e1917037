"""Best subsets by `fit_path` against R's leaps, on one thread: `python benchmarks/subsets.py`.

Each path has 33 values of t in [0, 4], with λ = t/n. rootn's time includes its checks of the
input and its certificate; that of leaps leaves out R's start-up. Without `Rscript` and leaps,
only rootn is timed.
"""

import shutil
import subprocess
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from rootn.estimators import L0, Squared, fit_path

SHAPES = [(1_000, 10), (1_000, 15), (16_000, 10), (16_000, 15)]

LEAPS = """
data <- as.matrix(read.table(commandArgs(TRUE)[1]))
y <- data[, 1]; x <- data[, -1]
run <- function() leaps::regsubsets(x, y, nvmax = ncol(x), intercept = FALSE)
seconds <- min(replicate(5, system.time(for (i in 1:50) run())[["elapsed"]])) / 50
cat(format(c(seconds, sum(y^2), summary(run())$rss), digits = 17))
"""


def leaps(X, y):
    """Its time in seconds and the least sum of squares of each size, or None if it is missing."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        script, data = Path(folder, "subsets.R"), Path(folder, "data.txt")
        script.write_text(LEAPS)
        np.savetxt(data, np.c_[y, X])
        run = subprocess.run(["Rscript", script, data], capture_output=True, text=True)
    if "no package called" in run.stderr:
        return None
    run.check_returncode()
    seconds, *squares = map(float, run.stdout.split())
    return seconds, np.array(squares)


def main():
    rng, ratios = np.random.default_rng(0), []
    print(f"{'n':>6} {'p':>3} {'rootn, ms':>10} {'leaps, ms':>10} {'ratio':>6}")
    for n, p in SHAPES:
        correlation = 0.5 ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
        X = rng.multivariate_normal(np.zeros(p), correlation, n)
        y = X @ np.resize([1.0, 0, 0], p) + rng.normal(size=n)
        lambdas = np.linspace(0, 4, 33) / n
        ours = partial(fit_path, X, y, loss=Squared(), penalty=L0(), lambdas=lambdas)
        coef = ours().coef
        seconds = min(timeit.repeat(ours, number=50, repeat=5)) / 50
        line = f"{n:>6} {p:>3} {1e3 * seconds:>10.2f}"
        if peer := leaps(X, y):
            reached = ((y - coef @ X.T) ** 2).mean(axis=1) + lambdas * (coef != 0).sum(axis=1)
            best = (peer[1] / n + np.outer(lambdas, np.arange(p + 1))).min(axis=1)
            np.testing.assert_allclose(reached, best, rtol=1e-10)
            ratios.append(peer[0] / seconds)
            line += f" {1e3 * peer[0]:>10.2f} {ratios[-1]:>6.1f}"
        print(line)
    if ratios:
        print(f"geometric mean {gmean(ratios):.1f}, worst {min(ratios):.1f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
