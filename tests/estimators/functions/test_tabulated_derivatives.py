import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from rootn.errors import InvalidArgument
from rootn.estimators import Huber, Logistic, Loss
from rootn.estimators.functions.interpolant import Interpolant

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=40)


def within(error):
    return lambda x: np.full(x.shape, error)


@SEEDED
@given(st.integers(-6, 3), st.floats(0.1, 300), st.integers(0, 99))
def test_a_table_is_right_or_has_no_value(power, frequency, seed):
    unit = 10.0**power

    def curve(x):
        return 2 + np.sin(frequency * x / unit)

    x = unit * np.random.default_rng(seed).standard_cauchy(2000)
    found = Interpolant.of(curve, within(1e-11), unit, [])(x)
    known = ~np.isnan(found)
    assert np.abs(found - curve(x))[known].max(initial=0) < 1e-10
    assert known[frequency * (np.abs(x) / unit + 1) < 5].all()


def test_a_table_has_no_value_at_a_kink_or_beyond_its_range():
    table = Interpolant.of(np.ones_like, within(1e-11), 1.0, [0.7])
    assert np.isnan(table(np.array([0.7, 0.7005, 1e13, -np.inf, np.nan]))).all()
    assert (table(np.array([0, -0.7, 0.8, 1e8])) == 1).all()


def test_derivatives_on_many_rows_cost_few_calls_of_the_function():
    entries = []

    def log_cosh(y, eta):
        entries.append(y.size)
        return np.logaddexp(y - eta, eta - y)

    loss = Loss.from_function(log_cosh)
    y, eta = np.random.default_rng(0).normal(size=(2, 100_000))
    loss.derivative(y, eta), loss.curvature(y, eta), entries.clear()
    np.testing.assert_allclose(loss.derivative(y, eta), np.tanh(eta - y), rtol=0, atol=2e-10)
    np.testing.assert_allclose(loss.curvature(y, eta), np.cosh(y - eta) ** -2, rtol=0, atol=2e-6)
    assert sum(entries) < len(y) / 20


@pytest.mark.parametrize(
    ("function", "exact", "y"),
    [
        (Huber().value, Huber(), [0.3, -2, 7]),
        (lambda y, eta: -special.log_expit((2 * y - 1) * eta), Logistic(), [0, 1, 1]),
        (lambda y, eta: np.logaddexp(0, eta) - y * eta, Logistic(), [0, 0.4, 1]),
    ],
)
def test_tabulated_derivatives_are_the_true_ones(function, exact, y):
    loss, y = Loss.from_function(function), np.array(y, dtype=float)
    eta = np.random.default_rng(1).normal(0, 3, (5000, 3))
    np.testing.assert_allclose(loss.derivative(y, eta), exact.derivative(y, eta), atol=1e-5)
    assert np.quantile(abs(loss.derivative(y, eta) - exact.derivative(y, eta)), 0.99) < 2e-10
    np.testing.assert_allclose(loss.curvature(y, eta), exact.curvature(y, eta), atol=2e-6)


def test_nan_is_refused_only_where_the_data_meet_it():
    loss = Loss.from_function(
        lambda y, eta: np.where(abs(y - eta) < 500, np.hypot(1, y - eta), np.nan)
    )
    assert loss.derivative(np.zeros(1), np.full(1, 0.75)) == pytest.approx(0.6)
    with pytest.raises(InvalidArgument, match="returned NaN"):
        loss.derivative(np.zeros(1), np.full(1, 600.0))
