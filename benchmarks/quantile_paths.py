"""Two-slope paths against warm HiGHS, on one thread: `python benchmarks/quantile_paths.py`.

An L1 path has 33 values of t in [0, 4], with λ = t/√n, and a process has 33 τ in [0.1, 0.9].
HiGHS (the `benchmark` extra) runs its dual simplex method on the dual programme, which has p rows,
and keeps its basis from fit to fit. rootn's time includes validation and its certificate.
"""

from functools import partial

import highspy
import numpy as np
from paths import ACCURACY, SHAPES, milliseconds, sample
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from rootn.estimators import L1, Absolute, Bridge, Ridge, Squared, fit_path, quantile_process
from rootn.estimators.data import Rows
from rootn.estimators.fits import Problem
from rootn.estimators.solve import solve


def highs_path(X, y, lows, highs):
    """The multipliers of max y'a over a in [0, 1]ⁿ with low ≤ X'a ≤ high, for each pair."""
    (n, p), model, coef = X.shape, highspy.Highs(), []
    for option in [("output_flag", False), ("presolve", "off"), ("solver", "simplex")]:
        model.setOptionValue(*option)
    model.addCols(n, -y, np.zeros(n), np.ones(n), 0, [], [], [])
    starts, columns = n * np.arange(p), np.tile(np.arange(n), p)
    model.addRows(p, lows[0], highs[0], n * p, starts, columns, X.T.ravel())
    for low, high in zip(lows, highs, strict=True):
        for j in range(p):
            model.changeRowBounds(j, low[j], high[j])
        model.run()
        coef.append(model.getSolution().row_dual)
    return -np.array(coef)


def l1_path(X, y):
    lambdas = np.linspace(4, 0, 33) / np.sqrt(len(y))
    middle, reach = X.sum(axis=0) / 2, len(y) * lambdas[:, None] / 2
    ours = partial(fit_path, X, y, loss=Absolute(), penalty=L1(), lambdas=lambdas)
    return ours, partial(highs_path, X, y, middle - reach, middle + reach)


def process(X, y):
    X, taus = np.c_[X[:, :-1], np.ones(len(y))], np.linspace(0.1, 0.9, 33)
    sums = np.outer(1 - taus, X.sum(axis=0))
    return partial(quantile_process, X, y, taus=taus), partial(highs_path, X, y, sums, sums)


def speed_up(task, n, p):
    ours, peer = task(*sample(Squared(), n, p))
    assert np.sqrt(n) * np.abs(ours().coef - peer()).max() <= ACCURACY
    own, theirs = milliseconds(ours), milliseconds(peer, budget=1.5)
    print(f"{task.__name__:8}n={n:<6} p={p:<3} rootn {own:6.2f} ms, HiGHS {theirs:7.1f} ms")
    return theirs / own


def band(penalty, p, m=30_000, replications=16):
    """The m rows within 10/√n of the target, and 100 λ's that move x'φ by 3/√n."""
    rng, root_n, beta = np.random.default_rng(p), m / 8, np.array([1, 0, -2, 0.5])[:p]
    atoms = sample(Squared(), 32, 5)[0][:, :p]
    X = atoms[rng.integers(32, size=(replications, m))]
    y = X @ beta + rng.uniform(-10, 10, X.shape[:2]) / root_n
    tilt = rng.normal(size=(replications, 32)) @ atoms / np.sqrt(32) / root_n
    drift = penalty.limit(beta).drift
    top = 3 * 0.8 / np.sqrt(drift @ np.linalg.solve(atoms.T @ atoms / 32, drift))
    rows, lambdas = Rows(X, y, np.full(y.shape, root_n**-2), tilt), np.linspace(0, top, 100)
    problem = Problem(rows, Absolute(), penalty, lambdas[None] / root_n, beta < np.inf, beta[None])
    assert solve(problem).certified.all()
    return milliseconds(partial(solve, problem)) / replications


if __name__ == "__main__":
    with threadpool_limits(1):
        for task in (l1_path, process):
            ratios = [speed_up(task, n, p) for n, p in SHAPES]
            print(
                f"{task.__name__:8}geometric mean {gmean(ratios):.0f}×, worst {min(ratios):.0f}×\n"
            )
        for penalty in (L1(), Ridge(), Bridge(1.5)):
            times = ", ".join(f"p={p} {band(penalty, p):.2f} ms" for p in (2, 3, 4))
            print(f"band of 30,000 rows, {penalty}: {times}")
