"""From arms' scores to the chances of pulling them, on the CPU."""

import math

import numpy as np

from trendbandits.kernels.jit import inline, kernel, triangle, unsigned
from trendbandits.kernels.tolerances import lowest_tied


@inline
def share_among_best(scores: np.ndarray, state: int, best: float) -> None:
    floor, tied = lowest_tied(best), 0
    for arm in range(unsigned(scores.shape[1])):
        tied += scores[state, arm] >= floor
    share = 1 / tied
    for arm in range(unsigned(scores.shape[1])):
        scores[state, arm] = share * (scores[state, arm] >= floor)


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
    """[state, arm], from a table by kind and `triangle`."""
    scores = np.empty(pulls.shape)
    for state in range(unsigned(pulls.shape[0])):
        for arm in range(unsigned(pulls.shape[1])):
            entry = triangle(pulls[state, arm], successes[state, arm])
            scores[state, arm] = table[unsigned(kinds[arm]), unsigned(entry)]
    return scores


@kernel
def kl_bounds(pulls: np.ndarray, successes: np.ndarray, level: float) -> np.ndarray:
    """The largest q with n·kl(s/n, q) ≤ level, or NaN where n = 0."""
    bounds = np.empty(pulls.size)
    for i in range(pulls.size):
        p, slack = successes[i] / pulls[i], level / pulls[i]
        if 0 < p < 1 and slack > 0:
            bounds[i] = _kl_root(p, slack)
        else:
            bounds[i] = -math.expm1(-slack) if p == 0 else p
    return bounds


@inline
def _kl_root(p: float, slack: float) -> float:
    # kl is convex in q, so Newton's steps from any upper bound fall straight to the root.
    target = slack - p * math.log(p) - (1 - p) * math.log(1 - p)
    q = min(
        p + math.sqrt(2 * slack * min(0.25, 1 - p)),
        p + slack + math.sqrt(slack * (slack + 2 * p)),
        1 - math.exp(-target / (1 - p)),
    )
    while q < 1:
        excess = -p * math.log(q) - (1 - p) * math.log(1 - q) - target
        change = excess * q * (1 - q) / (q - p)
        q -= change
        if change < 1e-8 * min(q - p, 1 - q):  # the next change would be its square
            break
        if change < 2e-16:
            break
    return q


@kernel
def chances_of_highest_draw(
    densities: np.ndarray,
    cdfs: np.ndarray,
    kinds: np.ndarray,
    pulls: np.ndarray,
    successes: np.ndarray,
) -> np.ndarray:
    """[state, arm]: Σ over nodes of the arm's weighted density times the others' CDFs."""
    states, arms = pulls.shape
    chances, terms = np.empty((states, arms)), np.empty(cdfs.shape[2])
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
