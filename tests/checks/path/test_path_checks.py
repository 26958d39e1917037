"""The path checks accept true limits, reject nearby false ones, and know when they cannot tell."""

import dataclasses

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_diabetes

import rootn
from rootn import Interval, designs
from rootn.checks.path import experiment as experiments
from rootn.checks.path.coupling import coupling
from rootn.checks.path.experiment import set_up
from rootn.claims.models import pinned
from rootn.estimators import (
    L0,
    L1,
    MCP,
    Absolute,
    Bridge,
    ElasticNet,
    Expectile,
    Huber,
    Logistic,
    Poisson,
    Quantile,
    Ridge,
    Squared,
    Tukey,
)
from rootn.estimators.smooth.homotopy import follow_paths

LASSO = {"loss": Squared(), "penalty": L1()}
SEEDS = range(5)


def wrong_laws(law):
    flipped = law.drift * np.where(np.arange(len(law.drift)) == law.active.argmax(), -1, 1)
    return [
        law.replace(penalty_scale=1.01),
        law.replace(penalty_scale=0.99),
        law.replace(score_covariance=1.05 * law.score_covariance),
        law.replace(hessian=1.01 * law.hessian),
        law.replace(drift=flipped),
    ]


@pytest.mark.parametrize(
    ("design", "loss", "penalty"),
    [
        (pinned.CORRELATED, Squared(), L1()),
        (pinned.NEARLY_COLLINEAR, Squared(), L1()),
        (pinned.FIXED, Squared(), ElasticNet()),
        (pinned.STACKLOSS, Squared(), Ridge()),
        (designs.linear([100, 0], noise=stats.norm(0, 100), atoms=16), Squared(), L1()),
        (pinned.CORRELATED, Squared(), Bridge(1.5)),
        (pinned.LOGISTIC, Logistic(), L1()),
        (pinned.OUTLIERS, Huber(), L1()),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_true_limit_holds_and_each_nearby_one_fails(design, loss, penalty, seed):
    options = {"loss": loss, "penalty": penalty}
    assert rootn.check_path_limit(design, **options, seed=seed).verdict == "holds"
    for wrong in wrong_laws(rootn.limit_law(design, **options)):
        assert rootn.check_path_limit(design, **options, limit=wrong, seed=seed).verdict == "fails"


def test_the_same_law_in_another_scaling_holds():
    law = rootn.limit_law(pinned.CORRELATED, **LASSO)
    halved = law.replace(
        hessian=law.hessian / 2, score_covariance=law.score_covariance / 4, penalty_scale=0.5
    )
    assert rootn.check_path_limit(pinned.CORRELATED, **LASSO, limit=halved).verdict == "holds"


def test_a_penalty_that_t_barely_reaches_is_named():
    design = designs.linear([1, 1], scales=[1, 1000], atoms=16)
    assert "The penalty on [1] moves" in str(rootn.check_path_limit(design, **LASSO))


@pytest.mark.parametrize("rate", [0.25, 0.75])
def test_a_wrong_remainder_fails(rate):
    assert rootn.check_path_remainder(pinned.CORRELATED, **LASSO, rate=rate).verdict == "fails"


@pytest.mark.parametrize(
    ("design", "loss", "penalty"),
    [
        (pinned.ORTHOGONAL, Squared(), L0()),
        (designs.linear([1, 0], atoms=8, noise=stats.randint(-3, 4)), Tukey(), L1()),
    ],
)
def test_one_percent_shows_without_convexity(design, loss, penalty):
    options = {"loss": loss, "penalty": penalty}
    wrong = rootn.limit_law(design, **options).replace(penalty_scale=1.01)
    assert rootn.check_path_limit(design, **options).verdict == "holds"
    assert rootn.check_path_limit(design, **options, limit=wrong).verdict == "fails"


def test_one_percent_shows_when_every_coordinate_is_null():
    design = designs.linear([0, 0, 0], atoms=16)
    wrong = rootn.limit_law(design, **LASSO).replace(penalty_scale=1.01)
    assert rootn.check_path_limit(design, **LASSO, limit=wrong).verdict == "fails"


@pytest.mark.parametrize("intercept", [False, True])
def test_theorem_2_holds_on_the_diabetes_table(intercept):
    design = designs.from_table(*load_diabetes(return_X_y=True))
    options = LASSO | {"intercept": intercept}
    assert rootn.check_path_limit(design, **options).verdict == "holds"
    wrong = rootn.limit_law(design, **options).replace(penalty_scale=1.01)
    assert rootn.check_path_limit(design, **options, limit=wrong).verdict == "fails"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("atoms", [None, 32])
@pytest.mark.parametrize("beta", [[1, 0, -2], [1, 1, 0], [0, 0, 0.1]])
@pytest.mark.parametrize(
    "check", [rootn.check_path_limit, rootn.check_path_rate, rootn.check_path_consistency]
)
def test_a_hard_design_holds_once_the_ladder_reaches_its_regime(check, beta, atoms, seed):
    design = designs.linear(beta, correlation=1 - 1e-6, atoms=atoms)
    evidence = check(design, **LASSO, seed=seed)
    assert evidence or "too small to keep its sign" in evidence.reason
    assert evidence.verdict != "fails"
    check(design, **LASSO, seed=seed, n=(4e10, 2e11, 1e12)).require()


KINKED = stats.rv_discrete(values=([-1.345, 0, 1.345], [0.3, 0.4, 0.3]))


@pytest.mark.parametrize(
    ("design", "options", "reason"),
    [
        (designs.linear([1, 1e-7, 0], atoms=16), LASSO, "β[1] = 1e-07 is too small"),
        (pinned.CORRELATED, LASSO | {"n": (1000, 1100, 1200)}, "out of regime"),
        (
            designs.linear([1, 0], noise=KINKED, atoms=16),
            {"loss": Huber(), "penalty": L1()},
            "curvature",
        ),
        (
            designs.glm([0, 0.1, 0.1], loss=Logistic(), scales=[0.1, 10, 10], atoms=16),
            {"loss": Logistic(), "penalty": Bridge(1.5)},
            "far enough from J∞",
        ),
        (pinned.ORTHOGONAL, {"loss": Squared(), "penalty": Bridge(1.05)}, "the remainder"),
        (pinned.ORTHOGONAL, LASSO | {"weight": lambda n: n**-0.5 + n**-0.55}, "still settling"),
    ],
)
def test_a_true_claim_out_of_regime_is_undecided_with_the_reason(design, options, reason):
    evidence = rootn.check_path_limit(design, **options)
    assert evidence.verdict == "undecided"
    assert reason in evidence.reason


@pytest.mark.parametrize("rate", [0.45, 0.5])
def test_a_rate_out_of_regime_gets_no_verdict_either_way(rate):
    design = designs.linear([-1 / 6, 0], correlation=-0.9, scales=[0.3, 0.003], atoms=12)
    evidence = rootn.check_path_rate(design, loss=Squared(), penalty=Bridge(3), rate=rate)
    assert evidence.verdict == "undecided"


def test_a_fault_in_the_shared_solver_does_not_cancel(monkeypatch):
    def stretched(gram, cross, drift, penalised, upto, at, coef):
        knots = follow_paths(gram, cross, drift, penalised, upto, at, coef)
        at *= 1.01
        return knots

    monkeypatch.setattr("rootn.estimators.smooth.knots.follow_paths", stretched)
    evidence = rootn.check_path_limit(pinned.CORRELATED, **LASSO, t=[0, 1, 2])
    assert evidence.verdict != "holds"
    assert "no finite or certified value" in str(evidence)


def test_a_fault_between_grid_points_is_seen_on_an_interval(monkeypatch):
    exact = experiments.lasso_knots

    def with_a_spike(moments, upto, penalised, signs):
        knots = exact(moments, upto, penalised, signs=signs)
        at = np.sort(
            np.c_[knots.at, np.tile(upto * (0.37 + np.array([-1e-6, 0, 1e-6])), (len(knots.at), 1))]
        )
        coef = knots.evaluate(at) + upto * (at == upto * 0.37)[..., None]
        return dataclasses.replace(knots, at=at, coef=coef)

    monkeypatch.setattr(experiments, "lasso_knots", with_a_spike)
    assert rootn.check_path_limit(pinned.CORRELATED, **LASSO).verdict == "fails"


@pytest.mark.parametrize("n", [10**4, 10**8])
@pytest.mark.parametrize(
    ("design", "loss", "penalty"),
    [
        (pinned.CORRELATED, Squared(), ElasticNet()),
        (pinned.CORRELATED, Squared(), Bridge(1.5)),
        (pinned.LOGISTIC, Logistic(), L1()),
        (pinned.POISSON, Poisson(), Ridge()),
        (pinned.OUTLIERS, Huber(), L1()),
    ],
)
def test_bound_between_grid_points_covers_a_dense_grid(design, loss, penalty, n):
    experiment = set_up(design, loss=loss, penalty=penalty)
    law, sample = experiment.law, experiment.sampler.draw(n, 32, np.random.default_rng(0))
    lower, upper, _ = coupling(experiment, law).figures(sample).T
    dense = experiment.points(2049)[None]
    apart = np.abs(experiment.fit(sample, dense) - law.at(sample.score, dense)) / law.sd
    assert np.all(apart.max(axis=(1, 2)) <= upper + 1e-7)
    assert np.median(upper / lower) < 30


@pytest.mark.parametrize(
    ("design", "options"),
    [
        (designs.linear([1, 0], noise=stats.expon(), intercept=2), LASSO | {"intercept": True}),
        (
            designs.linear([2, 0], atoms=8, noise=stats.expon(-1)),
            {"loss": Quantile(0.3), "penalty": L1(), "intercept": True, "n": (1e3, 1e5, 1e7)},
        ),
        (
            designs.linear([2, 0], noise=stats.expon(-1)),
            {"loss": Expectile(0.8), "penalty": L1(), "intercept": True, "n": (200, 2e3, 2e4)},
        ),
        (pinned.ORTHOGONAL, {"loss": Squared(), "penalty": MCP(), "t": Interval(0, 2)}),
    ],
)
def test_limits_beyond_the_lasso_hold(design, options):
    rootn.check_path_limit(design, **options).require()


def test_a_limit_that_jumps_never_holds_even_when_it_equals_the_path():
    options = {"loss": Squared(), "penalty": L0()}
    assert rootn.check_path_limit(pinned.FIXED, **options, t=[1, 2]).verdict == "holds"
    assert rootn.check_path_limit(pinned.FIXED, **options, t=Interval(0, 2)).verdict == "fails"
    short = rootn.check_path_limit(pinned.FIXED, **options, t=Interval(0, 1e-4))
    assert short.verdict == "undecided"


def test_mcp_is_unique_until_its_concavity_beats_the_curvature():
    law = rootn.limit_law(pinned.ORTHOGONAL, loss=Squared(), penalty=MCP(gamma=3))
    assert law.unique_up_to() == pytest.approx(2 * 3, rel=1e-3)


@pytest.mark.parametrize("check", [rootn.check_path_limit, rootn.check_path_rate])
def test_figures_depend_on_the_seed_and_not_on_the_workers(check):
    serial = check(pinned.CORRELATED, **LASSO, seed=3)
    assert check(pinned.CORRELATED, **LASSO, seed=3, n_jobs=2) == serial
    assert dataclasses.replace(check(pinned.CORRELATED, **LASSO, seed=4), seed=3) != serial


def test_evidence_reads_as_a_diagnosis_and_cannot_pass_by_accident():
    wrong = rootn.limit_law(pinned.CORRELATED, **LASSO).replace(penalty_scale=2)
    evidence = rootn.check_path_limit(pinned.CORRELATED, **LASSO, limit=wrong)
    assert not evidence
    with pytest.raises(AssertionError, match=r"(?s)FAILS.*1e\+10.*tolerance +0.01.*error rates"):
        evidence.require()


def test_law_keeps_the_order_of_t():
    law = rootn.limit_law(pinned.CORRELATED, **LASSO)
    rising, mixed = law.sample([0, 1, 2], 10, rng=0), law.sample([2, 0, 1, 2], 10, rng=0)
    np.testing.assert_array_equal(mixed, rising[:, [2, 0, 1, 2]])


def test_band_fits_say_that_they_are_local_only_when_they_are():
    def notes(penalty):
        options = {"loss": Absolute(), "penalty": penalty, "n": (100, 200, 400)}
        return rootn.check_path_rate(pinned.MEDIAN, **options, t=[1]).notes

    assert "minimum within" in notes(L0())[0]
    assert notes(L1()) == ()


@pytest.mark.parametrize("scale", [0.003, 0.007])
def test_a_wrong_rate_does_not_hold_while_the_penalty_still_bends_the_path(scale):
    design = designs.linear([5.6], scales=[scale], atoms=12, fixed=True)
    options = {"loss": Squared(), "penalty": Bridge(3)}
    evidence = rootn.check_path_rate(design, rate=0.45, **options)
    assert "J_n is far enough from J∞" in evidence.reason
    higher = {"n": (1e8, 1e10, 1e12), **options}
    assert rootn.check_path_rate(design, rate=0.45, **higher).verdict == "fails"
    assert rootn.check_path_rate(design, **higher).verdict == "holds"


@pytest.mark.parametrize("noise", [stats.t(5), stats.laplace()])
def test_noise_that_mixes_normals_is_decided_on_a_ladder_of_rows(noise):
    design, options = designs.linear([1, 0, -2], noise=noise), {"n": (1e4, 1e5, 1e6), **LASSO}
    assert rootn.check_path_limit(design, **options).verdict == "holds"
    wrong = rootn.limit_law(design, **LASSO).replace(penalty_scale=1.05)
    assert rootn.check_path_limit(design, limit=wrong, **options).verdict == "fails"


def test_a_limit_with_many_active_columns():
    design = designs.linear([1, 0, -2] * 5, correlation=0.5)
    assert rootn.check_path_limit(design, **LASSO).verdict == "holds"
    wrong = rootn.limit_law(design, **LASSO).replace(penalty_scale=1.01)
    assert rootn.check_path_limit(design, limit=wrong, **LASSO).verdict == "fails"


def test_the_score_is_drawn_only_where_berry_esseen_says_too_little():
    def score(share):
        design = designs.location(1, noise=stats.bernoulli(share))
        return rootn.check_path_limit(design, **LASSO, t=[0]).parts[1]

    assert "Berry–Esseen" in score(0.01).reason
    assert not score(0.01).rungs
    assert score(1e-9).verdict == "undecided"


@pytest.mark.parametrize(("share", "verdict"), [(0.01, "holds"), (1e-9, "undecided")])
def test_berry_esseen_covers_a_fixed_design(share, verdict):
    design = designs.linear([1, 0], noise=stats.bernoulli(share), atoms=8, fixed=True)
    score = rootn.check_path_limit(design, **LASSO, t=[0], intercept=True).parts[1]
    assert (score.verdict, "Berry–Esseen" in score.reason) == (verdict, verdict == "holds")
