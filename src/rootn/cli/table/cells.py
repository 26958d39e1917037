"""A file as named columns of text."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import StringIO
from itertools import islice
from pathlib import Path
from statistics import mode
from unicodedata import normalize

import chardet
import pandas as pd

from rootn.arguments import shown
from rootn.designs.tables import MAX_ROWS
from rootn.errors import InvalidArgument
from rootn.reports.tally import counted
from rootn.text import listed

MAX_COLUMNS, MAX_MEGABYTES, _HEADER_WITHIN = 2_000, 250, 100
Row = tuple[str, ...]
is_number = re.compile(r"\W*\d[\d\WeE]*").fullmatch  # in any notation


@dataclass
class Table:
    """`frame` is indexed as a spreadsheet numbers its rows. `notes` says what was interpreted."""

    file: str
    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)
    #: What named the response.
    option: str = "--response"

    def error(self, problem: str, remedy: str) -> InvalidArgument:
        return InvalidArgument(self.file, problem, remedy)


def folded(name: str) -> str:
    return " ".join(normalize("NFKC", name).casefold().split())


def read(path: Path, response: str, encoding: str | None, option: str = "--response") -> Table:
    """The cells under the header, which is the row that has `response` beside other names."""
    table = Table(repr(str(path)), option=option)
    text = _decode(table, path, encoding)
    top, separator, quote = _layout(table, text, response)
    rows = dict(islice(_rows(text, separator, quote), top + MAX_ROWS + 1))
    above = {number: rows.pop(number) for number in range(top) if number in rows}
    width = _filled(rows[top])
    quoted = quote in text  # Two stray quotes make one cell of the rows between them.
    for number, row in rows.items():
        if quoted and "\n" in (joined := separator.join(row)):
            lines = (line.split(separator) for line in joined.split("\n"))
            if sum(len(line) >= width and any(map(is_number, line)) for line in lines) > 1:
                problem = f"has a quote in row {number} that takes in later rows, {shown(row)}"
                raise table.error(problem, "Close that quote, or remove it")
        rows[number] = tuple(map(str.strip, row))
    names = rows.pop(top)
    if len(names) > MAX_COLUMNS:
        raise table.error(f"has {len(names):,} columns", f"Keep up to {MAX_COLUMNS:,}")
    if len(rows) > MAX_ROWS:
        raise table.error(f"has over {MAX_ROWS:,} rows", "Pass a sample of them")
    if not rows:
        raise table.error("has no rows under its header", "Save the table again")
    uneven = {number: row for number, row in rows.items() if len(row) != len(names)}
    # Where the last column has gaps, a spare separator may as well lie inside a cell.
    gaps = uneven and any(row[width - 1 : width] == ("",) for row in rows.values())
    most = max(len(names), mode(map(len, rows.values()))) if gaps else MAX_COLUMNS
    for number, row in uneven.items():
        if not width <= len(row) <= most or any(row[len(names) :]):
            problem = f"has {counted(len(row), 'cell')} in row {number}, {shown(row)}, not {width}"
            raise table.error(problem, "Mend that row, and quote any cell that holds the separator")
        rows[number] = (row + ("",) * len(names))[: len(names)]
    table.frame = pd.DataFrame(list(rows.values()), list(rows), names, dtype=object)
    _refuse_lost_rows(table, above | ({top: names} if is_number(response) else {}), top)
    if top > 1:
        table.notes.append(f"The header is row {top}, and what is above it was not read.")
    if is_number(response):
        table.notes.append(f"Row {top} was read as names, and not as data.")
    return table


def _refuse_lost_rows(table: Table, unread: dict[int, Row], top: int) -> None:
    """Stop at a title or a header with numbers, if most of its cells are like those below."""
    forms = [set(map(_form, cells)) for cells in table.frame.head(1000).to_numpy().T]
    for number, row in unread.items():
        alike = [cell for cell, seen in zip(row, forms, strict=False) if _form(cell) in seen]
        if 2 * len(alike) > len(forms) and sum(bool(is_number(cell)) for cell in alike) > 1:
            place = "as its header" if number == top else f"above the header in row {top}"
            problem = f"has row {number}, {shown(row)}, which looks like data, {place}"
            raise table.error(problem, "Start the table with one row of names that are not numbers")


def _form(cell: str) -> str:
    """What the cells of a column share: 0.25 is like -3.125, but 2020 is not like 17."""
    if not is_number(cell):
        return "text" if cell.strip() else ""
    return "fraction" if re.search(r"[.,eE]", cell) else re.sub(r"\d", "0", cell.strip(" +-"))


def _decode(table: Table, path: Path, encoding: str | None) -> str:
    if not path.is_file():
        raise InvalidArgument("--data", f"is {table.file}, which is not a file", "Check the path")
    if (size := path.stat().st_size) > MAX_MEGABYTES * 1e6:
        remedy = f"Pass at most {MAX_MEGABYTES} MB: keep the columns you need, or sample the rows"
        raise table.error(f"has {size / 1e6:,.0f} MB", remedy)
    if not size:
        raise table.error("is empty", "Save the table again")
    remedy = "Save it as CSV in UTF-8, or pass its --encoding"
    try:
        encoding = encoding or chardet.detect(path.read_bytes(), max_bytes=size)["encoding"]
        text = path.read_text(encoding or "utf-8")
    except (UnicodeError, LookupError, OSError) as error:
        raise table.error(f"cannot be read as text ({error})", remedy) from None
    if "\0" in text:
        raise table.error("is not delimited text: it may be a workbook", remedy)
    return text.removeprefix("\ufeff")


def _rows(text: str, separator: str, quote: str) -> Iterator[tuple[int, Row]]:
    """Each row that is not blank. `pd.read_csv` would pad a short one in silence."""
    csv.field_size_limit(MAX_MEGABYTES * 10**6)
    rows = csv.reader(StringIO(text), delimiter=separator, quotechar=quote, skipinitialspace=True)
    for number, row in enumerate(rows, 1):
        if "".join(row).strip():
            yield number, tuple(row)  # the garbage collector soon stops visiting a tuple of text


def _layout(table: Table, text: str, response: str) -> tuple[int, str, str]:
    """The header's row, the separator and the quote with which most rows fit under the header."""
    head = "\n".join(text.split("\n", 2 * _HEADER_WITHIN)[: 2 * _HEADER_WITHIN])
    declared = re.findall(r"""^"?sep=([^"'\s])""", head)  # Excel's first line
    fitting = {}
    seen: list[Row] = []
    quote = "'" if '"' not in text and re.search(r"(?m)(^|[\t;,|])'.*'($|[\t;,|])", head) else '"'
    for separator in declared or "\t;,|: ":
        rows = dict(_rows(head, separator, quote))
        if top := _header(rows, folded(response)):
            widths = range(_filled(rows[top]), len(rows[top]) + 2)
            fitting[top, separator, quote] = sum(len(rows[i]) in widths for i in rows if i > top)
        elif separator not in ": ":
            seen += rows.values()
    if fitting:
        return max(fitting, key=fitting.__getitem__)
    if _filled(names := max(seen, key=_filled, default=())) < 2:
        remedy = "Pass a response and at least one other column, with one separator throughout"
        raise table.error(f"was read as one column, starting {shown(names)}", remedy)
    problem = f"is {response!r}, but {table.file} has {listed(map(shown, names), 20)}"
    remedy = "Name one of these; add a header if they are data, or pass --encoding if garbled"
    raise InvalidArgument(table.option, problem, remedy)


def _header(rows: dict[int, Row], response: str) -> int:
    """The last row to name the response before its numbers start: a title may name it too."""
    top = place = 0
    for number, row in rows.items():
        if number > _HEADER_WITHIN or (top and is_number("".join(row[place : place + 1]))):
            break
        if response in (names := list(map(folded, row))) and sum(map(bool, names)) > 1:
            top, place = number, names.index(response)
    return top


def _filled(row: Row) -> int:
    """How many cells there are, but for empty ones at the end."""
    return max((place for place, cell in enumerate(row, 1) if cell.strip()), default=0)
