"""Whether a function of |φ| is one of the forms that the certified solvers take."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rootn.arguments import Array
from rootn.estimators.functions.scan import Curve
from rootn.estimators.penalties import (
    L0,
    L1,
    MCP,
    SCAD,
    Bridge,
    LimitPenalty,
    Multiple,
    Penalty,
    Terms,
)

_SIZES = np.geomspace(1e-12, 1e8, 801)


@dataclass(frozen=True)
class Mixed(Penalty):
    """λ(|φ| + weight·|φ|^γ), with γ above 1."""

    weight: float
    gamma: float

    @property
    def convex(self) -> bool:
        return True

    @property
    def terms(self) -> Terms:
        return Terms(1.0, self.weight, self.gamma)

    def value(self, phi: Array, lam: Array | float) -> Array:
        return self.increment(np.zeros(1), phi, lam)

    def increment(self, beta: Array, step: Array, lam: Array | float) -> Array:
        curved = Bridge(self.gamma).increment(beta, step, lam * self.weight)
        return L1().increment(beta, step, lam) + curved

    def scaled(self, n: float) -> tuple[Penalty, float]:
        return self, L1().scaled(n)[1]

    def limit(self, beta: Array) -> LimitPenalty:
        curved = self.weight * Bridge(self.gamma).limit(beta).drift
        return LimitPenalty(np.sign(beta) + curved, L1(), 1.0)


def form_of(curve: Curve, tolerance: float) -> tuple[Penalty, float] | None:
    """A penalty and the λ at which it equals `curve` over twenty decades, if there is one."""
    values = curve(_SIZES)
    if not values.any():
        return L1(), 0.0
    with np.errstate(all="ignore"):
        for penalty, weight in _candidates(curve):
            if np.all(np.abs(penalty.value(_SIZES, weight) - values) <= tolerance * values):
                return penalty, float(weight)
    return None


def _candidates(curve: Curve) -> Iterator[tuple[Penalty, float]]:
    """Each form's parameters, solved from a few values."""
    tiny, one, two, far = curve(np.array([1e-100, 1.0, 2.0, 1e12]))
    yield L1(), one
    yield L0(), one
    if 0 < (gamma := round(float(np.log2(two / one)), 12)) < np.inf:
        yield Bridge(gamma), one
    for x in 1.0, 2.0**14, 2.0**-14:
        # Doubling cancels the linear part.
        values = curve(x * np.array([1.0, 2.0, 4.0]))
        first, second = values[1:] - 2 * values[:-1]
        if first > 0 and 1 < (gamma := round(float(np.log2(second / first)), 10)) < 100:
            power = first / (2**gamma - 2) / x**gamma
            for slope in tiny / 1e-100, values[0] / x - power * x ** (gamma - 1):
                if slope > 0:
                    yield Mixed(float(power / slope), gamma), slope
    if 0 < (slope := tiny / 1e-100) < np.inf and 0 < (middle := far / slope) < 1e8:
        # The slope falls linearly to 0 over middle ± half.
        half = 4 * (middle - curve(np.array([middle]))[0] / slope)
        yield Multiple(MCP(float(2 * middle)), 1.0), slope
        if 1e-9 * middle < half < middle:
            start = float(middle - half)
            yield Multiple(SCAD(float(middle + half) / start), start), slope / start
