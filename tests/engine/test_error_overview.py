from itertools import permutations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cases import flat, random_case
from trendbandits.mistakes.overview import overview
from trendbandits.mistakes.survey import survey
from trendbandits.runtime.control import Control
from trendbandits.scenario.errors import ErrorView


@pytest.mark.parametrize("seed", range(9))
def test_every_cell_matches_the_literal_reference(seed):
    problem, slow = random_case(seed)
    found = survey(problem, "a-ucb", Control())
    visits = slow.evaluate("a-ucb")["visits"]
    rng = np.random.default_rng(seed)
    for pair in rng.permutation(list(permutations(range(slow.arms), 2)))[:3].tolist():
        pulls = rng.integers(2, size=slow.arms)
        cells = overview(found, pair, pulls)
        fixed = np.delete(pulls, pair).sum()
        assert list(cells.rounds) == list(range(fixed + 1, problem.horizon + 1))
        expected = np.full((3, *cells.value_lost.shape), np.nan)
        for shared, first in np.transpose(np.tril_indices(cells.rounds.size)):
            pulls[pair] = first, shared - first
            states = list(product(*([(n, s) for s in range(n + 1)] for n in pulls.tolist())))
            wrong, lost = np.transpose([slow.shortfall("a-ucb", state) for state in states])
            mass = np.array([visits[pulls.sum()].get(state, 0) for state in states])
            expected[:, first, shared] = wrong.mean(), mass @ wrong, mass @ lost
        assert_allclose(cells[1:], expected, atol=1e-12)


def test_choices_follow_a_smaller_or_larger_problem():
    chosen = ErrorView(pair=(2, 0), pulls=(6, 5, 4), successes=(6, 4, 1), pulled=1)
    assert chosen.within(flat(3, 20)) == chosen
    assert chosen.within(flat(2, 9)) == ErrorView(pulls=(6, 2), successes=(6, 2))
    assert chosen.within(flat(4, 20)).successes == (6, 4, 1, None)
    assert chosen.within(flat(2, 1)).pulls == (0, 0)
    assert ErrorView(successes=(1, 1)).within(flat(2, 9)) == ErrorView()


@pytest.mark.parametrize(
    ("field", "value"), [("pair", (1, 1)), ("pulls", (-1, 0)), ("pulled", -1), ("policy", "x")]
)
def test_bad_choices_name_their_field(field, value):
    with pytest.raises(ValueError, match=f"^{field}"):
        ErrorView().replace(**{field: value})
