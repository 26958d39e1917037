"""Global minimisers where the loss or the penalty is not convex."""

from dataclasses import replace

import numpy as np

from rootn.errors import Unsupported
from rootn.estimators.data import Rows
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.losses import Squared
from rootn.estimators.nonconvex import squares
from rootn.estimators.nonconvex.bases import over_bases, unbounded
from rootn.estimators.nonconvex.certificate import stationary
from rootn.estimators.penalties import L0


def solve(problem: Problem) -> Fits:
    """Fits that are certified where a global lower bound was met at a stationary point."""
    most = 15 if isinstance(problem.penalty, L0) else 10
    if not isinstance(problem.loss, Squared) or problem.penalised.sum() > most:
        raise Unsupported(f"{problem.loss} with {problem.penalty} needs squared loss, p ≤ {most}.")
    with np.errstate(all="ignore"):
        if isinstance(problem.data, Rows):
            problem = replace(problem, data=problem.data.moments())
        if isinstance(problem.penalty, L0):
            coef = squares.subset_fits(problem)
        else:
            coef = over_bases(squares.concave_fits, problem)
        return Fits(coef, stationary(problem, coef) & ~unbounded(problem)[:, None])
