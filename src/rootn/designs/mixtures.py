"""Noise that is normal given its variance. Its sums then cost about log n, and not n.

Student's and Laplace's variances are powers of a gamma variable. The trapezoid rule in its
logarithm converges geometrically, so a mixture of some dozens of normals is the law to rounding.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rootn.arguments import Array

#: Each sum holds a count for every variance, so only this many are drawn at once.
_AT_ONCE = 1024


@dataclass(frozen=True)
class NormalMixture:
    """The likeliest variance comes first, so that a multinomial draw runs out of rows early."""

    mean: float
    variances: Array
    shares: Array

    @classmethod
    def of(cls, recipe: dict[str, Any]) -> Self | None:
        """The mixture that is this one of SciPy's laws, if there is one."""
        match recipe:
            case {"name": "norm"}:
                variances = shares = np.ones(1)
            case {"name": "laplace"}:
                values, shares = _gamma(1.0)
                variances = 2 * values
            case {"name": "t", "df": df} if 1 <= df <= 1e6:
                values, shares = _gamma(df / 2)
                variances = 1 / values
            case _:
                return None
        return cls(recipe.get("loc", 0.0), recipe.get("scale", 1.0) ** 2 * variances, shares)

    def sums(self, counts: Array, rng: np.random.Generator) -> Array:
        """Sums of `counts` independent draws."""
        parts = np.array_split(counts.astype(np.int64).ravel(), counts.size // _AT_ONCE + 1)
        summed = [rng.multinomial(part, self.shares) @ self.variances for part in parts]
        variances = np.concatenate(summed).reshape(counts.shape)
        return np.asarray(self.mean * counts + variances**0.5 * rng.standard_normal(counts.shape))

    def sums_and_squares(self, n: int, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Σε and Σε² of `size` samples of n draws."""
        counts = rng.multinomial(n, self.shares, size)
        sample, k = counts.nonzero()
        counts, variances, normals = (
            counts[sample, k],
            self.variances[k],
            rng.standard_normal(len(k)),
        )
        centred = np.bincount(sample, np.sqrt(counts * variances) * normals)
        squares = np.bincount(sample, variances * (normals**2 + rng.gamma((counts - 1) / 2, 2)))
        sums = np.asarray(n * self.mean + centred, np.float64)
        return sums, np.asarray(squares + self.mean * (centred + sums), np.float64)


def _gamma(shape: float) -> tuple[Array, Array]:
    """Nodes and weights for the gamma law of mean 1, which leave out under 1e-15 of it."""
    # The rule errs by the modulus of the logarithm's characteristic function at 2π / step.
    logs = np.arange(-400, 40) * 2 * np.pi / np.sqrt(26**2 + 72 * shape)
    weights = np.exp(shape * (logs - np.expm1(logs)))
    kept = np.argsort(-weights)[: np.count_nonzero(weights > 1e-16)]
    return np.exp(logs[kept]), weights[kept] / weights[kept].sum()
