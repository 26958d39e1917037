"""The arguments of every command. Only argparse is imported, so that --help is quick.

An option that is not given is None, and leaves the library's default in force.
"""

import argparse
from typing import Any

_EXIT_CODES = """exit codes:
  0 holds   1 fails   3 undecided   2 misuse   4 could not finish   130 interrupted"""
_OBJECTIVE = """\
The objective is mean(loss) + lambda * sum_j penalty(coef_j), with no
standardisation. The squared loss has no factor 1/2."""
_LOSSES = "squared, logistic, poisson, absolute, quantile:TAU, expectile:TAU, huber[:DELTA], "
_LOSSES += "tukey[:C], or MODULE:FUNCTION of (y, eta)"
_PENALTIES = "l1, ridge, elastic-net[:RATIO], bridge:GAMMA, l0, scad[:A], mcp[:GAMMA], "
_PENALTIES += "or MODULE:FUNCTION of (phi, n)"


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"rootn {version('rootn')}")
        parser.exit()


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        "rootn",
        description="Test asymptotic claims, solvers and new contrasts by simulation.",
        epilog=f"`rootn COMMAND --help` gives options and examples.\n\n{_EXIT_CODES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    root.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = root.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str, details: str, *examples: str) -> argparse.ArgumentParser:
        shown = "".join(f"  rootn {name} {example}".rstrip() + "\n" for example in examples)
        sub = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.\n\n{details}",
            epilog=f"examples:\n{shown}\n{_EXIT_CODES}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        sub.add_argument("--json", action="store_true", help="print the result as JSON")
        return sub

    _verify(
        command(
            "verify",
            "run the bundled claims, or your own, and write a report",
            "The bundled claims are the results of Germain & Roueff (2009). The exit code\n"
            "is 0 if each claim comes out as expected: errata are expected to fail.",
            "",
            "-k theorem_2 --profile quick",
            "test_mine.py --seed random",
            "--solver mine:lasso --loss squared --penalty l1",
        )
    )
    _solver(
        command(
            "solver",
            "check a solver against the certified optimum",
            "solver(X, y, lambdas) returns an array of shape (len(lambdas), p), or with\n"
            f"--intercept a pair (coef, intercept).\n\n{_OBJECTIVE}",
            "mine:lasso --loss squared --penalty l1 --json > old.json",
            "mine:lasso --loss squared --penalty l1 --baseline old.json",
        )
    )
    _audit(
        command(
            "audit",
            "check the theorems' conditions and conclusions for a loss and a penalty",
            f"The population is the rows of a table, or a regression model.\n\n{_OBJECTIVE}",
            "--data table.csv --response y --loss huber --penalty l1 --intercept",
            "--beta 1 0 -2 --noise t:5 --loss mine:log_cosh --penalty l1",
        )
    )
    _replay(
        command(
            "replay",
            "run a saved failure again",
            "This imports the claim or the solver that the file names. A claim that failed\n"
            "under --solver is replayed on that solver, unless --solver names another.",
            "rootn-report/replays/0c0aa77a75c2.json test_mine.py",
            "rootn-failures/5f1d2c0e9a7b4c36.json mine:mended_lasso",
        )
    )
    report = command(
        "report",
        "build the HTML page from saved JSON",
        "The exit code is that of the saved result.",
        "rootn-report/report.json",
        "audit.json --output for-the-referee.html",
    ).add_argument
    report("file", metavar="FILE", help="a report.json, or what --json printed")
    report("-o", "--output", metavar="PAGE", help="the page (default: FILE, ending in .html)")
    return root


def _verify(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("paths", metavar="PATH", nargs="*", help="files or folders of claims of your own")
    add("-k", metavar="WORDS", help="only claims whose names match, as for pytest")
    add(
        "--profile",
        choices=("quick", "default", "deep"),
        default="default",
        help="quick draws a tenth as many designs, and deep five times as many",
    )
    add("--seed", default="0", help="a whole number, or 'random' (default: 0)")
    add("-j", "--jobs", type=int, default=-1, metavar="N", help="processes (default: every core)")
    add("--report", metavar="DIR", default="rootn-report", help="(default: rootn-report)")
    _scheduler(add)
    _guest(command)


def _replay(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("file", metavar="FILE", help="a claim's replay file, or a solver's witness")
    add(
        "target",
        metavar="TARGET",
        nargs="?",
        help="the claim's test file (default: the bundled one, or any under this folder), "
        "or the witness's MODULE:FUNCTION (default: the solver that failed)",
    )
    _guest(command)


def _guest(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("claims on a solver of your own").add_argument
    add("--solver", metavar="MODULE:FUNCTION", help="as for `rootn solver`")
    add("--loss", help="its loss, such as squared or quantile:0.9")
    add("--penalty", help="its penalty, such as l1 or bridge:1.5")
    add("--intercept", action="store_true", help="it returns (coef, intercept)")
    _timeout(add)


def _solver(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("solver", metavar="MODULE:FUNCTION", help="the solver; MODULE may be a path ending in .py")
    add("--loss", default="squared", help=f"{_LOSSES} (default: squared)")
    add("--penalty", default="l1", help=f"{_PENALTIES} (default: l1)")
    _check(command)
    add = command.add_argument_group("the trial").add_argument
    add("--baseline", metavar="OLD", help="an older MODULE:FUNCTION, or its saved JSON")
    add("--without", metavar="KIND", nargs="+", help="kinds of design to leave out, such as units")
    add("--budget", type=float, metavar="SECONDS", help="about how long to go on")
    add("--failures", metavar="DIR", help="where a witness goes (default: rootn-failures)")
    _timeout(add)


def _audit(command: argparse.ArgumentParser) -> None:
    source = command.add_mutually_exclusive_group(required=True).add_argument
    source("--data", metavar="FILE", help="a table as delimited text, with a header")
    source("--beta", type=float, nargs="+", metavar="B", help="a model's coefficients")
    add = command.add_argument
    add("--loss", required=True, help=_LOSSES)
    add("--penalty", help=f"{_PENALTIES} (default: none)")
    add("--t", type=float, nargs="+", help="the penalty's weights (default: a range that suits)")
    add("--distance", type=float, metavar="KS", help="find the n that brings the limit this close")
    _scheduler(add)
    _check(command)
    add = command.add_argument_group("with --data").add_argument
    add("--response", metavar="NAME", help="the column of y, in any letter case")
    add("--columns", metavar="NAME", nargs="+", help="the columns of x (default: all the others)")
    add("--ignore", metavar="NAME", nargs="+", help="columns to leave out")
    add("--drop-incomplete", action="store_true", default=None, help="leave out rows with gaps")
    add("--decimal", choices=("point", "comma"), help="the decimal mark, if it is ambiguous")
    add("--encoding", metavar="NAME", help="such as cp1252 (default: detected)")
    add = command.add_argument_group("with --beta").add_argument
    add("--correlation", type=float, metavar="RHO", help="AR(1), of normal columns (default: 0)")
    add("--noise", metavar="LAW", help="a SciPy law, such as laplace or t:5 (default: norm)")


def _check(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--intercept", action="store_true", help="fit an intercept, which is not penalised")
    add("--tolerance", type=float, metavar="SE", help="the distance allowed, in standard errors")
    add("--n", type=float, nargs="+", help="the ladder of sample sizes, such as 1e3 1e4 1e5")
    add("--seed", type=int, help="a whole number (default: 0)")
    add("-j", "--jobs", dest="n_jobs", type=int, metavar="N", help="processes (default: 1)")
    add("--report", metavar="DIR", help="also write an HTML report and its JSON there")


def _scheduler(add: Any) -> None:
    add("--scheduler", metavar="ADDRESS", help="run replications on this Dask cluster")


def _timeout(add: Any) -> None:
    add("--timeout", type=float, metavar="SECONDS", help="the longest wait for a solver's answer")
