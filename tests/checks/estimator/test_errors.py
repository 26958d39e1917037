"""Consistency and rate: every entry counts, and what is only slow does not fail."""

import numpy as np
import pytest
from cheap import LADDER, mean, means

import rootn


@pytest.mark.parametrize(
    ("bias", "verdicts"), [(0, {"holds"}), (0.05, {"fails"}), (0.005, {"undecided", "fails"})]
)
def test_one_biased_entry_in_twenty(bias, verdicts):
    truth = bias * (np.arange(20) == 7)
    assert rootn.check_consistency(mean, means((20,)), truth, **LADDER).verdict in verdicts


def test_the_cauchy_mean_is_inconsistent():
    def sample(n, rng, size):
        return n, rng.standard_cauchy(size)

    assert rootn.check_consistency(mean, sample, 0, **LADDER).verdict == "fails"


@pytest.mark.parametrize("check", [rootn.check_consistency, rootn.check_rate])
@pytest.mark.parametrize("p", [1e-4, 3e-5])
def test_a_rare_proportion_does_not_fail(check, p):
    def sample(n, rng, size):
        return n, rng.binomial(n, p, size) / n

    assert check(mean, sample, p, **LADDER).verdict == "undecided"
    assert rootn.check_consistency(mean, sample, p, batch=4096).verdict == "holds"


def test_an_error_of_one_over_log_n_does_not_fail():
    evidence = rootn.check_consistency(
        lambda n: 1 / np.log(n), lambda n, rng: n, 0, n=(1e4, 1e5, 1e6)
    )
    assert evidence.verdict == "undecided"


def test_a_lognormal_mean_nears_its_rate_too_slowly_to_tell():
    def sample(n, rng, size):
        return n, rng.lognormal(0, 2.5, (size, n)).mean(axis=1)

    options = {"n": (100, 1_000, 10_000), "batch": 64}
    assert rootn.check_rate(mean, sample, np.exp(2.5**2 / 2), **options).verdict == "undecided"


@pytest.mark.parametrize(("rate", "verdict"), [(0.5, "holds"), (0.35, "fails"), (0.65, "fails")])
def test_an_entry_with_a_faster_rate_does_not_set_it(rate, verdict):
    def estimator(data):
        return data[1] * [1, 1000 / np.sqrt(data[0])]

    assert rootn.check_rate(estimator, means((2,)), [0, 0], rate=rate, **LADDER).verdict == verdict


@pytest.mark.parametrize(
    ("error", "verdict"),
    [(lambda n: 1 / np.log(np.log(n)), "undecided"), (lambda n: 0.3 + n**-0.5, "fails")],
)
def test_falls_that_last_are_no_approach_to_a_constant(error, verdict):
    assert rootn.check_consistency(error, lambda n, rng: n, 0).verdict == verdict
