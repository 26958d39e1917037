"""The names that the calls of waits.py use, and the user's functions that its commands name."""

import numpy as np
import scipy

import rootn
from rootn import designs
from rootn.estimators import L1, Logistic, Loss, Squared, fit_path


def beta(p):
    return np.resize([1, 0, -2, 0, 0.5], p)


def linear(p=5, **options):
    return designs.linear(beta(p), correlation=0.5, **options)


def glm(p=5, **options):
    return designs.glm(beta(p) / np.sqrt(p), loss=Logistic(), correlation=0.5, **options)


def table(rows, p=10):
    return designs.from_table(*linear(p, noise=scipy.stats.t(5)).sample(rows, 0))


def write_table(rows):
    table = np.random.default_rng(0).standard_t(5, (rows, 6))
    table[:, 0] += table[:, 1:] @ beta(5)
    np.savetxt(f"{rows}.csv", table, "%.6f", ",", header="y,a,b,c,d,e", comments="")


def log_cosh(y, eta):
    return np.logaddexp(y - eta, eta - y)


def own_loss():
    return Loss.from_function(log_cosh)


def lasso(X, y, lambdas):
    return fit_path(X, y, loss=Squared(), penalty=L1(), lambdas=lambdas).coef


def doubled(X, y, lambdas):
    return lasso(X, y, 2 * lambdas)


def path(design, check="check_path_limit", loss=None, penalty=None, **options):
    return getattr(rootn, check)(design, loss=loss or Squared(), penalty=penalty or L1(), **options)


def audit(design, loss):
    return rootn.audit(design, loss=loss, penalty=L1())


def fit(loss, n):
    lambdas = np.linspace(0, 4, 33) / np.sqrt(n)
    return fit_path(*linear().sample(n, 0), loss=loss, penalty=L1(), lambdas=lambdas)


def limit_draws(size):
    return path(linear(), "limit_law").sample(np.linspace(0, 4, 33), size, 0)


def limit_of_means(p):
    return rootn.check_limit(
        lambda x: x.mean(axis=0),
        lambda n, rng: rng.standard_normal((n, p)),
        np.zeros(p),
        limit=lambda size, rng: rng.standard_normal((size, p)),
    )


def normal(n, rng):
    return rng.standard_normal(n)


def standard_error(y):
    return y.std() / np.sqrt(len(y))


def estimate(y):
    return rootn.Estimate(y.mean(), standard_error(y))


def study(replications):
    methods = {"mean": estimate, "median": np.median}
    return rootn.simulate(methods, normal, 0, n=[100, 500], replications=replications).table()


def mean_interval(y):
    half = 1.96 * standard_error(y)
    return y.mean() - half, y.mean() + half


def z_test(y):
    return y.sum() ** 2 > 3.8415 * len(y)
