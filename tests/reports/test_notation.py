import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rootn.evidence import Rung
from rootn.reports.notation import number, raised, size, worded


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("at n = 1e+03, n = 1000 and 1000 rows", "at n = 1,000, n = 1,000 and 1,000 rows"),
        ("n = 1e+10, n = 1000000 or n ≥ 3.6e+04.", "n = 10¹⁰, n = 10⁶ or n ≥ 36,000."),
        ("4.68581e-12 against 1e-09, or inf", "4.68581×10⁻¹² against 10⁻⁹, or ∞"),
        ("β = (1, -2), P-1 and 0.0100", "β = (1, −2), P-1 and 0.0100"),
        ("β = (0, 1000, -1e+03)", "β = (0, 1000, −1000)"),
        ("n^0.5 × error, rate n^-0.333", "√n × error, rate n^(−1/3)"),
        ("J_n(β) falls as n^-0.50", "Jₙ(β) falls as n^(−0.50)"),
        ("Squared() with L1()", "squared loss with the lasso penalty"),
        ("Huber(delta=2.0)", "Huber's loss (δ = 2)"),
        ("100000 rows, 123456 rows or 0.00002", "10⁵ rows, 123,456 rows or 2×10⁻⁵"),
        ("n^1 × error", "n × error"),
        ("L1(weights=[1.0, 2.0])", "the lasso penalty (weights = [1.0, 2.0])"),
        ("GroupLasso([[0, 1], [2]])", "the group lasso ([[0, 1], [2]])"),
        ("the table's 2000 rows' mean", "the table's 2,000 rows' mean"),
        ("linear, noise t(df=5)", "linear, t noise (df = 5)"),
    ],
)
def test_one_form(text, written):
    assert worded(text) == written


@pytest.mark.parametrize(
    "text", ["Lasso(tol=1e-04)", "runs/2026/1e+03.json", "x1000 2026-01-02", "my.L1()", "19", "007"]
)
def test_code_and_names_are_kept(text):
    assert worded(text) == text


@pytest.mark.parametrize(
    "text", ["left out: 'in 2020 or -1'", "the penalty on [income 2020]", "Poisson(3) counts"]
)
def test_a_users_words_are_kept(text):
    assert worded(text) == text


def test_a_rounded_n_is_that_of_its_rung():
    assert worded("at n = 4e+04", [Rung(40_001, 1, 0, 0, 0)]) == "at n = 40,001"


def test_sample_sizes():
    sizes = [1, 1000, 1004, 99_999, 250_000, 10**10]
    assert " ".join(map(size, sizes)) == "1 1,000 1,004 99,999 2.5×10⁵ 10¹⁰"


def test_only_an_exponent_becomes_markup():
    assert raised("n^(−1/2) n^(&lt;i&gt;)") == "n<sup>−1/2</sup> n^(&lt;i&gt;)"


@settings(derandomize=True, deadline=None, database=None)
@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_a_number_reads_back_to_three_digits(value):
    text = re.sub("(×|^|(?<=−))10(?=[⁻⁰¹²³⁴-⁹])", lambda m: "e" if m[1] else "1e", number(value))
    read = float(text.translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")))
    assert math.isclose(read, value, rel_tol=5.1e-3)
