"""Events too rare for the ladder refute nothing, and data that merely look alike still do."""

import numpy as np
import pytest
from cheap import LADDER, means

import rootn

GIVEN = {"n": LADDER["n"]}


def wald(data):
    n, count = data
    half = 1.96 * np.sqrt(count * (1 - count / n)) / n
    return count / n - half, count / n + half


def counts(p):
    return lambda n, rng, *size: (n, rng.binomial(n, p, *size))


@pytest.mark.parametrize("p", [1e-6, 1e-9])
def test_the_wald_interval_and_test_of_a_rare_proportion(p):
    coverage = rootn.check_coverage(wald, counts(p), p, **LADDER)
    size = rootn.check_size(lambda data: wald(data)[1] < p, counts(p), **LADDER)
    assert coverage.verdict == size.verdict == "undecided"
    assert "hardly begun to vary" in coverage.reason


def test_a_ladder_that_climbs_outgrows_them():
    assert rootn.check_coverage(wald, counts(1e-5), 1e-5, batch=4096).verdict == "holds"
    assert rootn.check_coverage(wald, counts(1e-5), 1.1e-5, batch=4096).verdict == "fails"


def test_a_rare_response_beside_columns_that_vary():
    def sample(n, rng):
        return np.c_[np.ones(n), rng.random(n)], rng.random(n) < 4e-5

    def interval(data):
        return wald((len(data[1]), data[1].sum()))

    assert rootn.check_coverage(interval, sample, 4e-5, n=(25, 100, 400)).verdict == "undecided"


@pytest.mark.parametrize(
    "sample",
    [
        lambda n, rng: (n, 0.5, rng.normal()),
        lambda n, rng: (n, str(rng.normal())),
        lambda n, rng: 0.5,
        lambda n, rng: rng.random() < 0.05,
    ],
)
def test_a_test_that_always_rejects_still_fails(sample):
    assert rootn.check_size(lambda _: True, sample, **GIVEN).verdict == "fails"


def test_a_rare_count_over_a_common_one():
    def sample(n, rng, size):
        return n, rng.binomial(n, 1e-6, size), rng.binomial(n, 0.5, size)

    def interval(data):
        return [end * data[0] / data[2] for end in wald(data[:2])]

    assert rootn.check_coverage(interval, sample, 2e-6, **LADDER).verdict == "undecided"


def test_a_far_tail_of_data_that_vary():
    def interval(x):
        return wald((len(x), (x < 3e-5).sum()))

    evidence = rootn.check_coverage(interval, lambda n, rng: rng.random(n), 3e-5, n=(10, 100, 1000))
    assert evidence.verdict == "undecided"


@pytest.mark.parametrize("bias", [0.01, 0.02, 0.04])
def test_rejections_that_multiply_with_n_still_fail(bias):
    def test(data):
        return abs(data[1] + bias) * data[0] ** 0.5 > 1.96

    assert rootn.check_size(test, means(), **LADDER).verdict == "fails"
