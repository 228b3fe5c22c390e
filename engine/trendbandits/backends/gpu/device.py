"""The GPU's side of `Device`, and launches over a stage. Few of these methods wait for the card."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from trendbandits.backends.base import PlacedTables, PlacedTransition, ValueStage
from trendbandits.backends.gpu.card import LAUNCH_WORK, Card
from trendbandits.kernels import cuda
from trendbandits.kernels.blocks import PADDING, Transition
from trendbandits.kernels.cuda import MASK_GROUP, THREADS
from trendbandits.kernels.outcomes import ArmTables
from trendbandits.kernels.run_lengths import RunLengths, mask_type

_TILES_TO_FILL_A_CARD = 4096
_TILE_STEP = 4 * THREADS  # states
_LARGEST_TILE = 64 * THREADS
# How many transitions go up in one copy. The card idles while the host builds the first of them.
_MOST_AHEAD = 256
_BYTES_AHEAD = 8e6


class Tiling(NamedTuple):
    """How a launch's thread blocks share out some blocks of states."""

    first_block: int
    tiles: int  # in each block
    tile_size: int


class CardDevice(Card):
    def place(self, tables: ArmTables) -> PlacedTables:
        (sent,) = self.put([cuda.packed(tables)])
        return PlacedTables(tables, sent)

    def ahead(self, transitions: Iterable[Transition]) -> Iterator[PlacedTransition]:
        waiting: list[Transition] = []
        size = 0
        for transition in transitions:
            waiting.append(transition)
            size += sum(array.nbytes for array in transition.arrays.values())
            if len(waiting) == _MOST_AHEAD or size >= _BYTES_AHEAD:
                yield from self._send(waiting)
                waiting = []
                size = 0
        if waiting:
            yield from self._send(waiting)

    def _send(self, transitions: list[Transition]) -> Iterator[PlacedTransition]:
        sent = iter(self.put([array for each in transitions for array in each.arrays.values()]))
        for transition in transitions:
            on_card = {name: next(sent) for name in transition.arrays}
            yield PlacedTransition(transition, transition._replace(**on_card))

    def run_together(self, tasks: Sequence[Callable[[], None]]) -> None:
        """They only queue work, so one thread does for all."""
        for task in tasks:
            task()

    def launch_tiles(
        self,
        name: str,
        over: Transition,
        *,
        copies: int = 1,
        part: range | None = None,
        **arguments: Any,
    ) -> None:
        """Queue a kernel that takes a `tiling`, for a `part` of a stage's blocks or for all.

        `over` lies on the host. Each tile gets so many `copies` of its thread block.
        """
        block_count, arms = over.counts.shape
        part = part or range(block_count)
        offsets = over.offsets
        first = part.start
        while first < part.stop:
            reach = offsets[first] + LAUNCH_WORK // copies
            fitting = int(np.searchsorted(offsets, reach, "right")) - 1
            stop = max(first + 1, min(part.stop, fitting))
            tiling = _tiling(offsets, range(first, stop))
            threads = copies * THREADS * tiling.tiles * (stop - first)
            self.launch(name, arms=arms, threads=threads, tiling=tiling, **arguments)
            self.keep_up(copies * int(offsets[stop] - offsets[first]))
            first = stop

    def induct(self, stage: ValueStage, masks: Any = None, part: range | None = None) -> None:
        """`masks`, if given, get each state's best arms."""
        name = "induct"
        arguments = {
            "transition": stage.transition.on_device,
            "believed": stage.tables.on_device,
            "next_values": stage.next_values,
            "values": stage.values,
        }
        if masks is not None:
            name += "_and_keep"
            arguments["masks"] = masks
        if stage.tables.on_host.posteriors.size:
            name += "_tabled"
        self.launch_tiles(name, stage.transition.on_host, part=part, **arguments)

    def induct_and_keep(self, stage: ValueStage) -> Callable[[], RunLengths]:
        offsets = stage.transition.on_host.offsets
        block_count, arms = stage.transition.on_host.counts.shape
        first_group = int(offsets[0]) // MASK_GROUP
        stop_group = math.ceil(int(offsets[-1]) / MASK_GROUP)
        groups = stop_group - first_group
        masks = self.xp.zeros(stop_group * MASK_GROUP, mask_type(arms))
        self.induct(stage, masks=masks)
        counts = self.xp.empty(groups, np.int64)
        self.launch(
            "count_spans",
            arms=arms,
            threads=groups,
            masks=masks,
            first_group=first_group,
            groups=groups,
            counts=counts,
        )
        totals = counts.cumsum()
        counted = self.mark()

        def copy_out() -> RunLengths:
            with self.copying:  # the main stream has moved on to the next stage
                self.copying.wait_event(counted)
                spans = int(self.get(totals[-1]))
                first = self.xp.empty(block_count + 1, np.int64)
                starts = self.xp.empty(spans, np.uint32)
                span_masks = self.xp.empty(spans, masks.dtype)
                self.launch(
                    "write_spans",
                    arms=arms,
                    threads=groups,
                    masks=masks,
                    first_group=first_group,
                    groups=groups,
                    totals=totals,
                    offsets=stage.transition.on_device.offsets,
                    blocks=block_count,
                    first=first,
                    starts=starts,
                    span_masks=span_masks,
                )
                return RunLengths(self.get(first), self.get(starts), self.get(span_masks))

        return copy_out


def _tiling(offsets: np.ndarray, blocks: range) -> Tiling:
    """Large tiles repay their set-up, but a small stage needs small ones to fill the card."""
    own = offsets[blocks.start : blocks.stop + 1]
    steps = 1 + int(own[-1] - own[0]) // (_TILES_TO_FILL_A_CARD * _TILE_STEP)
    tile_size = min(steps * _TILE_STEP, _LARGEST_TILE)
    largest_block = int((own[1:] - own[:-1]).max()) - PADDING
    return Tiling(blocks.start, tiles=math.ceil(largest_block / tile_size), tile_size=tile_size)
