"""Coverage, size, probabilities and standard errors, at one θ and over many."""

import numpy as np
import pytest
from cheap import LADDER, Counted, interval, mean, means, normal
from scipy import stats

import rootn
from rootn.errors import InvalidArgument

NEVER_HOLDS = {"undecided", "fails"}


@pytest.mark.parametrize(
    ("covers", "level", "verdicts"),
    [
        (0.95, 0.95, {"holds"}),
        (0.94, 0.95, NEVER_HOLDS),
        (0.925, 0.95, {"fails"}),
        (0.975, 0.95, {"fails"}),
        (0.996, 0.996, {"holds"}),
        (1, 0.996, {"fails"}),
    ],
)
def test_coverage(covers, level, verdicts):
    claimed = interval(stats.norm.ppf((1 + covers) / 2))
    assert rootn.check_coverage(claimed, means(), 0, level=level, **LADDER).verdict in verdicts


def test_a_small_bias_spoils_coverage_in_the_end():
    assert rootn.check_coverage(interval(1.96, 0.003), means(), 0, **LADDER).verdict == "undecided"
    assert rootn.check_coverage(interval(1.96, 0.003), means(), 0, batch=4096).verdict == "fails"


def test_a_tenth_too_little_coverage_fails_within_6000_fits():
    fit = Counted(lambda x: x.mean() + 1.645 * x.std() / np.sqrt(len(x)) * np.array([-1, 1]))
    assert rootn.check_coverage(fit, normal, 0).verdict == "fails"
    assert fit.calls <= 6000


@pytest.mark.parametrize(
    ("size", "level", "at_least", "verdict"),
    [
        (0.001, 0.001, False, "holds"),
        (0.008, 0.001, False, "fails"),
        (0.02, 0.05, False, "fails"),
        (0.02, 0.05, True, "holds"),
        (0.075, 0.05, True, "fails"),
    ],
)
def test_size(size, level, at_least, verdict):
    def test(data):
        return np.sqrt(data[0]) * data[1] > stats.norm.isf(size)

    evidence = rootn.check_size(test, means(), level=level, at_least=at_least, **LADDER)
    assert evidence.verdict == verdict


def test_bic_keeps_a_small_coefficient_in_the_end():
    def keeps(data):
        return data[0] * (0.02 + data[1]) ** 2 > np.log(data[0])

    assert rootn.check_probability(keeps, means(), 1, **LADDER).verdict == "undecided"
    assert rootn.check_probability(keeps, means(), 1, batch=4096).verdict == "holds"


@pytest.mark.parametrize(("exponent", "verdict"), [(0, "undecided"), (0.5, "holds")])
def test_a_chance_inside_the_tolerance_must_still_shrink(exponent, verdict):
    def sample(n, rng, size):
        return rng.random(size) < 0.004 * (1e4 / n) ** exponent

    assert rootn.check_probability(lambda seen: seen, sample, 0, **LADDER).verdict == verdict


def selected(data):
    """The usual interval, unless BIC drops the coefficient."""
    n, estimate = data
    kept = n * estimate**2 > np.log(n)
    return [kept * end for end in interval(1.96)(data)]


def at(n, rng, theta, size):
    return n, theta + rng.standard_normal(size) / np.sqrt(n)


def test_an_interval_after_selection_holds_pointwise_and_fails_uniformly():
    def coverage(over):
        return rootn.check_coverage(
            selected, at, lambda theta: theta, over=over, at_least=True, **LADDER
        )

    assert coverage([0, 1]).verdict == "holds"
    uniform = coverage(lambda n: [0, 2 / n**0.5, 1])
    assert uniform.verdict == "fails"
    assert uniform.facts["worst θ"] == "0.02"


def test_a_grid_may_grow_with_n():
    def test(data):
        return np.sqrt(data[0]) * data[1] > 1.645

    def size(top):
        def over(n):
            return np.linspace(-1, top / np.sqrt(n), round(np.log10(n)))

        return rootn.check_size(test, at, over=over, at_least=True, **LADDER).verdict

    assert (size(0), size(0.5)) == ("holds", "fails")


@pytest.mark.parametrize("over", [[], 3, lambda n: None])
def test_a_grid_that_is_none_is_refused(over):
    with pytest.raises(InvalidArgument, match="over gives"):
        rootn.check_size(mean, at, over=over)


#: Errors with a mean of 0 and an sd of 1.
SHAPES = {
    "normal": stats.norm(),
    "unbiased maximum": stats.expon(-1),
    "uniform": stats.uniform(-(3**0.5), 12**0.5),
    "t(5)": stats.t(5, scale=0.6**0.5),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("claimed", "verdict"), [(1, "holds"), (0.83, "fails"), (1.075, "fails")])
def test_a_standard_error_needs_no_normal_law(shape, claimed, verdict):
    def sample(n, rng, size):
        return n, SHAPES[shape].rvs(size=size, random_state=rng) / n

    def standard_error(data):
        return np.full(len(data[1]), claimed / data[0])

    assert rootn.check_standard_error(mean, standard_error, sample, 0, **LADDER).verdict == verdict


@pytest.mark.parametrize(
    ("last", "verdicts"), [(1, {"holds"}), (1.03, NEVER_HOLDS), (0.925, {"fails"})]
)
def test_eight_standard_errors_share_one_error_rate(last, verdicts):
    def standard_error(data):
        return np.ones_like(data[1]) * ([1] * 7 + [last]) / np.sqrt(data[0])

    evidence = rootn.check_standard_error(mean, standard_error, means((8,)), np.zeros(8), **LADDER)
    assert evidence.verdict in verdicts
    assert evidence.wrong_fails <= 1e-9


def test_a_discrepancy_that_shrinks_ever_faster_needs_no_hopeless_ladder():
    def keeps(data):
        return data[0] * (data[1] + 0.02) ** 2 > np.log(data[0])

    evidence = rootn.check_probability(keeps, means(), 1, **LADDER)
    assert evidence.facts["needs"].endswith("n=(10000, 100000, 1000000)")
