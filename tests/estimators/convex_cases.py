"""Small data sets that reach what breaks solvers, shared by the tests of the convex solvers."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from rootn.estimators import L1, Bridge, ElasticNet, Logistic, Poisson, Ridge, fit_path
from rootn.estimators.data import Rows
from rootn.estimators.functions.forms import Mixed

CONVEX_PENALTIES = [L1(), Ridge(), ElasticNet(0.7), Bridge(1.1), Bridge(1.5), Bridge(3)]
CONVEX_PENALTIES += [Mixed(1.0, 3.0), Mixed(2.0, 1.5)]


def examples(count):
    return settings(max_examples=count, derandomize=True, deadline=None, database=None)


def slsqp(objective, start, **arguments):
    """SLSQP can stall on a stale Hessian and report success, so it restarts while it gains."""
    run = partial(minimize, objective, method="SLSQP", tol=1e-13, options={"maxiter": 500})
    best = run(start, **arguments)
    while (again := run(best.x, **arguments)).success and again.fun < best.fun - 1e-12:
        best = again
    return best


@dataclass(frozen=True)
class Case:
    X: np.ndarray
    signal: np.ndarray
    weights: np.ndarray

    def y(self, loss):
        if isinstance(loss, Logistic):
            return 1.0 * (self.signal > 0)
        if isinstance(loss, Poisson):
            return np.floor(np.exp(self.signal / 2))
        return self.signal

    def rows(self, loss):
        return Rows(self.X[None], self.y(loss)[None], self.weights[None] / self.weights.sum())

    def fit(self, loss, penalty, lambdas, **options):
        return fit_path(
            self.X,
            self.y(loss),
            loss=loss,
            penalty=penalty,
            lambdas=lambdas,
            sample_weight=self.weights,
            **options,
        )

    def objective(self, loss, penalty, lam, coef, intercept=0.0):
        losses = loss.value(self.y(loss), self.X @ coef + intercept)
        return np.average(losses, weights=self.weights) + penalty.value(coef, lam).sum()


@st.composite
def cases(draw, rows=(3, 6, 12, 40), regular=False, units=False):
    """`regular` cases have independent, continuous columns, so that the minimiser is unique."""
    n, p = draw(st.sampled_from(rows)), draw(st.sampled_from([1, 2, 3, 5, 8]))
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    if not regular and draw(st.booleans()):  # Small whole numbers give exact ties.
        X, signal = 1.0 * rng.integers(-1, 2, (n, p)), 1.0 * rng.integers(-2, 3, n)
    else:
        spread = draw(st.sampled_from([1, 0.3] if regular else [1, 0.3, 1e-3]))
        X = rng.normal(size=(n, 1)) + spread * rng.normal(size=(n, p))
        signal = X @ rng.integers(-1, 2, p) / p + rng.normal(size=n)
    if not regular and draw(st.booleans()):
        X[:, -1] = X[:, 0] * draw(st.sampled_from([1, -1, 2, 0]))
    if units and draw(st.booleans()):
        X *= 10.0 ** rng.integers(-8, 9, p)
    weights = rng.integers(0, 4, n) + (np.arange(n) < 2) if draw(st.booleans()) else np.ones(n)
    return Case(X, signal, 1.0 * weights)


def lambda_max(case):
    """The λ from which the lasso's fit is 0."""
    return 2 * np.abs(case.X.T @ (case.weights * case.signal)).max() / case.weights.sum()
