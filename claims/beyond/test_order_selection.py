"""The paper closes by naming AIC for time series, and Mallows' Cp. It states no result for them."""

from functools import partial

import numpy as np
from scipy import stats

import rootn
from rootn import Evidence, claim, designs, strategies
from rootn.claims.models.location import Array
from rootn.designs import Design
from rootn.estimators import L0, Squared

ABOUT = "Beyond the paper: AIC and Cp"
ONE_SPARE, THREE_SPARE = (designs.autoregression([0.5] + [0] * spare) for spare in (1, 3))
SERIES = strategies.autoregressions(
    orders=(1, 2), spare=(2, 1), partial_correlations=(0.5, -0.5), noises=("gaussian", "signs")
)
ONE_NULL = designs.linear([1, 0, -2], correlation=0.6, noise=stats.norm(scale=3))
REGRESSIONS = strategies.linear_designs(
    beta=strategies.coefficients(zeros=1).filter(lambda beta: beta.count(0) == 1),
    noises=("gaussian", "signs", "lopsided"),
)


def chance_of_true_order(spare: int, cost: float = 2) -> float:
    """That a random walk with steps χ²₁ − cost stays below 0, by Spitzer's recursion."""
    q = [1.0]
    for m in range(1, spare + 1):
        q.append(sum(stats.chi2.cdf(cost * i, i) * q[m - i] for i in range(1, m + 1)) / m)
    return q[-1]


def aic_orders(design: Design, n: int, rng: np.random.Generator, size: int) -> Array:
    """The order, from 0 up, with the least n·log RSS + 2k."""
    rows = np.dstack(design.draw(size, n, rng))
    # The last row of the Cholesky factor has what each lag in turn takes off the sum of squares.
    squares = np.linalg.cholesky(rows.mT @ rows)[:, -1] ** 2
    residual = np.cumsum(squares[:, ::-1], axis=1)[:, ::-1]
    return np.asarray(np.argmin(n * np.log(residual) + 2 * np.arange(rows.shape[2]), axis=1))


def picks_true_order(design: Design, cost: float) -> Evidence:
    order = len(np.trim_zeros(design.recipe["beta"], "b"))
    return rootn.check_probability(
        lambda orders: orders == order,
        partial(aic_orders, design),
        chance_of_true_order(len(design.recipe["beta"]) - order, cost),
        tolerance=0.025,
        n=(100, 200, 800),
        batch=256,
    )


def cp_keeps_the_null(design: Design, probability: float) -> Evidence:
    """RSS + 2σ²k is squared loss with the L0 penalty at t = 2σ², where Σ = 2σ²Γ."""
    law = rootn.limit_law(design, loss=Squared(), penalty=L0())
    return rootn.check_path_probability(
        design,
        loss=Squared(),
        penalty=L0(),
        t=[law.score_covariance[0, 0] / law.hessian[0, 0]],
        event=lambda u: np.any(u[:, 0, law.nulls] != 0, axis=1),
        probability=probability,
    )


@claim(
    title="AIC for an autoregression",
    about=ABOUT,
    designs=SERIES,
    draws=1,
    pinned=[ONE_SPARE, THREE_SPARE],
)
def test_aic_for_an_autoregression(design: Design) -> Evidence:
    r"""Among nested orders with $m$ to spare, AIC picks the true one with probability
    $q_m = \frac1m \sum_{i \le m} P(\chi^2_i \le 2i)\,q_{m - i}$: 0.8427, 0.7874, 0.7602, …"""
    return picks_true_order(design, 2)


@claim(
    title="AIC for an autoregression, with the whole Hessian",
    about=ABOUT,
    designs=SERIES,
    draws=1,
    pinned=[ONE_SPARE],
    expect="fails",
)
def test_aic_for_an_autoregression_with_the_whole_hessian(design: Design) -> Evidence:
    r"""AIC picks the true order as often as (20) with no factor $\frac12$ would have it, which is
    as if each lag cost 4.

    Instead: Each lag costs 2, and AIC picks the true order less often."""
    return picks_true_order(design, 4)


@claim(title="The ℓ⁰ limit for an autoregression", about=ABOUT, pinned=[ONE_SPARE])
def test_l0_limit_for_an_autoregression(design: Design) -> Evidence:
    r"""At the weight of AIC and $C_p$, the $\ell^0$ fit of an autoregression has the limit of
    Section 5.3. The score is a martingale, so $\Sigma$ is one row's."""
    law = rootn.limit_law(design, loss=Squared(), penalty=L0())
    limit = law.replace(score_covariance=2 * law.hessian)
    return rootn.check_path_limit(design, loss=Squared(), penalty=L0(), t=[2], limit=limit)


@claim(
    title="Mallows' Cp keeps a null", about=ABOUT, designs=REGRESSIONS, draws=3, pinned=[ONE_NULL]
)
def test_cp_keeps_a_null(design: Design) -> Evidence:
    r"""Mallows' $C_p$ keeps a lone null column with probability $P(\chi^2_1 > 2) = 0.1573$."""
    return cp_keeps_the_null(design, stats.chi2.sf(2, 1))


@claim(
    title="Mallows' Cp, with the whole Hessian",
    about=ABOUT,
    designs=REGRESSIONS,
    draws=3,
    pinned=[ONE_NULL],
    expect="fails",
)
def test_cp_keeps_a_null_with_the_whole_hessian(design: Design) -> Evidence:
    r"""Mallows' $C_p$ keeps a lone null column with probability $P(\chi^2_1 > 4) = 0.0455$, as (20)
    with no factor $\frac12$ would have it.

    Instead: It does so with probability $P(\chi^2_1 > 2) = 0.1573$."""
    return cp_keeps_the_null(design, stats.chi2.sf(4, 1))
