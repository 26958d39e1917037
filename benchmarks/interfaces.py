"""Time and peak memory of each public check, warm and on one core, at usual and tenfold sizes.

python benchmarks/interfaces.py [WORDS ...] runs the cases whose names have any of the words.
"""

import sys
import time
import tracemalloc

import numpy as np
from scipy import stats

import rootn
from rootn import designs
from rootn.estimators import (
    L0,
    L1,
    Absolute,
    Bridge,
    ElasticNet,
    Huber,
    Logistic,
    Loss,
    Squared,
    fit_path,
)


def beta(p):
    return np.resize([1, 0, -2, 0, 0.5], p)


def linear(p=5, **options):
    return designs.linear(beta(p), correlation=0.5, **options)


def glm(p=5, **options):
    return designs.glm(beta(p) / np.sqrt(p), loss=Logistic(), correlation=0.5, **options)


def table(rows, p=10):
    return designs.from_table(*linear(p, noise=stats.t(5)).sample(rows, 0))


def path(design, check=rootn.check_path_limit, loss=None, penalty=None, **options):
    return lambda: check(design, loss=loss or Squared(), penalty=penalty or L1(), **options)


def log_cosh():
    return Loss.from_function(lambda y, eta: np.logaddexp(y - eta, eta - y))


def fit(loss, n):
    X, y = linear().sample(n, 0)
    lambdas = np.linspace(0, 4, 33) / np.sqrt(n)
    return lambda: fit_path(X, y, loss=loss(), penalty=L1(), lambdas=lambdas)


def audit(design, loss):
    return lambda: rootn.audit(design, loss=loss(), penalty=L1())


def normal(n, rng):
    return rng.standard_normal(n)


def mean_interval(y):
    half = 1.96 * y.std() / np.sqrt(len(y))
    return y.mean() - half, y.mean() + half


def limit_draws(size):
    law = rootn.limit_law(linear(), loss=Squared(), penalty=L1())
    return lambda: law.sample(np.linspace(0, 4, 33), size, 0)


CASES = {
    "lasso limit, 128 atoms, p = 5": path(linear(atoms=128)),
    "lasso limit, 1,280 atoms, p = 5": path(linear(atoms=1280)),
    "lasso limit, 128 atoms, p = 50": path(linear(50, atoms=128)),
    "lasso limit, normal columns, p = 5": path(linear()),
    "lasso limit, normal columns, p = 50": path(linear(50)),
    "lasso limit, t(5) noise, n to 1e5": path(linear(noise=stats.t(5))),
    "lasso limit, t(5) noise, n to 1e6": path(linear(noise=stats.t(5)), n=(1e4, 1e5, 1e6)),
    "lasso limit, table of 5,000 × 10": path(table(5000)),
    "lasso limit, table of 50,000 × 10": path(table(50_000)),
    "elastic net limit, 128 atoms": path(linear(atoms=128), penalty=ElasticNet()),
    "bridge ½ limit, 128 atoms": path(linear(atoms=128), penalty=Bridge(0.5)),
    "L0 limit, 128 atoms": path(linear(atoms=128), penalty=L0()),
    "L1 logistic limit, 128 atoms": path(glm(atoms=128), loss=Logistic()),
    "L1 logistic limit, 1,280 atoms": path(glm(atoms=1280), loss=Logistic()),
    "L1 logistic limit, rows": path(glm(), loss=Logistic()),
    "L1 Huber limit, rows": path(linear(), loss=Huber()),
    "L1 LAD limit, band": path(linear(3, atoms=16), loss=Absolute()),
    "L1 LAD limit, normal columns": path(linear(3), loss=Absolute()),
    "lasso law, p = 5": path(linear(atoms=128), rootn.check_path_law),
    "lasso law, p = 50": path(linear(50, atoms=128), rootn.check_path_law),
    "lasso rate": path(linear(atoms=128), rootn.check_path_rate),
    "lasso consistency": path(linear(atoms=128), rootn.check_path_consistency),
    "lasso remainder": path(linear(atoms=128), rootn.check_path_remainder, rate=0.5),
    "lasso regularity": path(linear(atoms=128), rootn.check_path_regularity),
    "lasso continuity": path(linear(atoms=128), rootn.check_path_continuity),
    "lasso probability": path(
        linear(atoms=128),
        rootn.check_path_probability,
        t=[0],
        event=lambda u: u[:, 0, 0] > 0,
        probability=0.5,
    ),
    "limit_law, p = 5": path(linear(), rootn.limit_law),
    "limit_law, p = 50": path(linear(50), rootn.limit_law),
    "own loss: fit_path, n = 10,000": fit(log_cosh, 10_000),
    "own loss: fit_path, n = 100,000": fit(log_cosh, 100_000),
    "own loss: limit, rows": path(linear(3), loss=log_cosh()),
    "own loss: audit, p = 3": audit(linear(3), log_cosh),
    "own loss: audit, p = 30": audit(linear(30), log_cosh),
    "10,000 limit paths": limit_draws(10_000),
    "100,000 limit paths": limit_draws(100_000),
    "check_consistency of a mean": lambda: rootn.check_consistency(np.mean, normal, 0),
    "check_rate of a mean": lambda: rootn.check_rate(np.mean, normal, 0),
    "check_limit of a mean": lambda: rootn.check_limit(np.mean, normal, 0, limit=stats.norm),
    "check_coverage of a mean": lambda: rootn.check_coverage(mean_interval, normal, 0),
    "check_size of a z-test": lambda: rootn.check_size(
        lambda y: y.sum() ** 2 > 3.8415 * len(y), normal
    ),
    "check_standard_error of a mean": lambda: rootn.check_standard_error(
        np.mean, lambda y: y.std() / np.sqrt(len(y)), normal, 0
    ),
}

if __name__ == "__main__":
    for name in ("lasso limit, 128 atoms, p = 5", "L0 limit, 128 atoms", "L1 LAD limit, band"):
        CASES[name]()  # load the kernels
    print("| Call | Verdict | CPU time, s | Peak of arrays, MB |")
    for name, case in CASES.items():
        if not any(words in name for words in sys.argv[1:] or [""]):
            continue
        started = time.process_time()
        verdict = getattr(case(), "verdict", "")
        seconds = time.process_time() - started
        tracemalloc.start()  # in a run of its own, since tracing slows it
        case()
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"| {name} | {verdict} | {seconds:.2f} | {peak:.0f} |", flush=True)
