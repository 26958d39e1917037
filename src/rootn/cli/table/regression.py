"""Refuses numbers that make no regression, in terms of the user's own columns."""

import numpy as np

from rootn.arguments import Array
from rootn.cli.table.cells import Sheet, listed
from rootn.errors import InvalidArgument
from rootn.reports.tally import counted

#: A column is collinear if those before it leave less than this share of its length.
_COLLINEAR = 1e-6
#: Totals may be followed by a mean, a count and the like.
_SUMMARY_ROWS = 5


def require_usable(sheet: Sheet, values: Array, intercept: bool) -> None:
    """`values` has the response first."""
    rows, coefficients = len(values), values.shape[1] - 1 + intercept
    if rows <= max(coefficients, 1):
        problem = f"has {counted(rows, 'row')} for {counted(coefficients, 'coefficient')}"
        raise InvalidArgument(sheet.file, problem, "Pass more rows, or fewer --columns")
    constant = (values == values[0]).all(axis=0)
    if constant[0]:
        problem = f"is constant, at {values[0, 0]:g}"
        raise InvalidArgument(f"The response {sheet.names[0]!r}", problem, "Name another column")
    if constant.any():
        names = listed(repr(sheet.names[j]) for j in np.flatnonzero(constant))
        remedy = "Leave it out with --ignore; --intercept fits a constant term"
        raise InvalidArgument(f"Column {names}", "is constant", remedy)
    scaled = values / np.abs(values).max(axis=0)
    _refuse_totals(sheet, scaled)
    _refuse_collinear(sheet, scaled, intercept)


def _refuse_totals(sheet: Sheet, values: Array) -> None:
    """Centred columns add up to 0, and indicators can match by chance, so neither counts."""
    ends = range(max(len(values) - _SUMMARY_ROWS, 1), len(values))
    for row, others in [(0, values[1:]), *((row, values[:row]) for row in ends)]:
        stands_out = np.abs(values[row]) > 2 * np.abs(others).max(axis=0)
        if (stands_out & np.isclose(values[row], others.sum(axis=0), rtol=1e-3)).any():
            where = "above" if row else "below"
            problem = f"has row {sheet.rows[row]} with the sums of the rows {where}"
            raise InvalidArgument(sheet.file, problem, "Remove the row of totals")


def _refuse_collinear(sheet: Sheet, values: Array, intercept: bool) -> None:
    # The response goes last: if the columns fit it exactly, there is no noise to have a law.
    order = [*range(1, values.shape[1]), 0]
    columns = (values - intercept * values.mean(axis=0))[:, order]
    triangle = np.asarray(np.linalg.qr(columns / np.linalg.norm(columns, axis=0), mode="r"))
    for k in np.flatnonzero(np.abs(np.diag(triangle)) < _COLLINEAR)[:1]:
        weights = np.linalg.solve(triangle[:k, :k], triangle[:k, k])
        others = np.flatnonzero(np.abs(weights) > 100 * _COLLINEAR)
        problem = f"is collinear with {listed(repr(sheet.names[order[j]]) for j in others)}"
        problem += ", given the intercept" * intercept
        name = f"{'Column' if order[k] else 'The response'} {sheet.names[order[k]]!r}"
        raise InvalidArgument(name, problem, "Leave one of these columns out with --ignore")
