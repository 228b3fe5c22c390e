"""What users stored opens for good. Never regenerate these files: add a version and a migration."""

import json
from pathlib import Path

import pandas as pd
import pytest

import trendbandits as tb
from trendbandits.scenario import files
from trendbandits.scenario.model import VERSION

HERE = Path(__file__).parent


def keeps(opened, stored):
    """Whether every stored field came through. Later versions may have more."""
    if isinstance(stored, dict):
        stored = with_the_index_moved(stored)
        return all(key == "version" or keeps(opened[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return all(keeps(*pair) for pair in zip(opened, stored, strict=True))
    return opened == stored


def with_the_index_moved(stored):
    """Before version 3 the index was a page of the error tab, which held its two settings."""
    if "errors" not in stored or "index" in stored:
        return stored
    errors = dict(stored["errors"])
    del errors["page"]
    index = {"arm": errors.pop("index_arm"), "remaining": errors.pop("remaining")}
    return stored | {"errors": errors, "index": index}


def test_a_link_to_the_index_map_opens_the_index_tab_with_its_rounds():
    stored = json.loads((HERE / "version-2.json").read_bytes()) | {"tab": "errors"}
    stored["errors"] |= {"page": "index", "index_arm": 1, "remaining": None}
    opened = files.from_json(json.dumps(stored))
    half = (opened.problem.horizon + 1) // 2
    assert (opened.tab, opened.index.arm, opened.index.remaining) == ("index", 1, half)


def test_version_1_file_and_link_open_whole():
    scenario = tb.load_scenario(HERE / "version-1.json")
    stored = json.loads((HERE / "version-1.json").read_bytes())
    assert keeps(json.loads(files.to_json(scenario)), stored)
    assert files.from_link((HERE / "version-1.link").read_text().strip()) == scenario


def test_version_1_still_means_the_same_trends_and_draws():
    scenario = tb.load_scenario(HERE / "version-1.json")
    totals = [arm.trend.payouts(9).sum() for arm in scenario.problem.arms]
    assert totals == pytest.approx(
        [
            5.4,
            2.7,
            9.720335,
            5.0827522,
            5.4,
            5.6119259,
            6.0,
            11.1104442,
            5.4,
            4.8,
            4.3936508,
            4.5,
            7.7,
        ]
    )
    assert tb.run(scenario)["reward"].values[:, -1] == pytest.approx([2.866219525, 5.516400049])


def test_version_1_addresses_results_and_programs_still_give_their_scenario():
    scenario = tb.load_scenario(HERE / "version-1.json")
    token = (HERE / "version-1.link").read_text().strip()
    assert (scenario.version, scenario.pin, scenario.measured) == (VERSION, None, ())
    assert tb.load_scenario(f"http://host:5006/?s={token}") == scenario
    assert tb.load_scenario(f"http://host/app?s={token}&pin={token}").pin == scenario
    assert tb.Scenario(**json.loads((HERE / "version-1.json").read_bytes())) == scenario

    table = pd.read_csv(HERE / "version-1.csv")
    again = tb.run(files.from_json(table["scenario_json"][0]))
    assert again["regret"].values[0] == pytest.approx(table["regret"].to_numpy())


def test_version_2_file_and_link_open_whole():
    scenario = tb.load_scenario(HERE / "version-2.json")
    stored = json.loads((HERE / "version-2.json").read_bytes())
    assert keeps(json.loads(files.to_json(scenario)), stored)
    assert scenario.pin.means == (0.7, 0.45)
    assert tb.load_scenario((HERE / "version-2.link").read_text()) == scenario


def test_version_3_file_and_link_open_whole():
    scenario = tb.load_scenario(HERE / "version-3.json")
    stored = json.loads((HERE / "version-3.json").read_bytes())
    assert keeps(json.loads(files.to_json(scenario)), stored)
    assert (scenario.problem.batch, scenario.problem.delay) == (2000, 1)
    assert scenario.pin.problem.arms[0].noise == 3
    assert tb.load_scenario((HERE / "version-3.link").read_text()) == scenario


def test_programs_can_still_open_the_index_through_the_error_tab():
    scenario = tb.Scenario(problem=tb.Problem([tb.Arm()] * 2, 20), tab="errors")
    assert scenario.errors.page == "errors"
    moved = scenario.replace(errors=scenario.errors.replace(page="index", index_arm=1))
    assert (moved.tab, moved.index.arm, moved.index.remaining) == ("index", 1, 10)
    assert moved.replace(seed=1).index == moved.index
