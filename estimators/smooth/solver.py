"""Certified fits for a smooth convex loss with a convex penalty."""

from dataclasses import replace

import numpy as np

from rootn.arguments import Array, Mask
from rootn.estimators._numba.kernel import packed
from rootn.estimators.certificates.smooth import certify, gradient_sizes
from rootn.estimators.data import Moments, Rows
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.losses import Squared
from rootn.estimators.smooth.calls import compiled
from rootn.estimators.smooth.newton import newton_paths
from rootn.estimators.smooth.squares import least_squares_paths


def solve(problem: Problem) -> Fits:
    """Minimise, then certify. Overflow shows as an uncertified fit, not as a warning."""
    data = problem.data
    if type(problem.loss) is Squared and isinstance(data, Rows):
        data = data.moments()
        problem = replace(problem, data=data)
    if isinstance(data, Moments):
        return certify(problem, _least_squares(problem, data))
    with np.errstate(all="ignore"):
        fits = _newton(problem, hasty=True)
        if np.count_nonzero(fits.certified) < fits.certified.size:
            some = np.flatnonzero(~fits.certified.all(1))
            again = _newton(problem.restrict(some), hasty=False)
            for whole, part in zip(vars(fits).values(), vars(again).values(), strict=True):
                whole[some] = part
        return fits


def _penalty(problem: Problem) -> tuple[Array, Mask, float, float, float]:
    return packed(problem.lambdas), np.ascontiguousarray(problem.penalised), *problem.penalty.terms


def _least_squares(problem: Problem, moments: Moments) -> Array:
    grids, points = problem.lambdas.shape
    count = max(grids, len(moments.gram), len(moments.cross))
    coef = np.empty((count, points, len(problem.penalised)))
    least_squares_paths(packed(moments.gram), packed(moments.cross), *_penalty(problem), coef)
    return coef


def _newton(problem: Problem, hasty: bool) -> Fits:
    """`hasty` allows shortcuts that are nearly always right. The certificate tells."""
    loss, rows, p = problem.loss, problem.rows, len(problem.penalised)
    linear_term = np.zeros((1, p)) if rows.linear_term is None else rows.linear_term
    start = np.zeros((1, p)) if problem.start is None else problem.start
    coef, sizes = np.empty(problem.shape), gradient_sizes(rows, loss)
    with compiled(loss, rows) as (kind, fields):
        newton_paths(
            kind,
            packed(rows.X),
            packed(rows.y),
            packed(rows.weights),
            packed(linear_term),
            sizes.columns,
            packed(start),
            problem.start is not None,
            *_penalty(problem),
            hasty,
            hasty and not loss.kinks,  # No step across a kink can be foreseen.
            fields,
            coef,
        )
    return certify(problem, coef, sizes)
