"""What the page does while a point or a slider is held."""

import numpy as np
import pytest

import drawn
import trendbandits as tb
from trendbandits import plots
from trendbandits_app.frame.address import Address
from trendbandits_app.jobs.pool import Job

SMALL = tb.Scenario(
    problem=tb.Problem([tb.Arm(tb.trends.Gear(3, 3))] * 2, 12),
    means=(0.7, 0.4),
    policies=["optimal", "ucb1"],
    lab={"rounds": 8, "runs": 20},
)
GAP = "slider:Length of the gap"


def with_gap(length):
    return SMALL.replace(problem=tb.Problem([tb.Arm(tb.trends.Gear(3, length))] * 2, 12))


def shows(page, scenario):
    curves = [curve["y"] for curve in drawn.lines(page.view.plots["regret"].chart).values()]
    return np.array_equal(curves, tb.run(scenario)["regret"])


def test_the_curves_and_the_ranking_follow_a_held_slider_and_the_drag_is_one_step(open_page):
    page = open_page(SMALL)
    Address(page.store, page.dashboard.header, on_leave=print)
    for length in 4, 5, 6:
        ranking = page.controls()["table:Ranking"]
        page.hold(GAP, length)
        assert shows(page, with_gap(length))
        assert page.controls()["table:Ranking"] != ranking
    assert [answer["drawn"] for answer in page.sent] == [True] * 3  # and no word to the address bar
    assert not page.store.can_undo

    computed = len(page.pool.computed)
    page.act(GAP, 6)
    assert len(page.pool.computed) == computed
    assert [message["step"] for message in page.sent[3:]] == [1]
    page.store.undo()
    assert page.store.scenario == SMALL and shows(page, SMALL)


@pytest.mark.parametrize("last", [3, -1], ids=["where it began", "refused"])
def test_a_drag_that_changes_nothing_leaves_no_step_and_no_trace(open_page, last):
    page = open_page(SMALL)
    page.hold(GAP, 6)
    page.hold(GAP, -2)
    assert shows(page, with_gap(6)) and "error" not in page.controls()[GAP]
    page.act(GAP, last)
    assert shows(page, SMALL)
    assert not page.store.dragging and not page.store.can_undo
    assert ("error" in page.controls()[GAP]) == (last < 0)


def test_nothing_fades_or_blanks_and_a_position_is_answered_only_once_it_is_drawn(open_page):
    page = open_page(SMALL)

    def page_as_it_is():
        return page.controls(), [plot.panel.faded for plot in page.view.on_show()]

    before = page_as_it_is()
    with page.pool.paused():
        page.hold(GAP, 5)
        page.pool.run_next()
        page.pool.tick()
        assert page_as_it_is() == before and shows(page, SMALL)
        assert page.answers() == []
    assert shows(page, with_gap(5)) and len(page.answers()) == 1

    with page.pool.paused():
        page.act(GAP, 7)
        assert not page.view.plots["regret"].panel.faded
        page.pool.tick()  # the release has waited too long to pass for the same picture
        assert page.view.plots["regret"].panel.faded
    assert shows(page, with_gap(7)) and not page.view.plots["regret"].panel.faded


def test_the_axes_hold_still_until_the_release_or_until_the_curves_have_left(open_page):
    page = open_page(SMALL)
    plot = page.view.plots["regret"]
    ends = plot.ends
    page.hold("slider:Payout", 0.5)
    page.hold("slider:Payout", 1.1)
    assert plot.ends == ends
    page.hold("slider:Payout", 2)
    widened = plot.ends
    assert widened.x == ends.x and widened.y[1] > drawn.span(plot.chart, "y")[1]
    page.hold("slider:Payout", 0.5)
    assert plot.ends == widened
    page.act("slider:Payout", 0.5)
    assert plot.ends.y == drawn.span(plot.chart, "y")
    trend = page.designer.canvas.plot
    assert trend.ends.y == drawn.span(trend.chart, "y")


def test_slow_work_waits_for_the_release_while_the_trend_follows(open_page):
    page = open_page(SMALL)
    with page.pool.paused():
        page.hold("slider:Horizon", 400)
        assert not page.view.runner.running and len(page.answers()) == 1
        assert shows(page, SMALL) and not page.view.plots["regret"].panel.faded
        assert drawn.lines(page.designer.canvas.plot.chart)["Every arm"]["x"][-1] == 400
        page.act("slider:Horizon", 400)
        assert page.view.runner.running and page.view.plots["regret"].panel.faded
        page.store.undo()


def test_a_busy_server_drops_a_position_and_asks_for_a_pause(open_page):
    page = open_page(SMALL)
    with page.pool.paused():
        page.pool.join(Job("another visitor's", lambda **_: 1, seconds=0.8), print)
        page.hold(GAP, 5)
        assert page.answers() == [{"held": GAP, "drawn": False, "pause_seconds": 0.8}]
        assert page.store.scenario == SMALL
    page.hold(GAP, 6)
    assert page.answers()[-1] == {"held": GAP, "drawn": True, "pause_seconds": 0}


def test_a_point_that_passes_over_its_neighbour_does_not_take_it_along(open_page):
    drawn_trend = tb.trends.Drawn([(1, 1), (4, 0), (8, 1)])
    page = open_page(SMALL.replace(problem=tb.Problem([tb.Arm(drawn_trend)] * 2, 12)))
    canvas = page.designer.canvas
    canvas.edit(((1, 1), (8, 0.5)), held=True)
    assert page.store.scenario.problem.arms[0].trend.points == ((1, 1), (8, 0.5))
    assert shows(page, page.store.scenario)
    canvas.edit(((1, 1), (8, 1), (10, 0.5)))
    assert canvas.points == ((1, 1), (8, 1), (10, 0.5))
    assert page.store.position == 1


def test_each_position_is_an_edit_of_the_scenario_from_before_the_drag(open_page):
    page = open_page(SMALL.replace(tab="lab", lab=SMALL.lab.replace(round=7)))
    page.hold("slider:Horizon", 3)
    assert drawn.lines(page.view.plots["gain"].chart)["Round-robin"]["x"][-1] == 3
    page.act("slider:Horizon", 10)
    assert page.store.scenario.lab.round == 7


def test_the_error_maps_follow_and_a_game_waits_for_the_release(open_page):
    page = open_page(SMALL.replace(tab="errors"))
    page.hold(GAP, 5)
    expected = plots.error_map(with_gap(5).problem)
    np.testing.assert_array_equal(
        drawn.cells(page.view.plots["errors_overview"].chart), drawn.cells(expected)
    )
    assert page.says(f"loses {tb.gittins_errors(with_gap(5).problem)['value_lost']:.3g},")

    page.store.open(SMALL.replace(tab="play", play={"moves": [0, 1]}))
    board = page.view.board.state
    page.hold(GAP, 5)
    assert page.view.board.state == board and page.answers()[-1]["drawn"]
    page.act(GAP, 5)
    assert page.view.board.state != board
