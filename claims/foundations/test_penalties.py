"""Each bundled penalty is its formula, and has the limit J∞ that it declares."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

import rootn
from rootn import Evidence, claim
from rootn.claims.foundations.checks import check_equal
from rootn.claims.models import pinned
from rootn.claims.models.location import Array
from rootn.designs import Design
from rootn.estimators import L0, L1, MCP, SCAD, Bridge, ElasticNet, Penalty, Ridge, Squared


def scad(phi: Array, lam: float, a: float = 3.7) -> Array:
    size = np.abs(phi)
    middle = (2 * a * lam * size - size**2 - lam**2) / (2 * (a - 1))
    flat = (a + 1) * lam**2 / 2
    return np.where(size <= lam, lam * size, np.where(size <= a * lam, middle, flat))


def mcp(phi: Array, lam: float, gamma: float = 3.0) -> Array:
    size = np.abs(phi)
    return np.where(size <= gamma * lam, lam * size - size**2 / (2 * gamma), gamma * lam**2 / 2)


class Formula(NamedTuple):
    """A penalty at weight λ. Its J∞ is `drift`(β)·v where β ≠ 0, and `null`(v) where β = 0.

    J∞ is reached at the rate n^-`rate`, or at a finite n if that is None.
    """

    value: Callable[[Array, float], Array]
    drift: Callable[[Array], Array] = np.zeros_like
    null: Callable[[Array], Array] = np.zeros_like
    rate: float | None = None


FORMULAS: dict[Penalty, Formula] = {
    L1(): Formula(lambda phi, lam: lam * np.abs(phi), np.sign, np.abs),
    Ridge(): Formula(lambda phi, lam: lam * phi**2, lambda beta: 2 * beta, rate=0.5),
    Bridge(1.5): Formula(
        lambda phi, lam: lam * np.abs(phi) ** 1.5,
        lambda beta: 1.5 * np.sign(beta) * np.abs(beta) ** 0.5,
        rate=0.25,
    ),
    Bridge(0.5): Formula(
        lambda phi, lam: lam * np.abs(phi) ** 0.5, null=lambda v: np.abs(v) ** 0.5, rate=0.25
    ),
    L0(): Formula(lambda phi, lam: lam * (phi != 0), null=lambda v: 1.0 * (v != 0)),
    ElasticNet(0.3): Formula(
        lambda phi, lam: lam * (0.3 * np.abs(phi) + 0.7 * phi**2),
        lambda beta: 0.3 * np.sign(beta) + 1.4 * beta,
        lambda v: 0.3 * np.abs(v),
        rate=0.5,
    ),
    SCAD(): Formula(scad, null=lambda v: scad(v, 1)),
    MCP(): Formula(mcp, null=lambda v: mcp(v, 1)),
    SCAD(a=2.5, rate=0.7): Formula(lambda phi, lam: scad(phi, lam, 2.5), rate=0.4),
    MCP(gamma=2, rate=0.7): Formula(lambda phi, lam: mcp(phi, lam, 2), rate=0.4),
}
BETAS = [[1.5, 0.0, -0.6]]
PHI = np.linspace(-5, 5, 101)
LADDER = (1e6, 1e8, 1e10, 1e12)

each_penalty = pytest.mark.parametrize("penalty", FORMULAS, ids=str)
#: The paper's own claims put the bridges through this check.
each_newer_penalty = pytest.mark.parametrize("penalty", [ElasticNet(0.3), SCAD(), MCP()], ids=str)


def formula(penalty: Penalty, factor: float = 1.0) -> Evidence:
    found = [penalty.value(PHI, 0.7)]
    if penalty.convex:
        absolute, power, exponent = penalty.terms
        found.append(0.7 * (absolute * np.abs(PHI) + power * np.abs(PHI) ** exponent))
    return check_equal(found, factor * FORMULAS[penalty].value(PHI, 0.7))


def limit(penalty: Penalty, beta: list[float], error: float = 0.0) -> list[Evidence]:
    _, drift, null, rate = FORMULAS[penalty]
    centre, v = np.array(beta), np.outer(PHI, np.ones(len(beta)))

    def claimed(v: Array) -> Array:
        return np.where(centre != 0, drift(centre) * v, null(v)) + error * np.abs(v)

    def bound(n: int) -> float:
        """Ridge's constant is the largest, at ‖v‖² = 75."""
        return 80 * float(n) ** -rate if rate else 1e-9

    return [
        rootn.check_penalty_limit(
            penalty, beta, limit=claimed, bound=bound, rate=rate, radius=5, n=LADDER
        ),
        check_equal(penalty.limit_at(centre).value(v, centre != 0), claimed(v)),
        check_equal(penalty.remainder(centre), rate or 0.5),
    ]


def path_limit(design: Design, penalty: Penalty, scale: float = 1.0) -> Evidence:
    law = rootn.limit_law(design, loss=Squared(), penalty=penalty).replace(penalty_scale=scale)
    return rootn.check_path_limit(design, loss=Squared(), penalty=penalty, limit=law, t=[0.5, 2])


@each_penalty
@claim(title="Each penalty is its formula", about="Penalties")
def test_formula(penalty: Penalty) -> Evidence:
    """The penalty is its formula, and so are the terms that a convex one hands to the solvers."""
    return formula(penalty)


@each_penalty
@claim(title="A penalty that is 0.1% steeper", about="Penalties", expect="fails")
def test_steeper_formula(penalty: Penalty) -> Evidence:
    """The penalty is 1.001 times its formula.

    Instead: It is its formula."""
    return formula(penalty, factor=1.001)


@each_penalty
@claim(title="The limit of each penalty", about="Penalties", pinned=BETAS)
def test_limit(beta: list[float], penalty: Penalty) -> list[Evidence]:
    r"""$nJ_n(\beta + v/\sqrt n) - nJ_n(\beta)$ tends to the $J_\infty(v)$ of the formula, and the
    penalty declares that limit and the rate at which it is reached."""
    return limit(penalty, beta)


@each_penalty
@claim(title="A larger limit of the penalty", about="Penalties", pinned=BETAS, expect="fails")
def test_larger_limit(beta: list[float], penalty: Penalty) -> Evidence:
    r"""$nJ_n(\beta + v/\sqrt n) - nJ_n(\beta)$ tends to $J_\infty(v) + 0.01\,\|v\|_1$.

    Instead: It tends to $J_\infty(v)$."""
    return limit(penalty, beta, error=0.01)[0]


@each_newer_penalty
@claim(
    title="The path's limit under further penalties", about="Penalties", pinned=[pinned.ORTHOGONAL]
)
def test_path_limit(design: Design, penalty: Penalty) -> Evidence:
    r"""With the elastic net, SCAD or MCP, the least squares path has the limit that $J_\infty$
    gives."""
    return path_limit(design, penalty)


@each_newer_penalty
@claim(
    title="The path's limit under a penalty that is 5% larger",
    about="Penalties",
    pinned=[pinned.ORTHOGONAL],
    expect="fails",
)
def test_path_limit_of_a_larger_penalty(design: Design, penalty: Penalty) -> Evidence:
    r"""With the elastic net, SCAD or MCP, the least squares path has the limit that
    $1.05\,J_\infty$ gives.

    Instead: It has the limit that $J_\infty$ gives."""
    return path_limit(design, penalty, scale=1.05)
