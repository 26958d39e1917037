"""A run as lines for pytest's terminal summary."""

import textwrap
from collections.abc import Iterator

from rootn.evidence import CRASHED, Run
from rootn.reports import findings, overview
from rootn.reports.tally import INCOMPLETE, counted, example_counts, verdict_counts

# One very long id must not push the counts of every other claim off the screen.
_WIDEST_ID = 60
#: Beyond this many claims, a line for each would bury the findings.
_FEW = 20
_WIDTH = 100
_COLOURS = {"refuted": "red", "unconfirmed": "red", "true": "green", "corrected": "green"}


def summary(run: Run, verbose: bool = False) -> Iterator[tuple[str, str]]:
    """(line, colour) pairs: what went wrong, what was found, each of a few claims, the totals."""
    failed, found = [claim for claim in run.claims if not claim.passed], findings.of(run)
    for claim in failed:
        yield f"{claim.id} did not pass", "red"
        yield from ((f"  {line}", "") for line in claim.problem.splitlines())
        if (shown := overview.shown(claim)) and shown.case.replay and claim.verdict != CRASHED:
            yield f"  reason: {shown.case.evidence.reason}", ""
        if claim.replay:
            yield f"  replay: {claim.replay}", ""
        yield "", ""

    for each in found:
        if lines := list(_findings(each)):
            yield from lines
            yield "", ""

    if run.claims and (verbose or len(run.claims) <= _FEW):
        width = min(_WIDEST_ID, max(len(claim.id) for claim in run.claims))
        for claim in run.claims:
            outcome, colour = ("as expected", "green") if claim.passed else ("NOT PASSED", "red")
            name = f"{claim.id:<{width}}"
            yield f"{claim.verdict:<9}  {outcome:<11}  {name}  {example_counts(claim)}", colour
        yield "", ""

    yield _totals(run, len(failed)), "red" if failed else "green" if run.complete else "yellow"
    if not run.complete:
        yield INCOMPLETE, "yellow"
    if solver := run.versions.get("solver"):
        yield f"solver: {solver}", ""


def _findings(found: findings.Findings) -> Iterator[tuple[str, str]]:
    yield from ((line, "bold") for line in textwrap.wrap(found.source.citation, _WIDTH))
    for standing, names, verb in found.sentences():
        lines = textwrap.wrap(f"{names} {verb}.", _WIDTH, subsequent_indent="  ")
        yield from ((line, _COLOURS.get(standing, "")) for line in lines)
    if not found.errors:
        return
    yield "", ""
    yield f"{found.error_count}:", "bold"
    titles = [topic.statement.title or topic.statement.summary for topic in found.errors]
    name_width = max(len(topic.name) for topic in found.errors)
    title_width = min(_WIDEST_ID, max(map(len, titles)))
    for topic, title in zip(found.errors, titles, strict=True):
        seen = ", ".join(f"{word} {each.claim.verdict}" for word, each in overview.forms(topic))
        line = (
            f"  {topic.name:<{name_width}}  {title:<{title_width}}  {seen or topic.label.lower()}"
        )
        yield line, "" if all(claim.passed for claim in topic.claims) else "red"


def _totals(run: Run, failed: int) -> str:
    verdicts = [case.evidence.verdict for claim in run.claims for case in claim.cases]
    examples = f"{counted(len(verdicts), 'example')}: {verdict_counts(verdicts)}".rstrip(": ")
    claims = f"{len(run.claims) - failed} as expected, {failed} not passed"
    if crashed := sum(claim.verdict == CRASHED for claim in run.claims):
        claims += f" ({crashed} crashed)"
    return f"{counted(len(run.claims), 'claim')}: {claims}; {examples}; seed {run.seed}"
