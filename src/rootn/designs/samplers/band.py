"""Samples for absolute and quantile loss in which only the residuals near the fit are drawn.

The loss is linear over the rows that the fit never reaches, so their counts stand for them.
A fit that stays inside the band minimises the whole sample's contrast, which is nowhere lower.
"""

import numpy as np

from rootn.arguments import Array
from rootn.designs.columns import Atoms
from rootn.designs.noise import Noise
from rootn.designs.population import Population
from rootn.designs.samplers.base import Sample, Sampler, Solver
from rootn.estimators.data import Rows
from rootn.estimators.fits import Fits
from rootn.estimators.losses import TwoSlopes

_MOST_ROWS = 2e7  # in a batch


class BandSampler(Sampler):
    """`likely` holds values of √n(φ − β) that the first band should cover."""

    name = "band"
    local = True
    largest_n = 1e10

    def __init__(
        self, population: Population, atoms: Atoms, noise: Noise, loss: TwoSlopes, likely: Array
    ) -> None:
        super().__init__(population)
        self.atoms, self.law = atoms, noise.law
        self.slopes = np.array([loss.slopes[0], -loss.slopes[1]])
        self.eta = atoms.X @ population.target
        self.centre = self.eta - atoms.signal  # the noise at which a residual is 0
        moves = likely @ atoms.X.T
        self.reach = np.c_[moves.min(axis=0), moves.max(axis=0)]
        self.reach += np.outer(moves.std(axis=0), [-1, 1])

    @property
    def ladder(self) -> tuple[int, ...]:
        return 10**4, 10**6, 10**8

    def width(self, n: int) -> float:
        share = np.diff(self.law.cdf(self.centre[:, None] + self.reach / np.sqrt(n))).mean()
        return float(n * share * (self.atoms.X.shape[1] + 2) + self.atoms.X.size)

    def draw(self, n: int, size: int, rng: np.random.Generator) -> Sample:
        counts = self.atoms.counts(size, n, rng)
        below = rng.binomial(counts.astype(np.int64), self.law.cdf(self.centre))
        return BandSample(self, n, np.stack([below, counts - below], axis=2).astype(np.int64), rng)


class BandSample(Sample):
    """`hidden` counts each atom's rows below and above the band, which starts empty."""

    data: Rows

    def __init__(
        self, sampler: BandSampler, n: int, hidden: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.sampler, self.hidden, self.rng = sampler, hidden, rng
        size, (atoms, p) = len(hidden), sampler.atoms.X.shape
        self.band = np.zeros((atoms, 2))
        tilt = hidden @ sampler.slopes @ sampler.atoms.X / n
        empty = Rows(np.zeros((size, 0, p)), np.zeros((size, 0)), np.zeros((size, 0)), tilt)
        super().__init__(n, empty, np.sqrt(n) * tilt)

    def fit(self, solver: Solver) -> Fits:
        """Fit, widening the band until it holds every fit. No replication is dropped."""
        if not self.band.any():
            self._reveal(self.sampler.reach / np.sqrt(self.n))
        while True:
            fits = solver(self.data)
            moves = fits.coef @ self.sampler.atoms.X.T - self.sampler.eta
            within = np.stack([moves >= self.band[:, 0], moves <= self.band[:, 1]], axis=3)
            inside = (within | (self.hidden == 0)[:, None]).all(axis=(2, 3)) & fits.certified
            if inside.all() or not self.hidden.any() or 2 * self.data.y.size > _MOST_ROWS:
                return Fits(fits.coef, inside)
            self._reveal(self.band + np.diff(self.band) * [-0.5, 0.5])

    def _reveal(self, band: Array) -> None:
        """Draw the rows between the present band and a wider one, given the hidden counts."""
        sampler, rng, size = self.sampler, self.rng, len(self.hidden)
        old, new = (sampler.law.cdf(sampler.centre[:, None] + edge) for edge in (self.band, band))
        beyond = np.abs(old - [0, 1])
        shown = rng.binomial(
            self.hidden, np.minimum(abs(new - old) / np.maximum(beyond, 1e-300), 1)
        )
        self.hidden, self.band = self.hidden - shown, band

        totals = shown.sum(axis=(1, 2))
        cells = np.repeat(np.tile(np.arange(old.size), size), shown.ravel())
        levels = old.ravel()[cells] + (new - old).ravel()[cells] * rng.random(len(cells))
        used = np.arange(max(totals.max(), 1)) < totals[:, None]
        atom, y = np.zeros(used.shape, dtype=np.intp), np.zeros(used.shape)
        atom[used] = cells // 2
        y[used] = sampler.atoms.signal[cells // 2] + sampler.law.ppf(levels)
        self.data = Rows(
            np.concatenate([self.data.X, sampler.atoms.X.take(atom, axis=0)], axis=1),
            np.concatenate([self.data.y, y], axis=1),
            np.concatenate([self.data.weights, used / self.n], axis=1),
            self.hidden @ sampler.slopes @ sampler.atoms.X / self.n,
        )
