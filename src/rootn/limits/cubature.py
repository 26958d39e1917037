"""The mean of any contrast, by quadrature over x and y together."""

import math

import numpy as np
from scipy.special import ndtri, roots_hermitenorm
from scipy.stats import qmc

from rootn.arguments import Array
from rootn.designs.columns import Atoms, Columns
from rootn.designs.design import Independent
from rootn.designs.responses import Additive
from rootn.errors import InvalidArgument
from rootn.estimators import Contrast
from rootn.estimators.data import Rows
from rootn.limits.matrices import relative_eigenvalues, relative_gap
from rootn.limits.mean import MeanContrast

_POINTS = 2**18
_GAUSS_ORDER = 4


class WeightedRows(MeanContrast):
    """A rule whose nodes are rows (x, y), which suits any contrast."""

    def __init__(
        self,
        contrast: Contrast,
        X: Array,
        y: Array,
        weights: Array,
        smooth: bool,
        steps: tuple[float, ...],
    ) -> None:
        self.contrast, self.smooth, self.steps = contrast, smooth, steps
        self.X, self.y, self.weights = X, y, weights
        self.rows, self._hessian_step = Rows(X[None], y[None], weights[None]), steps[1]

    def values(self, phi: Array) -> Array:
        return self.contrast.values(self.X, self.y, phi)

    def slope(self, phi: Array) -> Array:
        return self.weights @ self.contrast.scores(self.X, self.y, phi)

    def hessian(self, phi: Array) -> Array:
        return self.secant(phi, self._hessian_step, 0)

    def covariance(self, phi: Array) -> Array:
        scores = self.contrast.scores(self.X, self.y, phi)
        return (scores.T * self.weights) @ scores

    @np.errstate(invalid="ignore")
    def secant(self, phi: Array, step: float, side: int) -> Array:
        axes = self.contrast.axes
        centre, back = phi + side * step * axes.sum(axis=0) / 2, np.linalg.inv(axes)
        return np.asarray(
            back @ self.contrast.bends(self.X, self.y, self.weights, centre, step) @ back.T
        )

    def rare_share(self, phi: Array, covariance: Array, bound: float) -> float:
        scores = self.contrast.scores(self.X, self.y, phi)
        sizes = np.vecdot(scores @ np.linalg.inv(covariance), scores)
        return float(self.weights @ (sizes * (sizes > bound)))

    def lindeberg(self, phi: Array, covariance: Array, n: int) -> float:
        scores = self.contrast.scores(self.X, self.y, phi)
        sizes = np.vecdot(scores @ np.linalg.inv(covariance), scores)
        weights = self.weights * np.sqrt(np.minimum(sizes / n, 1))
        return float(relative_eigenvalues((scores.T * weights) @ scores, covariance)[-1])

    def curvature_change(self, phi: Array, hessian: Array, length: float) -> float:
        axes = self.contrast.axes
        step = length * np.sqrt(np.diag(np.linalg.inv(axes @ hessian @ axes.T)).max())
        seen = (self.secant(phi, max(step, self.steps[-1]), side) for side in (-1, 1))
        return max(relative_gap(secant, hessian) for secant in seen)


class Cubature(WeightedRows):
    """Weighted rows that stand for the design: Gauss rules if `gauss`, and else even points.

    Even points serve better where the contrast, or its slope, has corners.
    """

    def __init__(
        self, design: Independent, contrast: Contrast, fine: bool, smooth: bool, gauss: bool
    ) -> None:
        if design.columns.fixed:
            remedy = f"Pass a random design: {contrast} is integrated over x and y together"
            raise InvalidArgument("design", f"({design}) is fixed", remedy)
        response, rng = design.response, np.random.default_rng(int(fine))
        points, order = _POINTS if fine else _POINTS // 2, _GAUSS_ORDER - (not fine)
        continuous = isinstance(response, Additive) and not response.noise.discrete

        def rule(signal: Array) -> tuple[Array, Array]:
            return response.rule(signal, np.zeros((len(signal), 0)), order)

        each = rule(design.columns.nodes(4).signal[-1:])[0].size if gauss or not continuous else 16
        X, signal, shares = _columns(design.columns, max(points // each, 64), gauss, rng)
        if continuous and not (gauss and len(X) * each <= 8 * _POINTS):
            assert isinstance(response, Additive)
            each = max(points // len(X), 1)
            shifts = (rng.random() + np.arange(len(X)) * (5**0.5 - 1) / 2) % 1
            levels = (np.arange(each) + shifts[:, None]) / each
            y = signal[:, None] + response.noise.quantiles(levels)
            weights = np.full(y.shape, 1 / each)
        else:
            y, weights = rule(signal)
        node, k = np.nonzero(shares[:, None] * weights > 1e-16)
        self.exact = isinstance(design.columns, Atoms) and not continuous
        finest = 0.02 if y.shape[1] >= 1024 else 0.1
        # Rounding must stay far below a second difference.
        sharp, least = smooth or self.exact, float(np.clip(100 * contrast.blur**0.5, 1e-4, 3e-3))
        steps = (100 * least, 10 * least, least) if sharp else (4 * finest, 2 * finest, finest)
        masses = shares[node] * weights[node, k]
        super().__init__(contrast, X[node], y[node, k], masses, smooth, steps)
        self._hessian_step = self.steps[1] / (1 if fine else 2)


def _columns(
    columns: Columns, most: int, gauss: bool, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Values of x, their signals and their shares. Normal ones are symmetric about 0."""
    if isinstance(columns, Atoms):
        return columns.X, columns.signal, np.full(len(columns.X), 1 / len(columns.X))
    p = len(columns.beta)
    if gauss and (order := min(int((2 * most) ** (1 / p)), 60)) >= 4:
        nodes, weights = roots_hermitenorm(order)
        index = np.indices((order,) * p).reshape(p, -1).T
        z, shares = nodes[index], weights[index].prod(axis=1)
    else:
        half = ndtri(qmc.Sobol(p, rng=rng).random_base2(int(math.log2(most)) - 1))
        z, shares = np.vstack([half, -half]), np.ones(2 * len(half))
    X = z @ columns.factor.T
    signal = columns.offset + X @ columns.beta
    return np.c_[np.ones((len(X), int(columns.constant))), X], signal, shares / shares.sum()
