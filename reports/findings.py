"""What a run found about each statement of its sources. The terminal and the page share it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rootn.evidence import ClaimResult, Run, Source, Statement, Verdict
from rootn.reports.tally import counted, outcomes

#: Each standing's label, and how a sentence ends about one statement that has it, or several.
STANDINGS = {
    "refuted": ("Fails in this run", "fails in this run", "fail in this run"),
    "unconfirmed": ("Not confirmed", "was not confirmed", "were not confirmed"),
    "true": ("Holds as printed", "holds as printed", "hold as printed"),
    "false as printed": ("False as printed", "needs correcting", "need correcting"),
    "misleading": ("Misleading", "is misleading", "are misleading"),
    "corrected": ("Holds as corrected", "holds as corrected", "hold as corrected"),
    "not testable": ("Not testable", "cannot be tested", "cannot be tested"),
    "untested": (
        "Not tested in this run",
        "was not tested in this run",
        "were not tested in this run",
    ),
    "": ("Other", "", ""),
}
_WRONG = ("false as printed", "misleading")
_OTHERS = "Other claims"
#: The most untested statements to name. More would bury the findings of a partial run.
_NAMED = 3


@dataclass(eq=False)
class Topic:
    """A statement and all the claims about it. Those of its `own` are listed with it."""

    statement: Statement
    declared: bool = True
    #: A user's solver can fail a claim whose statement is true.
    on_a_solver: bool = False
    claims: list[ClaimResult] = field(default_factory=list)
    own: list[ClaimResult] = field(default_factory=list)
    remarks: list["Topic"] = field(default_factory=list)
    errata: list["Topic"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.statement.name

    @property
    def is_erratum(self) -> bool:
        return bool(self.statement.printed or self.statement.corrected or self.statement.corrects)

    @property
    def _held(self) -> list[ClaimResult]:
        return [c for c in self.claims if c.expect is Verdict.HOLDS and c.kind != "counter-model"]

    @cached_property
    def standing(self) -> str:
        """A key of STANDINGS: the declared one, but only if the results bear it out."""
        declared = self.statement.standing
        if not self.declared:
            return ""
        if broken := [claim for claim in self.claims if not claim.passed]:
            refuted = any(c.verdict == Verdict.FAILS and c.kind != "counter-model" for c in broken)
            return "refuted" if refuted and not self.on_a_solver else "unconfirmed"
        held, errors = self._held, {erratum.standing for erratum in self.errata}
        misprints = [claim for claim in self.claims if claim.expect is Verdict.FAILS]
        if declared == "true":
            if any(claim.kind == "erratum" for claim in misprints):
                return "false as printed"
            return next((s for s in _WRONG if s in errors), declared if held else "untested")
        if declared == "not testable":
            return declared
        shown = errors & {"false as printed", declared} if self.errata else misprints
        if shown or (held and declared == "misleading"):
            return declared
        if not held:
            return "untested"
        has_correction = self.errata or self.is_erratum or any(c.kind == "erratum" for c in held)
        return "corrected" if has_correction else "unconfirmed"

    @property
    def label(self) -> str:
        """What stands beside its words. Those of an erratum or of a corrected theorem are true."""
        if self.standing in _WRONG and self.statement.corrects:
            return "Confirmed"
        if self.standing in _WRONG and self.errata and self.statement.standing != "true":
            if self.standing == "misleading":
                return "Misleading as printed"
            return "Holds only as corrected" if self._held else "Needs correcting"
        return STANDINGS[self.standing][0]


@dataclass
class Findings:
    """One source's statements, in its order."""

    source: Source
    topics: list[Topic]

    @property
    def sections(self) -> list[Topic]:
        remarks = [remark for topic in self.topics for remark in topic.remarks]
        return [topic for topic in self.topics if not topic.is_erratum and topic not in remarks]

    @property
    def errata(self) -> list[Topic]:
        return [topic for topic in self.topics if topic.is_erratum]

    @property
    def errors(self) -> list[Topic]:
        """The errata that this run has a say on, and the wrong statements that have none."""
        tested = [e for topic in self.topics if topic.claims for e in topic.errata]
        return [
            topic
            for topic in self.topics
            if (topic.is_erratum or (topic.standing in (*_WRONG, "corrected") and not topic.errata))
            and (topic.claims or (topic.standing == "not testable" and topic in tested))
        ]

    @property
    def error_count(self) -> str:
        count = len(self.errors)
        if not all(topic.is_erratum for topic in self.errors):
            return f"{counted(count, 'statement')} to correct"
        return f"{count} {'erratum' if count == 1 else 'errata'}"

    def having(self, standing: str) -> list[Topic]:
        """The source's own statements with a standing. An erratum of one is not another."""
        return [t for t in self.topics if t.standing == standing and not t.statement.corrects]

    def sentences(self) -> Iterator[tuple[str, str, str]]:
        """For each standing that came up: its key, the statements, and what is said of them."""
        names = {key: [topic.name for topic in self.having(key)] for key in STANDINGS if key}
        if names["untested"]:  # What cannot be tested stands out only once all else has been.
            names["untested"] += names.pop("not testable")
        for standing, group in names.items():
            _, one, several = STANDINGS[standing]
            if standing == "untested" and len(group) > _NAMED:
                yield standing, counted(len(group), "statement"), several
            elif group:
                yield standing, listed(group), several if group[1:] else one


def of(run: Run) -> list[Findings]:
    """Each cited source, then statements with no citation, then names that no source lists."""
    cited = {statement for source in run.sources for statement in source.statements}
    uncited = Source("", tuple(each for each in run.statements if each not in cited))
    solver = "solver" in run.versions
    found = [
        Findings(source, [Topic(each, on_a_solver=solver) for each in source.statements])
        for source in (*run.sources, uncited)
    ]
    named = [{topic.name: topic for topic in each.topics} for each in found]
    for topics in named:
        for topic in topics.values():
            host = topics.get(topic.statement.under)
            if host and not (host.statement.under or host.is_erratum or topic.is_erratum):
                host.remarks.append(topic)
            for name in topic.statement.corrects:
                if name in topics and not topics[name].statement.corrects:
                    topics[name].errata.append(topic)

    unlisted: dict[str, Topic] = {}
    for claim in run.claims:
        # Two papers may each have a Theorem 1, so the claim's own source comes first.
        mine = [t for t, f in zip(named, found, strict=True) if f.source.citation == claim.source]
        about = [
            next((topics[name] for topics in mine + named if name in topics), None)
            or unlisted.setdefault(name, Topic(Statement(name, "", "true"), declared=False))
            for name in dict.fromkeys(claim.about) or [_OTHERS]
        ]
        for topic in about:
            topic.claims.append(claim)
        errata = [topic for topic in about if topic.is_erratum and claim.kind == "erratum"]
        (errata or about)[0].own.append(claim)
    rest = sorted(unlisted.values(), key=lambda topic: topic.name == _OTHERS)
    return [each for each in (*found, Findings(Source("", ()), rest)) if each.topics]


def headline(run: Run, found: Sequence[Findings]) -> str:
    if failed := sum(not claim.passed for claim in run.claims):
        return f"{failed:,} of {counted(len(run.claims), 'claim')} did not pass"
    if not run.claims:
        return "No claim finished"

    keys = "unconfirmed", "true", "corrected", *_WRONG
    counts = {key: sum(len(each.having(key)) for each in found) for key in keys}
    parts = [(n, STANDINGS[key][1 if n == 1 else 2]) for key, n in counts.items() if n]
    if not parts or "solver" in run.versions:
        noun = "claim" if run.complete else "finished claim"
        return f"{counted(len(run.claims), noun)}: {outcomes(run.claims)}"
    first, *others = parts
    clauses = [f"{counted(first[0], 'statement')} {first[1]}", *(f"{n} {v}" for n, v in others)]
    return _joined(clauses, ", and ")


def listed(names: Sequence[str]) -> str:
    """Such as "Theorems 1 and 2, Lemma 1 and Remarks 2, 4 and 6"."""
    groups: dict[str, list[str]] = {}
    for name in names:
        numbered = re.fullmatch(r"([A-Z][a-z]*[^sy ]) (\d\S*)", name)
        groups.setdefault(numbered[1] if numbered else name, []).append(name)
    parts = [
        f"{word}s {_joined([name.split()[-1] for name in group])}" if group[1:] else group[0]
        for word, group in sorted(groups.items(), key=_late)
    ]
    return _joined(parts, ", and " if any(" and " in part for part in parts) else " and ")


def _late(group: tuple[str, list[str]]) -> tuple[bool, bool]:
    """Numbered results come first, then those with a name, then remarks."""
    word, names = group
    return word == "Remark", word == names[0]


def _joined(parts: Sequence[str], last: str = " and ") -> str:
    return last.join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
