from dataclasses import replace

import pytest
from sample_run import FAILS, HOLDS, UNDECIDED, claim, mixed_run, run

from rootn.evidence import Source, Statement
from rootn.reports import findings, overview


def result(verdict=HOLDS, about="T"):
    return claim("r", verdict, about=(about,), examples=0)


def printed(verdict=FAILS, about="T"):
    return claim("p", verdict, about=(about,), kind="erratum", expect=FAILS, examples=0)


def counter_model(verdict=FAILS):
    return replace(printed(verdict), kind="counter-model")


@pytest.mark.parametrize(
    ("tested", "last"),
    [
        ("ABCD", "R cannot be tested"),
        ("ABC", "D and R were not tested in this run"),
        ("A", "4 statements were not tested in this run"),
    ],
)
def test_findings_say_what_a_run_left_out(tested, last):
    statements = (
        *(Statement(name, "", "true") for name in "ABCD"),
        Statement("R", "", "not testable"),
    )
    (found,) = findings.of(run(*(result(about=name) for name in tested), statements=statements))
    assert [f"{names} {verb}" for _, names, verb in found.sentences()][1:] == [last]


@pytest.mark.parametrize(
    ("declared", "claims", "standing"),
    [
        ("true", [result(), counter_model()], "true"),
        ("true", [result(FAILS)], "refuted"),
        ("true", [result(), result(FAILS)], "refuted"),
        ("true", [result(UNDECIDED)], "unconfirmed"),
        ("true", [replace(result(UNDECIDED), verdict="crashed")], "unconfirmed"),
        ("true", [result(), counter_model(HOLDS)], "unconfirmed"),
        ("true", [counter_model()], "untested"),
        ("true", [printed()], "false as printed"),
        ("true", [], "untested"),
        ("false as printed", [printed(), result()], "false as printed"),
        ("false as printed", [printed(HOLDS)], "unconfirmed"),
        ("false as printed", [result()], "unconfirmed"),
        ("false as printed", [replace(result(), kind="erratum")], "corrected"),
        ("false as printed", [], "untested"),
        ("misleading", [printed()], "misleading"),
        ("not testable", [], "not testable"),
        ("not testable", [result(FAILS)], "refuted"),
    ],
)
def test_the_standing_follows_the_results(declared, claims, standing):
    (found,) = findings.of(run(*claims, statements=(Statement("T", "", declared),)))
    assert found.topics[0].standing == standing


def test_a_solver_that_fails_does_not_refute_the_theorem():
    record = run(result(FAILS), statements=(Statement("T", "", "true"),), versions={"solver": "f"})
    assert findings.of(record)[0].topics[0].standing == "unconfirmed"


def test_errata_are_counted_and_their_claims_are_not():
    record = mixed_run()
    twice = replace(record, claims=record.claims + record.claims[3:5])
    assert [findings.of(each)[0].error_count for each in (record, twice)] == ["1 erratum"] * 2


def test_a_theorem_is_false_as_printed_only_if_its_erratum_was_shown():
    record = mixed_run()
    without = replace(record, claims=record.claims[:1])
    standings = [{t.name: t.standing for t in findings.of(r)[0].topics} for r in (record, without)]
    assert [each["Theorem 6"] for each in standings] == ["false as printed", "corrected"]
    assert findings.of(without)[0].errors == []
    assert findings.headline(without, findings.of(without)) == (
        "1 statement holds as printed, and 1 holds as corrected"
    )


def with_erratum(declared, erratum, *claims):
    statements = Statement("T", "", declared), Statement("E", "", erratum, corrects=("T",))
    return findings.of(run(*claims, statements=statements))[0].topics[0]


@pytest.mark.parametrize(
    ("declared", "erratum", "claims", "label"),
    [
        ("false as printed", "false as printed", [printed(about="E")], "Needs correcting"),
        (
            "false as printed",
            "false as printed",
            [printed(about="E"), result()],
            "Holds only as corrected",
        ),
        ("false as printed", "misleading", [result(about="E"), result()], "Holds as corrected"),
        ("misleading", "misleading", [printed(about="E"), result()], "Misleading as printed"),
        ("true", "false as printed", [printed(about="E"), result()], "False as printed"),
        ("true", "false as printed", [result()], "Holds as printed"),
    ],
)
def test_a_label_says_no_more_than_was_run(declared, erratum, claims, label):
    assert with_erratum(declared, erratum, *claims).label == label


def test_a_statement_that_was_not_shown_false_is_not_listed_as_an_error():
    statements = (Statement("T", "", "false as printed"),)
    assert findings.of(run(result(), statements=statements))[0].errors == []
    claims = claim("r", about=("T",)), claim("p", FAILS, about=("T",), expect=FAILS)
    (topic,) = findings.of(run(*claims, statements=statements))[0].errors
    assert [word for word, _ in overview.forms(topic)] == ["printed"]


def test_the_headline_counts_as_the_sentences_do():
    statements = Statement("T", "", "false as printed"), Statement("U", "", "misleading")
    record = run(printed(), printed(about="U"), statements=statements)
    headline = findings.headline(record, findings.of(record))
    assert headline == "1 statement needs correcting, and 1 is misleading"


def test_two_papers_may_each_have_a_theorem_1():
    sources = tuple(Source(name, (Statement("T", name, "true"),)) for name in "AB")
    claims = replace(result(), source="A"), replace(result(FAILS), source="B")
    statements = tuple(source.statements[0] for source in sources)
    found = findings.of(run(*claims, statements=statements, sources=sources))
    assert [each.topics[0].standing for each in found] == ["true", "refuted"]


def test_names_are_listed_as_a_sentence_would():
    names = ["Theorem 1", "Remark 2", "Theorem 5(a)", "Lemma 1", "My conjecture", "Remark 4"]
    assert findings.listed(names) == (
        "Theorems 1 and 5(a), Lemma 1, My conjecture, and Remarks 2 and 4"
    )
    assert findings.listed(["Lemma 1"]) == "Lemma 1"
