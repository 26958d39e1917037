"""Paths whose target β(t) moves with t. Each is observed on a grid of t."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import optimize, stats

from rootn import designs
from rootn.claims.models.location import Array, Estimates, soft
from rootn.estimators import quantile_process

LEVELS = np.linspace(0.1, 0.9, 9)
QUANTILES = stats.norm.ppf(LEVELS)


def sample_quantiles(n: int, rng: Generator, size: int) -> Estimates:
    """Of a normal sample. The gaps between uniform order statistics are Dirichlet."""
    gaps = np.diff(np.r_[0, np.ceil(n * LEVELS), n + 1])
    return Estimates(n, stats.norm.ppf(rng.dirichlet(gaps, size).cumsum(axis=1)[:, :-1]))


def quantile_limit(size: int, rng: Generator) -> Array:
    """A Brownian bridge over the density."""
    bridge = np.minimum.outer(LEVELS, LEVELS) - np.outer(LEVELS, LEVELS)
    return np.asarray(rng.multivariate_normal(0 * LEVELS, bridge, size) / stats.norm.pdf(QUANTILES))


REGRESSION = designs.linear([2])
REGRESSION_QUANTILES = np.column_stack([QUANTILES, np.full(len(LEVELS), 2.0)])


def regression_quantiles(data: tuple[Array, Array]) -> Array:
    path = quantile_process(*data, taus=LEVELS, intercept=True)
    return np.column_stack([path.intercept, path.coef])


def regression_quantile_limit(size: int, rng: Generator) -> Array:
    """E xx' is the identity, so the intercept and the slope are independent copies."""
    return np.stack([quantile_limit(size, rng), quantile_limit(size, rng)], axis=2)


def _normal_expectile(tau: float) -> float:
    def balance(m: float) -> float:
        above = stats.norm.pdf(m) - m * stats.norm.sf(m)
        return float(tau * above - (1 - tau) * (above + m))

    return float(optimize.brentq(balance, -5, 5, xtol=1e-14))


EXPECTILES = np.array([_normal_expectile(tau) for tau in LEVELS])
_MEAN_WEIGHTS = LEVELS * stats.norm.sf(EXPECTILES) + (1 - LEVELS) * stats.norm.cdf(EXPECTILES)


def normal_sample(n: int, rng: Generator) -> Array:
    return rng.standard_normal(n)


def sample_expectiles(y: Array) -> Array:
    """Exactly: between two order statistics, an expectile is a weighted mean."""
    y, n = np.sort(y), len(y)
    sums, below = np.cumsum(y), np.arange(1, n + 1)
    short = below * y - sums
    k = np.searchsorted(short / (2 * short + sums[-1] - n * y), LEVELS) - 1
    total = LEVELS * (sums[-1] - sums[k]) + (1 - LEVELS) * sums[k]
    return np.asarray(total / (LEVELS * (n - below[k]) + (1 - LEVELS) * below[k]))


def expectile_influence(y: Array) -> Array:
    residuals = y[:, None] - EXPECTILES
    return np.asarray(np.abs(LEVELS - (residuals < 0)) * residuals / _MEAN_WEIGHTS)


def expectile_limit(size: int, rng: Generator) -> Array:
    y = stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000)
    return rng.multivariate_normal(0 * LEVELS, np.cov(expectile_influence(y).T), size)


LAMBDAS, SLOPE = np.linspace(0, 4, 33), 2.0
RIDGE_TARGET = SLOPE / (1 + LAMBDAS)
_BIAS = SLOPE - RIDGE_TARGET


class Products(NamedTuple):
    """The means of x² and of xy, as columns, where x is normal and y = 2x + noise."""

    xx: Array
    xy: Array


def products(n: int, rng: Generator, size: int) -> Products:
    xx = rng.chisquare(n, (size, 1)) / n
    return Products(xx, SLOPE * xx + np.sqrt(xx / n) * rng.standard_normal((size, 1)))


def ridge_path(data: Products) -> Array:
    return data.xy / (data.xx + LAMBDAS)


def ridge_influence(data: Products) -> Array:
    """Already averaged over the observations."""
    return np.asarray((data.xy - (data.xx + LAMBDAS) * RIDGE_TARGET) / (1 + LAMBDAS))[:, None]


def ridge_limit(size: int, rng: Generator) -> Array:
    noise, design = rng.standard_normal((2, size, 1))
    return np.asarray((noise + np.sqrt(2) * _BIAS * design) / (1 + LAMBDAS))


def lasso_path(data: Estimates, lambdas: Array = LAMBDAS) -> Array:
    """The lasso of a mean that is 1. Its target has a knot at λ = 2."""
    return soft(1 + data.values[:, None], lambdas / 2)


def lasso_target(lambdas: Array = LAMBDAS) -> Array:
    return soft(1.0, lambdas / 2)
