"""Tests of the report that `pytest claims/` last wrote. They run only when this file is named."""

import html
import re
from pathlib import Path

import pytest
from agreement import disagreements
from test_page_in_browser import browser, needs_chromium  # noqa: F401

from rootn.evidence import Run, Verdict
from rootn.reports import findings, leads, overview, serial

REPORT = Path(__file__).parents[2] / "reports" / "latest"


@pytest.fixture(scope="module")
def run():
    return serial.load(REPORT / "report.json", Run)


@pytest.fixture(scope="module")
def paper(run):
    return findings.of(run)[0]


def test_text_table_and_plot_agree(run):
    cases = [(claim.id, case.evidence) for claim in run.claims for case in claim.cases]
    assert len(cases) > 300
    assert [(name, problem) for name, each in cases for problem in disagreements(each)] == []


def test_each_statement_has_the_standing_that_was_declared(paper):
    assert [t.name for t in paper.topics if t.standing != t.statement.standing] == []
    assert paper.error_count == "13 errata"


def test_a_claim_that_fails_says_what_is_true_instead(run):
    false = [claim for claim in run.claims if claim.expect is Verdict.FAILS]
    assert [claim.id for claim in false if not overview.wording(claim)[1]] == []


def test_each_theorem_has_a_figure_and_the_main_ones_show_paths(paper):
    found = {topic.name: leads.of_statement(topic) for topic in paper.sections}
    assert [name for name, lead in found.items() if not lead] == []
    for name in "Theorem 1", "Theorem 2", "Theorem 4", "Theorem 6":
        part = found[name].shown.part
        assert (len(part.plots), part.small_n[0].n) == (2, 50)


def test_each_erratum_has_a_figure(paper):
    assert [t.name for t in paper.errata if not leads.of_erratum(*overview.rivals(t))] == []


def test_the_glm_erratum_draws_both_limits_over_one_path(paper):
    (topic,) = (topic for topic in paper.errata if topic.name == "E2")
    _, figure = leads.of_erratum(*overview.rivals(topic))

    def gap(name):
        ours, theirs = (
            [y for trace in figure.spec["data"] if trace["name"] == label for y in trace["y"]]
            for label in ("estimator", name)
        )
        return max(abs(a - b) for a, b in zip(ours, theirs, strict=True))

    assert gap("limit as corrected") < 0.01 < 1 < gap("limit as printed")


def test_the_page_has_one_notation():
    page = (REPORT / "index.html").read_text(encoding="utf-8").partition("<footer>")[0]
    assert "Not typeset" not in page
    text = html.unescape(re.sub(r"<(style|code|math)\b.*?</\1>|<[^>]*>", " ", page, flags=re.S))
    assert (
        set(
            re.findall(
                r".{0,20}(?:\de[-+]\d\d|n\^|\b(?:Squared|L1|\w+Lasso|Slope)\(|check_path).{0,9}",
                text,
            )
        )
        == set()
    )


@needs_chromium
def test_it_prints_at_once_on_about_ten_pages(browser):  # noqa: F811
    page = browser.new_page()
    page.goto((REPORT / "index.html").as_uri(), timeout=120_000)
    assert 8 <= page.pdf(format="A4").count(b"/Type /Page\n") <= 13
    printed = page.locator(".plot:not(.screen *)")
    assert printed.count() == printed.locator("svg.main-svg").count() > 30
