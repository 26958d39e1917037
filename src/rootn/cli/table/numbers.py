"""Cells as numbers, with one decimal mark for the whole table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rootn.arguments import Array
from rootn.cli.table.cells import Sheet, listed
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
        raise _unreadable(sheet, allowed)
    notation = fitting[0]
    if len(fitting) > 1 and (place := _first_with(".,", sheet)):
        text = sheet.columns[place[0]][place[1]]
        readings = " or ".join(f"{each.value(text):.15g}" for each in fitting)
        problem = f"has {sheet.cell(*place)}, which may be {readings}"
        raise InvalidArgument(sheet.file, problem, "Pass --decimal point or --decimal comma")
    values = np.array([list(map(notation.value, column)) for column in sheet.columns]).T
    for i, j in np.argwhere(np.isinf(values))[:1]:
        raise InvalidArgument(sheet.file, f"has {sheet.cell(j, i)}, which overflows", "Rescale it")
    notes = []
    for j, i in filter(None, [_first_with(notation.group, sheet) or _first_with(",", sheet)]):
        reading = f"{sheet.cell(j, i)} is {values[i, j]:.15g}"
        notes.append(f"Numbers were read with a decimal {notation.name}: {reading}.")
    return values, tuple(notes)


def _first_with(marks: str, sheet: Sheet) -> _Place | None:
    find = re.compile(f"[{marks}]").search
    for j, column in enumerate(sheet.columns):
        if find("".join(column)):
            return j, next(i for i, text in enumerate(column) if find(text))
    return None


def _unreadable(sheet: Sheet, allowed: list[_Notation]) -> InvalidArgument:
    places = set(_POINT.misfits(sheet)).intersection(_COMMA.misfits(sheet))
    if not places:
        clashes = (
            f"{sheet.cell(*next(each.misfits(sheet)))} cannot have a decimal {each.name}"
            for each in allowed
        )
        problem = f"mixes notations: {', and '.join(clashes)}"
        return InvalidArgument(sheet.file, problem, "Use one decimal mark throughout")
    first = dict(sorted(places, reverse=True))
    counts = np.bincount([j for j, _ in places])
    found = (
        sheet.cell(j, first[j]) + f" (and {counts[j] - 1:,} more there)" * bool(counts[j] > 1)
        for j in sorted(first)
    )
    remedy = "Write plain numbers, with categories as columns of 0 and 1, or use --ignore"
    return InvalidArgument(sheet.file, f"has text in place of numbers: {listed(found)}", remedy)
