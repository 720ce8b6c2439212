"""Arithmetic on 64 numbers at once, for use inside kernels.

Numba vectorises simple loops but cannot keep a vector in registers across a loop, or turn a
comparison into a bit mask. These operations emit plain LLVM vector instructions, which LLVM lowers
to whatever the processor has: AVX-512, AVX2, SSE or NEON. Offsets count elements from the start of
a contiguous array. Like Numba's own indices, they are checked only under NUMBA_BOUNDSCHECK=1.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

from snowdepth.kernels.jit import inlined

LANES = 64
# With AVX-512, four vectors of 64 floats fill half of the registers; elsewhere one does.
MANY_REGISTERS = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]

_operation: Callable[[Callable[..., Any]], Any] = intrinsic
_BITS = ir.VectorType(ir.IntType(1), LANES)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"lanes({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, array: Any, value: Any, offset: Any) -> Any:
    fields = context.make_array(array)(context, builder, value)
    if context.enable_boundscheck:
        for lane in (offset, builder.add(offset, offset.type(LANES - 1))):
            cgutils.do_boundscheck(context, builder, lane, fields.nitems)
    vector = context.get_value_type(_Vector(array.dtype))
    return builder.bitcast(builder.gep(fields.data, [offset]), vector.as_pointer())


@_operation
def load(typing: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _Vector(array.dtype)(array, types.intp), emit


@_operation
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, _Vector(array.dtype)), emit


@_operation
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start to bring an element into the cache. It is only a hint, so no offset is wrong."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data, word = context.make_array(array)(context, builder, values[0]).data, ir.IntType(32)
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])  # read, keep, data

    return types.void(array, types.intp), emit


@_operation
def repeat(typing: Any, number: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        empty = context.get_value_type(signature.return_type)(ir.Undefined)
        first = builder.insert_element(empty, values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), LANES)(None))

    return _Vector(number)(number), emit


@_operation
def at_most(typing: Any, left: Any, right: Any) -> Any:
    """A mask with bit i set where left[i] <= right[i], for floats or unsigned integers."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_float = isinstance(left.dtype, types.Float)
        compare = builder.fcmp_ordered if is_float else builder.icmp_unsigned
        return builder.bitcast(compare("<=", *values), ir.IntType(LANES))

    return types.uint64(left, left), emit


@_operation
def lowest_lane(typing: Any, mask: Any) -> Any:
    """The place of the lowest bit that is set. There must be one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.uint64(types.uint64), emit


@inlined
def first_lanes(count: Any) -> Any:
    """A mask of this many lanes, and of them all if it is more. `count` is 1 at least."""
    beyond: Any = LANES - np.intp(count)
    return ~np.uint64(0) >> np.uint64(max(beyond, 0))


@_operation
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.bitcast(values[0], _BITS), values[1], values[2])

    return chosen(types.uint64, chosen, chosen), emit


@_operation
def multiply_add(typing: Any, left: Any, right: Any, total: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0].type
        name = f"llvm.fmuladd.v{LANES}f{left.dtype.bitwidth}"
        shape = ir.FunctionType(vector, [vector] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)

    return left(left, left, left), emit


def _define(python_operator: Any, instruction: str) -> None:
    @_operation
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*values)

        return left(left, left), emit

    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if isinstance(left, _Vector) else None

    overload(python_operator, strict=False)(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
