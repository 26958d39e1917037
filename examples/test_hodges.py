"""Hodges' estimator is as good as the mean at every θ, better at 0, and far worse nearby.

The sample mean is drawn directly, many at a time, so n costs nothing.
"""

import numpy as np
from scipy import stats

import rootn

FREE = {"n": (1e4, 1e6, 1e8), "batch": 4096}


def means(theta):
    return lambda n, rng, size: (n, theta(n) + rng.standard_normal(size) / np.sqrt(n))


def hodges(data):
    n, mean = data
    return np.where(np.abs(mean) < n**-0.25, 0.0, mean)


@rootn.claim()
def test_normal_away_from_zero():
    """At θ = 1, √n(θ̂ − θ) tends to N(0, 1)."""
    return rootn.check_limit(hodges, means(lambda n: 1), 1, limit=stats.norm, **FREE)


@rootn.claim()
def test_exact_at_zero():
    """At θ = 0 the estimate is exactly right, with a probability that tends to 1."""
    return rootn.check_probability(lambda data: hodges(data) == 0, means(lambda n: 0), 1, **FREE)


@rootn.claim(expect="fails")
def test_root_n_uniformly():
    """Along θ = n^-¼ / 2 the estimate is 0, so √n times its error grows without bound."""

    def theta(n):
        return n**-0.25 / 2

    return rootn.check_rate(hodges, means(theta), theta, rate=0.5, at_least=True, **FREE)
