"""The law of the columns x, and of the signal that each row carries."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy.stats import poisson
from scipy.stats.sampling import DiscreteAliasUrn

from rootn.arguments import Array

#: A normal signal's nodes are evenly spaced, out to this many sd.
REACH = 12
_MANY_ATOMS = 8192


@dataclass(frozen=True)
class Nodes:
    """Quadrature over x. At each node, x has mean `X` and covariance `spread`."""

    X: Array
    signal: Array
    shares: Array
    spread: Array

    def average(self, values: Array) -> Array:
        """E[values · x]."""
        return (self.shares * values) @ self.X

    def gram(self, values: Array | float = 1.0) -> Array:
        """E[values · xx']."""
        weights = self.shares * values
        return np.asarray((self.X.T * weights) @ self.X + weights.sum() * self.spread)

    def leverages(self, matrix: Array) -> Array:
        """The mean of x'·matrix⁻¹·x at each node."""
        metric = np.linalg.inv(matrix)
        return np.asarray(((self.X @ metric) * self.X).sum(axis=1) + np.vdot(metric, self.spread))


@dataclass(frozen=True)
class Gaussian:
    """Centred normal columns with signal offset + x'β, after a column of ones if `constant`."""

    covariance: Array
    beta: Array
    offset: float
    constant: bool = False
    fixed = False

    @cached_property
    def factor(self) -> Array:
        return np.linalg.cholesky(self.covariance).astype(np.float64)

    def draw(self, size: int, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        return self.from_normals(rng.standard_normal((size, n, len(self.beta))))

    def from_normals(self, normals: Array) -> tuple[Array, Array]:
        X = normals @ self.factor.T.copy()  # A transposed view takes twice as long.
        return after_ones(X) if self.constant else X, self.offset + X @ self.beta

    def nodes(self, order: int) -> Nodes:
        """Given the signal, the rest of x is independent of y: one dimension is enough.

        This is exact at any φ whose slopes are a multiple of β, and every target is one.
        """
        sd = np.sqrt(self.beta @ self.covariance @ self.beta)
        z = np.linspace(-REACH, REACH, 20 * order + 1)
        along = self.covariance @ self.beta / (sd or 1.0)
        X, spread = np.outer(z, along), self.covariance - np.outer(along, along)
        if self.constant:
            X, spread = after_ones(X), np.pad(spread, (1, 0))
        density = np.exp(-(z**2) / 2)
        return Nodes(X, self.offset + sd * z, density / density.sum(), spread)

    def with_constant(self) -> "Gaussian":
        return replace(self, constant=True)


@dataclass(frozen=True)
class Atoms:
    """Equally likely rows. A `fixed` design takes them in turn, with nothing left to chance."""

    X: Array
    signal: Array
    fixed: bool = False

    def draw(self, size: int, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        if self.fixed:
            rows = np.tile(np.arange(n) % len(self.X), (size, 1))
        else:
            rows = rng.integers(len(self.X), size=(size, n))
        return self.X.take(rows, axis=0), self.signal[rows]

    def counts(self, size: int, n: int, rng: np.random.Generator) -> Array:
        """How often each row occurs in each of `size` samples."""
        atoms = len(self.X)
        if self.fixed:
            return np.tile(n // atoms + (np.arange(atoms) < n % atoms), (size, 1)).astype(float)
        if atoms >= max(_MANY_ATOMS, n**0.5 / 4):
            return _topped_up(atoms, size, n, rng)
        return rng.multinomial(n, np.full(atoms, 1 / atoms), size).astype(np.float64)

    def nodes(self, order: int) -> Nodes:
        atoms, p = self.X.shape
        return Nodes(self.X, self.signal, np.full(atoms, 1 / atoms), np.zeros((p, p)))

    def with_constant(self) -> "Atoms":
        return replace(self, X=after_ones(self.X))


Columns: TypeAlias = Gaussian | Atoms


def _topped_up(atoms: int, size: int, n: int, rng: np.random.Generator) -> Array:
    """Multinomial counts, in a fraction of NumPy's time where there are many atoms.

    Given their total, Poisson counts are multinomial. They share one law, and so one table. Their
    total is aimed a little short of n, and the rest are drawn one by one.
    """
    counts = np.zeros((size, atoms))
    if n > 2 * atoms:
        mean = (n - 1.5 * n**0.5) / atoms
        low, high = max(int(mean - 9 * mean**0.5), 0), int(mean + 9 * mean**0.5) + 20
        urn = DiscreteAliasUrn(poisson.pmf(np.arange(low, high), mean), random_state=rng)
        again = np.arange(size)
        while len(again):
            counts[again] = low + urn.rvs((len(again), atoms))
            again = np.flatnonzero(counts.sum(axis=1) > n)
    for row in counts:
        row += np.bincount(rng.integers(atoms, size=n - int(row.sum())), minlength=atoms)
    return counts


def after_ones(X: Array) -> Array:
    return np.concatenate([np.ones((*X.shape[:-1], 1)), X], axis=-1)
