"""Sections 5.1 and 5.2: the L1-penalised GLM, and penalised least absolute deviations."""

import numpy as np
import pytest
from scipy import stats

import rootn
from rootn import Evidence, Interval, designs
from rootn.claims.models.location import BATCH, ROWS, Array
from rootn.claims.models.pinned import LOGISTIC, MEDIAN, ORTHOGONAL, OVERDISPERSED, POISSON, SIGNS
from rootn.claims.paper import as_printed, claim, corrected, counter_model
from rootn.designs import Design
from rootn.estimators import L1, Absolute, Logistic, Penalty, Poisson, Ridge, Squared, fit_path

l1_and_l2 = pytest.mark.parametrize("penalty", [L1(), Ridge()], ids=["l1", "l2"])
DENSITY = stats.norm.pdf(0)


def glm_limit(design: Design, t_factor: float) -> Evidence:
    """The limit (5) at a multiple of t, halved: −U'v + ½v'Cv + (t_factor/2)·tJ∞, U ~ N(0, C)."""
    law = rootn.limit_law(design, loss=Logistic(), penalty=L1())
    halved = law.replace(score_covariance=law.hessian, penalty_scale=t_factor / 2)
    return rootn.check_path_limit(design, loss=Logistic(), penalty=L1(), limit=halved)


@as_printed(about=("Section 5.1", "E2"), pinned=[LOGISTIC])
def test_glm_has_the_lasso_limit_at_t(design: Design) -> Evidence:
    r"""Not so: the likelihood expands to $-U'v + \frac12 v'Cv$, which is half of (5)'s contrast."""
    return glm_limit(design, 1)


@corrected(about=("Section 5.1", "E2"), pinned=[LOGISTIC])
def test_glm_has_the_lasso_limit_at_2t(design: Design) -> Evidence:
    r"""The $\ell^1$-penalised GLM has the limit (5) at $2t$."""
    return glm_limit(design, 2)


@claim(about="Section 5.1", pinned=[POISSON])
def test_glm_law(design: Design) -> Evidence:
    """Its marginals, atoms and path functionals have the limit's laws, with no coupling."""
    return rootn.check_path_law(design, loss=Poisson(), penalty=L1())


@claim(about="Section 5.1", pinned=[designs.glm([0], loss=Logistic(), atoms=[[1]])])
def test_glm_atom_at_zero(design: Design) -> Evidence:
    r"""A null coordinate with information $c$ is 0 with probability $2\Phi(t/\sqrt c) - 1$."""
    return rootn.check_path_probability(
        design,
        loss=Logistic(),
        penalty=L1(),
        t=[0.5],
        event=lambda u: u[:, 0, 0] == 0,
        probability=2 * stats.norm.cdf(1) - 1,
    )


@counter_model(about="Section 5.1", pinned=[OVERDISPERSED])
def test_glm_under_overdispersion(design: Design) -> Evidence:
    """If the counts vary more than Poisson's, the score's covariance is not the information."""
    law = rootn.limit_law(design, loss=Poisson(), penalty=L1())
    limit = law.replace(score_covariance=law.hessian)
    return rootn.check_path_limit(design, loss=Poisson(), penalty=L1(), limit=limit)


def lad_limit(design: Design, penalty: Penalty, curvature: float) -> Evidence:
    """The argmin of W'v + curvature·v'Qv + tJ∞, where Q = I and W ~ N(0, Q)."""
    limit = rootn.limit_law(design, loss=Absolute(), penalty=penalty).replace(
        hessian=2 * curvature * np.eye(2), score_covariance=np.eye(2)
    )
    return rootn.check_path_limit(design, loss=Absolute(), penalty=penalty, limit=limit)


@l1_and_l2
@as_printed(about=("Section 5.2", "Theorem 6", "E1"), pinned=[MEDIAN])
def test_lad_limit_with_the_whole_hessian(design: Design, penalty: Penalty) -> Evidence:
    r"""Not so: (20) has $v'\Gamma v$ with $\Gamma = 2f(0)Q$, which halves the limit."""
    return lad_limit(design, penalty, 2 * DENSITY)


@l1_and_l2
@corrected(about=("Section 5.2", "Theorem 6", "E1"), pinned=[MEDIAN])
def test_lad_limit_with_half_the_hessian(design: Design, penalty: Penalty) -> Evidence:
    r"""The limit minimises $W'v + f(0)\,v'Qv + tJ_\infty(v)$, where $W \sim N(0, Q)$."""
    return lad_limit(design, penalty, DENSITY)


@pytest.mark.parametrize("noise", ["norm", "cauchy"])
@claim(about="Section 5.2")
def test_lad_atom_at_zero(noise: str) -> Evidence:
    r"""Whatever the noise, a null coordinate is 0 with probability $2\Phi(t/\sqrt q) - 1$."""
    return rootn.check_path_probability(
        designs.location(0, noise=getattr(stats, noise)),
        loss=Absolute(),
        penalty=L1(),
        t=[1],
        event=lambda u: u[:, 0, 0] == 0,
        probability=2 * stats.norm.cdf(1) - 1,
        n=(401, 4001, 40_001),
    )


@as_printed(about=("Section 5.2", "E12"), pinned=[designs.linear([1, 0], atoms=SIGNS)])
def test_lad_has_the_lasso_limit(design: Design) -> Evidence:
    r"""Only in form: the loss sets $\sigma = 1/(2f(0))$, and turns $t$ into $t/f(0)$."""
    lasso = rootn.limit_law(ORTHOGONAL, loss=Squared(), penalty=L1())
    return rootn.check_path_law(
        design, loss=Absolute(), penalty=L1(), limit=lasso, t=Interval(0, 2), n=(1e3, 1e4, 1e5)
    )


@corrected(about=("Section 5.2", "E12"), pinned=[designs.linear([1, 0], atoms=SIGNS)])
def test_lad_has_the_lasso_limit_rescaled(design: Design) -> Evidence:
    r"""It is the lasso's limit for $\sigma = 1/(2f(0))$, at $t/f(0)$."""
    noisy = designs.linear([1, 0], noise=stats.norm(0, 1 / (2 * DENSITY)))
    lasso = rootn.limit_law(noisy, loss=Squared(), penalty=L1()).replace(penalty_scale=1 / DENSITY)
    return rootn.check_path_limit(design, loss=Absolute(), penalty=L1(), limit=lasso)


def median_slope(data: tuple[Array, Array]) -> Array:
    return fit_path(*data, loss=Absolute(), penalty=None, lambdas=[0]).coef.ravel()


@counter_model(about="Section 5.2", pinned=[designs.location(noise=stats.expon(-1))])
def test_lad_without_a_zero_median(design: Design) -> Evidence:
    r"""If the noise has mean 0 and another median, the fit does not tend to $\beta$."""
    return rootn.check_consistency(median_slope, design.sample, 0)


@counter_model(about="Section 5.2")
def test_lad_without_independent_noise() -> Evidence:
    r"""If the noise's scale is $x$, which is 1 or 4, the Hessian is not $2f(0)Q$."""
    x = np.array([1.0, 4.0])

    def sample(n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        column = rng.choice(x, (n, 1))
        return column, column[:, 0] * rng.standard_normal(n)

    limit = stats.norm(0, 1 / (2 * np.mean(DENSITY / x) * np.sqrt(np.mean(x**2))))
    return rootn.check_limit(median_slope, sample, 0, limit=limit, n=(50, 200, 800))


def mean_loss_tends_to(value: float) -> Evidence:
    def noise(n: int, rng: np.random.Generator, size: int) -> Array:
        return rng.standard_normal((size, n))

    return rootn.check_consistency(
        lambda y: Absolute().value(y, 0 * y).mean(axis=1), noise, value, n=ROWS, batch=BATCH
    )


@as_printed(about=("Section 5.2", "E10"))
def test_mean_absolute_loss_is_zero_at_beta() -> Evidence:
    r"""Not so: the formula for $G$ gives $G(\beta) = 0$."""
    return mean_loss_tends_to(0)


@corrected(about=("Section 5.2", "E10"))
def test_mean_absolute_loss_has_a_constant() -> Evidence:
    r"""$G(\beta) = E|\varepsilon|$, which is $\sqrt{2/\pi}$ for normal noise."""
    return mean_loss_tends_to(np.sqrt(2 / np.pi))
