"""The pytest hooks. They load in every pytest run, so nothing heavy is imported here."""

import argparse
import secrets
from collections.abc import Generator
from contextlib import ExitStack
from typing import Any

import pytest

from rootn.errors import InvalidArgument
from rootn.plugin.recorder import Recorder
from rootn.plugin.settings import FINISHED, PROFILES, SETTINGS, SOLVER_OPTIONS, Settings


def _seed(text: str) -> int:
    if text == "random":
        return secrets.randbelow(10**9)
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is no seed: pass 0 or more, or 'random'")
    return int(text)


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("rootn", "asymptotic claims").addoption
    add("--rootn-seed", type=_seed, default=0, help="a whole number, or 'random' (default: 0)")
    add("--rootn-profile", choices=PROFILES, default="default", help="how many designs to draw")
    add("--rootn-report", metavar="DIR", help="where to write the HTML report and its JSON")
    add("--rootn-replay", metavar="FILE", help="run one saved example, and write no report")
    add("--rootn-scheduler", metavar="ADDRESS", help="run replications on this Dask cluster")
    add("--rootn-solver", metavar="MODULE:FUNCTION", help="run path claims on this solver")
    add("--rootn-loss", metavar="LOSS", help="that solver's loss, such as squared or quantile:0.9")
    add("--rootn-penalty", metavar="PENALTY", help="its penalty, such as l1 or bridge:1.5")
    add("--rootn-intercept", action="store_const", const=True, help="it returns (coef, intercept)")
    add("--rootn-timeout", type=float, metavar="SECONDS", help="for one call; 0 for no child")
    parser.addini("rootn_report", "folder of the report, from the rootdir (default: rootn-report)")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "rootn: an asymptotic claim")
    option, here = config.option, config.invocation_params.dir
    worker = getattr(config, "workerinput", {})
    if option.rootn_report or not (folder := config.getini("rootn_report")):
        report = here / (option.rootn_report or "rootn-report")
    else:
        report = config.rootpath / folder
    if option.rootn_report and report.is_file():
        raise pytest.UsageError(f"--rootn-report is {report}, a file. Pass a folder.")
    settings = Settings(worker.get("rootn_seed", option.rootn_seed), option.rootn_profile, report)
    options = {name: getattr(option, f"rootn_{name}") for name in SOLVER_OPTIONS}
    given = {name: value for name, value in options.items() if value is not None}
    try:
        if option.rootn_replay:
            from rootn.plugin import examples

            settings.replay = examples.load(here / option.rootn_replay)
            settings.seed = settings.replay["seed"]
            # A failure is replayed on the solver that failed, unless the command names another.
            given = settings.replay.get("guest", {}) | given
        if given.keys() - {"timeout"}:
            settings.solver, settings.solver_options = _external_solver(config, given), given
    except InvalidArgument as error:
        raise pytest.UsageError(f"--rootn-{error}") from None
    config.stash[SETTINGS] = settings
    if not worker:
        config.pluginmanager.register(Recorder(settings), "rootn-recorder")


def _external_solver(config: pytest.Config, options: dict[str, Any]) -> Any:
    from rootn.checks.solver.child import TIMEOUT, Child
    from rootn.checks.solver.external import ExternalSolver
    from rootn.checks.solver.names import load_solver, parse_objective

    if "solver" not in options:
        raise pytest.UsageError("A solver's objective is given, but no --rootn-solver.")
    if not {"loss", "penalty"} <= options.keys():
        example = "--rootn-loss=squared --rootn-penalty=l1"
        raise pytest.UsageError(f"--rootn-solver needs its objective, such as {example}")
    objective = parse_objective(options)
    child = Child(load_solver(options["solver"]), options.get("timeout", TIMEOUT) or None)
    config.add_cleanup(child.close)
    return ExternalSolver(options["solver"], objective, child)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["rootn_seed"] = node.config.stash[SETTINGS].seed


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    scheduler = item.config.option.rootn_scheduler
    # A user's solver has one process of its own, which a cluster cannot share.
    if not (scheduler and item.get_closest_marker("rootn")) or item.config.stash[SETTINGS].solver:
        return (yield)
    from rootn.checks.engine.cluster import cluster

    with ExitStack() as stack:
        try:
            stack.enter_context(cluster(scheduler))
        except InvalidArgument as error:
            pytest.exit(f"--rootn-{error}", pytest.ExitCode.USAGE_ERROR)
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if call.when == "call" and FINISHED in item.stash:
        report.__dict__["rootn_claim"] = item.stash[FINISHED]
    if item.get_closest_marker("rootn") and isinstance(report.longrepr, tuple):
        # A skip is placed at the last frame that is not hidden, which would be pytest's own.
        report.longrepr = str(item.path), (item.location[1] or 0) + 1, report.longrepr[2]
    return report
