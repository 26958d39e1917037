"""A solver in a child process, where hanging or crashing costs the run nothing."""

import os
import pickle
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import partial
from subprocess import DEVNULL, PIPE, Popen
from typing import Any, TypeVar

import cloudpickle

from rootn.arguments import number
from rootn.checks.solver.calls import Answer, Request, Solver, call, checked_solver
from rootn.errors import InvalidArgument

T = TypeVar("T")
TIMEOUT = 30.0
HANGS, KILLS = "hangs", "kills its process"
#: Seconds allowed for starting Python and importing the solver, and extra for its first call.
_TO_LOAD, _TO_WARM_UP = 120.0, 5.0
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
#: Kills the child's process group once it reads a byte, or once its parent's death ends its input.
#: It is a process of its own, because a solver that hangs in compiled code stops every thread.
_GUARD = "import os, sys; os.read(0, 1); getattr(os, 'killpg', os.kill)(int(sys.argv[1]), 9)"
_serving = False


class Child(AbstractContextManager["Child"]):
    """One process serves every call, until it is lost or closed. The next call starts another.

    With no `timeout` there is no child, and the solver runs in this process.
    """

    def __init__(self, solver: Solver, timeout: float | None, name: str = "solver") -> None:
        self.solver, self.name = checked_solver(name, solver), name
        self.timeout = None if timeout is None else number("timeout", timeout, high=1e6)
        self._guard: Any = None

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._guard is not None:
            self._guard.communicate(b".")
            self._guard = None
            self._thread.shutdown(cancel_futures=True)
            with suppress(OSError), self._process:  # A dead child's input cannot be flushed.
                self._process.wait()

    def submit(self, request: Request) -> Callable[[], Answer]:
        """Start a call, and give a function that waits for it. Wait in the order of starting."""
        if (timeout := self.timeout) is None:
            answer = call(self.solver, request)
            return lambda: answer
        grace = 0.0
        if self._guard is None:
            self._start()
            grace = timeout + _TO_WARM_UP  # The first call may compile.
        pending: Future[Answer] = self._thread.submit(self._exchange, request)

        def wait() -> Answer:
            try:
                return self._result(pending, timeout + grace)
            except TimeoutError:
                return Answer(
                    None,
                    timeout,
                    HANGS,
                    f"no answer within the timeout, {timeout:g} s",
                    cost=timeout,
                )
            except (EOFError, OSError, pickle.UnpicklingError):
                detail = f"the process died, with exit code {self._process.returncode}"
                return Answer(None, 0.0, KILLS, detail)

        return wait

    def _exchange(self, message: object) -> Any:
        self._process.stdin.write(pickle.dumps(message))
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def _result(self, pending: Future[T], seconds: float) -> T:
        try:
            return pending.result(seconds)
        except BaseException:  # After an interruption too, or later calls would queue behind it.
            self.close()
            raise

    def _start(self) -> None:
        if _serving:  # This is a child, importing a module that would start children without end.
            remedy = "Put that call under `if __name__ == '__main__':`"
            raise InvalidArgument(f"The {self.name}'s module", "checks it when imported", remedy)
        start = partial(Popen, stdin=PIPE, start_new_session=True)
        command = [sys.executable, "-c", _SERVE, *map(str, sys.path)]
        self._process: Any = start(command, stdout=PIPE, env=os.environ | _ONE_THREAD)
        self._thread = ThreadPoolExecutor(1)
        self._guard = start(
            [sys.executable, "-ISc", _GUARD, str(self._process.pid)], stderr=DEVNULL
        )
        try:
            loading = self._thread.submit(self._exchange, cloudpickle.dumps(self.solver))
            error = self._result(loading, _TO_LOAD)
        except Exception as raised:
            error = repr(raised)
        if error:
            self.close()
            remedy = "Define it in an importable module, or pass timeout=None to run it here"
            problem = f"cannot be sent to a child process ({error})"
            raise InvalidArgument(self.name, problem, remedy) if isinstance(error, str) else error


def serve() -> None:
    """The child's life. What the solver prints goes to standard error, clear of the answers."""
    global _serving
    _serving, requests, answers = True, os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    reply: object = None
    try:
        solver = pickle.loads(pickle.load(requests))
    except Exception as error:
        reply = error if isinstance(error, InvalidArgument) else repr(error)
    with suppress(EOFError, BrokenPipeError):
        while True:
            answers.write(pickle.dumps(reply))
            answers.flush()
            reply = call(solver, pickle.load(requests), catch=BaseException)
