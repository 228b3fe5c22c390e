import numpy as np
import pytest

import literal
import trendbandits as tb
from cases import BY_COUNTS, flat, plan, random_case
from trendbandits.backends.cpu import simulation
from trendbandits.backends.cpu.rules import prepare
from trendbandits.game import autoplay, costs, hints
from trendbandits.game.game import Game
from trendbandits.model.bandit import States
from trendbandits.policies import POLICIES, find
from trendbandits.runtime.control import Control
from trendbandits.scenario.logs import Logged, with_log
from trendbandits.scenario.outlook import outlook

GEAR = tb.Problem([tb.Arm(tb.trends.Gear(on=3, off=4))] * 3, horizon=14)


def played_at_random(problem, seed):
    moves = np.random.default_rng(seed).integers(len(problem.arms), size=problem.horizon)
    return Game.deal(problem, seed).with_moves(moves.tolist())


def states_of(game):
    """In the literal reference's form, before each round."""
    rows = zip(game.pulls.tolist(), game.successes.tolist(), strict=True)
    return [tuple(zip(*row, strict=True)) for row in rows][:-1]


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_plays_run_0_of_the_simulation(name):
    true = [tb.trends.Table([0.5, 2, 1])] * 3
    game = autoplay.play_out(Game.deal(GEAR, 7, None, true), POLICIES[name], Control())
    job = plan(GEAR, name, method="simulate", runs=3, seed=7, true_trends=true).job
    no_oracle = np.zeros((GEAR.horizon, 1))
    (arena,) = simulation.play(job, lambda _cohort, _means: no_oracle, Control())
    runs = arena.runs
    assert np.array_equal(game.means, runs.means[:, 0])
    assert np.array_equal(game.pulls[-1], runs.pulls[:, 0])
    assert np.array_equal(game.successes[-1], runs.totals[:, 0])
    assert game.reward == pytest.approx(runs.reward[0])
    halfway = game.with_moves(game.moves[:6])
    assert autoplay.play_out(halfway, POLICIES[name], Control()).moves == game.moves


def test_an_arms_outcomes_do_not_depend_on_the_order_of_play():
    game = Game.deal(flat(2, 40), 3, (0.5, 0.5))
    in_turn = game.with_moves([0, 1] * 20)
    in_blocks = game.with_moves([1] * 20 + [0] * 20)
    assert in_turn.outcomes[::2].tolist() == in_blocks.outcomes[20:].tolist()
    assert in_turn.outcomes[1::2].tolist() == in_blocks.outcomes[:20].tolist()
    assert in_turn.outcomes[::2].tolist() != in_turn.outcomes[1::2].tolist()


def test_the_true_trend_pays_by_the_arms_own_pulls():
    true = [tb.trends.Table([5, 0, 7]), tb.trends.Table([100])]
    game = Game.deal(flat(2, 5), 0, (1, 1), true).with_moves([0, 1, 0, 0])
    assert game.paid.tolist() == [5, 100, 0, 7]
    assert (game.score, game.remaining) == (112, 1)
    assert game.ahead.trends.tolist() == [[1], [1]]
    assert game.ahead.priors.tolist() == [[4, 1], [2, 1]]


def test_designed_means_are_shuffled_only_among_arms_that_are_alike():
    problem = tb.Problem([tb.Arm(), tb.Arm(prior=(2, 1)), tb.Arm()], 5)
    dealt = {tuple(Game.deal(problem, seed, (0.1, 0.2, 0.3)).means) for seed in range(20)}
    assert dealt == {(0.1, 0.2, 0.3), (0.3, 0.2, 0.1)}


@pytest.mark.parametrize(("moves", "why"), [([0] * 4, "do not fit"), ([2], "no arm 3")])
def test_moves_that_do_not_suit_the_problem_are_refused(moves, why):
    with pytest.raises(ValueError, match=why):
        Game.deal(flat(2, 3), 0).with_moves(moves)


@pytest.mark.parametrize("seed", range(9))
def test_costs_match_the_literal_reference(seed):
    problem, twin = random_case(seed)
    game = played_at_random(problem, seed)
    path = list(zip(states_of(game), game.moves, strict=True))
    known = [twin.value(state) - twin.q(state, arm) for state, arm in path]
    assert costs.as_known(game, Control()) == pytest.approx(known, abs=1e-10)

    endings = list(literal.splits(twin.horizon, twin.arms))
    best = [
        max(twin.earned(game.means, ending) for ending in endings if (ending >= pulls).all())
        for pulls in game.pulls
    ]
    hindsight = costs.in_hindsight(game, Control())
    assert hindsight == pytest.approx(-np.diff(best), abs=1e-10)
    assert hindsight.sum() == pytest.approx(twin.oracle(game.means)[-1] - game.reward)


def test_optimal_play_costs_exactly_nothing():
    game = autoplay.play_out(Game.deal(GEAR, 2), POLICIES["optimal"], Control())
    assert not costs.as_known(game, Control()).any()


@pytest.mark.parametrize("seed", [1, 3, 7])
@pytest.mark.parametrize("name", [*BY_COUNTS, "thompson", "guarded-gittins"])
def test_hints_match_the_literal_reference(name, seed):
    problem, twin = random_case(seed)
    game = played_at_random(problem, seed)
    if "explore-then-commit" in name:  # the reference knows only the states that it reaches
        game = autoplay.play_out(game.with_moves([]), find(name), Control())
    for played, state in enumerate(states_of(game)):
        hint = hints.hint(game.with_moves(game.moves[:played]), find(name), Control())
        assert hint.chances == pytest.approx(twin.chances(name, state), abs=1e-8)
        if hint.scores is not None and name != "guarded-gittins":  # which shows vetoed indices too
            scores = [twin.score(name, state, arm) for arm in range(twin.arms)]
            assert hint.scores == pytest.approx(scores, abs=1e-8)


@pytest.mark.parametrize("seed", range(9))
def test_the_planning_hint_is_what_the_policy_does(seed):
    policy = POLICIES["planning-gittins"]
    game = played_at_random(random_case(seed)[0], seed)
    rules = prepare(policy.by_state(game.assumed), Control())
    for t in range(len(game.moves)):
        now = States(t + 1, game.pulls[[t]], game.successes[[t]])
        hint = hints.hint(game.with_moves(game.moves[:t]), policy, Control())
        assert hint.chances == pytest.approx(rules(t + 1).choose(now)[0])


def test_the_optimal_hint_comes_within_reach_near_the_end():
    game = played_at_random(flat(10, 100), 0)
    optimal = POLICIES["optimal"]
    with pytest.raises(ValueError, match="memory"):
        hints.work(game.with_moves([]), optimal)
    last = game.with_moves(game.moves[:-1])
    alpha, beta = last.ahead.priors.T
    assert hints.work(last, optimal).seconds() < 1
    assert hints.hint(last, optimal, Control()).scores == pytest.approx(alpha / (alpha + beta))


def test_a_log_loads_to_the_same_posteriors_and_payouts_ahead():
    whole = played_at_random(GEAR, 4)
    game = whole.with_moves(whole.moves[:9])
    log = Logged.of(tb.read_log(game.log().encode()))
    advice, trends, _ = outlook(GEAR, with_log(tb.Scenario(problem=GEAR), log).scenario.advice)
    assert [list(each) for each in advice.posteriors] == game.ahead.priors.tolist()
    assert trends.tolist() == game.ahead.trends.tolist()
