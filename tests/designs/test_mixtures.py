"""A mixture of normals is the law that it stands for, to rounding."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

from rootn.designs.mixtures import NormalMixture
from rootn.designs.noise import Noise


@pytest.mark.parametrize(
    "law",
    [
        *(stats.t(df, 1, 3) for df in (1, 1.5, 2.2, 5, 30, 1000, 1e6)),
        *(stats.laplace(-2, 0.1), stats.norm(4, 2)),
    ],
)
def test_it_has_the_laws_distribution_function(law):
    mixture, x = NormalMixture.of(Noise(law).recipe), law.ppf(np.geomspace(1e-14, 0.5, 200))
    normals = stats.norm.cdf(x[:, None], mixture.mean, np.sqrt(mixture.variances))
    np.testing.assert_allclose(normals @ mixture.shares, law.cdf(x), 1e-12, 2e-16)


@pytest.mark.parametrize("law", [stats.t(0.5), stats.t(np.inf), stats.logistic(), stats.expon()])
def test_other_laws_have_none(law):
    assert NormalMixture.of(Noise(law).recipe) is None


@pytest.mark.parametrize("n", [10**4, 10**12])
def test_long_sums_have_their_moments(n):
    law = stats.t(9, 2, 3)
    sums, squares = Noise(law).sums_and_squares(n, 20_000, np.random.default_rng(0))
    mean, square, fourth = map(law.moment, (1, 2, 4))
    for total, centre, variance in (sums, mean, law.var()), (squares, square, fourth - square**2):
        assert stats.kstest((total - n * centre) / (n * variance) ** 0.5, "norm").pvalue > 1e-6


def test_many_sums_take_no_more_memory_for_having_many_variances():
    noise, counts = Noise(stats.t(2.5, 100)), np.arange(60_000.0).reshape(200, 300) % 3
    tracemalloc.start()
    sums = noise.sums(counts, np.random.default_rng(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * counts.nbytes
    assert np.mean(np.abs(sums - 100 * counts) < 50) > 0.99
