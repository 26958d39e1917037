"""A solver in a child process, where hanging or crashing costs the run nothing."""

import contextlib
from collections.abc import Callable
from functools import cache
from typing import Any, Self

import cloudpickle
from joblib.externals import loky

from rootn.arguments import number
from rootn.checks.solver.calls import Answer, Request, Solver, call, checked_solver
from rootn.errors import InvalidArgument

TIMEOUT = 30.0
HANGS, KILLS = "hangs", "kills its process"
#: Seconds allowed for starting Python and importing the solver, and extra for its first call.
_TO_LOAD, _TO_WARM_UP = 120.0, 5.0
#: Seconds for the last call to reach the child's queue, before the child is killed.
_TO_HAND_OVER = 0.2
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Child:
    """One process serves every call, and is replaced if it is lost.

    With no `timeout` there is no child, and the solver runs in this process.
    """

    def __init__(self, solver: Solver, timeout: float | None, name: str = "solver") -> None:
        self.solver, self.name = checked_solver(name, solver), name
        self.timeout = None if timeout is None else number("timeout", timeout, high=1e6)
        self._pool: Any = None
        self._last: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._pool is not None:
            if self._last is not None:  # loky's thread raises if a kill overtakes a call.
                loky.wait([self._last], _TO_HAND_OVER)
            self._pool.shutdown(kill_workers=True)
            self._pool = self._last = None

    def submit(self, request: Request) -> Callable[[], Answer]:
        """Start a call, and give a function that waits for it. Wait in the order of starting."""
        if self.timeout is None:
            answer = call(self.solver, request)
            return lambda: answer
        timeout, grace = self.timeout, 0.0
        if self._pool is None:
            self._start()
            grace = timeout + _TO_WARM_UP  # The first call may compile.
        pending: Any = None
        with contextlib.suppress(loky.BrokenProcessPool):
            pending = self._last = self._pool.submit(_call, request)

        def wait() -> Answer:
            try:
                if pending is None:
                    raise loky.BrokenProcessPool("it died after its last answer")
                error = pending.exception(timeout + grace)
                if isinstance(error, loky.BrokenProcessPool):
                    raise error
                if error is not None:
                    return Answer(None, 0.0, f"raises {type(error).__name__}", str(error))
                found: Answer = pending.result()
                return found
            except loky.TimeoutError:
                lost = Answer(None, timeout, HANGS, f"no answer within the timeout, {timeout:g} s")
            except loky.BrokenProcessPool as broken:
                _, _, codes = str(broken).partition("exit codes of the workers are ")
                code = codes.partition("}")[0].strip("{") or "unknown"
                lost = Answer(None, 0.0, KILLS, f"the process died, with exit code {code}")
            self.close()
            return lost

        return wait

    def _start(self) -> None:
        if _PACKED:  # This is a child, importing a module that would start children without end.
            remedy = "Put that call under `if __name__ == '__main__':`"
            raise InvalidArgument(f"The {self.name}'s module", "checks it when imported", remedy)
        try:
            packed = cloudpickle.dumps(self.solver)
            self._pool = loky.ProcessPoolExecutor(
                1, initializer=_keep, initargs=(packed,), env=_ONE_THREAD
            )
            self._pool.submit(_load).result(_TO_LOAD)
        except Exception as error:
            self.close()
            remedy = "Define it in an importable module, or pass timeout=None to run it here"
            if isinstance(error, InvalidArgument):
                raise error from None
            problem = f"cannot be sent to a child process ({error!r})"
            raise InvalidArgument(self.name, problem, remedy) from None


_PACKED: list[bytes] = []


def _keep(packed: bytes) -> None:
    _PACKED.append(packed)


@cache
def _solver() -> Solver:
    solver: Solver = cloudpickle.loads(_PACKED[0])
    return solver


def _load() -> None:
    _solver()


def _call(request: Request) -> Answer:
    return call(_solver(), request)
