"""Events too rare for the ladder refute nothing, and data that merely look alike still do."""

import numpy as np
import pytest
from cheap import LADDER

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
