"""Which columns and rows of a sheet go into the regression."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from rootn.cli.table.cells import Sheet, folded, is_missing, listed
from rootn.cli.table.numbers import refuse_text
from rootn.errors import InvalidArgument
from rootn.reports.tally import counted

MAX_PREDICTORS = 500


def chosen(sheet: Sheet, response: str, columns: Sequence[str], ignore: Sequence[str]) -> Sheet:
    """The response, and then the columns of X. A column with no name goes by its place, as 1."""
    labels = [name or str(place) for place, name in enumerate(sheet.names, 1)]
    y = _place("--response", response, labels)
    present = [j for j, name in enumerate(sheet.names) if name or any(sheet.columns[j])]
    wanted = [_place("--columns", name, labels) for name in columns]
    ignored = {_place("--ignore", name, labels) for name in ignore}
    if y in wanted:
        raise InvalidArgument("--columns", f"has the response, {response!r}", "Leave it out")
    xs = [j for j in wanted or present if j != y and j not in ignored]
    if not xs:
        raise InvalidArgument(sheet.file, "has no column left for x", "Keep at least one")
    if len(xs) > MAX_PREDICTORS:
        remedy = f"Choose at most {MAX_PREDICTORS} with --columns"
        raise InvalidArgument(sheet.file, f"has {len(xs):,} columns for x", remedy)
    if unnamed := [labels[j] for j in xs if not (wanted or sheet.names[j])]:
        problem = f"has no name for column {listed(unnamed)}, which may hold row numbers"
        raise InvalidArgument(sheet.file, problem, f"Name it, or pass --ignore {' '.join(unnamed)}")
    names = [labels[j] for j in (y, *xs)]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InvalidArgument(f"Column {twice!r}", "comes twice", "Give each its own name")
    others = [repr(labels[j]) for j in present if j != y and j not in xs]
    return replace(
        sheet,
        names=tuple(names),
        columns=tuple(sheet.columns[j] for j in (y, *xs)),
        notes=sheet.notes + (f"Columns left out: {listed(others, 20)}.",) * bool(others),
    )


def _place(option: str, name: str, labels: Sequence[str]) -> int:
    """Letter case counts only where it tells two columns apart."""
    exact = [j for j, label in enumerate(labels) if label == name]
    places = exact or [j for j, label in enumerate(labels) if folded(label) == folded(name)]
    if not places:
        remedy = f"Name one of {listed(map(repr, labels), 20)}"
        raise InvalidArgument(option, f"has {name!r}, which is not in the header", remedy)
    if len(places) > 1:
        problem = f"has {name!r}, which fits columns {listed(j + 1 for j in places)}"
        raise InvalidArgument(option, problem, "Give each its own name")
    return places[0]


def complete(sheet: Sheet, drop: bool) -> Sheet:
    """The sheet with no missing cell: rows that have one are refused, or with `drop` left out."""
    gaps = {
        name: rows
        for name, column in zip(sheet.names, sheet.columns, strict=True)
        if (rows := list(compress(sheet.rows, map(is_missing, column))))
    }
    if not gaps:
        return sheet
    refuse_text(sheet)  # first, or the gaps in a column of remarks would cost their rows
    if empty := [repr(name) for name, rows in gaps.items() if len(rows) == len(sheet.rows)]:
        remedy = "Fill it in; a column of x can also be left out with --ignore"
        raise InvalidArgument(sheet.file, f"has no values in column {listed(empty)}", remedy)
    where = listed(f"column {name!r} (row {listed(rows, 3)})" for name, rows in gaps.items())
    lost = set().union(*gaps.values())
    if not drop:
        remedy = f"Fill them in, or pass --drop-incomplete to leave out {counted(len(lost), 'row')}"
        raise InvalidArgument(sheet.file, f"has missing cells in {where}", remedy)
    kept = [row not in lost for row in sheet.rows]
    return replace(
        sheet,
        columns=tuple(list(compress(column, kept)) for column in sheet.columns),
        rows=list(compress(sheet.rows, kept)),
        notes=(*sheet.notes, f"{counted(len(lost), 'row')} left out for missing cells in {where}."),
    )
