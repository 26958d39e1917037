"""Titles, totals and late quotes, as spreadsheets leave them."""

import numpy as np
import pytest

from rootn.cli.table import read_table
from rootn.errors import InvalidArgument

VALUES = np.random.default_rng(0).normal(5, 2, (4000, 3)).round(2)
HEADER = "id,sales,a,b"


def line(label, row):
    return ",".join([label, *(f"{value:.2f}" for value in row)])


BODY = [line(f"n{i}", row) for i, row in enumerate(VALUES)]
TOTAL, MEAN = line("Total", VALUES.sum(0)), line("Mean", VALUES.mean(0))


def read(tmp_path, lines):
    (tmp_path / "t.csv").write_text("\n".join(lines) + "\n")
    table = read_table(tmp_path / "t.csv", "sales", ignore=["id"])
    return np.c_[table.y, table.X]


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, *BODY, TOTAL, MEAN],
        [HEADER, TOTAL, *BODY],
        [HEADER, *BODY, line("Total", [*VALUES.sum(0)[:2], VALUES[:, 2].mean()])],
    ],
)
def test_totals_are_not_read_as_data(tmp_path, lines):
    with pytest.raises(InvalidArgument, match="Remove the row of totals"):
        read(tmp_path, lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["Sales, price and ads by month", "", HEADER, *BODY],
        [HEADER, *BODY[:-1], line('"Smith, J"', VALUES[-1])],
    ],
)
def test_a_title_or_a_late_quote_changes_nothing(tmp_path, lines):
    np.testing.assert_array_equal(read(tmp_path, lines), VALUES)
