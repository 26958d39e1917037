"""All the usual claims from one set of fits, and the control variate that keeps them few."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from cheap import LADDER, Counted, means
from scipy.special import expit

import rootn
from rootn import Estimate
from rootn.checks.estimator import control
from rootn.checks.estimator.study import Study
from rootn.errors import InvalidArgument


def verdicts(evidence):
    return {part.check: part.verdict for part in evidence.parts}


def instrumented(n, rng):
    z, u, v = rng.standard_normal((3, n))
    return z, z + 0.5 * u + v, z + 1.5 * u + v


def two_stage(data):
    z, x, y = data
    slope = z @ y / (z @ x)
    return Estimate(slope, np.linalg.norm(z * (y - slope * x)) / abs(z @ x))


def test_two_stage_least_squares_holds_within_5000_fits():
    fit = Counted(two_stage)
    evidence = rootn.check_estimator(fit, instrumented, 1, n=(200, 800, 3200))
    assert list(verdicts(evidence).values()) == ["holds"] * 5
    assert fit.calls <= 5000
    assert sum(part.wrong_fails for part in evidence.parts) == pytest.approx(evidence.wrong_fails)


@pytest.mark.parametrize(
    ("fit", "failing"),
    [
        (lambda n, x: Estimate(x, 0.85 / n**0.5), {"standard error", "coverage"}),
        (lambda n, x: Estimate(x, 1 / n**0.5, (x - 1.6 / n**0.5, x + 1.6 / n**0.5)), {"coverage"}),
        (lambda n, x: x + 0.2 / n**0.5, {"normal limit"}),
        (lambda n, x: x * n**0.2, {"rate n^-0.5"}),
    ],
)
def test_each_claim_has_its_own_verdict(fit, failing):
    found = verdicts(rootn.check_estimator(lambda data: fit(*data), means(), 0, **LADDER))
    assert {check for check, verdict in found.items() if verdict == "fails"} == failing
    assert all(verdict != "undecided" for verdict in found.values())


def test_a_statsmodels_result_is_taken_as_it_is():
    def sample(n, rng):
        x = rng.standard_normal(n)
        return pd.DataFrame({"age": x, "y": x + 3 * x * rng.standard_normal(n)})

    def fit(frame):
        return sm.OLS(frame.y.to_numpy(), frame[["age"]].to_numpy()).fit()

    evidence = rootn.check_estimator(fit, sample, [1], n=(25, 100, 400), replications=256)
    assert len(evidence.parts) == 5
    assert evidence.parts[3].rungs[-1].value == pytest.approx(3**-0.5, abs=0.1)


def test_labels_name_the_entries():
    def fit(z):
        return pd.Series({"age": z[0], "pay": abs(z[1])})

    evidence = rootn.check_estimator(
        fit, lambda n, rng: rng.normal(size=2) / n**0.5, [0, 0], replications=256
    )
    assert "pay" in evidence.parts[2].reason


def test_a_standard_error_that_comes_and_goes_is_refused():
    with pytest.raises(InvalidArgument, match="for some data sets and not for others"):
        rootn.check_estimator(
            lambda x: Estimate(x, 1) if x > 0 else x, lambda n, rng: rng.normal(), 0
        )


def binary(n, rng):
    x = rng.standard_normal((n, 2))
    return {"x": x, "y": rng.random(n) < expit(x @ [1, -1])}


def logit(data):
    x, slopes = data["x"], np.array([1.0, -1.0])
    for _ in range(3):
        chances = expit(x @ slopes)
        slopes += np.linalg.solve(x.T * (chances * (1 - chances)) @ x, (data["y"] - chances) @ x)
    return slopes


class Opaque:
    def __init__(self, n, rng):
        self.values = rng.normal(size=n)


@pytest.mark.parametrize(
    ("estimator", "sample", "truth", "left"),
    [
        (logit, binary, [1, -1], 0.01),
        (np.median, lambda n, rng: rng.normal(size=n), 0, 0.1),
        (
            lambda d: d[0].mean() / d[1].mean(),
            lambda n, rng: (rng.random(n), rng.random(2 * n)),
            1,
            0.001,
        ),
        (lambda data: data.values.mean(), Opaque, 0, None),
    ],
)
def test_the_variance_that_a_control_leaves(estimator, sample, truth, left):
    study = Study(sample, truth, {})
    fits = study.errors("fit", estimator)
    found = control.learned(study, "fit", fits, study.width, always=True)(2000)
    if left is None:
        assert found is None
    else:
        values, predicted = (runs.on([2000]).at(0, 768)[512:] for runs in (fits, found.paired))
        assert ((values - predicted).var(axis=0) < left * values.var(axis=0)).all()


def test_a_control_cannot_hide_what_it_misses():
    """The rare gross errors owe nothing to the data's features."""

    def sample(n, rng):
        return n, rng.normal(), str(rng.random())

    def fit(data):
        n, z, coin = data
        return Estimate((z * 1.03 + 6 * (float(coin) < 0.003)) / n**0.5, n**-0.5)

    assert verdicts(rootn.check_estimator(fit, sample, 0))["standard error"] == "fails"
