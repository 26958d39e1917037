"""A user's table as X and y. Whatever could be misread is refused by name, or else noted."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rootn.arguments import Array
from rootn.cli.table import cells, numbers, regression, selection


@dataclass(frozen=True)
class DataTable:
    """`notes` says all that was left out or interpreted."""

    X: Array
    y: Array
    columns: tuple[str, ...]
    response: str
    notes: tuple[str, ...]


def read_table(
    path: Path,
    response: str,
    *,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    intercept: bool = False,
    drop_incomplete: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
) -> DataTable:
    """X has the named `columns`, or else all but the `response` and those to `ignore`."""
    sheet = cells.read(path, response, encoding)
    sheet = selection.chosen(sheet, response, columns, ignore)
    sheet = selection.complete(sheet, drop_incomplete)
    values, notes = numbers.parse(sheet, decimal)
    regression.require_usable(sheet, values, intercept)
    return DataTable(
        values[:, 1:], values[:, 0], sheet.names[1:], sheet.names[0], sheet.notes + notes
    )
