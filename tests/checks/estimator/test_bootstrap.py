"""Bootstraps that are consistent, those that are not, and m out of n."""

import numpy as np
import pandas as pd
import pytest
from cheap import normal

import rootn
from rootn.errors import InvalidArgument

SMALL = {"n": (25, 100, 400)}


def uniform(n, rng):
    return rng.random(n)


def mean(x):
    return x.sum() / len(x)


def median(x):
    return np.partition(x, len(x) // 2)[len(x) // 2]


def on_the_boundary(x):
    return max(mean(x), 0)


def lasso(x):
    return np.sign(mean(x)) * max(abs(mean(x)) - len(x) ** -0.5, 0)


def test_a_mean_holds():
    assert rootn.check_bootstrap(mean, normal, 0, **SMALL).verdict == "holds"


def test_a_median_holds():
    assert rootn.check_bootstrap(median, normal, 0, n=(101, 401, 1601)).verdict == "holds"


@pytest.mark.parametrize(
    ("estimator", "sample", "truth", "rate"),
    [(np.max, uniform, 1, 1), (on_the_boundary, normal, 0, 0.5), (lasso, normal, 0, 0.5)],
)
def test_the_known_failures(estimator, sample, truth, rate):
    assert rootn.check_bootstrap(estimator, sample, truth, rate, **SMALL).verdict == "fails"


@pytest.mark.parametrize(
    ("estimator", "sample", "truth", "rate"),
    [(np.max, uniform, 1, 1), (on_the_boundary, normal, 0, 0.5)],
)
def test_m_out_of_n_mends_two(estimator, sample, truth, rate):
    evidence = rootn.check_bootstrap(
        estimator, sample, truth, rate, m=lambda n: n ** (2 / 3), n=(250, 1000, 4000)
    )
    assert evidence.verdict == "holds"


def test_a_fixed_share_of_n_mends_nothing():
    evidence = rootn.check_bootstrap(on_the_boundary, normal, 0, m=lambda n: n // 2, **SMALL)
    assert evidence.verdict == "fails"


@pytest.mark.parametrize(("sd", "verdict"), [(1, "holds"), (1.1, "fails")])
def test_a_resampler_of_ones_own(sd, verdict):
    def sample(n, rng):
        return n, rng.normal() / n**0.5

    def resample(data, rng):
        return data[0], data[1] + sd * rng.normal() / data[0] ** 0.5

    evidence = rootn.check_bootstrap(lambda data: data[1], sample, 0, resample=resample)
    assert evidence.verdict == verdict


def test_the_right_law_on_average_is_not_enough():
    """Each bootstrap is off-centre and too narrow, by amounts that cancel over data sets."""

    def sample(n, rng):
        return n, rng.normal() / n**0.5, rng.normal()

    def resample(data, rng):
        n, estimate, shift = data
        return n, estimate + (0.6 * shift + 0.8 * rng.normal()) / n**0.5, shift

    evidence = rootn.check_bootstrap(lambda data: data[1], sample, 0, resample=resample)
    assert [part.verdict for part in evidence.parts] == ["holds", "fails"]


@pytest.mark.parametrize(
    "form", [tuple, list, lambda v: dict(enumerate(v)), lambda v: pd.DataFrame(np.transpose(v))]
)
def test_rows_stay_together(form):
    def sample(n, rng):
        return form([x := rng.normal(size=n), -x])

    def estimator(data):
        assert (data[0] == -data[1]).all()
        return data[0].mean()

    evidence = rootn.check_bootstrap(estimator, sample, 0, replications=64, **SMALL)
    assert "64 replications cannot settle" in evidence.reason
    assert not any(part.notes for part in evidence.parts)


def test_data_with_no_rows_need_a_resampler():
    with pytest.raises(InvalidArgument, match="Pass resample="):
        rootn.check_bootstrap(mean, lambda n, rng: (n, rng.normal(size=n)), 0)


@pytest.mark.parametrize("exponent", [0.9, 0.98])
@pytest.mark.parametrize("threshold", [0, 1])
def test_an_m_that_falls_slowly_against_n_refutes_nothing(exponent, threshold):
    def m(n):
        return round(n**exponent)

    evidence = rootn.check_bootstrap(
        lambda data: max(data[1] - threshold / data[0] ** 0.5, 0),
        lambda n, rng: (n, rng.normal() / n**0.5),
        0,
        m=m,
        resample=lambda data, rng: (m(data[0]), data[1] + rng.normal() / m(data[0]) ** 0.5),
        n=(100, 1_000, 10_000),
    )
    assert evidence.verdict == "undecided"
    assert "a higher ladder" in evidence.facts["needs"]


@pytest.mark.parametrize(("sd", "rate"), [(0.83, 0.5), (1, 0.55)])
def test_m_out_of_n_allows_for_no_discrepancy_that_stays(sd, rate):
    def m(n):
        return round(n ** (2 / 3))

    evidence = rootn.check_bootstrap(
        lambda data: data[1],
        lambda n, rng: (n, rng.normal() / n**0.5),
        0,
        rate,
        m=m,
        resample=lambda data, rng: (m(data[0]), data[1] + sd * rng.normal() / m(data[0]) ** 0.5),
        n=(100, 1_000, 10_000),
        replications=2560,
    )
    assert evidence.parts[0].verdict == "undecided"
