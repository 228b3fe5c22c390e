import numpy as np
import pytest
from numpy.testing import assert_allclose

import literal
import trendbandits as tb
from cases import advice_in, chance_case, flat, random_case
from trendbandits import advice


@pytest.mark.parametrize("seed", [0, 1, 3, 4, 5, 9, 13, 15])
@pytest.mark.parametrize("name", ["planner", "planning-gittins", "guarded-gittins"])
def test_curves_match_the_literal_rule(seed, name):
    problem, slow = chance_case(seed, two_levels=True) if seed in (3, 13) else random_case(seed)
    result = tb.evaluate(problem, [name])
    expected = slow.evaluate(name)
    for variable in "reward", "pulls":
        assert_allclose(result[variable][0], expected[variable], atol=1e-11)


@pytest.mark.parametrize("problem", [flat(2, 40), flat(3, 14)])
def test_on_a_flat_trend_it_is_fh_gittins(problem):
    reward = tb.evaluate(problem, ["planning-gittins", "fh-gittins"])["reward"]
    assert_allclose(reward[0], reward[1], atol=1e-11)


@pytest.mark.slow
def test_the_veto_keeps_a_plan_that_is_sure_to_pay():
    trend = tb.trends.Table(tb.trends.Gear(20, 20).payouts(80)[np.arange(30) * 80 // 30])
    problem = tb.Problem([tb.Arm(trend)] * 3, 30)
    names = "planning-gittins", "guarded-gittins", "guarded-gittins:margin=1"
    plain, guarded, unguarded = (tb.gittins_errors(problem, n)["share_lost"].item() for n in names)
    assert guarded < plain / 2
    assert unguarded == pytest.approx(plain)


@pytest.mark.slow
def test_it_survives_the_gear():
    problem = tb.Problem([tb.Arm(tb.trends.Gear(27, 27))] * 2, 80)
    assert tb.gittins_errors(problem)["share_lost"].item() == pytest.approx(0.09708, abs=1e-5)
    assert tb.gittins_errors(problem, "planning-gittins")["share_lost"] < 0.001


@pytest.mark.parametrize("seed", range(6))
def test_advice_matches_the_literal_state(seed, monkeypatch):
    problem, slow = random_case(seed)
    states = list(literal.states_after(3, slow.arms))
    arms = range(slow.arms)
    state = states[np.random.default_rng(seed).integers(len(states))]
    exact = advice_in(problem, state)
    assert (exact.method, exact.reason) == ("exact", "")
    assert exact.best_arms == slow.best_arms(state)
    assert_allclose(exact.cost, [slow.value(state) - slow.q(state, a) for a in arms], atol=1e-12)
    assert_allclose(exact.posteriors, [slow.posterior(state, a) for a in arms])

    monkeypatch.setattr(advice, "_MOST_STATES", 0)
    rough = advice_in(problem, state)
    assert rough.method == "planner"
    assert rough.best_arms == tuple(np.flatnonzero(slow.chances("planner", state)))


def test_advice_after_a_long_history_and_before_a_long_future():
    exact = tb.advise(flat(2, 9030), (2000, 2100), (2500, 2400))
    assert (exact.method, exact.arm, exact.remaining) == ("exact", 1, 30)
    assert exact.chance_best[1] == pytest.approx(0.983, abs=0.001)
    rough = tb.advise(flat(6, 1500), (9, 1, 1, 1, 1, 1), (1, 9, 9, 9, 9, 9))
    assert (rough.method, rough.arm) == ("planner", 0)
    assert "memory" in rough.reason
    assert min(rough.cost[1:]) > 0
