"""Plant each fault of faults.toml in turn, and see whether the quick profile notices.

python benchmarks/faults.py [WORDS ...] [--seed 0]
"""

import argparse
import multiprocessing
import os
import signal
import sys
import time
import tomllib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import redirect_stdout
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import NamedTuple

import numba
import pytest

from rootn.estimators._numba import kernel as compiling

ROOT = Path(__file__).resolve().parents[1]
SOURCES = (
    "estimators/contrasts.py",
    "estimators/losses.py",
    "estimators/penalties/*.py",
    "src/rootn/designs/**/*.py",
    "src/rootn/limits/**/*.py",
)
#: The files of claims/foundations to try first. All the rest follow, so this only saves time.
LIKELY = {
    "losses": ("losses", "limits", "samplers"),
    "penalties": ("penalties", "limits"),
    "noise": ("noise", "samplers"),
    "samplers": ("samplers", "limits"),
    "limits": ("limits", "penalties", "samplers"),
}
#: Of processor time. A fault that makes the claims hang counts as a crash.
MOST_SECONDS = 600


class Fault(NamedTuple):
    area: str
    name: str
    old: str
    new: str

    def planted(self):
        """The file that it belongs in, and that file's text with it."""
        texts = {path: path.read_text("utf-8") for glob in SOURCES for path in ROOT.glob(glob)}
        places = [path for path, text in texts.items() for _ in range(text.count(self.old))]
        if len(places) != 1:
            raise LookupError(f"{self.name}: {self.old!r} is in {len(places)} places, not one")
        return places[0], texts[places[0]].replace(self.old, self.new)


def faults():
    areas = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return [Fault(area, name, **edit) for area in areas for name, edit in areas[area].items()]


class Kernels:
    """Stands in for `kernel`, so that kernels outlive the modules that declared them.

    Those of the `faulty` file are compiled afresh, and kept out of the cache on disk.
    """

    def __init__(self):
        self.kernel, self.compiled, self.faulty = compiling.kernel, {}, None

    def __call__(self, signature, allocates=False, **options):
        def compiled(function):
            path = Path(function.__code__.co_filename).resolve()
            if path == self.faulty:
                return numba.njit(signature, error_model="numpy", **options)(function)
            if (key := (path, function.__qualname__)) not in self.compiled:
                self.compiled[key] = self.kernel(signature, allocates, **options)(function)
            return self.compiled[key]

        return compiled


def plant(fault):
    """Make this process import the faulty text. No file changes."""
    path, text = fault.planted()
    get_code = SourceFileLoader.get_code

    def faulty_code(loader, name):
        if Path(loader.path).resolve() == path:
            return compile(text, loader.path, "exec")
        return get_code(loader, name)

    SourceFileLoader.get_code, compiling.kernel.faulty = faulty_code, path


class Watcher:
    """A pytest plugin that keeps the first failure, and spares the run its report."""

    outcome = "survived", ""

    def pytest_sessionstart(self, session):
        session.config.pluginmanager.unregister(name="rootn-recorder")

    def pytest_exception_interact(self, node, call):
        if self.outcome[0] == "survived":
            judged = call.excinfo.errisinstance(pytest.fail.Exception)
            self.outcome = "verdict" if judged else "crash", node.nodeid


def run(claims, seed):
    """How the first of the claims to notice did so, and which it was."""
    # To rewrite assertions, pytest would read the source for itself.
    options = ["-x", "--assert=plain", "--tb=no", "-p", "no:cacheprovider"]
    options += ["--rootn-profile=quick", f"--rootn-seed={seed}"]
    watcher = Watcher()
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        status = pytest.main([*claims, *options], [watcher])
    if status and watcher.outcome[0] == "survived":
        raise RuntimeError(f"pytest stopped with {status!r}")
    return watcher.outcome


def foundations(names):
    return [f"claims/foundations/test_{name}.py" for name in names]


def run_afresh(stages, seed, fault):
    """Import rootn again with the fault, and run each stage of claims until one notices."""
    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
    for name in [name for name in sys.modules if name.split(".")[0] in ("rootn", "claims")]:
        if not name.startswith(compiling.__package__):
            del sys.modules[name]
    if fault:
        plant(fault)
    for claims in stages:
        if (outcome := run(claims, seed))[0] != "survived":
            break
    return *outcome, time.process_time()


def run_apart(stages, seed, fault=None):
    """`run_afresh` in a fork, which inherits every library and kernel that has been loaded."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(run_afresh, stages, seed, fault).result()
        except BrokenProcessPool:
            return "crash", "", float("nan")


def require_passing(how, claim, *_):
    if how != "survived":
        sys.exit(f"{claim} does not pass without a fault, so no figure would mean anything")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="plant only the faults with one in their name")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    chosen = [f for f in faults() if any(w in f"{f.area} {f.name}" for w in args.words or [""])]
    if not chosen:
        parser.error(f"no fault is named by {args.words}")
    for fault in chosen:
        fault.planted()

    os.chdir(ROOT)
    compiling.kernel = Kernels()
    require_passing(*run(foundations(LIKELY), args.seed))
    print("| Area | Fault | Caught by | Claim | Processor time, s |\n|---|---|---|---|---|")
    counts, catchers = Counter(), set()
    for fault in chosen:
        likely = foundations(LIKELY[fault.area])
        stages = [[path] for path in likely] + [["claims", *(f"--ignore={p}" for p in likely)]]
        how, claim, seconds = run_apart(stages, args.seed, fault)
        counts[how] += 1
        catchers.add(claim)
        print(f"| {fault.area} | {fault.name} | {how} | {claim} | {seconds:.1f} |", flush=True)

    # A claim that failed for having been forked or imported again would seem to catch every fault.
    require_passing(*run_apart([sorted(catchers - {""}) or foundations(LIKELY)], args.seed))
    print(
        f"\nOf {len(chosen)} faults, {counts['verdict']} were caught by a verdict and "
        f"{counts['crash']} by a crash, and {counts['survived']} survived."
    )
    sys.exit(counts["survived"] > 0)


if __name__ == "__main__":
    main()
