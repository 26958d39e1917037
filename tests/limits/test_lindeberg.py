"""The bound on a score's third moment, against the moment itself."""

import numpy as np
import pytest
from scipy import stats

from rootn import designs
from rootn.estimators import L1, Contrast, Huber, Logistic, Poisson, Squared
from rootn.limits.law import estimator_of

SQUARES = Contrast.from_function(lambda row, phi: (row[1] - row[0] @ phi) ** 2, start=[0, 0])


@pytest.mark.parametrize("n", [100, 25_000])
@pytest.mark.parametrize(
    ("design", "loss"),
    [
        (designs.linear([1, 0, -2, 0, 0.5, 0], correlation=0.9), Huber()),
        (designs.linear([1, 0], noise=stats.t(5), atoms=8), Squared()),
        (designs.linear([1, 0], noise=stats.expon()), SQUARES),
        (designs.glm([1, 0], loss=Logistic(), intercept=-3), Logistic()),
        (designs.glm([0.7, 0], loss=Poisson()), Poisson()),
    ],
    ids=str,
)
def test_it_is_above_the_moment_in_every_direction_and_within_thrice_it(design, loss, n):
    population, _ = estimator_of(design, loss, L1(), False, None)
    target, covariance = population.target, population.score_covariance
    rng = np.random.default_rng(0)
    (X,), (y,) = population.design.draw(1, 200_000, rng)
    whitened = population.contrast.scores(X, y, target) @ np.linalg.inv(
        np.linalg.cholesky(covariance).T
    )
    directions = rng.standard_normal((len(target), 24))
    z = np.abs(whitened @ (directions / np.linalg.norm(directions, axis=0)))
    moment = np.mean(z**2 * np.minimum(z / n**0.5, 1), axis=0).max()
    assert moment <= population.mean.lindeberg(target, covariance, n) <= 3 * moment


def test_a_tail_beyond_the_quadrature_counts_in_full():
    noise, n = stats.t(2.02), 10**10
    population, _ = estimator_of(designs.location(1, noise=noise), Squared(), L1(), False, None)
    # E[T²; |T| > c] is about 2c²·P(T > c)·ν/(ν − 2), and the variance is ν/(ν − 2).
    edge = (n * noise.var()) ** 0.5
    beyond = 2 * edge**2 * noise.sf(edge)
    found = population.mean.lindeberg(population.target, population.score_covariance, n)
    assert 0.5 < beyond <= found <= 1.05 * beyond
