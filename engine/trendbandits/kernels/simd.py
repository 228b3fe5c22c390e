"""Vectors of doubles for Numba kernels: four lanes, or eight in a *wide* one.

Rows of states are short, and a compiler's own vector loop spends most of such a row on alias
checks and a scalar remainder. With explicit vectors a kernel simply runs past the row's end.
LLVM lowers them to whatever the processor has, so the widths are the same on every machine. Wide
vectors are for the longer rows. An operation on vectors takes either width.

Each intrinsic returns its signature, and a function that emits its instructions.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from trendbandits.kernels.jit import inline, intrinsic

Vector = Any
LANES = 4
ALL_LANES = (1 << LANES) - 1  # as bits
WIDE = 8
_LANE = ir.IntType(32)
_MAY_FUSE = ["contract"]  # into a multiply-add


class _VectorType(types.Type):
    def __init__(self, lanes: int) -> None:
        super().__init__(name=f"float64x{lanes}")
        self.lanes = lanes


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, ir.VectorType(ir.DoubleType(), numba_type.lanes))


_narrow = _VectorType(LANES)
_wide = _VectorType(WIDE)
_doubles = types.float64[::1]


def aligned_zeros(size: int) -> np.ndarray:
    """An array that starts on a line of the cache, so that no vector lies across two."""
    room = np.zeros(size + WIDE)
    skipped = -(room.ctypes.data // room.itemsize) % WIDE
    return room[skipped : skipped + size]


def _of_values(signature: Any, instructions: Callable[..., Any]) -> tuple[Any, Any]:
    """An intrinsic that reads no array. `instructions` gets LLVM's builder and the arguments."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return instructions(builder, *values)

    return signature, emit


def _address(context: Any, builder: Any, array: Any, index: Any, vector_type: Any) -> Any:
    data = context.make_array(_doubles)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), vector_type.as_pointer())


def _loading(result: _VectorType) -> tuple[Any, Any]:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        array, index = values
        address = _address(context, builder, array, index, context.get_value_type(result))
        return builder.load(address, align=8)

    return result(_doubles, types.int64), emit


def _shuffled(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    """These lanes of the two vectors, which are numbered as if laid end to end."""
    return builder.shuffle_vector(first, second, ir.VectorType(_LANE, len(lanes))(list(lanes)))


def _repeating(result: _VectorType) -> tuple[Any, Any]:
    def instructions(builder: Any, number: Any) -> Any:
        empty = ir.VectorType(ir.DoubleType(), result.lanes)(ir.Undefined)
        first = builder.insert_element(empty, number, _LANE(0))
        return _shuffled(builder, first, first, [0] * result.lanes)

    return _of_values(result(types.float64), instructions)


def _as_bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(truths.type.count)), ir.IntType(64))


@intrinsic
def load(_typing: Any, array: Any, index: Any) -> Any:
    return _loading(_narrow)


@intrinsic
def load_wide(_typing: Any, array: Any, index: Any) -> Any:
    return _loading(_wide)


@intrinsic
def load_first(_typing: Any, array: Any, index: Any, count: Any) -> Any:
    """A wide vector from an array of doubles or int32 that has no room past its end.

    Only the first `count` lanes are read, and any others are 0.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers, index, count = values
        stored = ir.VectorType(context.get_value_type(array.dtype), WIDE)
        data = context.make_array(signature.args[0])(context, builder, numbers).data
        first = builder.gep(data, [index])
        parts = []
        with builder.if_else(builder.icmp_signed(">=", count, count.type(WIDE))) as (whole, part):
            with whole:
                address = builder.bitcast(first, stored.as_pointer())
                parts.append((builder.load(address, align=4), builder.basic_block))
            with part:
                parts.append((_masked_load(builder, first, stored, count), builder.basic_block))
        vector = builder.phi(stored)
        for value, origin in parts:
            vector.add_incoming(value, origin)
        if array.dtype == types.float64:
            return vector
        return builder.sitofp(vector, context.get_value_type(_wide))

    return _wide(array, types.int64, types.int64), emit


def _masked_load(builder: Any, first: Any, stored: Any, count: Any) -> Any:
    bits = builder.sub(builder.shl(count.type(1), count), count.type(1))
    truths = ir.VectorType(ir.IntType(1), WIDE)
    mask = builder.bitcast(builder.trunc(bits, ir.IntType(WIDE)), truths)
    kind = ir.FunctionType(stored, [first.type, _LANE, truths, stored])
    name = f"llvm.masked.load.v{WIDE}{stored.element.intrinsic_name}.p0"
    function = builder.module.declare_intrinsic(name, fnty=kind)
    alignment = _LANE(4)
    return builder.call(function, [first, alignment, mask, stored(None)])


@intrinsic
def store(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        array, index, vector = values
        builder.store(vector, _address(context, builder, array, index, vector.type), align=8)

    return types.void(_doubles, types.int64, vector), emit


@intrinsic
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start to bring a place into the second-level cache. It may lie outside the array."""

    def emit(context: Any, builder: Any, _signature: Any, values: Any) -> None:
        array, index = values
        address = _address(context, builder, array, index, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _LANE, _LANE, _LANE])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        for_reading, to_the_second_level, as_data = _LANE(0), _LANE(2), _LANE(1)
        builder.call(function, [address, for_reading, to_the_second_level, as_data])

    return types.void(_doubles, types.int64), emit


@intrinsic
def pack(_typing: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    def instructions(builder: Any, *numbers: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), LANES)(ir.Undefined)
        for lane, number in enumerate(numbers):
            vector = builder.insert_element(vector, number, _LANE(lane))
        return vector

    return _of_values(_narrow(*[types.float64] * LANES), instructions)


@intrinsic
def splat(_typing: Any, number: Any) -> Any:
    """The number in every lane."""
    return _repeating(_narrow)


@intrinsic
def splat_wide(_typing: Any, number: Any) -> Any:
    return _repeating(_wide)


@intrinsic
def splat_like(_typing: Any, vector: Any, number: Any) -> Any:
    """The number in as many lanes as the vector has."""
    _, repeat = _repeating(vector)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return repeat(context, builder, signature, values[1:])

    return vector(vector, types.float64), emit


@intrinsic
def add(_typing: Any, left: Any, right: Any) -> Any:
    return _of_values(left(left, left), lambda builder, a, b: builder.fadd(a, b, flags=_MAY_FUSE))


@intrinsic
def subtract(_typing: Any, left: Any, right: Any) -> Any:
    return _of_values(left(left, left), lambda builder, a, b: builder.fsub(a, b))


@intrinsic
def multiply(_typing: Any, left: Any, right: Any) -> Any:
    return _of_values(left(left, left), lambda builder, a, b: builder.fmul(a, b, flags=_MAY_FUSE))


@intrinsic
def divide(_typing: Any, left: Any, right: Any) -> Any:
    return _of_values(left(left, left), lambda builder, a, b: builder.fdiv(a, b))


@intrinsic
def square_root(_typing: Any, vector: Any) -> Any:
    def instructions(builder: Any, a: Any) -> Any:
        kind = ir.FunctionType(a.type, [a.type])
        function = builder.module.declare_intrinsic(f"llvm.sqrt.v{vector.lanes}f64", fnty=kind)
        return builder.call(function, [a])

    return _of_values(vector(vector), instructions)


@intrinsic
def maximum(_typing: Any, left: Any, right: Any) -> Any:
    def instructions(builder: Any, a: Any, b: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), a, b)

    return _of_values(left(left, left), instructions)


@intrinsic
def if_at_least(_typing: Any, left: Any, right: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` in the lanes where left ≥ right, and `otherwise` in the others."""

    def instructions(builder: Any, a: Any, b: Any, if_so: Any, if_not: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">=", a, b), if_so, if_not)

    return _of_values(left(left, left, left, left), instructions)


@intrinsic
def lanes_at_least(_typing: Any, left: Any, right: Any) -> Any:
    """Bit i is set if left ≥ right in lane i."""

    def instructions(builder: Any, a: Any, b: Any) -> Any:
        return _as_bits(builder, builder.fcmp_ordered(">=", a, b))

    return _of_values(types.int64(left, left), instructions)


@intrinsic
def differ(_typing: Any, left: Any, right: Any) -> Any:
    """Whether they differ in any lane."""

    def instructions(builder: Any, a: Any, b: Any) -> Any:
        bits = _as_bits(builder, builder.fcmp_unordered("!=", a, b))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return _of_values(types.boolean(left, left), instructions)


@intrinsic
def first_lane(_typing: Any, bits: Any) -> Any:
    """The lowest bit that is set."""

    def instructions(builder: Any, value: Any) -> Any:
        return builder.cttz(value, ir.IntType(1)(0))

    return _of_values(types.int64(types.int64), instructions)


@intrinsic
def last_lane(_typing: Any, bits: Any) -> Any:
    """The highest bit that is set."""

    def instructions(builder: Any, value: Any) -> Any:
        return builder.sub(value.type(63), builder.ctlz(value, ir.IntType(1)(0)))

    return _of_values(types.int64(types.int64), instructions)


@intrinsic
def one_back(_typing: Any, earlier: Any, vector: Any) -> Any:
    """The vector's lanes moved up by one, with the last of `earlier` in the first."""
    lanes = range(vector.lanes - 1, 2 * vector.lanes - 1)
    return _of_values(vector(vector, vector), lambda builder, a, b: _shuffled(builder, a, b, lanes))


@intrinsic
def one_on(_typing: Any, vector: Any, later: Any) -> Any:
    """The vector's lanes moved down by one, with the first of `later` in the last."""
    lanes = range(1, vector.lanes + 1)
    return _of_values(vector(vector, vector), lambda builder, a, b: _shuffled(builder, a, b, lanes))


@intrinsic
def total(_typing: Any, vector: Any) -> Any:
    def instructions(builder: Any, sums: Any) -> Any:
        while (half := sums.type.count // 2) > 0:
            low = _shuffled(builder, sums, sums, range(half))
            high = _shuffled(builder, sums, sums, range(half, 2 * half))
            sums = builder.fadd(low, high)
        return builder.extract_element(sums, _LANE(0))

    return _of_values(types.float64(vector), instructions)


@intrinsic
def lane_numbers(_typing: Any, vector: Any) -> Any:
    """0, 1, 2 and so on, in as many lanes as the vector has."""
    numbers = [float(lane) for lane in range(vector.lanes)]
    return _of_values(vector(vector), lambda _builder, like: like.type(numbers))


@inline
def where_at_least(left: Vector, right: Vector, chosen: Vector) -> Vector:
    """`chosen` in the lanes where left ≥ right, and 0 in the others."""
    return if_at_least(left, right, chosen, splat_like(chosen, 0.0))


@inline
def first_lanes(vector: Vector, count: int) -> Vector:
    """The vector with zeros from lane `count` on."""
    return where_at_least(splat_like(vector, count - 1.0), lane_numbers(vector), vector)


@inline
def count_from(first: float) -> Vector:
    firsts = splat(first)
    return add(firsts, lane_numbers(firsts))


@inline
def expected(chance: Vector, payout: float, won: Vector, lost: Vector) -> Vector:
    """p·(f + V(success)) + (1 − p)·V(failure)."""
    return add(multiply(chance, subtract(add(splat_like(won, payout), won), lost)), lost)
