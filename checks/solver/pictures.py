"""Pictures of a solver: its path beside the exact one, and the data of a witness."""

import numpy as np

from rootn.checks.rules.pictures import curve
from rootn.checks.solver.survey import Survey
from rootn.checks.solver.trial import Trial
from rootn.evidence import Plot, Table

_MOST_POINTS, _MOST_ROWS, _MOST_COLUMNS = 200, 8, 5


@np.errstate(all="ignore")
def paths(new: Trial | None, survey: Survey, which: str) -> tuple[Plot, ...]:
    """The coefficient that is furthest off along λ, and the error of each whole fit.

    `which` says how the data set was chosen.
    """
    if new is None or new.answer.fits is None:
        return ()
    trials, earlier = {"solver": new}, survey.baseline and survey.baseline.subject
    old = earlier.begin(new, new.seed)() if earlier and earlier.takes(new.instance) else None
    if old and old.answer.fits is not None:
        trials = {"new solver": new, "old solver": old}
    order, j = np.argsort(new.instance.lambdas), _furthest(new)
    x, x_label = new.instance.lambdas[order], "λ"
    if x[0] > 0 and x[-1] > 30 * x[0]:
        x, x_label = np.log10(x), "log₁₀ λ"
    fits = [curve(name, x, trial.fits[order, j], digits=10) for name, trial in trials.items()]
    errors = [curve(name, x, trial.errors[order]) for name, trial in trials.items()]
    exact = curve("exact", x, new.optimum[order, j], digits=10, role="claimed")
    allowed = curve("tolerance", x, np.full(len(x), survey.tolerance), role="claimed")
    note = f"{which}: {new.instance}."
    name = f"coefficient {j}" if new.instance.penalised[j] else "intercept"
    return (
        Plot("The path against the exact one", x_label, name, (*fits, exact), note, "paths"),
        Plot("The error along that path", x_label, "standard errors", (*errors, allowed)),
    )


def data(witness: Trial) -> tuple[Plot, Table]:
    """The response against one column, and the first rows."""
    instance, (n, p) = witness.instance, witness.instance.X.shape
    columns = {f"x[{j}]": instance.X[:, j] for j in range(min(p, _MOST_COLUMNS))}
    others = {"y": instance.y, "weight": instance.weights, "offset": instance.offset}
    columns |= {name: values for name, values in others.items() if values is not None}
    rows = np.column_stack(list(columns.values()))[:_MOST_ROWS]
    cells = tuple(tuple(f"{value + 0:.6g}" for value in row) for row in rows)
    cut = n > _MOST_ROWS or p > _MOST_COLUMNS
    note = f"The witness's file has all {n} rows and {p} columns of X." if cut else ""

    j = 0 if witness.answer.fits is None else min(_furthest(witness), p - 1)
    x, y = instance.X[:_MOST_POINTS, j], instance.y[:_MOST_POINTS]
    points = curve(f"{len(y)} of {n} rows", x, y, digits=10, mark="points")
    plot = Plot("The witness's data", f"x[{j}]", "y", (points,))
    return plot, Table("the witness's data", tuple(columns), cells, note)


@np.errstate(all="ignore")
def _furthest(trial: Trial) -> int:
    apart = np.abs(trial.fits - trial.optimum)[trial.worst] / trial.instance.steps
    return int(np.argmax(np.nan_to_num(apart)))
