import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rootn.cli.claims import _home
from rootn.evidence import ClaimResult, Run
from rootn.reports import serial

CLAIMS = """
import os, time
import rootn
from rootn.estimators import L1, Squared

@rootn.claim()
def test_true():
    return rootn.check_inequality(1, 2)

@rootn.claim(expect="fails")
def test_erratum():
    return rootn.check_inequality(2, 1)

@rootn.claim(pinned=[1, 3])
def test_false(x):
    return rootn.check_inequality(x, 2)

@rootn.claim()
def test_open():
    return rootn.Evidence(check="open", verdict=rootn.Verdict.UNDECIDED, reason="too few")

@rootn.claim(pinned=[rootn.designs.linear([1, 0])])
def test_lasso(design):
    return rootn.check_path_limit(design, loss=Squared(), penalty=L1())

@rootn.claim()
def test_crash():
    os._exit(1)

@rootn.claim()
def test_endless():
    time.sleep(120)

def test_true_but_no_claim():
    raise AssertionError
"""
TELL_WHEN_ONE_IS_IN = """
import pathlib, signal

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it

def pytest_runtest_logreport(report):
    if report.when == "teardown" and hasattr(report, "node"):  # in the main process
        pathlib.Path("one is in").touch()
"""


@pytest.fixture(autouse=True)
def claims(tmp_path):
    (tmp_path / "test_own.py").write_text(CLAIMS)


def verify(rootn, words, *options):
    return rootn("verify", "test_own.py", "-j1", "-k", words, *options)


@pytest.mark.parametrize(
    ("words", "code"),
    [("true or erratum", 0), ("true or false or open", 1), ("true or open", 3), ("nothing", 2)],
)
def test_exit_codes(rootn, words, code):
    assert verify(rootn, words).code == code
    if code != 2:
        assert rootn("report", "rootn-report/report.json").code == code


def test_claims_that_do_not_import_are_misuse(rootn):
    Path("test_own.py").write_text("import nowhere")
    code, out, _ = verify(rootn, "true")
    assert code == 2
    assert "No module named 'nowhere'" in out


def test_bundled_claims_run_whatever_the_folder_holds(rootn):
    Path("conftest.py").write_text("raise ImportError")
    Path("pytest.ini").write_text("[pytest]\naddopts = --nonsense")
    words = "selection_with_the_whole_hessian"
    code, out, _ = rootn("verify", "-j1", "-k", words, "--json", "--seed", 5, "--report", "out")
    run = serial.loads(out, Run)
    assert (code, run.seed, run.complete) == (0, 5, True)
    assert [claim.id for claim in run.claims] == [f"section_5_aic.{words}"]
    assert run == serial.load("out/report.json", Run)


def test_a_solver_of_the_users_reaches_the_claims(rootn):
    Path("zeros.py").write_text("def solve(X, y, lambdas):\n    raise KeyError('mine')\n")
    solver = ["--solver", "zeros:solve", "--loss", "squared", "--penalty", "l1", "--timeout", 0]
    code, out, _ = verify(rootn, "lasso", *solver)
    assert code == 1
    assert "KeyError" in out
    code, out, _ = verify(rootn, "erratum", *solver)
    assert code == 3
    assert "1 skipped (not for this solver: it is meant to fail" in out
    assert ".py:" not in out


def test_a_failure_replays_until_it_is_mended(rootn):
    verify(rootn, "false")
    report = Path("rootn-report/report.json").read_bytes()
    (saved,) = Path("rootn-report/replays").iterdir()
    code, out, _ = rootn("replay", saved, "--json")
    assert code == 1
    assert [case.example for case in serial.loads(out, ClaimResult).cases] == ["3"]
    Path("claim.json").write_text(out)
    assert rootn("report", "claim.json").code == 1

    Path("mended").mkdir()
    Path("mended/test_own.py").write_text(CLAIMS.replace("(x, 2)", "(x, 3)"))
    del sys.modules["test_own"]
    assert rootn("replay", saved, "mended").code == 0
    assert Path("rootn-report/report.json").read_bytes() == report


def test_a_replay_finds_a_bundled_claim_in_a_folder_and_a_users_namesake(rootn):
    Path("test_losses.py").write_text(CLAIMS)
    assert rootn("verify", "test_losses.py", "-k", "test_false", "-j", 1).code == 1
    (saved,) = Path("rootn-report/replays").iterdir()
    assert rootn("replay", saved).code == 1
    assert Path(_home("losses.formula[huber]", None)[0]).match("foundations/test_losses.py")


def test_a_failed_write_keeps_the_last_report_and_does_not_print_it(rootn, monkeypatch):
    def contents():
        return {file.name: file.read_bytes() for file in Path("rootn-report").iterdir()}

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    verify(rootn, "true")
    before = contents()
    monkeypatch.setattr(Path, "write_bytes", full)
    code, out, err = verify(rootn, "erratum", "--json")
    assert (code, out) == (4, "")
    assert "No space left" in err
    assert contents() == before


def assert_incomplete(folder):
    run = serial.load(folder / "rootn-report/report.json", Run)
    assert ([claim.id for claim in run.claims], run.complete) == (["own.true"], False)
    assert "Incomplete run" in (folder / "rootn-report/index.html").read_text(encoding="utf-8")


def command(words):
    return [sys.executable, "-m", "rootn", "verify", "test_own.py", "-j2", "-k", words]


def test_a_crashed_worker_loses_no_finished_claim(tmp_path):
    assert subprocess.run(command("true or crash"), cwd=tmp_path).returncode == 4
    assert_incomplete(tmp_path)


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_loses_no_finished_claim(tmp_path):
    (tmp_path / "conftest.py").write_text(TELL_WHEN_ONE_IS_IN)
    with subprocess.Popen(command("true or endless"), cwd=tmp_path, process_group=0) as process:
        while not (tmp_path / "one is in").exists() and process.poll() is None:
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
    assert process.returncode == 130
    assert_incomplete(tmp_path)
