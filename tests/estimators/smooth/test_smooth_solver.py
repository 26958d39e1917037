from dataclasses import replace

import numpy as np
import pytest
from convex_cases import CONVEX_PENALTIES, Case, cases, examples
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rootn.errors import Unsupported
from rootn.estimators import L1, Bridge, Expectile, Huber, Logistic, Loss, Poisson, Squared
from rootn.estimators.certificates.existence import separable
from rootn.estimators.certificates.rows import add_gradients
from rootn.estimators.certificates.smooth import certify, gradient_sizes
from rootn.estimators.data import Moments, Rows
from rootn.estimators.fits import Problem
from rootn.estimators.losses import Kink, compiled_form
from rootn.estimators.smooth import solver as smooth
from rootn.estimators.solve import solve


class LogCosh(Loss):
    def value(self, y, eta):
        return np.logaddexp(y - eta, eta - y)

    def derivative(self, y, eta):
        return np.tanh(eta - y)

    def curvature(self, y, eta):
        return 1 - np.tanh(eta - y) ** 2

    def __repr__(self):
        return "LogCosh()"


class InNumPy(Loss):
    """A built-in loss that the kernels do not recognise."""

    def __init__(self, loss):
        self.loss = loss

    def value(self, y, eta):
        return self.loss.value(y, eta)

    def derivative(self, y, eta):
        return self.loss.derivative(y, eta)

    def curvature(self, y, eta):
        return self.loss.curvature(y, eta)


BUILT_IN = [Squared(), Logistic(), Poisson(), Huber(), Expectile(0.8)]
LAMBDAS = np.array([[0, 1e-4, 0.01, 0.02, 0.03, 0.04, 0.05, 1, 1, 50]])
BETA = np.array([1, 0, -0.5])


def on_counts(loss, n, correlation=0.5, replications=8):
    """Samples of size n from 48 atoms, with λ's of size 1/√n that differ between them."""
    rng = np.random.default_rng(0)
    gram = correlation ** np.abs(np.subtract.outer(np.arange(3), np.arange(3)))
    X = np.repeat(rng.multivariate_normal(np.zeros(3), gram, 24), 2, axis=0)
    counts = 1.0 * rng.multinomial(n, np.full(48, 1 / 48), replications)
    if isinstance(loss, Logistic | Poisson):
        y = loss.draw_sums(X @ BETA, counts, rng) / counts
    else:
        y = (X @ BETA + np.repeat(rng.uniform(0.2, 2, 24), 2) * np.resize([1, -1], 48))[None]
    lambdas = np.sort(rng.uniform(0, 2, (replications, 20))) / np.sqrt(n)
    lambdas[:, 0] = 0
    return Problem(Rows(X[None], y, counts / n), loss, L1(), lambdas, np.ones(3, bool), BETA[None])


def sandwich(problem, coef):
    """The Hessian and the score's covariance in the first replication."""
    rows, loss = problem.data.select(slice(1)), problem.loss
    eta = rows.X @ coef
    hessian = rows.gram(loss.curvature(rows.y, eta))[0]
    pooled = isinstance(loss, Logistic | Poisson)
    return hessian, hessian if pooled else rows.gram(loss.derivative(rows.y, eta) ** 2)[0]


@pytest.mark.parametrize("loss", [*BUILT_IN, Huber(1e-4), LogCosh()], ids=str)
@examples(120)
@given(
    case=cases(units=True),
    penalty=st.sampled_from(CONVEX_PENALTIES),
    free=st.integers(0, 1),
    started=st.booleans(),
)
def test_a_fit_is_certified_just_when_a_minimiser_exists(loss, case, penalty, free, started):
    p = case.X.shape[1]
    start = np.zeros((1, p)) if started else None
    fits = solve(Problem(case.rows(loss), loss, penalty, LAMBDAS, np.arange(p) >= free, start))
    X, y = case.X[case.weights > 0], case.y(loss)[case.weights > 0]
    exists = [not separable(loss, X, y)] + [not (free and separable(loss, X[:, :1], y))] * 9
    assert fits.certified[0].tolist() == exists


def test_a_minimum_that_holds_a_row_on_a_kink_is_certified():
    X = np.array([[1.0, 1, 0, 1, 0], [-1, -1, 1, 1, 1], [0, 0, -1, 1, -1]])
    rows = Case(X, np.array([0.0, -1, -1]), np.ones(3)).rows(Huber())
    assert solve(Problem(rows, Huber(1e-4), Bridge(1.5), LAMBDAS, np.arange(5) > 0)).certified.all()


def test_a_path_recovers_from_a_lambda_with_no_minimiser():
    signs = [
        [0, 0, 0, -1, -1, 0, -1, 0],
        [-1, -1, -1, -1, 0, -1, 1, -1],
        [1, -1, 0, -1, -1, 1, 0, 1],
    ]
    X = signs * 10.0 ** np.array([2, 6, -8, -6, -7, 5, -4, 8])
    rows = Rows(X[None], np.array([[0.0, 0, 1]]), np.array([[0.5, 0.25, 0.25]]))
    problem = Problem(rows, Poisson(), Bridge(1.5), LAMBDAS, np.ones(8, bool), np.zeros((1, 8)))
    assert_array_equal(solve(problem).certified, LAMBDAS > 0)


@pytest.mark.parametrize("loss", BUILT_IN, ids=str)
@pytest.mark.parametrize("penalty", [L1(), Bridge(1.5)], ids=str)
def test_a_numpy_loss_gets_the_fits_of_the_compiled_one(loss, penalty):
    problem = replace(on_counts(loss, 10_000), penalty=penalty)
    compiled, called_back = solve(problem), solve(replace(problem, loss=InNumPy(loss)))
    assert called_back.certified.all()
    assert_allclose(called_back.coef, compiled.coef, atol=1e-12)


@pytest.mark.parametrize("loss", BUILT_IN, ids=str)
def test_neither_the_batch_nor_the_start_changes_a_fit(loss):
    problem = on_counts(loss, 1000)
    together = solve(problem).coef
    for r, start in enumerate([None, np.full((1, 3), 30.0), -BETA[None]]):
        one = slice(r, r + 1)
        alone = replace(problem, data=problem.data.select(one), lambdas=problem.lambdas[one])
        assert_allclose(solve(replace(alone, start=start)).coef, together[one], atol=1e-12)


@pytest.mark.parametrize("loss", [*BUILT_IN, LogCosh()], ids=str)
def test_at_ten_billion_rows_a_fit_is_within_a_millionth_of_a_standard_error(loss):
    problem = on_counts(loss, 10**10)
    coef = solve(problem).coef[0]
    X, y, weights = problem.data.X[0], problem.data.y[0], problem.data.weights[0]
    hessian, _ = sandwich(problem, coef[0])
    for lam, fit in zip(problem.lambdas[0], coef, strict=True):
        slope = (weights * loss.derivative(y, X @ fit)) @ X + lam * np.sign(fit)
        active = fit != 0
        assert 1e5 * np.abs(np.linalg.solve(hessian[active][:, active], slope[active])).max() < 1e-6
        assert (np.abs(slope[~active]) <= lam).all()


@pytest.mark.parametrize("loss", [*BUILT_IN, LogCosh()], ids=str)
@pytest.mark.parametrize("correlation", [0.5, 1 - 1e-6])
@pytest.mark.parametrize("unit", [1e-12, 1, 1e12])
def test_the_certificate_takes_a_fit_and_refuses_one_a_ten_thousandth_of_an_error_away(
    loss, correlation, unit
):
    problem = on_counts(loss, 10**10, correlation)
    rows = replace(problem.data, X=problem.data.X * unit)
    problem = replace(problem, data=rows, lambdas=problem.lambdas * unit, start=BETA[None] / unit)
    fits = solve(problem)
    assert fits.certified.all()
    assert certify(problem, fits.coef).certified.all()

    # The expectile's collinear target is (151, −264, 113). There 1e-4 standard errors move the
    # gradient no more than a few roundings of η do, and the certificate resolves 1e-3.
    cancelling = isinstance(loss, Expectile) and correlation > 0.5
    assert cancelling == (np.abs(fits.coef * unit).max() > 100)
    distance = 1e-3 if cancelling else 1e-4
    hessian, score = sandwich(problem, fits.coef[0, 0])
    for error in np.linalg.solve(hessian, np.linalg.cholesky(score)).T / 1e5:
        assert not certify(problem, fits.coef + distance * error).certified[0].any()


def test_the_certificate_refuses_a_zero_that_is_not_exact_and_a_penalty_slightly_off():
    problem = on_counts(Logistic(), 10**6)
    coef = solve(problem).coef
    zeros = (coef == 0).any(2)
    assert zeros.any()
    assert_array_equal(certify(problem, np.where(coef == 0, 1e-30, coef)).certified, ~zeros)
    heavier = replace(problem, lambdas=problem.lambdas * (1 + 1e-6))
    assert not certify(heavier, coef).certified[:, 1:].any()


def test_the_certificate_refuses_a_point_far_along_a_flat_direction():
    twins = Moments(np.ones((1, 2, 2)), np.ones((1, 2)))
    problem = Problem(twins, Squared(), L1(), np.array([[0.1]]), np.ones(2, bool))
    assert certify(problem, np.array([[[0.95, 0]]])).certified.all()
    assert not certify(problem, np.array([[[1e14 + 1, -1e14]]])).certified.any()


@pytest.mark.parametrize("loss", [Squared(), Huber()], ids=str)
def test_a_linear_term_stands_for_a_linear_term(loss):
    rows = Rows(np.ones((1, 1, 1)), np.ones((1, 1)), np.ones((1, 1)), np.array([[0.5], [-1.0]]))
    fits = solve(Problem(rows, loss, L1(), np.zeros((1, 1)), np.ones(1, bool)))
    assert fits.certified.all()
    assert_allclose(loss.derivative(1, fits.coef.ravel()), [-0.5, 1])


@pytest.mark.parametrize("loss", BUILT_IN, ids=str)
def test_one_broken_replication_spoils_no_other(loss):
    problem = on_counts(loss, 1000)
    y = np.broadcast_to(problem.data.y, (8, 48)).copy()
    y[3, 0] = np.nan
    fits = solve(replace(problem, data=replace(problem.data, y=y)))
    assert_array_equal(fits.certified.mean(1), np.arange(8) != 3)


def test_a_row_with_no_weight_may_overflow():
    rows = Rows(np.array([[[1.0], [1e6]]]), np.array([[5.0, 0]]), np.array([[1.0, 0]]))
    fits = solve(Problem(rows, Poisson(), L1(), np.zeros((1, 1)), np.ones(1, bool)))
    assert fits.certified.all()
    assert_allclose(fits.coef, np.log(5))


def test_an_exception_in_a_numpy_loss_reaches_the_caller():
    class Faulty(LogCosh):
        def curvature(self, y, eta):
            if y.shape == (48,):  # the rows, so that the kernel is what calls it
                raise KeyError("mine")
            return super().curvature(y, eta)

    with pytest.raises(KeyError, match="mine"):
        solve(on_counts(Faulty(), 1000))


def test_what_no_solver_takes_is_refused_by_name():
    class Cornered(LogCosh):
        kinks = (Kink(0.0, 2.0),)

        def value(self, y, eta):
            return super().value(y, eta) + np.abs(y - eta)

        def derivative(self, y, eta):
            return super().derivative(y, eta) + np.sign(eta - y)

    problem = on_counts(Cornered(), 1000)
    with pytest.raises(Unsupported, match=r"LogCosh\(\) with L1\(\)"):
        solve(problem)
    with pytest.raises(Unsupported, match="Pass Rows for Huber"):
        solve(replace(problem, loss=Huber(), data=problem.data.moments()))


@pytest.mark.parametrize(
    ("m", "p"), [(1, 1), (7, 3), (16, 1), (24, 9), (513, 4), (1500, 11), (99, 16)]
)
@pytest.mark.parametrize("shared", [(), (0,), (0, 2), (1, 2)])
def test_compiled_moments_are_the_plain_sums(m, p, shared):
    rng = np.random.default_rng(m)
    arrays = rng.normal(size=(3, m, p)), rng.normal(size=(3, m)), rng.uniform(size=(3, m))
    rows = Rows(*(array[:1] if i in shared else array for i, array in enumerate(arrays)))
    moments = rows.moments()
    assert_allclose(moments.gram, rows.gram(), atol=1e-11)
    assert_allclose(moments.cross, rows.average(rows.y), atol=1e-11)
    assert_allclose(moments.square, np.resize((rows.weights * rows.y**2).sum(1), 3))


@pytest.mark.parametrize("loss", BUILT_IN[1:], ids=str)
@examples(40)
@given(
    m=st.sampled_from([1, 3, 8, 130, 301]),
    p=st.sampled_from([1, 4, 5, 9, 17]),
    points=st.sampled_from([1, 8, 11]),
    reach=st.sampled_from([0.1, 3, 30]),
)
def test_the_compiled_certificate_sums_what_the_loss_itself_gives(loss, m, p, points, reach):
    rng = np.random.default_rng([m, p, points])
    X, y = rng.normal(size=(2, m, p)), rng.uniform(size=(1, m))
    weights = rng.integers(0, 3, (2, m)) + 1.0 * (np.arange(m) == 0)
    coef = reach * rng.normal(size=(2, points, p)) * rng.integers(0, 2, (2, 1, p))
    pulls = weights[:, None] * loss.derivative(y, coef @ X.mT)
    gradient, faintest = np.zeros(coef.shape), np.empty(2)
    add_gradients(*compiled_form(loss), X, y, weights, coef, gradient, faintest)
    assert (np.abs(gradient - pulls @ X) <= 1e-12 * (np.abs(pulls) + 1) @ np.abs(X)).all()
    least = np.abs(pulls).min((1, 2), where=weights[:, None] > 0, initial=np.inf)
    assert_allclose(faintest, least, atol=1e-12)

    slopes = loss.derivative(y, 0 * y)
    terms = np.abs(slopes) + np.abs(slopes - loss.derivative(0 * y, 0 * y))
    terms = terms + np.vecdot(weights, terms)[:, None] / 16
    sizes = gradient_sizes(Rows(X, y, weights), loss).columns
    assert_allclose(sizes, Rows(np.abs(X), y, weights).average(terms), rtol=1e-13)


def test_both_compiled_exponentials_are_good_to_rounding():
    eta = np.linspace(-690, 690, 1001)[:, None]
    one, gradient = np.ones((1, 1)), np.zeros((1001, 1, 1))
    add_gradients(
        *compiled_form(Poisson()), one[None], 0 * one, one, eta[:, None], gradient, eta[:, 0] * 0
    )
    assert_allclose(gradient[:, 0], np.exp(eta), rtol=5e-16)
    eta = np.linspace(-5, 200, 1001)[:, None]
    fits = solve(Problem(Rows(one[None], np.exp(eta), one), Poisson(), L1(), 0 * one, one[0] > 0))
    assert_allclose(fits.coef[:, 0], eta, rtol=1e-14, atol=1e-12)


def sparse_path(loss, X, signal):
    rows = Case(X, signal, np.ones(len(X))).rows(loss)
    return Problem(rows, loss, L1(), np.linspace(0, 0.2, 33)[None], np.ones(X.shape[1], bool))


@pytest.mark.parametrize("loss", BUILT_IN[1:], ids=str)
def test_shortcuts_change_no_fit_on_a_sparse_path(loss):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 1)) / 2 + rng.normal(size=(500, 30))
    problem = sparse_path(loss, X, X[:, :3] @ BETA + rng.normal(size=500))
    hasty, careful = (smooth._newton(problem, flag) for flag in (True, False))
    assert hasty.certified.all()
    assert_allclose(hasty.coef, careful.coef, atol=1e-12)


def test_a_replication_that_a_shortcut_spoils_is_fitted_again(monkeypatch):
    problem, paths = on_counts(Logistic(), 1000), smooth.newton_paths
    right = solve(problem)

    def spoilt(*arguments):
        paths(*arguments)
        *_, screening, _, _, coef = arguments
        if screening:
            coef[[2, 5], 7] *= 1 + 1e-9

    monkeypatch.setattr(smooth, "newton_paths", spoilt)
    assert not smooth._newton(problem, True).certified.all()
    fits = solve(problem)
    assert fits.certified.all()
    assert_allclose(fits.coef, right.coef, atol=1e-12)


def test_a_path_comes_back_from_where_every_row_is_fitted_perfectly():
    rng = np.random.default_rng(0)
    for _ in range(300):
        X = (rng.normal(size=(6, 1)) + rng.normal(size=(6, 8)) / 1e3) * 10.0 ** rng.integers(
            -4, 9, 8
        )
        rows = Case(X, X[:, 0], np.ones(6)).rows(Logistic())
        problem = Problem(rows, Logistic(), Bridge(3), LAMBDAS, np.ones(8, bool), np.zeros((1, 8)))
        assert_array_equal(solve(problem).certified, LAMBDAS > 0)


@pytest.mark.parametrize(("loss", "parameter"), [(Huber(2.0), 2.0), (Expectile(0.3), 0.3)])
def test_a_parameter_is_read_by_name(loss, parameter):
    given = dict(vars(loss))
    vars(loss).clear()
    vars(loss).update(cached=7.0, **given)
    assert compiled_form(loss)[1] == parameter
