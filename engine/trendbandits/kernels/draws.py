"""Random numbers. Stored games and results rest on them, so none may ever change.

Outcomes and ties are hashes of (seed, run, stream, count), so no result depends on the order of the
work. Stream a is arm a's outcomes, counted by its own pulls.

Beta draws come from a PCG64 generator that lives in an array of four words. Seeded by
`seed_serially` it gives the draws of NumPy 2's `default_rng((seed, run, round)).beta`. Numba's
`Generator` would give those too, but only Python can seed one, and ours is seeded anew in every
round, or for every run in every round. The CUDA kernels also need the very same draws.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from trendbandits.kernels.jit import inline, intrinsic, kernel, signed, subroutine, unsigned

POSTERIOR_STREAM = 254
CHOICE_STREAM = 255
GOLDEN = 0x9E3779B97F4A7C15  # 2⁶⁴ over the golden ratio

GENERATOR_WORDS = 4
_STATE_HIGH, _STATE_LOW, _INCREMENT_HIGH, _INCREMENT_LOW = range(GENERATOR_WORDS)
MULTIPLIER_HIGH = 0x2360ED051FC65DA4  # PCG64's
MULTIPLIER_LOW = 0x4385DF649FCCF645
_HALF_WORD = 0xFFFFFFFF

# Marsaglia and Tsang's ziggurats cover a density with 256 layers of equal area.
LAYERS = 256
NORMAL, EXPONENTIAL = range(2)
WIDTH, SAFE_WIDTH, HEIGHT = range(3)
NORMAL_TAIL = 3.6541528853610088
EXPONENTIAL_TAIL = 7.69711747013105


def _ziggurat(
    tail: float,
    tail_area: float,
    density: Callable[[float], float],
    inverse: Callable[[float], float],
) -> list[list[float]]:
    """[row, layer]. Layer 0 is the base with the tail, and the others go from the top down."""
    area = tail_area + tail * density(tail)
    edges = [tail]
    while len(edges) < LAYERS - 1:
        edges.insert(0, inverse(area / edges[0] + density(edges[0])))
    widths = [area / density(tail), *edges]
    safe_widths = [tail, 0, *edges[:-1]]
    heights = [1.0] + [density(edge) for edge in edges]
    return [widths, safe_widths, heights]


# [NORMAL or EXPONENTIAL, row, layer]
ZIGGURATS = np.array(
    [
        _ziggurat(
            tail=NORMAL_TAIL,
            tail_area=math.sqrt(math.pi / 2) * math.erfc(NORMAL_TAIL / math.sqrt(2)),
            density=lambda x: math.exp(-x * x / 2),
            inverse=lambda y: math.sqrt(-2 * math.log(y)),
        ),
        _ziggurat(
            tail=EXPONENTIAL_TAIL,
            tail_area=math.exp(-EXPONENTIAL_TAIL),
            density=lambda x: math.exp(-x),
            inverse=lambda y: -math.log(y),
        ),
    ]
)


@inline
def _mix(key: int, count: int) -> int:
    """Output number `count` of the SplitMix64 generator that starts at `key`."""
    z = unsigned(key) + unsigned(count) * unsigned(GOLDEN)
    z = (z ^ (z >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return z ^ (z >> unsigned(31))


@inline
def _fraction(word: int) -> float:
    """A number from 0 up to 1, from a word's top 53 bits."""
    return signed(word >> unsigned(11)) * 2.0**-53


@kernel
def run_keys(seed: int, first: int, stop: int) -> np.ndarray:
    keys = np.empty(stop - first, np.uint64)
    for run in range(first, stop):
        keys[run - first] = _mix(_mix(seed, 1), run + 1)
    return keys


@inline
def uniform(key: int, stream: int, count: int) -> float:
    return _fraction(_mix(key, (count << 8) + stream + 1))


@intrinsic
def _high_product(_typing: Any, left: Any, right: Any) -> Any:
    """The upper word of the product of two words."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(values[0], wide), builder.zext(values[1], wide))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), emit


@inline
def _carry(total: int, added: int) -> int:
    """1 if adding `added` to a word wrapped around on the way to `total`, and otherwise 0."""
    return unsigned(1) if total < added else unsigned(0)


@inline
def _next_word(generator: np.ndarray) -> int:
    """Multiply and increment the 128-bit state, then fold and rotate it."""
    high = generator[_STATE_HIGH]
    low = generator[_STATE_LOW]
    high = high * unsigned(MULTIPLIER_LOW) + low * unsigned(MULTIPLIER_HIGH)
    high += _high_product(low, unsigned(MULTIPLIER_LOW))
    low = low * unsigned(MULTIPLIER_LOW) + generator[_INCREMENT_LOW]
    high += generator[_INCREMENT_HIGH] + _carry(low, generator[_INCREMENT_LOW])
    generator[_STATE_HIGH] = high
    generator[_STATE_LOW] = low
    folded = high ^ low
    turn = high >> unsigned(58)
    return (folded >> turn) | (folded << ((unsigned(64) - turn) & unsigned(63)))


@inline
def seed_run(generator: np.ndarray, key: int, round_: int) -> None:
    """Start the sequence of one run in one round."""
    start = _mix(key, (round_ << 8) + POSTERIOR_STREAM + 1)
    generator[_STATE_HIGH] = start
    generator[_STATE_LOW] = _mix(start, 1)
    generator[_INCREMENT_HIGH] = 0
    generator[_INCREMENT_LOW] = 1


@inline
def _scramble(half: int, constant: int, multiplier: int) -> tuple[int, int]:
    """Hash half a word. Returns the hash, and the constant for the next."""
    following = (constant * multiplier) & _HALF_WORD
    half = ((half ^ constant) * following) & _HALF_WORD
    return half ^ (half >> 16), following


@subroutine
def seed_serially(generator: np.ndarray, seed: int, first_run: int, round_: int) -> None:
    """Start one sequence for a whole cohort of runs, by O'Neill's seed_seq_fe hash of the three."""
    if seed > _HALF_WORD:
        entropy = (seed & _HALF_WORD, seed >> 32, first_run, round_)
    else:
        entropy = (seed, first_run, round_, 0)
    # The pool of four half words lies in the generator until that is written.
    constant = 0x43B0D7E5
    for i in range(4):
        generator[i], constant = _scramble(entropy[i], constant, 0x931E8875)
    for source in range(4):
        for i in range(4):
            if i != source:
                half, constant = _scramble(signed(generator[source]), constant, 0x931E8875)
                half = (0xCA01F9DD * signed(generator[i]) - 0x4973F715 * half) & _HALF_WORD
                generator[i] = half ^ (half >> 16)
    pool = (generator[0], generator[1], generator[2], generator[3])
    constant = 0x8B51F9DD
    for i in range(4):
        low, constant = _scramble(signed(pool[2 * i % 4]), constant, 0x58F38DED)
        high, constant = _scramble(signed(pool[(2 * i + 1) % 4]), constant, 0x58F38DED)
        generator[i] = unsigned(high << 32 | low)

    # PCG64's own start: make the increment odd, add it to the state, and take one step.
    top_bit = generator[_INCREMENT_LOW] >> unsigned(63)
    generator[_INCREMENT_HIGH] = generator[_INCREMENT_HIGH] << unsigned(1) | top_bit
    generator[_INCREMENT_LOW] = generator[_INCREMENT_LOW] << unsigned(1) | unsigned(1)
    generator[_STATE_LOW] += generator[_INCREMENT_LOW]
    carry = _carry(generator[_STATE_LOW], generator[_INCREMENT_LOW])
    generator[_STATE_HIGH] += generator[_INCREMENT_HIGH] + carry
    _next_word(generator)


@inline
def _next_uniform(generator: np.ndarray) -> float:
    return _fraction(_next_word(generator))


@inline
def _height(generator: np.ndarray, law: int, layer: int) -> float:
    """A uniform height within a layer."""
    top = ZIGGURATS[law, HEIGHT, layer - 1]
    bottom = ZIGGURATS[law, HEIGHT, layer]
    return (top - bottom) * _next_uniform(generator) + bottom


@inline
def normal(generator: np.ndarray) -> float:
    while True:
        # The word holds the layer, a sign bit and 52 bits of size.
        word = signed(_next_word(generator))
        layer = word & 255
        sign = -1.0 if word & 256 else 1.0
        size = (word >> 9) & ((1 << 52) - 1)
        x = size * 2.0**-52 * ZIGGURATS[NORMAL, WIDTH, layer]
        if x < ZIGGURATS[NORMAL, SAFE_WIDTH, layer]:
            return sign * x
        if layer == 0:
            return -_normal_tail(generator) if size & 256 else _normal_tail(generator)
        if _height(generator, NORMAL, layer) < math.exp(-x * x / 2):
            return sign * x


@subroutine
def _normal_tail(generator: np.ndarray) -> float:
    while True:
        x = -math.log1p(-_next_uniform(generator)) / NORMAL_TAIL
        if -2 * math.log1p(-_next_uniform(generator)) > x * x:
            return NORMAL_TAIL + x


@subroutine
def _exponential(generator: np.ndarray) -> float:
    while True:
        word = _next_word(generator)
        layer = (signed(word) >> 3) & 255
        x = _fraction(word) * ZIGGURATS[EXPONENTIAL, WIDTH, layer]
        if x < ZIGGURATS[EXPONENTIAL, SAFE_WIDTH, layer]:
            return x
        if layer == 0:
            return EXPONENTIAL_TAIL - math.log1p(-_next_uniform(generator))
        if _height(generator, EXPONENTIAL, layer) < math.exp(-x):
            return x


@subroutine
def _gamma(generator: np.ndarray, shape: float) -> float:
    if shape == 1:
        return _exponential(generator)
    if shape < 1:
        return _gamma_below_one(generator, shape)
    centre = shape - 1 / 3
    deviation = 1 / math.sqrt(9 * centre)
    while True:  # Marsaglia and Tsang's squeeze
        x = normal(generator)
        root = 1 + deviation * x
        if root <= 0:
            continue
        v = root * root * root
        u = _next_uniform(generator)
        if u < 1 - 0.0331 * (x * x) * (x * x):
            return centre * v
        if math.log(u) < x * x / 2 + centre * (1 - v + math.log(v)):
            return centre * v


@inline
def _gamma_below_one(generator: np.ndarray, shape: float) -> float:
    while True:
        u = _next_uniform(generator)
        bar = _exponential(generator)
        if u <= 1 - shape:
            excess = 0.0
            x = u ** (1 / shape)
        else:
            excess = -math.log((1 - u) / shape)
            x = (1 - shape + shape * excess) ** (1 / shape)
        if x <= bar + excess:
            return x


@subroutine
def beta(generator: np.ndarray, a: float, b: float) -> float:
    if a > 1 or b > 1:
        x = _gamma(generator, a)
        return x / (x + _gamma(generator, b))
    while True:  # Jöhnk's method, in logarithms since tiny priors would underflow
        x = math.log(_next_uniform(generator)) / a
        y = math.log(_next_uniform(generator)) / b
        if math.exp(x) + math.exp(y) <= 1:
            odds = math.exp(-abs(x - y))
            return (1.0 if x > y else odds) / (1 + odds)
