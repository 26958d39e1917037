import numpy as np
import pytest
from convex_cases import cases, examples, lambda_max
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_diabetes
from sklearn.linear_model import lars_path

from rootn.estimators import L1, Squared
from rootn.estimators.certificates.smooth import certify_knots
from rootn.estimators.data import Moments, Rows
from rootn.estimators.fits import Problem
from rootn.estimators.smooth.knots import lasso_knots
from rootn.estimators.solve import solve


def everything(p):
    return np.ones(p, dtype=bool)


@pytest.fixture(scope="module")
def diabetes():
    X, y = load_diabetes(return_X_y=True)
    y = y - y.mean()
    moments = Rows(X[None], y[None], np.full((1, len(y)), 1 / len(y))).moments()
    return X, y, moments, lasso_knots(moments, np.inf, everything(10))


def test_diabetes_variables_enter_in_the_published_order_and_the_seventh_leaves(diabetes):
    *_, knots = diabetes
    at = knots.at[0]
    between = np.append((at[1:] + at[:-1]) / 2, 2 * at[-1])
    active = 1 * (knots.evaluate(between[None])[0, ::-1] != 0)
    events = np.diff(active, axis=0) @ np.arange(1, 11)
    assert events.tolist() == [3, 9, 4, 7, 2, 10, 5, 8, 6, 1, -7, 7]
    assert knots.certified.all()


def test_diabetes_knots_are_those_of_lars(diabetes):
    X, y, _, knots = diabetes
    alphas, _, coef = lars_path(X, y, method="lasso")
    assert_allclose(knots.at[0], 2 * alphas[::-1], atol=1e-10)
    assert_allclose(knots.coef[0], coef.T[::-1], atol=1e-7)


@pytest.mark.parametrize("missing", range(1, 12))
def test_a_path_that_skips_a_knot_is_refused_though_every_knot_is_right(diabetes, missing):
    *_, moments, knots = diabetes
    at, coef = np.delete(knots.at, missing, 1), np.delete(knots.coef, missing, 1)
    assert not certify_knots(moments, at, coef, everything(10), np.zeros(10)).any()


def test_tied_variables_enter_at_one_knot():
    knots = lasso_knots(Moments(np.eye(3)[None], np.array([[3, -3, 1.0]])), np.inf, everything(3))
    assert_array_equal(knots.at, [[0, 2, 6]])
    assert_array_equal(knots.coef[0], [[3, -3, 1], [2, -2, 0], [0, 0, 0]])


def test_a_knot_at_a_sixty_fourth_of_the_one_before_is_kept():
    X = np.array([[0, -1e6], [-1e5, 1e6], [-1e5, 1e6]])
    moments = Rows(X[None], np.array([[-2.0, 1, 1]]), np.full((1, 3), 1 / 3)).moments()
    knots = lasso_knots(moments, np.inf, everything(2))
    assert knots.certified.all()
    assert_allclose(knots.at[0], 8e6 / 3 * np.array([0, 1 / 64, 1]))


def test_columns_that_rounding_alone_would_bring_in_do_not_take_turns_for_ever():
    X = np.array(
        [
            [4.060679577783785e-08, 1.0953873058765313e-07, 3.385096702924673e-08],
            [643598.3928585931, 1097831.1977826373, -287500.235471551],
            [0.0036407913907840874, 0.008302233114168054, -0.003377184179656814],
            [2.893063264979825e-05, 9.312679704784557e-05, 6.140912186549084e-05],
            [1.3583341917559135e-08, 9.133219060111858e-08, 4.9639920071040985e-08],
            [47235277.987880185, 75274952.42949885, -19858241.144182947],
            [-16968517.704053707, 28915098.32617454, -2874843.6747668306],
            [0.00010779485470330419, 0.001236904040149126, 0.0005734954523634027],
        ]
    ).T
    y = np.array([-1.4683269421567577, 0.27436404203974357, 0.8326693705385619])
    moments = Rows(X[None], y[None], np.full((1, 3), 1 / 3)).moments()
    assert lasso_knots(moments, np.inf, everything(8)).certified.all()


@pytest.mark.parametrize("upto", [0.0, 1e-12, 2.0, 3.0, 1e200])
def test_a_path_ends_at_upto(upto):
    knots = lasso_knots(Moments(np.eye(2)[None], np.array([[3, 1.0]])), upto, everything(2))
    assert knots.certified.all()
    assert (knots.at[0, 0], knots.at[0, -1]) == (0, upto)
    assert_allclose(knots.coef[0, -1], np.maximum(np.array([3, 1]) - upto / 2, 0), rtol=1e-15)


@examples(300)
@given(cases(units=True), st.integers(0, 2))
def test_the_path_is_as_low_as_fits_made_one_lambda_at_a_time(case, free):
    moments, penalised = case.rows(Squared()).moments(), np.arange(case.X.shape[1]) >= free
    knots = lasso_knots(moments, np.inf, penalised)
    lambdas = lambda_max(case) * np.array([[0, 1e-6, 0.01, 0.1, 0.3, 0.5, 0.9, 1, 2]])
    fits = solve(Problem(moments, Squared(), L1(), lambdas, penalised))
    assert knots.certified.all()
    assert fits.certified.all()

    def objective(coef):
        mean = np.average((case.signal - coef @ case.X.T) ** 2, weights=case.weights, axis=1)
        return mean + lambdas[0] * np.abs(coef[:, penalised]).sum(1)

    assert_allclose(objective(knots.evaluate(lambdas)[0]), objective(fits.coef[0]), atol=1e-9)


@examples(100)
@given(st.integers(0, 10_000), st.sampled_from([0, 0.6, 0.95, 1 - 1e-6]), st.integers(0, 5))
def test_a_drift_is_a_shift_of_the_cross_moment_at_each_lambda(seed, correlation, active):
    rng = np.random.default_rng(seed)
    gram = correlation ** np.abs(np.subtract.outer(np.arange(5), np.arange(5.0)))
    cross = rng.normal(size=(8, 5)) @ np.linalg.cholesky(gram).T
    penalised = rng.permutation(5) >= active
    drift = rng.choice([-1.0, 1, 3], 5) * ~penalised
    knots = lasso_knots(Moments(gram[None], cross), 20.0, penalised, drift)
    assert knots.certified.all()
    assert (np.diff(knots.at) >= 0).all()
    for lam in (0.0, 0.3, 2.0, 20.0):
        shifted, at = Moments(gram[None], cross - lam * drift / 2), np.array([[lam]])
        direct = solve(Problem(shifted, Squared(), L1(), at, penalised)).coef
        assert_allclose(knots.evaluate(at), direct, atol=1e-8 * np.abs(direct).max())
        assert_array_equal(knots.evaluate(at) == 0, direct == 0)


@examples(60)
@given(
    st.integers(0, 10_000),
    st.sampled_from([0, 0.6, 0.95, 1 - 1e-6]),
    st.sampled_from([8, 11, 14]),
    st.sampled_from([-1, 0.5, 1000]),
)
def test_a_guess_at_the_signs_changes_no_path(seed, correlation, active, size):
    rng, p = np.random.default_rng(seed), 14
    gram = correlation ** np.abs(np.subtract.outer(np.arange(p), np.arange(p, dtype=float)))
    X = rng.normal(size=(4, 60, p)) @ np.linalg.cholesky(gram).T
    signs = rng.choice([-1.0, 1], p) * (rng.permutation(p) < active)
    y = size * X @ signs + rng.normal(size=(4, 60))
    moments, penalised = Rows(X, y, np.full((1, 60), 1 / 60)).moments(), np.arange(p) > 0
    plain, guessed = (lasso_knots(moments, 0.5, penalised, signs=s) for s in (0, signs))
    assert guessed.certified.all()
    ours, theirs = (knots.evaluate(np.linspace(0, 0.5, 21)[None]) for knots in (guessed, plain))
    assert_allclose(ours, theirs, atol=1e-6 * np.abs(theirs).max())
    assert_array_equal(ours == 0, theirs == 0)


@pytest.mark.parametrize("cross", [[1, 0.6], [0, 0]])
def test_a_drift_that_dwarfs_the_data_hides_no_knot_near_zero(cross):
    moments = Moments(np.array([[[1, 0.9], [0.9, 1]]]), np.array([cross], dtype=float))
    knots = lasso_knots(moments, 1e18, np.array([False, True]), np.array([3.0, 0]))
    assert knots.certified.all()
    assert_allclose(knots.coef[0, 0], np.linalg.solve(moments.gram[0], cross), atol=1e-14)


def test_a_long_path_and_a_broken_one_share_a_batch():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6, 40, 1)) + 0.1 * rng.normal(size=(6, 40, 40))
    y = rng.normal(size=(6, 40))
    y[0, 0] = np.nan
    knots = lasso_knots(Rows(X, y, np.full((1, 40), 1 / 40)).moments(), np.inf, everything(40))
    assert knots.at.shape[1] > 2 * 40 + 6
    assert knots.certified.tolist() == [False] + [True] * 5
