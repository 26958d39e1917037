"""A file as named columns of text. CleverCSV finds its encoding, separator and quotes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import clevercsv
from clevercsv.exceptions import Error, NoDetectionResult

from rootn.arguments import shown
from rootn.designs.build import MAX_ATOMS as MAX_ROWS
from rootn.errors import InvalidArgument
from rootn.reports.tally import counted

MAX_COLUMNS, MAX_MEGABYTES = 2_000, 250
#: How far down the header may be, and from how many characters the separator is found.
_HEADER_WITHIN, _SAMPLE = 100, 50_000
_MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", ".", "-", "–", "—", "?"))
_SAVE_AGAIN = "Save it as CSV in UTF-8, or pass its --encoding"


@dataclass(frozen=True)
class Sheet:
    """`rows` has the number that a spreadsheet shows beside each row. A name may be empty."""

    file: str
    names: tuple[str, ...]
    columns: tuple[Sequence[str], ...]
    rows: Sequence[int]
    notes: tuple[str, ...]

    def cell(self, column: int, index: int) -> str:
        text, name = shown(self.columns[column][index]), self.names[column]
        return f"{text} in row {self.rows[index]} of column {name!r}"


def is_missing(text: str) -> bool:
    return text.lower() in _MISSING


def folded(name: str) -> str:
    return " ".join(name.casefold().split())


def listed(items: Iterable[object], most: int = 8) -> str:
    """The first few, and how many more there are."""
    texts = list(map(str, items))
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" * (len(texts) > most))


def read(path: Path, response: str, encoding: str | None) -> Sheet:
    """The table under the first row that has `response` beside other names."""
    file = repr(str(path))
    if not path.is_file():
        raise InvalidArgument("--data", f"is {file}, which is not a file", "Check the path")
    if (size := path.stat().st_size / 1e6) > MAX_MEGABYTES:
        remedy = f"Pass at most {MAX_MEGABYTES} MB: keep the columns you need, or sample the rows"
        raise InvalidArgument(file, f"has {size:,.0f} MB", remedy)
    if not size:
        raise InvalidArgument(file, "is empty", "Save the table again")
    try:
        if (dialect := clevercsv.detect_dialect(path, _SAMPLE, encoding)) is None:
            raise NoDetectionResult
        dialect.quotechar = dialect.quotechar or '"'  # the first may lie beyond the sample
        return _sheet(file, clevercsv.stream_table(path, dialect, encoding), response)
    except (Error, NoDetectionResult, UnicodeError, LookupError, OSError) as error:
        problem = f"cannot be read as delimited text ({str(error) or 'no separator was found'})"
        raise InvalidArgument(file, problem, _SAVE_AGAIN) from None


def _sheet(file: str, lines: Iterator[list[str]], response: str) -> Sheet:
    numbered: Iterator[tuple[int, list[str]]] = enumerate(lines, 1)
    top, names = _header(file, numbered, response)
    # A title such as "Sales, by month" names the response too, but the header then follows it.
    for number, line in numbered:
        if "".join(line).strip():
            if len(line) > 1 and folded(response) in map(folded, line):
                top, names = number, tuple(name.strip() for name in line)
            else:
                numbered = chain([(number, line)], numbered)
            break
    named = max(place for place, name in enumerate(names, 1) if name)
    notes = [f"The header is row {top}, and what is above it was not read."] * (top > 1)
    rows: list[int] = []
    body, spanning = [], []
    for number, line in numbered:
        if not (text := "".join(line).strip()):
            continue
        if len(line) != len(names):
            if len(line) < named or "".join(line[len(names) :]).strip():
                problem = f"has {counted(len(line), 'cell')} in row {number}, {shown(line)}, "
                problem += f"under a header of {len(names)}"
                remedy = "Mend or remove that row, and quote any cell that holds the separator"
                raise InvalidArgument(file, problem, remedy)
            line = (line + [""] * len(names))[: len(names)]
        if len(rows) == MAX_ROWS:
            raise InvalidArgument(file, f"has over {MAX_ROWS:,} rows", "Pass a sample of them")
        if "\n" in text:
            spanning.append(number)
        rows.append(number)
        body.append(tuple(line))  # the garbage collector soon stops visiting a tuple of text
    if not rows:
        raise InvalidArgument(file, "has no rows under its header", "Save the table again")
    if spanning:
        notes.append(
            f"A quoted cell spans several lines in row {listed(spanning)}. "
            "If a quote was left open, the rows inside it were not read."
        )
    columns = tuple([row[place].strip() for row in body] for place in range(len(names)))
    return Sheet(file, names, columns, rows, tuple(notes))


def _header(
    file: str, numbered: Iterator[tuple[int, list[str]]], response: str
) -> tuple[int, tuple[str, ...]]:
    widest: list[str] = []
    for number, line in islice(numbered, _HEADER_WITHIN):
        if len(line) > MAX_COLUMNS:
            raise InvalidArgument(file, f"has {len(line):,} columns", f"Keep up to {MAX_COLUMNS:,}")
        names = [name.strip() for name in line if name.strip()]
        if len(names) > 1 and folded(response) in map(folded, names):
            return number, tuple(name.strip() for name in line)
        widest = max(widest, names, key=len)
    if not all(map(str.isprintable, map(folded, widest))):
        raise InvalidArgument(file, "is not delimited text: it may be a workbook", _SAVE_AGAIN)
    if len(widest) < 2:
        remedy = "Pass a response and at least one other column, with one separator throughout"
        raise InvalidArgument(file, f"was read as one column, starting {shown(widest)}", remedy)
    problem = f"is {response!r}, but {file} has {listed(map(shown, widest), 20)}"
    remedy = "Name one of these; add a header if they are data, or pass --encoding if garbled"
    raise InvalidArgument("--response", problem, remedy)
