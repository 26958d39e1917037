"""From failures to a witness, its cause and how to replay it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rootn.checks.solver import pictures, witness
from rootn.checks.solver.child import Child
from rootn.checks.solver.diagnosis import diagnose
from rootn.checks.solver.gate import allowed_error
from rootn.checks.solver.isolation import EARLIER
from rootn.checks.solver.shrink import shrunk
from rootn.checks.solver.survey import Survey
from rootn.checks.solver.trial import Failure, Trial, begin
from rootn.evidence import Evidence
from rootn.text import short


def explained(
    evidence: Evidence,
    failures: Sequence[Failure],
    survey: Survey,
    child: Child,
    address: str,
    folder: Path,
) -> Evidence:
    # In a gate, a data set on which the old solver was right shows the change most clearly.
    found = sorted(failures, key=lambda f: (not f.trial.fatal, f.before > survey.tolerance))
    if survey.gate and survey.gate.baseline.saved:  # Its witness may not be shrunk.
        found.sort(key=lambda f: len(f.trial.instance.y) > 1000 and not f.trial.fatal)
    cause = diagnose([failure.trial for failure in found], child, survey.tolerance)
    design, trial, before = shrunk(found[0], survey, child)
    survey.coverage.suspect(design)
    limit = allowed_error(before, survey.tolerance)
    facts, notes = dict(evidence.facts), list(evidence.notes)
    if not trial.fatal:
        repeats = _same(trial, begin(child, trial, trial.seed)())
        child.close()  # A replay starts afresh, without what earlier calls left behind.
        if begin(child, trial, trial.seed)().error <= limit:
            notes.append(
                "The same call passed when repeated: the fault turns on state or on chance."
            )
            if repeats:
                cause = EARLIER.format("a new process is right, and a used one repeats its error")
    if cause:
        facts["cause"] = cause
    facts["design"] = str(design)
    try:
        path = witness.save(trial, cause, address, limit, folder.absolute())
    except OSError as error:
        notes.append(f"The witness was not saved: {error}. Pass another folder as failures=.")
    else:
        facts["witness"] = f"{short(path)}: {trial.instance}"
        facts["replay"] = witness.command(path, address, trial.instance.objective, child.timeout)
    facts |= witness.figures(trial)
    others = {f.trial.answer.misconduct: str(f.trial) for f in reversed(found)}
    notes += [
        f"On another data set, {text}"
        for kind, text in others.items()
        if kind != trial.answer.misconduct
    ]
    reason = str(trial)
    if survey.gate:
        reason = f"{evidence.reason}: {reason}"
        if before > survey.tolerance:
            reason += f". The old solver was {before:.3g} standard errors off"
    first = next((each for each in found if each.trial.has_path), found[0]).trial
    paths = pictures.paths(first, survey, "A data set that failed, before any shrinking")
    scatter, rows = pictures.data(trial)
    return replace(
        evidence,
        reason=reason,
        facts=facts,
        notes=tuple(notes),
        tables=(*evidence.tables, rows),
        plots=(*paths, scatter, *evidence.plots),
    )


def _same(first: Trial, second: Trial) -> bool:
    if first.answer.fits is None or second.answer.fits is None:
        return first.answer.misconduct == second.answer.misconduct
    return np.array_equal(first.answer.fits, second.answer.fits)
