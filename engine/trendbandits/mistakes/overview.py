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
    kinds, fixed = np.array(survey.bandit.kinds), np.array(pulls)
    fixed[list(pair)] = 0
    rounds = np.arange(fixed.sum(), survey.bandit.horizon) + 1
    figures = np.full((3, rounds.size, rounds.size), np.nan)
    for shared, errors in enumerate(survey.rounds[fixed.sum() :]):
        splits = np.tile(fixed, (shared + 1, 1))
        splits[:, pair[0]], splits[:, pair[1]] = np.arange(shared + 1), np.arange(shared, -1, -1)
        for kind in set(kinds):  # exchangeable arms are stored with their counts descending
            splits[:, kinds == kind] = -np.sort(-splits[:, kinds == kind])
        at = _find_rows(errors.counts, splits)
        rate = errors.wrong_states[at] / errors.states[at]
        figures[:, : shared + 1, shared] = rate, errors.wrong_visits[at], errors.value_lost[at]
    return Overview(rounds, *figures)


def _find_rows(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    # Rows as strings of bytes: one integer for each would overflow with many arms.
    keys, wanted = (
        np.ascontiguousarray(counts, ">u2").view(f"S{2 * table.shape[1]}").ravel()
        for counts in (table, rows)
    )
    order = np.argsort(keys, kind="stable")
    return order[np.searchsorted(keys, wanted, sorter=order)]
