"""Each bundled loss is its formula, and has the derivatives and the bounds that it declares."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit, logit

from rootn import Evidence, claim
from rootn.claims.foundations.checks import check_equal
from rootn.claims.models.location import Array
from rootn.estimators import (
    Absolute,
    Expectile,
    Huber,
    Logistic,
    Loss,
    Poisson,
    Quantile,
    Squared,
    Tukey,
)
from rootn.estimators.losses import Likelihood

FORMULAS: dict[Loss, Callable[[Array, Array], Array]] = {
    Squared(): lambda y, eta: (y - eta) ** 2,
    Logistic(): lambda y, eta: np.log(1 + np.exp(eta)) - y * eta,
    Poisson(): lambda y, eta: np.exp(eta) - y * eta,
    Absolute(): lambda y, eta: np.abs(y - eta),
    Quantile(0.3): lambda y, eta: (y - eta) * (0.3 - (y < eta)),
    Expectile(0.8): lambda y, eta: np.abs(0.8 - (y < eta)) * (y - eta) ** 2,
    Huber(1.5): lambda y, eta: np.where(
        np.abs(y - eta) <= 1.5, (y - eta) ** 2 / 2, 1.5 * np.abs(y - eta) - 1.5**2 / 2
    ),
    Tukey(2.5): lambda y, eta: 2.5**2 / 6 * (1 - np.maximum(1 - (y - eta) ** 2 / 2.5**2, 0) ** 3),
}
#: The residuals at which a formula changes, and how far its slope jumps there.
KINKS: dict[Loss, list[tuple[float, float]]] = {
    Absolute(): [(0, 2)],
    Quantile(0.3): [(0, 1)],
    Expectile(0.8): [(0, 0)],
    Huber(1.5): [(-1.5, 0), (1.5, 0)],
    Tukey(2.5): [(-2.5, 0), (2.5, 0)],
}
#: Each family's law at η, its η at a mean, and some means.
FAMILIES: dict[Likelihood, tuple[Callable[[Array], Any], Callable[[Array], Array], Array]] = {
    Logistic(): (lambda eta: stats.bernoulli(expit(eta)), logit, np.array([0.1, 0.5, 0.8])),
    Poisson(): (lambda eta: stats.poisson(np.exp(eta)), np.log, np.array([0.1, 1.0, 7.0])),
}
#: No residual on this grid is at a kink.
Y, ETA = np.meshgrid([0.0, 0.25, 1.0], np.linspace(-4, 4, 161) + 0.013)
STEP = 1e-6

NAMED = {str(loss): loss for loss in FORMULAS}
LIKELIHOODS = {str(loss): loss for loss in FAMILIES}
#: The losses that bound their curvature on an interval.
BOUNDED = [str(loss) for loss in (Logistic(), Poisson(), Expectile(0.8), Huber(1.5), Tukey(2.5))]


def slope(function: Callable[[Array, Array], Array], y: Array, eta: Array) -> Array:
    return (function(y, eta + STEP) - function(y, eta - STEP)) / (2 * STEP)


def formula(loss: Loss, factor: float = 1.0) -> Evidence:
    rho = FORMULAS[loss]
    return check_equal(
        [loss.value(Y, ETA), loss.derivative(Y, ETA), loss.curvature(Y, ETA)],
        factor * np.array([rho(Y, ETA), slope(rho, Y, ETA), slope(loss.derivative, Y, ETA)]),
        tolerance=1e-7,
    )


def kinks(loss: Loss, shift: float = 0.0) -> list[Evidence]:
    declared, true = sorted(loss.kinks), np.add(KINKS[loss], [shift, 0])
    return [
        check_equal(len(declared), len(true)),
        check_equal([(kink.residual, kink.jump) for kink in declared], true),
    ]


def least_curvature(loss: Loss, excess: float = 0.0) -> Evidence:
    inside = ETA + np.linspace(0, 1.3, 261)[:, None, None]
    least = loss.curvature(Y + 0 * inside, inside).min(axis=0)
    return check_equal(loss.least_curvature(Y, ETA, ETA + 1.3), least + excess, tolerance=1e-4)


def likelihood(loss: Likelihood, shift: float = 0.0) -> list[Evidence]:
    (law, link, means), counts = FAMILIES[loss], np.arange(12.0)[:, None, None]
    return [
        check_equal(loss.mass(counts, ETA), law(ETA + shift).pmf(counts)),
        check_equal(loss.mean(ETA), law(ETA + shift).mean()),
        check_equal(loss.floor(means), FORMULAS[loss](means, link(means))),
    ]


@claim(title="Each loss is its formula", about="Losses", pinned=list(NAMED))
def test_formula(loss: str) -> Evidence:
    r"""The loss, its derivative in $\eta$ and its curvature are those of its formula."""
    return formula(NAMED[loss])


@claim(title="A loss that is 0.1% steeper", about="Losses", pinned=list(NAMED), expect="fails")
def test_steeper_formula(loss: str) -> Evidence:
    """The loss and its derivatives are those of 1.001 times its formula.

    Instead: They are those of the formula itself."""
    return formula(NAMED[loss], factor=1.001)


@claim(title="The kinks of each loss", about="Losses", pinned=[str(loss) for loss in KINKS])
def test_kinks(loss: str) -> list[Evidence]:
    """A loss declares each residual at which its formula changes, and the jump of its slope."""
    return kinks(NAMED[loss])


@claim(
    title="Kinks that are shifted",
    about="Losses",
    pinned=[str(loss) for loss in KINKS],
    expect="fails",
)
def test_shifted_kinks(loss: str) -> list[Evidence]:
    """A loss declares its kinks 0.001 to the right of its formula's.

    Instead: It declares them where they are."""
    return kinks(NAMED[loss], shift=0.001)


@claim(title="The least curvature of each loss", about="Losses", pinned=BOUNDED)
def test_least_curvature(loss: str) -> Evidence:
    r"""The bound that certificates use is the least curvature on its interval of $\eta$."""
    return least_curvature(NAMED[loss])


@claim(title="A bound above the least curvature", about="Losses", pinned=BOUNDED, expect="fails")
def test_more_than_the_least_curvature(loss: str) -> Evidence:
    """The bound that certificates use is 0.001 above the least curvature.

    Instead: It is the least curvature."""
    return least_curvature(NAMED[loss], excess=0.001)


@claim(title="The family of each likelihood", about="Losses", pinned=list(LIKELIHOODS))
def test_likelihood(loss: str) -> list[Evidence]:
    r"""A likelihood has its family's masses and mean at $\eta$, and its floor is its minimum."""
    return likelihood(LIKELIHOODS[loss])


@claim(
    title="A likelihood that is shifted", about="Losses", pinned=list(LIKELIHOODS), expect="fails"
)
def test_shifted_likelihood(loss: str) -> list[Evidence]:
    r"""A likelihood has its family's masses and mean at $\eta + 0.001$.

    Instead: It has them at $\eta$."""
    return likelihood(LIKELIHOODS[loss], shift=0.001)
