"""Means of simple functions of a data set. A smooth estimator is nearly linear in them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rootn.arguments import Array

Columns = NDArray[np.float32]
_MOST_COLUMNS, _MOST_NUMBERS = 20, 200
#: The most columns for which each is tried as a response, and for which cubes are.
_MOST_RESPONSES, _MOST_CUBED = 12, 6


def arrays(data: Any) -> Iterator[NDArray[Any]]:
    """The numeric arrays in a data set, however it is put together."""
    if isinstance(data, np.ndarray):
        if data.dtype.kind in "biuf":
            yield np.asarray(data)
    elif isinstance(data, tuple | list):
        for part in data if len(data) <= _MOST_NUMBERS else ():
            yield from arrays(part)
    elif isinstance(data, Mapping):
        yield from arrays(tuple(data.values()))
    elif is_dataclass(data):
        yield from arrays(tuple(getattr(data, field.name) for field in fields(data)))
    elif hasattr(data, "select_dtypes"):
        yield data.select_dtypes(["number", "bool"]).to_numpy(float)
    elif hasattr(data, "__array__") or isinstance(data, Real):
        yield from arrays(np.asarray(data))


class Recipe(NamedTuple):
    """Monomials of the columns up to `degree`, and curves of the index that predicts `response`."""

    degree: int
    response: int | None = None


@dataclass(frozen=True)
class _Table:
    """Columns of one length, each named by its array and its place in it."""

    places: list[tuple[int, int]]
    centres: Array
    #: One over each column's sd.
    shrinkage: Columns
    #: Row j holds the standardised linear prediction of column j from the others.
    indices: Columns

    @classmethod
    def of(cls, found: list[NDArray[Any]], places: list[tuple[int, int]]) -> "_Table":
        values = np.array([_columns(found[i])[j] for i, j in places], dtype=np.float64)
        precision = np.linalg.pinv(np.atleast_2d(np.corrcoef(values)), hermitian=True)
        indices = np.eye(len(places)) - precision / np.diag(precision)[:, None]
        spreads = (indices @ ((values.T - values.mean(axis=1)) / values.std(axis=1)).T).std(axis=1)
        indices /= np.maximum(spreads, 1e-3)[:, None]
        shrinkage = (1 / values.std(axis=1, keepdims=True)).astype(np.float32)
        return cls(places, values.mean(axis=1), shrinkage, indices.astype(np.float32))

    def means(self, found: list[NDArray[Any]], recipe: Recipe) -> Iterator[NDArray[Any]]:
        columns = [_columns(found[i])[j] for i, j in self.places]
        if recipe.degree == 1:
            yield np.array([column.sum() / len(column) for column in columns])
            return
        z = np.empty((len(columns) + 1, len(columns[0])), np.float32)
        z[0] = 1
        for i, column in enumerate(columns):
            z[1 + i] = column - self.centres[i]
        z[1:] *= self.shrinkage
        yield _monomials(z, recipe.degree)
        if recipe.degree == 3:
            np.tanh(z[1:], out=z[1:])
            yield _monomials(z, 3)
            if len(columns) <= 2:  # Steeper curves follow a quantile's step.
                np.tanh(4 * z[1:], out=z[1:])
                yield _monomials(z, 3)
        if (j := recipe.response) is not None and j < len(columns):
            curves = np.empty((10, z.shape[1]), np.float32)
            np.tanh(0.4 * self.indices[j] @ z[1:], out=curves[0])
            for power in range(1, 5):
                np.multiply(curves[power - 1], curves[0], out=curves[power])
            np.multiply(curves[:5], z[1 + j], out=curves[5:])
            yield (z @ curves.T).ravel() / z.shape[1]


def _columns(array: NDArray[Any]) -> NDArray[Any]:
    """With the observations, which lie along its longest axis, last."""
    if array.ndim == 1:
        return array[None]
    length = max(array.shape)
    return array.swapaxes(array.shape.index(length), -1).reshape(-1, length)


@cache
def _upper(size: int) -> NDArray[np.intp]:
    return np.flatnonzero(np.tri(size).T)


def _monomials(z: Columns, degree: int) -> NDArray[Any]:
    """The first row of `z` is 1, so products of `degree` rows hold the lower degrees too."""
    blocks = [z] if degree == 2 else [z[i:] * z[i] for i in range(len(z))]
    products = [(block @ z[-len(block) :].T).take(_upper(len(block))) for block in blocks]
    return np.asarray(np.concatenate(products) / z.shape[1])


class Features:
    """Laid out from one data set of size n. Short arrays and numbers are taken as they are."""

    def __init__(self, data: Any, n: int) -> None:
        found = list(arrays(data))
        long = [i for i, array in enumerate(found) if max(array.shape, default=1) > n / 16]
        self._short = [i for i in range(len(found)) if i not in long]
        if sum(found[i].size for i in self._short) > _MOST_NUMBERS:
            self._short = []
        lengths: dict[int, list[tuple[int, int]]] = {}
        for i in long:
            columns = _columns(np.atleast_1d(found[i]))
            varying = np.isfinite(columns).all(axis=1) & (columns != columns[:, :1]).any(axis=1)
            lengths.setdefault(columns.shape[1], []).extend(
                (i, j) for j in map(int, np.flatnonzero(varying))
            )
        self._tables = [
            _Table.of(found, places)
            for places in lengths.values()
            if 0 < len(places) <= _MOST_COLUMNS
        ]

    @property
    def width(self) -> int:
        return sum(len(table.places) for table in self._tables)

    def recipes(self) -> list[list[Recipe]]:
        """In rounds of rising cost."""
        if not self._tables:
            return [[Recipe(1)]] if self._short else []
        widest = max(len(table.places) for table in self._tables)
        indexed = [Recipe(2, j) for j in range(widest) if 1 < widest <= _MOST_RESPONSES]
        cubic = [Recipe(3)] if widest <= _MOST_CUBED else []
        return [[Recipe(1), Recipe(2)], *filter(None, [indexed + cubic])]

    def of(self, data: Any, recipe: Recipe) -> Array:
        found = list(arrays(data))
        parts = [found[i].ravel() for i in self._short]
        parts += [means for table in self._tables for means in table.means(found, recipe)]
        return np.concatenate(parts, dtype=np.float64)
