"""The FH-Gittins table on a card."""

from typing import Any, NamedTuple

import numpy as np

from trendbandits.backends import prices
from trendbandits.backends.gpu.card import ANY_ARMS, LAUNCH_WORK
from trendbandits.backends.gpu.device import CardDevice
from trendbandits.backends.jobs import Bracketing, Settling
from trendbandits.kernels import cuda, gittins, outcomes
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control

_SETTLING_BLOCKS = 1024


class IndexSlice(NamedTuple):
    """One round's indices.

    A score is the exact index if a choice needs that, and otherwise its lower bound. So pulling the
    highest score is FH-Gittins.
    """

    brackets: Any  # [kind, entry, 2], from this round's first entry on
    kind_entries: int  # in the whole table, for each kind
    scores: Any  # [kind, entries]
    entries: int


class SettlingList(NamedTuple):
    """The indices that one round's choices need exactly."""

    items: Any  # [item, 3]: the kind, the pulls and the successes
    lengths: Any  # [2]: of this list at the stamp's parity, and of the next
    stamps: Any  # [kind, entries]: the stamp of the last list that held each index
    stamp: int  # new for each list
    kinds: Any  # [arm]
    kind_count: int
    round: int


class _Advantages(NamedTuple):
    values: Any  # [price, cell]
    paying: Any  # [cell]: at how many prices they are above 0


def brackets(bandit: Bandit, card: CardDevice, control: Control) -> Any:
    """[kind, entry, 2]: the bounds of every index, left on the card for all jobs on this bandit."""
    distinct = bandit.one_of_each_kind

    def build() -> Any:
        with card.reserve(prices.table_bytes(bandit), Bracketing.name, control):
            return _bracket(distinct, card, control)

    return card.cache.shared(("gittins", distinct.key), build, control)


def _bracket(bandit: Bandit, card: CardDevice, control: Control) -> Any:
    horizon = bandit.horizon
    grids = [prices.grid(bandit, kind) for kind in range(bandit.arms)]
    most_prices = max(len(grid) for grid in grids)
    table = card.lasting((bandit.arms, gittins.entries(horizon), 2), np.float32)
    # As many values of pulls + remaining go at once as fit in the scratch twice over.
    bytes_an_end = 2 * 8 * (most_prices + 1) * horizon
    at_once = min(horizon, max(1, card.scratch // bytes_an_end))
    cells = at_once * horizon
    here = _Advantages(card.xp.empty(most_prices * cells), card.xp.empty(cells, np.int32))
    after = _Advantages(card.xp.empty(most_prices * cells), card.xp.empty(cells, np.int32))
    believed, *sent_grids = card.put([cuda.packed(outcomes.believed(bandit)), *grids])

    for kind, grid in enumerate(sent_grids):
        bounds = table[kind]
        for last_end in range(horizon, 0, -at_once):
            for n in reversed(range(last_end)):
                ends = min(at_once, last_end - n)
                card.launch(
                    "bracket",
                    arms=ANY_ARMS,
                    threads=ends * (n + 1),
                    believed=believed,
                    kind=kind,
                    prices=grid,
                    n=n,
                    last_end=last_end,
                    ends=ends,
                    cells=cells,
                    next_advantages=after.values,
                    next_paying=after.paying,
                    advantages=here.values,
                    paying=here.paying,
                    bounds=bounds,
                )
                card.keep_up(ends * (n + 1) * most_prices)
                control.check()
                here, after = after, here
            share_left = (max(0, last_end - at_once) / horizon) ** 3
            control.report((kind + 1 - share_left) / bandit.arms)
    return table


def settle(job: Settling, bounds: np.ndarray, card: CardDevice, control: Control) -> np.ndarray:
    size = len(bounds)
    pulls, successes = np.tril_indices(job.bandit.horizon - job.remaining + 1)
    items = np.column_stack([np.zeros(size), pulls, successes]).astype(np.int32)
    at_once = max(1, LAUNCH_WORK // job.remaining**2)
    lengths = np.minimum(at_once, size - np.arange(0, size, at_once)).astype(np.int32)
    believed, sent_bounds, sent_items, sent_lengths = card.put(
        [cuda.packed(outcomes.believed(job.bandit)), bounds, items, lengths]
    )
    index_slice = IndexSlice(sent_bounds, size, scores=card.xp.empty(size), entries=size)
    for turn, length in enumerate(lengths.tolist()):
        control.check()
        card.launch(
            "settle",
            arms=ANY_ARMS,
            threads=settling_threads(length),
            items=sent_items[3 * turn * at_once :],
            length=sent_lengths[turn:],
            believed=believed,
            remaining=job.remaining,
            index_slice=index_slice,
        )
        card.keep_up(length * job.remaining**2)
    return card.get(index_slice.scores)


def settling_threads(most_items: int) -> int:
    """A thread block settles one index at a time."""
    return cuda.THREADS * min(most_items, _SETTLING_BLOCKS)
