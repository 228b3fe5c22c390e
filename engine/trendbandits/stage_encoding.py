"""The trends paper's normalised states: how many there are, and Appendix B's code for two arms.

A state is a pair (α, β) = (successes + 1, failures + 1) for each arm. It is normalised when the
pairs of exchangeable arms are in lexical order. As in the paper's Table 1, stage t holds the
states after t − 1 pulls. The solver does not use this code: it orders arms by pull count alone.
"""

from collections import Counter
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray


def encode(stage: int) -> NDArray[np.int64]:
    """M(t): entry (i, j), from 1, counts the normalised states with α₁ = i and β₁ = j."""
    i, j = np.ogrid[1 : (stage + 1) // 2 + 1, 1 : max(stage - 1, 1) + 1]
    # α₂ runs from i up, with β₂ falling from this value to 1; α₂ = i also needs β₂ ≥ j.
    highest_beta = stage + 3 - 2 * i - j
    counts = np.where(highest_beta < j, highest_beta - 1, highest_beta)
    return np.maximum(counts, 0)


def decode(code: NDArray[np.int64]) -> list[tuple[int, int, int, int]]:
    """The states (α₁, β₁, α₂, β₂) of a code, in lexical order.

    The paper's Property 2 starts α₂ at i + 1 only in the column where a row drops by 2. It has
    to start there in all later columns too.
    """
    stage = int(code[0, 0])
    states = []
    for i, row in enumerate(code.tolist(), 1):
        for j, count in enumerate(row, 1):
            first = i if count == row[0] - (j - 1) else i + 1
            for alpha in range(first, first + count):
                states.append((i, j, alpha, stage + 3 - i - j - alpha))
    return states


def _with_equal_arms(series: NDArray[np.float64], arms: int) -> NDArray[np.float64]:
    """Multiply a series in x by 1 / (1 − x^arms)²: the states of that many arms in step."""
    rows = np.pad(series, (0, -len(series) % arms)).reshape(-1, arms)
    return rows.cumsum(axis=0).cumsum(axis=0).ravel()[: len(series)]


def normalised_states(kinds: Iterable[Hashable], pulls: int) -> NDArray[np.float64]:
    """The number of states after 0 … `pulls` pulls, where arms of equal kind are exchangeable.

    Pólya's count of multisets, by Newton's recurrence on the number of arms of a kind.
    """
    series = np.zeros(pulls + 1)
    series[0] = 1
    for size in Counter(kinds).values():
        by_size = [series]
        for arms in range(1, size + 1):
            terms = [_with_equal_arms(by_size[arms - m], m) for m in range(1, arms + 1)]
            by_size.append(np.sum(terms, axis=0) / arms)
        series = by_size[-1]
    return series
