"""The value for two arms on a card that cannot hold two stages.

One array holds a stage at one end and a little room at the other. The stage before it is written
from that other end, a range of blocks at a time, over the blocks that it no longer needs. Each
stage so ends up opposite the last, and no launch reads what it writes.
"""

from collections.abc import Iterator

import numpy as np

from trendbandits.backends import induction, segments
from trendbandits.backends.gpu.device import CardDevice
from trendbandits.backends.jobs import Solving
from trendbandits.kernels import counting
from trendbandits.kernels.blocks import Transition
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control

_ROOM = 1 / 16  # of a stage


def length(bandit: Bandit) -> int:
    """A block needs those of its neighbours only, so room for three lets every launch advance."""
    largest_block = (bandit.horizon // 2 + 2) ** 2
    return int((1 + _ROOM) * segments.stage_lengths(bandit)[-1]) + 3 * largest_block


def value(bandit: Bandit, card: CardDevice, control: Control) -> float:
    size = length(bandit)
    with card.reserve(counting.VALUE_BYTES * size, Solving.name, control):
        # Stages after an even number of pulls lie at the start, and the others at the end.
        lengths = segments.stage_lengths(bandit).astype(np.int64).tolist()
        starts = [size - own if pulls % 2 else 0 for pulls, own in enumerate(lengths)]
        array = card.xp.empty(size)
        room = {pulls: array[start:] for pulls, start in enumerate(starts)}
        for stage in induction.stages(bandit, card, control, room=room):
            if stage.pulls + 1 == bandit.horizon:
                card.induct(stage)
                continue
            shift = starts[stage.pulls + 1] - starts[stage.pulls]
            for part in _parts(stage.transition.on_host, shift, rising=stage.pulls % 2 == 0):
                card.induct(stage, part=part)
        return induction.first_value(card, array)


def _parts(transition: Transition, shift: int, *, rising: bool) -> Iterator[range]:
    """Ranges of blocks that stop short of what is still to be read, which lies `shift` on."""
    offsets = transition.offsets
    first = 0
    stop = len(transition.counts)
    while first < stop:
        needed = transition.successors[first:stop]
        if rising:
            lowest = shift + transition.next_offsets[needed.min()]
            part = range(first, min(stop, int(np.searchsorted(offsets, lowest, "right")) - 1))
            first = part.stop
        else:
            highest = shift + transition.next_offsets[needed.max() + 1]
            part = range(int(np.searchsorted(offsets, highest)), stop)
            stop = part.start
        assert part, "the room is too small"
        yield part
