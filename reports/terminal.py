"""A run as lines for pytest's terminal summary."""

from collections.abc import Iterator

from rootn.evidence import ClaimResult, Run
from rootn.reports.tally import INCOMPLETE, counted, example_counts, passed, verdict_counts

# One very long id must not push the counts of every other claim off the screen.
_WIDEST_ID = 60


def summary(run: Run) -> Iterator[tuple[str, str]]:
    """(line, colour) pairs: every claim, then what went wrong, then the totals."""
    width = min(_WIDEST_ID, max((len(claim.id) for claim in run.claims), default=0))
    for claim in run.claims:
        yield _claim_line(claim, width), "green" if passed(claim) else "red"

    failed = [claim for claim in run.claims if not passed(claim)]
    for claim in failed:
        yield "", ""
        yield f"{claim.id} did not pass", "red"
        yield from ((f"  {line}", "") for line in claim.problem.splitlines())
        if claim.replay:
            yield f"  replay: {claim.replay}", ""

    yield "", ""
    yield _totals(run, len(failed)), "red" if failed else "green" if run.complete else "yellow"
    if not run.complete:
        yield INCOMPLETE, "yellow"


def _claim_line(claim: ClaimResult, width: int) -> str:
    outcome = "as expected" if passed(claim) else "NOT PASSED"
    return f"{claim.verdict:<9}  {outcome:<11}  {claim.id:<{width}}  {example_counts(claim)}"


def _totals(run: Run, failed: int) -> str:
    verdicts = [case.evidence.verdict for claim in run.claims for case in claim.cases]
    examples = f"{counted(len(verdicts), 'example')}: {verdict_counts(verdicts)}".rstrip(": ")
    return (
        f"{counted(len(run.claims), 'claim')}: {len(run.claims) - failed} as expected, "
        f"{failed} not passed; {examples}; seed {run.seed}"
    )
