"""Section 5.3 and the Conclusion: AIC, which is a likelihood with the L0 penalty at t = 1."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from scipy.special import erf, kl_div
from statsmodels.discrete.discrete_model import Poisson as PoissonModel

import rootn
from rootn import Evidence, Interval, designs, strategies
from rootn.claims.models.location import BATCH, FREE, Array, Estimates, normal_means
from rootn.claims.models.pinned import OVERDISPERSED, POISSON
from rootn.claims.paper import as_printed, claim, corrected, counter_model
from rootn.designs import Design
from rootn.estimators import L0, L1, Penalty, Poisson, fit_path

ABOUT = "Section 5.3"
PAIR = designs.glm([0.5, 0], loss=Poisson(), correlation=0.8, atoms=8)
#: A full factorial, so that the information of its three nulls is diagonal.
THREE_NULLS = designs.glm(
    [1, 0, 0, 0],
    loss=Poisson(),
    atoms=[[1, a, b, c] for a in (-1, 1) for b in (-1, 1) for c in (-1, 1)],
)


def chance(
    design: Design,
    event: Callable[[Array], np.ndarray],
    value: float,
    penalty: Penalty | None = None,
) -> Evidence:
    return rootn.check_path_probability(
        design,
        loss=Poisson(),
        penalty=penalty or L0(),
        t=[1],
        event=lambda u: event(u[:, 0]),
        probability=value,
    )


@claim(
    title="The ℓ⁰ fit has the least AIC",
    about=ABOUT,
    designs=strategies.glm_designs(Poisson()),
    draws=5,
    pinned=[POISSON],
)
def test_l0_fit_has_the_least_aic(design: Design) -> Evidence:
    r"""The $\ell^0$ fit at $\lambda = 1/n$ has an AIC no greater than that of any submodel."""
    X, y = design.sample(200, rootn.rng())
    coef = fit_path(X, y, loss=Poisson(), penalty=L0(), lambdas=[1 / len(y)]).coef[0]
    aic = 2 * np.count_nonzero(coef) - 2 * PoissonModel(y, X).loglike(coef)
    p = X.shape[1]
    submodels = [list(kept) for size in range(1, p + 1) for kept in combinations(range(p), size)]
    others = [PoissonModel(y, X[:, kept]).fit(method="ncg", disp=False).aic for kept in submodels]
    empty = -2 * PoissonModel(y, X).loglike(np.zeros(p))
    return rootn.check_inequality(aic, [empty, *others])


@claim(title="The ℓ⁰ path is piecewise constant", about=ABOUT, pinned=[POISSON])
def test_l0_path_is_piecewise_constant(design: Design) -> Evidence:
    r"""The whole $\ell^0$ path takes at most $p + 1$ values."""
    X, y = design.sample(200, rootn.rng())
    coef = fit_path(X, y, loss=Poisson(), penalty=L0(), lambdas=np.geomspace(1e-6, 10, 500)).coef
    return rootn.check_inequality(len(np.unique(coef, axis=0)), X.shape[1] + 1)


@as_printed(
    title="AIC's chance of dropping a null, with the whole Hessian",
    about=(ABOUT, "E1"),
    pinned=[PAIR],
)
def test_selection_with_the_whole_hessian(design: Design) -> Evidence:
    r"""AIC drops a lone null with probability $\operatorname{erf}\sqrt 2 = 0.9545$, as follows from
    (20) as printed.

    Instead: It does so with probability $\operatorname{erf} 1 = 0.8427$."""
    return chance(design, lambda u: u[:, 1] == 0, erf(2**0.5))


@corrected(
    title="AIC's chance of dropping a null, with half the Hessian",
    about=(ABOUT, "E1"),
    pinned=[PAIR],
)
def test_selection_with_half_the_hessian(design: Design) -> Evidence:
    r"""AIC drops a lone null with probability $\operatorname{erf} 1 = 0.8427$, whatever
    its correlation."""
    return chance(design, lambda u: u[:, 1] == 0, erf(1))


def chance_of_the_true_model(design: Design, value: float) -> Evidence:
    evidence = chance(design, lambda u: np.all(u[:, 1:] == 0, axis=1), value)
    return replace(evidence, statistic="P(AIC is right)")


@as_printed(title="AIC selects the true model", about=(ABOUT, "E12"), pinned=[THREE_NULLS])
def test_aic_selects_the_true_model(design: Design) -> Evidence:
    """With three null columns, AIC selects the true model with a probability that tends to 1.

    Instead: With diagonal information, that probability tends to $0.8427^3 = 0.5984$."""
    return chance_of_the_true_model(design, 1)


@corrected(
    title="AIC's chance of selecting the true model", about=(ABOUT, "E12"), pinned=[THREE_NULLS]
)
def test_chance_of_the_true_model(design: Design) -> Evidence:
    """With diagonal information, AIC selects the true model with probability $0.8427^{|N|}$."""
    return chance_of_the_true_model(design, erf(1) ** 3)


@counter_model(title="AIC in a misspecified model", about=ABOUT, pinned=[OVERDISPERSED])
def test_selection_under_misspecification(design: Design) -> Evidence:
    r"""For a Poisson fit to overdispersed counts, AIC drops a null with probability
    $\operatorname{erf} 1$.

    Instead: The score varies more than $\Gamma$ says, so AIC drops the null less often."""
    return chance(design, lambda u: u[:, 2] == 0, erf(1))


@claim(title="An active coordinate has no atom", about=ABOUT, pinned=[PAIR])
def test_no_atom_on_an_active_coordinate(design: Design) -> Evidence:
    """Under AIC, an active coordinate of the limit has no atom at 0: it is seldom even within 0.001
    of it."""
    return chance(design, lambda u: np.abs(u[:, 0]) < 1e-3, 0)


@counter_model(title="No atom on a coordinate of order 1/√n", about=ABOUT)
def test_no_atom_on_a_coordinate_of_order_root_n() -> Evidence:
    r"""AIC drops a normal mean of $n^{-1/2}$, which is not 0, with a probability that tends to 0.

    Instead: It drops it about 65% of the time, so the limit is not uniform in $\beta$."""

    def dropped(data: Estimates) -> np.ndarray:
        return np.asarray(data.n * (data.values + data.n**-0.5) ** 2 / 2 < 1)

    return rootn.check_probability(dropped, normal_means, 0, n=FREE, batch=BATCH)


@claim(title="The ℓ⁰ penalty leaves no bias", about=(ABOUT, "Section 6"), pinned=[PAIR])
def test_l0_leaves_no_bias(design: Design) -> Evidence:
    r"""Under $\ell^0$, an active coordinate errs upwards half the time, even beside a null."""
    return chance(design, lambda u: u[:, 0] > 0, 0.5)


@counter_model(title="The ℓ¹ penalty leaves no bias", about="Section 6", pinned=[PAIR])
def test_l1_leaves_no_bias(design: Design) -> Evidence:
    r"""Under $\ell^1$, an active coordinate errs upwards half the time.

    Instead: It is drawn towards 0."""
    return chance(design, lambda u: u[:, 0] > 0, 0.5, L1())


@pytest.mark.parametrize(
    "check", [rootn.check_path_limit, rootn.check_path_law], ids=["sample by sample", "in law"]
)
@claim(title="The limit on finitely many t", about=ABOUT, pinned=[PAIR])
def test_limit_on_a_finite_set(design: Design, check: Callable[..., Evidence]) -> Evidence:
    r"""On finitely many $t$, the path converges to the argmin of
    $W'v + \frac12 v'\Gamma v + t\,\#\{j \in N : v_j \ne 0\}$."""
    return check(design, loss=Poisson(), penalty=L0(), t=[0.5, 1, 2])


@counter_model(
    title="The limit on an interval", about=(ABOUT, "Theorem 3", "Theorem 6"), pinned=[PAIR]
)
def test_limit_on_an_interval(design: Design) -> Evidence:
    r"""The $\ell^0$ path converges weakly in sup norm on $[0, 1]$.

    Instead: The minimum is not unique where the path jumps, so the limit holds only on finitely
    many $t$."""
    return rootn.check_path_limit(design, loss=Poisson(), penalty=L0(), t=Interval(0, 1))


@corrected(title="The weight at which two fits tie has a density", about=("E7", ABOUT))
def test_tie_has_a_density() -> Evidence:
    r"""For a Poisson mean with $\beta = 0$, the $\ell^0$ fit is unique except at one $t$, the log
    of the likelihood ratio. That $t$ has the limit $Z^2/2$, which has a density."""

    def counts(n: int, rng: np.random.Generator, size: int) -> Estimates:
        return Estimates(n, rng.poisson(n, size) / n)

    def tie(data: Estimates) -> Array:
        return np.asarray(data.n * kl_div(data.values, 1))

    limit = stats.chi2(1, scale=0.5)
    evidence = rootn.check_limit(tie, counts, 0, limit=limit, rate=0, n=FREE, batch=BATCH)
    named = (replace(plot, x_label="the t at which two fits tie") for plot in evidence.plots)
    return replace(evidence, plots=tuple(named))
