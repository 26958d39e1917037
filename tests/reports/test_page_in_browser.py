import dataclasses
import os
import shutil

import pytest
import sample_run
from playwright.sync_api import expect, sync_playwright

import rootn
from rootn.evidence import COLUMNS, Evidence, Plot, Series, Source, Statement, Table
from rootn.reports import page as report
from rootn.reports import provenance

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
MARKUP = "</script></textarea>\"'><i id=planted>x</i><a href='#planted'>&amp;</a>"
UNDRAWN = ".claim[open] .case[open] .plot:not(:has(svg))"


@pytest.fixture(scope="module")
def browser():
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM,
            chromium_sandbox=not root,
            args=["--host-resolver-rules=MAP * ~NOTFOUND"],
        )


@pytest.fixture
def visit(browser, tmp_path):
    """Open the report of a run. Any console message, error or further request fails the test."""
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    faults, requests = [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("request", lambda request: requests.append(request.url.partition("#")[0]))

    def open_report(run, fragment=""):
        page.goto(report.write(run, tmp_path).as_uri() + fragment)
        return page

    yield open_report
    page.close()
    assert faults == []
    assert [url for url in requests if not url.startswith("blob:")] == [
        (tmp_path / "index.html").as_uri()
    ]


def shown(page):
    return page.locator(".claim:visible .id").all_text_contents()


def drawn(page, within=".case"):
    expect(page.locator(UNDRAWN)).to_have_count(0, timeout=60_000)
    return page.locator(f"{within} .plot svg")


def with_every_text(record, text):
    """`record` with `text` added to each string that a user can set."""
    match record:
        case tuple():
            return tuple(with_every_text(item, text) for item in record)
        case dict():
            return {key + text: value + text for key, value in record.items()}
        case _ if dataclasses.is_dataclass(record):
            free = vars(record).keys() - {
                "kind",
                "role",
                "standing",
                "mark",
                "subject",
                "group",
                "under",
            }
            changes = {name: with_every_text(getattr(record, name), text) for name in free}
            return dataclasses.replace(record, **changes)
    return record + text if type(record) is str else record


def test_what_did_not_pass_comes_first_and_open_then_errata_then_the_grid(visit):
    page = visit(sample_run.mixed_run())
    expect(page.locator("h1")).to_have_text("2 of 5 claims did not pass")
    expect(page.locator("header")).to_contain_text("A made-up paper (2026).")
    expect(page.locator("header")).to_contain_text("Proposition 2 fails in this run.")
    expect(page.locator("#failed .claim[open] .id")).to_have_text(["ridge-rate", "tiny-signal"])
    expect(page.locator("#failed .alert").first).to_be_in_viewport()
    expect(page.locator("#failed .alert").first.locator("dt")).to_have_text(["design", "reason"])
    expect(page.locator("#incomplete")).to_have_count(0)
    headings = ["What did not pass", "1 erratum", "Every statement and its claims"]
    assert page.locator("main h2").all_inner_texts()[:3] == headings
    expect(page.locator(".errors td").nth(2)).to_have_text("It has half of that.")
    expect(page.locator(".errors .results")).to_contain_text("printed fails: median sup distance")
    cards = {
        "Theorem 6 ✓✗": "False as printed",
        "Theorem 1": "Not tested in this run",
        "Proposition 2 !": "Fails in this run",
        "Remark 3": "Not testable",
        "My conjecture !": "Other",
    }
    for card, standing in cards.items():
        expect(page.locator(".group", has_text=card).locator("h3")).to_have_text(standing)


def test_a_false_statement_is_shown_as_tested_beside_what_is_true(visit):
    claim = sample_run.claim(
        "test.no_weight", sample_run.FAILS, expect=sample_run.FAILS, examples=0
    )
    text = "It is consistent.\n\nInstead: It is biased."
    page = visit(sample_run.run(dataclasses.replace(claim, statement=text), statements=()))
    expect(page.locator(".name a")).to_have_text("No weight")
    lines = ["Tested: It is consistent.", "True instead: It is biased."]
    expect(page.locator("summary .statement")).to_have_text(lines)


def test_a_docstring_with_nothing_instead_may_be_true_and_is_not_called_tested(visit):
    claim = sample_run.claim("a", sample_run.FAILS, expect=sample_run.FAILS, examples=0)
    page = visit(dataclasses.replace(claim, statement=r"The mean $\bar y$ is not consistent."))
    expect(page.locator("h1")).to_have_text("A")
    expect(page.locator("summary .statement em")).to_have_count(0)
    expect(page.locator("mover > mi")).to_have_css("border-top-style", "solid")


def test_a_figure_is_enlarged_and_saved(visit):
    page = visit(sample_run.run(sample_run.claim("a"), statements=()))
    page.locator(".illustration .plot").first.click()
    assert page.locator("dialog svg").first.bounding_box()["width"] > 900
    for name, start in {"SVG": b"<svg", "PNG": b"\x89PNG"}.items():
        with page.expect_download() as download:
            page.get_by_text(f"Save as {name}").click()
        assert download.value.path().read_bytes().startswith(start)
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()


def test_printing_draws_its_figures_at_once_and_ignores_what_is_open(visit):
    page = visit(sample_run.mixed_run())
    blank = """() => {
        document.querySelectorAll(".plot").forEach((plot) => plot.replaceChildren());
        dispatchEvent(new Event("beforeprint"));
        const printed = [...document.querySelectorAll(".plot:not(.screen *)")];
        return [printed.length, printed.filter((plot) => !plot.querySelector("svg")).length];
    }"""
    printed, empty = page.evaluate(blank)
    assert printed > empty == 0
    page.get_by_text("Open all").click()
    page.emulate_media(media="print")
    assert page.locator(".plot:visible").count() == printed


def test_a_link_opens_its_claim_and_draws_its_plots_alone(visit):
    page = visit(sample_run.run(*sample_run.mixed_run().claims[3:]), "#claim-printed-hessian")
    plots = drawn(page)
    expect(page.locator("#claim-printed-hessian > summary")).to_be_in_viewport()
    assert plots.count() == 6
    paths, distance = plots.nth(3), plots.nth(0)
    lines = paths.locator(".scatterlayer .js-line")
    assert lines.count() == 8
    assert all(line.bounding_box()["width"] > 200 for line in lines.all())
    assert paths.locator(".scatterlayer .js-fill[d]").first.bounding_box()["height"] > 50
    assert distance.locator(".scatterlayer .point").count() == 3
    expect(distance).to_contain_text("tolerance 0.01")
    expect(distance).to_contain_text("slope")
    assert page.locator("#claim-printed-hessian math").first.bounding_box()["width"] > 50

    page.locator("#claim-printed-hessian .case > summary").nth(1).click()
    expect(page.locator("#claim-printed-hessian .case .rungs:visible")).to_have_count(6)
    together = page.locator("#claim-printed-hessian figure", has_text="All 2 examples")
    expect(together.locator(".scatterlayer .js-line")).to_have_count(3, timeout=60_000)


def test_search_and_filters(visit):
    page = visit(sample_run.mixed_run())
    page.get_by_label("Search").fill("THEOREM 6")
    assert shown(page) == ["lasso-limit", "printed-hessian"]
    page.get_by_label("Kind").select_option("erratum")
    assert shown(page) == ["printed-hessian"]
    expect(page.locator("output")).to_have_text("1 of 5 claims shown")
    page.get_by_label("Search").fill("")
    page.get_by_label("Kind").select_option("")
    page.get_by_label("Verdict", exact=True).select_option("not passed")
    assert shown(page) == ["ridge-rate", "tiny-signal"]
    page.get_by_text("Open all").click()
    assert page.locator(".claim[open]").count() == 2

    page.get_by_label("Search").fill("nothing says this")
    assert shown(page) == []
    page.evaluate("location.hash = 'claim-ridge-rate'")
    expect(page.locator("#claim-ridge-rate .alert")).to_be_visible()


def test_search_finds_statements_whole_names_and_undecided_examples(visit):
    run = sample_run.mixed_run()
    limit, _, tiny, *others = run.claims
    limit = dataclasses.replace(limit, cases=limit.cases + tiny.cases[1:])
    page = visit(dataclasses.replace(run, claims=(limit, *others)))
    for query in "GLM 2t", "E1":
        page.get_by_label("Search").fill(query)
        assert shown(page) == ["printed-hessian"]
        expect(page.locator(".erratum:visible")).to_have_count(1)
    page.get_by_label("Search").fill("Remark 3")
    expect(page.locator(".remark:visible b")).to_have_text(["Remark 3."])
    expect(page.locator("output")).to_have_text("0 of 3 claims shown, and 1 statement")
    page.get_by_label("Search").fill("")
    page.get_by_label("Verdict", exact=True).select_option("undecided")
    assert shown(page) == ["lasso-limit"]


def test_users_text_stays_text(visit):
    claim = sample_run.claim("a b/%é", about=("T",), examples=1)
    statements = (Statement("T", r"$\text{<i>}$ $\frac{$", "true"), *sample_run.STATEMENTS[-1:])
    run = sample_run.run(claim, statements=statements, sources=(Source("", statements),))
    page = visit(with_every_text(run, MARKUP))
    page.locator(".errors").wait_for()
    page.locator(".name a").click()
    expect(page.locator(".claim")).to_have_attribute("open", "")
    plots = drawn(page)
    assert page.locator("i, #planted, [href='#planted'], svg a").count() == 0
    expect(page.locator(".id")).to_have_text(claim.id + MARKUP)
    for selector in (".replay code", ".case figcaption", "caption", ".citation", "dd", ".errors b"):
        expect(page.locator(selector).first).to_contain_text(MARKUP)
    assert MARKUP.replace(" ", "") in plots.last.text_content().replace(" ", "")


def test_an_incomplete_run_of_a_users_own_claims(visit):
    claim = sample_run.claim("mine \udcff", examples=0)
    page = visit(sample_run.run(claim, statements=(), complete=False))
    expect(page.locator("#incomplete")).to_be_in_viewport()
    expect(page.locator("h1")).to_have_text("1 finished claim: 1 holds")
    assert shown(page) == [r"mine \udcff"]
    assert page.locator("#grid, .errors").count() == 0


def test_a_phone_dark_mode_and_print(visit):
    page = visit(sample_run.mixed_run(), "#claim-lasso-limit")
    label = drawn(page).first.locator("text").first
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    light, dark = (
        ("rgb(255, 255, 255)", "rgb(27, 32, 40)"),
        ("rgb(20, 23, 28)", "rgb(228, 231, 236)"),
    )
    for media, (paper, ink) in {"screen": dark, "print": light}.items():
        page.emulate_media(media=media, color_scheme="dark")
        expect(page.locator("body")).to_have_css("background-color", paper)
        expect(label).to_have_css("fill", ink)


def audit_like():
    def condition(check, verdict, **flags):
        facts = {"asks": f"what {check} asks"}
        return Evidence(check=check, verdict=verdict, reason="why", facts=facts, **flags)

    rows = (("P-2", "fails", "why"), ("convex", "fails, not needed", "why"), ("x", "holds, no", ""))
    return Evidence(
        check="audit",
        verdict=sample_run.FAILS,
        reason="P-2 fails",
        facts={"Γ": "((2, -1e-05), (-1e-05, inf)), ± 1e-07 relative"},
        tables=(
            Table(COLUMNS, ("column", *"abcdef"), (("in 2020", *6 * ["-4.07637e-06"]),)),
            Table("Conditions", ("condition", "verdict", "why"), rows),
        ),
        plots=(Plot("Errors", "data set", "se", (Series("n = 20", (0, 1, 2), (0, 1e-9, 3)),)),),
        parts=(
            condition("P-2", sample_run.FAILS),
            condition("convex", sample_run.FAILS, needed=False),
            sample_run.ladder([0.1, 0.01, 0.001]),
        ),
    )


def test_one_check_shows_its_conditions_matrices_and_plots(visit):
    page = visit(provenance.stamped(audit_like(), started=0))
    assert page.locator("h1").inner_text() == "Audit ✗ fails"
    rows = page.locator(".verdicts tr")
    expect(rows.nth(1).locator(".asks")).to_have_text("what P-2 asks")
    expect(rows.nth(1).locator(".badge")).to_have_class("badge wrong")
    expect(rows.nth(2).locator(".badge")).to_have_class("badge refuted")
    expect(rows.nth(3)).to_contain_text("holds, no")
    assert page.locator(".matrix td").all_inner_texts() == ["2", "−10⁻⁵", "−10⁻⁵", "∞"]
    expect(page.locator("#run")).to_contain_text("1970-01-01")
    expect(page.locator(".plot svg")).to_have_count(2, timeout=60_000)
    assert page.locator("figure", has_text="Errors").locator(".scatterlayer .point").count() == 3
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator(".by-column td").first).to_have_text("in 2020")
    assert page.locator(".by-column").bounding_box()["width"] <= 360


def test_users_text_stays_text_on_the_page_of_one_check(visit):
    page = visit(with_every_text(audit_like(), MARKUP))
    expect(page.locator(".plot svg")).to_have_count(2, timeout=60_000)
    assert page.locator("#planted, [href='#planted']").count() == 0
    expect(page.locator(".matrix caption")).to_contain_text(MARKUP)


def test_users_text_stays_text_on_the_page_of_one_claim(visit):
    page = visit(with_every_text(sample_run.claim("a", sample_run.FAILS, examples=1), MARKUP))
    drawn(page)
    assert page.locator("#planted, [href='#planted']").count() == 0
    for selector in "h1", ".citation", ".alert":
        expect(page.locator(selector)).to_contain_text(MARKUP)


def test_a_study_draws_its_plots_keeps_text_as_text_and_fits_a_phone(browser, tmp_path):
    def fragile(x):
        if x > 1:
            raise ValueError(MARKUP)
        return rootn.Estimate(x, interval=(x - 1, x + 1 if x < 0.5 else float("inf")))

    grid = {MARKUP: [MARKUP, "b"]}
    study = rootn.simulate(
        {MARKUP: fragile}, lambda n, rng, **cell: rng.normal(), 0, n=5, grid=grid, replications=40
    )
    page, faults = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.goto(study.report(tmp_path).as_uri())
    for section, count in (("coverage", 1), ("power", 1), ("zips", 2)):
        expect(page.locator(f"#{section} .plot > svg")).to_have_count(count, timeout=60_000)
    assert page.locator("#planted, [href='#planted']").count() == 0
    assert f"ValueError: {MARKUP}" in page.locator(".troubles").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.close()
    assert faults == []
