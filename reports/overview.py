"""How a claim is shown: its title, its example, and the part of the evidence that decided it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple
from urllib.parse import quote

from rootn.evidence import NO_EXAMPLE, Case, ClaimResult, Evidence, Plot, Rung, Verdict
from rootn.reports.findings import Topic
from rootn.reports.notation import named_law, number, share, size, worded

_INSTEAD = "Instead:"


class Shown(NamedTuple):
    """A claim, one of its examples, and the part of that example's evidence that decided it."""

    claim: ClaimResult
    case: Case
    part: Evidence


def anchor(name: str, prefix: str) -> str:
    """An element id that is the same in every run, and its own URL fragment."""
    return f"{prefix}-{quote(name, safe='', errors='backslashreplace')}"


def addresses(topics: Sequence[Topic]) -> dict[Topic, str]:
    """An element id for each statement, though two sources may share a name."""
    found: dict[Topic, str] = {}
    for place, topic in enumerate(topics):
        taken = anchor(topic.name, "statement") in found.values()
        found[topic] = anchor(topic.name, f"statement{place}" if taken else "statement")
    return found


def tone(verdict: str, expect: str) -> str:
    """The class that styles a verdict. A `fails` that was expected must not look like a fault."""
    if verdict == Verdict.FAILS:
        return "refuted" if expect == Verdict.FAILS else "wrong"
    return verdict


def family(claim: ClaimResult) -> str:
    """The id that the claims of one parametrised function share."""
    return claim.id.partition("[")[0]


def parameters(claim: ClaimResult) -> str:
    text = claim.id.partition("[")[2].removesuffix("]")
    return worded(re.sub(r"^gamma (?=\d)", "γ = ", named_law(text)))


def heading(claim: ClaimResult) -> str:
    """Its author's title, or else the words of its function's name."""
    name = re.sub(r"^\w+\.(?=[^\W\d])", "", family(claim))
    words = re.sub(r"(?<=\w)[-_](?=\w)", " ", name)
    return claim.title or words[:1].upper() + words[1:]


def title(claim: ClaimResult) -> str:
    return ": ".join(filter(None, [heading(claim), parameters(claim)]))


def wording(claim: ClaimResult) -> tuple[str, str, list[str]]:
    """The statement that is tested, what is true instead, and any other paragraphs."""
    first, *rest = [part.strip() for part in re.split(r"\n\s*\n", claim.statement.strip())]
    instead = [part.removeprefix(_INSTEAD).strip() for part in rest if part.startswith(_INSTEAD)]
    return first, " ".join(instead), [part for part in rest if not part.startswith(_INSTEAD)]


def walk(evidence: Evidence) -> Iterator[Evidence]:
    yield evidence
    for part in evidence.parts:
        yield from walk(part)


def all_rungs(evidence: Evidence) -> list[Rung]:
    return [rung for part in walk(evidence) for rung in part.rungs]


def has_own_rungs(evidence: Evidence) -> bool:
    """A conjunction may repeat those of a part."""
    return bool(evidence.rungs) and all(part.rungs != evidence.rungs for part in evidence.parts)


def deciding(evidence: Evidence) -> Evidence:
    """The first part that has the whole's verdict, and figures to show for it if any has.

    It takes over the plots of the whole.
    """
    parts = [deciding(part) for part in evidence.parts if part.verdict is evidence.verdict]
    part = next((part for part in (*parts, evidence) if part.rungs), (*parts, evidence)[0])
    return part if part is evidence else replace(part, plots=part.plots + evidence.plots)


def setting(case: Case) -> dict[str, str]:
    """The estimator and the design of an example, as far as they are known."""
    known = {}
    for key in "design", "estimator":
        if len(values := {p.facts[key] for p in walk(case.evidence) if key in p.facts}) == 1:
            known[key] = values.pop()
    if "design" in known or case.example == NO_EXAMPLE:
        return known
    return {"example": case.example} | known


def pictures(part: Evidence, *subjects: str) -> list[Plot]:
    return [plot for plot in part.plots if plot.subject in subjects]


def shown(claim: ClaimResult) -> Shown | None:
    """The example to show first: one that went wrong, or else the one with most to look at."""

    def interest(case: Case) -> tuple[bool, bool, bool, bool, int]:
        part = deciding(case.evidence)
        agrees = case.evidence.verdict is claim.verdict
        return bool(case.replay) and agrees, agrees, case.pinned, part.rounding is None, ink(part)

    case = max(claim.cases, key=interest, default=None)
    return Shown(claim, case, deciding(case.evidence)) if case else None


def ink(part: Evidence) -> int:
    return sum(
        len(series.x) for plot in pictures(part, "paths", "coupling") for series in plot.series
    )


def claimed(evidence: Evidence) -> tuple[float, float, float] | None:
    """The value that a statistic should tend to, and the least and the most that are allowed."""
    figure = r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)"
    found = re.fullmatch(
        f"{figure} (?:or \\w+, )?([±+−]) {figure}", evidence.facts.get("target", "")
    )
    if evidence.statistic == "claimed / true" or evidence.statistic.startswith("error in "):
        level = float(evidence.statistic == "claimed / true")
        return level, level - (evidence.tolerance or 0), level + (evidence.tolerance or 0)
    if not (found and evidence.rungs):
        return None
    value, side, width = float(found[1]), found[2], float(found[3])
    return value, value - width * (side != "+"), value + width * (side != "−")


def is_probability(evidence: Evidence) -> bool:
    return evidence.statistic.startswith("P(")


def value(figure: float, evidence: Evidence) -> str:
    """A value of the evidence's statistic."""
    return share(figure) if is_probability(evidence) else number(figure)


def key_figure(part: Evidence) -> str:
    """The last row of its table in a few words, or else the start of its reason."""
    if not part.rungs:
        return worded(re.split("[:;] ", part.reason)[0])
    last, (name, _, unit) = part.rungs[-1], part.statistic.partition(", ")
    name = "probability" if name == "P(event)" else name
    if part.band.startswith("median") and last.low < last.high:
        name = f"median {name}"
    words = [worded(name), value(last.value, part), unit, f"at n = {size(last.n)}"]
    text = " ".join(filter(None, words))
    if (target := claimed(part)) and not name.startswith("error in "):
        return f"{text}, claimed {value(target[0], part)}"
    return text if part.tolerance is None else f"{text}, tolerance {number(part.tolerance)}"


def rivals(topic: Topic) -> tuple[Shown | None, Shown | None]:
    """The claim as printed and the one as corrected that are best compared."""
    # A result is the corrected form only of a statement that has one.
    claims = [claim for claim in topic.claims if claim.kind == "erratum"] or [
        claim
        for claim in topic.claims
        if claim.expect is Verdict.FAILS or (claim.kind == "result" and topic.is_erratum)
    ]
    sides = [
        [each for claim in claims if claim.expect is expect and (each := shown(claim))]
        for expect in (Verdict.FAILS, Verdict.HOLDS)
    ]

    def likeness(pair: tuple[Shown, Shown]) -> tuple[int, ...]:
        a, b = pair
        return (
            -(a.claim.passed + b.claim.passed),
            a.part.statistic == b.part.statistic,
            a.case.evidence.facts.get("design") == b.case.evidence.facts.get("design"),
            parameters(a.claim) == parameters(b.claim),
            bool(ink(a.part)),
        )

    if all(sides):
        return max(product(sides[0], sides[1]), key=likeness)
    printed, corrected = (min(side, key=lambda s: s.claim.passed, default=None) for side in sides)
    return printed, corrected


def forms(topic: Topic) -> list[tuple[str, Shown]]:
    """The rivals that were run, each with the word for what it tests."""
    words = "printed", "premise" if topic.standing == "not testable" else "corrected"
    return [(word, each) for word, each in zip(words, rivals(topic), strict=True) if each]
