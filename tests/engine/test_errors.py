import numpy as np
import pytest
from numpy.testing import assert_allclose

import literal
import trendbandits as tb
from cases import REFERENCE, counts, flat, problem_of, random_case
from trendbandits.mistakes.block import open_block
from trendbandits.mistakes.survey import survey
from trendbandits.runtime.control import Control


@pytest.mark.parametrize("case", REFERENCE["trend_cases"], ids=lambda case: case["name"])
def test_reference_errors(case):
    errors = tb.gittins_errors(problem_of(**case))
    assert_allclose(errors["error_rate"], case["error_rate_by_round"], atol=1e-9, rtol=0)
    assert errors["value_lost"] == pytest.approx(case["value_lost"], abs=1e-9)
    assert errors["share_lost"] == pytest.approx(case["value_lost"] / case["value"])


@pytest.mark.parametrize("seed", range(9))
@pytest.mark.parametrize("policy", ["fh-gittins", "a-ucb"])
def test_every_measure_and_block_matches_the_literal_reference(seed, policy):
    problem, slow = random_case(seed)
    errors, costliest = tb.gittins_errors(problem, policy), 0
    for pulls, visits in enumerate(slow.evaluate(policy)["visits"]):
        states = list(literal.states_after(pulls, slow.arms))
        wrong, lost = np.array([slow.shortfall(policy, state) for state in states]).T
        mass = np.array([visits.get(state, 0) for state in states])
        costliest = max(costliest, (mass * lost).max())
        found = errors[["error_rate", "visited_error_rate", "value_lost_by_round"]].isel(
            round=pulls
        )
        assert_allclose(found.to_dataarray(), [wrong.mean(), mass @ wrong, mass @ lost], atol=1e-12)

    for split in literal.splits(pulls, slow.arms)[::4]:
        block = open_block(problem, policy, split, Control())
        for state in (x for x in states if tuple(n for n, _ in x) == split):
            at = counts(state)[0]
            assert_allclose(block.q[at], [slow.q(state, arm) for arm in range(slow.arms)])
            assert tuple(np.flatnonzero(block.optimal[at])) == slow.best_arms(state)
            assert_allclose(block.policy[at], slow.chances(policy, state))
            assert_allclose(
                (block.wrong[at], block.shortfall[at], block.visits[at]),
                (*slow.shortfall(policy, state), visits.get(state, 0)),
                atol=1e-12,
            )
    mistake = survey(problem, policy, Control()).costliest
    assert (mistake.value_lost if mistake else 0) == pytest.approx(costliest, abs=1e-12)


def test_value_lost_is_the_gap_in_reward_on_a_threaded_size():
    problem = tb.Problem([tb.Arm(tb.trends.Gear(30, 30))] * 2, 120)
    errors, reward = tb.gittins_errors(problem), tb.evaluate(problem, ["fh-gittins"])["reward"]
    assert_allclose(errors["value_lost"], errors["bayes_value"] - reward[0, -1], atol=1e-9, rtol=0)


@pytest.mark.parametrize(
    ("problem", "policy"),
    [(flat(3, 12), "optimal"), (tb.Problem([tb.Arm(tb.trends.Constant(0))] * 2, 9), "fh-gittins")],
)
def test_ties_are_never_errors(problem, policy):
    assert survey(problem, policy, Control()).costliest is None
    assert tb.gittins_errors(problem, policy)["share_lost"] == 0


def test_refusals():
    with pytest.raises(ValueError, match="memory"):
        tb.gittins_errors(flat(4, 300))
    with pytest.raises(ValueError, match="policy"):
        tb.gittins_errors(flat(2, 5), "round-robin")
