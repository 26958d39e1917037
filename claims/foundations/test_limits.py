"""`limit_law` gives the target, Γ and Σ of a design, and the path that they define."""

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad
from scipy.linalg import toeplitz
from scipy.optimize import brentq
from scipy.special import expit

import rootn
from rootn import Evidence, LimitLaw, claim, designs
from rootn.claims.foundations.checks import check_equal
from rootn.claims.foundations.regressions import ATOMS, BETA, CORRELATION, MIXING, OFFSET, SCALES
from rootn.claims.foundations.test_losses import FORMULAS as LOSSES
from rootn.claims.foundations.test_penalties import FORMULAS as PENALTIES
from rootn.claims.models.location import Array
from rootn.estimators import (
    L1,
    MCP,
    SCAD,
    Contrast,
    Huber,
    Logistic,
    Loss,
    Penalty,
    Poisson,
    Quantile,
    Squared,
)
from rootn.estimators.losses import Likelihood

COLUMNS: dict[str, Any] = {"correlation": CORRELATION, "scales": SCALES, "intercept": OFFSET}
#: E xx' with a column of ones first.
GRAM = np.pad(MIXING.T @ MIXING, (1, 0)) + np.diag([1.0, 0, 0])


class Parts(NamedTuple):
    target: Array
    hessian: Array
    score_covariance: Array


#: A limit as rootn finds it, and its parts found another way.
Case = Callable[[], tuple[LimitLaw, Parts]]


def under_exponential_noise(loss: Loss) -> Parts:
    """The intercept moves by the m at which Eρ'(ε, m) = 0. By parts, Eρ''(ε, m) = ρ'(0, m)."""

    def slope(noise: float, m: float) -> float:
        return float(loss.derivative(np.array(noise), np.array(m)))

    def mean(power: int, m: float) -> float:
        corners = m + np.array([-2.5, -1.5, 0, 1.5, 2.5])
        return quad(lambda e: slope(e, m) ** power * np.exp(-e), 0, 40, points=corners)[0]

    m = brentq(lambda m: mean(1, m), 0.1, 2.4)
    return Parts(np.r_[OFFSET + m, BETA], slope(0, m) * GRAM, mean(2, m) * GRAM)


def skewed(loss: Loss, atoms: int | None = 4) -> Case:
    design = designs.linear(BETA, noise=stats.expon(), atoms=atoms, **COLUMNS)
    return lambda: (with_intercept(design, loss), under_exponential_noise(loss))


def glm(loss: Likelihood, variance: Callable[[Array], Array]) -> Case:
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    X = np.c_[np.ones(40**2), np.array(list(product(nodes, nodes))) @ MIXING]
    target, shares = np.r_[OFFSET, BETA], np.outer(weights, weights).ravel() / (2 * np.pi)
    information = X.T * shares * variance(X @ target) @ X
    design = designs.glm(BETA, loss=loss, **COLUMNS)
    return lambda: (with_intercept(design, loss), Parts(target, information, information))


def misfit(fixed: bool) -> Case:
    """Least squares leaves out the intercept. That adds to Σ only if the rows are random."""
    signal, gram = OFFSET + ATOMS @ BETA, ATOMS.T @ ATOMS / 3
    target = np.linalg.solve(gram, ATOMS.T @ signal / 3)
    variances = 0.8**2 + (0 if fixed else (signal - ATOMS @ target) ** 2)
    parts = Parts(target, 2 * gram, 4 * (ATOMS.T * variances) @ ATOMS / 3)
    noise = stats.norm(0, 0.8)
    design = designs.linear(BETA, noise=noise, intercept=OFFSET, atoms=ATOMS, fixed=fixed)
    return lambda: (rootn.limit_law(design, loss=Squared(), penalty=L1()), parts)


def idle_column() -> tuple[LimitLaw, Parts]:
    """The fitted intercept is not the generating one, so the null has to be found."""
    design = designs.linear([BETA[0], 0], noise=stats.expon(), atoms=4, **COLUMNS)
    parts = under_exponential_noise(Huber(1.5))
    return with_intercept(design, Huber(1.5)), parts._replace(target=parts.target * [1, 1, 0])


def autoregressive_columns() -> tuple[LimitLaw, Parts]:
    gram = toeplitz([1, 0.5, 0.25, 0.125]) * np.outer([1, 2, 0.5, 1], [1, 2, 0.5, 1])
    parts = Parts(np.array([1.5, 0, -0.6, 0]), 2 * gram, 4 * gram)
    return rootn.limit_law(SPARSE, loss=Squared(), penalty=L1()), parts


def robust_centre_of_counts(eta: float) -> tuple[LimitLaw, Parts]:
    counts = np.arange(300)
    shares = stats.poisson(np.exp(eta)).pmf(counts)
    m = brentq(lambda m: shares @ np.clip(counts - m, -5, 5), 0, 300)
    hessian, variance = shares @ (abs(counts - m) < 5), shares @ np.clip(counts - m, -5, 5) ** 2
    design = designs.glm([eta], loss=Poisson(), atoms=[[1]])
    parts = Parts(np.array([m]), np.array([[hessian]]), np.array([[variance]]))
    return rootn.limit_law(design, loss=Huber(5), penalty=L1()), parts


def as_a_contrast() -> tuple[LimitLaw, Parts]:
    contrast = Contrast.from_function(
        lambda data, phi: (data[1] - phi[0] - data[0] @ phi[1:]) ** 2, start=[1, 1, 1]
    )
    design = designs.linear(BETA, noise=stats.expon(), **COLUMNS)
    return rootn.limit_law(design, loss=contrast, penalty=L1()), under_exponential_noise(Squared())


def as_a_function() -> tuple[LimitLaw, Parts]:
    design = designs.linear(BETA, noise=stats.expon(), atoms=4, **COLUMNS)
    loss = Loss.from_function(LOSSES[Huber(1.5)])
    return with_intercept(design, loss), under_exponential_noise(Huber(1.5))


def with_intercept(design: designs.Design, loss: Loss, penalty: Penalty | None = None) -> LimitLaw:
    return rootn.limit_law(design, loss=loss, penalty=penalty or L1(), intercept=True)


CASES: dict[str, Case] = {
    **{str(loss): skewed(loss) for loss in LOSSES if not isinstance(loss, Likelihood)},
    "a quantile on normal columns": skewed(Quantile(0.3), atoms=None),
    "Logistic()": glm(Logistic(), lambda eta: expit(eta) * (1 - expit(eta))),
    "Poisson()": glm(Poisson(), np.exp),
    "atoms, with an idle column": idle_column,
    "autoregressive columns": autoregressive_columns,
    "a robust centre of small counts": lambda: robust_centre_of_counts(1.2),
    "a robust centre of large counts": lambda: robust_centre_of_counts(4.5),
    "misfit": misfit(fixed=False),
    "misfit on fixed rows": misfit(fixed=True),
    "a user's loss": as_a_function,
    "a user's contrast": as_a_contrast,
}
NAMED = {str(penalty): penalty for penalty in PENALTIES}
#: The penalties whose J∞ is not 0.
FELT = [name for name, penalty in NAMED.items() if getattr(penalty, "rate", 0.5) == 0.5]
#: Two nulls, beside an intercept that is 0 too and is not penalised.
SPARSE = designs.linear([1.5, 0, -0.6, 0], correlation=0.5, scales=[1, 2, 0.5, 1])

each_folded_penalty = pytest.mark.parametrize(
    ("penalty", "bend"), [(SCAD(), 1 / 2.7), (MCP(), 1 / 3)], ids=["SCAD", "MCP"]
)


@cache
def solved(name: str) -> tuple[LimitLaw, Parts]:
    return CASES[name]()


def parts_of(name: str, factor: float = 1.0) -> list[Evidence]:
    law, (target, hessian, covariance) = solved(name)
    inverse = np.linalg.inv(hessian)
    return [
        check_equal(law.target, target, tolerance=1e-5),
        check_equal(law.hessian, factor * hessian, tolerance=1e-5),
        check_equal(law.score_covariance, covariance, tolerance=1e-5),
        check_equal(law.sd**2, np.diag(inverse @ covariance @ inverse), tolerance=1e-5),
        check_equal(1.0 * law.active, 1.0 * (target != 0)),
    ]


def minimises(design: designs.Design, penalty: Penalty, scale: float = 1.0) -> Evidence:
    law, formula = with_intercept(design, Squared(), penalty), PENALTIES[penalty]
    t, scores = np.array([0, 0.3, 1, 4]), law.scores(512, rootn.rng())

    def contrast(v: Array) -> Array:
        beta, slopes = law.target[1:], v[..., 1:]
        cost = np.where(beta != 0, formula.drift(beta) * slopes, formula.null(slopes)).sum(axis=-1)
        smooth = (v * (scores[:, None] + v @ law.hessian / 2)).sum(axis=-1)
        return np.asarray(smooth + scale * t * cost)

    u, axes = law.path(scores, t), np.eye(len(law.target))
    rivals = [u + step * axis for axis in axes for step in (-1, -1e-4, 1e-4, 1)]
    rivals += [u * (1 - axis) for axis in axes]
    rivals += [law.path(scores, factor * t) for factor in (0.9, 1.1)]
    return rootn.check_inequality(contrast(u), contrast(np.array(rivals)), tolerance=1e-10)


def rescaled(penalty: Penalty, scale: float) -> Evidence:
    law, t = with_intercept(SPARSE, Squared(), penalty), np.array([0.3, 1])
    scores = law.scores(128, rootn.rng())
    return check_equal(law.replace(penalty_scale=2).path(scores, t), law.path(scores, scale * t))


def convex_up_to(design: designs.Design, penalty: Penalty, bend: float) -> Evidence:
    law = with_intercept(design, Squared(), penalty)
    # The free coordinates are profiled out, which leaves a Schur complement on the nulls.
    free, nulls = [0, 1, 3], [2, 4]
    cross = law.hessian[free][:, nulls]
    taken = cross.T @ np.linalg.solve(law.hessian[free][:, free], cross)
    least = np.linalg.eigvalsh(law.hessian[nulls][:, nulls] - taken)[0]
    return check_equal(law.unique_up_to(), least / bend, tolerance=1e-4)


@claim(title="The target, Γ and Σ", about="Limit laws", pinned=list(CASES))
def test_parts(name: str) -> list[Evidence]:
    r"""The target minimises the mean loss, $\Gamma$ is its Hessian there, $\Sigma$ is the
    covariance of the score, and the limit at $t = 0$ has the sandwich's variances."""
    return parts_of(name)


@claim(title="A larger Hessian", about="Limit laws", pinned=list(CASES), expect="fails")
def test_larger_hessian(name: str) -> Evidence:
    r"""$\Gamma$ is 1.001 times the Hessian of the mean loss.

    Instead: It is the Hessian itself."""
    return parts_of(name, factor=1.001)[1]


@claim(title="The limit path is a minimiser", about="Limit laws", pinned=list(NAMED))
def test_path(penalty: str) -> Evidence:
    r"""The limit path minimises $W'v + \frac12 v'\Gamma v + tJ_\infty(v)$, where $J_\infty$ leaves
    the intercept alone: no change in one coordinate does better, nor does the path at another
    $t$."""
    return minimises(SPARSE, NAMED[penalty])


@claim(title="The limit path of a larger penalty", about="Limit laws", pinned=FELT, expect="fails")
def test_path_of_a_larger_penalty(penalty: str) -> Evidence:
    r"""The limit path minimises $W'v + \frac12 v'\Gamma v + 1.1\,tJ_\infty(v)$, for a $J_\infty$
    that is not 0.

    Instead: It minimises that with 1 in place of 1.1."""
    return minimises(SPARSE, NAMED[penalty], scale=1.1)


@claim(
    title="Doubling the penalty doubles t", about="Limit laws", pinned=["L1()", "Bridge(gamma=0.5)"]
)
def test_neighbouring_law(penalty: str) -> Evidence:
    """The neighbouring law whose penalty is doubled has the path of the limit at 2t."""
    return rescaled(NAMED[penalty], 2)


@claim(
    title="Doubling the penalty more than doubles t",
    about="Limit laws",
    pinned=["L1()", "Bridge(gamma=0.5)"],
    expect="fails",
)
def test_neighbouring_law_further_on(penalty: str) -> Evidence:
    """The neighbouring law whose penalty is doubled has the limit's path at $2.02t$.

    Instead: It has the path at $2t$."""
    return rescaled(NAMED[penalty], 2.02)


@each_folded_penalty
@claim(title="Where the limit path is unique", about="Limit laws", pinned=[SPARSE])
def test_unique_path(design: designs.Design, penalty: Penalty, bend: float) -> Evidence:
    r"""The limit is declared unique until $t$ times the sharpest bend of $J_\infty$ reaches the
    least curvature on the nulls."""
    return convex_up_to(design, penalty, bend)


@each_folded_penalty
@claim(
    title="A unique limit path for 1% longer", about="Limit laws", pinned=[SPARSE], expect="fails"
)
def test_unique_path_for_longer(design: designs.Design, penalty: Penalty, bend: float) -> Evidence:
    """The limit is declared unique for 1% longer than its contrast is convex.

    Instead: It is declared unique for just as long."""
    return convex_up_to(design, penalty, bend / 1.01)
