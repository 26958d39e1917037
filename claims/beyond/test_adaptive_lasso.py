"""The adaptive lasso with γ = 1 and λ = t·n^-a, whose J∞ is random or infinite off a set."""

import pytest
from scipy.stats import chi2

import rootn
from rootn import Evidence, Interval, claim, designs, strategies
from rootn.designs import Design
from rootn.estimators import AdaptiveLasso, Squared

ABOUT = "Beyond the paper: the adaptive lasso"
DESIGNS = strategies.linear_designs(
    beta=strategies.coefficients(p=(2, 3, 4), signals=(1.0, 3.0), zeros=1),
    correlations=(0.0, 0.5, -0.3),
    scales=(1.0,),
    noises=["gaussian", "skewed"],
    atoms=(16, 32),
)
PINNED = [designs.linear([2, 0], correlation=0.5)]
REGIMES = {"random": 1.0, "oracle": 0.75, "biased oracle": 0.5}


def path_limit(design: Design, rate: float, claimed: float, scale: float = 1.0) -> Evidence:
    law = rootn.limit_law(design, loss=Squared(), penalty=AdaptiveLasso(rate=claimed))
    limit = law.replace(penalty_scale=scale)
    return rootn.check_path_limit(
        design, loss=Squared(), penalty=AdaptiveLasso(rate=rate), limit=limit
    )


@pytest.mark.parametrize("rate", REGIMES.values(), ids=list(REGIMES))
@claim(title="The adaptive lasso's limit", about=ABOUT, designs=DESIGNS, draws=4, pinned=PINNED)
def test_limit(design: Design, rate: float) -> Evidence:
    r"""With $a = 1$ the adaptive lasso's limit has the random $J_\infty(v) = \sum_N
    |v_j|/|u_j(0)|$. With $\frac12 < a < 1$ it is least squares on the true support, uniformly on
    $[\varepsilon, L]$. With $a = \frac12$ that oracle has the drift $\sum_S v_j/\beta_j$."""
    return path_limit(design, rate, rate)


@pytest.mark.parametrize("rate", [1.0, 0.5], ids=["random", "biased oracle"])
@claim(title="The adaptive lasso's limit at a larger t", about=ABOUT, pinned=PINNED, expect="fails")
def test_limit_at_a_larger_t(design: Design, rate: float) -> Evidence:
    r"""With $a = 1$ or $a = \frac12$, the adaptive lasso has the limit in which $t$ is 1% larger.

    Instead: It has its limit at $t$ itself."""
    return path_limit(design, rate, rate, scale=1.01)


@pytest.mark.parametrize("rate", [1.0, 0.5], ids=["random", "biased oracle"])
@claim(
    title="The oracle property at the ends of its range", about=ABOUT, pinned=PINNED, expect="fails"
)
def test_oracle_at_the_ends_of_its_range(design: Design, rate: float) -> Evidence:
    r"""With $a = 1$ or $a = \frac12$, the adaptive lasso's limit is least squares on the true
    support.

    Instead: With $a = 1$ it sometimes keeps a null, and with $a = \frac12$ it is biased."""
    return path_limit(design, rate, claimed=0.75)


@claim(
    title="The oracle property from t = 0",
    about=ABOUT,
    designs=DESIGNS,
    draws=2,
    pinned=PINNED,
    expect="fails",
)
def test_oracle_from_zero(design: Design) -> Evidence:
    """The adaptive lasso's oracle property is uniform on $[0, L]$.

    Instead: At every $n$, a small enough $t > 0$ leaves the nulls at their unpenalised fits."""
    penalty = AdaptiveLasso(rate=0.75)
    return rootn.check_path_limit(design, loss=Squared(), penalty=penalty, t=Interval(0, 2))


def drops_the_null(probability: float) -> Evidence:
    return rootn.check_path_probability(
        designs.linear([2, 0]),
        loss=Squared(),
        penalty=AdaptiveLasso(rate=1),
        t=[2],
        event=lambda u: u[:, 0, 1] == 0,
        probability=probability,
    )


@claim(title="The chance of an exact zero", about=ABOUT)
def test_chance_of_zero() -> Evidence:
    r"""With $a = 1$ on orthonormal columns, the adaptive lasso drops a null with limiting
    probability $P(\chi^2_1 \le t/2)$."""
    return drops_the_null(float(chi2.cdf(1, 1)))


@claim(title="A larger chance of an exact zero", about=ABOUT, expect="fails")
def test_larger_chance_of_zero() -> Evidence:
    r"""With $a = 1$, the adaptive lasso drops a null with limiting probability $P(\chi^2_1 \le t)$.

    Instead: That probability is $P(\chi^2_1 \le t/2)$."""
    return drops_the_null(float(chi2.cdf(2, 1)))
