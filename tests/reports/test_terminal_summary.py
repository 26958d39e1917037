import dataclasses
import subprocess
import sys

import sample_run

from rootn.reports.terminal import summary


def test_an_expected_failure_is_green_and_an_unexpected_one_is_red():
    assert list(summary(sample_run.mixed_run()))[-7:-2] == [
        ("holds      as expected  lasso-limit      2 hold", "green"),
        ("fails      NOT PASSED   ridge-rate       2 fail", "red"),
        ("undecided  NOT PASSED   tiny-signal      2 undecided", "red"),
        ("fails      as expected  printed-hessian  2 fail", "green"),
        ("fails      as expected  cauchy-noise     2 fail", "green"),
    ]


def test_findings_follow_what_did_not_pass():
    lines = [line for line, _ in summary(sample_run.mixed_run())]
    assert lines[0] == "ridge-rate did not pass"
    assert lines[lines.index("A made-up paper (2026).") + 1 : -8] == [
        "Proposition 2 fails in this run.",
        "Theorem 2 holds as printed.",
        "Theorem 6 needs correcting.",
        "18 statements were not tested in this run.",
        "",
        "1 erratum:",
        "  E1  The GLM has its limit at 2t  printed fails",
    ]


def test_many_claims_get_a_line_each_only_on_request():
    run = sample_run.run(*(sample_run.claim(f"c{k}", examples=0) for k in range(21)), statements=())
    assert (len(list(summary(run))), len(list(summary(run, verbose=True)))) == (1, 23)


def test_totals_come_last():
    assert list(summary(sample_run.mixed_run()))[-1] == (
        "5 claims: 3 as expected, 2 not passed; 10 examples: 2 hold, 6 fail, 2 undecided; seed 7",
        "red",
    )


def test_only_a_claim_that_did_not_pass_gets_its_problem_and_replay():
    broken = dataclasses.replace(sample_run.claim("b", examples=0), problem="first\nsecond")
    lines = [line for line, _ in summary(sample_run.run(sample_run.claim("a"), broken))]
    assert lines[-3].endswith("no examples")
    assert lines[:4] == ["b did not pass", "  first", "  second", f"  replay: {broken.replay}"]


def test_an_incomplete_run_is_not_green():
    *_, totals, last = summary(sample_run.run(complete=False))
    assert totals == ("0 claims: 0 as expected, 0 not passed; 0 examples; seed 7", "yellow")
    assert last[0].startswith("Incomplete run")


def test_it_imports_nothing_heavy():
    code = "import sys, rootn.reports.terminal; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"cattrs", "jinja2", "numpy", "plotly"} & set(modules)
