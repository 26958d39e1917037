"""Users' losses that proved to have a built-in form, and so have exact derivatives."""

from dataclasses import dataclass

from rootn.arguments import Array
from rootn.estimators.functions.calls import Function
from rootn.estimators.losses import Loss, Squared, TwoSlopes


@dataclass(frozen=True, repr=False)
class Straight(TwoSlopes):
    """A function that proved linear on each side of a zero residual."""

    rho: Function
    below: float
    above: float

    def __repr__(self) -> str:
        return f"Loss({self.rho})"

    @property
    def slopes(self) -> tuple[float, float]:
        return self.below, self.above


@dataclass(frozen=True, repr=False)
class Parabola(Loss):
    """A function that proved a multiple of the squared residual."""

    rho: Function
    factor: float
    pools = True
    __repr__ = Straight.__repr__

    @property
    def squares(self) -> float:
        return self.factor

    def value(self, y: Array, eta: Array) -> Array:
        return self.factor * Squared().value(y, eta)

    def derivative(self, y: Array, eta: Array) -> Array:
        return self.factor * Squared().derivative(y, eta)

    def curvature(self, y: Array, eta: Array) -> Array:
        return self.factor * Squared().curvature(y, eta)
