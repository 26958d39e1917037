"""Time to a right verdict: rootn against the study that a careful person writes by hand.

The task is to pass the true limit and reject one whose t is a little off. The study draws rows,
fits scikit-learn at one t, and runs ks_2samp on each coordinate against draws of the limit. It has
the least n, and then the fewest replications, that were found to do both 9 times in 10. Its time is
that of a slice of replications, scaled up; the draws of the limit and the choice of t and n cost it
nothing.

python benchmarks/verdicts.py WORDS    only the tasks whose names have any of the words
"""

import sys
import time
import warnings

import numpy as np
from sklearn.linear_model import Lasso, LogisticRegression, QuantileRegressor
from threadpoolctl import threadpool_limits

import rootn
from rootn import designs
from rootn.checks.path.experiment import set_up
from rootn.estimators import L1, Absolute, Logistic, Squared

COLUMNS = {"beta": [1, 0, -2, 0, 0.5], "correlation": 0.5, "atoms": 128}
#: The design, its loss, the wrong multiple of t, scikit-learn's fit at λ and n, and the study's n
#: and replications.
TASKS = {
    "lasso": (
        designs.linear(**COLUMNS),
        Squared(),
        1.01,
        lambda lam, n: Lasso(lam / 2, fit_intercept=False, tol=1e-8, precompute=True),
        (1_000, 8_000),
    ),
    "L1 logistic": (
        designs.glm(**COLUMNS, loss=Logistic()),
        Logistic(),
        1.01,
        lambda lam, n: LogisticRegression(
            C=1 / (n * lam), l1_ratio=1, solver="liblinear", fit_intercept=False, tol=1e-8
        ),
        (10**7, 8_000),
    ),
    "L1 LAD": (
        designs.linear([1, 0, -2], correlation=0.5, atoms=16),
        Absolute(),
        1.1,
        lambda lam, n: QuantileRegressor(alpha=lam / 2, fit_intercept=False, solver="highs-ipm"),
        (3_000, 250),
    ),
}


def best_time(function, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        function()
        times.append(time.process_time() - started)
    return min(times)


def compare(name, design, loss, scale, model, study):
    options = {"loss": loss, "penalty": L1()}
    wrong = rootn.limit_law(design, **options).replace(penalty_scale=scale)

    def check(limit, verdict):
        assert rootn.check_path_limit(design, **options, limit=limit).verdict == verdict

    ours = best_time(lambda: check(None, "holds")), best_time(lambda: check(wrong, "fails"))
    t, (n, size) = set_up(design, **options).t.high, study
    rng, repeats = np.random.default_rng(1), max(1, 30_000 // n)

    def replications():
        for _ in range(repeats):
            model(t / np.sqrt(n), n).fit(*design.sample(n, rng))

    theirs = best_time(replications, 2) / repeats * size
    print(
        f"| {name} | n = {n:,}, {size:,} replications | {theirs:,.0f} s "
        f"| {ours[0]:.3f} s + {ours[1]:.3f} s | {theirs / sum(ours):,.0f}× |",
        flush=True,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Task | The study needs | Its time | rootn: true + wrong | Ratio |")
    with threadpool_limits(1):
        for name, task in TASKS.items():
            if any(words in name for words in sys.argv[1:] or [""]):
                compare(name, *task)
