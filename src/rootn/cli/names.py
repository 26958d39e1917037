"""Losses, penalties and noise as they are written on the command line."""

from collections.abc import Callable
from typing import Any

from scipy import stats

from rootn.checks.solver.names import load_solver, parse_loss, parse_penalty
from rootn.errors import InvalidArgument
from rootn.estimators import Loss, Penalty


def is_address(text: str) -> bool:
    """Whether this is MODULE:FUNCTION, as "huber:2" and "old.json" are not."""
    _, colon, name = text.rpartition(":")
    return bool(colon) and all(part.isidentifier() for part in name.split("."))


def function(option: str, address: str) -> Callable[..., Any]:
    try:
        return load_solver(address)
    except InvalidArgument as error:
        raise InvalidArgument(option, error.args[1], "Name a function as MODULE:FUNCTION") from None


def loss(text: str) -> Loss:
    return Loss.from_function(function("--loss", text)) if is_address(text) else parse_loss(text)


def penalty(text: str) -> Penalty:
    if is_address(text):
        return Penalty.from_function(function("--penalty", text))
    return parse_penalty(text)


def noise(text: str) -> Any:
    """The SciPy law that "t:5" or "norm:0,2" names."""
    name, _, parameters = text.partition(":")
    family = getattr(stats, name.lower(), None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        remedy = "Name a law of scipy.stats, such as norm, laplace or t:5"
        raise InvalidArgument("--noise", f"is {text!r}", remedy)
    try:
        return family(*(float(value) for value in parameters.split(",") if parameters))
    except (TypeError, ValueError):
        form = ",".join([*(family.shapes or "").replace(",", " ").split(), "loc", "scale"]).upper()
        remedy = f"Write {name}:{form} with numbers, where LOC and SCALE may be left out"
        raise InvalidArgument("--noise", f"is {text!r}", remedy) from None
