"""The first two derivatives of a loss over a run of rows: compiled, or called back in NumPy."""

import ctypes
import math
from typing import Any

import numba
import numpy as np
from numba import float64, int64, void

from rootn.arguments import Array
from rootn.estimators.kernel import inner, reads, writes

NUMPY, LOGISTIC, POISSON, HUBER, EXPECTILE = range(5)
#: callback(replication, degree) fills the solver's buffer with that derivative at its η.
Callback = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)
#: The type of a loss: its kind, its parameter, and the callback for the kind NUMPY.
LOSS = numba.types.Tuple((int64, float64, numba.typeof(Callback(print))))

_LOG2_HIGH, _LOG2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_TAYLOR: tuple[float, ...] = tuple(1 / math.factorial(k) for k in range(14))


@inner(float64(float64), fastmath={"contract"}, forceinline=True)
def exp(x: float) -> float:
    """exp x to rounding, with x held within ±700. Unlike the library's, it can be vectorised."""
    x = 700.0 if x > 700 else x
    x = -700.0 if x < -700 else x
    doublings: float = np.rint(x * (1 / math.log(2)))
    rest = x - doublings * _LOG2_HIGH - doublings * _LOG2_LOW
    # Odd and even powers are summed apart, which halves the chain of dependent steps.
    square, even, odd = rest * rest, _TAYLOR[12], _TAYLOR[13]
    for k in range(10, -1, -2):
        even, odd = even * square + _TAYLOR[k], odd * square + _TAYLOR[k + 1]
    # Adding 2^52 leaves the integer in the low bits, from where it shifts into the exponent.
    bits = np.float64(doublings + (2.0**52 + 1023)).view(np.int64)
    scale: float = np.int64(bits << 52).view(np.float64)
    return (even + rest * odd) * scale


@inner(void(LOSS, int64, int64, reads(1), reads(1), writes(1)), fastmath={"contract"})
def differentiate(
    loss: tuple[int, float, Any], replication: int, degree: int, y: Array, eta: Array, out: Array
) -> None:
    """Fill `out` with ρ' (degree 1) or ρ'' (degree 2)."""
    kind, parameter, callback = loss
    if kind == LOGISTIC:
        for i in range(len(out)):
            odds = exp(-eta[i])
            mean = 1 / (1 + odds)
            out[i] = mean - y[i] if degree == 1 else mean * odds * mean
    elif kind == POISSON:
        for i in range(len(out)):
            out[i] = exp(eta[i]) - (y[i] if degree == 1 else 0.0)
    elif kind == HUBER:
        for i in range(len(out)):
            gap = eta[i] - y[i]
            inside = abs(gap) <= parameter
            slope = gap if inside else math.copysign(parameter, gap)
            out[i] = slope if degree == 1 else 1.0 * inside
    elif kind == EXPECTILE:
        for i in range(len(out)):
            gap = eta[i] - y[i]
            out[i] = 2 * (1 - parameter if gap > 0 else parameter) * (gap if degree == 1 else 1.0)
    else:
        callback(replication, degree)
