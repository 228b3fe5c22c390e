"""`trendbandits grade`."""

import csv
import io

import pytest

import trendbandits as tb
from trendbandits.cli import main
from trendbandits.game.game import Game

PROBLEM = tb.Problem([tb.Arm()] * 2, 4)
SCENARIO = tb.Scenario(
    name="=1+1", problem=PROBLEM, means=(0.7, 0.4), policies=["optimal", "round-robin"]
)
PLAYED = SCENARIO.replace(tab="play", play={"seed": 9, "moves": [0, 1, 0, 1]})


@pytest.fixture
def grade(capsys):
    def grade(*arguments):
        with pytest.raises(SystemExit) as end:
            main(["grade", *map(str, arguments)])
        out, err = capsys.readouterr()
        return err if end.value.code else list(csv.DictReader(io.StringIO(out)))

    return grade


def test_each_link_gets_its_results_or_a_reason(grade):
    large = SCENARIO.replace(
        problem=tb.Problem([tb.Arm()] * 9, 400), means=None, policies=["optimal", "greedy"], runs=5
    )
    unfinished, misfit = (PLAYED.replace(play={"moves": moves}) for moves in ([1], [2]))
    links = [each.link() for each in (SCENARIO, PLAYED, unfinished, misfit, large)]
    cut, scenario, game, short, wrong, partly = grade(links[0][:-20], *links)
    assert "cut short" in cut["fault"]
    assert (scenario["fault"], scenario["least_regret"]) == ("", "optimal")
    assert (scenario["scenario"], scenario["link"]) == ("'=1+1", links[0])
    assert float(scenario["regret_round-robin"]) == pytest.approx(2 * 0.3)
    played = Game.deal(PROBLEM, 9).with_moves([0, 1, 0, 1])
    assert (game["fault"], float(game["score"])) == ("", played.score)
    gap = abs(played.means[0] - played.means[1])
    assert float(game["cost_in_hindsight"]) == pytest.approx(2 * gap)
    assert float(game["cost_as_known"]) >= 0
    assert (short["fault"], short["cost_as_known"]) == ("unfinished: 1 of 4 rounds", "0.0")
    assert "no arm 3" in wrong["fault"]
    assert partly["fault"].startswith("optimal: ")
    assert float(partly["regret_se_greedy"]) > 0


def test_a_slow_link_is_given_up(grade):
    slow = SCENARIO.replace(problem=tb.Problem([tb.Arm()] * 2, 900), policies=["optimal"])
    [row] = grade(slow.link(), "--max-seconds", 0.01)
    assert row["fault"] == "stopped after 0.01 s"


@pytest.mark.parametrize(
    "text",
    [
        "Name,Link\nAnn,\nBob,{0}\nZoë,see my e-mail\n",
        "\ufeffWeek 3 links\n\nName;Answer\r\nAnn;\r\n;\r\nBob; {0} \r\nZoë;see my e-mail\r\n",
        "URL\tName\n\tAnn\n{0}\tBob\nsee my e-mail\tZoë",
    ],
)
def test_a_table_keeps_its_other_columns(grade, tmp_path, text):
    (tmp_path / "in.csv").write_bytes(text.format(PLAYED.link()).encode())
    rows = grade(tmp_path / "in.csv")
    assert [(row["Name"], row["kind"]) for row in rows] == [
        ("Ann", ""),
        ("Bob", "game"),
        ("Zoë", ""),
    ]
    assert [row["fault"][:14] for row in rows] == ["no link was ha", "", "link: holds no"]


def test_a_list_of_links_and_a_choice_of_column(grade, tmp_path):
    file, out = tmp_path / "in.txt", tmp_path / "out.csv"
    file.write_text(f"{PLAYED.link()}\n\n{SCENARIO.link()}\n")
    assert grade(file, "-o", out) == []
    assert [row["kind"] for row in csv.DictReader(io.StringIO(out.read_text()))] == [
        "game",
        "scenario",
    ]
    assert "cannot write" in grade(file, "-o", file)
    file.write_text(f"First,Second\n{PLAYED.link()},{SCENARIO.link()}\n")
    assert "--column" in grade(file)
    assert grade(file, "--column", "second")[0]["kind"] == "scenario"
    file.write_text("Name\nAnn\n")
    assert "holds no links" in grade(file)
