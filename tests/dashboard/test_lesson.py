"""The lesson's file and its two ways out. tests/browser/test_offline_files.py opens it."""

import json
import re
from base64 import b64decode

import pytest

import trendbandits as tb
from trendbandits.cli import main
from trendbandits.runtime.control import Control
from trendbandits.sweeps.axes import with_axes
from trendbandits_app.views.sweep.lesson import page as lessons

GEAR = tb.Scenario(
    name="My gear",
    problem=tb.Problem([tb.Arm(tb.trends.Gear(3, 4))] * 2, 12),
    means=(0.7, 0.4),
    policies=["optimal", "ucb1"],
    tab="sweep",
)
BUTTON = "button:Lesson as HTML"


def data_of(text):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', text, re.S)[1])


def made(scenario, *axes):
    return data_of(lessons.lesson(lessons.grid_of(with_axes(scenario, axes)), Control()))


def test_each_slide_ranks_its_own_point_and_the_sliders_start_at_the_design():
    data = made(GEAR, "off=0:8:3", "c=1:3:3")
    assert [slider["start"] for slider in data["sliders"]] == [1, 1]
    swept = tb.sweep(GEAR, "off=0:8:3", "c=1:3:3")["regret"].sel(policy="ucb1").values.ravel()
    for slide, regret in zip(data["slides"], swept, strict=True):
        shown = re.search(r"UCB1</td><td>(.*?)</td>", slide["ranking"])[1]
        assert float(shown) == pytest.approx(regret, abs=0.005)
    assert len({str(slide["plots"]["regret"]["ends"]) for slide in data["slides"]}) == 1


def test_a_slide_says_what_is_simulated_and_what_is_out_of_reach():
    scenario = GEAR.replace(policies=["greedy", "fh-gittins"], method="simulate", runs=20)
    near, far = made(scenario, "horizon=10:1001:2")["slides"]
    assert "20 runs" in near["ranking"] and "out of reach" not in near["ranking"]
    assert "out of reach" in far["ranking"] and "reaches 1,000 rounds" in far["ranking"]
    with pytest.raises(ValueError, match="reaches 1,000 rounds"):
        made(GEAR.replace(policies=["fh-gittins"]), "horizon=1001:1002:2")


def test_a_lesson_in_batches_follows_the_batch():
    problem = tb.Problem([tb.Arm()] * 2, 600_000, batch=20_000)
    scenario = GEAR.replace(problem=problem, policies=["thompson"], runs=20)
    data = made(scenario, "batch=100000:200000:2")
    assert data["sliders"][0]["values"] == ["100,000", "200,000"]
    assert data["slides"][0]["ranking"] != data["slides"][1]["ranking"]


def test_the_menu_hands_it_over_once_and_it_can_be_cancelled(open_page):
    page = open_page(with_axes(GEAR, ["off=0:8:3"]))
    with page.pool.paused():
        assert page.export(BUTTON) is None
        assert page.says("Making the lesson")
        page.act("button:Cancel")
    assert not page.says("Making the lesson")
    assert not any("filename" in message for message in page.sent)

    file = page.export(BUTTON)
    assert file["filename"] == "my-gear-lesson.html"
    assert len(data_of(b64decode(file["content"]).decode())["slides"]) == 3
    assert page.export(BUTTON) == file
    page.store.update(tab="regret")
    assert BUTTON not in page.controls()
    assert sum("filename" in message for message in page.sent) == 2


def test_the_menu_says_why_there_is_none(open_page, monkeypatch):
    page = open_page(with_axes(GEAR, ["off=0:8:3"]))
    monkeypatch.setattr("trendbandits_app.views.sweep.lesson.points.MOST_POINTS", 2)
    assert page.export(BUTTON) is None
    assert page.says("holds up to 2 points, and this has 3")
    page.store.update(problem=tb.Problem([tb.Arm()] * 2, 5))
    assert page.export(BUTTON) is None
    assert page.says("needs the whole sweep")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--vary", "alpha=1:9:201"], "up to 200 points"),
        (["--vary", "horizon=100:200000:100"], "so many long curves"),
        (["--vary", "width=1:2"], "has no"),
        (["-o", "no/such/folder.html"], "cannot write"),
    ],
)
def test_the_command_refuses_before_any_work(arguments, words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lessons, "curves_at", None)
    with pytest.raises(SystemExit, match="1"):
        main(["report", GEAR.link(), *arguments])
    assert words in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
