"""Cells as numbers, with one decimal mark for the whole table."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rootn.arguments import Array
from rootn.cli.table.cells import Sheet, is_missing, listed
from rootn.errors import InvalidArgument

_SPACES = " \u00a0\u202f\u2009'’"
_Place = tuple[int, int]


@dataclass(frozen=True)
class _Notation:
    """Besides spaces and apostrophes, `group` may stand between thousands."""

    name: str
    mark: str
    group: str

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        whole = rf"\d+|[1-9]\d{{0,2}}([{self.group}{_SPACES}])\d{{3}}(?:\1\d{{3}})*"
        digits = rf"(?:{whole})(?:[{self.mark}]\d*)?|[{self.mark}]\d+"
        return re.compile(rf"[-+−]?(?:{digits})(?:[eE][-+−]?\d+)?")

    @cached_property
    def _plain(self) -> dict[int, int | None]:
        return str.maketrans(self.mark + "−", ".-", self.group + _SPACES)

    def value(self, text: str) -> float:
        return float(text.translate(self._plain))

    def misfits(self, sheet: Sheet) -> Iterator[_Place]:
        fits = self.pattern.fullmatch
        for j, column in enumerate(sheet.columns):
            yield from ((j, i) for i, text in enumerate(column) if not fits(text))


_POINT, _COMMA = _Notation("point", ".", ","), _Notation("comma", ",", ".")


def parse(sheet: Sheet, decimal: str | None) -> tuple[Array, tuple[str, ...]]:
    """The sheet as a matrix, and a note if it was not written plainly."""
    allowed = [each for each in (_POINT, _COMMA) if decimal in (None, each.name)]
    fitting = [each for each in allowed if next(each.misfits(sheet), None) is None]
    if not fitting:
        refuse_text(sheet)
        clashes = (
            f"{sheet.cell(*next(each.misfits(sheet)))}, which has no decimal {each.name}"
            for each in allowed
        )
        remedy = "Use one decimal mark throughout" + ", and pass that as --decimal" * bool(decimal)
        raise InvalidArgument(sheet.file, f"has {', and '.join(clashes)}", remedy)
    notation = fitting[0]
    if len(fitting) > 1 and (place := _first_with(".,", sheet)):
        text = sheet.columns[place[0]][place[1]]
        readings = " or ".join(f"{each.value(text):.15g}" for each in fitting)
        problem = f"has {sheet.cell(*place)}, which may be {readings}"
        raise InvalidArgument(sheet.file, problem, "Pass --decimal point or --decimal comma")
    values = np.array([list(map(notation.value, column)) for column in sheet.columns]).T
    for i, j in np.argwhere(np.isinf(values))[:1]:
        raise InvalidArgument(sheet.file, f"has {sheet.cell(j, i)}, which overflows", "Rescale it")
    if not (place := _first_with(notation.group, sheet) or _first_with(",", sheet)):
        return values, ()
    reading = f"{sheet.cell(*place)} is {values.T[place]:.15g}"
    return values, (f"Numbers were read with a decimal {notation.name}: {reading}.",)


def _first_with(marks: str, sheet: Sheet) -> _Place | None:
    find = re.compile(f"[{marks}]").search
    for j, column in enumerate(sheet.columns):
        if find("".join(column)):
            return j, next(i for i, text in enumerate(column) if find(text))
    return None


def refuse_text(sheet: Sheet) -> None:
    """Name each column with a cell that is neither missing nor a number in any notation."""
    point, comma = _POINT.pattern.fullmatch, _COMMA.pattern.fullmatch
    found, names = [], []
    for j, column in enumerate(sheet.columns):
        if bad := [i for i, t in enumerate(column) if not (point(t) or comma(t) or is_missing(t))]:
            more = f" (and {len(bad) - 1:,} more there)" * (len(bad) > 1)
            found.append(sheet.cell(j, bad[0]) + more)
            names += [sheet.names[j]] * (j > 0)
    if found:
        remedy = "Write plain numbers, with categories as columns of 0 and 1"
        remedy += f", or pass --ignore {shlex.join(names)}" * bool(names)
        raise InvalidArgument(sheet.file, f"has text in place of numbers: {listed(found)}", remedy)
