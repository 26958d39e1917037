"""Limits under penalties on the whole vector and under constraints, against exact values."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import find, settings
from scipy.optimize import Bounds, LinearConstraint, nnls
from scipy.stats import chi2, norm, qmc
from vector_cases import Largest, Length

import rootn
from rootn import designs, strategies
from rootn.errors import InvalidArgument, NoLimit, Unsupported
from rootn.estimators import (
    L0,
    L1,
    Absolute,
    AdaptiveLasso,
    Contrast,
    FusedLasso,
    GeneralisedLasso,
    GroupLasso,
    Huber,
    Slope,
    Squared,
)

POSITIVE = Bounds(0, np.inf)


def draws(beta, penalty, t, correlation=0.0, constraints=None):
    """u(t) at even points, which give means to about 1e-3."""
    design = designs.linear(beta, correlation=correlation)
    law = rootn.limit_law(design, loss=Squared(), penalty=penalty, constraints=constraints)
    z = norm.ppf(qmc.Sobol(len(beta), rng=0).random_base2(15))
    return law.path(z @ np.linalg.cholesky(law.score_covariance).T, [t])[:, 0]


def near(value):
    return pytest.approx(value, abs=2e-3)


def test_the_group_lasso():
    u = draws([3, 4, 0, 0], GroupLasso([[0, 1], [2, 3]]), 2)
    assert np.mean(~u[:, 2:].any(axis=1)) == near(chi2.cdf(2, 2))
    assert u[:, :2].mean(axis=0) == near(-(2**0.5) * np.array([3, 4]) / 5)


def test_the_fused_lasso():
    u = draws([1, 1], FusedLasso(), 1)
    assert np.mean(u[:, 0] == u[:, 1]) == near(2 * norm.cdf(0.5**0.5) - 1)


def test_the_sorted_norm():
    assert np.mean(~draws([0, 0], Slope([2, 1]), 1).any(axis=1)) == near(0.426702)


def test_the_adaptive_lasso():
    assert np.mean(draws([2, 0], AdaptiveLasso(rate=1), 2)[:, 1] == 0) == near(chi2.cdf(1, 1))
    biased = draws([2, 0], AdaptiveLasso(rate=0.5), 2)
    oracle, free = (draws([2, 0], AdaptiveLasso(), t, correlation=0.5) for t in (2, 0))
    assert not np.r_[biased[:, 1], oracle[:, 1]].any()
    assert [biased[:, 0].mean(), oracle[:, 0].var(), free[:, 0].var()] == near([-0.5, 1, 4 / 3])


def test_the_cone():
    zeros = (draws([0, 0], None, 0, 0.5, POSITIVE) == 0).sum(axis=1)
    assert [np.mean(zeros == 2), np.mean(zeros == 0)] == near([1 / 3, 1 / 6])


@pytest.mark.parametrize("beta", [[0, 0, 0], [2, -2, 1], [0, 30, 0]])
@pytest.mark.parametrize(
    ("own", "bundled"), [(Largest(), Slope([1, 0, 0])), (Length(), GroupLasso([[0, 1, 2]], [1]))]
)
def test_the_limit_found_from_a_map_is_the_bundled_one(beta, own, bundled):
    design = designs.linear(beta, correlation=0.5)
    found, known = (
        rootn.limit_law(design, loss=Squared(), penalty=L1() + 2 * penalty, intercept=True)
        for penalty in (own, bundled)
    )
    t = [0, 0.3, 1, 10]
    np.testing.assert_allclose(found.sample(t, 64, 0), known.sample(t, 64, 0), atol=1e-4)


def test_a_target_that_is_held_back_is_the_constrained_fit_with_its_own_sandwich():
    X, y = designs.linear([1, -1, 2], correlation=0.3).sample(80, np.random.default_rng(0))
    table = designs.from_table(X, y)
    law = rootn.limit_law(table, loss=Squared(), penalty=None, constraints=POSITIVE)
    np.testing.assert_allclose(law.target, nnls(X, y)[0], rtol=1e-12)
    scores = 2 * X * (X @ law.target - y)[:, None]
    np.testing.assert_allclose(law.score_covariance, np.cov(scores.T, bias=True), rtol=1e-10)
    assert not law.sample([0], 100, 0)[..., 1].any()


def test_a_target_that_is_held_back_on_normal_columns():
    design = designs.linear([1, -1], correlation=0.5)
    law = rootn.limit_law(design, loss=Squared(), penalty=None, constraints=POSITIVE)
    np.testing.assert_allclose(law.target, [0.5, 0], atol=1e-12)
    assert law.score_covariance[0, 0] == pytest.approx(4 * (1 + 0.75))


def test_a_contrast_leaves_the_intercept_of_a_formula_unconstrained():
    frame = pd.DataFrame({"x": [-1, -1, 1, 1], "y": [-4, -2, -2, 0]})
    squares = Contrast.from_function(lambda row, phi: (row[1] - row[0] @ phi) ** 2, start=[0, 0])
    design = designs.from_formula("y ~ x", frame)
    law = rootn.limit_law(design, loss=squares, penalty=None, constraints=POSITIVE)
    np.testing.assert_allclose(law.target, [-2, 1], rtol=1e-6)


def sampled(beta):
    def draw(n, rng):
        X = rng.standard_normal((n, len(beta)))
        return X, X @ beta + rng.standard_normal(n)

    return designs.from_sampler(draw, rows=2**16)


def test_a_sampled_target_lies_on_its_constraints():
    simplex = [POSITIVE, LinearConstraint([1, 1, 1], 1, 1)]
    design, options = sampled([0.3, 0.7, 0]), {"loss": Squared(), "constraints": simplex}
    target = rootn.limit_law(design, penalty=None, **options).target
    assert target[2] == 0
    assert target.sum() == pytest.approx(1, abs=1e-15)
    rootn.check_path_limit(design, penalty=None, **options).require()
    tied = rootn.limit_law(sampled([0.5, 0.5, 0]), penalty=FusedLasso(), **options)
    np.testing.assert_allclose(tied.target, [0.5, 0.5, 0], rtol=1e-15)


@pytest.mark.parametrize(("last", "drift"), [(3, [0, 0, 0]), (3.2, [1, -2, 1])])
def test_a_sampled_target_lies_on_a_kink_of_three_coordinates(last, drift):
    penalty = GeneralisedLasso([[1, -2, 1]])
    law = rootn.limit_law(sampled([1, 2, last]), loss=Squared(), penalty=penalty)
    assert law.drift.tolist() == drift
    assert law.limit_penalty.weight == (last == 3)


def test_a_sampled_target_that_is_held_back():
    law = rootn.limit_law(sampled([-1, 0, 1]), loss=Squared(), penalty=L1(), constraints=POSITIVE)
    assert law.target.tolist() == [0, 0, pytest.approx(1, abs=0.03)]
    assert law.cone.equal.tolist() == [True, False]
    np.testing.assert_allclose(np.diag(law.score_covariance), [12, 8, 8], rtol=0.1)


@pytest.mark.parametrize(("low", "high"), [(-np.inf, np.inf), (0, np.inf), (-np.inf, 0)])
def test_quadrature_does_not_move_a_zero_of_a_target_that_is_held_back(low, high):
    # At (0, 0, 1), the residual is independent of the last two columns.
    design = designs.linear([-1, 0.5, 1], correlation=0.5)
    bounds = Bounds([0, low, -np.inf], [np.inf, high, np.inf])
    law = rootn.limit_law(design, loss=Huber(), penalty=L1(), constraints=bounds)
    assert law.target.tolist() == [0, 0, pytest.approx(1, abs=1e-4)]
    assert law.drift.tolist() == [0, 0, 1]
    assert law.cone.equal.tolist() == [True] + [False] * (0 in (low, high))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"penalty": AdaptiveLasso(rate=0.4)}, Unsupported, "no limit J∞"),
        ({"penalty": L0(), "constraints": POSITIVE}, Unsupported, "only convex penalties"),
        ({"penalty": AdaptiveLasso(), "constraints": POSITIVE}, Unsupported, "pilot"),
        ({"loss": Absolute(), "constraints": POSITIVE}, NoLimit, "rule out"),
        ({"constraints": [POSITIVE, LinearConstraint([1, 1], ub=-1)]}, InvalidArgument, "infeas"),
        ({"penalty": Slope([3, 2, 1]), "intercept": True}, InvalidArgument, "there are 2"),
    ],
)
def test_what_has_no_limit_here_is_refused_by_name(arguments, error, message):
    with pytest.raises(error, match=message):
        rootn.limit_law(designs.linear([1, -1]), **{"loss": Squared(), "penalty": None} | arguments)


def test_the_strategies_reach_ties_and_scattered_groups():
    ties = strategies.tied_coefficients(p=[4], signals=[1.0, 2.0])
    seeded = settings(derandomize=True, database=None, max_examples=10_000)
    assert find(ties, lambda b: b[0] == b[1] == -b[3] != 0 == b[2], settings=seeded)[0] in (1, 2)
    scattered = find(strategies.groups(3), lambda groups: [0, 2] in groups, settings=seeded)
    assert scattered == [[0, 2], [1]]
