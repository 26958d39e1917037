"""The smallest error that each check detects: python benchmarks/sensitivity.py [SEEDS] [WORDS ...]

Each claim is made with no error, and then with errors that grow until it fails on every seed.
The seed also picks the model: the noise, and the correlation of the columns.
"""

import sys
import tempfile
from collections import Counter

import numpy as np
from scipy import stats

import rootn
from rootn import designs
from rootn.estimators import L0, L1, Absolute, Bridge, Logistic, Squared, fit_path

STEPS = (1e-4, 3e-4, 0.001, 0.003, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 1, 2)
#: Each has mean 0 and variance 1.
NOISES = (
    lambda rng, shape: rng.standard_normal(shape),
    lambda rng, shape: rng.standard_exponential(shape) - 1,
    lambda rng, shape: rng.uniform(-(3**0.5), 3**0.5, shape),
)


def path(check, wrong, loss=None, penalty=None):
    options = {"loss": loss or Squared(), "penalty": penalty or L1()}

    def claim(error, seed):
        columns = {"correlation": np.random.default_rng(seed).uniform(-0.8, 0.8), "atoms": 16}
        if loss == Logistic():
            design = designs.glm([0.8, 0, -1.1], loss=loss, **columns)
        else:
            design = designs.linear([0.8, 0, -1.1], **columns)
        law = rootn.limit_law(design, **options)
        return check(design, **options, **wrong(law, error), seed=seed)

    return claim


def wrong_t(law, error):
    return {"limit": law.replace(penalty_scale=1 + error)}


def wrong_variance(law, error):
    return {"limit": law.replace(score_covariance=(1 + error) * law.score_covariance)}


def wrong_curvature(law, error):
    return {"limit": law.replace(hessian=law.hessian * (1 + error * np.diag([1, 0, 0])))}


def of_mean(check):
    """`check(error, **options)` on samples of noise, a batch at a time."""

    def claim(error, seed):
        def sample(n, rng, size):
            return NOISES[seed % len(NOISES)](rng, (size, n))

        return check(error, sample=sample, batch=256, seed=seed)

    return claim


def mean(y):
    return y.mean(axis=-1)


def standard_error(y):
    return y.std(axis=-1, ddof=1) / y.shape[-1] ** 0.5


def consistency(error, **options):
    return rootn.check_consistency(mean, truth=error, **options)


def rate(error, **options):
    return rootn.check_rate(mean, truth=0, rate=0.5 + error, **options)


def limit(error, **options):
    return rootn.check_limit(mean, truth=0, limit=stats.norm(0, 1 + error), **options)


def coupled_limit(error, **options):
    return limit(error, influence=lambda y: (1 + error) * y, **options)


def coverage(error, **options):
    def interval(y):
        half = stats.norm.ppf((1.95 - error) / 2) * standard_error(y)
        return mean(y) - half, mean(y) + half

    return rootn.check_coverage(interval, truth=0, **options)


def size(error, **options):
    critical = stats.norm.isf((0.05 + error) / 2)
    return rootn.check_size(lambda y: abs(mean(y)) > critical * standard_error(y), **options)


def spread(error, **options):
    def claimed(y):
        return (1 + error) * standard_error(y)

    return rootn.check_standard_error(mean, claimed, truth=0, **options)


def solver(error, seed):
    objective = {"loss": Squared(), "penalty": L1()}

    def fit(X, y, lambdas):
        return fit_path(X, y, lambdas=(1 + error) * lambdas, **objective).coef

    with tempfile.TemporaryDirectory() as folder:
        options = {"budget": 0, "timeout": None, "failures": folder, "seed": seed}
        return rootn.check_solver(fit, **objective, **options)


LIMIT, LAW = rootn.check_path_limit, rootn.check_path_law
CLAIMS = {
    "`check_path_limit`, lasso: t": path(LIMIT, wrong_t),
    "`check_path_limit`, lasso: Σ": path(LIMIT, wrong_variance),
    "`check_path_limit`, lasso: one entry of Γ": path(LIMIT, wrong_curvature),
    "`check_path_limit`, L1 logistic: t": path(LIMIT, wrong_t, Logistic()),
    "`check_path_limit`, γ = 1.5: t": path(LIMIT, wrong_t, penalty=Bridge(1.5)),
    "`check_path_limit`, L0: t": path(LIMIT, wrong_t, penalty=L0()),
    "`check_path_limit`, L1 LAD: t": path(LIMIT, wrong_t, Absolute()),
    "`check_path_law`, lasso: t": path(LAW, wrong_t),
    "`check_path_rate`: exponent": path(rootn.check_path_rate, lambda _, e: {"rate": 0.5 + e}),
    "`check_consistency`: bias, sd of one row": of_mean(consistency),
    "`check_rate`: exponent": of_mean(rate),
    "`check_limit`: sd": of_mean(limit),
    "`check_limit` with `influence`: sd": of_mean(coupled_limit),
    "`check_coverage`: coverage": of_mean(coverage),
    "`check_size`: size": of_mean(size),
    "`check_standard_error`: sd": of_mean(spread),
    "`check_solver`, lasso: λ": solver,
}


def measured(claim, seeds):
    """The verdicts on the true claim, the least error that never holds, and that always fails."""
    true, refused = Counter(claim(0, seed).verdict.value for seed in range(seeds)), None
    for error in STEPS:
        verdicts = set()
        for seed in range(seeds):
            verdicts.add(claim(error, seed).verdict)
            if "holds" in verdicts or (refused and "undecided" in verdicts):
                break
        refused = None if "holds" in verdicts else refused or error
        if verdicts == {"fails"}:
            return true, refused, error
    return true, refused, None


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else 5
    print("| Check: what is off | True claim | Never `holds` from | Always `fails` from |")
    for name, claim in CLAIMS.items():
        if any(words in name for words in sys.argv[2:] or [""]):
            true, refused, failed = measured(claim, seeds)
            tally = ", ".join(f"{count} `{verdict}`" for verdict, count in true.items())
            print(f"| {name} | {tally} | {refused} | {failed} |", flush=True)
