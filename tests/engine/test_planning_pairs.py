"""The planning policies' shortcuts for two arms, against the literal rule."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import literal
import trendbandits as tb
from trendbandits.kernels import sure_pairs
from trendbandits.model.bandit import Bandit
from trendbandits.policies import planning_guard
from trendbandits.runtime.control import Control

HORIZON = 14  # more successes than a vector has lanes


def pair_case(seed):
    """Trends with gaps and with peaks on both sides of them, so that the least cost changes."""
    rng = np.random.default_rng(seed)
    on_chance = seed % 3 == 2
    levels = [0, 0.8] if on_chance else [0, 0, 0.3, 1, 2, 5]
    trends = [rng.choice(levels, HORIZON).tolist() for _ in range(2)]
    priors = [(1, 1), (2, 3)]
    if seed % 2:
        trends[1] = trends[0]
        priors[1] = priors[0]
    arms = [tb.Arm(tb.trends.Table(f), prior) for f, prior in zip(trends, priors, strict=True)]
    problem = tb.Problem(arms, HORIZON, trend_scales="chance" if on_chance else "payout")
    return problem, literal.Bandit(trends, priors, HORIZON, on_chance)


@pytest.mark.parametrize("played", [range(HORIZON), range(5, 6), range(9, 12)])
@pytest.mark.parametrize("seed", range(5))
def test_a_band_holds_the_literal_sure_values(seed, played):
    problem, slow = pair_case(seed)
    bandit = Bandit.of(problem)
    band = planning_guard.filled_band(bandit, played, Control())
    states = [state for pulls in played for state in literal.states_after(pulls, 2)]
    states = states[:: 1 + len(states) // 60]
    pulls, successes = np.array(states, np.int32).transpose(2, 0, 1).copy()
    found = sure_pairs.look_up(band, np.array(bandit.kinds), pulls, successes)
    expected = [[slow.sure_value(state, arm) for arm in range(2)] for state in states]
    assert_allclose(found, expected, rtol=1e-11, atol=1e-14)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_curves_match_the_literal_rule(seed):
    problem, slow = pair_case(seed)
    name = "guarded-gittins" if seed % 2 else "planner"
    result = tb.evaluate(problem, [name])
    expected = slow.evaluate(name)
    for variable in "reward", "pulls":
        assert_allclose(result[variable][0], expected[variable], atol=1e-10)


def test_the_bands_cover_each_round_once_and_stay_small():
    bands = list(dict.fromkeys(planning_guard._band_around(played) for played in range(300)))
    assert [played for band in bands for played in band][:300] == list(range(300))
    for band in bands:
        assert len(band) == 1 or sure_pairs.block_sizes(band).sum() <= planning_guard._BAND_VALUES
