"""X'X and X'y drawn directly, for squared loss on normal columns."""

import numpy as np

from rootn.designs.columns import Gaussian
from rootn.designs.noise import Noise
from rootn.designs.population import Population
from rootn.designs.samplers.base import Sample, Sampler
from rootn.errors import InvalidArgument
from rootn.estimators.data import Moments


class GramSampler(Sampler):
    """Rotate the sample so that the ones and the noise span its first two axes.

    The columns stay normal, so two of their rows are drawn and the other n − 2 are a Wishart
    matrix. Of the noise only Σε and Σε² matter; without a closed form they are streamed.
    """

    def __init__(self, population: Population, columns: Gaussian, noise: Noise) -> None:
        super().__init__(population)
        self.columns, self.noise = columns, noise
        self.constant_cost = noise.has_squares
        self.name = "Gram" if self.constant_cost else "rows of noise, with a Gram matrix"
        self.largest_n = 1e12 if self.constant_cost else 1e8

    def width(self, n: int) -> float:
        return len(self.population.target) ** 2

    def draw(self, n: int, size: int, rng: np.random.Generator) -> Sample:
        columns, p = self.columns, len(self.columns.beta)
        if n < p + 2:
            raise InvalidArgument("n", f"has the rung {n}", f"Start the ladder at {p + 2} or more")
        sums, squares = self.noise.sums_and_squares(n, size, rng)
        bartlett = np.triu(rng.standard_normal((size, p, p)), 1)
        bartlett[:, range(p), range(p)] = np.sqrt(rng.chisquare(n - 2 - np.arange(p), (size, p)))
        X = np.concatenate([rng.standard_normal((size, 2, p)), bartlett], axis=1) @ columns.factor.T
        ones = np.zeros((size, p + 2))
        ones[:, 0] = np.sqrt(n)
        y = X @ columns.beta + columns.offset * ones
        y[:, 0] += sums / np.sqrt(n)
        y[:, 1] += np.sqrt(np.maximum(squares - sums**2 / n, 0))
        if columns.constant:
            X = np.concatenate([ones[..., None], X], axis=2)
        return self._sample(n, Moments(X.mT @ X / n, (y[:, None] @ X)[:, 0] / n))
