"""Theorem 3 asks only that the contrast process converge, so Theorem 2 extends to dependent rows.

The limit keeps its form, and W takes the score's long-run covariance.
"""

import numpy as np
from scipy import stats

import rootn
from rootn import Evidence, claim, designs, strategies
from rootn.claims.models.location import Array
from rootn.designs import Clusters, Design, Serial
from rootn.estimators import L1, Squared

ABOUT = "Beyond the paper: dependent rows"
KINDS = Serial(0.5), Clusters(5, 0.5)
PAIRS = [
    designs.linear([2, 0], correlation=0.3, dependence=KINDS[0]),
    designs.linear([2, 0], correlation=0.3, noise=stats.expon(-1), dependence=KINDS[1]),
]
DRAWN_PAIRS = strategies.linear_designs(
    beta=strategies.coefficients([2], [3.0, 1.0]),
    correlations=(0.0, 0.3, -0.5),
    dependence=strategies.dependences(serial=(-0.5, 0.3, 0.6), within=(0.3, 0.6), sizes=(2, 5)),
)
#: One null column, with normal noise of variance 1.
NULLS = [designs.linear([0], dependence=kind) for kind in KINDS]
DRAWN_NULLS = strategies.dependences(serial=(-0.5, 0.6), within=(0.7, 0.9), sizes=(2, 3)).map(
    lambda kind: designs.linear([0], dependence=kind)
)


def long_run_variance(design: Design) -> float:
    """That of x·ε, whose correlations are the squares of the column's."""
    kind = design.recipe["dependence"]
    square: float = kind["correlation"] ** 2
    return 1 + (kind["size"] - 1) * square if "size" in kind else (1 + square) / (1 - square)


def zero_as_if(design: Design, variance: float) -> Evidence:
    """On plain rows, so that it rests on no limit law of rootn's."""

    def slopes(n: int, rng: np.random.Generator, size: int) -> Array:
        X, y = design.draw(size, n, rng)
        return np.asarray(2 * np.vecdot(X[..., 0], y) / np.sqrt(n))

    # The lasso is 0 just when the slope of √n times the mean loss, at 0, is within t.
    chance = 2 * stats.norm.cdf(1 / np.sqrt(variance)) - 1
    return rootn.check_probability(
        lambda slope: np.abs(slope) <= 2,
        slopes,
        chance,
        tolerance=0.03,
        n=(60, 120, 480),
        batch=256,
    )


@claim(
    title="The limit with the long-run covariance",
    about=ABOUT,
    designs=DRAWN_PAIRS,
    draws=1,
    pinned=PAIRS,
)
def test_limit_with_the_long_run_covariance(design: Design) -> Evidence:
    r"""On serial or clustered rows, the lasso path has the limit of Theorem 2, where $U$ is normal
    with the long-run covariance $\sum_k E\,\varepsilon_0\varepsilon_k\,x_0x_k'$."""
    return rootn.check_path_limit(design, loss=Squared(), penalty=L1())


@claim(title="The limit with one row's covariance", about=ABOUT, pinned=PAIRS[:1], expect="fails")
def test_limit_with_one_rows_covariance(design: Design) -> Evidence:
    r"""On dependent rows, the lasso path has the limit in which $U \sim N(0, \sigma^2 C)$.

    Instead: $U$ has the score's long-run covariance."""
    law = rootn.limit_law(design, loss=Squared(), penalty=L1())
    limit = law.replace(score_covariance=2 * law.hessian)
    return rootn.check_path_limit(design, loss=Squared(), penalty=L1(), limit=limit)


@claim(
    title="The chance of a zero under dependence",
    about=ABOUT,
    designs=DRAWN_NULLS,
    draws=1,
    pinned=NULLS,
)
def test_chance_of_zero_with_the_long_run_variance(design: Design) -> Evidence:
    r"""At $t = 2$ the lasso drops a lone null with probability $2\Phi(V^{-1/2}) - 1$, where $V$ is
    $(1 + \rho^2)/(1 - \rho^2)$ for serial rows, and $1 + (m - 1)\rho^2$ for clusters of $m$."""
    return zero_as_if(design, long_run_variance(design))


@claim(
    title="The chance of a zero with one row's variance",
    about=ABOUT,
    designs=DRAWN_NULLS,
    draws=1,
    pinned=NULLS,
    expect="fails",
)
def test_chance_of_zero_with_one_rows_variance(design: Design) -> Evidence:
    r"""On dependent rows, the lasso at $t = 2$ drops a lone null with the probability
    $2\Phi(1) - 1$ that it has on independent ones.

    Instead: The score's long-run variance sets that probability."""
    return zero_as_if(design, 1)
