"""How long users wait: each call and command in a fresh process, on one core.

python benchmarks/waits.py          the longest waits, and the time to a right verdict
python benchmarks/waits.py WORDS    the cases, of all, whose names have any of the words
python benchmarks/waits.py ''       every case

Times are processor time. A call's own time leaves out Python's start and the first imports.
"""

import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
#: A child starts with its parent's peak memory, so only children import NumPy.
PROGRAM = """
import time
from rootn.errors import InvalidArgument, Unsupported
from rootn.estimators import *
from workloads import *
started = time.process_time()
try:
    verdict = getattr({}, "verdict", "")
except (InvalidArgument, Unsupported):
    verdict = "refused"
print(f"\\n{{verdict}} | {{time.process_time() - started:.2f}}")
"""
EXITS = {0: "holds", 1: "fails", 3: "undecided"}


class Case(NamedTuple):
    """`run` is an expression in the names of workloads.py, or a command after "$ "."""

    run: str
    before: str = ""  # run first in the same folder, and not timed
    cold: bool = False  # no kernel is compiled yet


def audit_of_file(rows):
    command = f"$ rootn audit --data {rows}.csv --response y --loss huber --penalty l1"
    return Case(command, before=f"write_table({rows})")


LONGEST = {
    "first lasso limit on a new machine": Case("path(linear())", cold=True),
    "first audit on a new machine": Case("audit(linear(3), own_loss())", cold=True),
    "audit, own loss, table of 100,000 rows": Case("audit(table(100_000, 5), own_loss())"),
    "rootn audit, 1,000,000 rows": audit_of_file(1_000_000),
    "audit, own loss, p = 30": Case("audit(linear(30), own_loss())"),
    "audit, own loss, noise sd 100": Case(
        "audit(linear(3, noise=scipy.stats.norm(0, 100)), own_loss())"
    ),
    "audit, logistic, intercept −7": Case(
        "audit(designs.glm([1, 0], loss=Logistic(), intercept=-7), Logistic())"
    ),
    "audit, Poisson, slope 2.5": Case("audit(designs.glm([2.5, 0], loss=Poisson()), Poisson())"),
    "limit on rows, logistic": Case("path(glm(), loss=Logistic())"),
    "limit on rows, Huber": Case("path(linear(), loss=Huber())"),
    "limit on rows, own loss": Case("path(linear(3), loss=own_loss())"),
    "lasso limit, p = 200": Case("path(linear(200))"),
    "lasso limit, t(5) noise, n to 1e6": Case(
        "path(linear(noise=scipy.stats.t(5)), n=(1e4, 1e5, 1e6))"
    ),
    "check_limit, 1,000 entries": Case("limit_of_means(1000)"),
}
#: The other public calls and commands, at usual and tenfold sizes.
OTHERS = {
    "lasso limit, 128 atoms, p = 5": Case("path(linear(atoms=128))"),
    "lasso limit, 1,280 atoms, p = 5": Case("path(linear(atoms=1280))"),
    "lasso limit, 128 atoms, p = 50": Case("path(linear(50, atoms=128))"),
    "lasso limit, normal columns, p = 5": Case("path(linear())"),
    "lasso limit, normal columns, p = 50": Case("path(linear(50))"),
    "lasso limit, t(5) noise, n to 1e5": Case("path(linear(noise=scipy.stats.t(5)))"),
    "lasso limit, table of 5,000 × 10": Case("path(table(5000))"),
    "lasso limit, table of 50,000 × 10": Case("path(table(50_000))"),
    "elastic net limit, 128 atoms": Case("path(linear(atoms=128), penalty=ElasticNet())"),
    "bridge ½ limit, 128 atoms": Case("path(linear(atoms=128), penalty=Bridge(0.5))"),
    "L0 limit, 128 atoms": Case("path(linear(atoms=128), penalty=L0())"),
    "L1 logistic limit, 128 atoms": Case("path(glm(atoms=128), loss=Logistic())"),
    "L1 logistic limit, 1,280 atoms": Case("path(glm(atoms=1280), loss=Logistic())"),
    "L1 LAD limit, band": Case("path(linear(3, atoms=16), loss=Absolute())"),
    "L1 LAD limit, normal columns": Case("path(linear(3), loss=Absolute())"),
    "lasso law, p = 5": Case("path(linear(atoms=128), 'check_path_law')"),
    "lasso law, p = 50": Case("path(linear(50, atoms=128), 'check_path_law')"),
    "lasso rate": Case("path(linear(atoms=128), 'check_path_rate')"),
    "lasso consistency": Case("path(linear(atoms=128), 'check_path_consistency')"),
    "lasso remainder": Case("path(linear(atoms=128), 'check_path_remainder', rate=0.5)"),
    "lasso regularity": Case("path(linear(atoms=128), 'check_path_regularity')"),
    "lasso continuity": Case("path(linear(atoms=128), 'check_path_continuity')"),
    "lasso probability": Case(
        "path(linear(atoms=128), 'check_path_probability', t=[0],"
        " event=lambda u: u[:, 0, 0] > 0, probability=0.5)"
    ),
    "on rows: Huber law": Case("path(linear(3), 'check_path_law', Huber())"),
    "on rows: Huber rate": Case("path(linear(3), 'check_path_rate', Huber())"),
    "on rows: logistic rate": Case("path(glm(3), 'check_path_rate', Logistic())"),
    "on rows: Huber consistency": Case("path(linear(3), 'check_path_consistency', Huber())"),
    "on rows: Huber continuity": Case("path(linear(3), 'check_path_continuity', Huber())"),
    "limit_law, p = 5": Case("path(linear(), 'limit_law')"),
    "limit_law, p = 50": Case("path(linear(50), 'limit_law')"),
    "10,000 limit paths": Case("limit_draws(10_000)"),
    "100,000 limit paths": Case("limit_draws(100_000)"),
    "fit_path, own loss, n = 10,000": Case("fit(own_loss(), 10_000)"),
    "fit_path, own loss, n = 100,000": Case("fit(own_loss(), 100_000)"),
    "audit, own loss, p = 3": Case("audit(linear(3), own_loss())"),
    "check_consistency of a mean": Case("rootn.check_consistency(np.mean, normal, 0)"),
    "check_rate of a mean": Case("rootn.check_rate(np.mean, normal, 0)"),
    "check_limit of a mean": Case("rootn.check_limit(np.mean, normal, 0, limit=scipy.stats.norm)"),
    "check_coverage of a mean": Case("rootn.check_coverage(mean_interval, normal, 0)"),
    "check_size of a z-test": Case("rootn.check_size(z_test, normal)"),
    "check_standard_error of a mean": Case(
        "rootn.check_standard_error(np.mean, standard_error, normal, 0)"
    ),
    "check_estimator of a mean": Case("rootn.check_estimator(estimate, normal, 0)"),
    "check_bootstrap of a mean": Case("rootn.check_bootstrap(np.mean, normal, 0)"),
    "simulate, 2,000 replications": Case("study(2_000)"),
    "simulate, 20,000 replications": Case("study(20_000)"),
    "pytest without the plugin": Case("$ pytest -p no:rootn test_plain.py"),
    "pytest with no claims": Case("$ pytest test_plain.py"),
    "rootn --help": Case("$ rootn --help"),
    "rootn verify, Theorem 2": Case("$ rootn verify -k theorem_2"),
    "rootn report": Case(
        "$ rootn report rootn-report/report.json", before="$ rootn verify -k theorem_2"
    ),
    "rootn solver, a right one": Case("$ rootn solver workloads:lasso"),
    "rootn solver, a wrong one": Case("$ rootn solver workloads:doubled"),
    "rootn replay": Case(
        "$ rootn replay rootn-failures/*.json", before="$ rootn solver workloads:doubled"
    ),
    "rootn audit, own loss, p = 3": Case(
        "$ rootn audit --beta 1 0 -2 --loss workloads:log_cosh --penalty l1"
    ),
    "rootn audit, 10,000 rows": audit_of_file(10_000),
    "rootn audit, 100,000 rows": audit_of_file(100_000),
}
RATIOS = "time to a right verdict"


class Usage(NamedTuple):
    code: int
    output: str
    wall: float
    processor: float
    megabytes: float  # of the largest process


def measured(run, folder, **environment):
    """What an expression or a command takes, in a process of its own."""
    arguments = f"-m {run[2:]}" if run[0] == "$" else f"-c {shlex.quote(PROGRAM.format(run))}"
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            f"{shlex.quote(sys.executable)} {arguments}",
            shell=True,
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(HERE)} | environment,
            stdout=output,
            stderr=errors,
        )
        _, status, used = os.wait4(process.pid, 0)
        wall, code = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if code not in (EXITS if run[0] == "$" else [0]):
            raise RuntimeError(f"{run} exited with {code}:\n{output.read()}{errors.read()}")
        return Usage(
            code, output.read(), wall, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
        )


def row(name, case):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_plain.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n")
        if case.before:
            measured(case.before, folder)
        usage = measured(case.run, folder, **({"NUMBA_CACHE_DIR": folder} if case.cold else {}))
    if case.run[0] != "$":
        call = usage.output.splitlines()[-1]
    elif case.run.split()[2] in ("audit", "solver", "verify", "replay"):
        call = f"{EXITS[usage.code]} | "
    else:
        call = " | "
    return f"| {name} | {call} | {usage.processor:.2f} | {usage.megabytes:.0f} |"


def keep_to_one_core():
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", LOKY_MAX_CPU_COUNT="1")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, random.sample(sorted(os.sched_getaffinity(0)), 1))


if __name__ == "__main__":
    keep_to_one_core()
    cases, chosen = LONGEST | OTHERS, sys.argv[1:] or [*LONGEST, RATIOS]
    names = [name for name in (*cases, RATIOS) if any(words in name for words in chosen)]
    if not names:
        sys.exit("No case has those words. The cases are:\n" + "\n".join((*cases, RATIOS)))
    if names != [RATIOS]:
        print("| Wait | Verdict | The call, s | The process, s | Peak memory, MB |")
        print("|---|---|---|---|---|", flush=True)
    for name in names:
        if name == RATIOS:
            print(flush=True)
            subprocess.run([sys.executable, HERE / "verdicts.py"], check=True)
        else:
            print(row(name, cases[name]), flush=True)
