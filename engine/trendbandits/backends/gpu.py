"""The GPU back end: sizes and queues the CUDA kernels. Few of these methods wait for the card."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from trendbandits.backends.card import BYTES_A_CELL, Card
from trendbandits.kernels import gittins
from trendbandits.kernels.blocks import PADDING, Stage, Step
from trendbandits.kernels.cuda import PIECE, THREADS
from trendbandits.kernels.forward import Truth, Visits
from trendbandits.kernels.run_lengths import RunLengths, mask_type
from trendbandits.kernels.simulation import Players
from trendbandits.model.bandit import Bandit, States
from trendbandits.runtime.control import Control

_TILES_TO_FILL_A_CARD = 4096
_TILE_STEP, _LARGEST_TILE = 4 * THREADS, 64 * THREADS  # states
_SUMMING_LANES = 8192
_COUNTING_LANES = 256
_SETTLING_BLOCKS = 1024


class Gpu(Card):
    def induct(
        self, step: Step, truth: Truth, next_values: Any, values: Any, keep_policy: bool
    ) -> Callable[[], RunLengths | None]:
        arms, tables = step.counts.shape[1], self.put_together(step)
        arguments = *_tiling(step.offsets), *tables, *_truth(truth), next_values, values
        if not keep_policy:
            self.launch("induct", arms, *arguments)
            return self.mark().synchronize
        first_piece, stop = int(step.offsets[0]) // PIECE, -(-int(step.offsets[-1]) // PIECE)
        masks, pieces = self.xp.zeros(stop * PIECE, mask_type(arms)), stop - first_piece
        self.launch("induct_and_keep", arms, *arguments, masks)
        counts = self.xp.empty(pieces, np.int64)
        self.launch("count_runs", arms, pieces, masks, first_piece, pieces, counts)
        totals, counted = counts.cumsum(), self.mark()

        def copy_out() -> RunLengths:
            blocks, offsets = len(step.counts), Step(*tables).offsets
            with self.copying:  # the main stream has moved on to the next stage
                self.copying.wait_event(counted)
                number = int(self.get(totals[-1]))
                sizes = (blocks + 1, np.int64), (number, np.uint32), (number, masks.dtype)
                runs = [self.xp.empty(*size) for size in sizes]
                where = masks, first_piece, pieces, totals, offsets, blocks
                self.launch("write_runs", arms, pieces, *where, *runs)
                return RunLengths(*map(self.get, runs))

        return copy_out

    def optimal_rule(self, stage: Stage, runs: RunLengths, kinds: Any) -> Callable[[States], Any]:
        """`optimal_chances`, from a stage and its runs on the host."""
        arms = stage.counts.shape[1]
        strides, offsets, trie = self.put_together([*stage[1:], _trie(stage.counts)])
        masks = self.xp.empty(int(stage.offsets[-1]), runs.masks.dtype)
        self.launch("expand_runs", arms, *_tiling(stage.offsets), offsets, *self.put(runs), masks)
        tables = kinds, strides, offsets, trie, masks
        return lambda states: self._by_state("optimal_chances", states, *tables)

    def collect(self, stage: Stage, mass: Any) -> Iterator[Visits]:
        xp, offsets, (blocks, arms) = self.xp, stage.offsets, stage.counts.shape
        # A power of two, so that CuPy's pool finds the same size asked for again.
        whole = 1 << int(offsets[-1] - offsets[0]).bit_length()
        room = max(min(self.cells // arms, whole), int(np.diff(offsets).max()))
        counts = (xp.empty((room, arms), np.int32) for _ in range(2))
        batch = Visits(xp.empty(room, np.int32), *counts, xp.empty(room))  # type: ignore[call-arg]
        tables, block = self.put_together(stage), 0
        while block < blocks:
            stop = int(np.searchsorted(offsets, offsets[block] + room, "right")) - 1
            found = xp.zeros(1, np.uint64)
            tiling = _tiling(offsets[block : stop + 1], block)
            self.launch("collect", arms, *tiling, *tables, mass, found, *batch)
            if number := int(self.get(found)[0]):
                yield Visits(*(array[:number] for array in batch))
            block = stop

    def push(self, step: Step, visits: Visits, chances: Any, truth: Truth, next_mass: Any) -> Any:
        states, arms = visits.pulls.shape
        terms = self.xp.empty((arms + 1, states))
        flows = *visits, states, chances, *_truth(truth), next_mass
        self.launch("push", arms, states, *step, *flows, terms)
        return self.row_sums(terms, arms)

    def greedy_gain(self, visits: Visits, truth: Truth) -> Any:
        states, arms = visits.pulls.shape
        terms = self.xp.empty((1, states))
        self.launch("greedy_gain", arms, states, *visits, states, *_truth(truth), terms)
        return self.row_sums(terms, arms)[0]

    def row_sums(self, terms: Any, arms: int) -> Any:
        """CuPy gives each row one thread block, which leaves the card idle on a few long rows."""
        rows, length = terms.shape
        if length > _SUMMING_LANES:
            terms, whole = self.xp.empty((rows, _SUMMING_LANES)), terms
            self.launch("fold", arms, terms.size, whole, rows, length, _SUMMING_LANES, terms)
        return terms.sum(axis=1)

    def split_ties(self, scores: Any) -> Any:
        states, arms = scores.shape
        self.launch("split_ties", arms, states, scores, states)
        return scores

    def look_up(self, table: Any, kinds: Any, states: States) -> Any:
        (number, arms), scores = states.pulls.shape, self.xp.empty(states.pulls.shape)
        arguments = *states[1:], number, kinds, table, table.shape[1], scores
        self.launch("look_up", arms, scores.size, *arguments)
        return scores

    def kl_bounds(self, pulls: Any, successes: Any, level: float, arms: int) -> Any:
        bounds = self.xp.empty(pulls.size)
        self.launch("kl_bounds", arms, pulls.size, pulls, successes, pulls.size, level, bounds)
        return bounds

    def bracket(self, bandit: Bandit, prices: list[np.ndarray], control: Control) -> Any:
        xp, (arms, horizon), most = self.xp, bandit.payouts.shape, max(map(len, prices))
        table = xp.empty((arms, gittins.slice_start.py_func(horizon, 0), 2), np.float32)
        # As many values of pulls + remaining at once as fit in the room for a batch.
        at_once = min(horizon, max(1, BYTES_A_CELL * self.cells // (16 * (most + 1) * horizon)))
        cells = at_once * horizon
        here, after = ((xp.empty(most * cells), xp.empty(cells, np.int32)) for _ in range(2))
        for arm in range(arms):
            given = self.put_together([bandit.payouts[arm], bandit.priors[arm], prices[arm]])
            for last_end in range(horizon, 0, -at_once):
                for n in reversed(range(last_end)):
                    ends = min(at_once, last_end - n)
                    arguments = *given, horizon, n, last_end, ends, cells, *after, *here, table[arm]
                    self.launch("bracket", 1, ends * (n + 1), *arguments)
                    here, after = after, here
                self.mark().synchronize()
                control.report((arm + 1 - (max(0, last_end - at_once) / horizon) ** 3) / arms)
        return table

    def choose_by_index(self, table: gittins.Slice, kinds: Any, states: States) -> Any:
        (number, arms), exact = states.pulls.shape, table.exact
        bounds = table.brackets, table.brackets.shape[1], table.start, exact.shape[1]
        most = min(exact.size, number * arms)
        unsettled = self.xp.zeros(1 + exact.size, np.int32), self.xp.empty((most, 3), np.int32)
        asked = *states[1:], number, kinds, *bounds, exact
        self.launch("list_unsettled", arms, number, *asked, *unsettled)
        ahead = table.payouts, table.priors, table.payouts.shape[1], table.remaining
        threads = THREADS * min(most, _SETTLING_BLOCKS)
        self.launch("settle", arms, threads, *unsettled, *ahead, *bounds, exact)
        return self._by_state("choose", states, kinds, *bounds, exact)

    def advance(self, players: Players, chances: Any, payouts: Any, round_: int) -> Any:
        runs, arms = players.pulls.shape
        pulled = self.xp.zeros((arms, _COUNTING_LANES))
        rules = chances, payouts, payouts.shape[1], round_
        self.launch("advance", arms, runs, *players, runs, *rules, pulled, _COUNTING_LANES)
        return pulled.sum(axis=1)

    def _by_state(self, name: str, states: States, *arguments: Any) -> Any:
        (number, arms), chances = states.pulls.shape, self.xp.empty(states.pulls.shape)
        self.launch(name, arms, number, *states[1:], number, *arguments, chances)
        return chances


def _truth(truth: Truth) -> tuple[Any, ...]:
    return *truth, truth.payouts.shape[1], truth.means.size


def _tiling(offsets: np.ndarray, first_block: int = 0) -> tuple[int, int, int, int]:
    """The threads for the blocks between these offsets, then the kernels' TILING."""
    sizes = np.diff(offsets) - PADDING
    # Large tiles repay their set-up, but a small stage needs small ones to fill the card.
    steps = 1 + int(offsets[-1] - offsets[0]) // (_TILES_TO_FILL_A_CARD * _TILE_STEP)
    tile_size = min(steps * _TILE_STEP, _LARGEST_TILE)
    tiles = -(-int(sizes.max()) // tile_size)
    return THREADS * tiles * len(sizes), first_block, tiles, tile_size


def _trie(counts: np.ndarray) -> np.ndarray:
    """[node, axis]: from node 0, adding each axis's count to its entry leads to the block.

    A node stands for the blocks whose earlier counts agree. Their next counts are consecutive.
    """
    differs = np.diff(counts, axis=0, prepend=-1) != 0
    nodes = np.logical_or.accumulate(differs, axis=1).cumsum(axis=0) - 1
    parents = np.column_stack([np.zeros(len(counts), int), nodes[:, :-1]])
    trie = np.zeros(counts.shape, np.int32)
    np.put_along_axis(trie, parents, nodes - counts, axis=0)
    return trie
