"""Gaussian arms on the page."""

import numpy as np
import pytest

import trendbandits as tb
from tabs import column, finished, report, result_of
from trendbandits.scenario.presets import DEFAULT
from trendbandits.sweeps.axes import with_axes

ARM = tb.GaussianArm(tb.trends.Learning(scale=4), prior=(-2, 3), noise=4)
BASE = tb.Scenario(
    problem=tb.Problem([ARM] * 2, 12), means=(-3, 1.5), policies=["planner", "ucb1"], runs=20
)


def test_the_outcome_switches_there_and_back_without_loss(open_page):
    start = DEFAULT.replace(runs=10)
    page = open_page(start)
    assert "Noise of every arm" not in page.controls()
    page.act("segments:Outcome", "Amount")
    assert "segments:Trend scales" not in page.controls()
    assert page.store.scenario.policies[0] == "planner" and not page.says("No curve for")

    page.act("Noise of every arm", 7)
    page.act("Prior mean of every arm", -20)
    page.act("slider:Mean of arm 1", -19.5)
    amounts = page.store.scenario
    assert {(arm.prior, arm.noise) for arm in amounts.problem.arms} == {((-20, 0.3), 7)}
    page.act("segments:Outcome", "Success")
    assert page.store.scenario == start
    page.act("segments:Outcome", "Amount")
    assert page.store.scenario == amounts


def test_new_arms_and_means_suit_the_amounts(open_page):
    page = open_page(BASE)
    page.act("switch:The same for every arm", False)
    page.act("Noise of arm 2", 9)
    page.act("slider:Arms", 3)
    assert [arm.noise for arm in page.store.scenario.problem.arms] == [4, 9, 9]
    assert page.store.scenario.means == (-3, 1.5, -4.5)
    page.act("Noise of arm 1", 0)
    assert page.says("hould be at least")
    page.act("switch:The same for every arm", True)
    assert [arm.noise for arm in page.store.scenario.problem.arms] == [4, 4, 4]


@pytest.mark.parametrize("tab", ["errors", "index", "play", "states"])
def test_tabs_that_count_successes_say_so_and_offer_the_switch(open_page, tab):
    page = open_page(BASE.replace(tab=tab))
    assert page.says("needs successes and failures, and this design has amounts")
    page.act("remedy")
    assert not page.store.scenario.problem.is_gaussian and not page.says("design has amounts")


def test_a_policy_that_counts_successes_says_why_it_has_no_curve(open_page):
    page = open_page(BASE.replace(policies=["optimal", "ucb1"]))
    assert page.says("Bayes-optimal plans over successes and failures")


def test_a_negative_reward_is_not_compared_in_per_cent(open_page):
    page = open_page(BASE.replace(means=None))
    page.view.runner.run()
    assert page.says("less than the best possible") and not page.says("% of the best possible")


def test_the_lab_takes_the_designers_arms(open_page):
    page = open_page(BASE.replace(tab="lab"))
    page.act("button:Take the designer's")
    assert [(arm.mean, arm.sd) for arm in page.store.scenario.lab.arms] == [(-3, 4), (1.5, 4)]


def test_advice_takes_typed_amounts_and_new_rewards(open_page):
    page = open_page(BASE.replace(tab="advice"))
    page.act("amount 0", -6.0)
    page.act("count 0", 3)
    page.act("new reward 0", "2")
    page.act("new reward 1", "a lot")
    assert page.says("hould be a number")
    expected = tb.advise(BASE.problem, counts=(4, 0), totals=(-16, 0))
    assert page.view.advice() == expected == result_of(page.view.export())
    assert column(page.view.export(), "mean") == [-4, 0]
    page.act("segments:Outcome", "Success")
    assert page.says("Outcomes of another kind")


def test_exports_name_the_noise_and_reproduce_the_numbers():
    shown = finished(BASE.replace(spread={"shown": True}))
    assert "Normal(-2, 3²)" in report(shown) and "Beta(" not in report(shown)
    assert result_of(shown)["regret"].values.ravel().tolist() == column(shown, "regret")
    swept = finished(with_axes(BASE.replace(tab="sweep"), ["noise=0.1:30:2", "prior_mean=-2:2:2"]))
    regrets = result_of(swept)["regret"]
    assert np.sort(regrets.values.ravel()).tolist() == sorted(column(swept, "regret"))
    assert (regrets.sel(noise=0.1) < regrets.sel(noise=30)).all()
