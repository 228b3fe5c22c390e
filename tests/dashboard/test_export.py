"""Exports of every tab, and the sweep tab without a browser."""

import csv
import time
from threading import Event, Semaphore, current_thread, main_thread

import numpy as np
import pytest

import drawn
import trendbandits as tb
from tabs import column, finished, opened, report, result_of, settled, wait
from trendbandits.plots.elements import title_of
from trendbandits.scenario import files
from trendbandits.scenario.presets import DEFAULT
from trendbandits.scenario.presets.greedy_gain import GRIDS
from trendbandits.sweeps import run as sweeping
from trendbandits.sweeps.axes import with_axes
from trendbandits.sweeps.grid import Grid
from trendbandits_app.export import menu
from trendbandits_app.export.script import script
from trendbandits_app.forms.form import Form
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
    assert "FH-Gittins in round 6, after 2 + 2 + 1 pulls" in title_of(errors.charts["errors_block"])


@pytest.mark.parametrize(("tab", "name"), [("lab", "μ_g lab"), ("errors", "Errors of FH-Gittins")])
def test_a_presets_name_and_note_stay_with_its_own_tab(tab, name):
    small = DEFAULT.replace(problem=BASE.problem, lab=BASE.lab)
    shown = finished(small.replace(tab=tab))
    assert (shown.scenario.name, shown.scenario.note) == (name, "")
    assert "Crossing" not in report(shown) + shown.csv() + script(shown)
    assert finished(small.replace(tab=tab, name="Mine")).scenario.name == "Mine"


def test_exports_hold_what_the_tab_shows():
    errors = settled(BASE.replace(tab="errors", errors={"policy": "ucb1", "pulls": (2, 1)}))
    shown, q = errors.export(), errors.focus.block.q[errors.focus.successes]
    assert all(f"<td>{value:#.4g}" in report(shown) for value in q)
    assert column(shown, "value", plot="state", series="Q") == q.tolist()
    assert title_of(shown.charts["errors_block"]) == "UCB1 in round 4, after 2 + 1 pulls"

    states = finished(BASE.replace(tab="states"))
    for counts in result_of(states).values():
        assert f"<td>{counts.sum():,.0f}</td>" in report(states)

    lab = GRIDS[1].lab.replace(rounds=6, runs=20, strategies=["best-only", "epsilon-greedy"])
    shown = finished(GRIDS[1].replace(lab=lab, seed=7))
    for words in ("ε = 0.1", "20 runs with seed 7", "Table 2, case 6", "<td>0.0001</td>"):
        assert words in report(shown)
    series = {row["series"] for row in csv.DictReader(shown.csv().splitlines())}
    assert series <= {"Best arm only", "ε-greedy", "Limit", "Best mean"}


@pytest.mark.parametrize(
    ("changes", "offered"),
    [
        ({"tab": "lab", "lab": BASE.lab.replace(focus="epsilon-greedy")}, ["gain", "chances"]),
        ({"tab": "errors", "errors": {"page": "index"}}, ["gittins_index", "trend"]),
        ({"tab": "errors", "errors": {"policy": "optimal"}}, []),
        ({"tab": "play", "play": {}}, []),
    ],
)
def test_the_menu_offers_only_the_plots_on_show(changes, offered):
    items = menu.export_menu(settled(BASE.replace(**changes)), Form(), print).children
    assert [item.label for item in items if item.kind == "row"] == [f"export {n}" for n in offered]


def test_the_script_reproduces_the_curves():
    shown = finished(BASE)
    assert result_of(shown)["regret"].values.ravel().tolist() == column(shown, "regret")


def test_a_pinned_comparison_is_exported_whole():
    pinned = tb.Scenario(name="Before", problem=tb.Problem([tb.Arm()] * 3, 5), policies=["ucb1"])
    shown = finished(BASE.replace(name="After"), pinned)
    exec(script(shown), variables := {})
    for variable, name in ("result", "After"), ("pinned", "Pinned: Before"):
        regret = variables[variable]["regret"].values.ravel().tolist()
        assert regret == column(shown, "regret", scenario=name) != []
    rows = list(csv.DictReader(shown.csv().splitlines()))
    assert (rows[0]["pulls_arm_3"], rows[-1]["policy"]) == ("", "ucb1")
    assert files.from_json(rows[-5]["scenario_json"]).problem == pinned.problem
    assert "The pinned bandit, with a horizon of 5" in report(shown)
    assert "Pinned" in drawn.printed(shown.charts["greedy_gain"])


@pytest.mark.parametrize("measure", ["regret", "loss", "winner"])
@pytest.mark.parametrize("axes", [["on=1:4:3"], ["on=1:4:3", "mean@2=0.1:0.7:2"]])
def test_the_script_reproduces_a_sweep(measure, axes):
    scenario = BASE.replace(tab="sweep", policies=["greedy"], sweep={"measure": measure})
    shown = finished(with_axes(scenario, axes))
    result = result_of(shown).sel(policy="greedy")
    assert result["regret"].values.ravel().tolist() == column(shown, "regret", policy="greedy")
    if measure != "winner":
        chart = shown.charts["sweep"]
        values = drawn.lines(chart)["Greedy"]["y"] if len(axes) == 1 else drawn.cells(chart).T
        np.testing.assert_array_equal(values, result[measure])


def test_the_scripts_of_the_other_tabs_reproduce_their_numbers():
    shown = finished(BASE.replace(tab="advice"))
    assert result_of(shown).cost == pytest.approx(column(shown, "cost"))
    shown = finished(BASE.replace(tab="lab"))
    assert len(column(shown, "value", plot="gain", method="simulate")) == 7  # the one player
    assert not column(shown, "value", plot="sample-means", method="simulate")
    curves = [path["y"] for path in drawn.lines(shown.charts["gain"]).values()]
    gains = result_of(shown)
    assert len(gains) == 3
    for curve in gains.values():
        assert any(len(y) == len(curve) and np.allclose(y, curve, atol=1e-9) for y in curves)
    shown = finished(BASE.replace(tab="errors"))
    assert result_of(shown).equals(tb.gittins_errors(BASE.problem))
    shown = finished(BASE.replace(tab="errors", errors={"page": "index"}))
    np.testing.assert_array_equal(result_of(shown).T, drawn.cells(shown.charts["gittins_index"]))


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

    def points():
        return np.isfinite(drawn.lines(view.plots["sweep"].chart)["Greedy"]["y"]).sum()

    wait(lambda: points() == 2)
    with pytest.raises(ValueError, match="not there yet"):
        view.export()
    view.hide()
    assert view.runner.running
    view.runner.cancel()
    wait(stopped.is_set)
    assert "Unfinished: 2 of 4 points" in report(view.export())
    assert view.export().csv().count("not run") == 4
    assert "no result" in title_of(view.export().charts["sweep"])
    allowed.release(2)
    view.runner.run()
    wait(lambda: points() == 4)
    assert computed == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"problem": tb.Problem([tb.Arm()] * 2, 3)}, "a setting of another trend"),
        ({"means": None}, "a mean"),
    ],
)
def test_a_sweep_that_no_longer_fits_says_so_in_the_pages_words(changes, words):
    scenario = with_axes(BASE.replace(tab="sweep"), ["on=1:4:2", "mean@1=0.1:0.9:2"])
    (problem,) = opened(scenario.replace(**changes)).problems()
    assert f"axis varies {words}" in problem


def test_the_ranking_says_why_the_optimal_policy_is_not_first():
    problem = tb.Problem([tb.Arm(prior=(1, 9)), tb.Arm(prior=(9, 1))], 6)
    misled = tb.Scenario(problem=problem, means=(0.9, 0.1), policies=["optimal", "ucb1"])
    assert "not for these fixed means" in settled(misled)._ranking.tree
    assert "not first" not in settled(misled.replace(means=None))._ranking.tree


def test_a_sweep_is_estimated_off_the_pages_thread(monkeypatch):
    threads = []
    monkeypatch.setattr(Grid, "seconds", lambda _: threads.append(current_thread()) or 0.1)
    settled(with_axes(BASE.replace(tab="sweep", seed=99), ["horizon=1:2:2"]))
    assert threads and main_thread() not in threads


def test_a_point_of_a_sweep_over_a_setting_opens_with_that_setting():
    view = settled(with_axes(BASE.replace(tab="sweep", policies=["ucb1", "greedy"]), ["c=1:3:3"]))
    view.plots["sweep"]._on_click(2.9, 0)
    assert view.store.scenario.policies == ("ucb1:c=3", "greedy")


@pytest.mark.parametrize(
    ("tab", "arms", "words"),
    [
        ("regret", 2, "FH-Gittins: the FH-Gittins table reaches"),
        ("errors", 2, "cannot be shown: the FH-Gittins table reaches"),
        ("states", 50, "There are more than 1e+280 states"),
    ],
)
def test_the_longest_horizon_is_refused_in_the_pages_words(tab, arms, words):
    problem = tb.Problem([tb.Arm()] * arms, 200_000)
    view = settled(tb.Scenario(problem=problem, policies=["fh-gittins"], tab=tab))
    assert words in view.problems()[0]
