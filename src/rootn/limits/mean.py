"""The mean contrast M(φ) = E g(row, φ), as a rule of quadrature gives it."""

from abc import abstractmethod

import numpy as np

from rootn.arguments import Array
from rootn.estimators import Contrast
from rootn.estimators.data import Rows
from rootn.estimators.fits import Index
from rootn.estimators.multistart.surfaces import Surface


class MeanContrast(Surface):
    """A weighted sum over nodes. Moves are measured in the contrast's scales."""

    #: What messages call it.
    method = "quadrature"
    contrast: Contrast
    weights: Array
    #: Whether M, as it is summed here, has a continuous slope.
    smooth: bool
    #: Three falling lengths over which differences mean something here.
    steps: tuple[float, ...]
    #: The nodes, if each is one row, and whether they are then the whole of the design.
    rows: Rows | None = None
    exact = False

    @abstractmethod
    def values(self, phi: Array) -> Array:
        """The contrast at each node."""

    @abstractmethod
    def slope(self, phi: Array) -> Array:
        """The gradient of M."""

    @abstractmethod
    def hessian(self, phi: Array) -> Array: ...

    @abstractmethod
    def covariance(self, phi: Array) -> Array:
        """That of one row's score."""

    @abstractmethod
    def secant(self, phi: Array, step: float, side: int) -> Array:
        """What the Hessian seems to be over `step`, to one `side` of φ."""

    @abstractmethod
    def rare_share(self, phi: Array, covariance: Array, bound: float) -> float:
        """E[s; s > bound], where s = Δ'Σ⁻¹Δ is the size of a row's score Δ."""

    @abstractmethod
    def lindeberg(self, phi: Array, covariance: Array, n: int) -> float:
        """A bound on E[Z² min(1, |Z|/√n)], for a row's standardised score Z in any direction."""

    @abstractmethod
    def curvature_change(self, phi: Array, hessian: Array, length: float) -> float:
        """The most that the Hessian changes, relative to itself, within `length` in its norm."""

    @property
    def metric(self) -> Array:
        """A stand-in for a Hessian that is not definite."""
        return np.diag(self.contrast.scale**-2)

    def slope_rounding(self, phi: Array) -> Array:
        """The slope's own numerical error, where that is known."""
        return np.zeros(len(phi))

    def target_noise(self, phi: Array, inverse: Array) -> Array:
        """If the nodes are random, a bound on the sampling error of the minimiser, given Γ⁻¹."""
        return np.zeros(len(phi))

    def rise_noise(self, phi: Array, base: Array) -> float:
        """The same for `rise`."""
        return 0.0

    def matrix_noise(self, phi: Array) -> tuple[float, float]:
        """The same for the Hessian and the covariance, relative to each."""
        return 0.0, 0.0

    def onto(self, minima: list[Array]) -> list[Array]:
        """A sample's minima, moved to where this rule is exact."""
        return minima

    def rise(self, phi: Array, base: Array) -> float:
        """M(φ) − M(base), taken node by node."""
        return float(self.weights @ (self.values(phi) - self.values(base)))

    def value(self, owner: Index, phi: Array) -> Array:
        return np.array([self.weights @ self.values(v) for v in phi])

    def gradient(self, owner: Index, phi: Array) -> Array:
        return np.array([self.slope(v) for v in phi])
