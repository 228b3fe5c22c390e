"""Logs as people keep them, and how they join a scenario."""

import csv
import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import trendbandits as tb
from trendbandits.data import sheet
from trendbandits.data.layout import Unclear
from trendbandits.data.log import write_log
from trendbandits.data.writing import as_typed, write_rows
from trendbandits.scenario import files, results
from trendbandits.scenario.logs import Logged, with_log

GEAR, HUMP, FLAT = tb.trends.Gear(), tb.trends.Hump(), tb.trends.Constant()
DESIGN = tb.Scenario(problem=tb.Problem([tb.Arm(GEAR), tb.Arm(HUMP)], 9), means=(0.2, 0.4))


def read(text, **columns):
    return tb.read_log(text.encode() if isinstance(text, str) else text, **columns)


def counts(log):
    return dict(zip(log.names, zip(log.successes, log.failures, strict=True), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "arm,outcome\n2,1\n1,0\n2,0\n",
        "2,1\n1,0\n2,0\n",
        "My log\nB,yes\nA,no\nb,NO\n",
        "\ufeffWeek 3\n\nRound;OUTCOME;Arm;payout\r\n1;Success;Arm 2;0,5\r\n2;failure;arm 1;0\r\n"
        "3;FAILURE;2;0\r\n",
        "variant\tsuccess\nv10\tTRUE\nv9\tFALSE\nv10\tfalse\n",
        "arm,reward,outcome\n2.0,0,1.0\n1.0,0,0.0\n2.0,0,0.0\n",
        "B 1\nA 0\nB 0\n",
        "count,arm,outcome\n1,B,1\n2,A,0\n3,B,0\n",
        "arm,outcome,count\nB,1,1\nA,0,1\nB,0,2\n",
        "user_id,arm,outcome\n71,B,1\n15,A,0\n92,B,0\n",
        "Exported,2026\narm,outcome\nB,1\nA,NA\nA,0\n,\nB,0\nTotal,1\n",
    ],
)
def test_logs_as_people_keep_them(text):
    log = read(text)
    assert (log.arm.tolist(), log.successes, log.failures) == ([1, 0, 1], (0, 1), (1, 1))


@pytest.mark.parametrize(
    "text",
    [
        "arm,outcome,count\nA,1,30\nA,0,70\nB,1,5\nB,0,95\n",
        "arm,successes,failures\nA,30,70\nB,5,95\nTotal,35,165\n",
        "Variant;Visitors;Conversions\nA;100;30\nB;100;5\n",
        "arm,pulls,clicks\nA,1.000E+02,3.000E+01\nB,1e2,5\n",
    ],
)
def test_a_row_may_stand_for_many_pulls(text):
    assert counts(read(text)) == {"A": (30, 70), "B": (5, 95)}


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("player,build,came_back\n7,A,True\n8,B,False\n9,A,True\n", "arm=build outcome=came_back"),
        ("Shop\nbanner,bought\nA,1\nB,0\nA,1\n", "arm=banner outcome=bought"),
        ("arm,failed\nA,1\nB,0\nA,1\n", "arm=arm outcome=failed"),
        ("variant,clicked,converted\nA,1,0\nB,0,0\nA,1,1\n", "arm=variant outcome=clicked"),
        ("arm,outcome,people\nA,1,2\nB,0,1\n", "arm=arm outcome=outcome count=people"),
        ("arm,outcome,n\nA,1,2\nB,0,1\nA,1,0\n", "arm=arm outcome=outcome count=n"),
    ],
)
def test_doubtful_roles_are_asked_for_with_a_good_suggestion(text, answer):
    with pytest.raises(Unclear, match=r"Its columns are .* arm=, outcome=") as caught:
        read(text)
    assert caught.value.layout.suggested("{role}={name}") == answer
    log = read(text, **dict(pair.split("=") for pair in answer.split()))
    assert counts(log) == {"A": (2, 0), "B": (0, 1)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("arm,outcome\n", "headings but no pulls"),
        ("arm,outcome\nA,NA\n", "headings but no pulls"),
        ("arm,outcome\n\n1,0.5\n", "line 3: the outcome is '0.5'"),
        ("A,1\nB,0\nB,maybe\nA,1\nA,0\nB,1\n", "line 3: the outcome is 'maybe'"),
        ("arm,outcome\nA,1\nB,\n", "no failures, but rows without an outcome"),
        ("arm,outcome\nA,0\n,1\n", "line 3: nothing is given for the arm"),
        ("0,1\n1,0\n1,1\n", "the headings do not say"),
        ("arm,outcome,count\nA,1,2.5\nB,0,7\n", "line 2: '2.5' should be a whole number"),
        ("arm,successes,pulls\nA,3,2\n", "line 2: there are more successes than pulls"),
        ("arm,successes,failures\nA,1e9,0\nA,1,0\n", "more than 1,000,000,000"),
        pytest.param(
            "arm,outcome\n" + "".join(f"u{k},1\n" for k in range(60)), "line 52", id="ids"
        ),
    ],
)
def test_bad_logs_are_refused_with_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


def test_a_count_beside_other_columns_is_never_taken_or_dropped_in_silence():
    text = "user,ad,ok,count\n7,A,1,5\n8,A,1,9\n9,B,0,5\n"
    with pytest.raises(Unclear, match="'count' might say how many pulls"):
        read(text, arm="ad", outcome="ok")
    assert read(text, arm="ad", outcome="ok", count="").pulls == 3
    assert read(text, arm="ad", outcome="ok", count="count").pulls == 19


def test_a_missing_column_is_named_beside_those_that_exist():
    with pytest.raises(ValueError, match=r"no column 'layout'. Its columns are 'a' and 'b'"):
        read("a,b\nx,1\n", arm="layout", outcome="b")


def test_frames_workbooks_and_encodings_give_the_same_log():
    frame = pd.DataFrame({"layout": ["Größe", "B", "Größe", "B"], "ok": [1, 0, 0, np.nan]})
    frame.to_excel(workbook := io.BytesIO(), index=False)
    texts = [frame.to_csv().encode(encoding) for encoding in ("utf-8", "utf-16", "cp1252")]
    for source in (frame, frame.astype({"ok": "boolean"}), workbook.getvalue(), *texts):
        log = tb.read_log(source, arm="Layout", outcome="ok")
        assert counts(log) == {"B": (0, 1), "Größe": (1, 1)}
        assert log.summary() == "2 arms, 3 pulls (1 row without an outcome left out)"


def test_a_large_file_is_read_in_pieces_without_its_unused_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet, "_PIECE_CELLS", 9_000)
    rows = (f"{k:0200},{'BA'[k > 60_000]},{int(k % 5 == 0)}\n" for k in range(90_000))
    (path := tmp_path / "large.csv").write_text("note,arm,outcome\n" + "".join(rows) + "\n" * 9_000)
    tb.read_log(b"A,1\n")
    tracemalloc.start()
    log, (_, peak) = tb.read_log(path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert counts(log) == {"A": (5_999, 24_000), "B": (12_001, 48_000)}
    assert peak < path.stat().st_size / 2


def merged(*logs, into=DESIGN):
    for arms in logs:
        text = "arm,successes,failures\n" + "".join(f"{a},{len(a)},0\n" for a in arms.split())
        into = with_log(into, Logged.of(read(text))).scenario
    every = zip(into.problem.names, into.problem.arms, into.advice.arms, strict=True)
    return [(name, arm.trend, past.successes) for name, arm, past in every]


@pytest.mark.parametrize(
    ("logs", "arms"),
    [
        (["2"], [("Arm 1", GEAR, 0), ("Arm 2", HUMP, 1)]),
        (["0 1"], [("0", GEAR, 1), ("1", HUMP, 1)]),
        (["0 1", "1"], [("0", GEAR, 1), ("1", HUMP, 1)]),
        (["102 101"], [("101", GEAR, 3), ("102", HUMP, 3)]),
        (["A BB", "bb"], [("A", GEAR, 1), ("BB", HUMP, 2)]),
        (["B CC", "AAA B CC"], [("B", GEAR, 1), ("CC", HUMP, 2), ("AAA", FLAT, 3)]),
        (["A B C", "A B"], [("A", GEAR, 1), ("B", HUMP, 1)]),
        (["1 2 3", "1 2"], [("Arm 1", GEAR, 1), ("Arm 2", HUMP, 1)]),
        (["A B C", "1 2"], [("A", GEAR, 1), ("B", HUMP, 1)]),
        (["A B C", "B X"], [("B", HUMP, 1), ("X", FLAT, 1)]),
    ],
)
def test_counts_and_trends_stay_with_their_names(logs, arms):
    assert merged(*logs) == arms


def test_a_designed_arm_stays_though_the_log_lacks_it():
    three = tb.Scenario(problem=tb.Problem([tb.Arm(name=name) for name in "CBA"], 9))
    assert merged("A B", into=three) == [("C", FLAT, 0), ("B", FLAT, 1), ("A", FLAT, 1)]


@pytest.mark.parametrize("length", [45, 300])
def test_long_names_stay_apart(length):
    names = " ".join("x" * length + middle + "y" * length for middle in "ab")
    assert len({name for name, _, _ in merged(names, names)}) == len(merged(names, names)) == 2


def test_spellings_of_a_name_are_one_arm_and_rows_without_outcomes_make_none():
    log = read("arm,outcome\nCafé,1\nCAFE\u0301.,0\nПиву Паневу,1e+00\nghost,NA\n")
    assert counts(log) == {"Café": (1, 1), "Пиву Паневу": (1, 0)}


def test_a_written_log_reads_back():
    log = read(write_log([(3, True), (0, False)], [2.0, 0.0]))
    assert counts(log) == {"1": (0, 1), "4": (1, 0)}


def test_text_never_becomes_a_spreadsheet_formula():
    assert write_rows([["=1+1", " @x", "-a", -1.5, "a\nb"]]) == "'=1+1,' @x,'-a,-1.5,a b\n"
    scenario = tb.Scenario(name='x;=1+1; "@y\t=2', problem=tb.Problem([tb.Arm()], 1))
    text = results.to_csv(scenario, ["a"], [[1]])
    for separator in ",;\t":
        cells = [cell for row in csv.reader(text.splitlines(), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip(' "').startswith(("=", "@"))]
    (row,) = csv.DictReader(text.splitlines())
    assert as_typed(row["scenario"]) == scenario.name.replace("\t", " ")
    assert files.from_json(row["scenario_json"]) == scenario
