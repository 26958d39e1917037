"""Every sampler has the law of plain rows, at an n that both reach."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from rootn import designs, strategies
from rootn.checks.path.experiment import set_up
from rootn.claims.models import pinned
from rootn.designs.noise import Noise
from rootn.designs.samplers import RowsSampler
from rootn.designs.samplers.residuals import Residuals
from rootn.estimators import (
    L0,
    L1,
    Absolute,
    Bridge,
    Huber,
    Logistic,
    Poisson,
    Quantile,
    Ridge,
    Squared,
)
from rootn.estimators.data import Moments

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=25)


def figures(experiment, sampler, n, size, seed):
    """Fits, scores and their products, and any Gram matrix: one column for each."""
    sample = sampler.draw(n, size, np.random.default_rng(seed))
    u = experiment.fit(sample, experiment.points(3)[None]) / experiment.law.sd
    score = sample.score / np.sqrt(np.diag(experiment.law.score_covariance))
    columns = [u.reshape(size, -1), score, u[:, -1] * score]
    if isinstance(sample.data, Moments):
        columns.append(np.broadcast_to(sample.data.gram, (size, *sample.data.gram.shape[1:])))
        columns[-1] = columns[-1] / np.outer(*[np.diag(experiment.law.hessian) ** 0.5] * 2)
    values = np.hstack([column.reshape(size, -1) for column in columns])
    assert np.isfinite(values).all()
    return values.round(6)  # atoms must not be split by rounding


def least_p_value(first, second):
    return stats.ks_2samp(first, second, method="asymp").pvalue.min() * first.shape[1]


def agreement(experiment, n, size, other=None):
    other = other or experiment
    ours = figures(experiment, experiment.sampler, n, size, 1)
    return least_p_value(ours, figures(experiment, RowsSampler(other.population), n, size, 2))


@SEEDED
@given(strategies.linear_designs(atoms=(16, None)), st.booleans())
def test_samplers_of_squared_loss_agree_with_rows(design, intercept):
    experiment = set_up(design, loss=Squared(), penalty=L1(), intercept=intercept)
    assert experiment.sampler.name != "rows"
    assert agreement(experiment, 60, 3000) > 1e-6


@pytest.mark.parametrize("n", [5, 8])
def test_gram_sampler_has_the_right_degrees_of_freedom(n):
    design = designs.linear([1, 0], intercept=1, noise=stats.expon())
    experiment = set_up(design, loss=Squared(), penalty=L1(), intercept=True)
    assert agreement(experiment, n, 40_000) > 1e-6


@pytest.mark.parametrize(
    ("design", "loss", "penalty", "name"),
    [
        (pinned.LOGISTIC, Logistic(), L1(), "counts"),
        (pinned.POISSON, Poisson(), Ridge(), "counts"),
        (pinned.OUTLIERS, Huber(), L1(), "counts"),
        (pinned.OVERDISPERSED, Poisson(), L1(), "counts"),
        (pinned.STACKLOSS, Squared(), L1(), "counts"),
        (pinned.MEDIAN, Absolute(), L1(), "band"),
        (designs.linear([2, 0], atoms=8, noise=stats.cauchy), Absolute(), Ridge(), "band"),
        (designs.linear([2, 0], atoms=8, fixed=True), Quantile(0.3), L1(), "band"),
        (pinned.MEDIAN, Absolute(), L0(), "band"),
        (designs.linear([2, 0], correlation=0.5), Absolute(), L1(), "band, on normal columns"),
    ],
)
def test_counts_and_band_agree_with_rows(design, loss, penalty, name):
    experiment = set_up(design, loss=loss, penalty=penalty)
    assert experiment.sampler.name == name
    assert agreement(experiment, 401, 3000) > 1e-6


def assert_fits_are_those_of_all_rows(experiment, sample, t, u):
    everything = np.broadcast_to([-1e9, 1e9], sample.signs.shape)
    sample.keep(sample.residuals, sample.residuals.widen(everything))
    rows = sample.rows()
    np.testing.assert_allclose(rows.weights.sum(axis=1), 1)
    plain = RowsSampler(experiment.population)._sample(sample.n, replace(rows, linear_term=None))
    np.testing.assert_allclose(plain.score, sample.score, atol=1e-9)
    np.testing.assert_allclose(experiment.fit(plain, t), u, atol=1e-8, equal_nan=False)


BANDED = [designs.linear([2, 0], atoms=8), designs.linear([2, 0], intercept=1, noise=stats.expon())]
each_band = pytest.mark.parametrize("design", BANDED, ids=["atoms", "normal"])


@each_band
def test_a_band_that_is_far_too_narrow_widens_without_bias(design, monkeypatch):
    experiment = set_up(design, loss=Quantile(0.4), penalty=L1(), intercept=True)
    reach = experiment.sampler.reach
    monkeypatch.setattr(experiment.sampler, "reach", lambda u, n: reach(u, n) / 100)
    assert agreement(experiment, 401, 3000) > 1e-6


@each_band
@pytest.mark.parametrize("penalty", [L1(), Bridge(1.5), Bridge(0.5)], ids=str)
def test_a_band_widened_to_every_row_has_the_same_score_and_fits(design, penalty):
    experiment, n = set_up(design, loss=Quantile(0.4), penalty=penalty, intercept=True), 20_000
    sample, t = experiment.sampler.draw(n, 3, np.random.default_rng(0)), experiment.points(3)[None]
    u = experiment.fit(sample, t)
    assert (sample.rows().weights.sum(axis=1) < 0.9).all()
    assert_fits_are_those_of_all_rows(experiment, sample, t, u)


def test_rows_that_were_drawn_but_summed_return_once_none_is_hidden(monkeypatch):
    experiment = set_up(
        designs.linear([2, 0], noise=stats.uniform(-1, 2)), loss=Absolute(), penalty=L1()
    )
    reach, t = experiment.sampler.reach, experiment.points(3)[None]
    monkeypatch.setattr(experiment.sampler, "reach", lambda u, n: reach(u, n) / 100)
    sample = experiment.sampler.draw(21, 200, np.random.default_rng(0))
    assert_fits_are_those_of_all_rows(experiment, sample, t, experiment.fit(sample, t))


@pytest.mark.parametrize("law", [stats.norm(), stats.laplace(1e-4), stats.t(2), stats.expon(-0.7)])
@pytest.mark.parametrize("reach", [1e-3, 0.5])
def test_residuals_in_a_band_are_sorted_draws_of_the_noise(law, reach):
    rng, n = np.random.default_rng(0), int(100 / reach)
    below = rng.binomial(n, law.cdf(0), (500, 1))
    signs, band = np.stack([below, n - below], axis=2), np.tile([-reach, 2 * reach], (500, 1, 1))
    residuals = Residuals(Noise(law), np.zeros(1), signs, band[..., 0], rng)
    shown = residuals.widen(band)
    values, (low, high) = residuals.draw(shown, np.zeros(1)), law.cdf(band[0, 0])
    assert (np.diff(values) < 0).sum() == 499
    assert stats.binomtest(len(values), 500 * n, high - low).pvalue > 1e-6
    assert stats.kstest(law.cdf(values), stats.uniform(low, high - low).cdf).pvalue > 1e-6


def test_polynomials_stand_for_the_quantile_function_only_to_rounding(monkeypatch):
    def drawn(law):
        signs, band = np.full((1, 1, 2), 10**6), np.array([[[-0.01, 0.01]]])
        residuals = Residuals(
            Noise(law), np.zeros(1), signs, band[..., 0], np.random.default_rng(0)
        )
        return residuals.draw(residuals.widen(band), np.zeros(1))

    laws = stats.norm(), stats.laplace(), stats.laplace(0.003), stats.cauchy(0, 0.01)
    quick = np.concatenate([drawn(law) for law in laws])
    monkeypatch.setattr(Residuals, "_polynomials", lambda *_: None)
    np.testing.assert_allclose(quick, np.concatenate([drawn(law) for law in laws]), 0, 1e-14)


def test_the_comparison_rejects_slightly_different_noise():
    options = {"loss": Absolute(), "penalty": L1()}
    wider = designs.linear([2, 0], atoms=pinned.SIGNS, noise=stats.norm(0, 1.2))
    experiment, other = set_up(pinned.MEDIAN, **options), set_up(wider, **options)
    assert agreement(experiment, 401, 3000, other=other) < 1e-6


def test_band_holds_about_root_n_rows():
    experiment = set_up(pinned.MEDIAN, loss=Absolute(), penalty=L1())
    sample = experiment.sampler.draw(10**8, 1, np.random.default_rng(0))
    experiment.fit(sample, experiment.points(3)[None])
    shown = np.count_nonzero(sample.rows().weights)
    assert shown + sample.residuals.hidden.sum() == 10**8
    assert shown < 5 * 10**4


@SEEDED
@given(st.lists(st.sampled_from([0, 1, 7, 200_000, 262_144]), min_size=1, max_size=6))
def test_streamed_sums_split_one_stream_exactly(counts):
    noise = Noise(stats.uniform())
    sums = noise.sums(np.array([counts], dtype=float), np.random.default_rng(0))
    draws = np.random.default_rng(0).random(sum(counts))
    expected = [part.sum() for part in np.split(draws, np.cumsum(counts)[:-1])]
    np.testing.assert_allclose(sums[0], expected, atol=1e-6)


@pytest.mark.parametrize(
    "law",
    [stats.norm(1, 2), stats.expon(-1, 3), stats.gamma(2, -1), stats.chi2(3), stats.laplace(0, 2)],
)
def test_closed_form_sums_have_the_law_of_sums(law):
    noise, rng = Noise(law), np.random.default_rng(0)
    assert noise.has_sums
    direct = law.rvs(size=(20_000, 3), random_state=rng).sum(axis=1, keepdims=True)
    assert least_p_value(noise.sums(np.full((20_000, 1), 3.0), rng), direct) > 1e-6
