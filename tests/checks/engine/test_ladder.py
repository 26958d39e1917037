"""A ladder climbs as far as its costs allow, and a replay climbs as far again."""

import ast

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
