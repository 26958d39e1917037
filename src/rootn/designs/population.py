"""What a loss makes of a design: the target β, the Hessian Γ and the score's covariance Σ."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rootn.arguments import Array
from rootn.designs.design import Design
from rootn.designs.responses import Additive
from rootn.errors import NoLimit
from rootn.estimators.losses import Loss

EPS = float(np.finfo(np.float64).eps)
_ORDER = 12


class Expected(NamedTuple):
    """Means over y at each node of x: of ρ', of its square, and its derivative in η."""

    slope: Array
    square: Array
    curvature: Array


class Integrals:
    """Expectations under a design: exact sums on atoms, and quadrature of this order elsewhere."""

    def __init__(self, design: Design, loss: Loss, order: int = _ORDER) -> None:
        self.design, self.loss, self.order = design, loss, order
        self.nodes = design.columns.nodes(order)

    def rule(self, eta: Array) -> tuple[Array, Array]:
        """Values of y and their weights, at each node."""
        breaks = eta[:, None] + np.array([kink.residual for kink in self.loss.kinks])
        return self.design.response.rule(self.nodes.signal, breaks, self.order)

    def at(self, eta: Array) -> Expected:
        loss, response, signal = self.loss, self.design.response, self.nodes.signal
        if loss.pools:
            # ρ' is affine in y, so two moments settle it, however heavy the tails.
            mean, variance = response.moments(signal)
            slope = loss.derivative(mean, eta)
            gain = loss.derivative(np.ones(1), np.zeros(1)) - loss.derivative(*np.zeros((2, 1)))
            return Expected(slope, slope**2 + gain**2 * variance, loss.curvature(mean, eta))
        y, weights = self.rule(eta)
        slopes = loss.derivative(y, eta[:, None])
        curvature = (weights * loss.curvature(y, eta[:, None])).sum(axis=1)
        for kink in loss.kinks:
            if kink.jump:
                curvature += kink.jump * response.density(signal, eta + kink.residual)
        return Expected((weights * slopes).sum(1), (weights * slopes**2).sum(1), curvature)

    def gradient(self, phi: Array) -> Array:
        return self.nodes.average(self.at(self.nodes.X @ phi).slope)

    def matrices(self, phi: Array) -> tuple[Array, Array]:
        """Γ and Σ at φ. A fixed design's mean score at each x is not random, and adds nothing."""
        slope, square, curvature = self.at(self.nodes.X @ phi)
        spread = square - slope**2 if self.design.columns.fixed else square
        return self.nodes.gram(curvature), self.nodes.gram(spread)


@dataclass(frozen=True)
class Population:
    """β, Γ and Σ. `target_error` bounds each coordinate's error; `matrix_error` is relative."""

    integrals: Integrals
    target: Array
    hessian: Array
    score_covariance: Array
    target_error: Array
    matrix_error: float
    notes: tuple[str, ...]

    @property
    def design(self) -> Design:
        return self.integrals.design

    @property
    def loss(self) -> Loss:
        return self.integrals.loss


def population_of(design: Design, loss: Loss) -> Population:
    """Find the minimiser of the mean loss. Raises NoLimit where there is no √n limit."""
    fine, coarse = Integrals(design, loss), Integrals(design, loss, _ORDER * 2 // 3)
    nodes = fine.nodes
    loss.check_response("design", fine.rule(nodes.signal)[0])
    _require_definite(design, "E xx'", nodes.gram(), "Drop the columns that others determine")
    start = np.zeros(nodes.X.shape[1]) if design.beta is None else design.beta
    missed = _tail_share(fine)

    def error_at(phi: Array) -> Array:
        expected = fine.at(eta := nodes.X @ phi)
        sizes = np.sqrt(expected.square) + np.abs(expected.curvature) * (np.abs(nodes.X) @ abs(phi))
        rounding = 4 * EPS * np.sqrt(np.diag(nodes.gram(sizes**2)))
        quadrature = np.abs(nodes.average(fine.at(eta).slope) - coarse.gradient(phi))
        error: Array = rounding + quadrature
        return error

    # The generating β is kept as it is when it is the target, tiny coordinates and all.
    generating = design.beta is not None and np.all(abs(fine.gradient(start)) <= error_at(start))
    target = start if generating else _minimise(fine, start)
    hessian, covariance = fine.matrices(target)
    remedy = "Use noise with a density at the loss's kinks, or a loss with curvature"
    _require_definite(design, f"Hessian Γ under {loss}", hessian, remedy, nodes.gram())
    _require_definite(design, "score covariance Σ", covariance, "Add noise: the fit is exact")
    error = np.abs(np.linalg.inv(hessian)) @ error_at(target)
    notes: tuple[str, ...] = ()
    if generating:
        error = np.zeros_like(error)
    elif (tiny := np.abs(target) <= 10 * error).any():
        # J∞ is discontinuous at β_j = 0, so rounding must not decide which side we are on.
        snapped = _minimise(fine, np.where(tiny, 0.0, target), np.flatnonzero(~tiny))
        if np.all(np.abs(fine.gradient(snapped)) <= 10 * np.abs(hessian) @ error):
            target, columns = snapped, np.flatnonzero(tiny).tolist()
            notes = (f"The target is within numerical error of 0 at {columns}, and is set to 0.",)
    rough = coarse.matrices(target)
    matrix_error = missed + max(map(_relative_gap, rough, (hessian, covariance)))
    return Population(fine, target, hessian, covariance, error, matrix_error, notes)


def relative_eigenvalues(matrix: Array, reference: Array) -> Array:
    """The eigenvalues of reference⁻¹ · matrix, rising."""
    whiten = np.linalg.inv(np.linalg.cholesky(reference))
    return np.linalg.eigvalsh(whiten @ matrix @ whiten.T).astype(np.float64)


def _relative_gap(matrix: Array, reference: Array) -> float:
    return float(np.abs(relative_eigenvalues(matrix, reference) - 1).max())


def _tail_share(integrals: Integrals) -> float:
    """The share of E ρ'² beyond the quadrature, judged on the law's own tail."""
    design, loss = integrals.design, integrals.loss
    if not isinstance(design.response, Additive):
        return 0.0
    noise = design.response.noise
    if loss.pools:
        share = 0.0 if np.isfinite(noise.moments).all() else np.inf
    else:
        missed = noise.tail_share(lambda y: loss.derivative(y, np.zeros(1)) ** 2)
        share = missed and missed / float(integrals.at(integrals.nodes.signal).square.max())
    if not np.isfinite(share):
        problem = f"({design}) gives the score of {loss} infinite variance"
        raise NoLimit("design", problem, "Use lighter tails, or a loss such as Huber()")
    return float(share)


def _minimise(integrals: Integrals, start: Array, free: np.ndarray | slice = slice(None)) -> Array:
    """Damped Newton. Steps are judged by slopes, which outlast the objective's last digit."""
    nodes, phi = integrals.nodes, start.copy()
    gram, previous = nodes.gram()[free][:, free], np.inf
    for _ in range(200):
        expected = integrals.at(nodes.X @ phi)
        gradient = nodes.average(expected.slope)[free]
        hessian = nodes.gram(np.abs(expected.curvature))[free][:, free]
        typical = np.sqrt(nodes.shares @ expected.square) / (np.abs(nodes.signal).max() or 1.0)
        step = np.zeros_like(phi)
        step[free] = -np.linalg.solve(hessian + 1e-9 * typical * gram, gradient)
        descent = -gradient @ step[free]
        move = np.abs(nodes.X @ step).max() / (1 + np.abs(nodes.X @ phi).max())
        if descent <= 0 or (move < 1e-7 and descent > previous / 4):
            return phi
        previous = descent
        with np.errstate(over="ignore", invalid="ignore"):
            for halvings in range(80):
                if integrals.gradient(phi + step / 2**halvings) @ step < descent / 2:
                    break
        phi += step / 2**halvings
    problem = f"({integrals.design}) gives {integrals.loss} no minimum with curvature"
    remedy = "Check for separated classes, or for absolute loss on a discrete response"
    raise NoLimit("design", problem, remedy)


def _require_definite(
    design: Design, name: str, matrix: Array, remedy: str, reference: Array | None = None
) -> None:
    """Refuse a matrix that is singular, or infinite, whatever the units of the columns."""
    least = 0.0
    if np.isfinite(matrix).all() and np.diag(matrix).min() > 0:
        scale = np.diag(np.diag(matrix)) if reference is None else reference
        values = relative_eigenvalues(matrix, scale)
        least = values[0] / values[-1]
    if least < 1e-13:
        problem = f"({design}) has a singular {name}: its eigenvalues' ratio is {least:.2g}"
        raise NoLimit("design", problem, remedy)
