"""Comparisons with the literal reference that the CPU's tests and the card's both make."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import literal
import literal_runs
import trendbandits as tb
from cases import counts
from trendbandits.mistakes.block import open_block
from trendbandits.mistakes.survey import survey
from trendbandits.runtime.control import Control


def close(actual, expected, tolerance=1e-11):
    assert_allclose(actual, expected, rtol=0, atol=tolerance)


def check_curves(problem, slow, names, means, backend):
    result = tb.evaluate(problem, names, means, "exact", backend=backend)
    for name in names:
        expected = slow.evaluate(name, means)
        for variable in "reward", "greedy_gain", "pulls":
            close(result[variable].sel(policy=name), expected[variable])
    return result


def check_runs(problem, slow, names, means, backend, runs=3, seed=5):
    result = tb.evaluate(problem, names, means, "simulate", runs=runs, seed=seed, backend=backend)
    for name in names:
        games = [literal_runs.play(slow, name, means, seed, run) for run in range(runs)]
        pulls = np.array([own_pulls for own_pulls, _ in games])
        rewards = np.array([own_rewards for _, own_rewards in games])
        close(result["pulls"].sel(policy=name), pulls.mean(axis=0))
        close(result["reward"].sel(policy=name), rewards.mean(axis=0))
        close(result["reward_se"].sel(policy=name), rewards.std(axis=0, ddof=1) / runs**0.5)
    return result


def check_errors(problem, slow, policy, backend):
    errors = tb.gittins_errors(problem, policy, backend=backend)
    costliest = 0
    mistake = survey(problem, policy, Control(), backend).costliest
    for pulls, visits in enumerate(slow.evaluate(policy)["visits"]):
        states = list(filter(slow.possible, literal.states_after(pulls, slow.arms)))
        wrong, lost = np.array([slow.shortfall(policy, state) for state in states]).T
        mass = np.array([visits.get(state, 0) for state in states])
        costliest = max(costliest, (mass * lost).max())
        found = errors[["error_rate", "visited_error_rate", "value_lost_by_round"]]
        close(found.isel(round=pulls).to_dataarray(), [wrong.mean(), mass @ wrong, mass @ lost])

        for split in literal.splits(pulls, slow.arms)[1 :: 2 * slow.arms**2]:
            block = open_block(problem, policy, split, Control(), backend)
            for state in (x for x in states if tuple(n for n, _ in x) == split):
                at = counts(state)[0]
                close(block.q[at], [slow.q(state, arm) for arm in range(slow.arms)])
                assert tuple(np.flatnonzero(block.optimal[at])) == slow.best_arms(state)
                close(block.policy[at], slow.chances(policy, state))
                close(
                    (block.wrong[at], block.shortfall[at], block.visits[at]),
                    (*slow.shortfall(policy, state), visits.get(state, 0)),
                )
    assert (mistake.value_lost if mistake else 0) == pytest.approx(costliest, abs=1e-12)
    return errors
