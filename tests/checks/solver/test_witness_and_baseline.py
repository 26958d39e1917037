"""What a check leaves behind: witnesses to replay, and evidence to compare with."""

import json
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import PLANTED, lasso

import rootn
from rootn.checks.solver.baseline import Mark, compare
from rootn.checks.solver.names import load_solver, parse_loss, parse_penalty
from rootn.checks.solver.witness import replay
from rootn.errors import InvalidArgument
from rootn.estimators import L1, SCAD, Bridge, ElasticNet, Huber, Quantile, Ridge, Squared
from rootn.reports import serial

LASSO = {"loss": Squared(), "penalty": L1(), "timeout": None, "budget": 0}
HEAVY = PLANTED["penalty +0.1%"].solver
RIDGE = """
import numpy as np

def fit(X, y, lambdas):
    gram, cross = X.T @ X / len(y), X.T @ y / len(y)
    return np.array([np.linalg.solve(gram + {} * a * np.eye(len(gram)), cross) for a in lambdas])
"""


def test_the_replay_command_fails_until_the_solver_is_mended(monkeypatch):
    source = Path("my solvers/halved_ridge.py")
    source.parent.mkdir()
    source.write_text(RIDGE.format(0.5))
    monkeypatch.syspath_prepend(source.parent.absolute())
    solver = load_solver("halved_ridge:fit")
    evidence = rootn.check_solver(solver, **LASSO | {"penalty": Ridge()})
    command = shlex.split(evidence.facts["replay"])
    again = subprocess.run(command, capture_output=True, text=True)
    assert again.returncode == 1
    assert evidence.reason in again.stdout
    source.write_text(RIDGE.format(1))
    assert subprocess.run(command, capture_output=True).returncode == 0


def test_a_replay_repeats_the_cause_and_guesses_none():
    rootn.check_solver(PLANTED["λ/n"].solver, **LASSO)
    (file,) = Path("rootn-failures").glob("*.json")

    def facts(name):
        evidence = replay(file, PLANTED[name].solver, timeout=None)
        assert evidence.verdict == "fails"
        return evidence.facts

    assert facts("λ/n")["cause"].startswith("behaves like λ/n")
    assert "cause" not in facts("loss halved")
    saved = json.loads(file.read_text())
    del saved["cause"]
    file.write_text(json.dumps(saved))
    assert "cause" not in facts("λ/n")


def test_witnesses_are_ignored_by_git_and_replace_no_other():
    for solver in (HEAVY, PLANTED["λ/n"].solver, HEAVY):
        evidence = rootn.check_solver(solver, **LASSO)
    assert len(list(Path("rootn-failures").glob("*.json"))) == 2
    assert Path("rootn-failures/.gitignore").read_text() == "*\n"
    assert evidence.facts["replay"].startswith("in Python")


def test_a_folder_that_cannot_be_written_loses_no_verdict():
    Path("taken").write_text("")
    evidence = rootn.check_solver(HEAVY, failures="taken", **LASSO)
    assert evidence.verdict == "fails"
    assert "not saved" in str(evidence)


@pytest.mark.parametrize(
    ("change", "words"),
    [({"version": 3}, "Upgrade"), ({"y": [1]}, "no witness"), ({"loss": "exit()"}, "no witness")],
)
def test_a_damaged_witness_is_refused(change, words):
    rootn.check_solver(HEAVY, failures="mine", **LASSO)
    (file,) = Path("mine").iterdir()
    assert replay(file, lasso, timeout=None).verdict == "holds"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(InvalidArgument, match=words):
        replay(file, lasso, timeout=None)


def test_an_old_solver_as_the_baseline():
    worse = rootn.check_solver(HEAVY, baseline=lasso, **LASSO | {"budget": 6})
    assert "accuracy is worse" in worse.facts["baseline"]
    better = rootn.check_solver(lambda X, y, grid: lasso(X, y, grid), baseline=HEAVY, **LASSO)
    better.require()
    assert "accuracy is worse" not in better.facts["baseline"]
    assert "that failed now pass" in better.facts["baseline"]


def test_a_baseline_that_takes_no_weights_spares_the_new_solver_none():
    def old(X, y, lambdas):
        return lasso(X, y, lambdas)

    evidence = rootn.check_solver(PLANTED["weights ignored"].solver, baseline=old, **LASSO)
    assert evidence.verdict == "fails"
    assert evidence.facts["cause"].startswith("weights ignored")
    assert "now pass" not in rootn.check_solver(lasso, baseline=old, **LASSO).facts["baseline"]


def test_saved_evidence_as_the_baseline():
    def coarse(X, y, lambdas, sample_weight=None):
        """At most 0.02 standard errors off. A relative error would grow with the signal drawn."""
        fits = lasso(X, y, lambdas, sample_weight)
        if sample_weight is None:
            fits[:, 0] += 0.02 / np.linalg.norm(X[:, 0])
        return fits

    options = LASSO | {"without": ["units"]}  # The noise then has variance 1.
    serial.save(rootn.check_solver(lasso, seed=3, **options), "old.json")
    evidence = rootn.check_solver(coarse, baseline="old.json", **options)
    evidence.require()
    assert evidence.seed == 3
    assert "accuracy is worse: the largest error went from" in evidence.facts["baseline"]
    assert evidence.tables[-1].header[2:4] == ("old error, se", "new error, se")
    for other in ({"seed": 4}, {"penalty": Ridge()}, {"without": ["ties"]}):
        with pytest.raises(InvalidArgument, match="other data"):
            rootn.check_solver(coarse, baseline="old.json", **options | other)


@pytest.mark.parametrize(("seconds", "words"), [(0.012, "nothing regressed"), (0.03, "by 3.0×")])
def test_time_is_compared(seconds, words):
    old, new = ([Mark(i, 100, 0.0, time) for i in range(9)] for time in (0.01, seconds))
    assert words in compare(old, new, 0.05)[0]


@pytest.mark.parametrize(
    ("seconds", "words"),
    [((0.4, 0.4), "by 40.0×"), ((0.01, 0.8), "nothing"), ((0.03, 0.03), "nothing")],
)
def test_two_data_sets_show_only_a_great_slowdown(seconds, words):
    old, new = ([Mark(i, 10**5, 0.0, t) for i, t in enumerate(ts)] for ts in ([0.01] * 2, seconds))
    assert words in compare(old, new, 0.05)[0]


def test_objectives_from_text():
    assert parse_loss("huber") == Huber()
    assert parse_loss("quantile:0.9") == parse_loss(" Quantile(tau=0.9)") == Quantile(0.9)
    assert parse_penalty("Bridge(1.5)") == Bridge(1.5)
    assert parse_penalty("elastic-net:0.3") == ElasticNet(0.3)
    assert parse_penalty(repr(SCAD(3, 0.6))) == SCAD(3, 0.6)


@pytest.mark.parametrize(
    "text", ["l1", "quantile", "quantile:2", "huber(1+1)", "Loss", "squared:1"]
)
def test_text_that_is_no_loss(text):
    with pytest.raises(InvalidArgument):
        parse_loss(text)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.sampled_from(["scad", "Bridge", ""]), st.text("():=,.1aen- "))
def test_any_text_is_parsed_or_refused(name, rest):
    try:
        penalty = parse_penalty(name + rest)
    except InvalidArgument:
        return
    assert parse_penalty(repr(penalty)) == penalty


def test_a_failure_shows_its_path_beside_the_old_and_the_exact_and_the_witness_rows():
    def heavy(X, y, lambdas, sample_weight=None):
        return lasso(X, y, 1.5 * lambdas, sample_weight)

    evidence = rootn.check_solver(heavy, baseline=lasso, n=[20], **LASSO)
    new, old, exact = evidence.plots[0].series
    assert (new.label, old.label) == ("new solver", "old solver")
    assert old.y == pytest.approx(exact.y, rel=1e-4, abs=1e-9)
    assert new.y != pytest.approx(exact.y, rel=1e-2)
    saved = json.loads(Path(evidence.facts["witness"].partition(": ")[0]).read_text("utf-8"))
    table = evidence.tables[-1]
    rows = [float(row[table.header.index("y")]) for row in table.rows]
    assert rows == pytest.approx(saved["y"][:8], rel=1e-5)


def test_a_solver_that_holds_shows_its_least_accurate_path_beside_the_old_and_the_exact():
    def nudged(X, y, lambdas, sample_weight=None):
        return lasso(X, y, lambdas * (1 + 1e-6), sample_weight)

    evidence = rootn.check_solver(nudged, baseline=lasso, gate=True, n=[20], **LASSO)
    evidence.require()
    path, errors = evidence.plots[:2]
    new, old, exact = path.series
    assert (new.label, old.label, exact.label) == ("new solver", "old solver", "exact")
    assert new.y == pytest.approx(exact.y, rel=1e-2)
    new, old, allowed = (max(series.y) for series in errors.series)
    assert 100 * old < new <= 1.001 * evidence.rungs[0].value < allowed
