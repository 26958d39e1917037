"""The mean of a loss, by quadrature along the signal: the fast case."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rootn.arguments import EPS, Array
from rootn.designs.columns import Gaussian
from rootn.designs.design import Independent
from rootn.designs.responses import Additive
from rootn.errors import InvalidArgument
from rootn.estimators import Contrast
from rootn.estimators.data import Rows
from rootn.estimators.losses import follows_residual
from rootn.estimators.vetting import vetted
from rootn.limits.matrices import relative_eigenvalues
from rootn.limits.mean import MeanContrast

_ORDER = 12
#: The relative error of a derivative found by differences.
_DIFFERENCING = 1e-9


class OffAxis(Exception):
    """Quadrature along the signal cannot describe this minimum. One over all of x may."""


class Expected(NamedTuple):
    """Means over y at each node of x: of ρ', of its square, and its derivative in η."""

    slope: Array
    square: Array
    curvature: Array


class Integrals(MeanContrast):
    """Exact sums on atoms, and Gauss rules elsewhere. A node is a value of x."""

    smooth = True
    _last: tuple[Array, tuple[Array, Array]] | None = None

    def __init__(self, design: Independent, contrast: Contrast, fine: bool) -> None:
        assert contrast.loss is not None
        self.design, self.contrast, self.loss = design, contrast, contrast.loss
        self.order, loss = _ORDER if fine else _ORDER * 2 // 3, self.loss
        # With no noise to blur them, a user's loss may have kinks along the signal.
        sharp = loss.measured and not loss.pools and not isinstance(design.response, Additive)
        self.nodes = nodes = design.columns.nodes(self.order * (32 if sharp else 1))
        self.weights = nodes.shares
        y, _ = self.rule(nodes.signal)
        loss.check_response("design", y)
        vetted(loss, y=y)
        # A corner has a mean curvature only if noise with a density passes over it.
        if not (loss.smooth or self.spread):
            raise OffAxis
        # On atoms Γ is the curvature between two kinks, however close they are.
        self.steps = (1e-2, 1e-3, 1e-4) if self.spread or not loss.kinks else (1e-4, 1e-5, 1e-6)
        if y.shape[1] == 1 and not nodes.spread.any():
            self.rows, self.exact = Rows(nodes.X[None], y.T, nodes.shares[None]), True

    @cached_property
    def spread(self) -> float:
        """The scale of continuous noise under a loss of the residual, and otherwise 0."""
        response = self.design.response
        if not (isinstance(response, Additive) and follows_residual(self.loss.value)):
            return 0.0
        return 0.0 if response.noise.discrete else response.noise.spread

    @property
    def metric(self) -> Array:
        return self.nodes.gram() / self._unit**2

    @property
    def _unit(self) -> float:
        """The move of η that is one scale."""
        return float(self.contrast.scale[0] * self.nodes.gram()[0, 0] ** 0.5)

    @cached_property
    def _breaks(self) -> Array:
        """Residuals at which panels end. A user's loss may bend at any scale near 0."""
        kinks = np.array([kink.residual for kink in self.loss.kinks])
        if not (self.loss.measured and self.spread):
            return kinks
        return np.union1d(kinks, np.outer([-1, 0, 1], self.spread / 4.0 ** np.arange(1, 7)))

    def clear_of_kinks(self, phi: Array, doubt: Array) -> bool:
        """Whether M is a finite sum of terms, each twice differentiable within `doubt` of φ."""
        if self.spread or not self.loss.smooth:
            return False
        eta, reach = self.nodes.X @ phi, np.abs(self.nodes.X) @ doubt
        residuals = self.rule(eta)[0].T - eta
        return all(np.all(np.abs(residuals - kink.residual) > reach) for kink in self.loss.kinks)

    def rule(self, eta: Array) -> tuple[Array, Array]:
        """Values of y and their weights, at each node."""
        breaks = eta[:, None] + self._breaks
        # Most calls ask for the last rule again.
        if self._last is None or not np.array_equal(breaks, self._last[0]):
            self._last = breaks, self.design.response.rule(self.nodes.signal, breaks, self.order)
        return self._last[1]

    @np.errstate(divide="ignore", over="ignore")
    def at(self, eta: Array) -> Expected:
        loss, response, signal = self.loss, self.design.response, self.nodes.signal
        if loss.pools:
            # ρ' is affine in y, so two moments settle it, however heavy the tails.
            mean, variance = response.moments(signal)
            slope = self._slopes(eta)
            gain = loss.derivative(np.ones(1), np.zeros(1)) - loss.derivative(*np.zeros((2, 1)))
            return Expected(slope, slope**2 + gain**2 * variance, loss.curvature(mean, eta))
        y, weights = self.rule(eta)
        slopes = self._finite(loss.derivative(y, eta[:, None]), y, eta, weights)
        if loss.measured and self.spread:
            # The mean slope is smooth, whatever kinks the loss has.
            h = 1e-4 * self.spread
            curvature = (self._slopes(eta + h) - self._slopes(eta - h)) / (2 * h)
        else:
            bends = self._finite(loss.curvature(y, eta[:, None]), y, eta, weights)
            curvature = (weights * bends).sum(axis=1)
            for kink in loss.kinks:
                if kink.jump:
                    curvature += kink.jump * response.density(signal, eta + kink.residual)
        slope = (weights * slopes).sum(1) + self._steps(eta)
        return Expected(slope, (weights * slopes**2).sum(1), curvature)

    def _slopes(self, eta: Array) -> Array:
        """The derivative in η of the mean loss at each node."""
        if self.loss.pools:
            return self.loss.derivative(self.design.response.moments(self.nodes.signal)[0], eta)
        y, weights = self.rule(eta)
        slopes = self.loss.derivative(y, eta[:, None])
        slopes = np.where(np.isfinite(slopes) | self._matters(weights), slopes, 0.0)
        return np.asarray((weights * slopes).sum(1) + self._steps(eta))

    def _steps(self, eta: Array) -> Array | float:
        """What the loss's steps add to the slope, as mass crosses them."""
        density, signal = self.design.response.density, self.nodes.signal
        steps = (kink for kink in self.loss.kinks if kink.step)
        return -sum((kink.step * density(signal, eta + kink.residual) for kink in steps), 0.0)

    def _matters(self, weights: Array) -> np.ndarray:
        return self.nodes.shares[:, None] * weights > 1e-12

    def _finite(self, values: Array, y: Array, eta: Array, weights: Array) -> Array:
        """`values`, with 0 for an overflow in the furthest tails."""
        if (finite := np.isfinite(values)).all():
            return values
        if (lost := ~finite & self._matters(weights)).any():
            node, k = np.unravel_index(np.argmax(lost * weights), lost.shape)
            problem = f"({self.loss}) overflows at y = {y[node, k]:.6g}, eta = {eta[node]:.6g}"
            remedy = "Write it so that it stays finite, as np.logaddexp does, or use lighter tails"
            raise InvalidArgument("loss", problem, remedy)
        return np.where(finite, values, 0.0)

    @np.errstate(all="ignore")
    def values(self, phi: Array) -> Array:
        eta = self.nodes.X @ phi
        if self.loss.pools:  # up to a constant
            return self.loss.value(self.design.response.moments(self.nodes.signal)[0], eta)
        y, weights = self.rule(eta)
        values = self.loss.value(y, eta[:, None])
        values = np.where(np.isfinite(values) | self._matters(weights), values, 0.0)
        return np.asarray((weights * values).sum(axis=1))

    def slope(self, phi: Array) -> Array:
        return self.nodes.average(self._slopes(self.nodes.X @ phi))

    def slope_rounding(self, phi: Array) -> Array:
        _, square, bend = np.nan_to_num(np.abs(self.at(self.nodes.X @ phi)), posinf=0)
        sizes = np.sqrt(square) + bend * (np.abs(self.nodes.X) @ abs(phi))
        differencing = _DIFFERENCING * self.loss.measured * (np.sqrt(square) + self.spread * bend)
        return np.sqrt(np.diag(self.nodes.gram((4 * EPS * sizes + differencing) ** 2)))

    @np.errstate(invalid="ignore")
    def hessian(self, phi: Array) -> Array:
        return self.nodes.gram(self.at(self.nodes.X @ phi).curvature)

    @np.errstate(invalid="ignore")
    def covariance(self, phi: Array) -> Array:
        """A fixed design's mean score at each x is not random, and adds nothing."""
        slope, square, _ = self.at(self.nodes.X @ phi)
        return self.nodes.gram(square - slope**2 if self.design.columns.fixed else square)

    def secant(self, phi: Array, step: float, side: int) -> Array:
        eta, move = self.nodes.X @ phi, side * step * self._unit
        # Any move of φ sends half of the centred normal rows each way.
        both = isinstance(columns := self.design.columns, Gaussian) and not columns.constant
        back = move * both
        return self.nodes.gram(
            (self._slopes(eta + move) - self._slopes(eta - back)) / (move + back)
        )

    def rare_share(self, phi: Array, covariance: Array, bound: float) -> float:
        eta, leverage = self.nodes.X @ phi, self.nodes.leverages(covariance)
        y, weights = self.rule(eta)
        sizes = self.loss.derivative(y, eta[:, None]) ** 2 * leverage[:, None]
        common = (weights * sizes * (sizes <= bound)).sum(axis=1)
        return float(self.weights @ (leverage * self.at(eta).square - common))

    def lindeberg(self, phi: Array, covariance: Array, n: int) -> float:
        """At a node, Z is ρ' times a normal U. Weighted by U², its mean size is at most `reach`.

        What the rule misses of a heavy tail counts in full.
        """
        nodes, eta = self.nodes, self.nodes.X @ phi
        centres = np.vecdot(nodes.X @ np.linalg.inv(covariance), nodes.X)
        reach = np.sqrt(centres + 5 * relative_eigenvalues(nodes.spread, covariance)[-1])
        y, weights = self.rule(eta)
        slopes = np.abs(self.loss.derivative(y, eta[:, None]))
        room = 1 - slopes * reach[:, None] / n**0.5
        spared = np.where(room > 0, weights * slopes**2 * room, 0.0).sum(axis=1)
        left = np.abs(self.at(eta).square - spared)
        return float(relative_eigenvalues(nodes.gram(left), covariance)[-1])

    def curvature_change(self, phi: Array, hessian: Array, length: float) -> float:
        eta, shift = self.nodes.X @ phi, length * np.sqrt(self.nodes.leverages(hessian))
        here, *moved = (self.at(eta + side * shift).curvature for side in (0, -1, 1))
        worst = np.abs(np.array(moved) - here).max(axis=0)
        return float(relative_eigenvalues(self.nodes.gram(worst), hessian)[-1])

    def onto(self, minima: list[Array]) -> list[Array]:
        """With normal columns, a part of φ that is uncorrelated with the signal points any way."""
        parts = np.linalg.solve(self.nodes.gram(), self.nodes.spread @ np.transpose(minima)).T
        if np.abs(parts / self.contrast.scale).max() > 0.3:
            raise OffAxis
        return list(minima - parts)
