"""How much slower than an H100 a card is, by the card's own clock.

Two events around a launch also time the host, if the card reaches the first before the second is
queued. Beside a busy Python thread that adds milliseconds. So a *delay*, a long kernel with one
thread, goes ahead of them, and a timing counts only if the delay outlasted the queuing.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from trendbandits.backends.gpu.card import ANY_ARMS, Card
from trendbandits.runtime import rates
from trendbandits.runtime.control import Control

_NUMBERS_COPIED = 1 << 25  # far more than a card's caches hold
_NUMBERS_COMPUTED = 1 << 21  # several for each thread that a card runs at once
_STEPS = 256  # multiply-adds a number, where arithmetic and not memory is to be timed
_TIMINGS = 3
_SHORTEST_DELAY = 1 << 16  # steps
_LONGEST_DELAY = 1 << 24  # under a second on a weak card, and so clear of a display's watchdog
_MOST_TRIES = 12


def slowness(card: Card) -> float:
    """What an H100's seconds are multiplied by, for weaker memory or float64 arithmetic.

    Raises `Unavailable` if the card fails, or has no room for its scratch.
    """
    with card.in_use(), card.reserve(0, "timing the card", Control()):
        numbers = card.xp.zeros(min(_NUMBERS_COPIED, card.scratch // 8))
        in_memory = _seconds_a_number(card, numbers, steps=1)
        in_arithmetic = _seconds_a_number(card, numbers[:_NUMBERS_COMPUTED], steps=_STEPS)
    return max(
        1.0,
        in_memory / rates.CARD_COPIED_NUMBER.seconds(),
        in_arithmetic / (rates.CARD_MULTIPLY_ADD * _STEPS).seconds(),
    )


def _seconds_a_number(card: Card, numbers: Any, steps: int) -> float:
    """The best of several timings. If none counts, 0 leaves the H100's rate as it is."""
    timings = islice(_timings(card, numbers, steps), _TIMINGS)
    return min(timings, default=0.0) / numbers.size


def _timings(card: Card, numbers: Any, steps: int) -> Iterator[float]:
    """The seconds of one launch, from each try in which the card never waited for the host."""
    start = card.xp.cuda.Event()
    stop = card.xp.cuda.Event()
    delay = _SHORTEST_DELAY
    for _ in range(_MOST_TRIES):
        _launch(card, numbers[:1], steps=delay)
        start.record()
        _launch(card, numbers, steps=steps)
        stop.record()
        queued_in_time = not start.done
        stop.synchronize()
        if queued_in_time:
            yield card.xp.cuda.get_elapsed_time(start, stop) / 1000
        else:
            delay = min(4 * delay, _LONGEST_DELAY)


def _launch(card: Card, numbers: Any, steps: int) -> None:
    size = numbers.size
    card.launch("probe", arms=ANY_ARMS, threads=size, numbers=numbers, size=size, steps=steps)
