"""`trendbandits grade`."""

import csv
import io
from urllib.parse import quote

import openpyxl
import pytest
from openpyxl.worksheet.hyperlink import Hyperlink

import trendbandits as tb
from trendbandits.cli import main
from trendbandits.game.game import Game
from trendbandits.rooms.homework import grading
from trendbandits.rooms.homework.submissions import read_submissions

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


LINK = PLAYED.link()
SCORE = Game.deal(PROBLEM, 9).with_moves([0, 1, 0, 1]).score


@pytest.fixture
def table(tmp_path):
    """Saves a text, in which {0} stands for the link to a finished game."""

    def table(text):
        path = tmp_path / "in.csv"
        path.write_text(text.format(LINK), encoding="utf-8")
        return path

    return table


def scores(rows):
    return [float(row["score"]) if row["score"] else None for row in rows]


@pytest.mark.parametrize(
    "first",
    [
        "Ann,my link did not work",
        "Ann,",
        "Ann,no link",
        "Ann,Link (sent to you)",
        "Ann,e-mail",
        "Ann,https://example.org/my-game",
        "Student A,sorry",
        "First student,the URL is too long",
    ],
)
def test_a_first_student_without_a_link_is_no_heading(grade, table, first):
    rows = grade(table(first + "\nStudent B,{0}\n"))
    assert [row["Column 1"] for row in rows] == [first.split(",")[0], "Student B"]
    assert rows[0]["fault"]
    assert scores(rows) == [None, SCORE]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("my link did not work\n{0}\n", [None, SCORE]),
        ("Link\nmy link did not work\n{0}\n", [None, SCORE]),
        ("Pupil,Link\nAnn,my link did not work\nBob,{0}\n", [None, SCORE]),
        ("Name,Task 3\nAnn,link\nBob,{0}\n", [None, SCORE]),
        ("Ann,sorry\nBob,link?\nCy,{0}\n", [None, None, SCORE]),
        ("Course,https://example.org/7\nName,Link\nAnn,\nBob,{0}\n", [None, SCORE]),
        ("Timestamp,E-mail address,Where is it?\n9:01,a@b.org,{0}\n", [SCORE]),
        ("Name,Page,Link\nAnn,https://example.org/ann,{0}\n", [SCORE]),
        ("Name,Link\nAnn,{0}\nSmith, Bob,{0}\nCy,{0}\n", [SCORE] * 3),
        ("Name,Link,Late link\nAnn,{0},\nBob,,{0}\n", [SCORE] * 2),
        ("Ann Smith {0}\nBob {0}\nCy has no link\n", [SCORE, SCORE, None]),
    ],
)
def test_every_student_gets_one_row_and_the_headings_none(grade, table, text, expected):
    assert scores(grade(table(text))) == expected


def test_each_line_that_is_no_students_is_named(table, capsys, grade):
    def notes(text):
        with pytest.raises(SystemExit):
            main(["grade", str(table(text))])
        return capsys.readouterr().err

    said = notes("Week 3\nName,Link\nAnn,{0}\n")
    assert "line 1 is left out as a title: 'Week 3'" in said
    assert "line 2 is taken for the headings: 'Name, Link'" in said
    unknown = "Imię,Zadanie\nAnn,{0}\n"
    assert "taken for a student's: 'Imię, Zadanie'" in notes(unknown)
    assert [row["Imię"] for row in grade(table(unknown), "--column", "zadanie")] == ["Ann"]
    assert len(grade(table(unknown), "--column", 2)) == 2
    assert "no one column 'Link'" in grade(table(unknown), "--column", "Link")


def test_a_link_is_found_among_words_and_markup(grade):
    wrapped = [f"Here: {LINK} {'thanks'[:letters]}" for letters in range(1, 5)]
    wrapped += [f"[my game]({LINK}).", f'<a href="{LINK}">my game</a>', f"{LINK[:90]}\n{LINK[90:]}"]
    wrapped += [f"https://example.org/safe?url={quote(LINK, safe='')}&data=1"]
    rows = grade(*wrapped)
    assert [(row["fault"], float(row["score"])) for row in rows] == [("", SCORE)] * len(wrapped)
    [both] = grade(f"{SCENARIO.link()} or rather {LINK}")
    assert both["fault"] == "2 links were handed in, and the last is graded"
    assert float(both["score"]) == SCORE


def test_a_link_that_crashes_costs_no_other_row(grade, monkeypatch):
    def overflow(*_, **__):
        raise OverflowError("too large")

    monkeypatch.setattr(grading, "run", overflow)
    crashed, game = grade(SCENARIO.link(), LINK)
    assert crashed["fault"] == "could not be graded (OverflowError: too large)"
    assert float(game["score"]) == SCORE


def test_a_game_counts_on_whichever_tab_its_link_was_copied(grade):
    unfinished = PLAYED.replace(tab="errors", play={"moves": [1]})
    misfit = PLAYED.replace(tab="regret", play={"moves": [2]})
    links = [each.link() for each in (PLAYED, PLAYED.replace(tab="regret"), unfinished, misfit)]
    on_play, elsewhere, short, wrong = grade(*links)
    for name in ("fault", "kind", "seed", "game_means", "rounds", "score", "cost_as_known"):
        assert elsewhere[name] == on_play[name]
    assert float(elsewhere["score"]) == SCORE
    assert (short["fault"], short["rounds"]) == ("unfinished: 1 of 4 rounds", "1")
    assert "no arm 3" in wrong["fault"]
    for row in (elsewhere, short, wrong):
        assert float(row["regret_round-robin"]) == pytest.approx(2 * 0.3)


def test_whatever_changes_the_numbers_is_shown(grade):
    same = PLAYED.replace(true_trends=[tb.trends.Table([1, 1, 1, 1])] * 2)
    richer = PLAYED.replace(true_trends=[tb.trends.Constant(), tb.trends.Constant(9)])
    arms = [tb.Arm(tb.trends.Constant(0.5), prior=(9, 1)), tb.Arm()]
    other = PLAYED.replace(problem=tb.Problem(arms, 4, trend_scales="chance"))
    rows = grade(*[each.link() for each in (PLAYED, same, richer, other)])
    assert [row["true_trends"] for row in rows] == ["", "", "as assumed / Constant (level 9.0)", ""]
    shown = [(row["trend_settings"], row["priors"], row["trend_scales"]) for row in rows]
    assert shown[0] == ("level 1.0", "Beta(1, 1)", "payout")
    assert shown[3] == ("level 0.5 / level 1.0", "Beta(9, 1) / Beta(1, 1)", "chance")


def test_no_heading_is_repeated(grade, table, tmp_path):
    file = table("Name,score,Fault,Name,Answer,link\nAnn,99,none,Smith,{0},no\n")
    grade(file, "-o", tmp_path / "once.csv")
    [row] = csv.DictReader(io.StringIO((tmp_path / "once.csv").read_text()))
    assert (row["score (handed in)"], float(row["score"])) == ("99", SCORE)
    assert (row["Fault (handed in)"], row["link (handed in)"]) == ("none", "no")
    grade(tmp_path / "once.csv", "-o", tmp_path / "twice.csv")
    for name in ("once.csv", "twice.csv"):
        headings = (tmp_path / name).read_text().splitlines()[0].casefold().split(",")
        assert len(set(headings)) == len(headings)


def test_headings_that_differ_only_in_letter_case_are_told_apart(grade, table, tmp_path):
    other = tmp_path / "other.csv"
    other.write_text(f"NAME,Link\nBob,{LINK}\n")
    first, second = grade(table("Name,name,Link\nAnn,Smith,{0}\n"), other)
    assert len({heading.casefold() for heading in first}) == len(first)
    assert (first["Name"], first["name 2"], second["NAME 3"]) == ("Ann", "Smith", "Bob")


def test_a_claimed_score_never_passes_for_a_graded_one(grade, table):
    [row] = grade(table(f"Name,score,Link\nAnn,99,{SCENARIO.link()}\n"))
    assert "score" not in row and row["score (handed in)"] == "99"
    [played] = grade(LINK)
    assert set(played) - set(row) == set(grading.GAME_HEADINGS)


def test_links_behind_a_workbooks_words_and_on_its_other_worksheets(grade, tmp_path):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    page, fragment = LINK.split("#")
    pieces = f'_xlfn._LONGTEXT("{LINK[:200]}","{LINK[200:300]}")&"{LINK[300:]}"'
    for row in [
        ["Name", "Link"],
        ["Whole", "my game"],
        ["Split at the #", "my game"],
        ["Shortened", LINK[:60]],
        ["Typed over", LINK],
        ["Formula", f'=HYPERLINK("{LINK}","my game")'],
        ["Long formula", f'=HYPERLINK({pieces},"my game")'],
        ["Without", "my game"],
    ]:
        sheet.append(row)
    sheet["A2"].hyperlink = "mailto:whole@example.org"
    sheet["B2"].hyperlink = LINK
    sheet["B3"].hyperlink = Hyperlink(ref="B3", target=page, location=fragment)
    sheet["B4"].hyperlink = LINK
    sheet["B5"].hyperlink = SCENARIO.link()
    sheet["XFD100000"].font = openpyxl.styles.Font(bold=True)  # a stray cell
    workbook.create_sheet("Notes", 0).append(["Due on Friday"])
    late = workbook.create_sheet("Late")
    late.append(["Name", "Link"])
    late.append(["Zoë", LINK])
    workbook.save(tmp_path / "in.xlsx")
    rows = grade(tmp_path / "in.xlsx")
    assert scores(rows) == [SCORE] * 6 + [None, SCORE]
    assert (rows[0]["Name"], rows[0]["worksheet"]) == ("Whole", "Sheet")
    assert (rows[0]["link_text"], rows[0]["link"]) == ("my game", LINK)
    assert (rows[-1]["Name"], rows[-1]["worksheet"]) == ("Zoë", "Late")
    [left_out, *_] = read_submissions(tmp_path / "in.xlsx").notes
    assert "worksheet 'Notes' is left out: it holds no links" in left_out


def test_marks_as_a_workbook_keep_text_as_text(grade, table, tmp_path):
    large_seed = PLAYED.replace(play={"seed": 2**53 - 1, "moves": [0] * 4}).link()
    file = table(f"Name,ID,Link\n=cmd(),007,{{0}}\nZoë\x1b,#N/A,{large_seed}\n")
    assert grade(file, "-o", tmp_path / "marks.XLSX") == []
    headings, *rows = openpyxl.load_workbook(tmp_path / "marks.XLSX").active.rows
    first, second = [
        {heading.value: cell for heading, cell in zip(headings, row, strict=True)} for row in rows
    ]
    texts = [first["Name"], first["ID"], first["scenario"], second["ID"], second["seed"]]
    assert [cell.value for cell in texts] == ["=cmd()", "007", "=1+1", "#N/A", str(2**53 - 1)]
    assert {cell.data_type for cell in texts} == {"s"}
    assert (first["score"].value, first["link"].value) == (SCORE, LINK)
    assert second["Name"].value == grade(file)[1]["Name"] == "Zoë�"
    assert scores(grade(tmp_path / "marks.XLSX"))[0] == SCORE
    assert "name a .xlsx or a .csv file" in grade(file, "-o", tmp_path / "marks.xls")
    assert not (tmp_path / "marks.xls").exists()
