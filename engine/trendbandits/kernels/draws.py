"""Random numbers. Stored games and results rest on them, so none may ever change.

Outcomes and ties are hashes of (seed, run, stream, count), so no result depends on the order of the
work. Stream a is arm a's outcomes, counted by its own pulls.

Beta draws come from a generator, an array of four words: PCG64's state and increment. Seeded by
`seed_serially` it gives the draws of NumPy 2's `default_rng((seed, run, round)).beta`.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from trendbandits.kernels.jit import inline, intrinsic, kernel, signed, subroutine, unsigned

POSTERIOR_STREAM, CHOICE_STREAM = 254, 255
MULTIPLIER_HIGH, MULTIPLIER_LOW = 0x2360ED051FC65DA4, 0x4385DF649FCCF645  # PCG64's
NORMAL_TAIL, EXPONENTIAL_TAIL = 3.6541528853610088, 7.69711747013105
_WORD = 0xFFFFFFFF


def _layers(
    tail: float, area: float, density: Callable[..., Any], inverse: Callable[..., Any]
) -> Any:
    """Marsaglia and Tsang's 256 layers of equal area: their widths, safe widths and heights."""
    area += tail * density(tail)
    edges = [tail]
    while len(edges) < 255:
        edges.insert(0, inverse(area / edges[0] + density(edges[0])))
    return [area / density(tail), *edges], [tail, 0, *edges[:-1]], [1, *map(density, edges)]


# [normal or exponential, row of `_layers`, layer]
ZIGGURATS = np.array(
    [
        _layers(
            NORMAL_TAIL,
            math.sqrt(math.pi / 2) * math.erfc(NORMAL_TAIL / math.sqrt(2)),
            lambda x: math.exp(-x * x / 2),
            lambda y: math.sqrt(-2 * math.log(y)),
        ),
        _layers(
            EXPONENTIAL_TAIL,
            math.exp(-EXPONENTIAL_TAIL),
            lambda x: math.exp(-x),
            lambda y: -math.log(y),
        ),
    ]
)


@inline
def _mix(key: int, count: int) -> int:
    """Output number `count` of the SplitMix64 generator that starts at `key`."""
    z = unsigned(key) + unsigned(count) * unsigned(0x9E3779B97F4A7C15)
    z = (z ^ (z >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return z ^ (z >> unsigned(31))


@inline
def _fraction(word: int) -> float:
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


@kernel
def uniforms(key: int, streams: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.array([uniform(key, streams[i], counts[i]) for i in range(streams.size)])


@intrinsic
def _high_product(_typing: Any, left: Any, right: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(value, wide) for value in values))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), emit


@inline
def _word(generator: np.ndarray) -> int:
    high, low, by_low = generator[0], generator[1], unsigned(MULTIPLIER_LOW)
    high = high * by_low + low * unsigned(MULTIPLIER_HIGH) + _high_product(low, by_low)
    low = low * by_low + generator[3]
    high += generator[2] + unsigned(low < generator[3])
    generator[0], generator[1] = high, low
    folded, turn = high ^ low, high >> unsigned(58)
    return (folded >> turn) | (folded << ((unsigned(64) - turn) & unsigned(63)))


@inline
def seed_run(generator: np.ndarray, key: int, round_: int) -> None:
    start = _mix(key, (round_ << 8) + POSTERIOR_STREAM + 1)
    generator[0], generator[1], generator[2], generator[3] = start, _mix(start, 1), 0, 1


@inline
def _scramble(word: int, constant: int, multiplier: int) -> tuple[int, int]:
    following = constant * multiplier & _WORD
    word = (word ^ constant) * following & _WORD
    return word ^ word >> 16, following


@kernel
def seed_serially(generator: np.ndarray, seed: int, first_run: int, round_: int) -> None:
    """One sequence for a whole batch of runs, by O'Neill's seed_seq_fe hash of the three."""
    wide = (seed & _WORD, seed >> 32, first_run, round_)
    pool, constant = np.array(wide if seed > _WORD else (seed, first_run, round_, 0)), 0x43B0D7E5
    for i in range(4):
        pool[i], constant = _scramble(pool[i], constant, 0x931E8875)
    for source in range(4):
        for i in range(4):
            if i != source:
                word, constant = _scramble(pool[source], constant, 0x931E8875)
                word = (0xCA01F9DD * pool[i] - 0x4973F715 * word) & _WORD
                pool[i] = word ^ word >> 16
    constant = 0x8B51F9DD
    for i in range(4):
        low, constant = _scramble(pool[2 * i % 4], constant, 0x58F38DED)
        high, constant = _scramble(pool[(2 * i + 1) % 4], constant, 0x58F38DED)
        generator[i] = unsigned(high << 32 | low)
    generator[2] = generator[2] << unsigned(1) | generator[3] >> unsigned(63)
    generator[3] = generator[3] << unsigned(1) | unsigned(1)
    generator[1] += generator[3]
    generator[0] += generator[2] + unsigned(generator[1] < generator[3])
    _word(generator)


@inline
def _next_uniform(generator: np.ndarray) -> float:
    return _fraction(_word(generator))


@inline
def _height(generator: np.ndarray, law: int, layer: int) -> float:
    top, bottom = ZIGGURATS[law, 2, layer - 1], ZIGGURATS[law, 2, layer]
    return (top - bottom) * _next_uniform(generator) + bottom


@inline
def _normal(generator: np.ndarray) -> float:
    while True:
        word = signed(_word(generator))
        layer, size = word & 255, word >> 9 & (1 << 52) - 1
        x = size * 2.0**-52 * ZIGGURATS[0, 0, layer]
        if x < ZIGGURATS[0, 1, layer] or (
            layer and _height(generator, 0, layer) < math.exp(-x * x / 2)
        ):
            return x * (1 - (word >> 7 & 2))
        while layer == 0:
            x = -math.log1p(-_next_uniform(generator)) / NORMAL_TAIL
            if -2 * math.log1p(-_next_uniform(generator)) > x * x:
                return (NORMAL_TAIL + x) * (1 - (size >> 7 & 2))


@subroutine
def _exponential(generator: np.ndarray) -> float:
    while True:
        word = _word(generator)
        layer = signed(word) >> 3 & 255
        x = _fraction(word) * ZIGGURATS[1, 0, layer]
        if x < ZIGGURATS[1, 1, layer] or (layer and _height(generator, 1, layer) < math.exp(-x)):
            return x
        if layer == 0:
            return EXPONENTIAL_TAIL - math.log1p(-_next_uniform(generator))


@subroutine
def _gamma(generator: np.ndarray, shape: float) -> float:
    if shape == 1:
        return _exponential(generator)
    while shape < 1:
        u, bar = _next_uniform(generator), _exponential(generator)
        excess = 0.0 if u <= 1 - shape else -math.log((1 - u) / shape)
        x = (u if u <= 1 - shape else 1 - shape + shape * excess) ** (1 / shape)
        if x <= bar + excess:
            return x
    centre = shape - 1 / 3
    spread = 1 / math.sqrt(9 * centre)
    while True:  # Marsaglia and Tsang's squeeze
        x = _normal(generator)
        v = 1 + spread * x
        if v > 0:
            v, u = v * v * v, _next_uniform(generator)
            if u < 1 - 0.0331 * (x * x) * (x * x):
                return centre * v
            if math.log(u) < x * x / 2 + centre * (1 - v + math.log(v)):
                return centre * v


@subroutine
def beta(generator: np.ndarray, a: float, b: float) -> float:
    while a <= 1 and b <= 1:  # Jöhnk's method, in logarithms since tiny priors would underflow
        x, y = math.log(_next_uniform(generator)) / a, math.log(_next_uniform(generator)) / b
        if math.exp(x) + math.exp(y) <= 1:
            odds = math.exp(-abs(x - y))
            return (1.0 if x > y else odds) / (1 + odds)
    x = _gamma(generator, a)
    return x / (x + _gamma(generator, b))


@kernel
def posterior_draws(keys: np.ndarray, round_: int, beliefs: np.ndarray) -> np.ndarray:
    """[run, arm], from Beta laws [run, arm, 2]."""
    drawn, generator = np.empty(beliefs.shape[:2]), np.empty(4, np.uint64)
    for run in range(keys.size):
        seed_run(generator, keys[run], round_)
        for arm in range(drawn.shape[1]):
            drawn[run, arm] = beta(generator, beliefs[run, arm, 0], beliefs[run, arm, 1])
    return drawn
