"""The command line, and the commands in its docs."""

import csv
import json
import os
import re
import shlex
import shutil
import socket
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import trendbandits as tb
from trendbandits.cli import main, output
from trendbandits.cli.serve import visible_as
from trendbandits.scenario import files
from trendbandits.sweeps import run as sweeping

ROOT = Path(__file__).parents[2]
GEAR = tb.load_scenario(ROOT / "assets/gear.json")
FORMATS = "scenario files and links in formats 1 to 3; the rooms' file in formats 1 and 2"
SWEEP = "sweep assets/gear.json -p greedy -p ucb1 --vary horizon=2:7:6 -o out.csv"


def blocks(language):
    pages = sorted((ROOT / "docs").glob("*.md"))
    return re.findall(
        rf"```{language}\n(.*?)```", "".join(p.read_text("utf-8") for p in pages), re.S
    )


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command line beside a copy of assets/, and returns what it printed."""
    shutil.copytree(ROOT / "assets", tmp_path / "assets")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TRENDBANDITS_SCHEDULER", raising=False)

    def run(line, status=0):
        with pytest.raises(SystemExit) as ending:
            main(shlex.split(line.removeprefix("trendbandits ")))
        printed = capsys.readouterr()
        assert ending.value.code == status, printed.err
        return json.loads(printed.out) if "--json" in line else printed

    return run


@pytest.mark.slow
@pytest.mark.parametrize("block", blocks("sh"), ids=lambda block: block.split()[1])
def test_the_commands_in_the_docs_run(command, block):
    for line in block.splitlines():
        printed = command(line)
        assert printed["version"] if "--json" in line else printed.out and not printed.err


def test_the_file_in_the_docs_opens():
    (text,) = blocks("json")
    assert files.from_json(text).problem.arms[0].trend == tb.trends.Gear(10, 10)


def test_the_version_says_which_formats_it_reads(command):
    first, second = command("--version").out.splitlines()
    assert re.fullmatch(r"trendbandits \d+\.\d+\.\d+", first)
    assert second == f"It reads {FORMATS}."
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert int(declared.split(".")[1]) == GEAR.version


def test_the_doctor_describes_the_machine(command):
    facts = command("doctor --json")
    assert facts["trendbandits"] == facts["version"]
    assert facts["reads"] == FORMATS
    assert "numba 0." in facts["libraries"]
    assert facts["vectors"] in ("2 doubles", "4 doubles", "8 doubles")
    assert Path(facts["kernel_cache"].split(" (")[0]).is_dir()
    assert f"{tb.solve(tb.Problem([tb.Arm()] * 2, 300)).value:.9f}" in facts["cpu_timing"]
    assert {"cores", "memory", "gpu"} <= set(facts)


def test_solve_prints_the_value(command):
    assert command("solve --arms 2 --horizon 2 --json")["value"] == pytest.approx(13 / 12)
    arms = [tb.Arm(tb.trends.Gear(2, 3), (2, 1)), tb.Arm(tb.trends.Formula("1/n"), (2, 1))]
    printed = command("solve --horizon 9 --trend gear:on=2,off=3 --trend 1/n --prior 2,1 --json")
    assert printed["value"] == tb.solve(tb.Problem(arms, 9)).value


def test_run_prints_and_writes_the_engines_numbers(command):
    printed = command("run assets/gear.json -o out.csv --json")
    regret = tb.run(GEAR)["regret"]
    assert [p["regret"] for p in printed["policies"].values()] == regret.values[:, -1].tolist()
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [float(row["regret"]) for row in rows] == regret.values.ravel().tolist()
    assert files.from_json(rows[0]["scenario_json"]) == GEAR


def test_run_goes_on_without_a_policy_that_is_out_of_reach(command):
    crowd = tb.Scenario(problem=tb.Problem([tb.Arm()] * 6, 400), means=[0.5] * 6, runs=2)
    tb.save_scenario(crowd, "crowd.json")
    printed = command("run crowd.json -p optimal,greedy --json")
    assert (list(printed["policies"]), list(printed["skipped"])) == (["greedy"], ["optimal"])


def test_advice_from_a_log_or_from_counts(command):
    Path("log.csv").write_text("Variant;Outcome\nred;yes\nblue;no\nred;no\nred;yes\n")
    expected = tb.advise(tb.Problem(GEAR.problem.arms, 24), (0, 2), (1, 1))
    for past in ("--log log.csv --horizon 24", "--successes 0,2 --failures 1,1 --remaining 20"):
        printed = command(f"advise assets/gear.json {past} --json")
        assert (printed["arm"], printed["remaining"]) == (expected.arm + 1, 20)
        assert [arm["cost"] for arm in printed["arms"]] == pytest.approx(expected.cost)
    long_past = "advise --successes 9000,9900 --failures 9000,9000 --remaining 5"
    assert command(long_past).out.startswith("Pull Arm 2 next.")


def test_a_log_with_its_own_headings_is_fitted_and_advised_on(command):
    said = command("fit assets/banners.csv", 1).err
    assert "'banner' and 'bought'" in said
    columns = said.partition("as in ")[2].strip()
    printed = command(f"fit assets/banners.csv {columns} -o fitted.json --json")
    fit = tb.fit_trend(tb.read_log("assets/banners.csv", arm="banner", outcome="bought"))
    assert printed["estimates"] == fit.estimates.to_dict("records")
    assert command("advise fitted.json").out.startswith("Pull Sale next.")
    Path("later.csv").write_text("ad,ok,times\nSale,0,900\nSale,1,1\n")
    later = "advise fitted.json --log later.csv --arm-column ad --outcome-column ok"
    arms = command(f"{later} --count-column times --json")["arms"]
    kept = ("New", fit.log.failures[0])  # a log of one arm says nothing of the others
    assert [(arm["name"], arm["failures"]) for arm in arms] == [kept, ("Sale", 900)]
    Path("later.csv").write_text("arm,outcome\nSale,0\nNew,1\nOld,1\n")
    assert "but the arms are New and Sale" in command("advise fitted.json --log later.csv", 1).err


def test_fatigue_is_not_counted_twice_when_it_scales_the_chance(command):
    counts = "--successes 377,21 --failures 19623,1979 --remaining 100"
    line = f"advise {counts} --trend 0.3+0.7*exp(-n/5000) --json"
    assert command(line)["arm"] == 2
    printed = command(f"{line} --trend-scales chance")
    assert (printed["arm"], printed["method"]) == (1, "near-optimal") and printed["reason"]


def test_counts_go_to_a_billion(command):
    line = "advise --successes 1000000000,999000000 --failures 1000000000,1000000000 --remaining 9"
    assert command(f"{line} --trend 1/n --json")["arm"] == 1


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("solve --horizon 0", 1, "horizon: "),
        ("solve --horizon x", 2, "--horizon"),
        ("solve --arms 9 --horizon 900", 1, "memory"),
        ("solve --horizon 5 --trend 9**9**9", 1, "payout"),
        ("solve --horizon 5 --trend gear:gap=1", 1, "gear has on, off, level"),
        ("solve --horizon 5 --trend gaer", 1, "or one of constant"),
        ("solve --horizon 5 --prior 1", 1, "prior: "),
        ("solve --horizon 5 --arms 3 --prior 1,1 --prior 2,2", 1, "2 are given for 3 arms"),
        ("run missing.json", 1, "missing.json: No such file"),
        ("run assets/outcomes.csv", 1, "not valid JSON"),
        ("run assets/gear.json -p ucb9", 1, "'ucb9' is unknown"),
        ("run assets/gear.json -o assets/gear.json", 1, "cannot write"),
        ("sweep assets/gear.json", 1, "nothing to vary"),
        ("advise --successes 1,2 --failures 1 --remaining 5", 1, "equally many"),
        ("advise --log assets/outcomes.csv --horizon 24", 1, "use up"),
        ("frobnicate", 2, "No such command"),
    ],
)
def test_an_error_is_one_line(command, line, status, message):
    printed = command(line, status)
    assert re.fullmatch(rf"error: .*{re.escape(message)}.*\n", printed.err)
    assert not printed.out


def test_an_interrupted_sweep_resumes(command, monkeypatch):
    command(SWEEP.replace("out.csv", "whole.csv"))
    started = []
    run_point = sweeping.run_point

    def interrupted_once(grid, number, cancel):
        started.append(number)
        if len(started) == 5:
            raise KeyboardInterrupt
        return run_point(grid, number, cancel)

    monkeypatch.setattr(sweeping, "run_point", interrupted_once)
    assert "stopped at 4 of 6" in command(SWEEP, 130).err
    Path("out.csv").write_bytes(Path("out.csv").read_bytes()[:-9])  # as a kill in mid-write would
    assert command(SWEEP + " --json")["resumed"] == 3
    assert started == [0, 1, 2, 3, 4, 3, 4, 5]
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_a_sweep_leaves_other_files_alone(command):
    command(SWEEP)
    tb.save_scenario(GEAR.replace(means=(0.1, 0.2)), "assets/gear.json")
    for content in (Path("out.csv").read_bytes(), b"my notes", b"\xff\n\0\n"):
        Path("out.csv").write_bytes(content)
        assert "not a result of this sweep" in command(SWEEP, 1).err
        assert Path("out.csv").read_bytes() == content
    assert command(SWEEP + " --restart --json")["resumed"] == 0


def test_a_sweep_from_the_first_release_resumes_and_its_loss_is_corrected(command):
    lines = (Path(__file__).parent / "files/sweep-0.1.0.csv").read_text().splitlines(keepends=True)
    Path("out.csv").write_text("".join(lines[:3] + lines[5:]))
    Path("old.json").write_text(next(csv.DictReader(lines))["scenario_json"])
    printed = command("sweep old.json -o out.csv --json")
    assert printed["resumed"] == 2
    stored = [float(row["regret"]) for row in csv.DictReader(lines)]
    assert [row["regret"] for row in printed["results"]] == pytest.approx(stored)
    last = list(csv.DictReader(Path("out.csv").read_text().splitlines()))[-1]
    assert (float(last["loss"]), float(last["loss_se"])) == pytest.approx((0.679, 0.0505), abs=1e-3)


def test_a_sweep_that_0_1_0_wrote_in_format_2_resumes_to_the_same_numbers(command, monkeypatch):
    monkeypatch.setattr("trendbandits.sweeps.journal.version", lambda: "0.3.0")
    lines = (Path(__file__).parent / "files/sweep-0.1.0-format-2.csv").read_text().splitlines()
    Path("out.csv").write_text("\n".join(lines[:4]) + "\n")
    Path("old.json").write_text(next(csv.DictReader(lines))["scenario_json"])
    printed = command("sweep old.json -o out.csv --json")
    assert printed["resumed"] == 1
    stored = [float(row["regret"]) for row in csv.DictReader(lines)]
    assert [row["regret"] for row in printed["results"]] == pytest.approx(stored)


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and named pipes")
@pytest.mark.parametrize("line", [SWEEP, "run assets/gear.json -p greedy -o out.csv"])
def test_output_goes_through_links_and_into_pipes(command, line):
    out = Path("out.csv")
    real = Path("real.csv")
    neighbour = Path("out.csv.new")
    out.symlink_to(real)
    neighbour.write_text("mine")
    command(line)
    assert out.is_symlink() and neighbour.read_text() == "mine"
    out.unlink()
    os.mkfifo(out)
    with ThreadPoolExecutor(1) as pool:
        received = pool.submit(out.read_bytes)
        command(line)
        assert received.result() == real.read_bytes() != b""
    assert out.is_fifo()


def test_a_class_reaches_the_server_by_the_machines_name():
    assert visible_as("127.0.0.1") == ["localhost", "127.0.0.1"]
    assert socket.gethostname().lower() in visible_as("0.0.0.0")


@pytest.mark.parametrize("options", ["", "--estimate"])
def test_too_many_states_to_count_are_refused_in_words(command, options):
    printed = command(f"solve --arms 50 --horizon 200000 {options}", status=1)
    assert "too many to count" in printed.err


def test_control_characters_in_a_name_open_and_do_not_reach_the_terminal(command):
    name = "red\x1b[2J\x07"
    problem = tb.Problem([tb.Arm(name=name), tb.Arm()], 5)
    tb.save_scenario(tb.Scenario(problem=problem, name=name), "odd.json")
    assert tb.load_scenario("odd.json").problem.arms[0].name == name
    output.print_table([name], [[name]])
    output.print_line(name)
    output.tell(name)
    printed = command(f"run 'missing {name}.json'", status=1)
    assert (printed.out + printed.err).count("red\ufffd[2J\ufffd") == 5
    assert command("run odd.json --json")["scenario"] == name
