"""Propositions 1 and 2 and Theorem 7, where the target β(t) moves. Each t is on a grid."""

from typing import Any

import numpy as np
import pytest
from scipy import stats

import rootn
from rootn import Evidence, strategies
from rootn.claims.models import contrasts, location, moving
from rootn.claims.models.location import BATCH, FREE, ROWS, Array, Estimates, itself
from rootn.claims.paper import claim, counter_model
from rootn.designs import Design
from rootn.estimators import L1, Squared

ANY_N: dict[str, Any] = {"n": FREE, "batch": BATCH}
#: The estimator, its sampler, its target and the ladder.
MODELS: dict[str, tuple[Any, Any, Array, dict[str, Any]]] = {
    "quantiles": (itself, moving.sample_quantiles, moving.QUANTILES, ANY_N),
    "expectiles": (moving.sample_expectiles, moving.normal_sample, moving.EXPECTILES, {"n": ROWS}),
    "ridge": (moving.ridge_path, moving.products, moving.RIDGE_TARGET, ANY_N),
    "lasso": (moving.lasso_path, location.normal_means, moving.lasso_target(), ANY_N),
    "regression quantiles": (
        moving.regression_quantiles,
        moving.REGRESSION.sample,
        moving.REGRESSION_QUANTILES,
        {"n": (60, 240, 960)},
    ),
}
#: Rows keep n low, where a remainder of a few percent still shows.
ON_ROWS = {"tolerance": 0.125}
LIMITS: dict[str, dict[str, Any]] = {
    "quantiles": {"limit": moving.quantile_limit},
    "regression quantiles": {"limit": moving.regression_quantile_limit, **ON_ROWS},
    "expectiles": {
        "limit": moving.expectile_limit,
        "influence": moving.expectile_influence,
        **ON_ROWS,
    },
    # Its limit is so thin in some directions that the remainder still shows there at n = 1e8.
    "ridge": {
        "limit": moving.ridge_limit,
        "influence": moving.ridge_influence,
        "n": (1e8, 1e10, 1e12),
    },
}


@pytest.mark.parametrize("model", MODELS)
@claim(title="Uniform consistency", about="Proposition 1")
def test_consistency(model: str) -> Evidence:
    r"""$\sup_t |\hat\beta_n(t) - \beta(t)| \to 0$, over levels in $[0.1, 0.9]$ or over fixed
    weights $\lambda$ in $[0, 4]$."""
    estimator, sample, target, options = MODELS[model]
    return rootn.check_consistency(estimator, sample, target, **options)


@pytest.mark.parametrize("model", MODELS)
@claim(title="The √n rate", about=("Proposition 2", "Remark 9"))
def test_rate(model: str) -> Evidence:
    r"""$\sup_t |\hat\beta_n(t) - \beta(t)|$ is of exact order $n^{-1/2}$, even where the lasso's
    target has a knot."""
    estimator, sample, target, options = MODELS[model]
    return rootn.check_rate(estimator, sample, target, **options)


@pytest.mark.parametrize("model", LIMITS)
@claim(title="The Gaussian limit process", about=("Theorem 7", "Theorem 3", "Remark 9"))
def test_limit(model: str) -> Evidence:
    r"""$\sqrt n(\hat\beta_n - \beta)$ converges to the Gaussian process that minimises
    $G(v, t) + v'\Gamma(t)v$, where $\Gamma(t)$ is half the Hessian."""
    estimator, sample, target, options = MODELS[model]
    return rootn.check_limit(estimator, sample, target, **options | LIMITS[model])


@claim(title="Ridge is its own linear term", about="Theorem 7")
def test_ridge_has_no_remainder() -> Evidence:
    r"""For ridge, $\sqrt n$ times the distance of $\hat\beta_n - \beta$ from the mean influence
    tends to 0 at every $\lambda$, and ends under 0.001."""

    def remainders(n: int, rng: np.random.Generator, size: int) -> Estimates:
        data = moving.products(n, rng, size)
        error = moving.ridge_path(data) - moving.RIDGE_TARGET
        return Estimates(n, np.sqrt(n) * (error - moving.ridge_influence(data)[:, 0]))

    return rootn.check_consistency(itself, remainders, 0 * moving.LAMBDAS, tolerance=1e-3, **ANY_N)


def lasso_limit_near(weight: float) -> Evidence:
    """On λ within 2/√n of `weight`. A limit in sup norm must hold along such moving points."""
    offsets = np.array([-2, -1, 1, 2])

    def lambdas(n: int) -> Array:
        return np.asarray(weight + offsets / np.sqrt(n))

    alive = weight + 1e-9 * offsets < 2
    return rootn.check_limit(
        lambda data: moving.lasso_path(data, lambdas(data.n)),
        location.normal_means,
        lambda n: moving.lasso_target(lambdas(n)),
        limit=lambda size, rng: rng.standard_normal((size, 1)) * alive,
        **ANY_N,
    )


@counter_model(title="Without smooth curvature (35): the lasso at its knot", about="Theorem 7")
def test_lasso_across_its_knot() -> Evidence:
    r"""At fixed $\lambda$, the lasso converges to its pointwise limit $Z\,1\{\lambda < 2|\beta|\}$
    uniformly near the knot $\lambda = 2|\beta|$.

    Instead: That limit jumps at the knot, and the path does not. Proposition 2 holds there, and
    Theorem 7 does not."""
    return lasso_limit_near(2.0)


@claim(title="The lasso away from its knot", about="Theorem 7")
def test_lasso_away_from_its_knot() -> Evidence:
    r"""At fixed $\lambda$, the lasso converges to its pointwise limit $Z\,1\{\lambda < 2|\beta|\}$
    uniformly near a $\lambda$ other than the knot $2|\beta|$."""
    return lasso_limit_near(1.0)


@counter_model(title="Ridge on a design that settles slowly", about="Theorem 7")
def test_ridge_on_a_slowly_settling_design() -> Evidence:
    r"""At fixed $\lambda$, ridge has the $\sqrt n$ rate if $C_n = 1 + n^{-1/4}$.

    Instead: Its bias is of order $n^{-1/4}$, so $C_n \to C$ is not enough."""

    def products(n: int, rng: np.random.Generator, size: int) -> moving.Products:
        xx = np.full((size, 1), 1 + n**-0.25)
        return moving.Products(xx, moving.SLOPE * xx + rng.normal(0, np.sqrt(xx / n)))

    target = moving.RIDGE_TARGET
    return rootn.check_rate(moving.ridge_path, products, target, at_least=True, **ANY_N)


@claim(
    title="A bound on the excess contrast, in every sample",
    about=("Proposition 1", "Theorem 4"),
    designs=strategies.linear_designs(beta=strategies.coefficients(p=[1]), noises=["gaussian"]),
    draws=5,
)
def test_sure_inequality(design: Design) -> Evidence:
    r"""On any compact set, the minimiser's excess in the limit contrast is at most
    $\sup(\Lambda - \Lambda_n)_+ + |\Lambda_n - \Lambda|(\beta)$. Here it is the lasso's."""
    law = rootn.limit_law(design, loss=Squared(), penalty=L1())
    (X, y), v = design.sample(30, rootn.rng()), law.target + law.sd * np.linspace(-2, 2, 401)
    curvature = law.hessian[0, 0] / 2
    limit = curvature * ((v - law.target) ** 2 + law.sd**2)
    penalty = np.linspace(0, law.reach(4), 9)[:, None] * np.abs(v) / np.sqrt(len(y))
    contrast = np.mean((y[:, None] - X * v) ** 2, axis=0) + penalty
    bound = np.maximum(limit - contrast, 0).max(axis=1) + np.abs(contrast - limit)[:, 200]
    return rootn.check_inequality(limit[contrast.argmin(axis=1)] - limit[200], bound)


@counter_model(title="Without convergence at the target (ii)", about="Proposition 1")
def test_without_convergence_at_the_target() -> Evidence:
    r"""The argmin of $v^2 + 2 \cdot 1\{|v| < 1\}$, which is never below $v^2$, tends to the argmin
    0 of $v^2$.

    Instead: It stays at $\pm 1$."""
    return contrasts.argmins_converge(contrasts.raised)


@counter_model(title="Without a small slack (27)", about="Proposition 2")
def test_without_a_small_slack() -> Evidence:
    r"""The error of $\bar y + n^{-1/4}$, as an estimate of the mean, is $O_P(n^{-1/2})$.

    Instead: It is consistent, with an error of order $n^{-1/4}$."""
    return rootn.check_rate(
        location.shifted(0.25), location.normal_means, 0, at_least=True, **ANY_N
    )


@counter_model(title="Without a small remainder (36)", about="Theorem 7")
def test_without_a_small_remainder() -> Evidence:
    r"""With the remainder $R_n = n^{-1/2}\operatorname{sgn}(v - \beta)$, which meets (31) but not
    (36), the fitted mean has the limit $N(0, 1)$.

    Instead: Its limit is $N(-\frac12, 1)$."""

    def fit(data: Estimates) -> Array:
        return np.asarray(data.values - 0.5 / np.sqrt(data.n))

    return rootn.check_limit(fit, location.normal_means, 0, limit=stats.norm, **ANY_N)


@counter_model(title="Without curvature bounded below (34)", about=("Theorem 7", "Proposition 2"))
def test_without_curvature_bounded_below() -> Evidence:
    r"""Normal quantiles have the $\sqrt n$ rate uniformly over all levels $\tau$ in $(0, 1)$.

    Instead: At $\tau = 1/n$ the error falls only like $1/\sqrt{\log n}$."""

    def minima(n: int, rng: np.random.Generator, size: int) -> Estimates:
        return Estimates(n, stats.norm.ppf(rng.beta(1, n, size)))

    return rootn.check_rate(itself, minima, lambda n: stats.norm.ppf(1 / n), at_least=True, **ANY_N)
