"""`Loss.from_function`: a loss whose derivatives, kinks and convexity are found from its values."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rootn.arguments import EPS, Array
from rootn.estimators.functions.calls import Function
from rootn.estimators.functions.exact import Parabola, Straight, require_residual
from rootn.estimators.functions.interpolant import Interpolant
from rootn.estimators.functions.scan import POINTS, Curve, Scan
from rootn.estimators.losses import Kink, Loss, Squared, follows_residual

#: Central differences step this share of the argument's size, for ρ' and for ρ''.
FIRST, SECOND = 1e-5, 2e-4
#: Residuals past the scan, where a loss in vast units may part from its built-in form.
_BEYOND = np.outer([-1, 1], np.geomspace(1e9, 1e99, 31))
_Y, _ETA = (a.ravel() for a in np.meshgrid([0, 0.25, 0.5, 1, 2], [-1.7, -0.6, 0.3, 0.9, 2.3]))


def loss_from(function: Callable[..., Any], derivative: Callable[..., Any] | None) -> Loss:
    """The most particular kind of loss that fits the function, since those solve fastest."""
    rho = Function(function, "loss", ("y", "eta"))
    slope = None if derivative is None else Function(derivative, "derivative", ("y", "eta"))
    rho.require_entrywise(_Y, _ETA)
    if not np.isfinite(values := rho.raw(_Y.shape, _Y, _ETA)).any():
        problem = f"returned {values[-1]}".replace("nan", "NaN")
        raise rho.refusal(problem, (_Y[-1], _ETA[-1]), "Make it finite there")
    residual = follows_residual(lambda y, eta: rho.raw(y.shape, y, eta))
    loss = (OfResidual if residual else Measured)(rho, slope)
    loss.check_derivative()
    return loss.simplest() if isinstance(loss, OfResidual) else loss


def _entrywise(function: Function, y: Array, eta: Array) -> Array:
    if y.shape != eta.shape:
        y, eta = np.broadcast_arrays(y, eta)
    return function(y.ravel(), eta.ravel()).reshape(y.shape)


@dataclass(frozen=True, repr=False)
class Measured(Loss):
    """Any ρ(y, η). Its shape in η is scanned at y = 0 and 1, and again at the data's own y."""

    rho: Function
    slope: Function | None
    _interpolants: dict[tuple[int, float], Interpolant] = field(default_factory=dict, compare=False)
    measured = True

    def __repr__(self) -> str:
        return f"Loss({self.rho})"

    def value(self, y: Array, eta: Array) -> Array:
        return _entrywise(self.rho, y, eta)

    def _local(self, y: Array, eta: Array) -> tuple[Callable[[Array], Array], Array]:
        """The loss as a function of a move in η, and the length that moves are measured by."""
        return lambda move: self.value(y, eta + move), np.maximum(np.abs(eta), self._unit)

    @property
    def _unit(self) -> float:
        return 1.0

    def _slope(self, y: Array, eta: Array) -> Array:
        moved, length = self._local(y, eta)
        length *= FIRST
        with np.errstate(invalid="ignore", over="ignore"):
            slope = (moved(length) - moved(-length)) / (2 * length)
        if (lost := np.isnan(slope)).any():  # it overflowed, so it rises outwards
            return np.where(lost, np.copysign(np.inf, eta - y), slope)
        return slope

    def derivative(self, y: Array, eta: Array) -> Array:
        return self._tabulated(1, y, eta) if self.slope is None else _entrywise(self.slope, y, eta)

    def curvature(self, y: Array, eta: Array) -> Array:
        return self._tabulated(2, y, eta) if self.slope is None else self._bend(y, eta)

    def _differences(self, degree: int, y: Array, eta: Array) -> Array:
        """The slope's error for degree 0, and else that derivative."""
        return (self._slope_error, self._slope, self._bend)[degree](y, eta)

    def _tabulated(self, degree: int, y: Array, eta: Array) -> Array:
        """A derivative from interpolants, which are far quicker, or else by differences."""
        values = self._looked_up(degree, y, eta)
        if values is None:
            return self._differences(degree, y, eta)
        if len(missing := np.flatnonzero(np.isnan(values))):
            y, eta = (np.broadcast_to(a, values.shape).flat[missing] for a in (y, eta))
            values.flat[missing] = self._differences(degree, y, eta)
        return values

    def _looked_up(self, degree: int, y: Array, eta: Array) -> Array | None:
        if not ((y == 0) | (y == 1)).all():
            return None
        return np.where(
            y, self._interpolant(degree, 1.0)(1 - eta), self._interpolant(degree, 0.0)(-eta)
        )

    def _interpolant(self, degree: int, y: float) -> Interpolant:
        """A derivative at one y, as a function of the residual."""
        if (degree, y) not in self._interpolants:
            # An interpolant reaches far beyond the data, so NaN only leaves a gap in it.
            loss = replace(self, rho=replace(self.rho, defined=False))
            vars(loss)["_scans"] = self._scans

            def curve(r: Array) -> Array:
                return loss._differences(degree, np.full(r.shape, y), y - r)

            def error(r: Array) -> Array:
                if degree == 0:
                    return 1e-6 * curve(r)
                at = np.full(r.shape, y), y - r
                again = 1.0 if degree == 1 else 16 * FIRST / SECOND**2 / loss._local(*at)[1]
                return 2 * loss._slope_error(*at) * again

            kinks = [kink.residual for kink in self._scans[int(y)].kinks]
            self._interpolants[degree, y] = Interpolant.of(curve, error, self._unit, kinks)
        return self._interpolants[degree, y]

    def _bend(self, y: Array, eta: Array) -> Array:
        moved, length = self._local(y, eta)
        h = SECOND * length
        with np.errstate(invalid="ignore", over="ignore"):
            if self.slope is not None:
                return (self.derivative(y, eta + h) - self.derivative(y, eta - h)) / (2 * h)
            middle = 2 * moved(0 * h)
            bend = moved(h) + moved(-h) - middle
            # Rounding must not pass for curvature where the loss is straight.
            return np.where(np.abs(bend) > 8 * EPS * np.abs(middle), bend, 0.0) / h**2

    def derivative_error(self, y: Array, eta: Array) -> Array:
        return self._tabulated(0, y, eta) if self.slope is None else np.zeros(1)

    def _slope_error(self, y: Array, eta: Array) -> Array:
        moved, length = self._local(y, eta)
        sizes = np.abs([moved(side * length) for side in (-1, 0, 1)])
        largest: Array = sizes.max(axis=0, where=np.isfinite(sizes), initial=0)
        return EPS * largest / (FIRST * length)

    def _scan(self, y: float) -> Scan:
        return Scan(lambda r: self.rho.raw(r.shape, np.full(r.shape, y), y - r))

    @cached_property
    def _scans(self) -> list[Scan]:
        return [self._scan(0.0), self._scan(1.0)]

    @cached_property
    def convex(self) -> bool:  # type: ignore[override]
        return all(scan.convex for scan in self._scans)

    @cached_property
    def smooth(self) -> bool:
        return not any(kink.jump or kink.step for scan in self._scans for kink in scan.kinks)

    @cached_property
    def pools(self) -> bool:  # type: ignore[override]
        """Whether ρ(y, η) − ρ(y, 0) is b(η) − c·yη."""
        y, eta = (a.ravel() for a in np.meshgrid([0, 0.3, 1, 7, 1e3], [-9, -0.4, 0, 1.3, 11]))
        with np.errstate(invalid="ignore"):
            values = self.rho.raw(y.shape, y, eta).reshape(5, 5)
            cross = values - values[2] - values[:, :1] + values[2, 0]
            gap = np.abs(cross.ravel() - cross[3, 2] / 1.3 * y * eta)
        return bool(np.all(gap < 1e-11 * np.abs(values).max()))

    def check_response(self, name: str, y: Array) -> None:
        for level in np.unique(np.quantile(y, [0, 0.1, 0.5, 0.9, 1], method="lower")).tolist():
            self.value(np.full(1, level), np.zeros(1))
            if self.convex and not self._scan(level).convex:
                remedy = f"It is so at y = 0 and 1: check the coding of {name}, or use a Contrast"
                raise self.rho.refusal("is not convex in eta", (level, POINTS[::200]), remedy)

    def check_derivative(self) -> None:
        """Refuse a derivative that is not the loss's."""
        if self.slope is not None:
            known = np.isfinite(self.rho.raw(_Y.shape, _Y, _ETA))
            y, eta = _Y[known], _ETA[known] + 1 / 97
            given, found = self.derivative(y, eta), self._slope(y, eta)
            if (gaps := np.abs(given - found)).max() > 1e-4 * np.abs(found).max():
                i = int(gaps.argmax())
                problem = f"gave {given[i]:.6g}, but the loss has slope {found[i]:.6g},"
                raise self.slope.refusal(problem, (y[i], eta[i]), "Differentiate in eta")


class OfResidual(Measured):
    """A loss of y − η alone. Differences are taken in the residual, so a large y costs nothing."""

    @cached_property
    def _scans(self) -> list[Scan]:
        self._of(POINTS[np.abs(POINTS) < 100])
        return [Scan(lambda r: self.rho.raw(r.shape, r, np.zeros(r.shape)))]

    @property
    def _unit(self) -> float:
        return self._scans[0].unit

    def _of(self, residual: Array) -> Array:
        return _entrywise(self.rho, residual, np.zeros(residual.shape))

    def _local(self, y: Array, eta: Array) -> tuple[Callable[[Array], Array], Array]:
        residual = y - eta
        length = np.maximum(np.abs(residual), self._unit)
        return lambda move: self._of(residual - move), length

    def _slope(self, y: Array, eta: Array) -> Array:
        slope = super()._slope(y, eta)
        for kink in self.kinks:
            if kink.step:  # a step has no slope, though a difference across it shows one
                width = FIRST * max(abs(kink.residual), self._unit)
                slope = np.where(np.abs(y - eta - kink.residual) <= 1.01 * width, 0.0, slope)
        return slope

    def _looked_up(self, degree: int, y: Array, eta: Array) -> Array:
        return self._interpolant(degree, 0.0)(y - eta)

    def _bend(self, y: Array, eta: Array) -> Array:
        """Beside a kink it is taken a step further off, so that it belongs to one side."""
        residual = y - eta
        for kink in self.kinks:
            width = 1.01 * SECOND * max(abs(kink.residual), self._unit)
            if (near := np.abs(residual - kink.residual) < width).any():
                aside = kink.residual + np.copysign(width, residual - kink.residual)
                residual = np.where(near, aside, residual)
        return super()._bend(residual, np.zeros(1))

    def _slope_error(self, y: Array, eta: Array) -> Array:
        rounding = np.maximum(EPS * np.abs(self._of(y - eta)), self._scans[0].floor)
        return np.nan_to_num(rounding / (FIRST * self._local(y, eta)[1]), posinf=0)

    @property
    def kinks(self) -> tuple[Kink, ...]:
        return self._scans[0].kinks

    def check_response(self, name: str, y: Array) -> None:
        require_residual(self.rho, name, y)

    def simplest(self) -> Loss:
        """The same loss with exact derivatives, if it is a parabola or two straight lines."""
        scan = self._scans[0]
        left, centre, right = self._of(np.array([-1.0, 0.0, 1.0])).tolist()
        left, right = left - centre, right - centre

        def equals(form: Curve) -> bool:
            near = np.abs(scan.values - centre - form(POINTS)) <= 16 * scan.noise
            far = np.abs(scan.at(_BEYOND) - centre - form(_BEYOND)) > 1e-9 * form(_BEYOND)
            return bool(near.all() and not far.any())

        if min(left, right) > 0 and equals(lambda r: np.maximum(-left * r, right * r)):
            return Straight(self.rho, left, right)
        if right > 0 and equals(lambda r: right * r**2):
            return Squared() if right == 1 else Parabola(self.rho, right)
        return self
