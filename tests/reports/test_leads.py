from dataclasses import replace

import pytest
from sample_run import FAILS, HOLDS, UNDECIDED, claim, ladder

from rootn.evidence import Case, Evidence, Plot, Series, Statement
from rootn.reports import leads, overview
from rootn.reports.findings import Topic


def test_the_plot_of_all_examples_has_those_of_every_verdict():
    cases = [claim("a", verdict, examples=1).cases[0] for verdict in (HOLDS, UNDECIDED, FAILS)]
    figure = leads.of_examples(replace(claim("a"), cases=tuple(cases)))
    assert figure.caption == "All 3 examples against n"
    names = [trace["name"] for trace in figure.spec["data"]]
    assert names == ["pinned example", "undecided", "fails", "tolerance 0.01"]


def about(evidence, name="a", **changes):
    case = Case(example="", pinned=True, evidence=evidence)
    return replace(claim(name, evidence.verdict, examples=0, **changes), cases=(case,))


def topic(*claims):
    return Topic(Statement("T", "", "true"), claims=list(claims))


def coupling(title, gap):
    t = (0.0, 1.0)
    series = Series("", t, (gap, 1 + gap)), Series("", t, t, role="claimed")
    return Plot(title, "t", "u", series, subject="coupling")


@pytest.mark.parametrize(("gap", "title"), [(0.05, "Small n"), (0.5, "Large n")])
def test_a_limit_that_holds_is_pictured_where_the_path_is_near_it(gap, title):
    evidence = ladder([0.1, 0.01], plots=(coupling("Small n", gap), coupling("Large n", 0)))
    assert leads.of_statement(topic(about(evidence))).panels[0].caption == title


def test_a_family_is_drawn_in_the_order_of_its_values():
    claims = [about(ladder([0.1, 0.01]), f"by_power[{k}]") for k in (0.5, 0, 10, 2)]
    claims.append(about(ladder([0, 1e-16], tolerance=None), "by_power[1]"))
    (figure,) = leads.of_statement(topic(*claims)).panels
    assert figure.caption == "By power"
    assert figure.remark == "Not drawn, since at rounding error: the case 1."
    assert [trace["name"] for trace in figure.spec["data"][:4]] == ["0", "0.5", "2", "10"]


def test_a_claim_with_no_ladder_lends_its_own_picture():
    plot = Plot("Mine", "t", "u", (Series("", (0.0, 1.0), (0.0, 1.0)),))
    evidence = Evidence(check="inequality", verdict=FAILS, reason="", plots=(plot,))
    erratum = topic(about(evidence, kind="erratum", expect=FAILS))
    assert [figure.caption for figure in leads.of_erratum(*overview.rivals(erratum))] == ["Mine"]


def test_a_check_of_several_statements_leads_with_the_one_that_failed():
    parts = ladder([0.1, 0.01]), ladder([1, 1], "bias", verdict=FAILS)
    evidence = Evidence(check="both", verdict=FAILS, reason="", parts=parts)
    assert [figure.caption for figure in leads.of_check(evidence)] == ["Bias against n"]
