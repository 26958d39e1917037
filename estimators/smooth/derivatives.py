"""The first two derivatives of a loss: compiled, or called back in NumPy."""

import ctypes
import math
from typing import Any

import numba
from llvmlite import ir
from numba import float64, int64, void
from numba.extending import intrinsic

from rootn.estimators._numba.kernel import kernel
from rootn.estimators._numba.simd import LANES, Vector, as_exponent, where_less

NUMPY, LOGISTIC, POISSON, HUBER, EXPECTILE = range(5)
#: callback(4 · replication + degree) writes that derivative at the solver's η.
Callback = ctypes.CFUNCTYPE(None, ctypes.c_int64)
#: The type of a loss: its kind, its parameter, and the address of a Callback for the kind NUMPY.
LOSS = numba.types.Tuple((int64, float64, int64))

_LOG2_HIGH, _LOG2_LOW = 0.6931471803691238, 1.9082149292705877e-10
#: Adding this rounds to an integer, and leaves it in the lowest bits with an exponent's bias.
_ROUNDER = 1.5 * 2**52 + 1023
_PAIR = numba.types.UniTuple(LANES, 2)


@kernel(_PAIR(LANES), forceinline=True)
def _exp_ratio(x: Vector) -> tuple[Vector, Vector]:
    """A numerator and a denominator of exp x, good to rounding, with x held within ±700."""
    x = where_less(700.0, x, 700.0, x)
    x = where_less(x, -700.0, -700.0, x)
    rounded = x * (1 / math.log(2)) + _ROUNDER
    doublings = rounded - _ROUNDER
    rest = x - doublings * _LOG2_HIGH - doublings * _LOG2_LOW
    # Padé's approximant of degree 6 is half as long as a series, and a logistic divides anyway.
    square = rest * rest
    even = 1.0 + square * (5 / 44 + square * (1 / 792 + square * (1 / 665280)))
    odd = 0.5 + square * (1 / 66 + square * (1 / 15840))
    return (even + rest * odd) * as_exponent(rounded), even - rest * odd


@intrinsic  # type: ignore[untyped-decorator]
def call_back(context: Any, address: Any, request: Any) -> Any:
    """Call a Callback. As an argument, its address takes numba far less time than it does."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callback = ir.FunctionType(ir.VoidType(), [ir.IntType(64)])
        builder.call(builder.inttoptr(values[0], callback.as_pointer()), values[1:])
        return context.get_dummy_value()

    return void(int64, int64), lower


@kernel(_PAIR(int64, float64, LANES, LANES), forceinline=True)
def differentiate(kind: int, parameter: float, y: Vector, eta: Vector) -> tuple[Vector, Vector]:
    """ρ' and ρ'' of a compiled loss."""
    if kind == LOGISTIC:
        ones, zeros = _exp_ratio(eta)
        share = 1.0 / (ones + zeros)
        return ones * share - y, (ones * share) * (zeros * share)
    if kind == POISSON:
        above, below = _exp_ratio(eta)
        return above / below - y, above / below
    gap = eta - y
    if kind == HUBER:
        slope = where_less(parameter, gap, parameter, where_less(gap, -parameter, -parameter, gap))
        return slope, where_less(parameter, abs(gap), 0.0, 1.0)
    bend = where_less(0.0, gap, 2 * (1 - parameter), 2 * parameter)
    return bend * gap, bend
