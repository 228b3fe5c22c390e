"""The designer and the tabs with a problem in batches."""

from dataclasses import replace

import pytest

import trendbandits as tb
from tabs import column, finished, report, result_of, said, settled
from trendbandits.advice import prospects
from trendbandits.model.trend import FAMILIES
from trendbandits.scenario.advice import AdviceView, History
from trendbandits_app import notebook
from trendbandits_app.tabs import TABS

SMALL = tb.Scenario(
    problem=tb.Problem([tb.Arm(), tb.Arm()], 40), means=(0.3, 0.6), policies=["thompson"], runs=10
)
LONG = SMALL.replace(
    problem=tb.Problem([tb.Arm(tb.trends.Boredom(1, 0.3, 1e7))] * 2, 10**8, batch=10**7, delay=1)
)


@pytest.fixture(autouse=True)
def few_runs(monkeypatch):
    monkeypatch.setattr(prospects, "_SECONDS_OF_RUNS", 0.1)


def test_the_designer_sets_batches_and_the_regret_tab_draws_their_shares(open_page):
    page = open_page(SMALL)
    assert "number:Floor, %" not in page.controls() and "shares" not in page.view.figures
    page.act("number:Batch size", 10)
    page.act("number:Delay", 1)
    page.act("number:Floor, %", 40)
    assert page.store.scenario.problem == replace(SMALL.problem, batch=10, delay=1, floor=0.4)
    assert page.says("4 batches of 10 pulls, each seen 1 batch late, with at least 40%")
    assert "shares" in page.view.figures
    page.act("select:Pulls of", "Every policy, in all")
    assert "pulls" in page.view.figures and "shares" not in page.view.figures

    page.act("slider:Arms", 4)
    assert page.store.scenario.problem.floor == 0.25
    page.act("number:Batch size", 1)
    assert page.store.scenario.problem.floor == 0


@pytest.mark.parametrize("tab", ["errors", "play", "states"])
def test_tabs_that_go_one_pull_at_a_time_say_so_and_offer_it(open_page, tab):
    page = open_page(SMALL.replace(problem=replace(SMALL.problem, batch=10), tab=tab))
    assert page.says("one pull at a time, and this design has batches of 10.")
    with pytest.raises(ValueError, match="one pull at a time"):
        page.view.export()
    page.act("remedy")
    assert page.store.scenario.problem == SMALL.problem
    assert page.view.obstacle is None and type(page.view).__name__ == TABS[tab].class_name
    page.act("number:Delay", 2)
    assert page.says("this design has a delay.") and not page.view.figures


def test_a_notebooks_tab_says_so_too(inline_pool):
    with pytest.raises(ValueError, match="one pull at a time"):
        notebook.tab("play", LONG)
    view = settled(SMALL.replace(tab="errors"))
    view.store.update(problem=LONG.problem)
    assert "one pull at a time" in said(view.status)


@pytest.mark.parametrize("tab", TABS)
def test_every_tab_opens_on_a_hundred_million_pulls(open_page, tab):
    page = open_page(LONG.replace(tab=tab))
    assert page.view.obstacle or not page.view.problems()


def test_every_family_can_be_chosen_or_is_refused_on_a_long_horizon(open_page):
    page = open_page(LONG.replace(tab="errors"))
    for family, kind in FAMILIES.items():
        page.act("select:Family", kind.title)
        chosen = page.store.scenario.problem.arms[0].trend.family == family
        assert chosen or page.says("table reaches 200,000 pulls")


def test_the_exports_repeat_the_numbers_in_batches():
    shown = finished(LONG.replace(problem=replace(LONG.problem, floor=0.1)))
    assert result_of(shown)["regret"].values[0].tolist() == column(shown, "regret")
    assert column(shown, "round")[-1] == 10**8
    assert "10 batches of 10,000,000 pulls" in report(shown)

    past = [History(successes=50, failures=950, pending=400), History(successes=60, failures=940)]
    view = settled(LONG.replace(tab="advice", advice=AdviceView(arms=past)))
    shown = view.export()
    assert result_of(shown) == view.advice()
    assert column(shown, "pulls") == list(view.advice().split)
    assert "Gain over an even split" in report(shown)
