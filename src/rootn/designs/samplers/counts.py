"""Samples from a design on atoms, as weights on the atoms."""

import numpy as np

from rootn.arguments import Array
from rootn.designs.columns import Atoms
from rootn.designs.design import Independent
from rootn.designs.population import Population
from rootn.designs.responses import Additive
from rootn.designs.samplers.base import Sample, Sampler
from rootn.designs.samplers.rows import RowsSampler
from rootn.estimators.data import Rows


class CountsSampler(Sampler):
    """Each atom's count and mean response, or else a count for each value of (x, y).

    Where the noise has no closed form for its sums they are streamed, at the cost of rows.
    """

    @classmethod
    def of(cls, population: Population, condenses: bool = True) -> "CountsSampler | None":
        """The sampler, if counts say all that the contrast needs of this design."""
        design, loss = population.design, population.loss
        if not (isinstance(design, Independent) and isinstance(design.columns, Atoms)):
            return None
        response, signal = design.response, design.columns.signal
        if loss and loss.pools and not (isinstance(response, Additive) and response.noise.constant):
            return cls(population, condenses, design.columns, None)
        if isinstance(response, Additive) and not response.noise.discrete:
            return None
        values = response.rule(signal, np.zeros((len(signal), 0)), 0)
        # A family's rule skips whole numbers where there are too many.
        if not isinstance(response, Additive) and np.diff(values[0]).max() > 1:
            return None
        return cls(population, condenses, design.columns, values)

    def __init__(
        self,
        population: Population,
        condenses: bool,
        atoms: Atoms,
        values: tuple[Array, Array] | None,
    ) -> None:
        """`values` are those of y at each atom, with their shares."""
        super().__init__(population, condenses)
        self.atoms, self.values, self.rows = atoms, values, RowsSampler(population, condenses)
        assert isinstance(population.design, Independent)
        self.response = population.design.response
        self.constant_cost = self.response.has_sums
        self.name = "counts" if self.constant_cost else "rows, summed at each atom"
        self.largest_n = 1e12 if self.constant_cost else 1e8
        self.rows_up_to = 0 if atoms.fixed else len(atoms.X) // 4

    def width(self, n: int) -> float:
        if n <= self.rows_up_to:
            return self.rows.width(n)
        return self.atoms.X.size * (self.values[0].shape[1] if self.values else 1)

    def draw(self, n: int, size: int, rng: np.random.Generator) -> Sample:
        if n <= self.rows_up_to:
            return self.rows.draw(n, size, rng)
        X, counts = self.atoms.X, self.atoms.counts(size, n, rng)
        if self.values is None:
            y = self.response.means(self.atoms.signal, counts, rng)
        elif self.values[0].shape[1] == 1:
            y = self.values[0].T
        else:
            y, shares = self.values
            split = rng.multinomial(counts.astype(np.int64), shares)
            counts = split.reshape(size, -1).astype(np.float64)
            X, y = np.repeat(X, y.shape[1], axis=0), y.reshape(1, -1)
        return self._sample(n, Rows(X[None], y, counts / n))
