import numpy as np
import pytest

import drawn
import trendbandits as tb
from tabs import report, settled
from trendbandits.plots.contents import title_of
from trendbandits.sweeps import run as sweeping
from trendbandits.sweeps.axes import with_axes
from trendbandits.sweeps.grid import Grid

BASE = tb.Scenario(
    problem=tb.Problem([tb.Arm(tb.trends.Gear(3, 3))] * 2, 9),
    means=(0.4, 0.6),
    policies=("optimal", "greedy"),
    tab="sweep",
)


def test_a_sweep_shows_its_points_early_says_where_it_stopped_and_goes_on(open_page, monkeypatch):
    computed = []
    run_point = sweeping.run_point

    def points():
        return np.isfinite(drawn.lines(page.view.plots["sweep"].chart)["Greedy"]["y"]).sum()

    def cancel_at_the_third(grid, number, cancel):
        if number == 2 and "cancelled" not in computed:
            computed.append("cancelled")
            page.view.show_status()  # as a report of progress does
            assert points() == 2
            with pytest.raises(ValueError, match="not there yet"):
                page.view.export()
            page.view.hide()
            assert page.view.runner.running
            page.view.runner.cancel()
            assert cancel.is_set()
            raise tb.Cancelled
        computed.append(number)
        return run_point(grid, number, cancel)

    monkeypatch.setattr(sweeping, "run_point", cancel_at_the_third)
    page = open_page(BASE.replace(tab="states"))
    with page.pool.paused():
        page.store.open(with_axes(BASE, ["horizon=1:4:4"]))
        page.pool.run_next()  # the estimate
    assert page.says("Stopped after 2 of 4 points. The rest takes about")
    shown = page.view.export()
    assert "Unfinished: 2 of 4 points" in report(shown)
    assert shown.csv().count("not run") == 4
    assert "no result" in title_of(shown.charts["sweep"])
    page.act("button:Run")
    assert points() == 4
    assert computed == [0, 1, "cancelled", 2, 3]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"problem": tb.Problem([tb.Arm()] * 2, 3)}, "a setting of another trend"),
        ({"means": None}, "a mean"),
    ],
)
def test_a_sweep_that_no_longer_fits_says_so_in_the_pages_words(changes, words):
    scenario = with_axes(BASE, ["on=1:4:2", "mean@1=0.1:0.9:2"])
    (problem,) = settled(scenario.replace(**changes)).problems()
    assert f"axis varies {words}" in problem


def test_a_sweep_is_estimated_by_a_job_and_not_by_the_page(open_page, monkeypatch):
    estimated = []
    monkeypatch.setattr(Grid, "seconds", lambda grid: estimated.append(grid) or 0.1)
    page = open_page(BASE.replace(tab="states"))
    with page.pool.paused():
        page.store.open(with_axes(BASE, ["horizon=1:2:2"]))
        assert not estimated
        page.pool.run_next()
        assert len(estimated) == 1


def test_another_measure_is_shown_without_computing_the_sweep_again(open_page):
    page = open_page(with_axes(BASE, ["on=1:2:2", "off=1:2:2"]))
    computed = len(page.pool.computed)
    page.act("select:Show", "Winner")
    assert len(page.pool.computed) == computed
    assert "least regret" in title_of(page.view.plots["sweep"].chart)


def test_a_point_of_a_sweep_over_a_setting_opens_with_that_setting(open_page):
    page = open_page(with_axes(BASE.replace(policies=["ucb1", "greedy"]), ["c=1:3:3"]))
    page.view.plots["sweep"].click(2.9, 0)
    assert page.store.scenario.policies == ("ucb1:c=3", "greedy")


@pytest.mark.parametrize(("x", "on"), [(1.4, 1), (2.9, 2), (3.1, 4)])
def test_a_click_finds_its_cell_among_uneven_ones(open_page, x, on):
    page = open_page(with_axes(BASE, ["on=1:4:3", "off=1:2:2"]))
    page.view.plots["sweep"].click(x, 1.6)
    assert page.store.scenario.problem.arms[0].trend == tb.trends.Gear(on, 2)
