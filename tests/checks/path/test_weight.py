"""What λ_n and J_n settle without sampling is not left to a tolerance."""

import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import Bounds

import rootn
from rootn import designs
from rootn.checks.audit.penalty import penalty_conditions
from rootn.estimators import (
    L0,
    L1,
    MCP,
    SCAD,
    AdaptiveLasso,
    Bridge,
    ElasticNet,
    Penalty,
    Ridge,
    Squared,
)

DESIGN = designs.linear([1, 0])
LASSO = {"loss": Squared(), "penalty": L1()}


@pytest.mark.parametrize(
    ("weight", "verdict"),
    [
        (lambda n: 1e-5, "fails"),
        (lambda n: 1e-4 + n**-0.5, "fails"),
        (lambda n: 1e-12 + 1 / math.isqrt(n), "fails"),
        (lambda n: 1e-9 * np.log(n), "fails"),
        (lambda n: 1 / np.log(n), "undecided"),
        (lambda n: n**-0.5 + 1e-5 * (n % 2), "undecided"),
        (lambda n: min(0.1, 1e12 / n), "undecided"),
        (lambda n: np.log(n) / n**0.5, "holds"),
    ],
)
def test_consistency_needs_a_weight_that_vanishes(weight, verdict):
    assert rootn.check_path_consistency(DESIGN, **LASSO, weight=weight).verdict == verdict


def test_a_constant_weight_is_consistent_where_it_causes_no_bias():
    assert rootn.check_path_consistency(designs.linear([0, 0]), **LASSO, weight=lambda n: 1e-5)


@pytest.mark.parametrize(
    ("weight", "rate", "verdict"),
    [
        (lambda n: (np.log(n) / n) ** 0.5, 0.5, "fails"),
        (lambda n: (np.log(np.log(n)) / n) ** 0.5, 0.5, "fails"),
        (lambda n: 1e-6 * n**-0.25, 0.5, "fails"),
        (lambda n: (1 + 1e-9 * np.log(n)) / n**0.5, 0.5, "fails"),
        (lambda n: n**-0.3 / np.log(n) ** 0.25, 0.3, "fails"),
        (lambda n: 1e-4 * n**-0.25, 0.25, "undecided"),
        (lambda n: 30 * n**-0.6, 0.5, "undecided"),
        (lambda n: 2 * n**-0.5, 0.5, "holds"),
    ],
)
def test_the_rate_is_that_of_the_bias(weight, rate, verdict):
    design = designs.linear([10, 0])
    assert rootn.check_path_rate(design, **LASSO, weight=weight, rate=rate).verdict == verdict


@pytest.mark.parametrize("check", [rootn.check_path_limit, rootn.check_path_law])
def test_the_limit_needs_the_theorems_own_weight(check):
    for weight in lambda n: (1 + 1e-7) / n**0.5, lambda n: n**-0.5 + 1e-14:
        assert check(DESIGN, **LASSO, weight=weight).verdict == "fails"
    doubled = rootn.limit_law(DESIGN, **LASSO).replace(penalty_scale=2)
    assert check(DESIGN, **LASSO, weight=lambda n: 2 / n**0.5 + 1 / n, limit=doubled)


@pytest.mark.parametrize(
    ("weight", "verdict"),
    [
        (lambda n: (1 + 1e-9 * np.log(n)) / n**0.5, "fails"),
        (lambda n: (1 + 1e-10 * np.log(np.log(n))) / n**0.5, "fails"),
        (lambda n: n ** (-0.5 - 1e-10), "fails"),
        (lambda n: (1 + 1e-9 * np.sin(np.log(n))) / n**0.5, "undecided"),
        (lambda n: (1 + 1e-9 / np.log(n)) / n**0.5, "holds"),
        (lambda n: np.exp(-np.log(n) / 2), "holds"),
        (lambda n: n ** (-1 / 3) * n ** (-1 / 6), "holds"),
    ],
)
def test_a_weight_is_read_to_its_rounding(weight, verdict):
    assert rootn.check_path_limit(DESIGN, **LASSO, weight=weight).verdict == verdict


def test_the_weight_is_read_against_a_limit_on_another_scale():
    law = rootn.limit_law(DESIGN, **LASSO)
    limit = law.replace(
        hessian=3 * law.hessian, score_covariance=9 * law.score_covariance, penalty_scale=3
    )
    for extra, verdict in (0, "holds"), (1e-14, "fails"):
        options = {"limit": limit, "weight": lambda n, extra=extra: n**-0.5 + extra}
        assert rootn.check_path_limit(DESIGN, **LASSO, **options).verdict == verdict


@pytest.mark.parametrize(
    ("beta", "penalty", "weight", "verdict"),
    [
        ([0, 0], Ridge(), lambda n: n**-0.5 + 1e-7, "fails"),
        ([0, 0], Ridge(), lambda n: n**-0.4, "holds"),
        ([0], Bridge(1.5), lambda n: n**-0.5 + 1e-6 * n**-0.25, "fails"),
        ([0], Bridge(1.5), lambda n: 2 * n**-0.5, "holds"),
        ([1], Bridge(0.5), lambda n: n**-0.75 + 1e-6 * n**-0.5, "fails"),
        ([1], Bridge(0.5), lambda n: 2 * n**-0.75, "holds"),
        ([1], SCAD(), lambda n: n**-0.5 + 1e-7, "holds"),
        ([1, 0], AdaptiveLasso(rate=0.75), lambda n: n**-0.75 + 1e-12, "fails"),
        ([1, 0], AdaptiveLasso(rate=0.75), lambda n: 1 / (n**0.75 + 1e-9 * n), "fails"),
        ([1, 0], AdaptiveLasso(rate=0.75), lambda n: 2 * n**-0.75, "holds"),
    ],
)
def test_where_the_limit_has_no_scale_the_penalty_must_still_reach_it(
    beta, penalty, weight, verdict
):
    options = {"loss": Squared(), "penalty": penalty, "weight": weight}
    assert rootn.check_path_limit(designs.linear(beta), **options).verdict == verdict


@pytest.mark.parametrize(
    ("beta", "penalty", "weight", "claimed", "extra"),
    [
        ([1, 0], AdaptiveLasso(rate=0.75), lambda n: n**-2.0, None, lambda n: 1e-9 / n),
        ([0, 0], L1(), lambda n: 1 / n, None, lambda n: 1e-7 / n**0.5),
        ([1, 0], L0(), lambda n: n**-2.0, None, lambda n: 1e-9 / n),
        ([0, 0], ElasticNet(0.5), lambda n: 2 / n**0.5, L1(), lambda n: 1e-7 / n**0.5),
    ],
)
def test_a_weight_may_give_the_limit_of_another_penalty(beta, penalty, weight, claimed, extra):
    limit = rootn.limit_law(design := designs.linear(beta), loss=Squared(), penalty=claimed)
    options = {"loss": Squared(), "penalty": penalty, "limit": limit}
    assert rootn.check_path_limit(design, **options, weight=weight).verdict == "holds"
    evidence = rootn.check_path_limit(design, **options, weight=lambda n: weight(n) + extra(n))
    assert evidence.verdict == "fails"


def test_a_weight_is_idle_where_constraints_hold_the_fit():
    options = {"penalty": Ridge(), "intercept": True, "weight": lambda n: n**-0.5 + 1e-7}
    for upper, verdict in (0, "holds"), (np.inf, "fails"):
        options["constraints"] = Bounds(0, upper)
        assert (
            rootn.check_path_limit(designs.linear([0]), loss=Squared(), **options).verdict
            == verdict
        )


@pytest.mark.parametrize("penalty", [ElasticNet, SCAD, MCP])
@pytest.mark.parametrize("factor", [0.5, 2])
def test_a_gap_from_the_stated_limit_that_does_not_shrink_is_no_excuse(penalty, factor):
    class Misstated(penalty):
        def limit(self, beta):
            right = super().limit(beta)
            return replace(right, drift=factor * right.drift, weight=factor * right.weight)

    assert rootn.check_path_limit(DESIGN, loss=Squared(), penalty=Misstated()).verdict == "fails"


@pytest.mark.parametrize(
    "j", [lambda phi, n: abs(phi) / (n * np.log(n)) ** 0.5, lambda phi, n: abs(phi) * n**-0.51]
)
def test_a_penalty_that_nears_its_limit_slowly_is_undecided(j):
    evidence = rootn.check_path_limit(DESIGN, loss=Squared(), penalty=Penalty.from_function(j))
    assert evidence.verdict == "undecided"
    assert "out of regime" in evidence.reason


def of_root(function):
    return Penalty.from_function(lambda phi, n: function(abs(phi), np.sqrt(n)))


@pytest.mark.parametrize(
    ("function", "drift", "at_zero"),
    [
        (lambda x, root: np.log(1 + x) / root, 0.5, 2),
        (lambda x, root: (1 - np.exp(-x)) / root, np.exp(-1), 2),
        (lambda x, root: x * np.log(1 + 1 / root), 1, 2),
        (lambda x, root: x * (1 + 5 / np.log(root)) / root, 1, 2),
        (lambda x, root: x * root**6 / root**7, 1, 2),
        (lambda x, root: np.hypot(x, 1 / root) / root, 1, 5**0.5 - 1),
        (lambda x, root: np.log(1 + x / (x + 1 / root)) / root**2, 0, np.log(5 / 3)),
    ],
)
def test_a_penalty_that_cancels_overflows_or_bends_near_zero_has_its_limit(
    function, drift, at_zero
):
    penalty, beta = of_root(function), DESIGN.beta
    assert all(penalty_conditions(penalty, beta))
    limit = penalty.limit(beta).value(np.array([1.0, 2.0]), beta != 0)
    assert limit == pytest.approx([drift, at_zero], abs=1e-6)


@pytest.mark.parametrize(
    "factor",
    [
        lambda n: 2 + np.sin(np.log(n)),
        lambda n: n / 10 ** np.floor(np.log10(n)),
        lambda n: np.log(n) ** 3 / n**0.01,
        lambda n: 1 - n**-0.01,
    ],
)
def test_a_value_on_the_way_is_not_taken_for_the_limit(factor):
    penalty = of_root(lambda x, root: x * factor(root**2) / root)
    assert penalty_conditions(penalty, DESIGN.beta)[2].verdict == "undecided"


def test_a_weight_that_swings():
    def swing(n):
        return 1 + 0.01 * np.sin(np.log(n))

    assert rootn.check_path_rate(DESIGN, **LASSO, weight=lambda n: swing(n) / n**0.5)
    assert not rootn.check_path_consistency(
        DESIGN, **LASSO, weight=lambda n: 1e-9 * swing(n) + n**-0.5
    )


def test_a_weight_that_cancels_refutes_nothing():
    evidence = rootn.check_path_limit(DESIGN, **LASSO, weight=lambda n: np.log(1 + n**-0.5))
    assert evidence.verdict == "undecided"
    assert "cancel" in evidence.reason
