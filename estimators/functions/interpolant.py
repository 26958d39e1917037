"""An expensive function of one variable, replaced by polynomials wherever they equal it.

Cells follow the bits of 1 + |x|/unit, so they are even near 0 and grow in proportion beyond.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import float64, void

from rootn.arguments import Array
from rootn.estimators._numba.kernel import kernel, packed, reads, writes
from rootn.estimators.functions.scan import Curve

#: An octave has 2^_BITS cells, and each cell a polynomial with _TERMS terms.
_BITS, _TERMS = 5, 8
_REST = 52 - _BITS
#: Twice as many nodes as terms, so that what the fit leaves over tests it.
_NODES = (1 - np.cos(np.linspace(0.02, np.pi - 0.02, 2 * _TERMS))) / 2
_POWERS = np.vander(2 * _NODES - 1, _TERMS)
#: Differences this near a kink, as a share of its distance from 0, may straddle it.
_CLEARANCE = 1e-3
_REACH = 1e12


@dataclass(frozen=True, eq=False)
class Interpolant:
    """`polynomials` has a row for each cell on each side of 0. It is NaN where none fits."""

    unit: float
    polynomials: Array

    @classmethod
    def of(cls, curve: Curve, error: Curve, unit: float, kinks: Sequence[float]) -> Self:
        """Tabulate `curve` on each cell where it has one sign, no kink, and fits within `error`."""
        octaves = 2.0 ** np.arange(np.floor(np.log2(1 + _REACH / unit)) + 1)
        edges = np.r_[np.outer(octaves, 1 + np.arange(2**_BITS) / 2**_BITS).flat, 2 * octaves[-1]]
        inner, outer = (unit * np.outer([1, -1], ends - 1) for ends in (edges[:-1], edges[1:]))
        x = inner[..., None] + (outer - inner)[..., None] * _NODES
        with np.errstate(all="ignore"):
            values, errors = (f(x.ravel()).reshape(x.shape) for f in (curve, error))
            # Fitting the change across a cell keeps a constant exact.
            level = values[..., :1]
            polynomials = (values - level) @ np.linalg.pinv(_POWERS).T
            polynomials[..., -1:] += level
            close = np.abs(polynomials @ _POWERS.T - values) <= errors
        fits = (close & np.isfinite(errors) & (np.sign(values) == np.sign(level))).all(axis=2)
        for kink in kinks:
            reach = np.abs(outer - inner) / 2 + _CLEARANCE * max(abs(kink), unit)
            fits &= np.abs((inner + outer) / 2 - kink) > reach
        return cls(unit, np.where(fits[..., None], polynomials, np.nan))

    def __call__(self, x: Array) -> Array:
        """The function's values, and NaN where no polynomial equals it."""
        values = np.empty(x.shape)
        _look_up(self.polynomials, 1 / self.unit, packed(x).reshape(-1), values.reshape(-1))
        return values


@kernel(void(reads(3), float64, reads(1), writes(1)), fastmath={"contract"})
def _look_up(polynomials: Array, scale: float, x: Array, values: Array) -> None:
    for i in range(len(x)):
        bits = np.float64(1 + abs(x[i]) * scale).view(np.int64)
        cell, side = (bits >> _REST) - (1023 << _BITS), int(x[i] < 0)
        value = np.nan
        if 0 <= cell < polynomials.shape[1]:
            within = (bits & (2**_REST - 1)) * 2.0 ** (1 - _REST) - 1
            value = polynomials[side, cell, 0]
            for k in range(1, _TERMS):
                value = value * within + polynomials[side, cell, k]
        values[i] = value
