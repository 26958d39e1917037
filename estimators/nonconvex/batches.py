"""Parts of a batch of problems."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rootn.arguments import Array, Mask
from rootn.estimators.data import Moments, Rows, pick
from rootn.estimators.fits import Problem

Index: TypeAlias = NDArray[np.intp]


def extent(problem: Problem) -> tuple[int, int, int]:
    """The numbers of replications, of λ's and of coordinates."""
    arrays = *vars(problem.data).values(), problem.lambdas, problem.start
    count = max(len(array) for array in arrays if array is not None)
    return count, problem.lambdas.shape[1], len(problem.penalised)


def restrict(problem: Problem, replications: Index, columns: Mask) -> Problem:
    """The problem on some replications, with the other columns' coefficients held at 0."""

    def cut(array: Array) -> Array:
        return pick(array, replications)[..., columns]

    data = problem.data
    if isinstance(data, Moments):
        square = None if data.square is None else pick(data.square, replications)
        data = Moments(cut(data.gram)[:, columns], cut(data.cross), square)
    else:
        y, weights = pick(data.y, replications), pick(data.weights, replications)
        data = Rows(cut(data.X), y, weights, None if data.tilt is None else cut(data.tilt))
    return replace(
        problem,
        data=data,
        lambdas=pick(problem.lambdas, replications),
        penalised=problem.penalised[columns],
        radius=None if problem.radius is None else problem.radius[columns],
        start=None if problem.start is None else cut(problem.start),
    )


def predict(X: Array, coef: Array) -> Array:
    """The linear predictors (R, m) of one fit (R, p) for each replication."""
    return coef @ X[0].T if len(X) == 1 else (X @ coef[:, :, None])[:, :, 0]
