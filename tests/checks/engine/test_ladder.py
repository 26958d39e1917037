"""A ladder climbs as far as its costs allow, and a replay climbs as far again."""

import ast

import numpy as np
import pytest
from scipy import stats

import rootn
from rootn.checks.engine.ladder import Cost, Ladder, measured, recording

SIZES = (100, 1_000, 10_000)


def top(cost):
    ladder = Ladder(SIZES, cost, seconds=1e-3)
    ladder.start()
    while ladder.climb():
        pass
    return ladder.sizes[-1]


@pytest.mark.parametrize(
    ("cost", "reached"),
    [
        (None, 1e4),
        (lambda n: Cost(1, 0), 1e8),
        (lambda n: Cost(3e-9 * n, 8 * n), 1e5),
        (lambda n: Cost(1e-6 * n, 8 * n), 1e4),
        (lambda n: Cost(1e-6, 80 * n), 1e6),
    ],
)
def test_time_and_memory_set_the_top(cost, reached):
    assert top(cost) == reached


def test_a_rung_that_would_not_fit_in_memory_is_never_tried():
    def cost(n):
        assert n <= 10_000
        return Cost(1e-6, n**2)

    assert top(cost) == 1e4


def test_memory_is_measured_for_a_whole_block():
    assert measured(lambda: bytes(10**6), 2, 8).bytes == pytest.approx(4e6, rel=0.01)


def test_a_recording_climbs_as_far_on_another_machine():
    with recording() as log:
        assert top(lambda n: Cost(3e-9 * n, 0)) == 1e5
    with recording(log):
        assert top(lambda n: Cost(3e-12 * n, 0)) == 1e5


def test_the_ladder_in_the_evidence_gives_the_same_figures():
    def check(**options):
        def sample(n, rng, size):
            return rng.standard_normal(size) / n**0.5 + 100 / n

        return rootn.check_limit(lambda x: x, sample, 0, limit=stats.norm, batch=4096, **options)

    climbed = check()
    ladder = ast.literal_eval(climbed.facts["ladder"].removeprefix("n="))
    assert climbed.verdict == "holds"
    assert ladder[-1] >= 1e7
    assert check(n=ladder).tables == climbed.tables


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("bias", "decay"), [(3, 0.75), (5, 0.8), (10, 1)])
def test_the_ladder_that_undecided_names_decides_it(bias, decay, seed):
    def check(n):
        def sample(n, rng, size):
            return rng.standard_normal(size) / n**0.5 + bias * n**-decay

        options = {"limit": stats.norm, "batch": 4096, "n": n, "seed": seed}
        return rootn.check_limit(lambda x: x, sample, 0, **options)

    needs = check(SIZES).facts["needs"]
    assert check(ast.literal_eval(needs.partition("n=")[2])).verdict == "holds"


def same(x):
    return x


def shifted(bias):
    """A sampler of estimates that are `bias(n)` standard deviations too high."""
    return lambda n, rng, size: (rng.standard_normal(size) + bias(n)) / n**0.5


def named_top(evidence):
    return ast.literal_eval(evidence.facts["needs"].partition("n=")[2])[-1]


@pytest.mark.parametrize("seed", range(8))
def test_sudden_convergence_is_sent_to_a_ladder_within_reach(seed):
    sample = shifted(lambda n: np.exp(-n / 2e4))
    found = rootn.check_limit(same, sample, 0, limit=stats.norm, batch=4096, n=SIZES, seed=seed)
    assert named_top(found) <= 1e6


def test_several_claims_name_the_highest_ladder_that_one_needs():
    def fit(data):
        return rootn.Estimate(*data)

    def sample(n, rng, size):
        return shifted(lambda n: 3 * n**-0.25)(n, rng, size), np.full(size, n**-0.5)

    found = rootn.check_estimator(fit, sample, 0, batch=4096, n=SIZES)
    tops = [named_top(part) for part in found.parts if part.verdict == "undecided"]
    assert named_top(found) == max(tops) > min(tops)


@pytest.mark.parametrize("seed", range(8))
def test_a_small_discrepancy_that_is_gone_at_an_affordable_n_is_followed_there(seed):
    def size(late):
        def rejects(n, rng, size):
            return rng.random(size) < 0.05 + 0.04 * np.exp(-n / late)

        return rootn.check_size(same, rejects, level=0.05, batch=4096, seed=seed).verdict

    assert size(late=3e6) == "holds"
    assert size(late=np.inf) == "fails"


@pytest.mark.parametrize("seed", range(8))
def test_a_rate_with_a_large_remainder_is_not_refuted(seed):
    def sample(n, rng, size):
        return rng.standard_normal(size) * (n**-0.5 + 100 * n ** (-5 / 6))

    assert rootn.check_rate(same, sample, 0, batch=4096, seed=seed).verdict != "fails"


def test_a_rate_whose_drift_slows_at_an_affordable_n_is_seldom_refuted():
    def refuted(scale):
        def sample(n, rng, size):
            return rng.standard_normal(size) * scale(n) / n**0.5

        found = [rootn.check_rate(same, sample, 0, batch=4096, seed=seed) for seed in range(40)]
        return np.mean([evidence.verdict == "fails" for evidence in found])

    # Both drift as about n^0.17 on the first ladder.
    assert refuted(lambda n: 1 / (1 + 50 * n**-0.25)) < 0.2
    assert refuted(lambda n: n**0.17) == 1


@pytest.mark.parametrize("seed", range(8))
def test_a_trend_uses_the_fits_of_the_ladders_before(seed):
    def interval(x):
        return x - 1.96, x + 1.96

    def sample(n, rng, size):
        return rng.standard_normal(size) + 8 / np.log(n)

    assert rootn.check_coverage(interval, sample, 0, batch=4096, seed=seed).verdict == "undecided"
