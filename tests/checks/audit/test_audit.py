"""Each condition holds where it should, and fails on a nearby case."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import rootn
from rootn import designs
from rootn.checks.audit import run
from rootn.checks.audit.contrast import contrast_conditions
from rootn.checks.audit.penalty import penalty_conditions
from rootn.errors import InvalidArgument, NoLimit
from rootn.estimators import (
    L0,
    L1,
    MCP,
    SCAD,
    Absolute,
    Bridge,
    Contrast,
    ElasticNet,
    Huber,
    Logistic,
    Loss,
    Penalty,
    Squared,
    Tukey,
)
from rootn.limits.minimum import minimum_of
from rootn.reports import serial

CASES = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "audits.py"))["CASES"]
NORMAL = designs.linear([1, 0])
X, Y = designs.linear([1, 0.5], noise=stats.t(4)).sample(61, 0)


@pytest.mark.parametrize("name", [name for name in CASES if name not in ("log-cosh", "absolute")])
def test_the_cases_of_the_docs(name):
    case = CASES[name]
    result = rootn.audit(case.design, **case.options)
    assert case.right(result), str(result)


def test_absolute_loss_as_a_function_has_curvature_in_the_mean():
    result = rootn.audit(designs.linear([1, 0], atoms=8), **CASES["absolute"].options)
    assert result, str(result)
    assert result.law.hessian == pytest.approx(2 * stats.norm.pdf(0) * np.eye(2))


def of_residual(rho):
    return Loss.from_function(lambda y, eta: rho(y - eta))


def of_location(g, start=(0.3,)):
    return Contrast.from_function(lambda data, phi: g(data[1], *phi), start=start)


def at(noise):
    return designs.location(noise=noise)


def normal_likelihood(y, centre, scale):
    return np.log(scale) + (y - centre) ** 2 / (2 * scale**2)


GAP = stats.Mixture([stats.Uniform(a=-2, b=-1), stats.Uniform(a=1, b=2)])
LEDGE = stats.rv_histogram(([2.0, 1.0], [-1.0, 0.0, 2.0]), density=True)
CONTRASTS = {
    "log-cosh": (NORMAL, CASES["log-cosh"].options["loss"], ""),
    "power 1.5": (at(stats.t(5)), of_residual(lambda r: abs(r) ** 1.5), ""),
    "Laplace median": (at(stats.laplace), Absolute(), ""),
    "barely finite variance": (at(stats.t(2.2)), Squared(), ""),
    "barely infinite variance": (at(stats.t(2)), of_residual(lambda r: r**2 / 2), "P-3"),
    "fourth power": (at(stats.t(5)), of_residual(lambda r: r**4), "P-3"),
    "no mean": (at(stats.cauchy), Squared(), "assumption-3 P-3"),
    "linex": (at(stats.t(5)), of_residual(lambda r: np.exp(r) - r), "assumption-3 P-3"),
    "Cauchy": (at(stats.cauchy), of_residual(lambda r: np.log1p(r**2)), "assumption-4"),
    "infinite density": (at(stats.dgamma(0.5)), Absolute(), "P-2"),
    "density with a step": (at(LEDGE), Absolute(), "P-2"),
    "gap in the support": (at(GAP), Absolute(), "assumption-3 P-2"),
    "median of a table": (designs.from_table(np.ones(61), Y), Absolute(), "P-2 P-3 P-4"),
    "separated classes": (designs.from_table(X, X[:, 0] > 0), Logistic(), "assumption-3"),
    "fixed design": (designs.linear([1], atoms=4, fixed=True), Huber(), "P-1"),
    "two modes": (at(stats.dgamma(16, scale=0.4)), Tukey(), "assumption-3 assumption-4"),
    "scale": (at(stats.t(9)), of_location(normal_likelihood, (0, 1)), "assumption-4"),
    "scale, heavy": (at(stats.t(3)), of_location(normal_likelihood, (0, 1)), "assumption-4 P-3"),
    "median as a contrast": (at(stats.norm), of_location(lambda y, m: abs(y - m)), ""),
    "flat median as a contrast": (
        at(stats.dweibull(2)),
        of_location(lambda y, m: abs(y - m)),
        "P-2",
    ),
    "mode as a contrast": (
        at(stats.norm),
        of_location(lambda y, m: abs(y - m) > 1),
        "assumption-4 P-4",
    ),
    "not identified": (
        at(stats.norm),
        of_location(lambda y, a, b: (y - a - b) ** 2, (0.3, 1)),
        "assumption-3 P-2",
    ),
}


class Misstated(ElasticNet):
    def limit(self, beta):
        return replace(super().limit(beta), drift=(np.sign(beta) + beta) / 2)


def failing(rows):
    assert all("witness" in row.facts for row in rows if row.verdict == "fails")
    return {row.check for row in rows if row.verdict == "fails"}


@pytest.mark.parametrize("name", CONTRASTS)
def test_the_conditions_on_a_contrast(name):
    design, loss, broken = CONTRASTS[name]
    rows = contrast_conditions(minimum_of(design, loss))
    assert failing(rows) == set(broken.split()), "\n".join(map(str, rows))
    assert broken or all(rows)


@pytest.mark.parametrize(
    ("penalty", "beta", "broken"),
    [
        *[(p, [1, 0], "") for p in (L1(), L0(), Bridge(0.9), Bridge(1.1), ElasticNet(), SCAD())],
        (SCAD(rate=0.45), [1, 0], "18 19"),
        (lambda phi, n: np.log1p(abs(phi) * n**0.5) / n, [1, 0], ""),
        (lambda phi, n: abs(phi) / n, [1, 0], ""),
        (lambda phi, n: abs(phi) ** 0.5 / n**0.5, [1, 0], "18 19"),
        (lambda phi, n: abs(phi) ** 0.5 / n**0.5, [3, 2], ""),
        (lambda phi, n: (phi != 0) * np.log(n) / n, [1, 0], "18 19"),
        (lambda phi, n: (2 + n % 2) * abs(phi) / n**0.5, [1, 0], "19"),
        (lambda phi, n: phi**2, [1, 0], "vanishing-penalty 18 19"),
        (lambda phi, n: abs(phi) * (1e-6 + n**-0.5), [1, 0], "vanishing-penalty 18 19"),
        (lambda phi, n: abs(phi) / np.log(n) ** 0.5, [1, 0], "18 19"),
        (lambda phi, n: abs(phi) / np.log(np.log(n)), [1, 0], "18 19"),
        (lambda phi, n: abs(phi) * (np.log(np.log(n)) / n) ** 0.5, [1, 0], "18 19"),
        (lambda phi, n: abs(phi) / (n * np.log(n)) ** 0.5, [1, 0], ""),
        (lambda phi, n: abs(phi) * (1 + 1 / np.log(n)) / n**0.5, [1, 0], ""),
        *[(p, [1, 0], "") for p in (Bridge(0.99), Bridge(1.01), SCAD(rate=0.505), MCP(rate=0.52))],
        (Misstated(), [1, 0], "19"),
    ],
)
def test_the_conditions_on_a_penalty(penalty, beta, broken):
    penalty = penalty if isinstance(penalty, Penalty) else Penalty.from_function(penalty)
    rows = penalty_conditions(penalty, np.array(beta, dtype=float))
    assert failing(rows) == set(broken.split())
    assert broken or all(rows)


def test_a_wrong_normalisation_is_given_its_remedy():
    penalty = Penalty.from_function(lambda phi, n: abs(phi) ** 0.5 / n**0.5)
    result = rootn.audit(NORMAL, loss=Squared(), penalty=penalty)
    assert result.law is None
    assert result.conditions["19"].facts["normalisation"].startswith("n^-0.25 times")
    with pytest.raises(NoLimit, match="no limit law"):
        result.sufficient_n()


@pytest.mark.parametrize("fault", [{"penalty_scale": 1.1}, {"score_covariance": 8 * np.eye(2)}])
def test_simulation_rejects_a_limit_that_was_worked_out_wrongly(monkeypatch, fault):
    right = run.law_at
    monkeypatch.setattr(run, "law_at", lambda *arguments: right(*arguments).replace(**fault))
    result = rootn.audit(NORMAL, loss=Squared(), penalty=L1())
    assert all(result.conditions.values())
    assert result.verdict == result.conclusions["limit law"].verdict == "fails"


def test_three_values_of_t_reject_a_straight_limit_that_is_2_percent_off(monkeypatch):
    right = run.law_at
    monkeypatch.setattr(run, "law_at", lambda *given: right(*given).replace(penalty_scale=1.02))
    result = rootn.audit(designs.from_table(X, Y), loss=Huber(), penalty=L1())
    assert (result.verdict, len(result.experiment.t)) == ("fails", 3)


def test_numerical_error_keeps_the_verdict_open(monkeypatch):
    def blurred(*arguments):
        return replace(minimum_of(*arguments), hessian_error=0.05)

    monkeypatch.setattr("rootn.limits.law.minimum_of", blurred)
    result = rootn.audit(NORMAL, loss=Squared(), penalty=L1())
    assert result.verdict == "undecided"
    assert "quadrature" in result.reason


def test_a_table_holds_with_independence_assumed_and_is_saved():
    result = rootn.audit(designs.from_table(X, Y), loss=Huber(), penalty=L1(), intercept=True)
    row = result.conditions["P-1"]
    assert (result.verdict, row.verdict, row.assumed) == ("holds", "undecided", True)
    assert serial.loads(serial.dumps(result), rootn.Evidence) == result.evidence
    assert "undecided, assumed" in str(result)


def test_a_row_beside_a_kink_counts_on_its_own_side():
    design = designs.from_table(np.ones(3), [-1 + 5e-5, 0, 1 + 5e-5])
    losses = Huber(1), Loss.from_function(Huber(1).value)
    known, found = (rootn.limit_law(design, loss=loss, penalty=L1()).hessian for loss in losses)
    assert found == pytest.approx(known, rel=1e-6)


def test_a_regression_that_is_not_linear():
    x = np.linspace(0, 3, 20)
    design = designs.from_table(x, 2 * np.exp(-x), noise=stats.binom(4, 0.5, loc=-2))
    contrast = Contrast.from_function(
        lambda data, phi: (data[1] - phi[0] * np.exp(-phi[1] * data[0][:, 0])) ** 2, start=[1, 0.5]
    )
    result = rootn.audit(design, loss=contrast, penalty=L1())
    slopes = np.c_[np.exp(-x), -2 * x * np.exp(-x)]
    assert result, str(result)
    assert result.law.target == pytest.approx([2, 1])
    assert result.law.hessian == pytest.approx(2 * slopes.T @ slopes / 20, rel=1e-4)
    assert "no certificate" in result.facts["solver"]


def test_the_sufficient_n_brackets_the_exact_one():
    share = 0.02
    design = at(stats.bernoulli(share))

    def exact(n):
        k = np.arange(n + 1)
        z, law = (k - n * share) / np.sqrt(n * share * (1 - share)), stats.binom(n, share)
        return max(
            (law.cdf(k) - stats.norm.cdf(z + 0.02)).max(),
            (stats.norm.cdf(z - 0.02) - law.cdf(k - 1)).max(),
        )

    result = rootn.audit(design, loss=Squared(), distance=0.1)
    for distance in 0.1, 0.05:
        n = result.sufficient_n(distance)
        assert exact(n) <= distance < exact(n // 8)
    assert f"n = {result.sufficient_n(0.1):,}," in result.conclusions["limit law within 0.1"].reason


def test_workers_do_not_change_the_result():
    options = {"loss": of_residual(lambda r: np.sqrt(1 + r**2)), "penalty": L1(), "seed": 3}
    design = designs.from_table(X, Y)
    assert rootn.audit(design, n_jobs=2, **options) == rootn.audit(design, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": np.abs}, "Loss.from_function"),
        ({"penalty": np.abs}, "Penalty.from_function"),
        ({"t": [-1]}, r"t\[0\] is -1"),
        ({"t": rootn.Interval(0, np.inf)}, "t.high is inf"),
        ({"distance": 0.001}, "distance is 0.001"),
        ({"n": [10, 100]}, "three or more"),
        ({"intercept": "no"}, "intercept is 'no'"),
        ({"loss": of_location(normal_likelihood, (0, 1)), "intercept": True}, "into the Contrast"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InvalidArgument, match=message):
        rootn.audit(NORMAL, **{"loss": Squared(), "penalty": L1()} | options)
