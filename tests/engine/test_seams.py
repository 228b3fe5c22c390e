"""What the engine's parts promise each other: abilities, requests, rates and the method."""

import dataclasses
import inspect

import pytest

import trendbandits as tb
from cases import flat, plan
from trendbandits.evaluation.request import Request
from trendbandits.game import autoplay, costs
from trendbandits.game.game import Game
from trendbandits.gaussian.strategies import ORACLES, PLAYERS, LabRequest
from trendbandits.model.bandit import Bandit
from trendbandits.model.environment import Environment
from trendbandits.policies import POLICIES, compatibility
from trendbandits.policies.base import Policy
from trendbandits.runtime import rates
from trendbandits.runtime.work import NO_WORK, Work, lesser
from trendbandits.scenario.run import request_of

FADING = tb.Problem([tb.Arm(tb.trends.Boredom(1, 0.2, 3), (0.5, 1))] * 2, 5, "chance")
SCENARIO = tb.Scenario(problem=flat(2, 6), means=(0.4, 0.6))
USES = {
    "exact": lambda problem, name, means: tb.evaluate(problem, [name], means, "exact"),
    "simulate": lambda problem, name, means: tb.evaluate(
        problem, [name], means, "simulate", runs=2
    ),
    "errors": lambda problem, name, means: tb.gittins_errors(problem, name),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("problem", "means"), [(flat(2, 5), None), (FADING, None), (FADING, (0.4, 0.6))]
)
def test_what_why_not_passes_runs_and_what_it_refuses_raises_its_words(problem, means, use):
    environment = Environment.of(problem, means)
    for name, policy in POLICIES.items():
        refusal = compatibility.why_not(policy, environment, use)
        if refusal is None:
            assert USES[use](problem, name, means).sizes["round"] == problem.horizon
            continue
        with pytest.raises(ValueError) as raised:
            USES[use](problem, name, means)
        assert str(raised.value) == str(refusal)


@pytest.mark.parametrize(
    ("name", "problem", "use", "field", "words"),
    [
        ("raw-ucb", flat(2, 5), "exact", "method", "order of the rewards"),
        ("ucb1", dataclasses.replace(FADING, horizon=2001), "errors", "horizon", "2,000 rounds"),
        ("ucb1", FADING, "exact", "method", "need fixed means"),
        ("round-robin", flat(2, 5), "errors", "policy", "does not choose by the state"),
        ("fh-gittins", flat(2, 1001), "simulate", "horizon", "reaches 1,000 rounds"),
        ("optimal", dataclasses.replace(FADING, horizon=2001), "exact", "horizon", "2,000 rounds"),
    ],
)
def test_a_refusal_names_the_field_to_change(name, problem, use, field, words):
    refusal = compatibility.why_not(POLICIES[name], Environment.of(problem), use)
    assert refusal.field == field
    assert words in refusal.reason


@pytest.mark.parametrize("use", USES)
def test_a_policy_without_an_ability_is_refused_its_use(use):
    unable = Policy("idle", "Idle", "It has no ability at all.")
    assert "Idle" in compatibility.why_not(unable, Environment.of(flat(2, 5)), use).reason


def test_the_request_holds_every_setting_of_evaluate():
    settings = set(inspect.signature(tb.evaluate).parameters) - {"policies", "progress", "cancel"}
    assert settings == {field.name for field in dataclasses.fields(Request)}


def test_a_scenarios_request_changes_with_each_setting_and_with_no_view():
    changes = {
        "problem": flat(2, 7),
        "means": None,
        "method": "simulate",
        "runs": 5,
        "seed": 1,
        "backend": "cpu",
        "true_trends": [tb.trends.Gear()] * 2,
        "spread": SCENARIO.spread.replace(shown=True),
    }
    assert changes.keys() == {field.name for field in dataclasses.fields(Request)}
    keys = {request_of(SCENARIO.replace(**{name: value})) for name, value in changes.items()}
    assert len(keys | {request_of(SCENARIO)}) == len(changes) + 1
    renamed = SCENARIO.replace(name="Other", tab="play", policies=["ucb1"])
    assert request_of(renamed) == request_of(SCENARIO) == Request(flat(2, 6), [0.4, 0.6])


def test_a_bandits_key_tells_the_outcome_models_apart():
    on_chance = dataclasses.replace(flat(2, 5), trend_scales="chance")
    assert Bandit.of(on_chance).key != Bandit.of(flat(2, 5)).key


def test_a_lab_request_changes_only_with_the_strategys_own_settings():
    lab = SCENARIO.lab

    def changed_by(other, seed=0):
        return {
            strategy
            for strategy in (*ORACLES, *PLAYERS)
            if LabRequest.for_curve(other, strategy, seed) != LabRequest.for_curve(lab, strategy, 0)
        }

    assert changed_by(lab.replace(epsilon=0.3)) == {"epsilon-greedy"}
    assert changed_by(lab.replace(one_arm=1)) == {"one-arm"}
    assert changed_by(lab.replace(runs=50)) == changed_by(lab, seed=1) == set(PLAYERS)
    assert changed_by(lab.replace(rounds=9)) == {*ORACLES, *PLAYERS}
    assert LabRequest.for_estimates(lab, "optik", 0) != LabRequest.for_estimates(lab, "optik", 1)


@pytest.mark.parametrize("strategy", [*ORACLES, *PLAYERS])
def test_the_labs_work_grows_with_its_rounds(strategy):
    short = LabRequest.for_estimates(SCENARIO.lab.replace(rounds=10), strategy, 0)
    long = dataclasses.replace(short, rounds=100)
    assert long.curve_work().seconds() == pytest.approx(10 * short.curve_work().seconds())
    assert long.estimates_work().seconds() > long.curve_work().seconds()
    assert long.duel_work().seconds() > long.curve_work().seconds()


def test_games_share_the_work_of_a_policys_tables():
    game = Game.deal(flat(2, 200), seed=0)
    one = autoplay.work(game, POLICIES["optimal"]).seconds()
    assert one < autoplay.work(game, POLICIES["optimal"], games=10).seconds() < 10 * one
    whole_game = costs.hindsight_work(game.with_moves([0] * 200))
    assert costs.oracle_work(game.paying).seconds() < whole_game.seconds()


def test_work_adds_up_and_only_a_cards_own_units_follow_its_slowness():
    host = rates.CARD_LAUNCH * 10
    card = rates.CARD_Q_VALUE * 1e9
    assert (host + card + NO_WORK + host).seconds() == pytest.approx(
        2 * host.seconds() + card.seconds()
    )
    assert (host + card).seconds(card_slowness=3) == pytest.approx(
        host.seconds() + 3 * card.seconds()
    )
    assert host.shared_among(4).seconds() == pytest.approx(host.seconds() / 4)
    assert lesser(card, host) is host


def test_no_two_rates_are_one_unit():
    units = [next(iter(work.counts)) for work in vars(rates).values() if isinstance(work, Work)]
    assert len(set(units)) == len(units) > 50


@pytest.mark.parametrize(
    ("name", "arms", "longest_exact"),
    [
        ("ucb1", 2, 310),
        ("ucb1", 3, 77),
        ("kl-ucb", 2, 310),
        ("kl-ucb", 3, 77),
        ("thompson", 2, 237),
        ("thompson", 3, 69),
        ("planning-gittins", 2, 234),
        ("planning-gittins", 3, 77),
        ("guarded-gittins", 2, 188),
        ("guarded-gittins", 3, 73),
    ],
)
def test_a_change_of_rates_does_not_move_the_choice_of_method(name, arms, longest_exact):
    """The method is part of a result, and for these it rests on the rates of their choices."""
    means = [0.3 + 0.1 * arm for arm in range(arms)]
    assert plan(flat(arms, longest_exact), name, means).method == "exact"
    assert plan(flat(arms, longest_exact + 1), name, means).method == "simulate"
