"""Exports of every tab, and the sweep tab without a browser."""

import csv
import time
from dataclasses import replace
from importlib import import_module
from threading import Event, Semaphore
from xml.etree import ElementTree

import numpy as np
import pytest

import trendbandits as tb
from trendbandits.scenario import files
from trendbandits.sweeps import run as sweeping
from trendbandits.sweeps.axes import with_axes
from trendbandits_app.export import figures
from trendbandits_app.export.report import report
from trendbandits_app.export.script import script
from trendbandits_app.export.snapshot import snapshot
from trendbandits_app.plots.specs import Line, LineChart
from trendbandits_app.state import Store
from trendbandits_app.views.tabs import TABS

NAME = "=1+1 <b>$x$</b>'''\nraise SystemExit"
BASE = tb.Scenario(
    name=NAME,
    note=NAME,
    problem=tb.Problem([tb.Arm(tb.trends.Gear(3, 3)), tb.Arm(tb.trends.Formula("2/n"), (2, 1))], 9),
    means=(0.4, 0.6),
    true_trends=[tb.trends.Drawn([(1, 1), (5, 0.25)]), tb.trends.Table([1, 0.5])],
    policies=("optimal", "greedy"),
    method="simulate",
    runs=20,
    seed=7,
    lab={"rounds": 6, "runs": 20},
    play={"moves": [0, 1, 1] * 3},
    advice={"arms": [{"name": "=1+1 <b>$x$", "successes": 2}, {"failures": 1}]},
)


def opened(scenario, pinned=None):
    module, name = TABS[scenario.tab].view.split(":")
    view = getattr(import_module(f"trendbandits_app.views.{module}"), name)(Store(scenario))
    view.store.pinned = pinned
    view.show(scenario)
    view.runner.run()
    return view


def wait(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def finished(scenario, pinned=None):
    view = opened(scenario, pinned)
    wait(lambda: not view.runner.running)
    view.runner.stop()  # waits for a draw in progress
    return snapshot(view)


def result_of(shown):
    exec(script(shown.scenario), variables := {})
    return variables["result"]


def column(shown, name, **where):
    rows = csv.DictReader(shown.csv().splitlines())
    return [float(row[name]) for row in rows if where.items() <= row.items()]


@pytest.mark.parametrize("tab", TABS)
def test_every_tab_has_numbers_and_a_report_in_which_names_stay_text(tab):
    shown = finished(BASE.replace(tab=tab))
    rows = list(csv.DictReader(shown.csv().splitlines()))
    assert all(row["method"] and row["version"] and row["scenario"][:2] == "'=" for row in rows)
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert files.from_json(rows[0]["scenario_json"]).problem == BASE.problem
    page = report(shown)
    assert "<b>" not in page
    assert "://" not in page
    assert page.count("<img") >= len(shown.charts) > 0


def test_reports_hold_what_the_results_rest_on():
    assert "<th>True trend</th>" in report(finished(BASE))
    game = finished(BASE.replace(tab="play", play=BASE.play.replace(means="shuffled")))
    assert "<td>0.6</td>" in report(game)
    assert "<td>You</td>" in report(game)
    with pytest.raises(ValueError, match="Finish the game"):
        finished(BASE.replace(tab="play", play={"moves": [0], "hint": True}))
    three = tb.Problem([tb.Arm(tb.trends.Gear(2, 2))] * 3, 8)
    errors = finished(tb.Scenario(problem=three, tab="errors", errors={"pulls": (2, 2, 1)}))
    assert "round 6 · arm 3: " in errors.charts["errors_block"].title
    assert "In the ringed state arm 1 has won" in errors.finding


def test_the_script_reproduces_the_curves():
    shown = finished(BASE)
    assert result_of(shown)["regret"].values.ravel().tolist() == column(shown, "regret")


def test_a_pinned_comparison_is_exported_whole():
    pinned = tb.Scenario(name="Before", problem=tb.Problem([tb.Arm()] * 3, 5), policies=["ucb1"])
    shown = finished(BASE.replace(name="After"), pinned)
    exec(script(shown.scenario, shown.pinned), variables := {})
    for variable, name in ("result", "After"), ("pinned", "Pinned: Before"):
        regret = variables[variable]["regret"].values.ravel().tolist()
        assert regret == column(shown, "regret", scenario=name) != []
    rows = list(csv.DictReader(shown.csv().splitlines()))
    assert (rows[0]["pulls_arm_3"], rows[-1]["policy"]) == ("", "ucb1")
    assert files.from_json(rows[-5]["scenario_json"]).problem == pinned.problem
    assert "The pinned bandit, over 5 rounds" in report(shown)
    assert b">Pinned<" in figures.render(shown.charts["greedy_gain"], "svg")


@pytest.mark.parametrize("measure", ["regret", "loss", "winner"])
@pytest.mark.parametrize("axes", [["on=1:4:3"], ["on=1:4:3", "mean@2=0.1:0.7:2"]])
def test_the_script_reproduces_a_sweep(measure, axes):
    scenario = BASE.replace(tab="sweep", policies=["greedy"], sweep={"measure": measure})
    shown = finished(with_axes(scenario, axes))
    result = result_of(shown).sel(policy="greedy")
    assert result["regret"].values.ravel().tolist() == column(shown, "regret", policy="greedy")
    if measure != "winner":
        chart = shown.charts["sweep"]
        drawn = chart.lines[0].y if len(axes) == 1 else chart.values.T
        np.testing.assert_array_equal(drawn, result[measure])


def test_the_scripts_of_the_other_tabs_reproduce_their_numbers():
    shown = finished(BASE.replace(tab="advice"))
    assert result_of(shown).cost == pytest.approx(column(shown, "cost"))
    shown = finished(BASE.replace(tab="lab"))
    assert len(column(shown, "value", plot="gain", method="simulate")) == 7  # the one player
    assert not column(shown, "value", plot="sample-means", method="simulate")
    drawn = [line.y for line in shown.charts["gain"].lines]
    gains = result_of(shown)
    assert len(gains) == 3
    for curve in gains.values():
        assert any(len(y) == len(curve) and np.allclose(y, curve, atol=1e-9) for y in drawn)
    shown = finished(BASE.replace(tab="errors"))
    assert result_of(shown).equals(tb.gittins_errors(BASE.problem))
    shown = finished(BASE.replace(tab="errors", errors={"page": "index"}))
    np.testing.assert_array_equal(result_of(shown).T, shown.charts["gittins_index"].values)
    assert result_of(finished(BASE.replace(tab="states"))) == tb.estimate(BASE.problem)


@pytest.mark.parametrize("text", ["$x$", "<b>&", r"_$\frac{$ μ_g", "=1+1"])
def test_text_in_a_figure_stays_text(text):
    chart = LineChart(title=text, x_label=text, y_label="y", lines=(Line(text, [1, 2], [1, 9]),))
    drawn = ElementTree.fromstring(figures.render(replace(chart, log_y=True), "svg"))
    assert [node.text for node in drawn.findall(".//{*}text")].count(text) == 3


def test_a_sweep_shows_its_points_early_and_goes_on_after_cancel(monkeypatch):
    allowed, computed, run_point = Semaphore(2), [], sweeping.run_point
    stopped = Event()

    def held_back(grid, number, cancel):
        while not allowed.acquire(timeout=0.01):
            if cancel.is_set():
                stopped.set()
                raise tb.Cancelled
        time.sleep(0.3 * (number < 2))  # progress is passed on a few times a second
        computed.append(number)
        return run_point(grid, number, cancel)

    monkeypatch.setattr(sweeping, "run_point", held_back)
    view = opened(with_axes(BASE.replace(tab="sweep"), ["horizon=1:4:4"]))

    def drawn():
        return np.isfinite(view.charts()["sweep"].lines[0].y).sum()

    wait(lambda: drawn() == 2)
    with pytest.raises(ValueError, match="not there yet"):
        snapshot(view)
    view.runner.cancel()
    wait(stopped.is_set)
    allowed.release(2)
    view.runner.run()
    wait(lambda: drawn() == 4)
    assert computed == [0, 1, 2, 3]
