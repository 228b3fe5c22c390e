"""The exports of every tab."""

import csv
import re
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pytest

import drawn
import trendbandits as tb
from tabs import column, finished, report, result_of, settled, variables_of
from trendbandits.gaussian.strategies import estimates_of
from trendbandits.plots.contents import title_of
from trendbandits.scenario import files, results
from trendbandits.scenario.presets import DEFAULT
from trendbandits.scenario.presets.greedy_gain import GRIDS
from trendbandits.sweeps.axes import with_axes
from trendbandits_app.export import menu
from trendbandits_app.export.script import script
from trendbandits_app.forms.form import Form
from trendbandits_app.tabs import TABS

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
    shown = errors.export()
    q = errors.focus.block.q[errors.focus.successes]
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
        ({"tab": "index"}, ["retirement", "advantage", "gittins_index", "trend"]),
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
    variables = variables_of(shown)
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


ODD = "A\x00\x1b\x0c$_$"  # no SVG file can hold these control characters
OPTIONS_ON = BASE.replace(
    name=ODD,
    problem=tb.Problem([tb.Arm(tb.trends.Gear(2, 2), name=ODD), tb.Arm(), tb.Arm()], 6, "chance"),
    means=(0.4, 0.6, 0.5),
    true_trends=[tb.trends.Constant(0.5)] * 3,
    policies=("optimal", "sliding-window-ucb:window=3"),
    spread={"shown": True},
    pin=BASE,
    measured=[{"name": ODD, "pulls": [1, 2], "values": [1, 0.5]}],
    errors={"policy": "ucb1", "measure": "all-states", "pair": (2, 0), "pulls": (1, 1, 1)},
    lab={"rounds": 6, "runs": 20, "round": 2, "estimators": True, "focus": "round-robin"},
    play={"moves": [0, 1, 2] * 2, "cost": "hindsight", "means": "shuffled"},
    advice={"arms": [{"name": ODD, "successes": 1}, {"failures": 1}], "remaining": 3},
)
EVERY_VIEW = {
    **{tab: OPTIONS_ON.replace(tab=tab) for tab in TABS},
    "sweep": with_axes(
        OPTIONS_ON.replace(tab="sweep", sweep={"measure": "pick_bias"}),
        ["horizon=3:6:3", "alpha=1:2:2"],
    ),
    "the discounted index": OPTIONS_ON.replace(tab="index", index={"discounted": True}),
    "a class's choice": OPTIONS_ON.replace(
        tab="errors", errors=OPTIONS_ON.errors.replace(pulled=2)
    ),
    "a player in the lab": OPTIONS_ON.replace(
        tab="lab", lab=OPTIONS_ON.lab.replace(strategies=["greedy"], focus="greedy")
    ),
}


@pytest.mark.parametrize("view", EVERY_VIEW)
def test_every_export_of_every_tab_works_with_its_options_on(open_page, view):
    page = open_page(EVERY_VIEW[view])

    def saved(key):
        file = page.export(key)
        assert file, page.controls()["text:notice"]["value"]
        assert file["filename"].startswith("a-_")
        return b64decode(file["content"])

    assert len(list(csv.DictReader(saved("button:Numbers as CSV").decode().splitlines()))) > 1
    whole = saved("button:Report as HTML").decode()
    assert not {"\x00", "\x1b", "\x0c"} & set(whole)
    pictures = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', whole)
    assert len(pictures) == len(page.view.figures) > 0
    for picture in pictures:
        ElementTree.fromstring(b64decode(picture))
    first = next(iter(page.view.figures))
    assert saved(f"{first}.pdf").startswith(b"%PDF")
    if page.view.has_script:
        source = saved("button:Save as Python")
        assert page.export("button:Copy as Python")["copy"] == source.decode()
        variables = {}
        exec(source, variables)
        assert "result" in variables


def test_the_labs_estimates_are_exported_with_their_standard_deviations():
    view = settled(EVERY_VIEW["lab"])
    found = estimates_of(view.store.scenario.lab, "round-robin", BASE.seed)
    shown = view.export()
    assert column(shown, "value", series="Highest sample mean") == found.means["highest"].tolist()
    sds = column(shown, "value", series="Highest sample mean, standard deviation")
    assert sds == pytest.approx(found.sds["highest"])


def test_the_script_of_errors_gives_the_state_on_show():
    chosen = {"policy": "ucb1", "measure": "all-states", "pulls": (3, 2), "successes": (1, 2)}
    view = settled(BASE.replace(tab="errors", errors=chosen))
    shown = view.export()
    variables = variables_of(shown)
    assert (variables["pulls"], variables["successes"]) == ([3, 2], [1, 2])
    for name in "overview", "block":
        on_show = shown.charts[f"errors_{name}"]
        np.testing.assert_array_equal(drawn.cells(variables[name]), drawn.cells(on_show))
    q = view.focus.block.q[1, 2]
    assert variables["state"].cost == pytest.approx(q.max() - q)


@pytest.mark.parametrize("broken", ["export", "csv"])
def test_a_failed_export_says_so(open_page, monkeypatch, broken):
    def fail(*_):
        raise TypeError("no good")

    page = open_page(BASE)
    if broken == "export":
        monkeypatch.setattr(page.view, "export", fail)
    else:
        monkeypatch.setattr(results, "curves_csv", fail)
    assert page.export("button:Numbers as CSV") is None
    assert page.says("Nothing was exported, because of a fault (TypeError: no good).")


def test_a_figure_with_letters_that_no_font_has_comes_with_a_warning(open_page):
    page = open_page(BASE.replace(problem=tb.Problem([tb.Arm(name="\U00016fe1"), tb.Arm()], 9)))
    assert page.export("pulls.svg") and not page.says("No installed font")
    assert page.export("pulls.png") and page.says("No installed font has the letters \U00016fe1")
