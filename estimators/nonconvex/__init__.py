"""Global minimisers where the loss or the penalty is not convex."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from rootn.arguments import Array, Mask
from rootn.errors import Unsupported
from rootn.estimators.data import Data, Moments, Rows
from rootn.estimators.fits import Fits, Index, Problem
from rootn.estimators.losses import Squared, Tukey, TwoSlopes
from rootn.estimators.nonconvex import biweight, curved, near, slopes, squares, sublevel, supports
from rootn.estimators.nonconvex.bases import over_bases, unbounded
from rootn.estimators.nonconvex.shapes import shape, slope
from rootn.estimators.penalties import Power

#: The most penalised coordinates: for L0, and for other concave penalties with squared loss.
MOST_SUBSETS, MOST_SQUARED = 15, 10
#: The most coordinates, penalised or not: with two slopes, a smooth convex loss and Tukey's.
MOST_SLOPES, MOST_SMOOTH, MOST_TUKEY = 6, 4, 3
#: Replications are solved in blocks of about this many rows.
BLOCK = 2**16


def solve(problem: Problem) -> Fits:
    """Fits that are certified where a global lower bound was met at a stationary point.

    A fit whose search did not close is NaN.
    """
    method, given = _method(problem), problem.data
    count, steps, p = problem.shape
    coef, certified = np.full((count, steps, p), np.nan), np.zeros((count, steps), dtype=np.bool_)
    with np.errstate(all="ignore"):
        if type(problem.loss) is Squared and isinstance(problem.data, Rows):
            problem = replace(problem, data=problem.data.moments())
        rows = problem.data.X.shape[1] if isinstance(problem.data, Rows) else 1
        sound, block = _in_range(problem, given), max(1, BLOCK // (rows * steps))
        for first in range(0, len(sound), block):
            some = sound[first : first + block]
            part = problem if len(some) == count else problem.restrict(some)
            coef[some] = found = method(part)
            certified[some] = stationary(part, found)
            # Only a linear term can fall for ever, which a two-slope certificate sees by itself.
            if problem.loss.smooth and not (isinstance(given, Rows) and given.linear_term is None):
                certified[some] &= ~unbounded(part)[:, None]
    return Fits(coef, certified)


@np.errstate(all="ignore")
def stationary(problem: Problem, coef: Array) -> Mask:
    """Which fits (R, T, p) pass the convex certificate, with the penalty's tangent in its place."""
    from rootn.estimators.certificates.smooth import certify  # numba is slow to import

    held = slope(problem.penalty, problem.lambdas[:, :, None], np.abs(coef))
    if isinstance(problem.loss, TwoSlopes):
        return slopes.stationary(problem, coef, held)
    return certify(problem, coef, slopes=held).certified


def _in_range(problem: Problem, given: Data) -> Index:
    """The replications whose data are finite, with columns that can be squared."""
    data, sound = problem.data, np.ones(problem.shape[0], dtype=np.bool_)
    for array in *vars(data).values(), problem.lambdas:
        if array is not None and not math.isfinite(np.vdot(array, array)):
            sound &= np.isfinite(array).reshape(len(array), -1).all(axis=1)
    if isinstance(data, Moments):
        sizes = data.gram.diagonal(0, 1, 2)
    else:
        sizes = np.einsum("rmp,rmp->rp", data.X, data.X)
    if np.count_nonzero(lost := sizes < 1e-280):
        used = sizes[:, None] > 0
        if isinstance(given, Rows):
            used = (given.X != 0) & (given.weights[:, :, None] > 0)
        sound &= ~(lost & used.any(axis=1)).any(axis=1)
    return (sound & (sizes < 1e280).all(axis=1)).nonzero()[0]


def _method(problem: Problem) -> Callable[[Problem], Array]:
    """The search for this loss and penalty, or a refusal."""
    loss, penalty = problem.loss, problem.penalty
    subsets = isinstance(penalty, Power) and not penalty.convex and penalty.gamma == 0

    def limit(most: int, penalised_only: bool = False) -> None:
        p = np.count_nonzero(problem.penalised) if penalised_only else len(problem.penalised)
        if p > most:
            kind = "penalised coordinates" if penalised_only else "coordinates"
            raise Unsupported(
                f"{loss} with {penalty} is solved to a global minimum for at most {most} {kind}, "
                f"and there are {p}. Use fewer columns, or a convex loss and penalty."
            )

    def refuse(reason: object) -> Unsupported:
        return Unsupported(f"{loss} with {penalty} cannot be solved to a global minimum: {reason}.")

    try:
        if not subsets:
            shape(penalty, np.ones(1))
    except Unsupported as error:
        raise refuse("the penalty is not a built-in one") from error
    if type(loss) is Squared:
        limit(MOST_SUBSETS if subsets else MOST_SQUARED, penalised_only=True)
        return squares.subset_fits if subsets else partial(over_bases, squares.concave_fits)
    if isinstance(loss, Tukey):
        if problem.rows.linear_term is not None:
            raise refuse("a bounded loss with a linear term has no minimum")
        limit(MOST_TUKEY)
        return biweight.fits
    if not loss.convex:
        raise refuse("Tukey is the only loss that need not be convex")
    if subsets and (loss.smooth or isinstance(loss, TwoSlopes)):
        limit(MOST_SUBSETS, penalised_only=True)
        return slopes.subset_fits if isinstance(loss, TwoSlopes) else supports.fits
    if isinstance(loss, TwoSlopes):
        limit(MOST_SLOPES)
        return slopes.concave_fits
    if not (loss.smooth and loss.peaked):
        raise refuse("the loss gives no lower bound of its curvature on an interval")
    limit(MOST_SMOOTH)
    return _smooth_fits


def _smooth_fits(problem: Problem) -> Array:
    """A search, for the replications that one step from the start does not settle."""
    coef, left = near.fits(problem), np.arange(problem.shape[0])
    if np.isfinite(coef).any():
        left = left[~stationary(problem, coef).all(axis=1)]
    if len(left):
        coef[left] = over_bases(partial(curved.fits, sublevel.enclose), problem.restrict(left))
    return coef
