"""Bounded scores of a replication, and the samples whose means add up to a score's discrepancy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from rootn.arguments import Array
from rootn.checks.engine.rows import MOST_HELD
from rootn.checks.rules import betting
from rootn.checks.rules.betting import Moments

_CELLS = 2**17  # of scores at once, to stay in the cache
#: rows(start, stop) gives those rows of a sample.
Reader: TypeAlias = Callable[[int, int], Array]


@dataclass(frozen=True, eq=False)
class Scores:
    """Functions of a row, between `least` and `greatest`, whose means a claim fixes.

    If it is true, each has the mean `centre`, or else that of a reference sample. A mean that is
    `width` away stands for an error of `tolerance` in `what`, and is the unit of a discrepancy.
    """

    what: str
    names: Sequence[str]
    #: With `pairs` it gives factors, and the scores are their products, two by two.
    of: Callable[[Array], Any]
    least: Array | float
    greatest: Array | float
    centre: Array | float
    width: Array | float
    tolerance: float
    pairs: bool = False
    #: Whether the pairs include each factor with itself.
    diagonal: bool = False
    binary: bool = False
    #: Whether a mean may be too high, and too low.
    sides: tuple[bool, bool] = (True, True)
    #: False if the centre is itself estimated, so that a small discrepancy says nothing.
    exact: bool = True
    #: The dimension of the space in which these scores were sought as the worst, if they were.
    searched: int = 0
    #: Whether the claim is that an event never happens, or always does. One case then disproves it.
    sure: bool = False
    #: The discrepancy from which it would move the other scores too, and is named before them.
    overriding: float = np.inf
    #: From a discrepancy to the error in `what`, if that is not proportional to it.
    natural: Callable[[Array], Array] | None = None

    def error(self, discrepancy: Array) -> Array:
        return self.natural(discrepancy) if self.natural else self.tolerance * discrepancy

    def moments(self, rows: Array, paired: Array | None = None) -> Moments:
        """Of the scores less their centre, or less those of `paired` rows, in units of `width`."""
        count = len(self.names)
        step = max(64, _CELLS // (rows.shape[1] if self.pairs else count))
        sums = np.zeros((3, count))
        for start in range(0, len(rows), step):
            some = slice(start, start + step)
            scores, others = self.of(rows[some]), None if paired is None else self.of(paired[some])
            sums += (self._pair_sums if self.pairs else self._sums)(scores, others)
        total, square, above = sums / self.width ** np.array([[1], [2], [2]])
        squares = np.array([square, square] if self.pairs else [above, square - above])
        ends = (self.centre, self.centre) if paired is None else (self.least, self.greatest)
        reach = np.array([self.greatest - ends[0] + 0 * total, ends[1] - self.least + 0 * total])
        return Moments(len(rows), total, square, squares, reach / self.width, self.binary)

    def _sums(self, scores: Array, others: Array | None) -> list[Array]:
        if self.binary and others is None:
            ones, rest = np.count_nonzero(scores, axis=0), 1 - self.centre
            above = ones * rest**2
            below = (len(scores) - ones) * self.centre**2
            return [ones - len(scores) * self.centre, above + below, above]
        x = np.subtract(scores, self.centre if others is None else others, dtype=np.float64)
        gains = np.maximum(x, 0)
        return [np.ones(len(x)) @ x, _dots(x, x), _dots(gains, gains)]

    def _pair_sums(self, a: Array, b: Array | None) -> list[Array]:
        upper = np.triu_indices(a.shape[1], 0 if self.diagonal else 1)
        total, square = _gram(a)[upper], _gram(a * a)[upper]
        if b is None:
            square += self.centre * (len(a) * self.centre - 2 * total)
            total -= len(a) * self.centre
        else:
            square += (_gram(b * b) - 2 * _gram(a * b))[upper]
            total -= _gram(b)[upper]
        return [total, np.maximum(square, 0), square]


def _dots(a: Array, b: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", a, b))


def _gram(a: Array) -> Array:
    return a.T @ a


@dataclass(frozen=True, eq=False)
class Sample:
    """Independent rows, of which `count(fits)` go with so many fits.

    Its part in a discrepancy is its mean score, less that of any `paired` rows, times `sign`.
    """

    rows: Reader
    count: Callable[[int], int] = int
    paired: Reader | None = None
    sign: int = 1
    _sums: WeakKeyDictionary[Scores, dict[int, Moments]] = field(default_factory=WeakKeyDictionary)

    def between(self, scores: Scores, start: int, stop: int) -> Moments:
        """The moments of the rows that go with the fits from `start` to `stop`."""
        first, last = self.count(start), self.count(stop)

        def part(start: int, stop: int) -> Moments:
            paired = self.paired(start, stop) if self.paired else None
            return scores.moments(self.rows(start, stop), paired)

        # Asking for the last row first draws them all in one go.
        step = MOST_HELD // self.rows(last - 1, last).shape[1]
        parts = (part(row, min(row + step, last)) for row in range(first, last, step))
        found = reduce(Moments.plus, parts)
        found = found if self.sign > 0 else found.negated()
        known = self._sums.setdefault(scores, {})
        if first == 0 or first in known:
            known[last] = known[first].plus(found) if first else found
        if len(known) > max(3, _CELLS // len(scores.names)):
            del known[next(iter(known))]
        return found

    def up_to(self, scores: Scores, fits: int) -> Moments:
        known, last = self._sums.setdefault(scores, {}), self.count(fits)
        if last not in known:
            first = max((count for count in known if count < last), default=0)
            rest = Sample(self.rows, int, self.paired, self.sign, self._sums)
            rest.between(scores, first, last)
        return known[last]


#: Independent samples, whose parts add up to the discrepancy.
Plan: TypeAlias = Sequence[Sample]


class Measured(NamedTuple):
    value: Array
    error: Array

    def at(self, index: int) -> "Measured":
        return Measured(self.value[index], self.error[index])


class Source(NamedTuple):
    """The fits at one n. `plans(fits)` are the ways to a discrepancy, and the first is plain."""

    n: int
    rows: Callable[[int], Array]
    plans: Callable[[int], Sequence[Plan]]

    def discrepancy(self, scores: Scores, fits: int, plain: bool = False) -> Measured:
        """Each score's discrepancy, by the `plain` plan or else the one that measures it best."""
        plans = self.plans(1 if plain else fits)
        found = [[sample.up_to(scores, fits) for sample in plan] for plan in plans]
        values = np.array([betting.mean(samples) for samples in found])
        errors = np.array([betting.standard_error(samples) for samples in found])
        best = errors.argmin(axis=0), np.arange(values.shape[1])
        return Measured(values[best], errors[best])


#: Scores that are chosen afresh at each look, from so many earlier fits.
Learner: TypeAlias = Callable[[Source, int], Scores]
