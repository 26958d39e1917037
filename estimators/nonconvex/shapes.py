"""Penalties as a concave shape in |φ| plus a smooth convex rest."""

import numpy as np

from rootn.arguments import Array, Mask
from rootn.errors import Unsupported
from rootn.estimators.penalties import MCP, SCAD, Multiple, Penalty, Power


def shape(penalty: Penalty, lam: Array) -> Array:
    """The concave part as (a, γ, k₁, k₂), on a new last axis.

    It is a·x^γ if k₂ is infinite. Otherwise its slope is a up to k₁ and falls linearly to 0 at k₂.
    """
    parts: tuple[Array | float, ...]
    match penalty:
        case _ if penalty.convex:
            parts = lam * penalty.terms.absolute, 1.0, 0.0, np.inf
        case Power():
            parts = lam, penalty.gamma, 0.0, np.inf
        case SCAD():
            parts = lam, 1.0, lam, np.where(lam > 0, penalty.a * lam, np.inf)
        case MCP():
            parts = lam, 1.0, 0.0, np.where(lam > 0, penalty.gamma * lam, np.inf)
        case Multiple():
            weight, *rest = shape(penalty.shape, np.asarray(penalty.at))
            parts = lam * weight, *rest
        case _:
            raise Unsupported("the penalty is none of L0, Bridge, SCAD and MCP")
    shapes = np.empty((*np.shape(lam), 4))
    shapes[..., 0], shapes[..., 1], shapes[..., 2], shapes[..., 3] = parts
    return shapes


def convex_rest(penalty: Penalty, lam: Array, size: Array) -> tuple[Array, Array, Array]:
    """The smooth convex part and its first two derivatives, at |φ| = size."""
    if not (penalty.convex and penalty.terms.power):
        return (np.zeros(size.shape),) * 3
    _, weight, gamma = penalty.terms
    near = np.maximum(size, np.finfo(np.float64).tiny)  # A zero stands for all that underflows.
    slope = lam * weight * gamma * near ** (gamma - 1)
    bend = np.minimum(lam * weight * gamma * (gamma - 1) * near ** (gamma - 2), 1e300)
    return slope * size / gamma, slope, bend


def is_steep(penalty: Penalty) -> bool:
    """Whether the penalty is convex with a curvature that is infinite at 0: |φ|^γ for 1 < γ < 2."""
    return bool(penalty.convex and penalty.terms.power and penalty.terms.exponent < 2)


def slope(penalty: Penalty, lam: Array, size: Array) -> Array:
    """The whole penalty's right derivative at |φ| = size. It may be infinite at 0."""
    if isinstance(penalty, Power) and not penalty.convex:
        power = lam * penalty.gamma * size ** (penalty.gamma - 1)
        return np.where(size > 0, power, np.where(lam > 0, np.inf, 0.0))
    a, _, first, last = np.moveaxis(shape(penalty, lam), -1, 0)
    folded: Array = a * np.clip(1 - (size - first) / (last - first), 0, 1)
    return folded + convex_rest(penalty, lam, size)[1]


def total(penalty: Penalty, lam: Array, coef: Array, penalised: Mask) -> Array:
    """The penalty summed over the last axis of `coef`, which `lam` lacks."""
    paid: Array = penalty.value(coef[..., penalised], lam[..., None]).sum(axis=-1)
    return paid
