"""Batches of data sets, in the two forms that solvers take.

The first axis of every array runs over replications. An array whose first axis has length 1
is shared by all of them. The records are never changed, but freezing them would cost a small fit
a twentieth of its time.
"""

from dataclasses import dataclass, replace
from functools import cache, partial
from importlib import import_module
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rootn.arguments import Array

#: The compiled passes over rows, imported when they are first needed.
products = cache(partial(import_module, "rootn.estimators.smooth.products"))


def pick(array: Array, replications: slice | NDArray[np.intp]) -> Array:
    """Those replications of an array, which stays shared if it was."""
    return array if len(array) == 1 else array[replications]


@dataclass
class Moments:
    """The contrast φ'Gφ − 2c'φ: all that squared loss needs of the data."""

    gram: Array  # (R, p, p)
    cross: Array  # (R, p)
    square: Array | None = None  # (R,): the mean of y², which sets the scale of rounding in c

    @classmethod
    def about(cls, point: Array, gradient: Array, hessian: Array) -> "Moments":
        """The quadratic that has this gradient and this Hessian at a point."""
        return cls(hessian / 2, (np.vecdot(hessian, point[:, None]) - gradient) / 2)

    def plus(self, linear: Array) -> "Moments":
        """The contrast plus linear'φ."""
        return replace(self, cross=self.cross - linear / 2)


@dataclass
class Rows:
    """The contrast Σ_i w_i ρ(y_i, x_i'φ) + linear_term'φ.

    A weight is the row's share of its sample, and may be 0. `linear_term` stands for rows that were
    summed because the loss is linear over them.
    """

    X: Array  # (R, m, p)
    y: Array  # (R, m)
    weights: Array  # (R, m)
    linear_term: Array | None = None  # (R, p)

    @property
    def linear(self) -> Array:
        """`linear_term`, or else a zero for each column. A `Contrast` may need another length."""
        return np.zeros((1, self.X.shape[2])) if self.linear_term is None else self.linear_term

    def plus(self, linear: Array) -> "Rows":
        """The contrast plus linear'φ."""
        before = np.zeros((1, 1)) if self.linear_term is None else self.linear_term
        return replace(self, linear_term=before + linear)

    def select(self, replications: slice | NDArray[np.intp]) -> "Rows":
        """Some of the replications. Shared arrays stay shared."""
        X, y, weights = (pick(array, replications) for array in (self.X, self.y, self.weights))
        linear_term = None if self.linear_term is None else pick(self.linear_term, replications)
        return Rows(X, y, weights, linear_term)

    def average(self, values: Array) -> Array:
        """Σ_i w_i values_i x_i, of shape (R, p)."""
        weighted = self.weights * values
        if len(self.X) == 1:
            return weighted @ self.X[0]  # type: ignore[no-any-return]
        return (weighted[:, None, :] @ self.X)[:, 0]

    def gram(self, values: Array | float = 1.0) -> Array:
        """Σ_i w_i values_i x_i x_i', of shape (R, p, p)."""
        weighted, (count, m, p) = self.weights * values, self.X.shape
        if count == 1 and len(weighted) > p:  # One product then serves the whole batch.
            outer = (self.X[0, :, :, None] * self.X[0, :, None]).reshape(m, p * p)
            return (weighted @ outer).reshape(len(weighted), p, p)
        return (self.X.mT * weighted[:, None, :]) @ self.X

    def moments(self) -> Moments:
        """What squared loss needs of these rows."""
        moments = Moments(*products().moments(self.X, self.y, self.weights))
        return moments if self.linear_term is None else moments.plus(self.linear_term)


Data: TypeAlias = Rows | Moments
