"""Logs as tools export them: dated, in any order, in several parts, with totals among the rows."""

import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import trendbandits as tb
from trendbandits.data.layout import Question

SAMPLES = Path(__file__).parents[1] / "samples"
RED_AND_BLUE = {"blue": (12, 170), "red": (10, 220)}
HEAD = "variant,impressions,clicks\n"
ROWS = ["red,100,4\n", "red,120,6\n", "blue,90,7\n", "blue,80,5\n"]


def read(text, **settings):
    return tb.read_log(text.encode(), **settings)


def totals(log):
    """Successes and pulls by name."""
    every = zip(log.names, log.successes, log.failures, strict=True)
    return {name: (won, won + lost) for name, won, lost in every}


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.active = len(sheets) - 1
    book.save(file := io.BytesIO())
    return file.getvalue()


def dated(spelling, days=45, **columns):
    moments = pd.date_range("2024-12-10 09:05", periods=days, freq="25h")
    spell = spelling if callable(spelling) else lambda moment: moment.strftime(spelling)
    rows = {"date": map(spell, moments), "arm": "A", "pulls": 1000, "clicks": range(days, 0, -1)}
    return pd.DataFrame(rows | columns)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S+02:00",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y/%m/%d",
        "%Y%m%d",
        "%Y年%m月%d日",
        "%d.%m.%Y",
        "%d.%m.%y %H:%M",
        "%d/%m/%Y",
        "%d-%m-%Y %H:%M:%S",
        "%m/%d/%Y %I:%M %p",
        "%m/%d/%y",
        "%b %d, %Y",
        "%A, %d %B %Y",
        "%d-%b-%y",
        "%a, %d %b %Y %H:%M:%S GMT",
        lambda moment: f"{moment.month}/{moment.day}/{moment.year} {moment.hour}:05",
        lambda moment: int(moment.timestamp()),
        lambda moment: int(moment.timestamp() * 1000),
        lambda moment: f"Day {(moment - pd.Timestamp('2024-12-09')).days}",
    ],
)
def test_dates_in_any_usual_spelling_put_the_rows_in_order(spelling):
    shuffled = dated(spelling).sample(frac=1, random_state=1)
    log = read(shuffled.to_csv(index=False))
    assert log.won.tolist() == list(range(45, 0, -1))
    assert (log.time_name, log.notes) == ("date", ())


def test_a_frames_and_a_workbooks_own_dates_serve_too():
    shuffled = dated(lambda moment: moment).sample(frac=1, random_state=1)
    shuffled.to_excel(book := io.BytesIO(), index=False)
    for source in shuffled, shuffled.set_index("date"), book.getvalue():
        assert tb.read_log(source).won.tolist() == list(range(45, 0, -1))


def test_day_and_month_are_asked_for_only_where_they_change_the_order():
    def text(*dates):
        rows = (f"{date},A,100,{9 - k}\n" for k, date in enumerate(dates))
        return "date,arm,pulls,clicks\n" + "".join(rows)

    assert read(text("03/03/2025", "01/03/2025", "02/03/2025")).won.tolist() == [8, 7, 9]
    doubtful = text("01/02/2025", "02/01/2025", "03/03/2025")
    with pytest.raises(Question, match=r"day or the month first; give day_first=True"):
        read(doubtful)
    assert read(doubtful, day_first=True).won.tolist() == [8, 9, 7]
    assert read(doubtful, day_first=False).won.tolist() == [9, 8, 7]


def test_a_time_that_cannot_be_read_keeps_the_counts_and_never_gives_a_trend_backwards():
    rows = dated("%Y-%m-%d")
    rows.loc[7, "date"] = "soon"
    assert "cannot be read at line 9" in tb.fit_trend(tb.read_log(rows)).warnings[-1]
    backwards = tb.read_log(rows[::-1])
    assert backwards.pulls == 45_000
    with pytest.raises(ValueError, match="cannot be read at line 39"):
        tb.fit_trend(backwards)
    with pytest.raises(ValueError, match="line 9: the time cannot be read"):
        tb.read_log(rows, time="date")


@pytest.mark.parametrize("times", [(31, 7, 12), ("23:50", "00:10", "00:20"), ("Mon", "Tue", "Wed")])
def test_durations_and_clock_times_are_not_taken_for_the_order(times):
    log = tb.read_log(pd.DataFrame({"time": times, "arm": "A", "outcome": [1, 0, 0]}))
    assert (log.time_name, log.won.tolist()) == ("", [1, 0, 0])


def test_days_of_the_month_that_start_again_are_pointed_out():
    rows = dated(lambda moment: moment.day, days=28).rename(columns={"date": "day"})
    assert "start again" in tb.read_log(rows).notes[0]
    assert tb.read_log(rows, time="").won.tolist() == list(range(28, 0, -1))


def test_views_are_counted_for_each_user_and_arm_in_the_order_of_time():
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"visitor": random.integers(30, size=400), "timestamp": range(400)})
    rows = rows.assign(arm=random.choice(["A", "B"], 400), outcome=random.integers(2, size=400))
    pairs = list(zip(rows["visitor"], rows["arm"], strict=True))
    literal = [pairs[: k + 1].count(pair) for k, pair in enumerate(pairs)]
    for source in rows, rows[::-1], rows.sample(frac=1, random_state=0):
        assert read(source.to_csv(), user="visitor").exposure.tolist() == literal
    anonymous = read("id,arm,outcome\nx,A,1\n,A,0\n,A,0\nx,A,0\n", user="id")
    assert anonymous.exposure.tolist() == [1, 1, 1, 2] and "2 rows" in anonymous.notes[0]


def test_one_stray_zero_does_not_shift_the_other_views():
    text = "arm,view,pulls,clicks\nA,{},{},1\nA,1,900,80\nA,2,700,30\n"
    stray = read(text.format(0, 2), exposure="view")
    assert stray.exposure.tolist() == [1, 1, 2] and "1 row with 0" in stray.notes[0]
    assert read(text.format(0, 1000), exposure="view").exposure.tolist() == [1, 2, 3]


@pytest.mark.parametrize("form", ["dated", "shuffled", "undated", "newest first", "late start"])
def test_running_totals_are_asked_about(form):
    rows = pd.read_csv(SAMPLES / "running-totals.csv")
    rows = {
        "dated": rows,
        "shuffled": rows.sample(frac=1, random_state=0),
        "undated": rows.drop(columns="day"),
        "newest first": rows.drop(columns="day")[::-1],
        "late start": rows[-10:],
    }[form]
    with pytest.raises(Question, match=r"only ever rise.*cumulative=True"):
        tb.read_log(rows)
    log = tb.read_log(rows, cumulative=True)
    assert totals(log) == {"new": (2040, 20_000), "old": (2000, 20_000)}
    assert tb.read_log(rows, cumulative=False).pulls == rows["visitors"].sum()


def test_running_totals_may_be_corrected_but_not_start_again():
    rows = pd.read_csv(SAMPLES / "running-totals.csv")
    rows.loc[36, "conversions"] = 2010
    assert tb.read_log(rows, cumulative=True).successes == (2040, 2000)
    with pytest.raises(ValueError, match=r"line \d+: a later row has lower counts"):
        tb.read_log(SAMPLES / "noisy-days.csv", cumulative=True)
    with pytest.raises(ValueError, match="cumulative: running totals need"):
        read("arm,outcome\nA,1\nA,0\n", cumulative=True)


def test_the_samples_in_several_parts():
    assert totals(tb.read_log(SAMPLES / "joined-exports.csv")) == RED_AND_BLUE
    by_sheet = tb.read_log(SAMPLES / "sheet-per-arm.xlsx")
    assert totals(by_sheet) == {"blue": (12, 220), "red": (10, 220)}


@pytest.mark.parametrize(
    "files",
    [
        {"may.csv": HEAD + ROWS[0] + ROWS[2], "june.csv": HEAD + ROWS[1] + ROWS[3]},
        {"a.csv": HEAD + "".join(ROWS[:2]), "b.txt": "Clicks;Visitors;Arm\n7;90;blue\n5;80;Blue"},
        {"red.csv": "visitors,clicks\n100,4\n120,6", "blue.csv": "visitors,clicks\n90,7\n80,5"},
        {"log.csv": HEAD + "".join(ROWS), "log (1).csv": HEAD + "".join(ROWS)},
        {"sums.csv": HEAD + "red,220,10\nblue,170,12\n", "log.csv": HEAD + "".join(ROWS)},
        {"a.csv": f"May\n{HEAD}{ROWS[0]}{ROWS[2]}\nJune\n\ufeff{HEAD.upper()}{ROWS[1]}{ROWS[3]}"},
        {"a.csv": "red clicks,blue clicks,blue visitors,red visitors\n4,7,90,100\n6,5,80,120"},
        {"a.csv": "day,clicks_red,pulls_red,clicks_blue,pulls_blue\n1,4,100,7,90\n2,6,120,5,80"},
        {"a.csv": ",red,,blue,\nday,pulls,clicks,pulls,clicks\n1,100,4,90,7\n2,120,6,80,5\n"},
    ],
)
def test_files_and_columns_make_one_log(files, tmp_path):
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    assert totals(tb.read_log([tmp_path / name for name in files])) == RED_AND_BLUE


def test_a_column_of_outcomes_for_each_arm_may_end_early():
    assert totals(read("A,B\n1,0\n0,1\n1,\n")) == {"A": (2, 3), "B": (1, 2)}
    named = read("old,new\nyes,no\nno,no\n", outcome=["old", "new"])
    assert totals(named) == {"new": (0, 2), "old": (1, 2)}


def test_exports_that_overlap_count_their_shared_days_once():
    rows = dated("%Y-%m-%d")
    log = tb.read_log([rows[:30], rows[20:]])
    assert log.pulls == 45_000 and "overlap in 10 rows" in log.notes[0]


def test_a_fault_names_its_file():
    with pytest.raises(ValueError, match=r"^b\.csv, line 3: the outcome is 'x'"):
        tb.read_log({"a.csv": b"arm,outcome\nA,1\n", "b.csv": b"arm,outcome\nA,0\nB,x\n"})


def test_hidden_sheets_and_cover_sheets_are_passed_over():
    log = [["arm", "outcome"], ["A", 1], ["B", 0]]
    book = workbook(["old"], old=[*log, ["C", 1]], cover=[["About this"]], now=log)
    assert totals(tb.read_log(book)) == {"A": (1, 1), "B": (0, 1)}
    payouts = workbook(["old"], old=[[9], [9]], now=[[0.5], [1]])
    assert tb.read_payouts(payouts).iloc[:, 0].tolist() == [0.5, 1]


def test_a_formula_without_a_saved_value_is_named_if_it_matters():
    head = ["arm", "pulls", "clicks", "rate"]
    unused = workbook(log=[head, ["A", 10, 1, "=C2/B2"], ["Total", "=B2", "=C2"]])
    assert tb.read_log(unused).pulls == 10
    with pytest.raises(ValueError, match="line 3: a formula has no saved value"):
        tb.read_log(workbook(log=[head, ["A", 10, 1], ["B", 10, "=C2*2"]]))
    with pytest.raises(ValueError, match="line 2: a formula has no saved value"):
        tb.read_payouts(workbook(payouts=[["a", "b"], [0.1, "=A2"], [0.3, "=A3"]]))


@pytest.mark.parametrize("place", [0, 2, 4])
@pytest.mark.parametrize(
    "summary",
    [
        "Alle Varianten,390,22\n",
        ",390,22\n",
        "Schnitt,97.5,5.5\n",
        "Σ,390,22\nØ,97.5,5.5\n",
        "red gesamt,220,10\nblue gesamt,170,12\n",
        "red gesamt,220,10\nblue gesamt,170,12\nalles,390,22\n",
        "red,220,10\n",
    ],
)
def test_a_summary_is_left_out_whatever_it_is_called_and_wherever_it_stands(summary, place):
    log = read(HEAD + "".join([*ROWS[:place], summary, *ROWS[place:]]))
    assert totals(log) == RED_AND_BLUE
    assert log.notes and all("Left out" in note for note in log.notes)


@pytest.mark.parametrize(
    "summary",
    ["1,both,190,11\n2,both,200,11\n", "Total,red,220,10\n", "Mai,red,220,10\n", ",,390,22\n"],
)
def test_summaries_among_dated_rows(summary):
    rows = "".join(f"{day},{row}" for day, row in zip("1212", ROWS, strict=True))
    assert totals(read(f"day,{HEAD}{rows}{summary}")) == RED_AND_BLUE


@pytest.mark.parametrize(
    "rows",
    [
        "A,1000,30\nB,1000,40\nC,1000,50\n",
        "A,100,10\nB,200,20\nC,300,30\n",
        "A,100,10\nB,50,5\nC,50,5\n",
        "A,100,5\nB,100,5\n",
        "A,90,0\nB,40,0\nC,50,0\n",
    ],
)
def test_arms_that_add_up_by_design_stay(rows):
    assert len(read(HEAD + rows).names) == rows.count("\n")


def test_an_arm_that_adds_up_by_chance_can_be_kept():
    text = HEAD + "control,1000,51\nB,500,22\nC,500,29\n"
    assert "'control' at line 2: it is the sum" in read(text).notes[0]
    assert read(text, summaries=False).pulls == 2000


def test_a_sum_under_single_outcomes_is_left_out_but_another_number_is_refused():
    rows = "arm,outcome\nA,1\nB,1\nA,0\nB,1\n"
    assert read(rows + "Insgesamt,3\n").pulls == 4
    with pytest.raises(ValueError, match="line 6: the outcome is '4'"):
        read(rows + "Insgesamt,4\n")


@pytest.mark.parametrize(
    "text",
    [
        (SAMPLES / "total-column.csv").read_text(),
        "Woche,north,south,Alle\nw-a,30,41,71\nw-b,52,20,72\nw-c,36,33,69\nAlle,118,94,212\n",
        "pull,Ø,north,south\nΣ,106,118,94\n1,35.5,30,41\n2,36,52,20\n3,34.5,36,33\n",
        "pull,north,south\n1,30,41\n2,52,20\n3,36,33\nSchnitt,39.33,31.33\nSumma,118,94\n",
        "Tag,north,south\nMo,30,41\nDi,52,20\nMi,36,33\nInsgesamt,118,94\n",
        "pull,north,south\n1,30,41\npull,north,south\n2,52,20\n3,36,33\n",
    ],
)
def test_summaries_among_payouts(text):
    table = tb.read_payouts(text.encode())
    assert table.to_dict("list") == {"north": [30, 52, 36], "south": [41, 20, 33]}


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("a,b,c\n0.11,0.22,0.33\n0.17,0.34,0.51\n0.29,0.58,0.87\n", (3, 3)),
        ("up,down,flat\n0.13,0.87,0.5\n0.41,0.59,0.5\n0.78,0.22,0.5\n", (3, 3)),
        ("day,red\nMo,0.13\nDi,0.27\nMi,0.41\nDo,0.55\nFr,0.69\n", (5, 1)),
        ("day,red\nDay 1,1\nDay 2,2\nDay 3,4\nDay 4,7\n", (4, 1)),
        ("8\n4\n2\n1\n1\n", (5, 1)),
    ],
)
def test_payouts_that_add_up_by_design_stay(text, shape):
    assert tb.read_payouts(text.encode()).shape == shape
