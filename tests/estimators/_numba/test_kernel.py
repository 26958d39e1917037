"""Kernels are declared in a new process here, since numba reads its settings on import."""

import os
import subprocess
import sys

import pytest

KERNELS = """
import numba, numpy as np
from rootn.estimators._numba.kernel import kernel, reads, writes
from rootn.estimators._numba.simd import WIDTH, load, store, total, transpose_square

@kernel(numba.float64(reads(1), numba.int64))
def _sum_at(x, place):
    return total(load(x, place))

@kernel(numba.void())
def never_called():
    object()  # It would not compile.

@kernel(numba.float64(reads(1), numba.int64))
def sum_at(x, place):
    return _sum_at(x, place)

assert sum_at(np.ones(16), 16 - WIDTH) == WIDTH
print(WIDTH, "loaded" if sum_at.dispatcher.stats.cache_hits else "compiled")
"""
OVERRUNS = """
@kernel(numba.void(writes(1), numba.int64))
def copy_to(x, place):
    store(x, place, load(x, 0))

@kernel(numba.void(writes(2), numba.int64, numba.int64))
def turn(X, source, target):
    transpose_square(X, source, WIDTH, X, target, WIDTH, WIDTH)

x, X, past = np.ones(16), np.ones((WIDTH, WIDTH)), 17 - WIDTH
loads = "sum_at(x, past)", "sum_at(x, -1)", "turn(X, 1, 0)"
for overrun in *loads, "copy_to(x, past)", "turn(X, 0, 1)":
    try:
        eval(overrun)
    except IndexError:
        continue
    raise AssertionError(overrun)
"""
#: A superuser can write anywhere, so writes are refused from within.
READ_ONLY = """
import errno, os, sys

def refuse(event, arguments):
    writing = event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if writing and str(arguments[0]).startswith(os.environ["NUMBA_CACHE_DIR"]):
        raise OSError(errno.EROFS, "Read-only file system")

sys.addaudithook(refuse)
import kernels
"""


@pytest.fixture
def run(tmp_path):
    def run(script="import kernels", kernels=KERNELS, **settings):
        (tmp_path / "kernels.py").write_text(kernels)
        usual = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "ROOTN_VECTOR_WIDTH": "4"}
        options = {"cwd": tmp_path, "env": os.environ | usual | settings, "text": True}
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    return run


def test_a_read_only_cache_is_read_and_serves_no_other_build(run):
    assert run() == "4 compiled\n"
    assert run(READ_ONLY) == "4 loaded\n"
    assert run(READ_ONLY, ROOTN_VECTOR_WIDTH="8").startswith("8 compiled\n")
    assert run(NUMBA_BOUNDSCHECK="1") == "4 compiled\n"


def test_a_cache_that_cannot_be_made_costs_one_warning(run, tmp_path):
    output = run(NUMBA_CACHE_DIR=str(tmp_path / "kernels.py/cache"))
    assert output.startswith("4 compiled\n")
    assert output.count("Set NUMBA_CACHE_DIR") == 1


def test_vectors_are_held_to_their_arrays_when_bounds_are_checked(run):
    assert run(kernels=KERNELS + OVERRUNS, NUMBA_BOUNDSCHECK="1") == "4 compiled\n"


def test_numba_keeps_the_users_settings(run):
    script = """
import numba

class Watched(type(numba.config)):
    def __setattr__(self, name, value):
        assert name != "CACHE_DIR"
        super().__setattr__(name, value)

numba.config.__class__ = Watched
import gc, kernels
assert gc.isenabled()
assert numba.njit(kernels.total) is kernels.total
"""
    assert run(script, NUMBA_DISABLE_JIT="1") == "4 compiled\n"
