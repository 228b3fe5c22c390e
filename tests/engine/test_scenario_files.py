"""Scenario files and links."""

import base64
import json
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

import trendbandits as tb
from trendbandits.model.trend import FAMILIES
from trendbandits.runtime import limits
from trendbandits.scenario import encoding, files
from trendbandits.scenario.presets import PRESETS
from trendbandits.sweeps.axes import with_axes

SEEDED = settings(derandomize=True, max_examples=100, deadline=None)
EVERY_FAMILY = [tb.Arm(family(), (0.5, 2)) for family in FAMILIES.values()]
RICH = with_axes(
    tb.Scenario(
        problem=tb.Problem(EVERY_FAMILY, 9),
        means=[0.5] * len(FAMILIES),
        true_trends=[tb.trends.Table([1, 0.5])] * len(FAMILIES),
    ),
    ["mean@2=0:1:3"],
)


def changed(path, value):
    """RICH's JSON with one part replaced."""
    part = fields = json.loads(files.to_json(RICH))
    for step in path[:-1]:
        part = part[step]
    part[path[-1]] = value
    return json.dumps(fields)


def paths(value, path=()):
    steps = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    return [found for s in steps for found in ((*path, s), *paths(value[s], (*path, s)))]


def test_every_preset_survives_a_file_and_a_link(tmp_path):
    for scenario in (RICH, *(preset for group in PRESETS.values() for preset in group)):
        tb.save_scenario(scenario, tmp_path / "saved.json")
        assert tb.load_scenario(tmp_path / "saved.json") == scenario
        assert files.from_link(encoding.to_link(scenario)) == scenario


@SEEDED
@given(st.text(max_size=120), st.lists(st.floats(0, 1e12), min_size=1), st.integers(0, 2**53 - 1))
def test_text_and_numbers_come_back_exactly(name, values, seed):
    problem = tb.Problem([tb.Arm(tb.trends.Table(values))], 3)
    scenario = tb.Scenario(name=name, problem=problem, seed=seed)
    assert files.from_json(files.to_json(scenario).encode("utf-8-sig")) == scenario
    assert files.from_link(encoding.to_link(scenario)) == scenario


def test_nothing_stored_is_left_to_a_default():
    def all_stated(model):
        parts = [
            part for _, value in model for part in (value if type(value) is tuple else [value])
        ]
        inner = [all_stated(part) for part in parts if isinstance(part, BaseModel)]
        stored = {name for name, field in type(model).model_fields.items() if not field.exclude}
        return model.model_fields_set == stored and all(inner)

    assert all_stated(files.from_json(files.to_json(RICH)))
    assert all_stated(files.from_link(encoding.to_link(RICH)))
    assert '"trend": {"family": "constant", "level": 1.0}' in files.to_json(RICH)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (["version"], 99, "version: .*upgrade"),
        (["version"], True, "version: "),
        (["pin"], {"pin": {"version": 2}}, "pin: .*a pin of its own"),
        (["colour"], "red", "colour: "),
        (["policies", 1], "ucb9", "policies, 2nd entry: 'ucb9' is unknown"),
        (["policies", 1], "optimal", "policies: .*twice"),
        (["sweep", "policy"], "ucb9", "sweep.policy: "),
        (["problem", "horizon"], 10**9, "problem: horizon: "),
        (["problem", "arms", 0, "trend", "family"], "sine", "problem, 1st arm, trend: family"),
        (
            ["problem", "arms", 0, "trend", "level"],
            float("nan"),
            "problem, 1st arm, trend.*level",
        ),
        (["problem", "arms", 0, "trend", "self"], 1, "problem, 1st arm, trend.*self"),
        (["problem", "arms", 0, "trend", "__dataclass_self__"], 1, "__dataclass_self__"),
        (["means"], [0.5], "means: give one for each"),
        (["true_trends", 0], {"family": "formula", "expression": "2 - n"}, "true_trends: "),
    ],
)
def test_a_damaged_file_is_refused_with_the_field(path, value, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        files.from_json(changed(path, value))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 1,\n"name"', "not valid JSON at line 2"),
        ('{"version": 1, "seed": 1, "seed": 2}', "seed: given twice"),
        ('{"version": 1}', "problem: is missing"),
        ("[]", "version: "),
        (b"\x89PNG", "not a JSON text"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
        pytest.param(" " * (limits.MAX_SCENARIO_BYTES + 1), "larger than", id="large"),
    ],
)
def test_what_is_no_scenario_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        files.from_json(text)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("family"), inner),
    max_leaves=4,
)


@settings(SEEDED, max_examples=300)
@given(st.sampled_from(paths(RICH.model_dump(mode="json"))), JSON)
def test_any_change_gives_a_sound_scenario_or_a_refusal(path, value):
    try:
        scenario = files.from_json(changed(path, value))
    except ValueError as error:
        assert ": " in str(error)
    else:
        assert {scenario} == {files.from_link(encoding.to_link(scenario))}


@SEEDED
@given(st.floats(0, 1, exclude_max=True), st.characters())
def test_a_damaged_link_never_opens_as_another_scenario(share, character):
    token = encoding.to_link(RICH)
    at = int(share * len(token))
    for damaged in (token[:at], token[:at] + character + token[at + 1 :]):
        try:
            assert files.from_link(damaged) == RICH
        except ValueError as error:
            assert str(error).startswith("link: damaged")


def test_a_link_cannot_inflate_without_bound():
    token = base64.urlsafe_b64encode(zlib.compress(b" " * 10**7)).decode()
    assert len(token) < limits.MAX_LINK_LENGTH
    with pytest.raises(ValueError, match="larger than"):
        files.from_link(token)


def test_what_could_not_be_opened_is_not_written(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SCENARIO_BYTES", 2_000_000)
    arm = tb.Arm(tb.trends.Table(np.random.default_rng(0).random(10_000)))
    with pytest.raises(ValueError, match=r"link: .*save it as a file"):
        encoding.to_link(tb.Scenario(problem=tb.Problem([arm], 5)))
    with pytest.raises(ValueError, match="larger than"):
        files.to_json(tb.Scenario(problem=tb.Problem([arm] * 11, 5)))
