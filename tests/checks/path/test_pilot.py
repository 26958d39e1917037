"""On rows, a check takes the lowest ladder on which it can give either verdict."""

import pytest
from scipy import stats

import rootn
from rootn import designs
from rootn.checks.path.experiment import set_up
from rootn.checks.path.pilot import first_rung, piloted
from rootn.checks.path.regime import limit_regime
from rootn.estimators import L1, Huber, Logistic, Squared

HUBER = {"loss": Huber(), "penalty": L1()}
UNIFORM = stats.uniform(-1.7, 3.4)


class Lasso(L1):
    pass


def test_a_limit_climbs_to_where_signs_are_kept_only_if_part_of_it_is_the_users():
    def excuse(scale=None, **options):
        experiment = set_up(designs.linear([1, 0, 0.15]), **HUBER | options)
        limit = experiment.law.replace(penalty_scale=scale) if scale else experiment.law
        return limit_regime(piloted(experiment, limit, None, True)[0])(-2)

    assert "keep its sign" in excuse()
    assert excuse(1.01) == excuse(penalty=Lasso()) == excuse(weight=lambda n: n**-0.5) == ""


def test_a_wrong_penalty_on_a_null_fails_beside_a_faint_signal():
    design, lasso = designs.linear([1, 0, 0.15], noise=UNIFORM), HUBER | {"loss": Squared()}
    law = rootn.limit_law(design, **lasso)
    wrong = law.replace(penalty_scale=10, drift=law.drift / 10)
    assert rootn.check_path_limit(design, limit=wrong, **lasso).verdict == "fails"


def test_the_theorems_own_law_holds_on_the_middle_rung():
    evidence = rootn.check_path_law(
        designs.location(1, noise=UNIFORM), loss=Squared(), penalty=L1(), t=[1]
    )
    assert (evidence.verdict, evidence.rungs[-1].n) == ("holds", 10_000)


def first(design, loss, tolerance, may_move=True, scale=None, **options):
    experiment = set_up(design, loss=loss, penalty=L1(), **options)
    limit = experiment.law.replace(penalty_scale=scale) if scale else experiment.law
    return experiment.ladder[first_rung(experiment, limit, tolerance, may_move)]


@pytest.mark.parametrize(
    ("design", "loss", "tolerance", "t"),
    [
        (designs.linear([2, 0]), Huber(), 0.002, None),
        (designs.linear([2, 0.03]), Huber(), 0.05, None),
        (designs.glm([2, 0], loss=Logistic(), intercept=-3), Logistic(), 0.02, None),
        (designs.location(1, noise=stats.lognorm(1.5)), Squared(), 0.01, [0]),
    ],
    ids=["a fine tolerance", "a faint signal", "a large remainder", "a skewed score"],
)
def test_the_top_rung_alone_decides_where_a_smaller_n_would_mislead(design, loss, tolerance, t):
    assert first(design, loss, tolerance, t=t) == 100_000


def test_the_top_rung_alone_judges_the_users_own_ladder_limit_or_weight():
    design = designs.linear([2, 0])
    assert first(design, Huber(), 0.05) == 10_000
    assert first(design, Huber(), 0.05, may_move=False) == 100_000
    assert first(design, Huber(), 0.05, scale=1.01) == 100_000
    assert first(design, Huber(), 0.05, weight=lambda n: n**-0.5) == 100_000


def test_a_rate_starts_where_a_faint_signal_keeps_its_sign():
    def check(beta, rate):
        design = designs.location(beta, noise=stats.uniform(-2, 4))
        return rootn.check_path_rate(design, rate=rate, loss=Squared(), penalty=L1())

    true = check(0.4, 0.5)
    assert true.verdict == "holds"
    assert true.rungs[0].n > 1000
    false = check(0.4, 0.3)
    assert (false.verdict, false.detectable) == ("fails", "an exponent off by 0.073")
    assert "keep its sign" in check(0.01, 0.5).reason


def test_a_fading_bias_does_not_pass_for_a_rate_beyond_the_noises():
    design = designs.linear([1, 0, -2, 0, 0.5], correlation=0.5, noise=UNIFORM)
    lasso = {"loss": Squared(), "penalty": L1(), "weight": lambda n: n**-0.6}
    evidence = rootn.check_path_rate(design, rate=0.6, **lasso)
    assert evidence.verdict == "fails"
    assert "noise leaves β[0] off" in evidence.reason
