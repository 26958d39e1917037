import numpy as np
import pytest
import statsmodels.api as sm
from convex_cases import CONVEX_PENALTIES, Case, cases, examples, lambda_max, slsqp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model

from rootn.errors import InvalidArgument, NotCertified
from rootn.estimators import (
    L1,
    ElasticNet,
    Expectile,
    Huber,
    Logistic,
    Poisson,
    Ridge,
    Squared,
    Tukey,
    fit_path,
)

LOSSES = [Squared(), Logistic(), Poisson(), Huber(), Huber(0.01), Expectile(0.9)]


@examples(60)
@given(cases(rows=[40], regular=True), st.sampled_from([1, 0.7, 0.1]), st.booleans())
def test_elastic_net_agrees_with_scikit_learn(case, ratio, intercept):
    lambdas = lambda_max(case) * np.array([0.5, 0.01, 1.2, 0.1])
    path = case.fit(Squared(), ElasticNet(ratio), lambdas, intercept=intercept)
    for lam, coef, constant in zip(lambdas, path.coef, path.intercept, strict=True):
        alpha = lam * (1 - ratio / 2)
        peer = linear_model.ElasticNet(
            alpha,
            l1_ratio=lam * ratio / 2 / alpha,
            fit_intercept=intercept,
            tol=1e-14,
            max_iter=10**6,
        ).fit(case.X, case.signal, case.weights)
        assert_allclose([*coef, constant], [*peer.coef_, peer.intercept_], atol=1e-7)
        assert_array_equal(coef == 0, peer.coef_ == 0)


@examples(40)
@given(cases(), st.booleans())
def test_ridge_agrees_with_scikit_learn(case, intercept):
    path = case.fit(Squared(), Ridge(), [0.05], intercept=intercept)
    peer = linear_model.Ridge(0.05 * case.weights.sum(), fit_intercept=intercept)
    peer.fit(case.X, case.signal, case.weights)
    assert_allclose([*path.coef[0], *path.intercept], [*peer.coef_, peer.intercept_], atol=1e-10)


@pytest.mark.parametrize(
    ("loss", "family"),
    [
        (Squared(), sm.families.Gaussian()),
        (Logistic(), sm.families.Binomial()),
        (Poisson(), sm.families.Poisson()),
    ],
)
@examples(15)
@given(case=cases(rows=[200, 1300], regular=True))
def test_an_unpenalised_fit_agrees_with_statsmodels(loss, family, case):
    path = case.fit(loss, None, [0, 1], intercept=True)
    design = sm.add_constant(case.X, prepend=False)
    peer = sm.GLM(case.y(loss), design, family, freq_weights=case.weights).fit(tol=1e-12)
    assert_allclose(np.column_stack([path.coef, path.intercept]), [peer.params] * 2, atol=1e-8)


@pytest.mark.parametrize("loss", LOSSES, ids=str)
@pytest.mark.parametrize("penalty", CONVEX_PENALTIES, ids=str)
@examples(12)
@given(case=cases(), intercept=st.booleans())
def test_a_general_optimiser_gets_close_and_no_lower(loss, penalty, case, intercept):
    if intercept:  # Both kinds of response, so that the intercept has a minimum.
        case = Case(case.X, np.append([2.0, -2.0], case.signal[2:]), case.weights)
    p, lambdas = case.X.shape[1], [0.3, 0.02]
    y, shares = case.y(loss), case.weights / case.weights.sum()
    path = case.fit(loss, penalty, lambdas, intercept=intercept)
    for lam, coef, constant in zip(lambdas, path.coef, path.intercept, strict=True):

        def split(z, lam=lam):
            """The objective of φ = φ⁺ − φ⁻, smooth on φ± ≥ 0, and its forward differences."""
            Z = z + 2**-26 * np.eye(len(z) + 1, len(z), -1)
            eta = (Z[:, :p] - Z[:, p:-1]) @ case.X.T + Z[:, -1:] * intercept
            values = loss.value(y, eta) @ shares + penalty.value(Z[:, :-1], lam).sum(1)
            return values[0], (values[1:] - values[0]) * 2**26

        bounds = [(0, 100)] * 2 * p + [(-100, 100)]
        peer = slsqp(split, np.zeros(2 * p + 1), jac=True, bounds=bounds)
        assert -1e-12 < peer.fun - case.objective(loss, penalty, lam, coef, constant) < 1e-5


@pytest.mark.parametrize("loss", LOSSES, ids=str)
@examples(25)
@given(case=cases(rows=[200], regular=True), unit=st.sampled_from([1e-100, 1e-9, 1e9, 1e100]))
def test_the_units_of_columns_do_not_matter(loss, case, unit):
    lambdas = np.array([0, 0.001, 0.1])
    usual = case.fit(loss, L1(), lambdas, intercept=True)
    rescaled = Case(case.X * unit, case.signal, case.weights)
    path = rescaled.fit(loss, L1(), lambdas * unit, intercept=True)
    assert_allclose(path.coef * unit, usual.coef, atol=1e-9)

    units = unit ** np.linspace(-1, 1, case.X.shape[1])
    path = Case(case.X * units, case.signal, case.weights).fit(loss, None, [0], intercept=True)
    assert_allclose(path.coef * units, usual.coef[:1], atol=1e-9)


@examples(25)
@given(cases(rows=[40], regular=True), st.sampled_from([1e-100, 1e-9, 1e9, 1e100]))
def test_the_units_of_the_response_do_not_matter(case, unit):
    rescaled, lambdas = Case(case.X, case.signal * unit, case.weights), np.array([0, 0.1])
    for loss, same in [(Squared(),) * 2, (Expectile(0.2),) * 2, (Huber(1), Huber(unit))]:
        path = rescaled.fit(same, L1(), lambdas * unit)
        assert_allclose(path.coef / unit, case.fit(loss, L1(), lambdas).coef, atol=1e-10)


@pytest.mark.parametrize("loss", LOSSES, ids=str)
def test_the_intercept_absorbs_a_distant_origin_and_a_constant_column(loss):
    rng = np.random.default_rng(1)
    X = np.column_stack([rng.integers(-99, 99, (100, 2)) / 64, np.full(100, 0.1)])
    signal = X[:, 0] + rng.normal(size=100)
    near, far = (
        Case(X + origin, signal, np.ones(100)).fit(loss, L1(), [0, 0.001], intercept=True)
        for origin in (0, 1e9)
    )
    assert_allclose(far.coef, near.coef, atol=1e-12)
    assert not far.coef[:, 2].any()


def test_fits_come_back_in_the_order_given():
    X, y = 2 * np.eye(4)[:, :3], [6, 6, 2, 1]
    path = fit_path(X, y, loss=Squared(), penalty=L1(), lambdas=[0.5, 7, 0, 0.5])
    assert_array_equal(path.coef, [[2.75, 2.75, 0.75], [0, 0, 0], [3, 3, 1], [2.75, 2.75, 0.75]])
    assert_array_equal(path.intercept, np.zeros(4))
    assert_array_equal(path.residual, np.zeros(4))


@pytest.mark.parametrize(
    ("loss", "X", "y", "intercept", "lam"),
    [
        (Logistic(), [[-2], [-1], [1], [2]], [0, 0, 1, 1], False, 0),
        (Logistic(), [[0], [0], [0], [1], [1]], [0, 1, 1, 1, 1], True, 0),
        (Logistic(), [[-1], [2], [1]], [1, 1, 1], True, 0.1),
        (Poisson(), [[0], [0], [1], [1]], [3e6, 5e6, 0, 0], True, 0),
    ],
)
def test_separation_is_named(loss, X, y, intercept, lam):
    with pytest.raises(NotCertified, match=rf"λ = {lam} .*separation"):
        fit_path(X, y, loss=loss, penalty=L1(), lambdas=[lam], intercept=intercept)


def test_separated_data_have_a_fit_under_any_penalty():
    path = fit_path([[-1], [1]], [0, 1], loss=Logistic(), penalty=L1(), lambdas=[1e-6, 0.1])
    assert_allclose(path.coef[:, 0], np.log(1 / path.lambdas - 1), rtol=1e-8)


def test_huge_counts_do_not_overflow_on_the_way_to_their_fit():
    path = fit_path([[1.0], [1.0]], [1e100, 3e100], loss=Poisson(), penalty=None, lambdas=[0])
    assert_allclose(path.coef, [[np.log(2e100)]])


@pytest.mark.parametrize(
    ("loss", "x", "y"),
    [(Poisson(), 1, 1e200), (Squared(), 1e200, 1), (Squared(), 1e-170, 1e-170)],
)
def test_overflow_and_underflow_are_named(loss, x, y):
    with pytest.raises(NotCertified, match=r"overflows or underflows.*Rescale"):
        fit_path([[x], [2 * x]], [y, y], loss=loss, penalty=None, lambdas=[0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[1, np.nan], [0, 1]]}, r"X\[0, 1\] is nan"),
        ({"X": np.diag([1, np.inf]), "sample_weight": [1, 0]}, r"X\[1, 1\] is inf"),
        ({"X": np.diag([-np.inf, 1]), "intercept": True}, r"X\[0, 0\] is -inf"),
        ({"X": np.diag([1, np.nan]), "loss": Logistic()}, r"X\[1, 1\] is nan"),
        ({"X": np.ones((2, 0))}, r"X has shape \(2, 0\)"),
        ({"y": np.ones(3)}, r"y has shape \(3,\)"),
        ({"y": np.array([1, np.nan])}, r"y\[1\] is nan"),
        ({"lambdas": np.array([1, np.nan, 2])}, r"lambdas\[1\] is nan"),
        ({"lambdas": np.array([np.inf, 2])}, r"lambdas\[0\] is inf"),
        ({"sample_weight": np.array([1, np.inf])}, r"sample_weight\[1\] is inf"),
        ({"X": [1, 2]}, r"X has shape \(2,\)"),
        ({"X": [["a"], ["b"]]}, "X is .* not numeric"),
        ({"X": np.ones((2, 2001))}, "X has 2001 columns. Pass at most 2000"),
        ({"y": [1, 2, 3]}, r"y has shape \(3,\)"),
        ({"y": [1, np.inf]}, r"y\[1\] is inf"),
        ({"y": [-1, 1], "loss": Logistic()}, "y has the value -1"),
        ({"y": [-3, 1], "loss": Poisson()}, "y has the value -3"),
        ({"lambdas": [1, -0.5]}, r"lambdas\[1\] is -0.5"),
        ({"lambdas": []}, r"lambdas has shape \(0,\)"),
        ({"sample_weight": [1, -2]}, r"sample_weight\[1\] is -2"),
        ({"sample_weight": [0, 0]}, "sample_weight is 0 for every row"),
        ({"sample_weight": [1]}, r"sample_weight has shape \(1,\)"),
        ({"loss": Squared}, "loss is .* Pass a Loss"),
        ({"penalty": "l1"}, "penalty is 'l1'"),
        ({"intercept": "no"}, "intercept is 'no'"),
    ],
)
def test_bad_input_is_refused_by_name(change, message):
    good = {"X": np.eye(2), "y": [0, 1], "loss": Squared(), "penalty": L1(), "lambdas": [0.1]}
    with pytest.raises(InvalidArgument, match=message):
        fit_path(**good | change)


@pytest.mark.parametrize("loss", [Huber(), Expectile(0.7), Tukey()], ids=str)
def test_a_response_far_from_zero_moves_only_the_intercept(loss):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(40, 2)) * 1.0
    y = np.round(64 * (X @ [2, -1] + rng.normal(size=40))) / 64
    options = {"loss": loss, "penalty": Ridge(), "lambdas": [0, 0.2], "intercept": True}
    near, far = (fit_path(X, y + level, **options) for level in (0, 2.0**31))
    assert far.coef == pytest.approx(near.coef, abs=1e-10)
