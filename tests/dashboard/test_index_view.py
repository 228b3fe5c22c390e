"""The index tab, as a visitor uses it."""

import numpy as np
import pytest

import drawn
import trendbandits as tb
from cases import flat
from tabs import column, report, result_of, said, settled
from trendbandits.plots.indices import GO_ON, INVEST, RETIRE
from trendbandits.scenario.presets.indices import TEXTBOOK, THROUGH_THE_GAP

GEAR = tb.Arm(tb.trends.Gear(2, 3))


def opened(problem, **choices):
    view = settled(tb.Scenario(problem=problem, tab="index", index=choices))
    assert not view.runner.errors
    return view


def test_the_map_is_exact_and_needs_no_solution():
    view = opened(tb.Problem([tb.Arm()] * 19 + [GEAR], 12), arm=30, remaining=7)
    for (lost, won), index in np.ndenumerate(drawn.cells(view.charts()["gittins_index"])):
        exact = tb.gittins_index(GEAR, won, lost, 7)
        assert index == pytest.approx(exact if won + lost < 12 else np.nan, nan_ok=True)


@pytest.mark.parametrize("discounted", [False, True])
def test_the_arm_is_kept_just_where_its_index_beats_the_safe_arm(discounted):
    view = opened(tb.Problem([GEAR] * 2, 12), safe_payout=0.35, discounted=discounted)
    choices = drawn.cells(view.charts()["retirement"])
    for (won, pulls), choice in np.ndenumerate(choices):
        if won > pulls:
            assert np.isnan(choice)
            continue
        future = {"discount": 0.9} if discounted else {"remaining": 12 - pulls}
        is_kept = tb.gittins_index(GEAR, won, pulls - won, **future) > 0.35
        assert (choice != RETIRE) == is_kept
    assert choices[2, 2:6].tolist() == [INVEST, INVEST, INVEST, GO_ON]  # through the gap


def test_a_drag_of_the_safe_arm_turns_the_verdict_at_the_index(open_page):
    page = open_page(TEXTBOOK)
    assert page.says("has the index 0.7029.") and page.says("go on.")
    page.hold("slider:Safe arm pays", 0.71)
    assert drawn.cells(page.view.charts()["retirement"])[0, 0] == RETIRE
    page.act("slider:Safe arm pays", 0.71)
    assert page.says("retire.")
    page.store.undo()
    assert page.store.scenario == TEXTBOOK and page.says("go on.")


def test_the_tab_follows_the_designer_and_the_switch(open_page):
    page = open_page(THROUGH_THE_GAP)
    page.act("slider:Length of the gap", 20)
    arm = tb.Arm(tb.trends.Gear(10, 20))
    assert page.says(f"index {tb.gittins_index(arm, 8, 2, remaining=40):.4g}.")
    assert page.says("retire.")
    page.act("segments:Kind of index", "Discounted")
    page.act("slider:Discount", 0.95)
    assert page.says(f"index {tb.gittins_index(arm, 8, 2, discount=0.95):.4g}.")
    page.act("slider:Discount", 1.2)
    assert page.store.scenario.index.discount == 0.95
    page.act("slider:Horizon", 4)
    assert page.says("With 3 successes in 3")


def test_a_click_goes_to_a_state_and_keeps_the_end_of_the_game():
    view = opened(tb.Problem([GEAR] * 2, 12), remaining=10)
    view.plots["retirement"].click(4, 3)
    chosen = view.store.scenario.index
    assert (chosen.successes, chosen.failures, chosen.remaining) == (3, 1, 6)
    view.plots["gittins_index"].click(1, 5)
    assert f"index {tb.gittins_index(GEAR, 1, 5, 6):.4g}." in said(view.headline)


@pytest.mark.parametrize("scales", ["payout", "chance"])
@pytest.mark.parametrize("choices", [{"remaining": 3}, {"discounted": True, "discount": 0.7}])
def test_the_table_the_file_and_the_script_agree(scales, choices):
    shown = opened(tb.Problem([GEAR] * 2, 8, scales), **choices).export()
    states = zip(column(shown, "successes"), column(shown, "failures"), strict=True)
    in_the_file = dict(zip(states, column(shown, "index"), strict=True))
    by_the_script = result_of(shown)
    assert ((3, 0) in in_the_file) == (scales == "payout")  # no pull succeeds in the gap
    for state, index in by_the_script.items():
        assert in_the_file[state] == pytest.approx(index, abs=1e-6)
    assert f"<td>1 won</td><td>{by_the_script[1, 0]:.3f}</td>" in report(shown)


@pytest.mark.parametrize(
    "problem",
    [
        flat(1, 1),
        tb.Problem([tb.Arm(tb.trends.Constant(0))], 5),
        tb.Problem([tb.Arm(tb.trends.Constant(1e9), prior=(40, 1960))], 5),
    ],
)
@pytest.mark.parametrize("discounted", [False, True])
def test_odd_arms_get_all_the_pictures(problem, discounted):
    view = opened(problem, discounted=discounted)
    assert len(view.on_show()) == 3
    assert "nan" not in said(view.table) + said(view.headline)


def test_a_long_horizon_is_cut_and_the_page_says_so():
    mails = tb.Problem([GEAR] * 2, 600_000, "chance", batch=20_000)
    view = opened(mails, remaining=3, successes=4)
    assert "covers the first 1,000 rounds" in said(view.notes)
    assert "batches play no part" in said(view.notes)
    assert "With 2 successes in 4" in said(view.headline)  # none is possible in the gap


def test_a_slow_map_waits_for_run_while_the_rest_is_shown_and_exported(open_page):
    patient = {"discounted": True, "discount": 0.99}
    page = open_page(tb.Scenario(problem=flat(2, 1000), tab="index", index=patient))
    assert page.says("The map of all indices takes about") and page.says("index 0.8699.")
    assert list(page.view.figures) == ["retirement", "advantage", "trend"]
    assert len(column(page.view.export(), "index")) == 36
