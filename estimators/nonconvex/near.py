"""A convex loss on a sample so large that its curvature barely changes between the fits.

One box about the start holds the fits at every λ, and one matrix lies below the Hessian all over
it. After one Newton step, the quadratic with that matrix is a minorant that is tight to rounding.
"""

import numpy as np

from rootn.arguments import Array
from rootn.estimators.fits import Problem, predict
from rootn.estimators.nonconvex.curved import least_hessian
from rootn.estimators.nonconvex.landscape import Landscape
from rootn.estimators.nonconvex.shapes import shape, total
from rootn.estimators.nonconvex.squares import minimise
from rootn.estimators.nonconvex.sublevel import by_curvature

#: Where the box keeps less than this share of the curvature, one step would not be enough.
_STEADY = 0.997


def fits(problem: Problem) -> Array:
    """Fits that are global minimisers if they are stationary, and NaN where none was shown."""
    (count, steps, p), penalty, penalised = problem.shape, problem.penalty, problem.penalised
    if problem.start is None:
        return np.full(problem.shape, np.nan)
    land, first, loss = Landscape(problem, problem.start), np.arange(count) * steps, problem.loss
    start, lambdas = land.anchor, land.lambdas.reshape(count, steps)
    at, radius = land.at(first, start), np.full(start.shape, np.inf)
    for _ in range(2):  # The less of its penalty a fit can save, the nearer it must be.
        ends = np.stack([start, np.clip(0, start - radius, start + radius)])[:, :, None]
        paid, cheapest = total(penalty, lambdas, ends, penalised)
        radius = by_curvature(land, first, (paid - cheapest).max(axis=1)[:, None], 1.5)
    hessian, least = at.rows.gram(at.curvature), least_hessian(land, at, 0 * start, radius)
    steady = least.diagonal(0, 1, 2) >= _STEADY * hessian.diagonal(0, 1, 2)
    if not (np.isfinite(radius).all() and steady.all()):
        return np.full(problem.shape, np.nan)

    box, shapes = np.stack([start - radius, start + radius], axis=1), shape(penalty, lambdas)
    point = minimise(hessian, at.gradient, start, box, shapes, penalised)[0].reshape(-1, p)
    r = np.repeat(np.arange(count), steps)
    rows, least, shapes = land.rows.select(r), least[r], shapes.reshape(-1, 1, 4)
    eta = predict(rows.X, point)
    slopes = loss.derivative(rows.y, eta)
    gradient = rows.average(slopes) + rows.linear
    coef = minimise(least, gradient, point, box[r], shapes, penalised)[0][:, 0]

    # The contrast less its minorant is convex, so its slope at the end of the step bounds it there.
    step, turn = coef - point, loss.derivative(rows.y, predict(rows.X, coef)) - slopes
    excess = np.vecdot(rows.average(turn) - np.vecdot(least, step[:, None]), step)
    slack = land.summed(np.arange(len(r)), point, slopes * (eta - land.eta[r]), 0 * eta)[2]
    coef[~(excess <= slack)] = np.nan
    return coef.reshape(problem.shape)
