"""The value for two arms on a card that cannot hold two stages.

One array holds a stage at one end and a little room at the other. The stage before it is written
from that other end, a range of blocks at a time, over the blocks that it no longer needs. Each
stage so ends up opposite the last, and no launch reads what it writes.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from trendbandits.backends.base import PlacedStep, PlacedTables
from trendbandits.backends.gpu import Gpu
from trendbandits.kernels import counting
from trendbandits.kernels.blocks import Step
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control
from trendbandits.solver import induction

_ROOM = 1 / 16  # of a stage


def length(bandit: Bandit) -> int:
    """A block needs those of its neighbours only, so room for three lets every launch advance."""
    largest_block = (bandit.horizon // 2 + 2) ** 2
    stage = counting.stage_lengths(bandit.kinds, bandit.horizon - 1)[-1]
    return int((1 + _ROOM) * stage) + 3 * largest_block


def value(bandit: Bandit, card: Gpu, control: Control) -> float:
    lengths = counting.stage_lengths(bandit.kinds, bandit.horizon - 1).astype(np.int64).tolist()
    size = length(bandit)
    starts = [pulls % 2 * (size - own) for pulls, own in enumerate(lengths)]

    def solve(step: PlacedStep, tables: PlacedTables, *stages: Any) -> None:
        pulls = step.on_host.pulls
        if pulls + 1 == bandit.horizon:
            return card.induct(step, tables, *stages)
        for part in _parts(step.on_host, starts[pulls + 1] - starts[pulls], rising=pulls % 2 == 0):
            card.induct(step, tables, *stages, part=part)  # type: ignore[misc]

    with card.reserve(8.0 * size, induction.JOB, control):
        array = card.xp.empty(size)
        room = {pulls: array[start:] for pulls, start in enumerate(starts)}
        for _ in induction.stages(bandit, card, control, room=room, solve=solve):
            pass
        return float(card.get(array[:1])[0])


def _parts(step: Step, shift: int, *, rising: bool) -> Iterator[range]:
    """Ranges of blocks that stop short of what is still to be read, which lies `shift` on."""
    offsets, first, stop = step.offsets, 0, len(step.counts)
    while first < stop:
        needed = step.successors[first:stop]
        if rising:
            lowest = shift + step.next_offsets[needed.min()]
            part = range(first, min(stop, int(np.searchsorted(offsets, lowest, "right")) - 1))
            first = part.stop
        else:
            highest = shift + step.next_offsets[needed.max() + 1]
            part = range(int(np.searchsorted(offsets, highest)), stop)
            stop = part.start
        assert part, "the room is too small"
        yield part
