"""The maximum of a uniform sample on (0, θ): rate n, and an exponential limit."""

import numpy as np
from scipy import stats

import rootn

THETA = 3.0


def uniform(n, rng):
    return rng.uniform(0, THETA, n)


@rootn.claim()
def test_rate_n():
    """The error is of order 1/n."""
    return rootn.check_rate(np.max, uniform, THETA, rate=1)


@rootn.claim(expect="fails")
def test_rate_root_n():
    """It is not of order 1/√n."""
    return rootn.check_rate(np.max, uniform, THETA, rate=0.5)


@rootn.claim()
def test_exponential_limit():
    """n(θ − max) tends to an exponential law with mean θ."""
    limit = stats.expon(scale=THETA)
    return rootn.check_limit(lambda y: -y.max(), uniform, -THETA, limit=limit, rate=1)
