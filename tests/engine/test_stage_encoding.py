from collections import Counter
from itertools import product
from math import comb

import numpy as np
import pytest

from trendbandits.stage_encoding import decode, encode, normalised_states

TABLE_1 = [
    [[1]],
    [[2]],
    [[3, 2], [1, 0]],
    [[4, 3, 1], [2, 0, 0]],
    [[5, 4, 3, 1], [3, 2, 0, 0], [1, 0, 0, 0]],
    [[6, 5, 4, 2, 1], [4, 3, 1, 0, 0], [2, 0, 0, 0, 0]],
    [[7, 6, 5, 4, 2, 1], [5, 4, 3, 1, 0, 0], [3, 2, 0, 0, 0, 0], [1, 0, 0, 0, 0, 0]],
]


def test_table_1():
    assert [encode(stage).tolist() for stage in range(1, 8)] == TABLE_1


def test_figure_4():
    assert np.transpose(decode(encode(4))).tolist() == [
        [1, 1, 1, 1, 1, 1, 1, 1, 2, 2],
        [1, 1, 1, 1, 2, 2, 2, 3, 1, 1],
        [1, 2, 3, 4, 1, 2, 3, 2, 2, 3],
        [4, 3, 2, 1, 3, 2, 1, 1, 2, 1],
    ]


@pytest.mark.parametrize("stage", range(1, 15))
def test_the_code_matches_an_enumeration(stage):
    states = [
        state
        for state in product(range(1, stage + 1), repeat=4)
        if sum(state) == stage + 3 and state[:2] <= state[2:]
    ]
    code = encode(stage)
    counts = {(i + 1, j + 1): count for (i, j), count in np.ndenumerate(code) if count}
    assert counts == Counter(state[:2] for state in states)
    assert decode(code) == states


@pytest.mark.parametrize("kinds", ["a", "aa", "ab", "aaa", "aba", "aaaa", "abab"])
def test_counts_match_an_enumeration(kinds):
    pairs = [(s, f) for s in range(6) for f in range(6 - s)]
    states = {
        tuple(sorted(zip(kinds, state, strict=True)))
        for state in product(pairs, repeat=len(kinds))
        if sum(map(sum, state)) <= 5
    }
    by_pulls = Counter(sum(sum(pair) for _, pair in state) for state in states)
    assert normalised_states(kinds, 5).tolist() == [by_pulls[pulls] for pulls in range(6)]


def test_the_largest_problem_is_still_counted():
    assert normalised_states(range(50), 10_000)[-1] == pytest.approx(comb(10_099, 99), rel=1e-9)
    assert np.isfinite(normalised_states([0] * 50, 10_000)).all()
