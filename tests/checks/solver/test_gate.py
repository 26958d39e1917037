"""The gate passes a change that harms nothing, and names the harm of one that does."""

import json
import time
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from planted import lasso
from planted_inputs import dense

import rootn
from rootn.checks.solver import survey
from rootn.checks.solver.witness import replay
from rootn.errors import InvalidArgument
from rootn.estimators import L1, Squared
from rootn.reports import serial

LASSO = {"loss": Squared(), "penalty": L1(), "timeout": None, "budget": 0}


def loose(X, y, lambdas, sample_weight=None, by=0.03):
    """The old solver: wrong wherever the signal is strong."""
    coef = lasso(dense(X), y, lambdas, sample_weight)
    return coef * (1 - by * (np.abs(coef) > 10))


def loses_a_column(X, y, lambdas, sample_weight=None):
    return loose(X, y, lambdas, sample_weight) * ((X.shape[1] != 8) | (np.arange(X.shape[1]) < 7))


def drops_the_weights(X, y, lambdas, sample_weight=None):
    return loose(X, y, lambdas)


def gate(new, old=loose, **options):
    return rootn.check_solver(new, baseline=old, gate=True, **LASSO | options)


@pytest.fixture(params=["solver", "saved"])
def old(request):
    if request.param == "solver":
        return loose
    evidence = rootn.check_solver(loose, **LASSO)
    assert evidence.verdict == "fails"
    serial.save(evidence, "old.json")
    return "old.json"


@pytest.mark.parametrize(
    "new",
    [
        loose,
        lambda X, y, lambdas, sample_weight=None: loose(X, y, lambdas, sample_weight, by=0.01),
        lambda X, y, lambdas, sample_weight: loose(X[::-1], y[::-1], lambdas, sample_weight[::-1]),
    ],
    ids=["unchanged", "tighter", "reordered"],
)
def test_a_harmless_change_holds(new, old):
    evidence = gate(new, old)
    evidence.require()
    assert evidence.reason.startswith("nothing got worse")
    assert "witness" not in evidence.facts


@pytest.mark.parametrize(
    ("new", "cause"), [(loses_a_column, "wrong zeros"), (drops_the_weights, "weights ignored")]
)
def test_the_witness_and_the_cause_are_the_regressions(new, cause, old):
    evidence = gate(new, old, failures="gate")
    assert evidence.verdict == "fails"
    assert evidence.facts["cause"].startswith(cause)
    (file,) = Path("gate").iterdir()
    assert replay(file, new, timeout=None).verdict == "fails"
    assert replay(file, loose, timeout=None).verdict == "holds"
    if old is loose:
        assert len(json.loads(file.read_text())["y"]) < 20


def test_an_old_fault_that_grows():
    evidence = gate(lambda X, y, grid, sample_weight=None: loose(X, y, grid, sample_weight, 0.1))
    assert evidence.verdict == "fails"


def test_an_input_that_is_no_longer_taken(old):
    def dense_only(X, y, lambdas, sample_weight=None):
        return loose(np.asarray(X, float), y, lambdas, sample_weight)

    evidence = gate(dense_only, old)
    assert evidence.verdict == "fails"
    assert "CSR" in evidence.facts["witness"]


def test_weights_that_are_no_longer_taken(old):
    evidence = gate(lambda X, y, grid: loose(X, y, grid), old)
    assert (evidence.verdict, evidence.reason) == ("fails", "it no longer takes sample_weight")


def test_an_input_that_is_newly_taken(old):
    def with_offsets(solver):
        return lambda X, y, grid, sample_weight, offset: solver(X, y - offset, grid, sample_weight)

    gate(with_offsets(loose), old).require()
    assert gate(with_offsets(drops_the_weights), old).verdict == "fails"


def test_weights_that_were_left_out_are_not_taken_for_new():
    with pytest.raises(InvalidArgument, match="other data"):
        gate(lasso, rootn.check_solver(lasso, without=["weights"], **LASSO))


def test_a_new_form_is_held_to_the_old_solvers_answer_on_the_same_numbers():
    def new(X, y, lambdas, sample_weight=None):
        return lasso(dense(X), y, lambdas * (1 if isinstance(X, np.ndarray) else 2), sample_weight)

    assert gate(new, lasso).facts["cause"].startswith("differs on sparse input")


def erratic(share, salt):
    """Wrong on a share of the data sets, which any change of rounding picks afresh."""

    def solver(X, y, lambdas):
        unlucky = zlib.crc32(np.sin(salt * y).tobytes()) % 100 < share
        return lasso(X, y, lambdas * (1 + unlucky))

    return solver


def test_bad_luck_is_no_regression_until_there_is_more_of_it():
    evidence = gate(erratic(10, salt=1), erratic(10, salt=2))
    evidence.require()
    assert "None stayed worse" in str(evidence)
    assert gate(erratic(60, salt=1), erratic(3, salt=2)).verdict == "fails"
    assert gate(erratic(5, salt=1), erratic(0, salt=2)).verdict == "fails"


def test_time_fails_the_gate_only_on_request():
    old = rootn.check_solver(lasso, **LASSO)
    errors, times = old.plots[-2:]
    instant = tuple(replace(series, y=(1e-6,) * len(series.y)) for series in times.series)
    old = replace(old, plots=(errors, replace(times, series=instant)))

    def slow(X, y, lambdas, sample_weight=None):
        time.sleep(1e-3)
        return lasso(X, y, lambdas, sample_weight)

    evidence = gate(slow, old)
    evidence.require()
    assert "time is worse" in evidence.facts["baseline"]
    assert gate(slow, old, max_slowdown=2).reason.startswith("it got slower by")


def test_a_failing_solver_is_followed_far_enough_to_be_a_baseline(monkeypatch):
    monkeypatch.setattr(survey, "PATHS_IF_WRONG", 150)
    old = rootn.check_solver(loose, **LASSO | {"budget": 60, "n": [20, 100]})
    assert "on 150 data sets" in gate(loose, old, n=[20, 100]).reason


def test_a_baseline_that_ended_early_decides_nothing():
    old = rootn.check_solver(loose, **LASSO)
    cut = [
        replace(plot, series=tuple(replace(s, x=s.x[:2], y=s.y[:2]) for s in plot.series))
        for plot in old.plots
    ]
    assert gate(loose, replace(old, plots=tuple(cut))).verdict == "undecided"


def test_evidence_from_the_first_release_opens_and_is_not_compared():
    saved = Path(__file__).with_name("evidence_1.json")
    evidence = rootn.check_solver(lasso, baseline=saved, **LASSO)
    evidence.require()
    assert evidence.facts["baseline"].startswith("not compared: it was saved by an earlier rootn")
    with pytest.raises(InvalidArgument, match="Check the old solver again"):
        gate(lasso, saved)


@pytest.mark.parametrize("crash", [lambda: [][0], lambda: np.nan], ids=["exception", "NaN"])
def test_a_new_crash_that_turns_on_the_order_of_rows(crash, old):
    def new(X, y, lambdas, sample_weight=None):
        last_is_absent = sample_weight is not None and sample_weight[-1] == 0
        return loose(X, y, lambdas, sample_weight) * (crash() if last_is_absent else 1)

    evidence = gate(new, old, failures="gate")
    assert evidence.verdict == "fails"
    assert "the solver r" in evidence.reason


def test_crashes_that_come_and_go_are_luck():
    def brittle(salt):
        def solver(X, y, lambdas):
            assert zlib.crc32(np.sin(salt * y).tobytes()) % 10
            return lasso(X, y, lambdas)

        return solver

    gate(brittle(1), brittle(2)).require()


def test_an_old_nan_on_most_paths_does_not_hide_a_change():
    def old(X, y, lambdas):
        return lasso(X, y, lambdas) * np.where(lambdas == 0, np.nan, 1)[:, None]

    def new(X, y, lambdas):
        return old(X, y, lambdas * (2 if X.shape == (100, 8) and len(lambdas) > 1 else 1))

    evidence = gate(new, old, without=["singular"])
    assert evidence.verdict == "undecided"
    assert "neither solver has an answer" in evidence.reason
    assert gate(new, old, without=["zero lambda"]).verdict == "fails"
