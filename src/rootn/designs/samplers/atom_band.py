"""The band on atoms. Rows of one atom share their x, so they are kept as a sorted run of y."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rootn.arguments import Array
from rootn.designs.columns import Atoms
from rootn.designs.noise import Noise
from rootn.designs.population import Population
from rootn.designs.samplers.band import BandSample, BandSampler
from rootn.designs.samplers.base import Sample
from rootn.designs.samplers.residuals import Counts, Residuals
from rootn.estimators.data import Rows
from rootn.estimators.fits import Fits, Problem
from rootn.estimators.losses import TwoSlopes

if TYPE_CHECKING:
    from rootn.estimators.quantile import Runs


class AtomBand(BandSampler):
    name = "band"
    numbers_per_row = 1
    lowest_rung = 10**4

    def __init__(
        self, population: Population, atoms: Atoms, noise: Noise, loss: TwoSlopes, likely: Array
    ) -> None:
        self.atoms = atoms
        centre = atoms.X @ population.target - atoms.signal
        super().__init__(population, noise, centre, loss, likely)

    def moves(self, change: Array) -> tuple[Array, Array]:
        exactly = self.atoms.X @ change.mT
        return exactly, exactly

    def gradient(self, sides: Counts, n: int) -> Array:
        """That of the contrast, over rows counted (R, K, 2) below and above the fit."""
        return np.asarray(sides @ self.slopes @ self.atoms.X / n)

    def draw(self, n: int, size: int, rng: np.random.Generator) -> Sample:
        return _Sample(self, n, self.signs(self.atoms.counts(size, n, rng).astype(int), rng), rng)


class _Sample(BandSample):
    sampler: AtomBand

    def __init__(self, sampler: AtomBand, n: int, signs: Counts, rng: np.random.Generator) -> None:
        self.y, self.ends, self.linear_term = np.zeros(0), 0 * signs, sampler.gradient(signs, n)
        super().__init__(sampler, n, signs, np.sqrt(n) * self.linear_term, rng)

    def keep(self, residuals: Residuals, shown: Counts) -> None:
        new, added = residuals.draw(shown, self.sampler.atoms.signal), shown.sum(axis=3)
        self.y = np.insert(self.y, self.ends.repeat(added.ravel()), new) if self.y.size else new
        counts = np.diff(self.ends)[..., 0] + added.sum(axis=2)
        stops = counts.cumsum().reshape(counts.shape)
        self.ends = np.stack([stops - counts, stops], axis=2)
        self.linear_term = self.sampler.gradient(residuals.hidden.sum(axis=3), self.n)

    def rows(self) -> Rows:
        return self._runs().rows(self.linear_term)

    def attempt(self, problem: Problem, guess: Array) -> Fits:
        from rootn.estimators.quantile import solve_runs

        shifted = replace(problem, data=problem.rows.plus(self.linear_term))
        return solve_runs(shifted, self._runs(), guess)

    def _runs(self) -> "Runs":
        from rootn.estimators.quantile import Runs  # numba is slow to import

        return Runs(self.sampler.atoms.X, self.y, self.ends, 1 / self.n)
