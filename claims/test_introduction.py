"""What the Introduction and Remark 1 say of the lasso's path and its limit."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import rootn
from rootn import Evidence, designs, strategies
from rootn.checks.rules.pictures import curve
from rootn.claims.models import moving
from rootn.claims.models.location import BATCH, Estimates, itself
from rootn.claims.models.pinned import ALL_T, CORRELATED, FREE, confounded
from rootn.claims.paper import as_printed, claim, corrected, counter_model
from rootn.designs import Design
from rootn.estimators import L1, Squared, fit_path
from rootn.evidence import Plot

SKEW_GRAM = designs.linear([1, 1], correlation=0.5**0.5, scales=[1, 2**0.5])


@claim(
    title="The limit is homogeneous in the score and t",
    about="Introduction",
    designs=strategies.linear_designs(),
    pinned=[CORRELATED],
)
def test_limit_is_homogeneous(design: Design) -> Evidence:
    r"""The lasso's limit is a function of the score $U$, with $u(ct; cU) = c\,u(t; U)$."""
    law = rootn.limit_law(design, loss=Squared(), penalty=L1())
    score, t = law.scores(100, rootn.rng()), np.linspace(0, law.reach(4), 9)
    gap = law.path(3 * score, 3 * t) - 3 * law.path(score, t)
    return rootn.check_inequality(np.abs(gap / law.sd), 1e-9)


@claim(
    title="The path ends at zero",
    about="Remark 1",
    designs=strategies.linear_designs(),
    pinned=[CORRELATED],
)
def test_path_ends_at_zero(design: Design) -> Evidence:
    r"""The lasso's fit is 0 exactly when $\lambda \ge 2\|X'y/n\|_\infty$."""
    X, y = design.sample(50, rootn.rng())
    lambdas = 2 * np.abs(X.T @ y).max() / len(y) * np.array([1 - 1e-6, 1 + 1e-6])
    coef = fit_path(X, y, loss=Squared(), penalty=L1(), lambdas=lambdas).coef
    before, after = np.count_nonzero(coef, axis=1)
    return rootn.check_inequality([1, after], [before, 0])


@counter_model(
    title="Consistency over all t ≥ 0",
    about=("Remark 1", "Theorem 1", "Theorem 4"),
    designs=strategies.linear_designs(),
    pinned=FREE,
)
def test_no_consistency_on_the_half_line(design: Design) -> Evidence:
    r"""The lasso path is consistent, uniformly over all $t \ge 0$.

    Instead: The path ends at 0, so its sup error is at least $\|\beta\|$."""
    return rootn.check_path_consistency(design, loss=Squared(), penalty=L1(), t=ALL_T)


@counter_model(title="The √n rate over all t ≥ 0", about=("Remark 1", "Theorem 2"), pinned=FREE)
def test_no_tightness_on_the_half_line(design: Design) -> Evidence:
    r"""The lasso path's error is $O_P(n^{-1/2})$, uniformly over all $t \ge 0$.

    Instead: The scaled error grows like $\sqrt n$, so it has no weak limit."""
    return rootn.check_path_rate(design, loss=Squared(), penalty=L1(), t=ALL_T, at_least=True)


@corrected(
    title="The √n rate over all t ≥ 0, when β = 0",
    about=("Remark 1", "E8"),
    pinned=[designs.linear([0, 0], correlation=0.5)],
)
def test_uniform_on_the_half_line_at_zero(design: Design) -> Evidence:
    r"""If $\beta = 0$, the lasso path's error is of order $n^{-1/2}$ uniformly over all
    $t \ge 0$."""
    return rootn.check_path_rate(design, loss=Squared(), penalty=L1(), t=ALL_T)


def movement(design: Design) -> np.ndarray:
    """How far each coordinate of the limit moves from t = 0 to a million, for 100 scores."""
    u = rootn.limit_law(design, loss=Squared(), penalty=L1()).sample([0, 1e6], 100, rootn.rng())
    return np.asarray(np.abs(u[:, 1] - u[:, 0]))


def limit_path(design: Design) -> Plot:
    law, t = rootn.limit_law(design, loss=Squared(), penalty=L1()), np.linspace(0, 20, 21)
    (u,) = law.sample(t, 1, rootn.rng())
    series = tuple(curve(f"active coordinate {j + 1}", t, path) for j, path in enumerate(u.T))
    return Plot("One path of the limit", "penalty weight t", "u(t)", series)


@as_printed(title="Every active coordinate is unbounded", about="E8", pinned=[SKEW_GRAM])
def test_every_active_coordinate_is_unbounded(design: Design) -> Evidence:
    """Each active coordinate of the lasso's limit is unbounded in $t$: by $t = 10^6$ it has moved
    by at least 1.

    Instead: If $C^{-1}s = (1, 0)$, the second coordinate never moves."""
    return replace(rootn.check_inequality(1, movement(design)), plots=(limit_path(design),))


@corrected(
    title="Some active coordinate is unbounded",
    about=("Remark 1", "E8"),
    pinned=[SKEW_GRAM, CORRELATED],
)
def test_some_active_coordinate_is_unbounded(design: Design) -> Evidence:
    """Some active coordinate of the lasso's limit is unbounded in $t$: by $t = 10^6$ it has moved
    by at least 1,000."""
    return rootn.check_inequality(1000, movement(design).max(axis=1))


def zero_at_large_t(design: Design, probability: float) -> Evidence:
    evidence = rootn.check_path_probability(
        design,
        loss=Squared(),
        penalty=L1(),
        t=[20],
        event=lambda u: u[:, 0, 2] == 0,
        probability=probability,
    )
    return replace(evidence, statistic="P(the null is 0)")


@as_printed(title="A large t finds the zeros of β", about="E6", pinned=[confounded(0.6)])
def test_large_t_finds_the_zeros(design: Design) -> Evidence:
    r"""At $t = 20$, the lasso sets a null coordinate to 0 with probability near 1, even if it has
    correlation 0.6 with each of two active columns.

    Instead: Here $\|C_{NS} C_{SS}^{-1} s\|_\infty > 1$, and the null is almost never 0."""
    return zero_at_large_t(design, 1)


@pytest.mark.parametrize("c", [0.3, 0.5, 0.6])
@corrected(title="The chance of a zero, by correlation c", about=("Introduction", "E6"))
def test_irrepresentable_condition(c: float) -> Evidence:
    r"""If a null column has correlation $c$ with each of two active ones, the lasso sets it to 0
    with probability $\Phi(t(1 - 2c)/2w) - \Phi(-t(1 + 2c)/2w)$, where $w^2 = 1 - 2c^2$."""
    ends = stats.norm.cdf(10 * np.array([1 - 2 * c, -1 - 2 * c]) / np.sqrt(1 - 2 * c**2))
    return zero_at_large_t(confounded(c), ends[0] - ends[1])


@corrected(title="Ridge has a normal limit", about=("Introduction", "E13"))
def test_ridge_stays_gaussian() -> Evidence:
    r"""A penalty need not cost normality: on one standard normal column, ridge at $t = 1$ has the
    limit $N(-\beta, 1)$."""

    def ridge(n: int, rng: np.random.Generator, size: int) -> Estimates:
        xx, xy = moving.products(n, rng, size)
        return Estimates(n, xy / (xx + n**-0.5))

    limit = stats.norm(-moving.SLOPE)
    return rootn.check_limit(itself, ridge, moving.SLOPE, limit=limit, batch=BATCH)
