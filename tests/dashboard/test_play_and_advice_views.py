import json
import re

import pytest

import trendbandits as tb
from trendbandits.policies import POLICIES
from trendbandits.scenario.advice import AdviceView, History
from trendbandits.scenario.encoding import to_link
from trendbandits.scenario.files import from_link
from trendbandits.scenario.play import Play
from trendbandits_app.state import Store
from trendbandits_app.views.advice.view import AdviceTab
from trendbandits_app.views.play.view import PlayView

ARM = tb.Arm(tb.trends.Table([1, 0, 2]))
SMALL = tb.Scenario(problem=tb.Problem([ARM] * 2, 6), means=(0.7, 0.4), policies=tuple(POLICIES))
EXTREMES = {
    "one round": {"problem": tb.Problem([ARM] * 3, 1)},
    "one arm": {"problem": tb.Problem([ARM], 3)},
    "nothing pays": {"problem": tb.Problem([tb.Arm(tb.trends.Table([0]))] * 2, 3)},
    "priors": {"problem": tb.Problem([tb.Arm(prior=(0.01, 0.01)), tb.Arm(prior=(1e6, 1))], 3)},
    "payouts": {
        "problem": tb.Problem([tb.Arm(tb.trends.Table([1e12, 1e-9]))] * 2, 3),
        "means": (0, 1),
        "true_trends": [tb.trends.Table([3, 1])] * 2,
    },
}


@pytest.fixture
def opened(inline_pool):
    def open_view(kind, scenario):
        view = kind(Store(scenario))
        view.store.subscribe(view.follow)
        view.follow(scenario)
        return view

    return open_view


def board(view):
    return json.loads(view.board.state, parse_constant=pytest.fail)


def played(view):
    return view.store.scenario.play.moves


def test_designed_means_can_be_chosen_where_there_were_none(opened):
    view = opened(PlayView, SMALL.replace(means=None))
    view.toolbar.act("switch:Use the designed means", True)
    assert sorted(view.moves.game.means) == sorted(view.store.scenario.means)


def test_the_browser_learns_the_means_and_true_trend_only_at_the_end(opened):
    true = [tb.trends.Table([1, 0, 2, 9])] * 2
    view = opened(PlayView, SMALL.replace(true_trends=true, play=Play(moves=(0, 0, 0, 1, 1))))
    assert not any("mean" in card or card["real"] for card in board(view)["cards"])
    assert view.on_show() == []
    view.moves.pull(1)
    view.moves.pull(1)  # a click that arrives after the end
    assert [card["mean"] for card in board(view)["cards"]] == view.moves.game.means.tolist()
    assert all(card["real"] for card in board(view)["cards"])
    assert set(view.charts()) == {"race", "cost", "trend"}


def test_a_changed_design_replays_the_pulls_or_keeps_them_until_they_fit(opened):
    view = opened(PlayView, SMALL.replace(play=Play(moves=(0, 1, 1, 0))))
    before = board(view)
    view.store.update(problem=tb.Problem([tb.Arm(tb.trends.Table([5]))] * 2, 6))
    assert board(view)["strip"] == before["strip"]
    assert board(view)["score"] == str(5 * sum(won for _, won in before["strip"]))
    assert "replayed" in view.status.tree

    view.store.update(problem=tb.Problem([ARM] * 2, 3))
    assert (board(view)["played"], board(view)["over"]) == (0, False)
    assert "does not fit" in view.status.tree
    view.store.update(problem=SMALL.problem)
    assert board(view) == before
    assert "does not fit" not in view.status.tree


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("button:New game", None),
        ("button:Start this game again", None),
        ("number:Game", 99),
        ("switch:Use the designed means", True),
    ],
)
def test_one_undo_brings_back_a_game_that_was_left(opened, key, value):
    view = opened(PlayView, SMALL.replace(play=Play(moves=(0, 1, 1))))
    before = board(view)
    view.toolbar.act(key, value)
    assert played(view) == ()
    view.toolbar.act("number:Game", -1)
    assert "seed" in view.toolbar.tree
    view.store.undo()
    assert board(view) == before
    view.toolbar.act("button:Take back")
    assert played(view) == (0, 1)


def test_autoplay_goes_on_from_here_and_stops_for_a_pull(opened, inline_pool):
    view = opened(PlayView, SMALL.replace(play=Play(moves=(1,), autoplay="round-robin")))
    view.toolbar.act("autoplay")
    inline_pool.tick()
    inline_pool.tick()
    view.moves.pull(0)
    inline_pool.tick()  # the step that was due arrives, and must do nothing
    assert len(played(view)) == 4
    view.toolbar.act("autoplay")
    inline_pool.tick()
    inline_pool.tick()
    assert played(view) == (1, 1, 0, 0, 0, 1)
    assert view.moves.taken_over is None


def test_skipping_to_the_end_is_undone_at_once_and_the_log_opens_in_advice(opened):
    view = opened(PlayView, SMALL.replace(play=Play(moves=(1,), autoplay="round-robin")))
    view.toolbar.act("autoplay")
    view.toolbar.act("button:Skip to the end")
    assert played(view) == (1, 1, 0, 1, 0, 1)
    view.store.undo()
    assert played(view) == (1,)
    view.toolbar.act("button:Open the log in Advice")
    found = opened(AdviceTab, view.store.scenario).advice()
    assert found.posteriors == tuple(map(tuple, view.moves.game.ahead.priors))


def test_the_game_works_beyond_the_optimal_policys_reach(opened):
    play = Play(hint=True, autoplay="optimal")
    scenario = tb.Scenario(problem=tb.Problem([ARM] * 12, 60), play=play)
    view = opened(PlayView, scenario)
    view.toolbar.act("autoplay")
    assert "Bayes-optimal cannot play this game" in view.status.tree
    view.moves.set(moves=[*range(12)] * 5)
    assert "given the true means" in view.plots["cost"].caption
    assert "out of reach" in view.status.tree
    assert f"of {len(POLICIES) - 1} policies" in board(view)["news"]


@pytest.mark.parametrize("case", EXTREMES)
def test_extreme_designs_give_numbers(opened, case):
    play = Play(hint=True, means="shuffled")
    scenario = tb.Scenario(**EXTREMES[case], policies=tuple(POLICIES), play=play)
    view = opened(PlayView, scenario)
    while not board(view)["over"]:
        assert len(view.runner.results) == len(POLICIES), view.runner.errors
        assert "nan" not in view.hints.tree + view.board.state
        view.moves.pull(0)
    assert not view.runner.errors
    assert "nan" not in view.ranking.tree
    verdict = "Exact" if len(scenario.problem.arms) > 1 else "only one arm"
    assert verdict in opened(AdviceTab, scenario).table.tree


def test_the_longest_game_fits_in_a_link():
    pulls = [(7 * t * t + t // 3) % 50 for t in range(10_000)]
    scenario = tb.Scenario(problem=tb.Problem([ARM] * 50, 10_000), play=Play(moves=pulls))
    assert from_link(to_link(scenario)) == scenario


def test_advice_is_the_functions_and_counts_down_the_rounds_left(opened):
    view = opened(AdviceTab, SMALL)
    view.table.act("successes 1", 7)
    assert "use up the horizon" in view.status.tree
    view.toolbar.act("number:Rounds still to play", 9)
    view.table.act("one more failures 0")
    found = view.advice()
    assert found == tb.advise(tb.Problem([ARM] * 2, 16), (0, 7), (1, 0))
    assert "use up the horizon" not in view.status.tree


def test_a_history_may_be_longer_than_any_horizon(opened):
    late = tb.Arm(tb.trends.Formula("n > 500000"))
    past = [History(successes=200_000, failures=300_000), History(successes=9_000, failures=1)]
    scenario = tb.Scenario(
        problem=tb.Problem([late] * 2, 6), advice=AdviceView(arms=past, remaining=5)
    )
    found = opened(AdviceTab, scenario).advice()
    assert (found.best_arms, found.method) == ((0,), "exact")
    assert found.cost[1] == pytest.approx(0.4, abs=1e-5)


def test_a_trend_that_fails_past_the_horizon_gets_a_message(opened):
    problem = tb.Problem([tb.Arm(tb.trends.Formula("10 - n"))] * 2, 6)
    view = opened(AdviceTab, SMALL.replace(problem=problem, advice=AdviceView(remaining=20)))
    assert "pull 11 pays -1" in view.status.tree
    assert "No advice yet" in view.table.tree


def test_advice_beyond_reach_says_that_it_is_not_exact(opened):
    view = opened(AdviceTab, tb.Scenario(problem=tb.Problem([ARM] * 10, 100)))
    assert "Not exact" in view.table.tree
    assert "Pull any arm next" in view.table.tree


def test_a_hint_writes_large_scores_in_full(opened):
    problem = tb.Problem([tb.Arm(tb.trends.Constant(5000))] * 2, 6)
    play = Play(hint=True, moves=[0, 1])
    view = opened(PlayView, tb.Scenario(problem=problem, policies=["a-ucb"], play=play))
    assert re.search(r'"\d{4,5}"', view.hints.tree) and "e+0" not in view.hints.tree
