import csv
import io
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rootn.cli.table import cells, read_table
from rootn.errors import InvalidArgument

CLEAN = "age,dose,y\n31,0.25,1.5\n47,-1.75,2.25\n52,1200.5,-0.5\n28,3.5,4\n39,0.125,7.75\n"
X = [[31, 0.25], [47, -1.75], [52, 1200.5], [28, 3.5], [39, 0.125]]
Y = [1.5, 2.25, -0.5, 4, 7.75]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def with_column(name, *values):
    lines = zip(CLEAN.splitlines(), [name, *values], strict=True)
    return "".join(f"{line},{value}\n" for line, value in lines)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, response="y", **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, response, **options)

    return read


SAME = {
    "clean": (CLEAN, ""),
    "semicolons": (CLEAN.replace(",", ";"), ""),
    "tabs in UTF-16": (CLEAN.replace(",", "\t").encode("utf-16"), ""),
    "byte-order mark and CRLF": (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), ""),
    "blank rows": (CLEAN.replace("\n28", "\n\n  \n28") + ",,\n\n", ""),
    "capitals and spaces": (CLEAN.upper().replace(",", " , "), ""),
    "a last separator": (CLEAN.replace("\n", ",\n"), ""),
    "typographic minus": (CLEAN.replace("-", "−"), ""),
    "a title": ("Trial 4, of y\n\n" + CLEAN, "header is row 3"),
    "the response as title": ("y,,\n" + CLEAN, "header is row 2"),
    "decimal commas": (GERMAN, "decimal comma: '1,5' in row 2 of column 'y' is 1.5"),
    "points between thousands": (GERMAN.replace("1200", "1.200"), "'1.200,5' in row 4"),
    "commas between thousands": (CLEAN.replace("1200.5", '"1,200.5"'), "is 1200.5"),
}


@pytest.mark.parametrize(("content", "note"), SAME.values(), ids=SAME)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, content, note):
    table = read(content)
    assert (table.X.tolist(), table.y.tolist()) == (X, Y)
    assert [name.lower() for name in (*table.columns, table.response)] == ["age", "dose", "y"]
    assert len(table.notes) == bool(note)
    assert note in "".join(table.notes)


REFUSED = {
    "empty": ("", "is empty"),
    "no rows": ("x,y\n", "no rows under its header"),
    "no header": (CLEAN.partition("\n")[2], "add a header"),
    "no response": (CLEAN.replace("y", "z"), "has 'age', 'dose', 'z'"),
    "one column": ("y\n1\n2\n3\n", "one column"),
    "missing": (CLEAN.replace("3.5", "NA").replace("47", ""), r"'age' \(row 3\).*'dose' \(row 5\)"),
    "no values": (with_column("w", *[""] * 5), "no values in column 'w'"),
    "text": (with_column("eye colour", *"abcab"), "'a' in row 2.*4 more.*--ignore 'eye colour'"),
    "remarks": (with_column("remark", "", "late", "", "", ""), "text.*'late' in row 3"),
    "infinity": (CLEAN.replace("3.5", "inf"), "'inf' in row 5 of column 'dose'"),
    "overflow": (CLEAN.replace("3.5", "1e999"), "'1e999' in row 5.*overflows"),
    "underscore": (CLEAN.replace("47", "4_7"), "'4_7' in row 3"),
    "a date": (CLEAN.replace("3.5", "1.2.2024"), "'1.2.2024' in row 5"),
    "two marks": (GERMAN.replace("3,5", "3.5"), "'1,5' in row 2.*'3.5' in row 5"),
    "ambiguous": ("x;y\n1.234;1\n2.500;0\n17;1\n", "may be 1.234 or 1234.*--decimal"),
    "a long row": (CLEAN.replace("3.5", "3,5"), "4 cells in row 5"),
    "cut short": (CLEAN.removesuffix(",7.75\n"), "2 cells in row 6"),
    "row numbers": (with_column("", 1, 2, 3, 4, 5), "no name for column 4.*--ignore 4"),
    "one name twice": (with_column("age", 1, 5, 2, 4, 3), "'age' comes twice"),
    "two responses": (with_column("y", 1, 5, 2, 4, 3), "fits columns 3, 4"),
    "constant": (with_column("site", *[2] * 5), "'site' is constant"),
    "collinear": (with_column("m", 372, 564, 624, 336, 468), r"'m' is collinear with 'age'\."),
    "a copy of y": (with_column("copy", *Y), r"response 'y' is collinear with 'copy'\."),
    "totals": (CLEAN.replace("1200.5", "2") + "197,4.125,15\n", "row 7 with the sums"),
    "few rows": ("a,b,y\n1,2,3\n4,6,5\n", "2 rows for 2 coefficients"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_what_could_be_misread_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(InvalidArgument, match=cause):
        read(content)


def test_each_remedy_works_and_leaves_a_note(read):
    table = read(with_column("", *"abcde"), ignore=["4"])
    assert (table.X.tolist(), table.notes) == (X, ("Columns left out: '4'.",))
    table = read(CLEAN, columns=["DOSE"])
    assert (table.columns, table.notes) == (("dose",), ("Columns left out: 'age'.",))
    table = read(CLEAN.replace("47", "n/a"), drop_incomplete=True)
    assert table.y.tolist() == Y[:1] + Y[2:]
    assert table.notes == ("1 row left out for missing cells in column 'age' (row 3).",)
    ambiguous = REFUSED["ambiguous"][0]
    assert read(ambiguous, decimal="point").X[0, 0] == 1.234
    assert read(ambiguous, decimal="comma").X[0, 0] == 1234
    western = GERMAN.replace("y", "Größe").encode("cp1252")
    assert read(western, "GRÖSSE", encoding="cp1252").y.tolist() == Y
    with pytest.raises(InvalidArgument, match="--encoding"):
        read(western, encoding="utf-8")


def test_letter_case_counts_where_it_tells_columns_apart(read):
    content = with_column("Y", 1, 5, 2, 4, 3)
    assert read(content, "y").y.tolist() == Y
    assert read(content, "Y").y.tolist() == [1, 5, 2, 4, 3]


def test_indicators_of_every_level_are_collinear_only_with_an_intercept(read):
    content = "a,b,y\n1,0,3\n0,1,5\n1,0,4\n0,1,9\n"
    assert read(content).X.shape == (4, 2)
    with pytest.raises(InvalidArgument, match="'b' is collinear with 'a', given the intercept"):
        read(content, intercept=True)


def test_rows_swallowed_by_an_open_quote_are_noted(read):
    table = read(with_column("note", '"a"', '"open', 'shut"', '"d"', '"e"'), ignore=["note"])
    assert len(table.y) == 4
    assert "spans several lines in row 3" in table.notes[0]


def test_a_workbook_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr(zipfile.ZipInfo("xl/workbook.xml"), CLEAN, zipfile.ZIP_DEFLATED)
    with pytest.raises(InvalidArgument, match="Save it as CSV"):
        read_table(tmp_path / "book.xlsx", "y")


def test_limits(read, tmp_path, monkeypatch):
    with pytest.raises(InvalidArgument, match="2,001 columns"):
        read("y" + ",x" * 2000 + "\n")
    with pytest.raises(InvalidArgument, match="501 columns for x"):
        read("y" + ",x" * 501 + "\n1" + ",2" * 501 + "\n")
    with open(tmp_path / "large.csv", "wb") as file:
        file.truncate(251_000_000)
    with pytest.raises(InvalidArgument, match="251 MB"):
        read_table(tmp_path / "large.csv", "y")
    monkeypatch.setattr(cells, "MAX_ROWS", 5)
    assert len(read(CLEAN).y) == 5
    with pytest.raises(InvalidArgument, match="over 5 rows"):
        read(CLEAN + "1,2,3\n")


@seeded
@given(
    seed=st.integers(0, 10**6),
    form=st.sampled_from([".0f", ".1f", ".3f", ",.0f", ",.3f", ".6e", ".17g"]),
    size=st.sampled_from([1, 30, 1e4]),
    comma=st.booleans(),
    separator=st.sampled_from(",;\t|"),
    title=st.sampled_from(["", "Wave 2, 2024; final\n"]),
)
def test_numbers_are_read_exactly_or_called_ambiguous(
    read, seed, form, size, comma, separator, title
):
    values = np.random.default_rng(seed).normal(0, size, (25, 3))
    texts = [[format(value, form) for value in row] for row in values]
    marks = str.maketrans(".,", ",." if comma else ".,")
    lines = io.StringIO()
    writer = csv.writer(lines, delimiter=separator)
    writer.writerows([["a", "b", "y"], *([t.translate(marks) for t in row] for row in texts)])
    content = title + lines.getvalue()
    try:
        table = read(content)
    except InvalidArgument as error:
        if "which may be" not in str(error):
            raise
        table = read(content, decimal="comma" if comma else "point")
    expected = [[float(text.replace(",", "")) for text in row] for row in texts]
    assert np.column_stack([table.X, table.y]).tolist() == expected


@seeded
@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.binary(max_size=6))
def test_damage_gives_a_table_or_a_message(read, place, cut, junk):
    content = CLEAN.encode()
    try:
        table = read(content[:place] + junk + content[place + cut :])
    except InvalidArgument:
        return
    assert np.isfinite(table.X).all()
    assert len(table.X) == len(table.y)
