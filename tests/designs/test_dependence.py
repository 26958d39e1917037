"""Dependent designs: their rows, their recipes, and the verdicts on them."""

import json

import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import ndtr

import rootn
from rootn import Verdict, designs, strategies
from rootn.designs import Clusters, Serial
from rootn.designs.build import rebuild
from rootn.designs.noise import Noise
from rootn.designs.responses import Family
from rootn.errors import InvalidArgument, NoLimit
from rootn.estimators import L1, Huber, Logistic, Poisson, Squared

LASSO = {"loss": Squared(), "penalty": L1()}
DEPENDENT = st.one_of(
    strategies.linear_designs(dependence=strategies.dependences()),
    strategies.glm_designs(Poisson(), dependence=strategies.dependences()),
    strategies.autoregressions(),
)


@pytest.mark.parametrize("rho", [0.7, -0.3])
def test_the_normals_have_exactly_the_stated_correlations(rho):
    rows = np.arange(8)
    lags, same = np.abs(rows - rows[:, None]), rows // 3 == rows[:, None] // 3
    for kind, wanted in (Serial(rho), rho**lags), (Clusters(3, rho), same * rho ** (lags > 0)):
        factor = kind.impose(np.eye(8))
        assert factor.T @ factor == pytest.approx(wanted)


@pytest.mark.parametrize(
    "law",
    [stats.norm(1, 3), stats.t(2), stats.expon(), stats.dweibull(3), stats.poisson(2.5)],
    ids=lambda law: law.dist.name,
)
def test_noise_keeps_its_quantiles(law):
    z = np.r_[np.random.default_rng(0).standard_normal(5000), -7, 7]
    assert Noise(law).from_normals(z) == pytest.approx(law.ppf(ndtr(z)), rel=1e-5, abs=1e-5)


def test_a_family_keeps_its_quantiles():
    z, eta = np.random.default_rng(0).standard_normal((2, 3, 1000))
    counts, ones = (Family(loss).from_normals(2 * eta, z) for loss in (Poisson(), Logistic()))
    assert np.array_equal(counts, stats.poisson.ppf(ndtr(z), np.exp(2 * eta)))
    assert np.array_equal(ones, ndtr(z) > 1 - Logistic().mean(2 * eta))


@pytest.mark.parametrize("noise", [stats.norm(2), stats.expon()], ids=["normal", "skewed"])
def test_an_autoregression_holds_its_lags_and_is_stationary_from_the_first_row(noise):
    design = designs.autoregression([0.9, -0.4, 0], noise=noise)
    X, y = design.draw(20_000, 6, np.random.default_rng(0))
    assert np.array_equal(X[:, 1:], np.dstack([y[:, :-1], X[:, :-1, :-1]]))
    shocks = y - X @ design.beta + noise.mean()
    assert stats.kstest(shocks[:, 0], noise.cdf).pvalue > 1e-4
    assert stats.ks_2samp(X[:10_000, 0, 2], y[10_000:, -1]).pvalue > 1e-4
    wanted = rootn.limit_law(design, **LASSO).hessian / 2
    assert X[:, 0].T @ X[:, 0] / len(X) == pytest.approx(wanted, abs=0.12)


@settings(max_examples=30, derandomize=True, database=None, deadline=None)
@given(DEPENDENT)
def test_a_recipe_rebuilds_its_design(design):
    again = rebuild(json.loads(json.dumps(design.recipe)))
    assert (again.recipe, str(again)) == (design.recipe, str(design))
    assert all(map(np.array_equal, again.sample(7, 0), design.sample(7, 0)))


@pytest.mark.parametrize("words", ["serial correlation -", "clusters of 20", "autoregression"])
def test_the_strategies_reach_each_kind(words):
    quick = settings(derandomize=True, database=None, phases=["generate"])
    assert find(DEPENDENT, lambda design: words in str(design), settings=quick).memory > 1


@pytest.mark.parametrize(
    "build",
    [
        lambda: Serial(1),
        lambda: Serial(-1),
        lambda: Serial(1.2),
        lambda: designs.autoregression([1]),
        lambda: designs.autoregression([0.3, 0.7, 0]),
        lambda: designs.autoregression([2, -1]),
        lambda: designs.autoregression([3, -3, 1]),
        lambda: designs.autoregression([0, 0, 0, 1]),
        lambda: designs.autoregression([1.1]),
    ],
)
def test_a_unit_root_has_no_limit(build):
    with pytest.raises(NoLimit, match=r"unit root.*no √n limit"):
        build()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Serial(np.nan), "correlation is nan"),
        (lambda: Serial(0.99999), "too near a unit root"),
        (lambda: Clusters(5, -0.25), r"in \(-0.25, 1\)"),
        (lambda: Clusters(2.5, 0.5), "size is 2.5"),
        (lambda: designs.linear([1], dependence=0.5), r"such as Serial\(0.5\)"),
        (lambda: designs.linear([1], atoms=8, dependence=Serial(0.5)), "normal columns"),
        (lambda: designs.autoregression([0.5], noise=stats.cauchy()), "no √n limit"),
        (lambda: strategies.linear_designs(dependence=Serial(0.5)), r"dependences\(\)"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(InvalidArgument, match=message):
        build()


def test_no_correlation_is_independence():
    for kind in Serial(0), Clusters(4, 0), Clusters(1, 0.5):
        assert designs.linear([1], dependence=kind).recipe == designs.linear([1]).recipe


def test_the_audit_says_that_p1_fails_and_which_limit_holds():
    audit = rootn.audit(designs.linear([2], dependence=Serial(0.5)), **LASSO)
    row = audit.conditions["P-1"]
    assert (audit.verdict, row.verdict, row.needed) == (Verdict.HOLDS, Verdict.FAILS, False)
    assert "long-run Σ in place of one row's, and its variances are 1.67 times" in row.reason


@pytest.mark.parametrize(
    ("design", "loss", "excuse"),
    [
        (designs.linear([0], dependence=Serial(0.999)), Squared(), "worth only"),
        (designs.linear([0], dependence=Clusters(2000, 0.9)), Squared(), "worth only"),
        (designs.linear([0], dependence=Clusters(9, -0.12499)), Squared(), "worth only"),
        (designs.autoregression([0.999]), Squared(), "worth only"),
        (designs.autoregression([0.0], noise=stats.t(2.05)), Huber(), "rare shocks"),
    ],
    ids=str,
)
def test_strong_dependence_at_small_n_is_undecided(design, loss, excuse):
    options = {"loss": loss, "penalty": L1(), "t": [0], "intercept": True, "n": (80, 160, 480)}
    for check in rootn.check_path_limit, rootn.check_path_rate:
        evidence = check(design, **options)
        assert evidence.verdict is Verdict.UNDECIDED
        assert excuse in evidence.reason


def test_the_default_ladder_tells_the_rate():
    design = designs.linear([1, 0], dependence=Serial(0.5))
    assert rootn.check_path_rate(design, **LASSO)
    wrong = rootn.check_path_rate(design, rate=0.25, **LASSO)
    assert (wrong.verdict, wrong.detectable) == ("fails", "an exponent off by 0.073")


def test_an_unexpected_remainder_starts_higher_and_is_told_as_closely_as_a_rate():
    design = designs.linear([1], dependence=Serial(0.5))
    evidence = rootn.check_path_remainder(design, rate=1.5, **LASSO)
    assert (evidence.verdict, evidence.detectable) == ("fails", "an exponent off by 0.073")
    assert evidence.rungs[0].n == 4000


def test_a_wrong_penalty_fails():
    design = designs.linear([2, 0], dependence=Clusters(5, 0.5))
    limit = rootn.limit_law(design, **LASSO).replace(penalty_scale=1.15)
    assert rootn.check_path_limit(design, limit=limit, **LASSO).verdict is Verdict.FAILS
