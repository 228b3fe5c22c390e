"""Tables of payouts, as people keep them."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import trendbandits as tb
from trendbandits.data.layout import Unclear
from trendbandits.data.payouts import as_trend
from trendbandits.runtime import limits

ASSETS = Path(__file__).parents[2] / "assets"


def read(text, **columns):
    table = tb.read_payouts(text.encode() if isinstance(text, str) else text, **columns)
    return {name: table[name].dropna().to_dict() for name in table}


@pytest.mark.parametrize(
    "text",
    [
        "0.5\n1\n1.25\n",
        "payout\n0.5\n1\n1.25",
        "payout\n0,5\n1\n1,25\n",
        "0,5\n1\n1,25\n",
        'Wert\n"0,5"\n"1"\n"1,25"\n',
        "Trial of May, by pull\n\nvalue\n0.5\n1\n1.25\n",
        "1,0.5\n2,1\n3,1.25\n",
        "A title\n1,0.5\n2,1\n3,1.25\n",
        "\ufeffPULL;Payout\r\n1;0,5\r\n\r\n2;1\r\n;\r\n3;1,25\r\n",
        "sep=;\nZug;Wert\n1;0,5\n2;1\n3;1,25\n",
        "Exported;2026\n;;\n;pull;payout (€)\n;1;0,50 €\n;2;1,00 €\n;3;1,25 €\n",
        "pull\tpayout\r1\t50%\r2\t100%\r3\t125%\r",
        "payout, pull, note\n1.25, 3, late\n.5, 1,\n1e0, 2, x\n",
        ",payout\n0,0.5\n1,1\n2,1.25\n",
        ",pull,payout\n0,1,0.5\n1,2,1\n2,3,1.25\n",
        "1 0.5\n2 1\n3 1.25\n",
        "pull  payout\n 1   0,5\n 2   1\n 3   1,25\n",
        "# pull payout\n1.0e+00 5.0e-01\n2.0e+00 1.0e+00\n3.0e+00 1.25e+00\n",
        "pull,payout\n0,0.5\n1,1\n2,1.25\n",
        ",0\n0,0.5\n1,1.0\n2,1.25\n",
        "index,pull,payout\n0,1,0.5\n1,2,1\n2,3,1.25\n",
        "0.5,1,1.25\n",
        "pull,payout (%)\n1,50\n2,100\n3,125\n",
        "Session,Morning\nMon,0.5\nTue,1\nWed,1.25\nTotal,2.75\n",
        "pull,payout\n1,0.5\n2,1\n3,1.25\n4,NA\nTotal,2.75\n",
        "payout\n0,50 €\n1,00 €\n1,25 €\n",
    ],
)
def test_spreadsheet_habits_give_the_same_payouts(text):
    assert list(read(text).values()) == [{1: 0.5, 2: 1, 3: 1.25}]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("pull;payout\n1;1.234,5\n2;1.500\n", (1234.5, 1500)),
        ('pull,payout\n1,"1,234.5"\n2,"1,500"\n', (1234.5, 1500)),
        ("pull;payout\n1;1,234\n2;1,500\n", (1.234, 1.5)),
        ("pull,payout\n1,1.234\n2,1.500\n", (1.234, 1.5)),
        ("1,5\n2,7\n", (5, 7)),
        ("1 234.5\n1 500\n", (1234.5, 1500)),
        ("0\n0.5\n1\n", (0, 0.5, 1)),
    ],
)
def test_the_rest_of_the_table_decides_a_doubtful_number(text, values):
    (found,) = read(text).values()
    assert tuple(found.values()) == values


def test_a_column_an_arm_may_end_early_or_skip_pulls():
    assert read("Red,Blue\n1,0.5\n0.5,NA\n0.25,0.1\n0.2,\n") == {
        "Red": {1: 1, 2: 0.5, 3: 0.25, 4: 0.2},
        "Blue": {1: 0.5, 3: 0.1},
    }
    first, second = read("pull,1,2\n1,0,3\n3,,2\n5,1,1\n").values()
    assert as_trend([*first], [*first.values()]).payouts(6).tolist() == [0, 0.25, 0.5, 0.75, 1, 1]
    assert len(read("payout (red),payout (blue)\n1,0.5\n0.2,0.3\n")) == 2
    assert [*second] == [1, 3, 5]
    assert read("arm,payout\nB,0.5\nA,1\nb,0.25\n") == {"B": {1: 0.5, 2: 0.25}, "A": {1: 1}}


TEAMS = "attempt,team,score\n1,1,0.2\n1,2,0.4\n2,1,0.5\n2,2,0.7\n3,1,0.6\n3,2,1\n"
RISING = [0.2, 0.5, 0.7]


@pytest.mark.parametrize(
    ("text", "answer", "values"),
    [
        (TEAMS, {"payouts": "score", "pull": "attempt"}, [[0.3, 0.6, 0.8]]),
        (TEAMS, {"payouts": "score", "arm": "team"}, [[0.2, 0.5, 0.6], [0.4, 0.7, 1]]),
        (TEAMS.replace("attempt,team", "Versuch,Gruppe"), {"payouts": "score"}, [[0.3, 0.6, 0.8]]),
        ("team,score\nx,1\ny,2\nx,3\ny,4\n", {"payouts": "score", "arm": "team"}, [[1, 3], [2, 4]]),
        ("day,n,payout\n1,30,0.2\n2,41,0.5\n3,55,0.7\n", {"payouts": "payout"}, [RISING]),
        ("pull,payout,sd\n1,0.2,0.1\n2,0.5,0.1\n3,0.7,0.1\n", {"payouts": "payout"}, [RISING]),
        ("0\n0.2\n0.5\n0.7\n", {"header": True}, [RISING]),
        ("0\n0.2\n0.5\n0.7\n", {"header": False}, [[0, *RISING]]),
        ("Mon,Tue,Wed\n0.2,0.5,0.7\n", {"across": True}, [RISING]),
        ("1,2,3\n0.2,0.5,0.7\n", {"across": True}, [RISING]),
        ("Red,0.2,0.5,0.7\nBlue,1,1,0\n", {"across": True}, [RISING, [1, 1, 0]]),
        ("a,b\n1,1\n5,1\n9,1\n", {"payouts": ["a", "b"]}, [[1, 5, 9], [1, 1, 1]]),
    ],
)
def test_a_table_with_two_readings_asks_and_takes_the_answer(text, answer, values):
    with pytest.raises(Unclear, match="Its column"):
        read(text)
    found = [[*column.values()] for column in read(text, **answer).values()]
    np.testing.assert_allclose(found, values)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("pull,payout\n", "no numbers"),
        ("0,5\n0,7\n", "line 1: '0,5' could be one number or two"),
        ("1 200\n2 300\n", "could be one number or two"),
        ("pull;payout\n1;1.234\n", "line 2: '1.234' could be 1.234 or 1234"),
        ("pull,payout\n1,0,5\n2,0,7\n", "line 2: a value has no heading"),
        ("payout\nabc\n0.5\n", "line 2: 'abc' is not a number"),
        ("payout\n-\n0.5\n", "line 2: '-' is not a number"),
        ("0.5x\n0.5\n", "line 1: '0.5x' is not a number"),
        ("pull,payout\n\n1,-0.5\n", "line 3: the payout -0.5"),
        ("pull,payout\n1,1e999\n", "line 2: the payout inf"),
        ("pull,payout\n1,0.5\n1,1\n", "listed more than once"),
        ("payout (%)\n0.5\n0.2\n", "shares or percentages"),
        ("pull,payout\n1,1\n2,2\n3,4\nlater,9\n", "line 5: 'later' is not a number"),
        ('a,b\n1,"2\n3,4\n', "closing quote"),
        ("\x89PNG\0\0\0\1\0\2\3", "not a table"),
        ("PK\3\4 and no more", "not a table"),
        pytest.param("1\n" * (limits.MAX_HORIZON + 1), "pulls; shorten it", id="too many pulls"),
        pytest.param("1," * 20_000, "columns are too many", id="too many columns"),
    ],
)
def test_bad_payouts_are_refused_with_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("name", ["Prämie", "Gain (€)", "Größe"])
def test_any_usual_encoding_keeps_the_name(encoding, name):
    assert read(f"{name}\n1\n".encode(encoding)) == {name: {1: 1}}


def test_what_numpy_pandas_and_excel_write(tmp_path):
    path, expected = tmp_path / "saved", [dict(enumerate(RISING, 1))]
    for write in (
        lambda: np.savetxt(path, RISING),
        lambda: np.savetxt(path, [*enumerate(RISING)], header="pull payout"),
        lambda: pd.Series(RISING).to_csv(path),
        lambda: pd.Series(RISING, name="Red").to_excel(path.open("wb"), startrow=2, startcol=1),
    ):
        write()
        assert list(read(path).values()) == expected
    table = tb.read_payouts(ASSETS / "payouts-two-arms.csv")
    assert list(table) == ["Novelty", "Slow starter"]
    for again in (table, io.StringIO(table.to_csv())):
        pd.testing.assert_frame_equal(tb.read_payouts(again), table)
    assert list(read(pd.Series(RISING)).values()) == expected


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*'012,,;\n\n\t".-e% ', "pull", "arm", "outcome", "x", "9" * 400])))
def test_any_text_is_read_or_refused_plainly(pieces):
    for reader in (tb.read_payouts, tb.read_log):
        try:
            found = reader("".join(pieces).encode())
        except ValueError as error:
            assert str(error).startswith(("file: ", "line "))
        else:
            assert found.pulls if reader is tb.read_log else (found.fillna(0) >= 0).all(axis=None)
