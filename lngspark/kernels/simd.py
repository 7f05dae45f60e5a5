"""Machine instructions that Numba has no Python spelling for.

`SimdVector` is a fixed-width vector of numbers. As a plain value it stays in registers, where an
array of accumulators would be stored and loaded again for every n-gram. LLVM maps it onto whatever
SIMD the processor has, and each lane's arithmetic is the same IEEE sequence on all of them.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from lngspark.kernels.jit import Array

WIDTH = 32
_CACHE_LINE = 64

_Typed = tuple[Any, Callable[..., Any]]
_intrinsic: Callable[[Callable[..., _Typed]], Callable[..., Any]] = intrinsic


class SimdVector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"SimdVector({dtype})")


@register_model(SimdVector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: SimdVector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, WIDTH))


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """A table whose rows of lanes don't straddle cache lines."""
    memory = np.zeros(math.prod(shape) + _CACHE_LINE, dtype)
    skip = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    return memory[skip : skip + math.prod(shape)].reshape(shape)


def _row_pointer(context: Any, builder: Any, table_type: Any, table: Any, row: Any) -> Any:
    data = context.make_array(table_type)(context, builder, table).data
    first = builder.gep(data, [builder.mul(row, row.type(WIDTH))])
    return builder.bitcast(first, context.get_value_type(SimdVector(table_type.dtype)).as_pointer())


@_intrinsic
def load(_: Any, table: Any, row: Any) -> _Typed:
    """Row `row` of a contiguous table with a column per lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_row_pointer(context, builder, table, *args), align=1)

    return SimdVector(table.dtype)(table, types.intp), emit


@_intrinsic
def store(_: Any, table: Any, row: Any, lanes: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _row_pointer(context, builder, table, *args[:2]), align=1)

    return types.none(table, types.intp, lanes), emit


@_intrinsic
def splat(_: Any, table: Any, value: Any) -> _Typed:
    """`value` in every lane, at the precision of `table`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(signature.return_type)(ir.Undefined)
        first = builder.insert_element(vector, args[1], cgutils.int32_t(0))
        return builder.shuffle_vector(
            first, first, ir.VectorType(cgutils.int32_t, first.type.count)(None)
        )

    return SimdVector(table.dtype)(table, table.dtype), emit


@_intrinsic
def present(_: Any, lanes: Any) -> _Typed:
    """1 in the lanes that are above zero, 0 in the others."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0].type
        above_zero = builder.fcmp_ordered(">", args[0], vector(None))
        return builder.select(above_zero, vector([1.0] * WIDTH), vector(None))

    return lanes(lanes), emit


@_intrinsic
def as_floats(_: Any, lanes: Any) -> _Typed:
    """From whole numbers to single precision."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        convert = builder.sitofp if lanes.dtype.signed else builder.uitofp
        return convert(args[0], context.get_value_type(signature.return_type))

    return SimdVector(types.float32)(lanes), emit


@_intrinsic
def prefetch(_: Any, table: Any, place: Any) -> _Typed:
    """Start to fetch this element of a contiguous table, counted through all of its rows."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = builder.gep(context.make_array(table)(context, builder, args[0]).data, [args[1]])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        # For reading, into every level of the cache, as data.
        options = map(cgutils.int32_t, (0, 3, 1))
        builder.call(fetch, [builder.bitcast(element, cgutils.voidptr_t), *options])

    return types.none(table, types.intp), emit


@_intrinsic
def count_ones(_: Any, word: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.uint64(types.uint64), emit


@_intrinsic
def leading_zeros(_: Any, word: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctlz(args[0], cgutils.false_bit)

    return types.int64(types.uint64), emit


def _define(python_operator: Callable[[Any, Any], Any], instruction: str) -> None:
    @_intrinsic
    def apply(_: Any, left: Any, right: Any) -> _Typed:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, f"f{instruction}")(*args)

        return left(left, right), emit

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba matches it to the lambda.
        if isinstance(left, SimdVector) and left == right:
            return lambda left, right: apply(left, right)
        return None

    overload(python_operator)(choose)


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")
_define(operator.truediv, "div")
