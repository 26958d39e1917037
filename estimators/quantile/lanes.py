"""Control over vector code.

The compiler vectorises only a nest's inner loop, so a sum over a matrix's rows goes through memory
at each row. Lanes keep it in registers, and are split into whatever vectors the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 32
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, places = signature.args[0], cgutils.unpack_tuple(builder, arguments[1])
    array = context.make_array(kind)(context, builder, arguments[0])
    pointer = cgutils.get_item_pointer(context, builder, kind, array, places)
    return builder.bitcast(pointer, _VECTOR.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def read(_: Any, array: Any, place: Any) -> Any:
    """The numbers from `place` on, which is a tuple. The array must be padded to hold them."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(array, types.UniTuple(types.int64, array.ndim)), code


@intrinsic  # type: ignore[untyped-decorator]
def write(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(array, types.UniTuple(types.int64, array.ndim), lanes), code


@intrinsic  # type: ignore[untyped-decorator]
def filled(_: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _LANES(types.float64), code


@intrinsic  # type: ignore[untyped-decorator]
def plus_product(_: Any, total: Any, left: Any, right: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[1:], flags=("contract",))
        return builder.fadd(arguments[0], product, flags=("contract",))

    return _LANES(total, left, right), code


@intrinsic  # type: ignore[untyped-decorator]
def short_loops(_: Any) -> Any:
    """Keep the calling kernel's loops as written. Unrolling them only slows the compiler."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.function.attributes.add("optsize")

    return types.void(), code
