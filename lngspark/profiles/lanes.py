"""Machine instructions that Numba has no Python spelling for.

`Lanes` is a fixed-width vector of floats. As a plain value it stays in registers, where an array
of accumulators would be stored and loaded again for every n-gram. LLVM maps it onto whatever
SIMD the processor has, and each lane's arithmetic is the same IEEE sequence on all of them.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 32

_Typed = tuple[Any, Callable[..., Any]]
_intrinsic: Callable[[Callable[..., _Typed]], Callable[..., Any]] = intrinsic


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _row_pointer(context: Any, builder: Any, table_type: Any, table: Any, row: Any) -> Any:
    data = context.make_array(table_type)(context, builder, table).data
    first = builder.gep(data, [builder.mul(row, row.type(WIDTH))])
    return builder.bitcast(first, context.get_value_type(Lanes(table_type.dtype)).as_pointer())


@_intrinsic
def load(_: Any, table: Any, row: Any) -> _Typed:
    """Row `row` of a contiguous table with WIDTH columns."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_pointer(context, builder, table, *args), align=4)

    return Lanes(table.dtype)(table, types.intp), emit


@_intrinsic
def store(_: Any, table: Any, row: Any, lanes: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _row_pointer(context, builder, table, *args[:2]), align=4)

    return types.none(table, types.intp, lanes), emit


@_intrinsic
def splat(_: Any, table: Any, value: Any) -> _Typed:
    """`value` in every lane, at the precision of `table`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)(ir.Undefined)
        first = builder.insert_element(vector, args[1], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))

    return Lanes(table.dtype)(table, table.dtype), emit


@_intrinsic
def present(_: Any, lanes: Any) -> _Typed:
    """1 in the lanes that are above zero, 0 in the others."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0].type
        above_zero = builder.fcmp_ordered(">", args[0], vector(None))
        return builder.select(above_zero, vector([1.0] * WIDTH), vector(None))

    return lanes(lanes), emit


@_intrinsic
def leading_zeros(_: Any, word: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctlz(args[0], cgutils.false_bit)

    return types.int64(types.uint64), emit


def _define(python_operator: Callable[[Any, Any], Any], instruction: str) -> None:
    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> _Typed:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return left(left, right), emit

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba matches it to the lambda.
        if isinstance(left, Lanes) and left == right:
            return lambda left, right: apply(left, right)
        return None

    overload(python_operator)(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
