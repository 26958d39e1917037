"""Time to a right verdict: rootn against the study that a careful person writes by hand.

The task is to pass the true limit and reject one whose t is a little off. The study draws rows,
fits scikit-learn at one t, and runs ks_2samp on each coordinate against draws of the limit. It gets
the least n, and then the fewest replications, that do both 9 times in 10. Those are found with
rootn's samplers, which have the same law. Its time is that of a slice of replications, scaled up;
the draws of the limit and the search for t and n cost it nothing.
"""

import itertools
import time
import warnings

import numpy as np
from scipy import stats
from sklearn.linear_model import Lasso, LogisticRegression, QuantileRegressor
from threadpoolctl import threadpool_limits

import rootn
from rootn import designs
from rootn.checks.path.experiment import set_up
from rootn.estimators import L1, Absolute, Logistic, Squared

COLUMNS = {"beta": [1, 0, -2, 0, 0.5], "correlation": 0.5, "atoms": 128}
#: The design, its loss, the wrong multiple of t, and scikit-learn's fit at λ and n.
TASKS = {
    "lasso": (
        designs.linear(**COLUMNS),
        Squared(),
        1.01,
        lambda lam, n: Lasso(lam / 2, fit_intercept=False, tol=1e-8, precompute=True),
    ),
    "L1 logistic": (
        designs.glm(**COLUMNS, loss=Logistic()),
        Logistic(),
        1.01,
        lambda lam, n: LogisticRegression(
            C=1 / (n * lam), l1_ratio=1, solver="liblinear", fit_intercept=False, tol=1e-8
        ),
    ),
    "L1 LAD": (
        designs.linear([1, 0, -2], correlation=0.5, atoms=16),
        Absolute(),
        1.1,
        lambda lam, n: QuantileRegressor(alpha=lam / 2, fit_intercept=False, solver="highs-ipm"),
    ),
}
TRIALS, LIMIT_DRAWS = 20, 200_000


def best_time(function, repeats=3):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        function()
        times.append(time.process_time() - started)
    return min(times)


def passes(u, limit):
    p_values = stats.ks_2samp(u.round(9), limit.round(9), method="asymp").pvalue
    return p_values.min() > 0.05 / u.shape[1]


def cheapest_study(experiment, t, scale, sizes):
    """The least n at which some number of replications gets both verdicts 9 times in 10."""
    rng, law = np.random.default_rng(0), experiment.law
    right, wrong = (law.sample([t * s], LIMIT_DRAWS, rng)[:, 0] for s in (1, scale))

    def fits(n, size):
        blocks = (experiment.sampler.draw(n, 125, rng) for _ in range(size // 125))
        return np.vstack([experiment.fit(block, np.array([[t]]))[:, 0] for block in blocks])

    for n, size in itertools.product((10**k * m for k in range(2, 9) for m in (1, 3)), sizes):
        misses = 0
        for _ in range(TRIALS):
            u = fits(n, size)
            misses += not passes(u, right[: 10 * size]) or passes(u, wrong[: 10 * size])
            if misses > TRIALS // 10:
                break
        else:
            return n, size
    raise RuntimeError("no study is good enough")


def compare(name, design, loss, scale, model):
    options = {"loss": loss, "penalty": L1()}
    wrong = rootn.limit_law(design, **options).replace(penalty_scale=scale)

    def check(limit, verdict):
        assert rootn.check_path_limit(design, **options, limit=limit).verdict == verdict

    ours = best_time(lambda: check(None, "holds")), best_time(lambda: check(wrong, "fails"))
    experiment = set_up(design, **options)
    t = experiment.t.high
    sizes = (125, 250, 500, 1000) if scale > 1.05 else (2000, 4000, 8000, 16_000, 32_000)
    n, size = cheapest_study(experiment, t, scale, sizes)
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
            compare(name, *task)
