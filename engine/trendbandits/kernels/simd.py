"""Vectors of four doubles for Numba kernels.

Rows of states are short, and a compiler's own vector loop spends most of such a row on alias
checks and a scalar remainder. With explicit vectors a kernel simply runs past the row's end.
LLVM lowers them to whatever the processor has.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from trendbandits.kernels.jit import inline, intrinsic

Vector = Any
LANES = 4
ALL_LANES = (1 << LANES) - 1  # as bits
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float64x{LANES}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_vector = _VectorType()
_doubles = types.float64[::1]


def _emitting(signature: Any, emit: Callable[..., Any]) -> tuple[Any, Any]:
    return signature, lambda _context, builder, _signature, values: emit(builder, *values)


def _address(context: Any, builder: Any, array: Any, index: Any) -> Any:
    data = context.make_array(_doubles)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


@intrinsic
def load(_typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, *values), align=8)

    return _vector(_doubles, types.int64), emit


@intrinsic
def store(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, *values[:2]), align=8)

    return types.void(_doubles, types.int64, _vector), emit


@intrinsic
def pack(_typing: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    def emit(builder: Any, *numbers: Any) -> Any:
        vector = _VECTOR(ir.Undefined)
        for lane, number in enumerate(numbers):
            vector = builder.insert_element(vector, number, cgutils.int32_t(lane))
        return vector

    return _emitting(_vector(*[types.float64] * LANES), emit)


@intrinsic
def spread(_typing: Any, number: Any) -> Any:
    def emit(builder: Any, number: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), number, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))

    return _emitting(_vector(types.float64), emit)


@intrinsic
def add(_typing: Any, left: Any, right: Any) -> Any:
    return _emitting(
        _vector(_vector, _vector), lambda builder, a, b: builder.fadd(a, b, flags=["contract"])
    )


@intrinsic
def subtract(_typing: Any, left: Any, right: Any) -> Any:
    return _emitting(_vector(_vector, _vector), lambda builder, a, b: builder.fsub(a, b))


@intrinsic
def multiply(_typing: Any, left: Any, right: Any) -> Any:
    return _emitting(
        _vector(_vector, _vector), lambda builder, a, b: builder.fmul(a, b, flags=["contract"])
    )


@intrinsic
def maximum(_typing: Any, left: Any, right: Any) -> Any:
    return _emitting(
        _vector(_vector, _vector),
        lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b),
    )


@intrinsic
def where_at_least(_typing: Any, left: Any, right: Any, chosen: Any) -> Any:
    """`chosen` in the lanes where left ≥ right, and 0 in the others."""
    return _emitting(
        _vector(_vector, _vector, _vector),
        lambda builder, a, b, c: builder.select(builder.fcmp_ordered(">=", a, b), c, _VECTOR(None)),
    )


@intrinsic
def lanes_at_least(_typing: Any, left: Any, right: Any) -> Any:
    """Bit i is set if left ≥ right in lane i."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        lanes = builder.bitcast(builder.fcmp_ordered(">=", a, b), ir.IntType(LANES))
        return builder.zext(lanes, ir.IntType(64))

    return _emitting(types.int64(_vector, _vector), emit)


@intrinsic
def differ(_typing: Any, left: Any, right: Any) -> Any:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        lanes = builder.bitcast(builder.fcmp_unordered("!=", a, b), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", lanes, lanes.type(0))

    return _emitting(types.boolean(_vector, _vector), emit)


@intrinsic
def total(_typing: Any, vector: Any) -> Any:
    def emit(builder: Any, vector: Any) -> Any:
        a, b, c, d = (builder.extract_element(vector, cgutils.int32_t(i)) for i in range(LANES))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return _emitting(types.float64(_vector), emit)


@inline
def count_from(first: float) -> Vector:
    return add(spread(first), pack(0.0, 1.0, 2.0, 3.0))


@inline
def expected(mean: Vector, payout: float, won: Vector, lost: Vector) -> Vector:
    """p·(f + V(success)) + (1 − p)·V(failure)."""
    return add(multiply(mean, subtract(add(spread(payout), won), lost)), lost)
