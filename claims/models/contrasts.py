"""Contrasts with nothing random about them, minimised by search. Their limits' argmin is 0."""

from collections.abc import Callable
from functools import cache

import numpy as np

import rootn
from rootn.claims.models.location import Array

Contrast = Callable[[Array, Array, int], Array]


def argmins_converge(contrast: Contrast, *, error: float = 0.0) -> rootn.Evidence:
    """Whether the argmin over v of contrast(v, t, n), plus `error`, tends to 0 uniformly in t."""

    @cache
    def path(n: int) -> Array:
        # Both grids follow n, so that they hold the narrow features of the contrasts below.
        near = np.linspace(-2, 2, 401)
        v = np.unique(np.r_[near, 1 + near / n, near / n, n + near])
        t = np.r_[np.linspace(0.1, 1, 10), np.linspace(0.5, 2.5, 5) / n]
        values = np.broadcast_to(contrast(v, t[:, None], n), (len(t), len(v)))
        return np.asarray(v[np.argmin(values, axis=1)] + error)

    return rootn.check_consistency(path, lambda n, rng: n, np.zeros(15))


def drifting(v: Array, t: Array, n: int) -> Array:
    """Converges to v² uniformly, and so meets every hypothesis."""
    return np.asarray((v - t / n) ** 2)


def spike(v: Array, t: Array, n: int) -> Array:
    """Converges to v² at each v, but a narrow well beside 1 stays deeper."""
    return np.asarray(v**2 - 5 * np.maximum(1 - n * np.abs(v - 1 - 1 / n), 0))


def bump(v: Array, t: Array, n: int) -> Array:
    """Converges to v² at each t, but its minimum is at 1 when t = 1.5/n."""
    return np.asarray((v - np.maximum(1 - 2 * np.abs(n * t - 1.5), 0)) ** 2)


def flattening(v: Array, t: Array, n: int) -> Array:
    """Converges uniformly to t·v², whose minimum is ever less separated as t falls to 0."""
    return t * v**2 + (v - 1) ** 2 / n


def escaping(v: Array, t: Array, n: int) -> Array:
    """Equals v² on every compact set in the end, but has a deeper well at n."""
    return np.minimum(v**2, (v - n) ** 2 - 1)


def raised(v: Array, t: Array, n: int) -> Array:
    """Is never below v², but stays above it around 0."""
    return v**2 + 2.0 * (np.abs(v) < 1)


def rewarding(v: Array, t: Array, n: int) -> Array:
    """v² with a negative penalty at 1."""
    return v**2 - 2 * t * np.isclose(v, 1)
