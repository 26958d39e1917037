"""Each rule's error rates against exact binomial arithmetic, and its verdict on known cases."""

import numpy as np
import pytest
from scipy import stats

from rootn.checks import rules
from rootn.checks.engine.experiment import Experiment, _Drawn
from rootn.checks.engine.seeds import Stream
from rootn.checks.rules import base, bounds
from rootn.checks.rules.vanishing import EXPENSIVE_SIZES, SIZES

LADDER = (100, 10_000, 1_000_000)


def runs(draw, seed=0, ladder=LADDER):
    return Experiment(draw, ladder, Stream(seed)).replicate("", np.asarray)


def given(*rungs):
    """Replications that take these values, in this order, and then 0."""
    found = runs(lambda n, size, rng: np.zeros(size))
    for n, values in zip(LADDER, rungs, strict=True):
        found._drawn.setdefault(n, _Drawn()).rows.append(np.reshape(values, (-1, 1)) * 1.0)
    return found


def evenly(count, size):
    return np.diff(np.ceil(np.arange(size + 1) * count / size)) > 0


def last_true(test, low, high):
    """The last count for which a test is true, if it is true up to some count; else low − 1."""
    low -= 1
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if test(middle) else (low, middle - 1)
    return low


def chance_of_stopping(sizes, stops, p):
    """The exact chance that a running binomial count lands in `stops(size)` at some look."""
    alive, total, seen = np.ones(1), 0.0, 0
    for size in sizes:
        alive = np.convolve(alive, stats.binom.pmf(np.arange(size - seen + 1), size - seen, p))
        stopped = stops(size, np.arange(size + 1))
        total, alive, seen = total + alive[stopped].sum(), alive * ~stopped, size
    return total


@pytest.mark.parametrize(("sizes", "allowed"), [(SIZES, 0.01), (EXPENSIVE_SIZES, 0.05)])
def test_vanishing_rule_keeps_both_error_rates_at_its_boundary(sizes, allowed):
    def verdict(count, size, lower):
        top = np.where(evenly(count, size), 2.0, 0.5)
        found = given(np.full(size, lower), np.full(size, lower), top)
        return rules.vanishes("", found, tolerance=1, allowed=allowed, sizes=[size]).verdict

    def holds(size, counts):
        return counts <= last_true(lambda k: verdict(k, size, 10) == "holds", 0, size)

    def fails(size, counts):
        return counts > last_true(lambda k: verdict(k, size, 0.1) != "fails", 0, size)

    assert 1e-4 < chance_of_stopping(sizes, holds, allowed) <= base.WRONG_HOLDS
    assert 1e-12 < chance_of_stopping(sizes, fails, allowed) <= base.WRONG_FAILS


def test_a_fair_coin_of_stuck_pairs_keeps_both_error_rates():
    def verdict(count, size, top):
        lower = np.where(evenly(count, size), top, 10 * top)
        found = given(lower, lower, np.full(size, top))
        return rules.vanishes("", found, tolerance=1, allowed=0.3, sizes=[size]).verdict

    def holds(size, counts):
        return counts <= last_true(lambda k: verdict(k, size, 0.5) == "holds", 0, size)

    def fails(size, counts):
        return counts > last_true(lambda k: verdict(k, size, 2.0) != "fails", 0, size)

    assert 1e-4 < chance_of_stopping(SIZES, holds, 0.5) <= base.WRONG_HOLDS
    assert 1e-12 < chance_of_stopping(SIZES, fails, 0.5) <= base.WRONG_FAILS


@pytest.mark.parametrize("target", [0.0, 0.5, 0.95])
def test_probability_rule_keeps_both_error_rates_at_its_boundary(target):
    size, edge = 65_536, target + (0.02 if target else 0.01)

    def verdict(count):
        events = evenly(count, size)
        return rules.has_probability("", given(events, events, events), target).verdict

    start = round(target * size)
    last_holds = last_true(lambda k: verdict(k) == "holds", start, size)
    last_open = last_true(lambda k: verdict(k) != "fails", start, size)
    assert 1e-5 < stats.binom.cdf(last_holds, size, edge) <= base.WRONG_HOLDS / base.LOOKS
    assert 1e-12 < stats.binom.sf(last_open, size, edge) <= base.WRONG_FAILS / base.LOOKS / 2


@pytest.mark.parametrize("risk", [1e-4, 1e-11])
@pytest.mark.parametrize("level", [0.5, 0.95])
@pytest.mark.parametrize("size", [256, 1024, 16_384])
def test_order_statistics_are_the_tightest_that_keep_the_risk(size, level, risk):
    low, high = bounds.ranks(size, level, risk)
    below = stats.binom(size, level)
    assert below.cdf(low - 1) <= risk < below.cdf(low)
    assert below.sf(high - 1) <= risk < below.sf(high - 2)


def steps(size, factor):
    """An error on a perfect grid, `factor` times larger at each rung."""
    grid = (np.argsort(np.arange(size) * 0.6180339887 % 1).argsort() + 0.5) / size
    return given(*(grid * factor**rung for rung in range(3)))


@pytest.mark.parametrize(
    ("rule", "verdict", "ratio", "edge", "risk"),
    [
        # ratio(factor) is the ratio of quantiles that the verdict is about, and edge its limit.
        (rules.keeps_size, "holds", lambda f: 1 / f**2, 1 / 1.4, base.WRONG_HOLDS / 12),
        (rules.shrinks, "holds", lambda f: 1 / f, 1 / 0.75, base.HOLDS_RISK / 2),
        (rules.keeps_size, "fails", lambda f: f, 1.4**0.5, base.FAILS_RISK / 12),
        (rules.shrinks, "fails", lambda f: f, 0.9, base.FAILS_RISK / 12),
    ],
)
def test_quantile_rules_decide_only_beyond_exact_binomial_bounds(rule, verdict, ratio, edge, risk):
    size, factors = 16_384, np.geomspace(0.6, 1.4, 120)
    decided = [f for f in factors if rule("", steps(size, f), statistic="").verdict == verdict]
    closest = min(ratio(f) for f in decided if rule is rules.shrinks or f >= 1)
    # `holds` needs the median, which is the wider here; `fails` can use the narrower.
    level = 0.5 if verdict == "holds" else 0.95
    width = stats.binom.isf(risk, size, level) / stats.binom.ppf(risk, size, level)
    assert edge * width <= closest <= 1.02 * edge * width


@pytest.mark.parametrize("risk", [2e-4, 1e-10])
@pytest.mark.parametrize("size", [1024, 16_384])
def test_dkw_margin_covers_the_exact_law_of_the_ks_distance(size, risk):
    exact = 2 * stats.ksone.sf(bounds.dkw_margin(size, risk), size)
    assert risk / 2 < exact <= risk


@pytest.mark.parametrize(("verdict", "risk"), [("holds", 2e-4), ("fails", 5e-11)])
def test_law_rule_decides_only_beyond_the_exact_margin(verdict, risk):
    size = 16_384
    grid = steps(size, 1).at(0, size)
    uniform = [rules.Reference("u", lambda x: np.clip(x, 0, 1), 0.0)]
    decided = [
        shift
        for shift in np.arange(0.025, 0.09, 0.001)
        if rules.converges_in_law("", given(*[grid + shift] * 3), uniform).verdict == verdict
    ]
    margin = min(abs(shift - 0.05) for shift in decided)
    assert risk / 100 < 2 * stats.ksone.sf(margin, size) <= risk


def scaled(power, floor=0.0):
    return lambda n, size, rng: floor + np.abs(rng.standard_normal(size)) * float(n) ** -power


@pytest.mark.parametrize("seed", range(5))
def test_verdicts_on_known_sequences(seed):
    def vanishing(draw):
        return rules.vanishes("", runs(draw, seed), tolerance=0.01, allowed=0.01).verdict

    assert vanishing(scaled(0.5)) == "holds"
    assert vanishing(scaled(0.5, floor=0.5)) == "fails"
    assert vanishing(scaled(0.25)) == "undecided"  # true, but not there yet
    assert vanishing(scaled(2, floor=0.005)) == "undecided"  # false, but within the tolerance

    def rate(power, **options):
        return rules.keeps_size("", runs(scaled(power), seed), statistic="", **options).verdict

    assert [rate(0), rate(0.1), rate(-0.1)] == ["holds", "fails", "fails"]
    assert [rate(0.1, at_least=True), rate(-0.1, at_least=True)] == ["holds", "fails"]

    def consistency(draw, **options):
        return rules.shrinks("", runs(draw, seed), statistic="", **options).verdict

    assert consistency(scaled(0.25)) == "holds"
    assert consistency(scaled(0.25), tolerance=0.01) == "undecided"
    assert consistency(scaled(0.5, floor=1)) == "fails"
    assert consistency(scaled(0.04)) == "undecided"


def test_an_atom_that_is_blurred_by_rounding_is_not_a_difference():
    def atom(size, rng, blur):
        return np.maximum(rng.standard_normal(size), 0) + blur * rng.standard_normal(size)

    reference = rules.Reference.from_draws("u", atom(65_536, np.random.default_rng(0), 0), 1.0)

    def verdict(blur):
        found = runs(lambda n, size, rng: atom(size, rng, blur))
        return rules.converges_in_law("", found, [reference]).verdict

    assert (verdict(1e-12), verdict(0.3)) == ("holds", "fails")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("share", [0.02, 0.1, 0.4])
def test_a_rare_fault_fails_unless_it_gets_rarer_or_smaller(share, seed):
    def verdict(chance, size_at):
        def draw(n, size, rng):
            faulty = rng.random(size) < chance(n / LADDER[-1])
            return np.where(faulty, size_at(n / LADDER[-1]), 1e-3 / np.sqrt(n))

        return rules.vanishes("", runs(draw, seed), tolerance=0.01, allowed=0.01).verdict

    assert verdict(lambda m: share, lambda m: 1.0) == "fails"
    assert verdict(lambda m: share * m**-0.125, lambda m: 1.0) == "undecided"
    assert verdict(lambda m: share, lambda m: m**-0.125) == "undecided"


@pytest.mark.parametrize(("power", "verdict"), [(0, "holds"), (-0.1, "fails")])
def test_a_rate_is_decided_when_the_median_is_on_the_edge_of_an_atom(power, verdict):
    def draw(n, size, rng):
        return (rng.random(size) < 0.5) * (1 + rng.random(size)) * float(n) ** -power

    assert rules.keeps_size("", runs(draw), statistic="").verdict == verdict


def test_a_ladder_too_short_to_show_convergence_cannot_fail_it():
    found = runs(scaled(0.5), ladder=(1000, 1010, 1020))
    assert rules.vanishes("", found, tolerance=0.01, allowed=0.01).verdict == "undecided"
    assert rules.shrinks("", found, statistic="", most=131_072).verdict == "undecided"


def test_out_of_regime_is_undecided_with_its_reason():
    found = runs(scaled(0.5, floor=0.5))
    evidence = rules.vanishes("", found, tolerance=0.01, allowed=0.01, regime=lambda rung: "why")
    assert (evidence.verdict, evidence.reason) == ("undecided", "out of regime: why")


@pytest.mark.parametrize(
    "rule",
    [
        lambda found: rules.vanishes("", found, tolerance=1, allowed=0.01),
        lambda found: rules.keeps_size("", found, statistic=""),
        lambda found: rules.keeps_size("", found, statistic="", at_least=True),
        lambda found: rules.shrinks("", found, statistic=""),
        lambda found: rules.has_probability("", found, 0.0),
        lambda found: rules.converges_in_law(
            "", found, [rules.Reference("u", lambda x: 1.0 * (x >= 0), 1)]
        ),
    ],
)
def test_lost_replications_are_reported_and_prevent_holds(rule):
    evidence = rule(runs(lambda n, size, rng: np.where(rng.random(size) < 0.2, np.nan, 0.0)))
    assert evidence.verdict != "holds"
    assert "no finite or certified value" in evidence.notes[0]


def test_one_witness_or_nan_fails_a_sure_bound():
    def verdict(*left):
        return rules.never_exceeds("", np.array(left), 1.0, str).verdict

    assert [verdict(0, 1), verdict(0, 1 + 1e-6), verdict(0, np.nan)] == ["holds", "fails", "fails"]


def test_values_do_not_depend_on_the_order_of_looks():
    first, second = runs(scaled(0)), runs(scaled(0))
    first.at(0, 16), first.at(-1, 100), first.at(-1, 700)
    np.testing.assert_array_equal(first.at(-1, 3000), second.at(-1, 3000))
    assert not np.isin(first.at(0, 64), first.at(-1, 3000)).any()


@pytest.mark.parametrize(
    ("power", "verdict"), [(0, "holds"), (0.1, "undecided"), (-0.1, "undecided"), (0.25, "fails")]
)
def test_a_short_ladder_lets_no_larger_error_in_a_rate_through(power, verdict):
    found = runs(scaled(power), ladder=(1000, 4000, 16_000))
    assert rules.keeps_size("", found, statistic="", pro_rata=True).verdict == verdict


def test_a_distance_that_can_neither_hold_nor_fail_is_given_up_early():
    def draw(n, size, rng):
        return np.where(evenly(size // 8, size), 2.0, 0.5) * (1e6 / n) ** 0.5

    found = runs(draw)
    evidence = rules.vanishes("", found, tolerance=1, allowed=0.05, sizes=EXPENSIVE_SIZES)
    assert (evidence.verdict, evidence.rungs[-1].replications) == ("undecided", 168)
