"""Theorem 5 and Remark 7: what convexity adds."""

import numpy as np
import pytest
from scipy.special import erf

import rootn
from rootn import Evidence, Interval, designs, strategies
from rootn.claims.models.location import Array
from rootn.claims.models.pinned import CORRELATED, LOGISTIC, MEDIAN, ORTHOGONAL, POISSON, SIGNS
from rootn.claims.paper import as_printed, claim, corrected, counter_model
from rootn.designs import Design
from rootn.estimators import L0, L1, Absolute, Logistic, Poisson, Ridge, Squared, fit_path

NULL_MEAN = designs.glm([0], loss=Logistic(), atoms=[[1]])
STRICTLY_CONVEX = {
    "lasso": (CORRELATED, Squared()),
    "logistic": (LOGISTIC, Logistic()),
    "Poisson": (POISSON, Poisson()),
}


@claim(
    title="Absolute loss with the lasso penalty",
    about=("Theorem 5(a)", "Section 5.2"),
    pinned=[MEDIAN],
)
def test_convex_contrast(design: Design) -> Evidence:
    r"""The $\ell^1$-penalised absolute loss is uniformly consistent, though its path is a step
    function."""
    return rootn.check_path_consistency(design, loss=Absolute(), penalty=L1(), n=(1e2, 1e4, 1e6))


@claim(
    title="Absolute loss with a ridge penalty",
    about=("Theorem 5(b)", "Section 5.2"),
    pinned=[MEDIAN],
)
def test_strictly_convex_penalty(design: Design) -> list[Evidence]:
    """With a ridge penalty, absolute loss is uniformly consistent, and its path is unique and
    continuous for $t > 0$."""
    return [
        rootn.check_path_consistency(design, loss=Absolute(), penalty=Ridge(), n=(1e2, 1e4, 1e6)),
        rootn.check_path_regularity(design, loss=Absolute(), penalty=Ridge(), t=Interval(0.1, 2)),
    ]


@pytest.mark.parametrize("model", STRICTLY_CONVEX)
@claim(title="A strictly convex loss with the lasso penalty", about=("Theorem 5(c)", "Section 5.1"))
def test_strictly_convex_contrast(model: str) -> list[Evidence]:
    """With a strictly convex contrast and a convex penalty, the path is uniformly consistent, and
    unique and continuous from $t = 0$ on."""
    design, loss = STRICTLY_CONVEX[model]
    return [
        rootn.check_path_consistency(design, loss=loss, penalty=L1()),
        rootn.check_path_regularity(design, loss=loss, penalty=L1()),
    ]


@claim(
    title="The lasso path is unique and continuous",
    about="Theorem 5(c)",
    designs=strategies.linear_designs(),
    pinned=[ORTHOGONAL],
)
def test_lasso_path_is_regular(design: Design) -> Evidence:
    """The lasso's path is unique and continuous in every sample."""
    return rootn.check_path_regularity(design, loss=Squared(), penalty=L1())


@claim(title="Consistency on a growing interval", about="Theorem 5(c)", pinned=[LOGISTIC])
def test_growing_interval(design: Design) -> Evidence:
    r"""The $\ell^1$-penalised logistic path is consistent uniformly on $[0, L_n]$, where
    $L_n = n^{1/4}$."""
    return rootn.check_path_consistency(
        design, loss=Logistic(), penalty=L1(), t=Interval(0, 1), weight=lambda n: n**0.25 / n**0.5
    )


@counter_model(
    title="A unique path without strict convexity",
    about=("Theorem 5(b)", "Theorem 5(c)"),
    pinned=[MEDIAN, designs.location(2)],
)
def test_without_strict_convexity(design: Design) -> Evidence:
    r"""With absolute loss and $\ell^1$, neither of which is strictly convex, the path is unique and
    continuous.

    Instead: The path jumps, and an even sample has many medians."""
    return rootn.check_path_regularity(design, loss=Absolute(), penalty=L1())


@as_printed(about=("Theorem 5(c)", "E5"), pinned=[NULL_MEAN])
def test_any_penalty_gives_a_continuous_path(design: Design) -> Evidence:
    r"""With a strictly convex likelihood and the $\ell^0$ penalty, the path is continuous.

    Instead: It jumps at $t = Z^2/2$."""
    return rootn.check_path_continuity(design, loss=Logistic(), penalty=L0(), t=Interval(0, 1))


@corrected(about=("Theorem 5(c)", "E5"), pinned=[NULL_MEAN])
def test_a_convex_penalty_gives_a_continuous_path(design: Design) -> Evidence:
    r"""With a strictly convex likelihood and the $\ell^1$ penalty, the path is continuous."""
    return rootn.check_path_continuity(design, loss=Logistic(), penalty=L1(), t=Interval(0, 1))


@corrected(title="The chance of a jump", about="E5", pinned=[NULL_MEAN])
def test_chance_of_a_jump(design: Design) -> Evidence:
    r"""The $\ell^0$ path jumps within $[0, L]$ with probability $\operatorname{erf}\sqrt L$."""
    return rootn.check_path_probability(
        design,
        loss=Logistic(),
        penalty=L0(),
        t=[0, 1],
        event=lambda u: u[:, 0, 0] != u[:, 1, 0],
        probability=erf(1),
    )


def ridge_is_consistent(design: Design) -> Evidence:
    def ridge(data: tuple[Array, Array]) -> Array:
        lambdas = np.array([0.5, 1, 2]) / np.sqrt(len(data[1]))
        return fit_path(*data, loss=Squared(), penalty=Ridge(), lambdas=lambdas).coef

    return rootn.check_consistency(ridge, design.sample, [[1, 0]] * 3)


@as_printed(
    about=("Remark 7", "E11"),
    pinned=[designs.linear([1, 0], atoms=[[1, 1], [-1, -1]])],
)
def test_ridge_mends_a_deficient_rank(design: Design) -> Evidence:
    r"""On a design with a duplicated column, ridge is consistent for $\beta = (1, 0)$.

    Instead: It tends to $(\frac12, \frac12)$."""
    return ridge_is_consistent(design)


@corrected(
    title="Ridge is consistent at full rank",
    about=("Remark 7", "E11"),
    pinned=[designs.linear([1, 0], atoms=SIGNS)],
)
def test_ridge_needs_full_rank_in_the_limit(design: Design) -> Evidence:
    r"""On a design whose columns are orthonormal, ridge is consistent for $\beta = (1, 0)$."""
    return ridge_is_consistent(design)
