"""Certified fits for a smooth convex loss with a convex penalty."""

from dataclasses import replace

import numpy as np

from rootn.estimators.certificates import certify
from rootn.estimators.convex.model import least_squares_paths
from rootn.estimators.data import Rows
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.kernel import packed


def solve(problem: Problem) -> Fits:
    """Minimise, then certify."""
    moments = problem.data
    if isinstance(moments, Rows):
        with np.errstate(all="ignore"):
            moments = moments.moments()
        problem = replace(problem, data=moments)
    gram, cross, lambdas = packed(moments.gram), packed(moments.cross), packed(problem.lambdas)
    coef = np.empty((max(len(gram), len(cross), len(lambdas)), lambdas.shape[1], gram.shape[1]))
    penalised = np.ascontiguousarray(problem.penalised)
    least_squares_paths(gram, cross, lambdas, penalised, *problem.penalty.terms, coef)
    return certify(problem, coef)
