"""A survey by round and by how two arms split their pulls, with the other arms' pulls fixed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trendbandits.mistakes.survey import Survey


class Overview(NamedTuple):
    """The figures are by [pulls of the pair's first arm, round]; NaN where there is no block."""

    rounds: np.ndarray  # from the first in which the other arms can have had their pulls
    error_rate: np.ndarray  # over the block's states
    wrong_visits: np.ndarray  # the chance of being in the block and erring
    value_lost: np.ndarray


def overview(survey: Survey, pair: tuple[int, int], pulls: Sequence[int]) -> Overview:
    """`pulls` has a count for every arm. Those of the pair are not read."""
    kinds = np.array(survey.bandit.kinds)
    first, second = pair
    fixed = np.array(pulls)
    fixed[[first, second]] = 0
    first_stage = int(fixed.sum())
    rounds = np.array(survey.bandit.schedule.rounds[first_stage:], int)
    found = Overview(
        rounds,
        error_rate=np.full((rounds.size, rounds.size), np.nan),
        wrong_visits=np.full((rounds.size, rounds.size), np.nan),
        value_lost=np.full((rounds.size, rounds.size), np.nan),
    )
    for shared, errors in enumerate(survey.rounds[first_stage:]):
        splits = np.tile(fixed, (shared + 1, 1))
        splits[:, first] = np.arange(shared + 1)
        splits[:, second] = shared - splits[:, first]
        for kind in set(kinds):  # exchangeable arms are stored with their counts descending
            splits[:, kinds == kind] = -np.sort(-splits[:, kinds == kind])
        blocks = _find_rows(errors.counts, splits)
        found.error_rate[: shared + 1, shared] = errors.wrong_states[blocks] / errors.states[blocks]
        found.wrong_visits[: shared + 1, shared] = errors.wrong_visits[blocks]
        found.value_lost[: shared + 1, shared] = errors.value_lost[blocks]
    return found


def _as_bytes(rows: np.ndarray) -> np.ndarray:
    """Each row as a string of bytes. One integer for each would overflow with many arms."""
    return np.ascontiguousarray(rows, ">u2").view(f"S{2 * rows.shape[1]}").ravel()


def _find_rows(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    keys = _as_bytes(table)
    wanted = _as_bytes(rows)
    order = np.argsort(keys, kind="stable")
    return order[np.searchsorted(keys, wanted, sorter=order)]
