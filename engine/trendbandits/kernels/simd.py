"""Vectors of four doubles for Numba kernels.

Rows of states are short, and a compiler's own vector loop spends most of such a row on alias
checks and a scalar remainder. With explicit vectors a kernel simply runs past the row's end.
LLVM lowers them to whatever the processor has.

Each intrinsic returns its signature, and a function that emits its instructions.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from trendbandits.kernels.jit import inline, intrinsic

Vector = Any
LANES = 4
ALL_LANES = (1 << LANES) - 1  # as bits
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_LANE = ir.IntType(32)
_MAY_FUSE = ["contract"]  # into a multiply-add


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float64x{LANES}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_vector = _VectorType()
_doubles = types.float64[::1]


def _binary(result: Any, instructions: Callable[[Any, Any, Any], Any]) -> tuple[Any, Any]:
    """An intrinsic of two vectors. `instructions` gets LLVM's builder and the two."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        left, right = values
        return instructions(builder, left, right)

    return result(_vector, _vector), emit


def _address(context: Any, builder: Any, array: Any, index: Any) -> Any:
    data = context.make_array(_doubles)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


@intrinsic
def load(_typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        array, index = values
        return builder.load(_address(context, builder, array, index), align=8)

    return _vector(_doubles, types.int64), emit


@intrinsic
def store(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        array, index, vector = values
        builder.store(vector, _address(context, builder, array, index), align=8)

    return types.void(_doubles, types.int64, _vector), emit


@intrinsic
def pack(_typing: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, numbers: Any) -> Any:
        vector = _VECTOR(ir.Undefined)
        for lane, number in enumerate(numbers):
            vector = builder.insert_element(vector, number, _LANE(lane))
        return vector

    return _vector(types.float64, types.float64, types.float64, types.float64), emit


@intrinsic
def splat(_typing: Any, number: Any) -> Any:
    """The number in every lane."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), values[0], _LANE(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_LANE, LANES)(None))

    return _vector(types.float64), emit


@intrinsic
def add(_typing: Any, left: Any, right: Any) -> Any:
    return _binary(_vector, lambda builder, a, b: builder.fadd(a, b, flags=_MAY_FUSE))


@intrinsic
def subtract(_typing: Any, left: Any, right: Any) -> Any:
    return _binary(_vector, lambda builder, a, b: builder.fsub(a, b))


@intrinsic
def multiply(_typing: Any, left: Any, right: Any) -> Any:
    return _binary(_vector, lambda builder, a, b: builder.fmul(a, b, flags=_MAY_FUSE))


@intrinsic
def maximum(_typing: Any, left: Any, right: Any) -> Any:
    def instructions(builder: Any, a: Any, b: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), a, b)

    return _binary(_vector, instructions)


@intrinsic
def where_at_least(_typing: Any, left: Any, right: Any, chosen: Any) -> Any:
    """`chosen` in the lanes where left ≥ right, and 0 in the others."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        left, right, chosen = values
        return builder.select(builder.fcmp_ordered(">=", left, right), chosen, _VECTOR(None))

    return _vector(_vector, _vector, _vector), emit


@intrinsic
def lanes_at_least(_typing: Any, left: Any, right: Any) -> Any:
    """Bit i is set if left ≥ right in lane i."""

    def instructions(builder: Any, a: Any, b: Any) -> Any:
        lanes = builder.bitcast(builder.fcmp_ordered(">=", a, b), ir.IntType(LANES))
        return builder.zext(lanes, ir.IntType(64))

    return _binary(types.int64, instructions)


@intrinsic
def differ(_typing: Any, left: Any, right: Any) -> Any:
    """Whether they differ in any lane."""

    def instructions(builder: Any, a: Any, b: Any) -> Any:
        lanes = builder.bitcast(builder.fcmp_unordered("!=", a, b), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", lanes, lanes.type(0))

    return _binary(types.boolean, instructions)


@intrinsic
def total(_typing: Any, vector: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        lanes = [builder.extract_element(values[0], _LANE(lane)) for lane in range(LANES)]
        return builder.fadd(builder.fadd(lanes[0], lanes[2]), builder.fadd(lanes[1], lanes[3]))

    return types.float64(_vector), emit


@inline
def count_from(first: float) -> Vector:
    return add(splat(first), pack(0.0, 1.0, 2.0, 3.0))


@inline
def expected(chance: Vector, payout: float, won: Vector, lost: Vector) -> Vector:
    """p·(f + V(success)) + (1 − p)·V(failure)."""
    return add(multiply(chance, subtract(add(splat(payout), won), lost)), lost)
