"""A limit law is judged in every coordinate, pair and direction, at the top of the ladder."""

import numpy as np
import pytest
from cheap import LADDER, Counted, mean, means, normal
from scipy import stats

import rootn
from rootn.errors import InvalidArgument


def limit(estimator, law=stats.norm, width=(), **options):
    found = rootn.check_limit(
        estimator, means(width), np.zeros(width), limit=law, **LADDER | options
    )
    assert found.wrong_fails <= 1e-9
    return found


def gaussian(covariance):
    return lambda size, rng: (
        rng.standard_normal((size, len(covariance))) @ np.linalg.cholesky(covariance).T
    )


def stretched(width, by):
    """Along a direction that no coordinate or pair shows."""
    way = np.ones(width) / np.sqrt(width)
    return lambda data: data[1] + by * np.outer(data[1] @ way, way)


@pytest.mark.parametrize(
    ("sd", "shift", "verdicts"),
    [
        (1, 0, {"holds"}),
        (1.03, 0, {"undecided", "fails"}),
        (1, -0.05, {"undecided", "fails"}),
        (0.925, 0, {"fails"}),
        (1.075, 0, {"fails"}),
        (1, 0.125, {"fails"}),
    ],
)
def test_sd_and_mean(sd, shift, verdicts):
    assert limit(mean, stats.norm(shift, sd)).verdict in verdicts


@pytest.mark.parametrize("influence", [None, lambda data: data[1][:, None]])
def test_a_variance_claimed_a_fifth_too_large_fails(influence):
    evidence = limit(mean, stats.norm(0, 1.2**0.5), influence=influence)
    assert evidence.verdict == "fails"
    assert "is ruled out" in evidence.reason
    assert "n = 1e+04" in evidence.facts["wrong fails is about"]


@pytest.mark.parametrize(
    ("true", "claimed", "verdicts"),
    [
        (0.9, 0.9, {"holds"}),
        (0.9, -0.9, {"fails"}),
        (0, 0.125, {"fails"}),
        (0, 0.05, {"undecided", "fails"}),
    ],
)
def test_a_pair_that_are_not_neighbours(true, claimed, verdicts):
    true, claimed = (np.eye(3) + rho * np.fliplr(np.diag([1, 0, 1])) for rho in (true, claimed))
    evidence = limit(lambda data: data[1] @ np.linalg.cholesky(true).T, gaussian(claimed), (3,))
    assert evidence.verdict in verdicts


def test_one_of_twenty_entries_is_always_zero():
    evidence = limit(lambda data: data[1] * (np.arange(20) != 1), gaussian(np.eye(20)), (20,))
    assert evidence.verdict == "fails"
    assert "entry 1 " in evidence.reason


@pytest.mark.parametrize(
    ("width", "by", "verdicts"),
    [(50, 0, {"holds"}), (50, 0.075, {"fails"}), (8, 0.03, {"undecided", "fails"})],
)
def test_any_direction(width, by, verdicts):
    assert limit(stretched(width, by), gaussian(np.eye(width)), (width,)).verdict in verdicts


def test_normal_margins_and_no_correlation_are_not_enough():
    def signed(data):
        return np.abs(data[1][:, :1]) * np.sign(data[1])

    assert limit(signed, gaussian(np.eye(2)), (2,)).verdict == "fails"
    parts = rootn.check_estimator(signed, means((2,)), [0, 0], **LADDER).parts
    assert [part.verdict for part in parts] == ["holds", "holds", "fails"]


def test_the_right_mean_and_sd_are_not_enough():
    assert limit(mean, stats.expon(-1)).verdict == "fails"


def test_too_many_entries_are_refused():
    with pytest.raises(InvalidArgument, match="129 entries"):
        limit(mean, width=(129,))


def test_a_tolerance_tightens_and_the_precision_is_given():
    assert limit(mean, stats.norm(0, 1.025), tolerance=0.01).verdict == "fails"
    evidence = limit(mean, tolerance=0.01)
    assert evidence.verdict == "holds"
    assert all(float(row[3]) <= 0.01 for row in evidence.tables[0].rows)


def test_the_mean_influence_has_its_law_judged_at_the_top():
    def sample(n, rng):
        return rng.normal(size=n) + 0.03 * rng.normal()

    evidence = rootn.check_limit(np.mean, sample, 0, limit=stats.norm, influence=lambda x: x)
    assert evidence.verdict == "fails"


def test_a_remainder_does_not_hide_a_short_sd():
    short = {"law": stats.norm(0, 0.92), "influence": lambda data: 0.92 * data[1][:, None]}
    assert limit(lambda data: data[1] + 3 / data[0], **short, n=None).verdict == "fails"
    assert limit(lambda data: data[1] + 3 / data[0], **short).verdict == "fails"


@pytest.mark.parametrize("beta", [0.5, 1, 2])
def test_the_adaptive_lasso_nears_its_oracle_law_too_slowly_to_tell(beta):
    def error(data):
        n, estimate = data[0], beta + data[1]
        return np.maximum(estimate - n**0.45 / (2 * n * estimate), 0) - beta

    evidence = limit(error)
    assert evidence.verdict == "undecided"
    assert "shrink" in evidence.reason
    assert "a higher ladder" in evidence.facts["needs"]


def test_a_bias_too_large_for_bounded_scores_is_seen_to_shrink():
    assert limit(lambda data: data[1] + 1e4 / data[0]).verdict == "undecided"


def test_a_blurred_atom_is_seen_to_sharpen():
    def blurred(data):
        return np.maximum(data[1], 0) + np.minimum(data[1], 0) * 3 * data[0] ** -0.25

    def half(size, rng):
        return np.maximum(rng.standard_normal(size), 0)

    assert limit(blurred, half).verdict == "undecided"
    assert limit(lambda data: np.maximum(data[1], 0), half).verdict == "holds"


def test_a_given_influence_saves_fits():
    fit = Counted(np.mean)
    options = {"limit": stats.norm, "influence": lambda x: x, "n": (10, 50, 250)}
    assert rootn.check_limit(fit, normal, 0, **options).verdict == "holds"
    assert fit.calls < 5000


@pytest.mark.parametrize(("claimed", "verdict"), [(0, "holds"), (0.06, "undecided")])
def test_a_discrepancy_that_has_changed_its_sign_is_not_shrinking(claimed, verdict):
    """The bias is 0.25 sd at the low rung, and 0.025 at the top."""
    found = limit(lambda data: data[1] + 2.5 / data[0], stats.norm(claimed))
    assert found.verdict == verdict


def test_a_small_bias_that_shrinks_does_not_excuse_a_wrong_sd():
    evidence = limit(
        lambda data: data[1] * [1.09, 1] + [0, 4 / data[0]], gaussian(np.eye(2)), (2,), seed=0
    )
    assert evidence.verdict == "fails"


def test_ctrl_c_on_a_higher_ladder_keeps_what_the_last_one_showed():
    def error(data):
        if data[0] > 1e6 and len(data[1]) > 16:
            raise KeyboardInterrupt
        return data[1] + 300 / data[0]

    evidence = limit(error, n=None)
    assert "shrinks" in evidence.reason
    assert "interrupted" in evidence.reason
    assert evidence.rungs[-1].n == 1e6


@pytest.mark.parametrize(
    ("what", "shift", "sd", "off"), [("sd", 0, 2, 1), ("sd", 0, 0.5, -0.5), ("mean", 2, 1, 2)]
)
def test_a_gross_error_is_reported_at_its_true_size(what, shift, sd, off):
    found = limit(lambda data: sd * data[1] + shift / data[0] ** 0.5)
    assert f"the {what} of" in found.reason
    row = next(row for row in found.tables[0].rows if row[0] == what)
    assert float(row[2]) == pytest.approx(off, rel=0.25)
