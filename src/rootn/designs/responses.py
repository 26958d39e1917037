"""The law of y, given a row's signal."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.special import ndtr

from rootn.arguments import Array
from rootn.designs.noise import Noise
from rootn.errors import InvalidArgument
from rootn.estimators.losses import Likelihood, Logistic
from rootn.estimators.vetting import is_bundled, vetted

_LATTICE = 256


@dataclass(frozen=True)
class Additive:
    """y = signal + noise."""

    noise: Noise

    @property
    def has_sums(self) -> bool:
        return self.noise.has_sums

    def draw(self, signal: Array, rng: np.random.Generator) -> Array:
        return signal + self.noise.draw(signal.shape, rng)

    def from_normals(self, signal: Array, normals: Array) -> Array:
        """The y at the same quantile of its law as each normal."""
        return signal + self.noise.from_normals(normals)

    def means(self, signal: Array, counts: Array, rng: np.random.Generator) -> Array:
        """The mean of `counts` responses at each signal."""
        return signal + self.noise.sums(counts, rng) / np.maximum(counts, 1)

    def moments(self, signal: Array) -> tuple[Array, Array]:
        mean, variance = self.noise.moments
        return signal + mean, np.full_like(signal, variance)

    def rule(self, signal: Array, breaks: Array, order: int) -> tuple[Array, Array]:
        """Values of y and their weights at each signal, for integrands with kinks at `breaks`."""
        if self.noise.discrete:  # It has no panels, and sorting a large table's breaks is slow.
            nodes, weights = self.noise.rule(breaks, order)
            return signal[:, None] + nodes, weights
        distinct, which = np.unique(breaks - signal[:, None], axis=0, return_inverse=True)
        nodes, weights = self.noise.rule(distinct, order)
        return signal[:, None] + nodes[which.ravel()], weights[which.ravel()]

    def density(self, signal: Array, y: Array) -> Array:
        """At an end of the support, it is the mean of the two sides'."""
        if self.noise.discrete:
            return np.zeros_like(y)
        pdf, noise = self.noise.law.pdf, y - signal
        step = 1e-15 * np.abs(noise) + 1e-100  # Nearer a pole at 0, SciPy's beta overflows.
        below, above = pdf(noise - step) > 0, pdf(noise + step) > 0
        return np.asarray(pdf(noise) / (1 + (below != above)))


@dataclass(frozen=True)
class Family:
    """y from the exponential family of a likelihood, with the signal as natural parameter."""

    likelihood: Likelihood
    has_sums = True

    def __post_init__(self) -> None:
        if is_bundled(type(vetted(self.likelihood))):
            return
        signal, rng = np.array([-1.5, 0.4, 2.0]), np.random.default_rng(0)
        (mean, variance), (y, mass) = self.moments(signal), self.rule(signal, signal, 0)
        found = np.vecdot(y, mass), np.vecdot((y - mean[:, None]) ** 2, mass)
        drawn = self.means(signal, np.full(3, 1e12), rng)
        if not np.allclose([*found, drawn], [mean, variance, mean], 1e-4):
            problem = "has a `mass` or `draw_sums` without its `mean` and `curvature`"
            name = f"The loss {type(self.likelihood).__name__}"
            raise InvalidArgument(name, problem, "Override them together")

    def draw(self, signal: Array, rng: np.random.Generator) -> Array:
        return self.likelihood.draw(signal, rng)

    def from_normals(self, signal: Array, normals: Array) -> Array:
        """Count y up until the mass that it has passed reaches the normal's level."""
        if type(self.likelihood) is Logistic:
            return (ndtr(-normals) < self.likelihood.mean(signal)).astype(np.float64)
        eta, left = signal.ravel(), ndtr(normals).ravel()
        y, reach = self._likely(eta)
        last, rising = y + 2 * reach, np.arange(len(y))
        while len(rising):
            left[rising] -= self.likelihood.mass(y[rising], eta[rising])
            rising = rising[(left[rising] > 1e-12) & (y[rising] < last[rising])]
            y[rising] += 1
        return y.reshape(signal.shape)

    def _likely(self, signal: Array) -> tuple[Array, Array]:
        """The least y that is at all likely, and half the range of those that are."""
        mean, variance = self.moments(signal)
        reach = 9 * np.sqrt(variance) + 16
        return np.floor(np.maximum(mean - reach, 0)), reach

    def means(self, signal: Array, counts: Array, rng: np.random.Generator) -> Array:
        return self.likelihood.draw_sums(signal, counts, rng) / np.maximum(counts, 1)

    def moments(self, signal: Array) -> tuple[Array, Array]:
        mean = self.likelihood.mean(signal)
        return mean, self.likelihood.curvature(mean, signal)

    def rule(self, signal: Array, breaks: Array, order: int) -> tuple[Array, Array]:
        """Every likely whole number, or an even lattice of them where there are too many."""
        low, reach = self._likely(signal)
        stride = np.ceil(2 * reach / _LATTICE)
        y = low[:, None] + stride[:, None] * np.arange(_LATTICE)
        mass = self.likelihood.mass(y, signal[:, None])
        used = mass.max(axis=0) > 0
        return y[:, used], mass[:, used] / mass.sum(axis=1, keepdims=True)

    def density(self, signal: Array, y: Array) -> Array:
        return np.zeros_like(y)


Response: TypeAlias = Additive | Family
