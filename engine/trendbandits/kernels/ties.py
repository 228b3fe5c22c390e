"""From arms' scores to the chances of pulling them, on the CPU. Tied arms share a pull evenly."""

import numpy as np

from trendbandits.kernels.jit import inline, kernel, triangle, unsigned
from trendbandits.kernels.tolerances import lowest_tied


@inline
def share_among_best(scores: np.ndarray, state: int, best: float) -> None:
    """Turn one state's scores into chances, in place."""
    floor = lowest_tied(best)
    tied = 0
    for arm in range(unsigned(scores.shape[1])):
        tied += 1 if scores[state, arm] >= floor else 0
    share = 1 / tied
    for arm in range(unsigned(scores.shape[1])):
        scores[state, arm] = share if scores[state, arm] >= floor else 0.0


@kernel
def split_ties(scores: np.ndarray) -> np.ndarray:
    """Turn scores [state, arm] into chances, in place."""
    for state in range(unsigned(scores.shape[0])):
        best = -np.inf
        for arm in range(unsigned(scores.shape[1])):
            best = max(best, scores[state, arm])
        share_among_best(scores, state, best)
    return scores


@kernel
def look_up(
    table: np.ndarray, kinds: np.ndarray, pulls: np.ndarray, successes: np.ndarray
) -> np.ndarray:
    """[state, arm]: the scores, from a table [kind, triangle]."""
    scores = np.empty(pulls.shape)
    for state in range(unsigned(pulls.shape[0])):
        for arm in range(unsigned(pulls.shape[1])):
            entry = triangle(pulls[state, arm], successes[state, arm])
            scores[state, arm] = table[unsigned(kinds[arm]), unsigned(entry)]
    return scores


@kernel
def chances_of_highest_draw(
    densities: np.ndarray,
    cdfs: np.ndarray,
    kinds: np.ndarray,
    pulls: np.ndarray,
    successes: np.ndarray,
) -> np.ndarray:
    """[state, arm]: Σ over nodes of the arm's weighted density times the others' CDFs.

    Both tables are [kind, triangle, node]. The last arm gets what the others leave.
    """
    states, arms = pulls.shape
    chances = np.empty((states, arms))
    terms = np.empty(cdfs.shape[2])
    for state in range(states):
        rest = 1.0
        for arm in range(arms - 1):
            terms[:] = 1
            for other in range(arms):
                table = densities if other == arm else cdfs
                kind = unsigned(kinds[other])
                entry = unsigned(triangle(pulls[state, other], successes[state, other]))
                for node in range(unsigned(terms.size)):
                    terms[node] *= table[kind, entry, node]
            chances[state, arm] = terms.sum()
            rest -= chances[state, arm]
        chances[state, arms - 1] = max(0.0, rest)
    return chances
