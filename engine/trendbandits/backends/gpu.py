"""The GPU back end: sizes and queues the CUDA kernels. Few of these methods wait for the card."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from trendbandits.backends.base import PlacedStep, PlacedTables
from trendbandits.backends.card import LAUNCH_WORK, Card
from trendbandits.kernels import cuda, gittins
from trendbandits.kernels.arms import ArmTables
from trendbandits.kernels.blocks import PADDING, Step
from trendbandits.kernels.cuda import PIECE, THREADS
from trendbandits.kernels.run_lengths import RunLengths, mask_type
from trendbandits.runtime.control import Control

SETTLING_BLOCKS = 1024
_TILES_TO_FILL_A_CARD = 4096
_TILE_STEP, _LARGEST_TILE = 4 * THREADS, 64 * THREADS  # states
_STEPS_AHEAD, _BYTES_AHEAD = 256, 8e6  # the card idles while the host builds the first of them


class Gpu(Card):
    def place(self, tables: ArmTables) -> PlacedTables:
        return PlacedTables(tables, *self.put([cuda.packed(tables)]))

    def ahead(self, steps: Iterable[Step]) -> Iterator[PlacedStep]:
        """The tables of many rounds go up in one copy."""
        steps = iter(steps)
        while True:
            batch, size = list[Step](), 0
            while len(batch) < _STEPS_AHEAD and size < _BYTES_AHEAD and (step := next(steps, None)):
                batch.append(step)
                size += sum(array.nbytes for array in step)
            if not batch:
                return
            sent = iter(self.put([array for step in batch for array in step]))
            yield from (PlacedStep(step, Step(*(next(sent) for _ in step))) for step in batch)

    def launch_tiles(
        self, name: str, step: Step, *arguments: Any, copies: int = 1, part: range | None = None
    ) -> None:
        """Queue a kernel that takes TILING first, over a `part` of the blocks or all of them."""
        (blocks, arms), offsets = step.counts.shape, step.offsets
        first, stop = (part.start, part.stop) if part else (0, blocks)
        while first < stop:
            fitting = np.searchsorted(offsets, offsets[first] + LAUNCH_WORK // copies, "right") - 1
            end = max(first + 1, min(stop, int(fitting)))
            threads, *tiling = _tiling(offsets[first : end + 1])
            self.launch(name, arms, copies * threads, first, *tiling, *arguments)
            self.keep_up(copies * int(offsets[end] - offsets[first]))
            first = end

    def induct(
        self,
        step: PlacedStep,
        tables: PlacedTables,
        next_values: Any,
        values: Any,
        masks: Any = None,
        part: range | None = None,
    ) -> None:
        """`masks`, if given, get each state's best arms."""
        kept = () if masks is None else (masks,)
        name = "induct" + "_and_keep" * len(kept) + "_tabled" * tables.on_host.on_chance
        arguments = *step.on_device, tables.on_device, next_values, values, *kept
        self.launch_tiles(name, step.on_host, *arguments, part=part)

    def induct_and_keep(
        self, step: PlacedStep, tables: PlacedTables, next_values: Any, values: Any
    ) -> Callable[[], RunLengths]:
        (blocks, arms), offsets = step.on_host.counts.shape, step.on_host.offsets
        first_piece, stop = int(offsets[0]) // PIECE, -(-int(offsets[-1]) // PIECE)
        masks, pieces = self.xp.zeros(stop * PIECE, mask_type(arms)), stop - first_piece
        self.induct(step, tables, next_values, values, masks)
        counts = self.xp.empty(pieces, np.int64)
        self.launch("count_runs", arms, pieces, masks, first_piece, pieces, counts)
        totals, counted = counts.cumsum(), self.mark()

        def copy_out() -> RunLengths:
            with self.copying:  # the main stream has moved on to the next stage
                self.copying.wait_event(counted)
                number = int(self.get(totals[-1]))
                sizes = (blocks + 1, np.int64), (number, np.uint32), (number, masks.dtype)
                runs = [self.xp.empty(*size) for size in sizes]
                where = masks, first_piece, pieces, totals, step.on_device.offsets, blocks
                self.launch("write_runs", arms, pieces, *where, *runs)
                return RunLengths(*map(self.get, runs))

        return copy_out

    def bracket(self, tables: ArmTables, prices: list[np.ndarray], control: Control) -> Any:
        xp, (arms, horizon), most = self.xp, tables.trends.shape, max(map(len, prices))
        table = self.lasting((arms, gittins.slice_start.py_func(horizon, 0), 2), np.float32)
        # As many values of pulls + remaining at once as fit in the scratch.
        at_once = min(horizon, max(1, self.scratch // (16 * (most + 1) * horizon)))
        cells = at_once * horizon
        here, after = ((xp.empty(most * cells), xp.empty(cells, np.int32)) for _ in range(2))
        believed, *grids = self.put([cuda.packed(tables), *prices])
        for arm, grid in enumerate(grids):
            bounds = table[arm]
            for last_end in range(horizon, 0, -at_once):
                for n in reversed(range(last_end)):
                    ends = min(at_once, last_end - n)
                    arguments = believed, arm, grid, n, last_end, ends, cells, *after, *here, bounds
                    self.launch("bracket", 2, ends * (n + 1), *arguments)
                    self.keep_up(ends * (n + 1) * most)
                    control.check()
                    here, after = after, here
                control.report((arm + 1 - (max(0, last_end - at_once) / horizon) ** 3) / arms)
        return table

    def settle(
        self, tables: ArmTables, bounds: np.ndarray, remaining: int, control: Control
    ) -> np.ndarray:
        size, at_once = len(bounds), max(1, LAUNCH_WORK // remaining**2)
        counts = np.tril_indices(tables.trends.shape[1] - remaining + 1)
        listed = np.column_stack([np.zeros(size), *counts]).astype(np.int32)
        lengths = np.minimum(at_once, size - np.arange(0, size, at_once)).astype(np.int32)
        believed, brackets, items, sent = self.put([cuda.packed(tables), bounds, listed, lengths])
        exact = self.xp.empty(size)
        for batch, length in enumerate(lengths.tolist()):
            control.check()
            given = items[3 * batch * at_once :], sent[batch:], believed, remaining
            threads = THREADS * min(length, SETTLING_BLOCKS)
            self.launch("settle", 2, threads, *given, brackets, size, exact, size)
            self.keep_up(length * remaining**2)
        return self.get(exact)


def _tiling(offsets: np.ndarray) -> tuple[int, int, int]:
    """For the blocks between these offsets: the threads, the tiles a block, and their size."""
    # Large tiles repay their set-up, but a small stage needs small ones to fill the card.
    steps = 1 + int(offsets[-1] - offsets[0]) // (_TILES_TO_FILL_A_CARD * _TILE_STEP)
    tile_size = min(steps * _TILE_STEP, _LARGEST_TILE)
    tiles = -(-(int((offsets[1:] - offsets[:-1]).max()) - PADDING) // tile_size)
    return THREADS * tiles * (len(offsets) - 1), tiles, tile_size
