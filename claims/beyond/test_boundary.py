"""A parameter on the boundary of its constraints."""

import numpy as np
import pytest
from scipy.optimize import Bounds

import rootn
from rootn import Evidence, claim, designs, strategies
from rootn.claims.models import pinned
from rootn.designs import Design
from rootn.estimators import L1, Penalty, Squared

ABOUT = "Beyond the paper: a parameter on the boundary"
POSITIVE = Bounds(0, np.inf)
BETA = strategies.coefficients(p=(2, 3, 4), signals=(1.0, 3.0), zeros=1)
DESIGNS = strategies.linear_designs(
    beta=BETA.map(lambda beta: [abs(b) for b in beta]),
    noises=["gaussian", "skewed"],
    atoms=(16, 32),
)
PINNED = [designs.linear([1, 0, 0], correlation=0.5)]


@pytest.mark.parametrize("penalty", [None, L1()], ids=["no penalty", "lasso"])
@claim(
    title="The limit on the tangent cone",
    about=ABOUT,
    designs=DESIGNS,
    draws=4,
    pinned=[*PINNED, pinned.STACKLOSS],
)
def test_cone(design: Design, penalty: Penalty | None) -> Evidence:
    r"""Under the constraint $\phi \ge 0$, the limit minimises the usual contrast over the tangent
    cone at $\beta$. With no penalty, it is the normal limit projected on that cone in the metric
    $\Gamma$. A constraint that holds $\beta$ back becomes an equality."""
    return rootn.check_path_limit(design, loss=Squared(), penalty=penalty, constraints=POSITIVE)


@claim(
    title="A normal limit on the boundary",
    about=ABOUT,
    designs=DESIGNS,
    draws=2,
    pinned=PINNED,
    expect="fails",
)
def test_normal_limit(design: Design) -> Evidence:
    r"""Where some $\beta_j = 0$, non-negative least squares has the normal limit of least squares.

    Instead: Its limit is the projection of that one on the cone in which those coordinates are not
    negative."""
    law = rootn.limit_law(design, loss=Squared(), penalty=None)
    return rootn.check_path_limit(
        design, loss=Squared(), penalty=None, constraints=POSITIVE, limit=law
    )


def zeros(count: int, probability: float) -> Evidence:
    return rootn.check_path_probability(
        designs.linear([0, 0], correlation=0.5),
        loss=Squared(),
        penalty=None,
        constraints=POSITIVE,
        event=lambda u: (u[:, 0] == 0).sum(axis=1) == count,
        probability=probability,
    )


each_count = pytest.mark.parametrize("count", [2, 0], ids=["both", "neither"])


@each_count
@claim(title="The chance of zeros on a boundary", about=ABOUT)
def test_chance_of_zeros(count: int) -> Evidence:
    r"""With $\beta = 0$ and two columns of correlation $\rho$, non-negative least squares sets both
    or neither to 0 with limiting probability $\frac14 \pm \arcsin(\rho)/2\pi$."""
    return zeros(count, 0.25 + (count - 1) * np.arcsin(0.5) / (2 * np.pi))


@each_count
@claim(title="Zeros on a boundary are independent", about=ABOUT, expect="fails")
def test_independent_zeros(count: int) -> Evidence:
    r"""With two correlated columns and $\beta = 0$, non-negative least squares sets both, or
    neither, to 0 with limiting probability $\frac14$.

    Instead: With correlation $\rho$, those probabilities are $\frac14 \pm \arcsin(\rho)/2\pi$."""
    return zeros(count, 0.25)
