"""The arguments of every command. No numerical library is imported, so that --help is quick.

An option that is not given is None, and leaves the library's default in force.
"""

import re
from argparse import Action, ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path

_EXIT_CODES = """exit codes:
  0 holds   1 fails   3 undecided   2 misuse   4 could not finish   130 interrupted"""
_OBJECTIVE = """\
The objective is mean(loss) + lambda * penalty(coef), with no
standardisation. The squared loss has no factor 1/2."""
_LOSSES = "squared, logistic, poisson, absolute, quantile:TAU, expectile:TAU, huber[:DELTA], "
_LOSSES += "tukey[:C], or MODULE:FUNCTION of (y, eta)"
_PENALTIES = "l1, ridge, elastic-net[:RATIO], bridge:GAMMA, l0, scad[:A], mcp[:GAMMA], "
_PENALTIES += "fused-lasso, slope:[2,1], group-lasso:[[0,1],[2]], adaptive-lasso[:GAMMA], a sum "
_PENALTIES += (
    "such as 'L1() + 2 * FusedLasso()', or MODULE:NAME for a penalty or a function of (phi, n)"
)
#: Each command's summary, its details, and its examples.
_COMMANDS: dict[str, tuple[str, ...]] = {
    "verify": (
        "run the bundled claims, or your own, and write a report",
        "The bundled claims are the results of Germain & Roueff (2009). The exit code\n"
        "is 0 if each claim comes out as expected: errata are expected to fail.",
        "",
        "-k theorem_2 --profile quick",
        "test_mine.py --seed random",
        "--solver mine:lasso --loss squared --penalty l1",
    ),
    "solver": (
        "check a solver against the certified optimum",
        "solver(X, y, lambdas) returns an array of shape (len(lambdas), p), or with\n"
        f"--intercept a pair (coef, intercept).\n\n{_OBJECTIVE}",
        "mine:lasso --loss squared --penalty l1 --json > old.json",
        "mine:lasso --loss squared --penalty l1 --baseline old.json --gate",
    ),
    "audit": (
        "check the theorems' conditions and conclusions for a loss and a penalty",
        f"The population is the rows of a table, or a regression model.\n\n{_OBJECTIVE}",
        "--data table.csv --response y --loss huber --penalty l1 --intercept",
        '--data table.csv --formula "y ~ age + C(job)" --loss logistic --penalty l1',
        "--beta 1 0 -2 --noise t:5 --loss mine:log_cosh --penalty l1",
    ),
    "replay": (
        "run a saved failure again",
        "This imports the claim or the solver that the file names. A claim that failed\n"
        "under --solver is replayed on that solver, unless --solver names another.",
        "rootn-report/replays/0c0aa77a75c2.json test_mine.py",
        "rootn-failures/5f1d2c0e9a7b4c36.json mine:mended_lasso",
    ),
    "report": (
        "build the HTML page from saved JSON",
        "The exit code is that of the saved result.",
        "rootn-report/report.json",
        "audit.json --output for-the-referee.html",
    ),
}


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # It takes longer to import than all of --help.

        print(f"rootn {version('rootn')}")
        parser.exit()


def parser() -> ArgumentParser:
    root = ArgumentParser(
        "rootn",
        description="Test asymptotic claims, solvers and new contrasts by simulation.",
        epilog=f"`rootn COMMAND --help` gives options and examples.\n\n{_EXIT_CODES}",
        formatter_class=RawDescriptionHelpFormatter,
    )
    root.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = root.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (summary, details, *examples) in _COMMANDS.items():
        shown = "".join(f"  rootn {name} {example}".rstrip() + "\n" for example in examples)
        commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.\n\n{details}",
            epilog=f"examples:\n{shown}\n{_EXIT_CODES}",
            formatter_class=RawDescriptionHelpFormatter,
            allow_abbrev=False,
        ).add_argument("--json", action="store_true", help="print the result as JSON")
    verify, solver, audit, replay, report = commands.choices.values()
    _claims(verify, replay, report)
    _checks(solver, audit)
    for add in verify.add_argument, audit.add_argument:
        add("--scheduler", metavar="ADDRESS", help="run replications on this Dask cluster")
    for add in verify.add_argument, solver.add_argument, replay.add_argument:
        add("--timeout", type=float, metavar="SECONDS", help="the longest wait for a solver")
    return root


def _claims(verify: ArgumentParser, replay: ArgumentParser, report: ArgumentParser) -> None:
    add = verify.add_argument
    add("paths", metavar="PATH", nargs="*", help="files or folders of claims of your own")
    add("-k", metavar="WORDS", help="only claims whose names match, as for pytest")
    sizes = "quick draws a tenth as many designs, and deep five times as many"
    add("--profile", choices=("quick", "default", "deep"), default="default", help=sizes)
    add("--seed", default="0", help="a whole number, or 'random' (default: 0)")
    add("-j", "--jobs", type=int, default=-1, metavar="N", help="processes (default: every core)")
    add("--report", metavar="DIR", default="rootn-report", help="(default: rootn-report)")
    add = replay.add_argument
    add("file", type=Path, metavar="FILE", help="a claim's replay file, or a solver's witness")
    target = "the claim's test file (default: the bundled one, or any under this folder), "
    target += "or the witness's MODULE:FUNCTION (default: the solver that failed)"
    add("target", metavar="TARGET", nargs="?", help=target)
    add = report.add_argument
    add("file", type=Path, metavar="FILE", help="a report.json, or what --json printed")
    add("-o", "--output", metavar="PAGE", help="the page (default: FILE, ending in .html)")
    for command in verify, replay:
        add = command.add_argument_group("claims on a solver of your own").add_argument
        add("--solver", metavar="MODULE:FUNCTION", help="as for `rootn solver`")
        add("--loss", help="its loss, such as squared or quantile:0.9")
        add("--penalty", help="its penalty, such as l1 or bridge:1.5")
        add("--intercept", action="store_true", help="it returns (coef, intercept)")


def _constraints(command: ArgumentParser) -> None:
    within = "the least and the most that any coefficient may be, such as 0 inf"
    command.add_argument("--bounds", type=float, nargs=2, metavar=("LOW", "HIGH"), help=within)
    scipys = "SciPy's Bounds or LinearConstraint, or a list of them"
    command.add_argument("--constraints", metavar="MODULE:NAME", help=scipys)
    # argparse takes -inf and -1e3 for options.
    command._negative_number_matcher = re.compile(r"-(\.?\d|inf)")


def _checks(solver: ArgumentParser, audit: ArgumentParser) -> None:
    add = solver.add_argument
    add(
        "solver",
        metavar="MODULE:FUNCTION",
        help="a solver or an estimator; MODULE may be a path to a .py",
    )
    add("--loss", help=f"{_LOSSES} (default: squared)")
    add("--penalty", help=f"none, {_PENALTIES} (default: l1)")
    _constraints(solver)
    add = solver.add_argument_group("the trial").add_argument
    add("--baseline", metavar="OLD", help="an older MODULE:FUNCTION, or its saved JSON")
    add("--gate", action="store_true", help="exit with 0 if nothing is worse than in the baseline")
    add("--max-slowdown", type=float, metavar="RATIO", help="fail the gate on time as well")
    add("--without", metavar="KIND", nargs="+", help="kinds of input to leave out, such as units")
    add("--budget", type=float, metavar="SECONDS", help="about how long to go on")
    add("--failures", metavar="DIR", help="where a witness goes (default: rootn-failures)")
    source = audit.add_mutually_exclusive_group(required=True).add_argument
    source("--data", type=Path, metavar="FILE", help="a table as delimited text, with a header")
    source("--beta", type=float, nargs="+", metavar="B", help="a model's coefficients")
    add = audit.add_argument
    add("--loss", required=True, help=_LOSSES)
    add("--penalty", help=f"{_PENALTIES} (default: none)")
    _constraints(audit)
    add("--t", type=float, nargs="+", help="the penalty's weights (default: a range that suits)")
    add("--distance", type=float, metavar="KS", help="find the n that brings the limit this close")
    add = audit.add_argument_group("with --data").add_argument
    add("--formula", help='such as "y ~ age + C(job)", in place of the next three')
    add("--response", metavar="NAME", help="the column of y, in any letter case")
    add("--columns", metavar="NAME", nargs="+", help="the columns of x (default: all the others)")
    add("--ignore", metavar="NAME", nargs="+", help="columns to leave out")
    add("--drop-incomplete", action="store_true", default=None, help="leave out rows with gaps")
    add("--decimal", choices=("point", "comma"), help="the decimal mark, if it is ambiguous")
    add("--encoding", metavar="NAME", help="such as cp1252 (default: detected)")
    add = audit.add_argument_group("with --beta").add_argument
    add("--correlation", type=float, metavar="RHO", help="AR(1), of normal columns (default: 0)")
    add("--noise", metavar="LAW", help="a SciPy law, such as laplace or t:5 (default: norm)")
    for command in solver, audit:
        add = command.add_argument
        add("--intercept", action="store_true", help="fit an intercept, which is not penalised")
        add("--tolerance", type=float, metavar="SE", help="distance allowed, in standard errors")
        add("--n", type=float, nargs="+", help="the ladder of sample sizes, such as 1e3 1e4 1e5")
        add("--seed", type=int, help="a whole number (default: 0)")
        add("-j", "--jobs", dest="n_jobs", type=int, metavar="N", help="processes (default: 1)")
        add("--report", metavar="DIR", help="also write an HTML report and its JSON there")
