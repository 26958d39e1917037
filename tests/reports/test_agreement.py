from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from agreement import disagreements
from scipy import stats

import rootn
from rootn import designs
from rootn.checks.rules import Reference
from rootn.checks.rules.law import difference_plot
from rootn.checks.rules.pictures import histogram, pictures_only_for
from rootn.estimators import L1, Squared
from rootn.reports import overview

LASSO = {"loss": Squared(), "penalty": L1()}
DESIGN = designs.linear([1, 0])


@pytest.fixture(scope="module")
def limit():
    return rootn.check_path_limit(DESIGN, **LASSO)


def test_a_limit_agrees_with_itself_and_a_changed_figure_does_not(limit):
    assert list(disagreements(limit)) == []
    distance = limit.parts[0]
    top = replace(distance.rungs[-1], replications=256, value=distance.rungs[0].value)
    assert len(list(disagreements(replace(distance, rungs=(*distance.rungs[:2], top))))) == 2
    score = rootn.check_path_limit(DESIGN, **LASSO, n=(1e2, 1e3, 1e4), tolerance=0.5).parts[1]
    assert list(disagreements(score)) == []
    other = difference_plot(Reference("", stats.norm.cdf, 1), np.linspace(-1, 1, 99), 0.1)
    assert "the plot reaches" in next(disagreements(replace(score, plots=(other,))))


def test_a_share_that_fails_is_the_one_in_the_table():
    evidence = rootn.check_path_probability(
        DESIGN, t=[2], event=lambda u: u[:, 0, 1] == 0, probability=1, **LASSO
    )
    assert (evidence.verdict, list(disagreements(evidence))) == ("fails", [])
    assert list(disagreements(replace(evidence, rungs=evidence.rungs[:2], facts={})))[1:]


def means(n, rng, size):
    return n, rng.standard_normal(size) / n**0.5


FREE = {"n": (10**4, 10**6, 10**8), "batch": 512}


@pytest.mark.parametrize(("shift", "verdict"), [(0, "holds"), (0.02, "holds"), (0.5, "fails")])
def test_the_ladder_of_a_limit_shows_the_figure_in_its_reason(shift, verdict):
    limit = stats.norm(shift)
    evidence = rootn.check_limit(lambda data: data[1], means, 0, limit=limit, tolerance=0.1, **FREE)
    assert (evidence.verdict, list(disagreements(evidence))) == (verdict, [])
    for change in {"statistic": "error in skew"}, {"tolerance": 1}, {"rungs": evidence.rungs[:1]}:
        assert list(disagreements(replace(evidence, **change)))


def test_an_estimators_coverage_is_drawn_against_its_level():
    def fit(data):
        return rootn.Estimate(data[1], np.full(len(data[1]), 0.5 * data[0] ** -0.5))

    evidence = rootn.check_estimator(fit, means, 0, level=0.9, **FREE)
    assert list(disagreements(evidence)) == []
    assert overview.claimed(evidence.parts[-1])[0] == 0.9
    assert list(disagreements(replace(evidence.parts[-1], facts={})))


@pytest.mark.parametrize(
    ("truth", "rate", "verdict"), [(0, 0.5, "holds"), (0, 1, "fails"), (1, None, "fails")]
)
def test_a_reason_about_decay_is_borne_out_by_its_table(truth, rate, verdict):
    check = partial(rootn.check_rate, rate=rate) if rate else rootn.check_consistency
    evidence = check(lambda data: data[1], means, truth, **FREE)
    assert (evidence.verdict, list(disagreements(evidence))) == (verdict, [])
    *lower, top = evidence.rungs
    fallen = replace(top, value=top.value / 9, high=top.high / 9)
    assert list(disagreements(replace(evidence, rungs=(*lower, fallen))))


def test_a_distance_at_rounding_error_is_not_said_to_shrink(limit):
    fixed = designs.linear([1, 0], atoms=[[1, 1], [1, -1]], fixed=True)
    distance = rootn.check_path_limit(fixed, tolerance=1e-8, **LASSO).parts[0]
    assert distance.reason.endswith("they are at rounding error")
    assert limit.parts[0].reason.endswith("they are shrinking")


def test_pictures_start_at_a_realistic_n_and_change_no_figure(limit):
    distance = limit.parts[0]
    assert [rung.n for rung in distance.small_n] == [50, 500, 5000]
    assert distance.small_n[0].value > 5 * distance.small_n[-1].value > distance.rungs[0].value
    fitted, claimed = overview.pictures(distance, "coupling")[-1].series[:2]
    assert fitted.y == pytest.approx(claimed.y, abs=1e-3)
    with pictures_only_for(rootn.Verdict.FAILS):
        bare = rootn.check_path_limit(DESIGN, **LASSO)
    assert bare.parts[0] == replace(distance, plots=(), small_n=())


def test_a_weight_need_not_be_defined_below_its_ladder():
    weights = {10**k: 10 ** (-k / 2) for k in (4, 6, 8)}
    evidence = rootn.check_path_consistency(
        DESIGN, weight=weights.__getitem__, n=[*weights], **LASSO
    )
    assert (evidence.small_n, evidence.plots, len(evidence.rungs)) == ((), (), 3)


def test_a_lattice_is_all_atoms():
    law = stats.binom(4, 0.5)
    values = law.ppf((np.arange(1600) + 0.5) / 1600)
    bars, density, stem, ring = histogram("k", values, law.cdf, 8.0)[0].series
    assert stem.y == ring.y == pytest.approx(law.pmf(range(5)))
    assert max(*bars.y, *density.y) < 1e-9


def test_a_histogram_keeps_an_atom_apart_from_the_density():
    values = np.maximum(stats.norm.ppf((np.arange(8000) + 0.5) / 8000), 0)
    (plot,) = histogram("u", values, lambda x: stats.norm.cdf(x) * (x >= 0), 1.0)
    bars, density, stem, ring = plot.series
    assert (stem.x, ring.x) == ((0,), (0,))
    assert (*stem.y, *ring.y) == pytest.approx((0.5, 0.5), abs=0.02)
    assert sum(bars.y) * (bars.x[1] - bars.x[0]) == pytest.approx(0.5, abs=0.02)
    assert bars.y == pytest.approx(density.y, abs=0.005)
