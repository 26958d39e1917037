"""Each bundled penalty on the whole vector is its formula, and so is its limit J∞."""

from collections.abc import Callable

import numpy as np
import pytest

from rootn import Evidence, claim
from rootn.claims.foundations.checks import check_equal
from rootn.claims.models.location import Array
from rootn.estimators import (
    L1,
    AdaptiveLasso,
    FusedLasso,
    GeneralisedLasso,
    GroupLasso,
    Penalty,
    Slope,
)

BETA, PILOT = np.array([3.0, -3.0, 0.0, 0.0]), np.array([3.0, -3.0, 0.5, -2.0])
POINTS = np.random.default_rng(0).normal(size=(64, 4))

Formula = Callable[[float, float, float, float], float]
#: Each penalty's value at (a, b, c, d), and its J∞ at BETA. An adaptive one is given PILOT.
FORMULAS: dict[Penalty, tuple[Formula, Formula]] = {
    L1(weights=[1, 0, 2, 3]): (
        lambda a, b, c, d: abs(a) + 2 * abs(c) + 3 * abs(d),
        lambda a, b, c, d: a + 2 * abs(c) + 3 * abs(d),
    ),
    GroupLasso([[0, 1], [2, 3]]): (
        lambda a, b, c, d: 2**0.5 * (np.hypot(a, b) + np.hypot(c, d)),
        lambda a, b, c, d: a - b + 2**0.5 * np.hypot(c, d),
    ),
    FusedLasso(): (
        lambda a, b, c, d: abs(a - b) + abs(b - c) + abs(c - d),
        lambda a, b, c, d: a - b + c - b + abs(c - d),
    ),
    GeneralisedLasso([[1, 1, 0, 0], [0, 2, 0, 1]]): (
        lambda a, b, c, d: abs(a + b) + abs(2 * b + d),
        lambda a, b, c, d: abs(a + b) - 2 * b - d,
    ),
    Slope([4, 3, 2, 1]): (
        lambda a, b, c, d: np.sort(np.abs([a, b, c, d])) @ [1, 2, 3, 4],
        lambda a, b, c, d: 3 * (a - b) + max(a, -b) + abs(c) + abs(d) + max(abs(c), abs(d)),
    ),
    AdaptiveLasso(gamma=1, rate=1): (
        lambda a, b, c, d: abs(a) / 3 + abs(b) / 3 + 2 * abs(c) + abs(d) / 2,
        lambda a, b, c, d: 2 * abs(c) + abs(d) / 2,
    ),
}
each_penalty = pytest.mark.parametrize("penalty", FORMULAS, ids=str)


def formulas(penalty: Penalty, factor: float = 1.0) -> Evidence:
    limit = penalty.limit_at(BETA).piloted(PILOT)
    found: list[Array] = [penalty.piloted(PILOT).total(POINTS, 1.0), limit.total(POINTS, BETA != 0)]
    written = [[formula(*point) for point in POINTS] for formula in FORMULAS[penalty]]
    return check_equal(found, factor * np.array(written))


@each_penalty
@claim(title="A penalty on the whole vector, and its limit", about="Penalties")
def test_formula_and_limit(penalty: Penalty) -> Evidence:
    r"""A penalty on the whole vector is its formula, and so is its $J_\infty$ at a $\beta$ with a
    tie and two zeros."""
    return formulas(penalty)


@each_penalty
@claim(
    title="A penalty on the whole vector that is 0.1% steeper", about="Penalties", expect="fails"
)
def test_steeper_formula_and_limit(penalty: Penalty) -> Evidence:
    r"""A penalty on the whole vector and its $J_\infty$ are 1.001 times their formulas.

    Instead: They are their formulas."""
    return formulas(penalty, factor=1.001)
