"""`--rootn-solver`: a user's solver inside the claims."""

import json
import shlex

import numba
import numpy as np
import pytest
from planted import exact

import rootn
from rootn import designs
from rootn.checks.path.experiment import set_up
from rootn.checks.solver.child import Child
from rootn.checks.solver.external import ExternalSolver, hosting
from rootn.checks.solver.instance import Objective
from rootn.cli.main import main
from rootn.estimators import L1, Huber, Logistic, Squared

SOLVERS = """
from rootn.estimators import L1, Squared, fit_path

def right(X, y, lambdas):
    return fit_path(X, y, loss=Squared(), penalty=L1(), lambdas=lambdas).coef

def heavy(X, y, lambdas):
    return right(X, y, 1.01 * lambdas)

def broken(X, y, lambdas):
    raise RuntimeError("no luck")

def narrow(X, y, lambdas):
    assert X.shape[1] < 5
    return right(X, y, lambdas)
"""
CLAIMS = """
import rootn
from rootn.estimators import L1, Ridge, Squared

DESIGN = rootn.designs.linear([1, 0], correlation=0.5)

@rootn.claim(pinned=[DESIGN])
def test_lasso(design): return rootn.check_path_limit(design, loss=Squared(), penalty=L1())

@rootn.claim(pinned=[DESIGN])
def test_ridge(design): return rootn.check_path_limit(design, loss=Squared(), penalty=Ridge())

@rootn.claim(pinned=[DESIGN], expect="fails")
def test_counter_model(design): raise AssertionError

@rootn.claim()
def test_no_path(): return rootn.Evidence(check="", verdict=rootn.Verdict.HOLDS, reason="")
"""
LASSO = "--rootn-loss=squared", "--rootn-penalty=l1", "--rootn-timeout=0"


@pytest.fixture(scope="module", autouse=True)
def numba_is_loaded():
    """pytester forgets the modules that a test imports, and numba's cannot be imported twice."""
    numba.njit(lambda: 0)()


@pytest.fixture
def project(pytester):
    pytester.makepyfile(my_solvers=SOLVERS, test_mine=CLAIMS)
    return pytester


def test_matching_claims_run_and_the_rest_say_why_not(project):
    result = project.runpytest("-rs", "--rootn-solver=my_solvers:right", *LASSO[:2])
    result.assert_outcomes(passed=1, skipped=3)
    for words in ("about Squared() with Ridge()", "meant to fail", "no path check"):
        result.stdout.fnmatch_lines([f"1 skipped (*{words}*)"])
        result.stdout.fnmatch_lines([f"SKIPPED ?1? test_mine.py:*{words}*"])
    for name in ("index.html", "report.json"):
        assert "my_solvers:right" in (project.path / "rootn-report" / name).read_text()


@pytest.mark.parametrize(("name", "words"), [("heavy", "not shrinking"), ("broken", "no luck")])
def test_a_wrong_solver_fails_and_so_does_its_replay(project, name, words):
    result = project.runpytest(f"--rootn-solver=my_solvers:{name}", *LASSO)
    result.assert_outcomes(failed=1, skipped=3)
    assert words in result.stdout.str()
    command = next(line for line in result.outlines if line.startswith("replay: "))
    project.runpytest(*shlex.split(command)[4:]).assert_outcomes(failed=1)


def test_a_solver_that_raises_on_a_drawn_design_fails_with_its_traceback(project):
    project.makepyfile(
        test_mine="""
import rootn
from hypothesis import strategies as st
from rootn.estimators import L1, Squared

@rootn.claim(designs=st.sampled_from([1, 5]), draws=20)
def test_lasso(p):
    design = rootn.designs.linear([1] * p)
    return rootn.check_path_limit(design, loss=Squared(), penalty=L1(), n=(1e6, 1e8, 1e10))
"""
    )
    result = project.runpytest("--rootn-solver=my_solvers:narrow", *LASSO)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*raises AssertionError*, on 5", "*assert X.shape*", "replay: *"])
    (file,) = (project.path / "rootn-report/replays").iterdir()
    assert main(["replay", str(file)]) == 1


def test_a_replay_file_names_the_solver_that_failed(project):
    project.runpytest("--rootn-solver=my_solvers:heavy", *LASSO)
    (file,) = (project.path / "rootn-report/replays").iterdir()
    replay = "test_mine.py::test_lasso", f"--rootn-replay={file}"
    result = project.runpytest(*replay)
    result.assert_outcomes(failed=1)
    assert "solver: my_solvers:heavy" in result.stdout.str()
    assert main(["replay", str(file)]) == 1
    assert main(["replay", str(file), "--solver=my_solvers:right"]) == 0

    saved = json.loads(file.read_text())
    assert saved["format"] == 2
    for damaged in ([], {"timeout": "soon"}, {"report": "elsewhere"}):
        file.write_text(json.dumps(saved | {"guest": damaged}))
        assert project.runpytest(*replay).ret == pytest.ExitCode.USAGE_ERROR

    del saved["guest"]
    file.write_text(json.dumps(saved | {"format": 1}))
    project.runpytest(*replay).assert_outcomes(passed=1)
    project.runpytest(*replay, "--rootn-solver=my_solvers:heavy", *LASSO).assert_outcomes(failed=1)


@pytest.mark.parametrize(
    "options",
    [
        ["--rootn-solver=my_solvers:right"],
        ["--rootn-solver=my_solvers:missing", *LASSO],
        ["--rootn-solver=my_solvers:right", *LASSO, "--rootn-loss=cubed"],
        ["--rootn-solver=my_solvers:right", *LASSO, "--rootn-loss=poisson"],
        LASSO,
    ],
)
def test_a_run_that_tests_nothing_is_not_green(project, options):
    assert project.runpytest(*options).ret in (4, 5)


@pytest.mark.parametrize(
    ("design", "loss", "weighted", "sampler"),
    [
        (designs.linear([1, 0], intercept=2), Squared(), False, "Gram"),
        (designs.linear([1, 0], atoms=8), Squared(), True, "counts"),
        (designs.glm([1, 0], loss=Logistic(), atoms=8), Logistic(), True, "counts"),
        (designs.glm([1, 0], loss=Logistic(), atoms=8), Logistic(), False, "rows"),
        (designs.linear([1, 0], atoms=8), Huber(), True, "rows"),
    ],
)
def test_an_external_solver_is_given_the_same_problem(design, loss, weighted, sampler):
    right = exact(loss, intercept=True)

    def solver(X, y, lambdas, sample_weight=None):
        assert loss != Logistic() or set(y) == {0, 1}
        return right(X, y, lambdas, sample_weight)

    child = Child(solver if weighted else lambda X, y, lambdas: solver(X, y, lambdas), None)
    options, t = {"loss": loss, "penalty": L1(), "intercept": True}, np.array([[0, 0.5, 1.0]])
    with hosting(ExternalSolver("mine", Objective(loss, L1(), True), child)):
        experiment = set_up(design, **options)
        sample = experiment.sampler.draw(experiment.ladder[0], 3, rootn.rng())
        theirs = experiment.fit(sample, t)
    assert experiment.sampler.name == sampler
    assert theirs == pytest.approx(set_up(design, **options).fit(sample, t), abs=1e-6)
