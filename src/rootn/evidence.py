"""The records that checks return and reports are built from. They hold plain values only."""

import html
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from typing import Final, Literal

from rootn.errors import VerdictError
from rootn.text import printable

#: What stands for the verdict of a claim that raised an error, and so reached none.
CRASHED: Final = "crashed"
#: What stands for the example of a claim that takes none.
NO_EXAMPLE: Final = "its one model"
#: The title of an audit's table by column name.
COLUMNS: Final = "Coordinates"
#: An audit's conditions are keyed by the paper's labels, and shown in words.
CONDITION_NAMES: Final = {
    "assumption-3": "one separated minimum (Assumption 3)",
    "assumption-4": "convex contrast (Assumption 4)",
    "P-1": "independent observations (P-1)",
    "P-2": "non-singular Hessian (P-2)",
    "P-3": "finite score variance (P-3)",
    "P-4": "small remainder (P-4)",
    "vanishing-penalty": "vanishing penalty",
    "18": "growth of the penalty (18)",
    "19": "limit of the penalty (19)",
    "unique-minimum": "unique minimum of the limit",
}
Kind = Literal["result", "erratum", "counter-model"]


class Verdict(StrEnum):
    """What a check found, on its stated ladder and tolerance."""

    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"

    @classmethod
    def of_all(cls, verdicts: Sequence["Verdict"]) -> "Verdict":
        """The verdict on a conjunction. An empty one shows nothing."""
        if cls.FAILS in verdicts:
            return cls.FAILS
        return cls.HOLDS if set(verdicts) == {cls.HOLDS} else cls.UNDECIDED


@dataclass(frozen=True)
class Rung:
    """A statistic at one sample size: a central value and a band. Any of them may be infinite."""

    n: int
    replications: int
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Series:
    """One curve of a plot, with an optional band.

    Series that share a label share a style. Those that share a `group`, such as a coordinate,
    share a colour instead, and their labels tell them apart by their dashes.
    """

    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    role: Literal["observed", "claimed"] = "observed"
    mark: Literal["line", "points", "bars", "stems"] = "line"
    group: str = ""


@dataclass(frozen=True)
class Plot:
    """Curves on shared linear axes. `note` says how to read them."""

    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    note: str = ""
    #: What it shows, by which a report picks the figure that makes a claim's point.
    subject: Literal["", "paths", "coupling", "law", "gap"] = ""


@dataclass(frozen=True)
class Table:
    """Rows of text under a header. `note` says how to read them."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A verdict and all that stands behind it.

    `rungs` holds `statistic` along the ladder, and `band` says what their value and band are.
    `small_n` holds it at realistic sizes below the ladder, on which the verdict does not rest.
    `rounding` is the numerical error of a statistic that is no larger than that.
    `wrong_holds` and `wrong_fails` bound the chance of each wrong verdict; they are None where
    nothing is random. `detectable` is the smallest error that would have prevented `holds`.
    A check of several statements has one of `parts` for each. A condition of a theorem is
    `assumed` if nothing could test it, and `needed` unless the theorem can do without it.
    """

    check: str
    verdict: Verdict
    reason: str
    facts: dict[str, str] = field(default_factory=dict)
    statistic: str = ""
    band: str = ""
    rungs: tuple[Rung, ...] = ()
    tolerance: float | None = None
    wrong_holds: float | None = None
    wrong_fails: float | None = None
    detectable: str = ""
    notes: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()
    plots: tuple[Plot, ...] = ()
    parts: tuple["Evidence", ...] = ()
    seed: int | None = None
    assumed: bool = False
    needed: bool = True
    small_n: tuple[Rung, ...] = ()
    rounding: float | None = None

    def require(self) -> None:
        """Raise an AssertionError unless the verdict is `holds`."""
        __tracebackhide__ = True
        if self.verdict is not Verdict.HOLDS:
            raise VerdictError(str(self))

    def __bool__(self) -> bool:
        """Whether it holds, so that `assert evidence` cannot pass on a failure."""
        return self.verdict is Verdict.HOLDS

    def __str__(self) -> str:
        return printable("\n".join(self._lines()))

    def __repr__(self) -> str:
        return printable(f"<Evidence: {self.check} {self.verdict}: {self.reason}>")

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"

    def _lines(self) -> Iterator[str]:
        yield f"{self.verdict.upper()}  {self.check}"
        entries = [("reason", self.reason), *self.facts.items()]
        if self.rungs:
            cells = {
                "n": [f"{rung.n:.3g}" for rung in self.rungs],
                self.statistic: [f"{rung.value:.3g}" for rung in self.rungs],
                "replications": [str(rung.replications) for rung in self.rungs],
            }
            entries += [(name, "".join(f"{c:<10}" for c in row)) for name, row in cells.items()]
        if self.tolerance is not None:
            entries.append(("tolerance", f"{self.tolerance:.3g}"))
        if self.wrong_holds is not None and self.wrong_fails is not None and not self.parts:
            rates = f"wrong holds ≤ {self.wrong_holds:.2g}, wrong fails ≤ {self.wrong_fails:.2g}"
            entries.append(("error rates", rates))
        entries.append(("detects", self.detectable))
        entries += [("note", note) for note in self.notes]
        entries.append(("seed", "" if self.seed is None else str(self.seed)))
        yield from _aligned([entry for entry in entries if entry[1]])
        for table in self.tables:
            yield f"  {table.title}"
            yield from (f"  {line}" for line in _aligned([table.header, *table.rows]))
            yield from (f"    {line}" for line in textwrap.wrap(table.note, 96))
        for part in self.parts:
            yield from (f"  {line}" for line in part._lines())


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


@dataclass(frozen=True, kw_only=True)
class Case:
    """One example of a claim. `replay` is the shell command that runs it again, if it was wrong."""

    example: str
    pinned: bool
    evidence: Evidence
    replay: str = ""


@dataclass(frozen=True, kw_only=True)
class ClaimResult:
    """One claim over all its examples.

    `statement` is its docstring: paragraphs of plain text, with TeX between dollar signs.
    `about` names the statements that it tests. `problem` says why it did not pass, and is
    empty if it did. `traceback` is that of any error, and `replay` is the shell command that
    runs it again. `title` is its name in words, if its author gave one, and `source` is the
    citation of the statements that it is about.
    """

    id: str
    title: str = ""
    source: str = ""
    statement: str
    about: tuple[str, ...]
    kind: Kind
    expect: Verdict
    verdict: Verdict | Literal["crashed"]
    problem: str
    traceback: str = ""
    cases: tuple[Case, ...]
    replay: str
    seconds: float

    @property
    def passed(self) -> bool:
        return not self.problem


@dataclass(frozen=True)
class Statement:
    """One statement of a source, which claims refer to by `name`.

    `standing` is what its author expects, and a report shows it only if the claims bear it out.
    `summary` is one sentence, and `text` states it in full. A remark is shown `under` another
    statement. An erratum has the form as `printed` and as `corrected`, and names the statements
    that it `corrects`.
    """

    name: str
    summary: str
    standing: Literal["true", "false as printed", "misleading", "not testable"]
    _: KW_ONLY
    title: str = ""
    text: str = ""
    under: str = ""
    printed: str = ""
    corrected: str = ""
    corrects: tuple[str, ...] = ()


@dataclass(frozen=True)
class Source:
    """A paper or a manual: how to cite it, its statements in order, and the symbols they use."""

    citation: str
    statements: tuple[Statement, ...]
    notation: str = ""


@dataclass(frozen=True, kw_only=True)
class Run:
    """Everything that one report shows. `complete` is false if some claim did not finish.

    `statements` are all that its claims refer to, and `sources` cite those that have a citation.
    """

    seed: int
    profile: str
    started: str
    seconds: float
    machine: str
    versions: dict[str, str]
    complete: bool
    statements: tuple[Statement, ...]
    claims: tuple[ClaimResult, ...]
    sources: tuple[Source, ...] = ()
