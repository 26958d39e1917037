"""One call of a solver, watched for misconduct. This runs in the child, so it imports little."""

import inspect
import reprlib
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from rootn.arguments import Array, shown
from rootn.checks.engine.clock import Stopwatch
from rootn.checks.solver.forms import REPRESENTATIONS, Forms, dense, represented
from rootn.errors import InvalidArgument

Solver: TypeAlias = Callable[..., Any]
_LONGEST_MESSAGE = 300
#: The optional inputs, and the value of each that changes nothing.
_NEUTRAL = {"sample_weight": 1.0, "offset": 0.0}
#: The functions of NumPy's global generator, some of which its type stubs leave out.
_GLOBAL: Any = np.random


@dataclass(frozen=True)
class Request:
    """A solver's arguments, and a seed for NumPy's global generator, in case it draws from it."""

    X: Array
    y: Array
    lambdas: Array
    weights: Array | None
    intercept: bool
    seed: int = 0
    offset: Array | None = None
    forms: Forms = ()


@dataclass(frozen=True)
class Answer:
    """The fits, with any intercept last, or else the kind of `misconduct` and its `detail`."""

    fits: Array | None
    seconds: float
    misconduct: str = ""
    detail: str = ""
    warnings: tuple[str, ...] = ()
    traceback: str = ""
    #: The seconds that it takes of the budget.
    cost: float = 0.0

    @property
    def raised(self) -> bool:
        return bool(self.traceback)


class _Misconduct(Exception):
    pass


def checked_solver(name: str, solver: Solver) -> Solver:
    remedy = "Pass a function of (X, y, lambdas), which may also take sample_weight and offset"
    if not callable(solver) or isinstance(solver, type):
        raise InvalidArgument(name, f"is {shown(solver)}", remedy)
    try:
        _signature(solver).bind(0, 0, 0, **dict.fromkeys(optional_inputs(solver), 0))
    except TypeError as error:
        raise InvalidArgument(name, f"cannot be called that way ({error})", remedy) from None
    return solver


def optional_inputs(solver: Solver) -> dict[str, inspect.Parameter]:
    """Those of `sample_weight` and `offset` that the solver's signature names."""
    parameters = _signature(solver).parameters
    return {name: parameters[name] for name in _NEUTRAL if name in parameters}


def takes_any_keyword(solver: Solver) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in _signature(solver).parameters.values())


def _signature(solver: Solver) -> inspect.Signature:
    try:
        return inspect.signature(solver)
    except ValueError:  # Compiled functions may have no signature.
        return inspect.signature(lambda X, y, lambdas: None)


def call(solver: Solver, request: Request, catch: type[BaseException] = Exception) -> Answer:
    """Whatever the solver does, the request and the global generator are left as they were."""
    originals, parameters = {"X": request.X, "y": request.y}, optional_inputs(solver)
    for name, array in zip(_NEUTRAL, (request.weights, request.offset), strict=True):
        if array is not None:
            originals[name] = array
        elif name in parameters and parameters[name].default is inspect.Parameter.empty:
            originals[name] = np.full(len(request.y), _NEUTRAL[name])
    given = {name: represented(array, request.forms) for name, array in originals.items()}
    originals["lambdas"], given["lambdas"] = request.lambdas, request.lambdas.copy()
    keywords = {name: given[name] for name in _NEUTRAL if name in given}
    if history := [form for form in request.forms if form not in REPRESENTATIONS]:
        solver = solver.having_been(*history)  # type: ignore[attr-defined]

    fits, misconduct, seconds, cost, trace = None, ("", ""), 0.0, 0.0, ""
    with (
        warnings.catch_warnings(record=True) as caught,
        np.errstate(),
        _seeded_globally(request.seed) as reseeded,
    ):
        warnings.simplefilter("always")
        try:
            stopwatch = Stopwatch()
            result = solver(given["X"], given["y"], given["lambdas"], **keywords)
            seconds, cost = stopwatch.read()
            for name, array in given.items():
                if not np.array_equal(dense(array), originals[name]):
                    raise _Misconduct("changes its inputs", f"it modified {name} in place")
            if reseeded():
                detail = "every simulation around it would repeat the same random numbers"
                raise _Misconduct("reseeds NumPy's global generator", detail)
            fits = _fits(result, request)
        except _Misconduct as found:
            misconduct = found.args
        except (catch, SystemExit) as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            detail = f"{_brief(error)} (in {last.name}, line {last.lineno})"
            misconduct, trace = (f"raises {type(error).__name__}", detail), traceback.format_exc()
    said = {w.category.__name__: _brief(w.message) for w in reversed(caught)}
    warned = tuple(f"{kind}: {message}" for kind, message in said.items())
    return Answer(fits, seconds, *misconduct, warned, trace, cost)


def _brief(message: object) -> str:
    return " ".join(str(message).split())[:_LONGEST_MESSAGE]


@contextmanager
def _seeded_globally(seed: int) -> Iterator[Callable[[], bool]]:
    """Swap the global generator for a seeded one, and tell reseeding it from drawing from it."""
    own, seeded = _GLOBAL.get_bit_generator(), np.random.MT19937(seed)
    before = _GLOBAL.get_state(legacy=False)
    _GLOBAL.set_bit_generator(seeded)

    def reseeded() -> bool:
        if _GLOBAL.get_bit_generator() is not seeded:
            return True
        # np.random.seed drops the seed sequence. A solver that puts the state back does no harm.
        return seeded.seed_seq is None and not np.array_equal(
            seeded.state["state"]["key"], np.random.MT19937(seed).state["state"]["key"]
        )

    try:
        yield reseeded
    finally:
        _GLOBAL.set_bit_generator(own)
        _GLOBAL.set_state(before)


def _fits(result: object, request: Request) -> Array:
    count, p = len(request.lambdas), request.X.shape[1]
    if not request.intercept:
        fits = _numbers(result, "coefficients", (count, p))
    elif isinstance(result, tuple | list) and len(result) == 2:
        coef = _numbers(result[0], "coefficients", (count, p))
        fits = np.column_stack([coef, _numbers(result[1], "intercepts", (count,))])
    else:
        detail = f"a {type(result).__name__}, where intercept=True needs (coef, intercept)"
        raise _Misconduct("returns a wrong shape", detail)
    if not (finite := np.isfinite(fits).all(axis=1)).all():
        what = "NaN" if np.isnan(fits).any() else "infinite values"
        raise _Misconduct(f"returns {what}", f"at λ = {request.lambdas[finite.argmin()]:.6g}")
    return fits


def _numbers(value: Any, name: str, shape: tuple[int, ...]) -> Array:
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.asarray(None)
    if array.dtype.kind not in "fiu":
        hint = ". If it fits an intercept, pass intercept=True" if isinstance(value, tuple) else ""
        detail = f"{reprlib.repr(value)} for the {name}, not real numbers of shape {shape}{hint}"
        raise _Misconduct("returns a wrong shape", _brief(detail))
    if array.shape != shape:
        hint = ": transpose them" if array.shape[::-1] == shape else ""
        detail = f"{name} of shape {array.shape}, not {shape}{hint}"
        raise _Misconduct("returns a wrong shape", detail)
    return array.astype(np.float64)
