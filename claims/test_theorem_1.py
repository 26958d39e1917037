"""Theorem 1: the lasso path is consistent, locally uniformly in t."""

import numpy as np
import pytest
from scipy.special import polygamma

import rootn
from rootn import Evidence, Fitted, Interval, strategies
from rootn.claims.models import location
from rootn.claims.models.location import BATCH, FREE, ROWS, Array, Estimates, itself
from rootn.claims.models.pinned import LINEAR, ORTHOGONAL
from rootn.claims.paper import claim, counter_model
from rootn.designs import Design
from rootn.estimators import L1, Squared, fit_path

SMALL = (20, 200, 2000)


def kkt_bound(fitted: Fitted, share: float = 1.0) -> Array:
    noise = np.linalg.norm(fitted.gradient, axis=1)[:, None] / 2
    penalty = share * fitted.lambdas * np.sqrt(fitted.gram.shape[1]) / 2
    least = np.maximum(np.linalg.eigvalsh(fitted.gram)[:, :1], 1e-200)
    return np.asarray((noise + penalty) / least)


@pytest.mark.parametrize("a", [0.25, 0.5, 1])
@claim(
    title="Uniform consistency, by the a in λₙ = n⁻ᵃ",
    about="Theorem 1",
    designs=strategies.linear_designs(),
    pinned=LINEAR,
)
def test_consistency(design: Design, a: float) -> Evidence:
    r"""With $\lambda_n = n^{-a}$, $\sup_{t \le L} |\hat\beta_n(t) - \beta| \to 0$
    in probability."""
    return rootn.check_path_consistency(
        design, loss=Squared(), penalty=L1(), weight=lambda n: n**-a
    )


@pytest.mark.parametrize("a", [0.25, 0.5, 1])
@claim(
    title="A bound on the error in every sample, by exponent a",
    about="Theorem 1",
    designs=strategies.linear_designs(),
    pinned=LINEAR,
)
def test_sure_bound(design: Design, a: float) -> Evidence:
    r"""With $\lambda_n = n^{-a}$, on every fit $\|\hat\beta_n(t) - \beta\|$ is at most
    $(\|X'\varepsilon/n\| + t\lambda_n\sqrt p/2) / \lambda_{\min}(C_n)$."""
    return rootn.check_path_bound(
        design, loss=Squared(), penalty=L1(), weight=lambda n: n**-a, bound=kkt_bound, n=SMALL
    )


@pytest.mark.parametrize("a", [0.25, 0.5, 1])
@claim(title="The rate, by exponent a", about="Theorem 1", pinned=[rootn.designs.linear([10, 0])])
def test_rate(design: Design, a: float) -> Evidence:
    r"""With $\lambda_n = n^{-a}$, the lasso path's sup error on $[0, L]$ is of exact order
    $n^{-1/2} + L\lambda_n$."""
    return rootn.check_path_rate(
        design, loss=Squared(), penalty=L1(), weight=lambda n: n**-a, rate=min(a, 0.5)
    )


@counter_model(
    title="A bound that is 1% smaller", about="Theorem 1", pinned=[rootn.designs.linear([3])]
)
def test_sure_bound_is_tight(design: Design) -> Evidence:
    r"""On every fit, $\|\hat\beta_n(t) - \beta\|$ is at most
    $(\|X'\varepsilon/n\| + 0.99\,t\lambda_n\sqrt p/2) / \lambda_{\min}(C_n)$.

    Instead: The bound holds with 1 in place of 0.99, and is attained."""
    return rootn.check_path_bound(
        design, loss=Squared(), penalty=L1(), bound=lambda f: kkt_bound(f, 0.99), n=SMALL
    )


@claim(
    title="The path is Lipschitz",
    about="Theorem 1",
    designs=strategies.linear_designs(atoms=[None]),
    pinned=[ORTHOGONAL],
)
def test_lipschitz_path(design: Design) -> Evidence:
    r"""The path moves by at most $\sqrt p / (2\lambda_{\min}(C_n))$ for each unit of $\lambda$."""
    X, y = design.sample(50, rootn.rng())
    lambdas = np.linspace(0, 2 * np.abs(X.T @ y).max() / len(y), 200)
    coef = fit_path(X, y, loss=Squared(), penalty=L1(), lambdas=lambdas).coef
    speeds = np.linalg.norm(np.diff(coef, axis=0), axis=1) / np.diff(lambdas)
    bound = np.sqrt(X.shape[1]) / (2 * np.linalg.eigvalsh(X.T @ X / len(y))[0])
    return rootn.check_inequality(speeds, bound)


@claim(title="Consistency under infinite variance", about="Theorem 1")
def test_infinite_variance_is_still_consistent() -> Evidence:
    """The mean is consistent under $t$ noise with 1.5 degrees of freedom, which has no variance."""
    return rootn.check_consistency(itself, location.heavy_means, 0, n=ROWS, batch=BATCH)


@counter_model(title="Without a definite limit of the Gram matrix", about="Theorem 1")
def test_without_a_definite_limit_of_the_gram_matrix() -> Evidence:
    r"""With $x_k = 1/k$, so that $C_n \to 0$, least squares is consistent.

    Instead: The estimate keeps a variance of $6/\pi^2$."""

    def estimates(n: int, rng: np.random.Generator, size: int) -> Estimates:
        return Estimates(n, rng.standard_normal(size) / np.sqrt(np.pi**2 / 6 - polygamma(1, n + 1)))

    return rootn.check_consistency(itself, estimates, 0, n=FREE, batch=BATCH)


@counter_model(
    title="Consistency under a weight that does not vanish",
    about=("Theorem 1", "Theorem 4", "Remark 2"),
    pinned=[ORTHOGONAL],
)
def test_without_a_vanishing_weight(design: Design) -> Evidence:
    r"""With $\lambda_n = 1$, the lasso path is consistent.

    Instead: It tends to $\beta$ shrunk by $t/2$."""
    return rootn.check_path_consistency(
        design, loss=Squared(), penalty=L1(), t=Interval(0, 0.5), weight=lambda n: 1.0
    )


@counter_model(title="Without noise that has a mean", about="Theorem 1")
def test_without_centred_noise() -> Evidence:
    """Under Cauchy noise, the sample mean is consistent.

    Instead: It has the law of a single observation, whatever $n$ is."""
    return rootn.check_consistency(itself, location.cauchy_means, 0, n=(10, 100, 1000), batch=BATCH)
