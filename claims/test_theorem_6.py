"""Theorem 6, corrected: the functional limit for each loss and each penalty."""

import numpy as np
import pytest
from scipy import stats

import rootn
from rootn import Evidence, Interval, strategies
from rootn.claims.models import location, pinned
from rootn.claims.models.location import BATCH, FREE, Array, Estimates
from rootn.claims.paper import as_printed, claim, corrected, counter_model
from rootn.designs import Design
from rootn.estimators import (
    L0,
    L1,
    Absolute,
    Bridge,
    Huber,
    Logistic,
    Penalty,
    Poisson,
    Ridge,
    Squared,
)

#: Convex penalties are checked on an interval of t, and the others on a finite set.
every_penalty = pytest.mark.parametrize(
    "penalty",
    [L1(), Bridge(1.5), Ridge(), Bridge(0.5), L0()],
    ids=["gamma 1", "gamma 1.5", "gamma 2", "gamma 0.5", "gamma 0"],
)
ABOUT = ("Theorem 6", "Theorem 3")
BETA = strategies.coefficients(p=(1, 2, 3, 4), signals=(1.0, 3.0, 10.0))
GLM_BETA = strategies.coefficients(p=(1, 2, 3), signals=(1.0, 0.5))


@every_penalty
@claim(
    title="The limit for least squares",
    about=ABOUT,
    designs=strategies.linear_designs(
        beta=BETA, noises=["gaussian", "skewed", "lopsided", "laplace"], atoms=(16, 32)
    ),
    draws=5,
    pinned=[pinned.ORTHOGONAL, pinned.FIXED],
)
def test_squared(design: Design, penalty: Penalty) -> Evidence:
    r"""$\sqrt n(\hat\beta_n - \beta)$ converges weakly to the path that minimises
    $W'v + \frac12 v'\Gamma v + tJ_\infty(v)$, where $\Gamma$ is the Hessian of the mean loss and
    $W \sim N(0, \Sigma)$. For least squares, $\Gamma = 2C$ and $\Sigma = 4\sigma^2 C$."""
    return rootn.check_path_limit(design, loss=Squared(), penalty=penalty)


@every_penalty
@claim(
    title="The limit for absolute loss",
    about=(*ABOUT, "Section 5.2"),
    designs=strategies.linear_designs(
        beta=strategies.coefficients(p=(1, 2), signals=(1.0, 3.0)),
        noises=["gaussian", "laplace"],
        atoms=[8],
    ),
    draws=0,
    pinned=[pinned.MEDIAN],
)
def test_absolute(design: Design, penalty: Penalty) -> Evidence:
    r"""For absolute loss, the path has the limit (20) with $\Gamma = 2f(0)\,C$ and $\Sigma = C$,
    where $f$ is the noise's density and $C = E\,xx'$."""
    return rootn.check_path_limit(design, loss=Absolute(), penalty=penalty)


@every_penalty
@claim(
    title="The limit for logistic regression",
    about=(*ABOUT, "Section 5.1"),
    designs=strategies.glm_designs(Logistic(), beta=GLM_BETA),
    draws=5,
    pinned=[pinned.LOGISTIC],
)
def test_logistic(design: Design, penalty: Penalty) -> Evidence:
    r"""For logistic regression, the path has the limit (20) with
    $\Gamma = \Sigma = E\,b''(x'\beta)xx'$, where $b(\eta) = \log(1 + e^\eta)$."""
    return rootn.check_path_limit(design, loss=Logistic(), penalty=penalty)


@every_penalty
@claim(
    title="The limit for Poisson regression",
    about=(*ABOUT, "Section 5.1"),
    designs=strategies.glm_designs(Poisson(), beta=GLM_BETA),
    draws=5,
    pinned=[pinned.POISSON],
)
def test_poisson(design: Design, penalty: Penalty) -> Evidence:
    r"""For Poisson regression, the path has the limit (20) with
    $\Gamma = \Sigma = E\,e^{x'\beta}xx'$."""
    return rootn.check_path_limit(design, loss=Poisson(), penalty=penalty)


@every_penalty
@claim(
    title="The limit for Huber's loss",
    about=ABOUT,
    designs=strategies.linear_designs(
        beta=BETA, noises=["outliers", "signs", "lopsided"], noise_scales=[1.0], atoms=[16]
    ),
    draws=5,
    pinned=[pinned.OUTLIERS],
)
def test_huber(design: Design, penalty: Penalty) -> Evidence:
    r"""For Huber's loss, whose derivative is $\psi$, the path has the limit (20) with
    $\Gamma = E\psi'(\varepsilon)\,C$ and $\Sigma = E\psi(\varepsilon)^2 C$."""
    return rootn.check_path_limit(design, loss=Huber(), penalty=penalty)


@every_penalty
@claim(
    title="The limit for a misspecified model",
    about=ABOUT,
    designs=strategies.table_designs("counts", p=(2, 3), rows=[48]),
    draws=5,
    pinned=[pinned.OVERDISPERSED],
)
def test_misspecified(design: Design, penalty: Penalty) -> Evidence:
    r"""For a Poisson fit to counts that are not Poisson, the path has the limit (20), where $\beta$
    is the best approximation and $\Gamma \ne \Sigma$: a sandwich."""
    return rootn.check_path_limit(design, loss=Poisson(), penalty=penalty)


@claim(
    title="How fast a smooth loss nears its limit",
    about=("Theorem 6", "Section 5.1"),
    pinned=[pinned.LOGISTIC],
)
def test_remainder_of_a_smooth_loss(design: Design) -> Evidence:
    """For logistic regression, the distance from the path to the limit path of its own score is of
    order $n^{-1/2}$."""
    return rootn.check_path_remainder(design, loss=Logistic(), penalty=L1(), rate=0.5)


@claim(
    title="How fast absolute loss nears its limit",
    about=("Theorem 6", "Section 5.2"),
    pinned=[pinned.MEDIAN],
)
def test_remainder_of_absolute_loss(design: Design) -> Evidence:
    """For absolute loss, the distance from the path to the limit path of its own score is of order
    $n^{-1/4}$."""
    return rootn.check_path_remainder(
        design, loss=Absolute(), penalty=L1(), rate=0.25, t=[0, 1, 2], n=(2e3, 2e4, 2e5)
    )


@counter_model(
    title="A bridge's limit under the lasso's weight",
    about=("Theorem 6", "Remark 8"),
    pinned=[pinned.ORTHOGONAL],
)
def test_with_the_wrong_normalisation(design: Design) -> Evidence:
    r"""A bridge with $\gamma = \frac12$ has the limit (20) under the lasso's weight $n^{-1/2}$.

    Instead: A null coordinate is then held at 0. The weight must be $n^{-3/4}$."""
    return rootn.check_path_law(
        design, loss=Squared(), penalty=Bridge(0.5), t=[1], weight=lambda n: n**-0.5
    )


@as_printed(
    title="A concave bridge on an interval", about=("Theorem 6", "E9"), pinned=[pinned.ORTHOGONAL]
)
def test_bridge_on_an_interval(design: Design) -> Evidence:
    r"""With $\gamma = \frac12$ and a zero in $\beta$, the path converges weakly in sup norm on
    $[0, 1]$.

    Instead: A null coordinate jumps to 0 at a random $t$, so the limit holds only on finitely many
    $t$."""
    return rootn.check_path_limit(design, loss=Squared(), penalty=Bridge(0.5), t=Interval(0, 1))


@corrected(
    title="A concave bridge on an interval, with no zero in β",
    about=("Theorem 6", "E9"),
    pinned=[rootn.designs.linear([1, -2])],
)
def test_bridge_on_an_interval_with_no_null(design: Design) -> list[Evidence]:
    r"""With $\gamma = \frac12$ and no zero in $\beta$, the path has no jump, and converges weakly
    in sup norm on $[0, 1]$."""
    t = Interval(0, 1)
    return [
        rootn.check_path_continuity(design, loss=Squared(), penalty=Bridge(0.5), t=t),
        rootn.check_path_limit(design, loss=Squared(), penalty=Bridge(0.5), t=t),
    ]


@counter_model(title="Without a slowly growing penalty (18)", about="Theorem 6")
def test_without_a_slowly_growing_penalty() -> Evidence:
    r"""With a penalty of $2n^{-1/2}$ everywhere but at $\beta + n^{-1/4}$, which meets (19) with
    $J_\infty = 0$, the fitted mean has the limit $N(0, 1)$.

    Instead: The fit is drawn to that point, so $u_n = n^{1/4}$."""

    def fit(data: Estimates) -> Array:
        point = float(data.n) ** -0.25
        return np.where((data.values - point) ** 2 < 2 / np.sqrt(data.n), point, data.values)

    return rootn.check_limit(fit, location.normal_means, 0, limit=stats.norm, n=FREE, batch=BATCH)


@pytest.mark.parametrize("parity", [0, 1], ids=["even n", "odd n"])
@counter_model(
    title="Without a limit of the penalty (19)",
    about=("Theorem 6", "Theorem 7"),
    pinned=[pinned.ORTHOGONAL],
)
def test_without_a_limit_penalty(design: Design, parity: int) -> Evidence:
    r"""With $\lambda_n = (2 + (-1)^n)/\sqrt n$, the lasso path has the same limit along even $n$ as
    along odd $n$.

    Instead: It has the limit (5) at $3t$ along even $n$, and at $t$ along odd $n$."""
    other = rootn.limit_law(design, loss=Squared(), penalty=L1()).replace(
        penalty_scale=2 - (-1) ** parity
    )
    return rootn.check_path_limit(
        design,
        loss=Squared(),
        penalty=L1(),
        limit=other,
        weight=lambda n: (2 + (-1) ** (n % 2)) / n**0.5,
        n=[10**k + parity for k in (6, 8, 10)],
    )


@counter_model(
    title="The rate without consistency", about=("Theorem 6", "Theorem 7", "Proposition 2")
)
def test_without_consistency() -> Evidence:
    """A contrast with equal minima at 0 and 2, which meets every local condition at 0, has a
    minimiser that is $O_P(n^{-1/2})$.

    Instead: Its minimiser is near 2 half the time."""

    def minimisers(n: int, rng: np.random.Generator, size: int) -> Estimates:
        # It is the lesser of the mean squares about v of two normal samples, centred at 0 and 2.
        centres = rng.standard_normal((2, size)) / np.sqrt(n) + np.array([[0], [2]])
        depths = rng.chisquare(n - 1, (2, size)) / n
        return Estimates(n, np.where(depths[0] <= depths[1], *centres))

    return rootn.check_rate(location.itself, minimisers, 0, at_least=True, n=FREE, batch=BATCH)
