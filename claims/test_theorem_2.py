"""Theorem 2: the lasso path converges weakly, locally uniformly in t."""

import dataclasses

import numpy as np
import pytest
from numpy.typing import ArrayLike
from scipy import stats

import rootn
from rootn import Evidence, LimitLaw, strategies
from rootn.claims.models import location
from rootn.claims.models.location import BATCH, FREE, ROWS, Array, Estimates, itself
from rootn.claims.models.pinned import CORRELATED, FIXED, LINEAR, ORTHOGONAL
from rootn.claims.models.pinned import FREE as FREE_DESIGNS
from rootn.claims.paper import claim, counter_model
from rootn.designs import Design
from rootn.estimators import L1, Squared

LIGHT_TAILS = [name for name in strategies.NOISES if name != "heavy"]
#: The uncoupled check takes 16,384 replications, so it draws designs on which n is free.
CHEAP = strategies.linear_designs(noises=LIGHT_TAILS, atoms=(16, 32)) | strategies.linear_designs(
    noises=("gaussian", "signs", "lopsided"), atoms=[None]
)


@claim(
    title="The weak limit of the whole path",
    about=("Theorem 2", "Theorem 3"),
    designs=strategies.linear_designs(),
    pinned=LINEAR,
)
def test_functional_limit(design: Design) -> Evidence:
    r"""$\sqrt n(\hat\beta_n - \beta)$ converges weakly on $[0, L]$ to the path that minimises
    $-2U'v + v'Cv + t(s'v_S + \|v_N\|_1)$, where $U \sim N(0, \sigma^2 C)$.

    The sup distance from the limit path of the same score vanishes, and the score is normal."""
    return rootn.check_path_limit(design, loss=Squared(), penalty=L1())


@claim(title="The law of the path", about="Theorem 2", designs=CHEAP, pinned=FREE_DESIGNS)
def test_law_of_the_path(design: Design) -> Evidence:
    """The lasso path's marginals, atoms at zero and functionals have the laws that independent
    draws of the limit give them."""
    return rootn.check_path_law(design, loss=Squared(), penalty=L1())


@claim(
    title="The √n rate",
    about=("Theorem 2", "Proposition 2"),
    designs=strategies.linear_designs(),
    pinned=LINEAR,
)
def test_rate(design: Design) -> Evidence:
    r"""$\sqrt n \sup_{t \le L} |\hat\beta_n(t) - \beta|$ neither grows nor vanishes."""
    return rootn.check_path_rate(design, loss=Squared(), penalty=L1())


@claim(
    title="How fast the path nears its limit", about="Theorem 2", pinned=[CORRELATED, ORTHOGONAL]
)
def test_remainder(design: Design) -> Evidence:
    r"""On a random design, the distance from the lasso path to the limit path of its own score is
    of order $\|C_n - C\|$, which is $n^{-1/2}$."""
    return rootn.check_path_remainder(design, loss=Squared(), penalty=L1(), rate=0.5)


@claim(title="A fixed design leaves no remainder", about="Theorem 2", pinned=[FIXED])
def test_no_remainder(design: Design) -> Evidence:
    """Where $C_n = C$, the path is the limit path of its own score, to rounding."""
    return rootn.check_path_limit(design, loss=Squared(), penalty=L1(), tolerance=1e-8)


@claim(title="The chance of an exact zero", about="Theorem 2", pinned=[ORTHOGONAL])
def test_atom_at_zero(design: Design) -> Evidence:
    r"""With orthonormal columns, a null coordinate is 0 with probability $2\Phi(t/2) - 1$."""
    chance = 2 * stats.norm.cdf(1) - 1
    return rootn.check_path_probability(
        design, loss=Squared(), penalty=L1(), t=[2], event=lambda u: u[:, 0, 1] == 0,
        probability=chance,
    )  # fmt: skip


@pytest.mark.parametrize("fault", ["t off by 1%", "variance off by 5%", "one sign flipped"])
@counter_model(title="A limit that is slightly wrong", about="Theorem 2", pinned=[CORRELATED])
def test_nearby_limits(design: Design, fault: str) -> Evidence:
    """The lasso path converges to the limit (5) with $t$ off by 1%, with the variance off by 5%, or
    with one sign flipped.

    Instead: It converges to (5) as it stands."""
    law = rootn.limit_law(design, loss=Squared(), penalty=L1())
    wrong = {
        "t off by 1%": law.replace(penalty_scale=1.01),
        "variance off by 5%": law.replace(score_covariance=1.05 * law.score_covariance),
        "one sign flipped": law.replace(drift=law.drift * [1, 1, 1, 1, -1]),
    }
    return rootn.check_path_limit(design, loss=Squared(), penalty=L1(), limit=wrong[fault])


class Shuffled(LimitLaw):
    """Every marginal is right, but the paths are dealt out afresh at each t."""

    def sample(
        self, t: ArrayLike, size: int, rng: np.random.Generator | int | None = None
    ) -> Array:
        rng = np.random.default_rng(rng)
        paths = super().sample(t, size, rng)
        return np.stack([rng.permutation(at_t) for at_t in paths.swapaxes(0, 1)], axis=1)


@counter_model(
    title="A limit with only the right marginals", about="Theorem 2", pinned=[CORRELATED]
)
def test_right_marginals_are_not_enough(design: Design) -> Evidence:
    """The lasso path converges to a process that has the law of (5) at each $t$, and is independent
    across $t$.

    Instead: One score drives the limit at every $t$, so its paths are continuous."""
    law = rootn.limit_law(design, loss=Squared(), penalty=L1())
    shuffled = Shuffled(**{f.name: getattr(law, f.name) for f in dataclasses.fields(law)})
    return rootn.check_path_law(design, loss=Squared(), penalty=L1(), limit=shuffled)


@pytest.mark.parametrize("a", [0.25, 1])
@counter_model(
    title="Without the weight 1/√n, by exponent a", about="Theorem 2", pinned=[ORTHOGONAL]
)
def test_without_the_root_n_weight(design: Design, a: float) -> Evidence:
    r"""With $\lambda_n = n^{-a}$ for $a = \frac14$ or 1, the lasso path has the limit (5).

    Instead: With $a = \frac14$ the bias grows, and with $a = 1$ the penalty leaves no trace."""
    return rootn.check_path_limit(design, loss=Squared(), penalty=L1(), weight=lambda n: n**-a)


@counter_model(title="A normal limit when one row dominates", about=("Theorem 2", "E13"))
def test_without_negligible_rows() -> Evidence:
    """In a triangular array whose first row keeps 90% of the leverage, least squares has a normal
    limit.

    Instead: That row's noise shows in the limit."""

    def estimates(n: int, rng: np.random.Generator, size: int) -> Estimates:
        first, rest = 2 * rng.binomial([[1], [n - 1]], 0.5, (2, size)) - np.array([[1], [n - 1]])
        return Estimates(n, (np.sqrt(0.9 * n) * first + np.sqrt(0.1) * rest) / (n - 0.1))

    return rootn.check_limit(itself, estimates, 0, limit=stats.norm, n=FREE, batch=BATCH)


@counter_model(title="Without independence (P-1)", about=("Theorem 2", "Theorem 6"))
def test_without_independence() -> Evidence:
    r"""Under AR(1) noise with variance 1 and correlation $\frac12$, the mean has the limit
    $N(0, 1)$.

    Instead: Its limit is $N(0, 3)$."""
    return rootn.check_limit(
        itself, location.dependent_means, 0, limit=stats.norm, n=ROWS, batch=BATCH
    )


@claim(about=("Theorem 2", "Theorem 6"), kind="counter-model")
def test_dependence_triples_the_variance() -> Evidence:
    r"""Under AR(1) noise with variance 1 and correlation $\frac12$, the mean has the limit
    $N(0, 3)$."""
    return rootn.check_limit(
        itself, location.dependent_means, 0, limit=stats.norm(0, 3**0.5), n=ROWS, batch=BATCH
    )
