"""Contrasts whose scale, rounding or corner could mislead the audit."""

import numpy as np
import pytest
from scipy import stats

import rootn
from rootn import designs
from rootn.checks.audit.contrast import contrast_conditions
from rootn.errors import NoLimit
from rootn.estimators import (
    L1,
    Absolute,
    Contrast,
    Huber,
    Loss,
    Penalty,
    Quantile,
    Squared,
    fit_path,
)
from rootn.limits.minimum import minimum_of


@pytest.mark.parametrize("rows", [40, 200])
def test_huber_on_a_table_in_large_units_does_not_fail(rows):
    X, y = designs.linear([1, -2]).sample(rows, 0)
    result = rootn.audit(designs.from_table(X, 5e4 * y), loss=Huber(), penalty=L1(), intercept=True)
    assert result.conditions["P-4"].verdict == "holds"
    assert result.verdict != "fails"


@pytest.mark.parametrize(("power", "verdict"), [(1, "fails"), (2, "holds")])
def test_a_corner_that_only_some_responses_have_is_found(power, verdict):
    loss = Loss.from_function(
        lambda y, eta: np.where(y > 2, 5 * abs(y - eta) ** power, (y - eta) ** 2)
    )
    minimum = minimum_of(designs.from_table(np.ones(5), [0.0, 1, 3, 5, 6]), loss, False)
    assert {row.check: row.verdict for row in contrast_conditions(minimum)}["P-4"] == verdict


def test_rounding_is_not_taken_for_a_concave_corner():
    X, y = designs.linear([1, -2]).sample(200, 0)
    for function, response in [
        (lambda y, eta: np.maximum(0, 1 - y * eta) ** 2, np.sign(y)),
        (lambda y, eta: ((y - eta) / y) ** 2, 3 + np.abs(y)),
    ]:
        loss = Loss.from_function(function)
        fit = fit_path(X, response, loss=loss, penalty=None, lambdas=[0]).coef[0]
        nearby = fit + 1e-3 * np.r_[np.eye(2), -np.eye(2)]
        assert np.all(function(response, nearby @ X.T).mean(1) > function(response, X @ fit).mean())
        assert rootn.limit_law(designs.from_table(X, response), loss=loss, penalty=L1()).sd.all()


@pytest.mark.parametrize(("beta", "verdict"), [(1.0, "undecided"), (0.5, "holds")])
def test_a_corner_of_the_penalty_at_beta_gets_no_linear_limit(beta, verdict):
    capped = Penalty.from_function(lambda phi, n: np.minimum(np.abs(phi), 1) / np.sqrt(n))
    result = rootn.audit(designs.linear([beta, 0]), loss=Squared(), penalty=capped)
    assert result.conditions["19"].verdict == verdict


def standing(minimum):
    return {row.verdict for row in contrast_conditions(minimum) if not row.assumed}


@pytest.mark.parametrize(
    "columns",
    [
        lambda X: np.c_[np.ones(len(X)), 2000 + 5 * X[:, 0]],
        lambda X: X @ [[1, 1], [0, 1e-3]],
        lambda X: X + 1e4,
        lambda X: X * [1e9, 1e-9],
    ],
    ids=["years", "nearly collinear", "far from 0", "extreme units"],
)
def test_a_contrast_on_awkward_columns_has_the_limit_of_its_loss(columns):
    X, y = designs.linear([1, -2]).sample(60, 0)
    design = designs.from_table(columns(X), y)
    squares = Contrast.from_function(lambda d, phi: (d[1] - d[0] @ phi) ** 2, start=[0, 0])
    assert standing(minimum_of(design, squares)) == {"holds"}
    found, right = (rootn.limit_law(design, loss=f, penalty=L1()) for f in (squares, Squared()))
    assert found.target == pytest.approx(right.target, rel=1e-6)
    assert found.sd == pytest.approx(right.sd, rel=1e-4)


def test_a_users_loss_on_separated_classes_has_no_limit():
    X, _ = designs.linear([1, -2]).sample(60, 0)
    logistic = Loss.from_function(lambda y, eta: np.logaddexp(0, eta) - y * eta)
    with pytest.raises(NoLimit, match="falls for ever"):
        rootn.limit_law(designs.from_table(X, 1.0 * (X[:, 0] > 0)), loss=logistic, penalty=L1())


@pytest.mark.parametrize(("noise", "level"), [(stats.gamma(0.2), 0.1), (stats.chi2(1), 0.01)])
def test_a_quantile_beside_a_pole_of_the_density_has_a_curvature(noise, level):
    minimum = minimum_of(designs.linear([1, 0], noise=noise, atoms=6), Quantile(level), True)
    assert standing(minimum) == {"holds"}
    assert minimum.hessian[0, 0] == pytest.approx(noise.pdf(noise.ppf(level)))


def test_a_quantile_on_a_pole_of_the_density_has_none():
    design = designs.linear([1, 0], noise=stats.dgamma(0.5, loc=1), atoms=6)
    rows = contrast_conditions(minimum_of(design, Quantile(0.5), True))
    assert [row.check for row in rows if row.verdict == "fails"] == ["P-2"]


@pytest.mark.parametrize("atoms", [6, None])
def test_quadrature_does_not_make_a_zero_of_beta_active(atoms):
    huber = Contrast.from_function(lambda d, phi: Huber().value(d[1], d[0] @ phi), start=[0, 0])
    law = rootn.limit_law(designs.linear([1, 0], atoms=atoms), loss=huber, penalty=L1())
    assert law.drift.tolist() == [1, 0]


def test_centred_columns_see_both_sides_of_the_end_of_the_noise():
    """E|ε − x'v| − E|ε| is about E (x'v)₊², which is ‖v‖²/2."""
    minimum = minimum_of(designs.linear([1, 0], noise=stats.expon()), Absolute())
    assert standing(minimum) == {"holds"}
    assert minimum.hessian == pytest.approx(np.eye(2))
    few = minimum_of(designs.linear([1, 0], noise=stats.expon(), atoms=6), Absolute())
    assert [row.check for row in contrast_conditions(few) if row.verdict == "fails"] == ["P-2"]


LOG_COSH = Loss.from_function(lambda y, eta: np.logaddexp(y - eta, eta - y))


@pytest.mark.parametrize("sd", [1e5, 1e9])
def test_a_bend_far_narrower_than_the_noise_has_the_curvature_of_a_corner(sd):
    minimum = minimum_of(designs.linear([1, 0], noise=stats.norm(0, sd), atoms=6), LOG_COSH)
    assert standing(minimum) == {"holds"}
    assert sd * minimum.hessian == pytest.approx(2 * stats.norm.pdf(0) * np.eye(2), abs=1e-4)


@pytest.mark.parametrize("loss", [LOG_COSH, Huber()])
@pytest.mark.parametrize(("unit", "found"), [(1e9, {"holds"}), (1e11, {"holds", "undecided"})])
def test_a_table_in_vast_units_breaks_no_condition(loss, unit, found):
    X, y = designs.linear([1, -2]).sample(200, 0)
    assert standing(minimum_of(designs.from_table(X, unit * y), loss)) == found


def test_a_rate_is_out_of_regime_while_the_fits_leave_the_bend():
    X, y = designs.linear([1, -2]).sample(200, 0)
    evidence = rootn.check_path_rate(designs.from_table(X, 1e9 * y), loss=Huber(), penalty=L1())
    assert evidence.verdict == "undecided"
    assert "over which the loss bends" in evidence.reason


@pytest.mark.parametrize(("middle", "broken"), [([0], ["P-2"]), ([], [])])
def test_a_continuous_slope_has_infinite_curvature_only_on_a_row(middle, broken):
    loss = Loss.from_function(lambda y, eta: np.abs(y - eta) ** 1.5)
    y = np.array([-3.0, -1, *middle, 1, 3])
    rows = contrast_conditions(minimum_of(designs.from_table(np.ones(len(y)), y), loss))
    assert [row.check for row in rows if row.verdict == "fails"] == broken
