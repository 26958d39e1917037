"""Best subsets by `fit_path` against R's leaps, on one thread: `python benchmarks/subsets.py`.

Each path has 33 values of t in [0, 4], with λ = t/n. rootn's time includes its checks of the
input and its certificate; that of leaps leaves out R's start-up. Without `Rscript` and leaps,
only rootn is timed.
"""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits
from timing import in_r, milliseconds, overall, r_has

from rootn.estimators import L0, Squared, fit_path

SHAPES = [(1_000, 10), (1_000, 15), (16_000, 10), (16_000, 15)]

LEAPS = """
run <- function() leaps::regsubsets(X, y, nvmax = ncol(X), intercept = FALSE)
result <- c(milliseconds(run), sum(y^2), summary(run())$rss)
"""


def main():
    rng, ratios = np.random.default_rng(0), []
    print(f"{'n':>6} {'p':>3} {'rootn, ms':>10} {'leaps, ms':>10} {'ratio':>6}")
    for n, p in SHAPES:
        correlation = 0.5 ** np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
        X = rng.multivariate_normal(np.zeros(p), correlation, n)
        y = X @ np.resize([1.0, 0, 0], p) + rng.normal(size=n)
        lambdas = np.linspace(0, 4, 33) / n
        ours = partial(fit_path, X, y, loss=Squared(), penalty=L0(), lambdas=lambdas)
        coef, own = ours().coef, milliseconds(ours, 0.15)
        peer = in_r(LEAPS, X=X, y=y) if r_has("leaps") else None
        own = min(own, milliseconds(ours, 0.15))
        line = f"{n:>6} {p:>3} {own:>10.3f}"
        if peer is not None:
            reached = ((y - coef @ X.T) ** 2).mean(axis=1) + lambdas * (coef != 0).sum(axis=1)
            best = (peer[1:] / n + np.outer(lambdas, np.arange(p + 1))).min(axis=1)
            np.testing.assert_allclose(reached, best, rtol=1e-10)
            ratios.append(peer[0] / own)
            line += f" {peer[0]:>10.2f} {ratios[-1]:>6.1f}"
        print(line)
    if ratios:
        print(overall(ratios))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
