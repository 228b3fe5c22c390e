"""The discounted index, its policy and its command, and one arm against a safe one."""

import csv
import json
import re
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

import literal
import trendbandits as tb
from cases import REFERENCE, chance_case, random_case
from trendbandits.cli import main
from trendbandits.mistakes.block import checkpoints_key
from trendbandits.model.bandit import Bandit
from trendbandits.runtime.control import Control
from trendbandits.scenario.presets import indices as presets
from trendbandits.solver import retirement
from trendbandits.solver.lookahead import Lookahead

TRENDS = {
    "constant": tb.trends.Constant(),
    "gear, 3 on and 4 off": tb.trends.Gear(3, 4),
    "min(1, n/10)": tb.trends.Formula("min(1, n/10)"),
}


def far_ahead(problem, pulls):
    """The literal bandit whose trends go on for so many pulls."""
    trends = [arm.trend.payouts(pulls).tolist() for arm in problem.arms]
    priors = [arm.prior for arm in problem.arms]
    return literal.Bandit(trends, priors, pulls, problem.on_chance)


def literal_index(slow, arm, pulls, successes, discount, depth):
    chance, payouts = slow.future(arm, pulls, successes, depth)
    weights = [discount**k for k in range(depth)]
    return literal.best_price(chance, np.multiply(payouts, weights), weights)


@pytest.mark.parametrize("case", REFERENCE["discounted_indices"]["cases"])
def test_reference_indices(case):
    arm = tb.Arm(TRENDS[case["trend"]], case["prior"])
    index = tb.gittins_index(arm, successes=0, failures=0, discount=case["discount"])
    assert index == pytest.approx(case["index"], abs=2e-7)


@pytest.mark.parametrize("make", [random_case, chance_case])
@pytest.mark.parametrize("seed", range(4))
def test_any_state_matches_the_literal_index_with_and_without_an_end(seed, make):
    problem, _ = make(seed)
    slow = far_ahead(problem, 40)
    for pulls, won in (0, 0), (2, 1), (3, 0):
        if not slow.possible(((pulls, won),)):
            continue
        for remaining, discount in (5, 0.8), (4, 1), (None, 0.5):
            index = tb.gittins_index(
                problem.arms[0],
                won,
                pulls - won,
                remaining,
                discount=discount,
                trend_scales=problem.trend_scales,
            )
            expected = literal_index(slow, 0, pulls, won, discount, remaining or 30)
            assert index == pytest.approx(expected, abs=1e-12 if remaining else 1e-7)


def test_the_stated_error_covers_a_payout_beyond_the_look_ahead(monkeypatch):
    arm = tb.Arm(tb.trends.Formula("0.1 + (n > 60)"))
    true = tb.gittins_index(arm, 0, 0, discount=0.95)
    monkeypatch.setattr("trendbandits.runtime.limits.MAX_INDEX_ROUNDS", 50)
    with pytest.warns(UserWarning, match="too low by up to") as warned:
        short = tb.gittins_index(arm, 0, 0, discount=0.95)
    stated = float(re.search(r"up to (\S+)\.$", str(warned[0].message))[1])
    assert 1e-3 < true - short <= stated


@pytest.mark.filterwarnings("error")
def test_no_error_is_stated_up_to_a_discount_of_099():
    for trend in tb.trends.Constant(1e6), tb.trends.Gear(1, 500), tb.trends.Learning():
        assert Lookahead(tb.Arm(trend), most_pulls=50, discount=0.99).error() <= 1e-6
    assert Lookahead(tb.Arm(), most_pulls=0, discount=0.9999).doubts(0.99)


def test_a_trend_that_turns_negative_far_ahead_is_held_with_a_warning():
    with pytest.warns(UserWarning, match="no valid value at pull 11"):
        index = tb.gittins_index(tb.Arm(tb.trends.Formula("1 - n/10")), 0, 0, discount=0.9)
    held = tb.Arm(tb.trends.Formula("max(0, 1 - n/10)"))
    assert index == pytest.approx(tb.gittins_index(held, 0, 0, discount=0.9))


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({}, "remaining"),
        ({"discount": 1}, "remaining"),
        ({"discount": 0}, "discount"),
        ({"discount": 1.5}, "discount"),
        ({"discount": float("nan")}, "discount"),
        ({"discount": 0.9, "trend_scales": "chance"}, "successes"),
    ],
)
def test_bad_arguments_are_named(settings, field):
    with pytest.raises(ValueError, match=f"^{field}"):
        tb.gittins_index(tb.Arm(tb.trends.Gear(1, 5)), successes=2, failures=0, **settings)


@pytest.mark.parametrize("make", [random_case, chance_case])
@pytest.mark.parametrize("seed", [0, 3])
def test_the_policy_pulls_the_highest_literal_index(seed, make):
    problem, slow = make(seed)
    endless = far_ahead(problem, problem.horizon + 16)

    @cache
    def index(arm, pulls, successes):
        return literal_index(endless, arm, pulls, successes, discount=0.3, depth=16)

    def chances(_, state):
        scores = [round(index(arm, *counts), 7) for arm, counts in enumerate(state)]
        return literal.evenly(literal.tied_for_best(scores), len(state))

    means = (0.35, 0.6)
    result = tb.evaluate(problem, ["discounted-gittins:discount=0.3"], means, "exact")
    assert_allclose(result["reward"][0], slow.evaluate(chances, means)["reward"], atol=1e-11)


def test_arms_that_differ_only_beyond_the_horizon_are_told_apart():
    dries_up = tb.Arm(tb.trends.Gear(on=6, off=50))
    problem = tb.Problem([dries_up, tb.Arm()], horizon=6)
    for method in "exact", "simulate":
        result = tb.evaluate(problem, ["discounted-gittins"], method=method, runs=20)
        assert result["pulls"].values[0, 0].tolist() == [0, 1]
    twins = Bandit.of(tb.Problem([tb.Arm()] * 2, horizon=6))
    policy = "discounted-gittins"
    assert checkpoints_key(Bandit.of(problem), policy) != checkpoints_key(twins, policy)


@pytest.mark.parametrize("make", [random_case, chance_case])
@pytest.mark.parametrize("discount", [None, 0.5])
def test_the_advantage_in_every_state_is_the_literal_one(make, discount):
    problem, _ = make(1)
    slow = far_ahead(problem, 50)
    price = 0.3
    ahead = Lookahead(
        problem.arms[0],
        most_pulls=5,
        discount=discount,
        remaining=None if discount else 1,
        trend_scales=problem.trend_scales,
    )
    found = retirement.decisions(ahead, price, range(6), Control())
    for (pulls, won), advantage in np.ndenumerate(found.advantages):
        if won > pulls or not slow.possible(((pulls, won),)):
            assert np.isnan(advantage)
            continue
        depth = 30 if discount else 6 - pulls
        chance, payouts = slow.future(0, pulls, won, depth)
        weights = (discount or 1) ** np.arange(depth)
        expected = literal.advantage(chance, payouts * weights, weights, price)
        assert advantage == pytest.approx(expected, abs=1e-6)
        assert found.rewards[pulls, won] == pytest.approx(chance(0, 0) * payouts[0])


def test_the_advantage_falls_through_zero_at_the_index():
    arm = tb.Arm(tb.trends.Gear(3, 4))
    curve = retirement.advantage_curve(Lookahead(arm, 3, discount=0.9), 3, 2, 1.0, Control())
    assert curve.root == tb.gittins_index(arm, 2, 1, discount=0.9)
    assert (np.diff(curve.advantages) < 0).all()
    assert np.interp(curve.root, curve.prices, curve.advantages) == pytest.approx(0, abs=1e-9)


def test_the_presets_notes_are_true():
    textbook = presets.TEXTBOOK
    index = tb.gittins_index(textbook.problem.arms[0], 0, 0, discount=textbook.index.discount)
    assert f"below {index:.4f}" in textbook.note

    gap = presets.THROUGH_THE_GAP
    arm = gap.problem.arms[0]
    assert not arm.trend.payouts(20)[10:].any()
    assert tb.gittins_index(arm, 8, 2, remaining=40) > gap.index.safe_payout
    assert tb.gittins_index(arm, 8, 2, remaining=20) < gap.index.safe_payout
    longer = tb.Arm(tb.trends.Gear(10, 20))
    assert tb.gittins_index(longer, 8, 2, remaining=40) < gap.index.safe_payout


def run(capsys, *arguments, status=0):
    with pytest.raises(SystemExit) as ending:
        main(["index", *arguments])
    printed = capsys.readouterr()
    assert ending.value.code == status, printed.err
    return printed


def test_the_command_prints_and_writes_a_labelled_table(capsys, tmp_path):
    printed = run(capsys, "--discount", "0.9", "--up-to", "2", "-o", str(tmp_path / "table.csv"))
    assert "discount of 0.9, by successes (down) and failures (across)" in printed.out
    assert re.search(r"^ *0 +0\.7029 +0\.5001 +0\.3796", printed.out, re.MULTILINE)
    rows = list(csv.DictReader((tmp_path / "table.csv").read_text().splitlines()))
    assert len(rows) == 9
    for row in rows:
        index = tb.gittins_index(
            tb.Arm(), int(row["successes"]), int(row["failures"]), discount=0.9
        )
        assert float(row["index"]) == pytest.approx(index, abs=float(row["error_bound"]) + 1e-12)


def test_the_command_follows_a_scenarios_tab_unless_told_otherwise(capsys):
    gap = presets.THROUGH_THE_GAP
    printed = json.loads(run(capsys, gap.link(), "--json").out)
    assert (printed["discount"], printed["remaining"], printed["error_bound"]) == (None, 40, 0)
    expected = tb.gittins_index(gap.problem.arms[0], 7, 7, remaining=40)
    assert printed["indices"][-1] == pytest.approx(
        {"successes": 7, "failures": 7, "index": expected}
    )
    printed = json.loads(run(capsys, gap.link(), "--discount", "0.8", "--json").out)
    assert (printed["discount"], printed["remaining"]) == (0.8, None)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "give the rounds left, a discount, or both"),
        ("--discount 2", "discount"),
        ("--discount 0.9 --arm 3", "there is no arm 3"),
        ("--discount 0.9999 --up-to 500", "over an hour"),
    ],
)
def test_the_command_refuses_in_a_line(capsys, line, words):
    assert words in run(capsys, *line.split(), status=1).err
