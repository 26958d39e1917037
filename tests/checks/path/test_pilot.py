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


def test_a_limit_climbs_to_where_signs_are_kept_only_if_it_looks_wrong():
    experiment = set_up(designs.linear([1, 0, 0.15]), **HUBER)

    def excuse(scale):
        limit = experiment.law.replace(penalty_scale=scale)
        return limit_regime(piloted(experiment, limit, None, True)[0])(-2)

    assert "keep its sign" in excuse(1)
    assert excuse(1.04) == excuse(0.9) == ""


def test_continuity_holds_on_a_lower_rung():
    evidence = rootn.check_path_continuity(designs.linear([2]), **HUBER)
    assert evidence.verdict == "holds"
    assert evidence.rungs[-1].n < 100_000


def first(design, loss, tolerance, may_move=True, **options):
    experiment = set_up(design, loss=loss, penalty=L1(), **options)
    return experiment.ladder[first_rung(experiment, tolerance, may_move)]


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


def test_the_top_rung_alone_judges_the_users_own_ladder_or_weight():
    design = designs.linear([2, 0])
    assert first(design, Huber(), 0.05) == 10_000
    assert first(design, Huber(), 0.05, may_move=False) == 100_000
    assert first(design, Huber(), 0.05, weight=lambda n: n**-0.5) == 100_000


def test_a_rate_starts_where_a_faint_signal_keeps_its_sign():
    def check(beta, rate):
        design = designs.location(beta, noise=stats.uniform(-2, 4))
        return rootn.check_path_rate(design, rate=rate, loss=Squared(), penalty=L1())

    true = check(0.4, 0.5)
    assert (true.verdict, true.detectable) == ("holds", "an exponent off by 0.073")
    assert true.rungs[0].n > 1000
    assert check(0.4, 0.3).verdict == "fails"
    assert "keep its sign" in check(0.01, 0.5).reason
