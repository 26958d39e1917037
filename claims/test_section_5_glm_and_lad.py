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

l1_and_l2 = pytest.mark.parametrize("penalty", [L1(), Ridge()], ids=["lasso", "ridge"])
DENSITY = stats.norm.pdf(0)


def glm_limit(design: Design, t_factor: float) -> Evidence:
    """The limit (5) at a multiple of t, halved: −U'v + ½v'Cv + (t_factor/2)·tJ∞, U ~ N(0, C)."""
    law = rootn.limit_law(design, loss=Logistic(), penalty=L1())
    halved = law.replace(score_covariance=law.hessian, penalty_scale=t_factor / 2)
    return rootn.check_path_limit(design, loss=Logistic(), penalty=L1(), limit=halved)


@as_printed(
    title="The GLM has the lasso's limit at t", about=("Section 5.1", "E2"), pinned=[LOGISTIC]
)
def test_glm_has_the_lasso_limit_at_t(design: Design) -> Evidence:
    r"""The $\ell^1$-penalised GLM has the limit (5) at $t$.

    Instead: The likelihood expands to $-U'v + \frac12 v'Cv$, which is half of the contrast in (5).
    So it has that limit at $2t$."""
    return glm_limit(design, 1)


@corrected(
    title="The GLM has the lasso's limit at 2t", about=("Section 5.1", "E2"), pinned=[LOGISTIC]
)
def test_glm_has_the_lasso_limit_at_2t(design: Design) -> Evidence:
    r"""The $\ell^1$-penalised GLM has the limit (5) at $2t$."""
    return glm_limit(design, 2)


@claim(title="The law of the GLM's path", about="Section 5.1", pinned=[POISSON])
def test_glm_law(design: Design) -> Evidence:
    r"""The marginals, atoms at zero and functionals of the $\ell^1$-penalised Poisson path have the
    laws that independent draws of the limit give them."""
    return rootn.check_path_law(design, loss=Poisson(), penalty=L1())


@claim(
    title="The GLM's chance of an exact zero",
    about="Section 5.1",
    pinned=[designs.glm([0], loss=Logistic(), atoms=[[1]])],
)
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


@counter_model(title="The GLM under overdispersion", about="Section 5.1", pinned=[OVERDISPERSED])
def test_glm_under_overdispersion(design: Design) -> Evidence:
    """If counts vary more than Poisson's, a Poisson fit has the limit whose score has the
    information as its covariance.

    Instead: The score's covariance is larger, and the limit is a sandwich."""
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
@as_printed(
    title="LAD's limit with the whole Hessian",
    about=("Section 5.2", "Theorem 6", "E1"),
    pinned=[MEDIAN],
)
def test_lad_limit_with_the_whole_hessian(design: Design, penalty: Penalty) -> Evidence:
    r"""Penalised LAD converges to the argmin of $W'v + 2f(0)\,v'Qv + tJ_\infty(v)$, as follows from
    (20) as printed.

    Instead: The quadratic term is $f(0)\,v'Qv$, which doubles the limit."""
    return lad_limit(design, penalty, 2 * DENSITY)


@l1_and_l2
@corrected(
    title="LAD's limit with half the Hessian",
    about=("Section 5.2", "Theorem 6", "E1"),
    pinned=[MEDIAN],
)
def test_lad_limit_with_half_the_hessian(design: Design, penalty: Penalty) -> Evidence:
    r"""Penalised LAD converges to the argmin of $W'v + f(0)\,v'Qv + tJ_\infty(v)$, where
    $W \sim N(0, Q)$."""
    return lad_limit(design, penalty, DENSITY)


@pytest.mark.parametrize("noise", ["norm", "cauchy"])
@claim(title="LAD's chance of an exact zero", about="Section 5.2")
def test_lad_atom_at_zero(noise: str) -> Evidence:
    r"""Whatever the noise, $\ell^1$-penalised LAD sets a null coordinate to 0 with probability
    $2\Phi(t/\sqrt q) - 1$, where $q = E\,x^2$."""
    return rootn.check_path_probability(
        designs.location(0, noise=getattr(stats, noise)),
        loss=Absolute(),
        penalty=L1(),
        t=[1],
        event=lambda u: u[:, 0, 0] == 0,
        probability=2 * stats.norm.cdf(1) - 1,
        n=(401, 4001, 40_001),
    )


@as_printed(
    title="LAD has the lasso's limit",
    about=("Section 5.2", "E12"),
    pinned=[designs.linear([1, 0], atoms=SIGNS)],
)
def test_lad_has_the_lasso_limit(design: Design) -> Evidence:
    r"""Under standard normal noise, $\ell^1$-penalised LAD has the same limit as the lasso.

    Instead: It has the lasso's limit for $\sigma = 1/(2f(0))$, at $t/f(0)$."""
    lasso = rootn.limit_law(ORTHOGONAL, loss=Squared(), penalty=L1())
    return rootn.check_path_law(
        design, loss=Absolute(), penalty=L1(), limit=lasso, t=Interval(0, 2), n=(1e3, 1e4, 1e5)
    )


@corrected(
    title="LAD has the lasso's limit, rescaled",
    about=("Section 5.2", "E12"),
    pinned=[designs.linear([1, 0], atoms=SIGNS)],
)
def test_lad_has_the_lasso_limit_rescaled(design: Design) -> Evidence:
    r"""The $\ell^1$-penalised LAD path has the lasso's limit for $\sigma = 1/(2f(0))$, at
    $t/f(0)$."""
    noisy = designs.linear([1, 0], noise=stats.norm(0, 1 / (2 * DENSITY)))
    lasso = rootn.limit_law(noisy, loss=Squared(), penalty=L1()).replace(penalty_scale=1 / DENSITY)
    return rootn.check_path_limit(design, loss=Absolute(), penalty=L1(), limit=lasso)


def median_slope(data: tuple[Array, Array]) -> Array:
    return fit_path(*data, loss=Absolute(), penalty=None, lambdas=[0]).coef.ravel()


@counter_model(
    title="LAD without a zero median",
    about="Section 5.2",
    pinned=[designs.location(noise=stats.expon(-1))],
)
def test_lad_without_a_zero_median(design: Design) -> Evidence:
    r"""If the noise has mean 0 and another median, LAD is consistent for $\beta$.

    Instead: It tends to $\beta$ plus that median."""
    return rootn.check_consistency(median_slope, design.sample, 0)


@counter_model(title="LAD with noise that depends on x", about="Section 5.2")
def test_lad_without_independent_noise() -> Evidence:
    r"""If the noise's scale is $x$, which is 1 or 4, LAD has the limit that the Hessian $2f(0)Q$
    gives.

    Instead: The Hessian is $2E\,f(0 \mid x)\,x^2$."""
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


@as_printed(title="The mean absolute loss is 0 at β", about=("Section 5.2", "E10"))
def test_mean_absolute_loss_is_zero_at_beta() -> Evidence:
    r"""The mean absolute loss at $\beta$ tends to 0, as the printed formula for $G$ says.

    Instead: It tends to $E|\varepsilon|$."""
    return mean_loss_tends_to(0)


@corrected(title="The mean absolute loss has a constant", about=("Section 5.2", "E10"))
def test_mean_absolute_loss_has_a_constant() -> Evidence:
    r"""The mean absolute loss at $\beta$ tends to $E|\varepsilon|$, which is $\sqrt{2/\pi}$ for
    normal noise."""
    return mean_loss_tends_to(np.sqrt(2 / np.pi))
