"""Records as strict, versioned JSON that round-trips exactly."""

import json
import math
import operator
import reprlib
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, get_origin

import cattrs
from cattrs.cols import homogenous_tuple_structure_factory
from cattrs.v import format_exception

from rootn.errors import InvalidArgument
from rootn.evidence import ClaimResult, Evidence, Run, Verdict
from rootn.reports.files import replace_files

VERSION = 1
AnyRecord: TypeAlias = Run | ClaimResult | Evidence
Record = TypeVar("Record", bound=AnyRecord)
_KINDS: tuple[type[AnyRecord], ...] = (Run, ClaimResult, Evidence)

# JSON has no such numbers. Python's float() and JavaScript's Number() both read these strings.
_NOT_FINITE = ("Infinity", "-Infinity", "NaN")
_WRITE_AGAIN = "Pass what rootn wrote, unchanged, or write it again"


def kind_of(record: AnyRecord) -> type[AnyRecord]:
    """What `record` is saved as. An audit, for one, is saved as plain evidence."""
    for kind in _KINDS:
        if isinstance(record, kind):
            return kind
    remedy = "Pass a Run, a ClaimResult or an Evidence"
    raise InvalidArgument("record", f"is {reprlib.repr(record)}", remedy)


def dumps(record: AnyRecord) -> str:
    """`record` as one line of ASCII JSON."""
    kind = kind_of(record)
    document = {
        "format": "rootn",
        "version": VERSION,
        "kind": kind.__name__,
        "record": _converter.unstructure(record, kind),
    }
    return json.dumps(document, allow_nan=False, separators=(",", ":"))


def loads(text: str, kind: type[Record]) -> Record:
    """The record of type `kind` that `dumps` turned into `text`."""
    return _parse(text.removeprefix("\ufeff"), [kind], "text")


def save(record: AnyRecord, path: str | PathLike[str]) -> None:
    """Write `record` to `path`, in full or not at all."""
    file = Path(path)
    replace_files(file.parent, {file.name: dumps(record)})


def load(path: str | PathLike[str], kind: type[Record]) -> Record:
    """The record of type `kind` saved at `path`."""
    return _load(path, [kind])


def load_any(path: str | PathLike[str]) -> AnyRecord:
    """The record saved at `path`, whatever its kind."""
    return _load(path, _KINDS)


def _load(path: str | PathLike[str], kinds: Sequence[type[Record]]) -> Record:
    name = f"path {str(path)!r}"
    try:
        # Given bytes, the JSON parser finds the encoding and skips a byte-order mark.
        content = Path(path).read_bytes()
    except OSError as error:
        raise InvalidArgument(
            name, f"cannot be read ({error.strerror})", "Pass a JSON file that rootn wrote"
        ) from None
    return _parse(content, kinds, name)


def _parse(content: str | bytes, kinds: Sequence[type[Record]], name: str) -> Record:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InvalidArgument(name, f"is damaged or not JSON ({error})", _WRITE_AGAIN) from None
    match document:
        case {"format": "rootn", "version": int(version)} if version > VERSION:
            problem = f"has format version {version}, and this rootn reads up to {VERSION}"
            raise InvalidArgument(name, problem, "Upgrade rootn")
        case {"format": "rootn", "version": 1, "kind": str(found), "record": dict(fields)}:
            named = {kind.__name__: kind for kind in kinds}
            if found not in named:
                problem = f"holds a record of kind {reprlib.repr(found)}"
                remedy = f"Pass one of kind {' or '.join(map(repr, named))}"
                raise InvalidArgument(name, problem, remedy)
            try:
                return _converter.structure(fields, named[found])
            except cattrs.BaseValidationError as error:
                first = cattrs.transform_error(error, "record", _fault)[0]
                raise InvalidArgument(name, f"is damaged ({first})", _WRITE_AGAIN) from None
    raise InvalidArgument(name, "is JSON, but not a rootn record", _WRITE_AGAIN)


def _fault(error: BaseException, expected: type | None) -> str:
    return str(error) if isinstance(error, TypeError) else format_exception(error, expected)


def _write_float(value: float) -> float | str:
    return float(value) if math.isfinite(value) else json.dumps(float(value))


def _read_float(value: Any, _: object) -> float:
    if type(value) in (float, int) or value in _NOT_FINITE:
        return float(value)
    raise TypeError(f"{reprlib.repr(value)} is not a number")


def _exactly(value: Any, kind: type) -> Any:
    """Refuse what cattrs would coerce: it reads "false" as True, and null as "None"."""
    if type(value) is not kind:
        raise TypeError(f"{reprlib.repr(value)} is not of type {kind.__name__}")
    return value


def _is_tuple(kind: Any) -> bool:
    return get_origin(kind) is tuple


def _tuple_reader(kind: Any) -> Callable[[Any, Any], Any]:
    """Read tuples from arrays only: any iterable would do for cattrs, even a string."""
    read = homogenous_tuple_structure_factory(kind, _converter)
    return lambda value, _: read(_exactly(value, list), kind)


_converter = cattrs.Converter(forbid_extra_keys=True)
_converter.register_unstructure_hook(float, _write_float)
_converter.register_unstructure_hook(int, operator.index)
_converter.register_unstructure_hook(bool, bool)
_converter.register_unstructure_hook(str, str)
_converter.register_structure_hook(float, _read_float)
_converter.register_structure_hook(int, _exactly)
_converter.register_structure_hook(bool, _exactly)
_converter.register_structure_hook(str, _exactly)
_converter.register_structure_hook(Verdict, lambda value, _: Verdict(value))
_converter.register_structure_hook_factory(_is_tuple, _tuple_reader)
# Evidence.parts names its own class in a string, which cattrs does not resolve.
_converter.register_unstructure_hook_func(lambda kind: kind == "Evidence", _converter.unstructure)
_converter.register_structure_hook_func(
    lambda kind: kind == "Evidence", lambda value, _: _converter.structure(value, Evidence)
)
