"""A preset's name and note hold only until it is edited."""

from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets import PRESETS

_BY_NOTE = {preset.note: preset for group in PRESETS.values() for preset in group}


def preset_of(scenario: Scenario) -> Scenario | None:
    """The preset whose note the scenario carries, even in a link or a file."""
    return _BY_NOTE.get(scenario.note)


def as_it_stands(scenario: Scenario) -> Scenario:
    """With a name and a note that are true of it."""
    preset = preset_of(scenario)
    if preset is None or _subject(scenario, preset.tab) == _subject(preset, preset.tab):
        return scenario
    mark = " (edited)" if scenario.name == preset.name else ""
    return scenario.replace(name=scenario.name + mark, note="")


def _subject(scenario: Scenario, tab: str) -> object:
    if tab == "lab":
        return scenario.lab.arms, scenario.lab.table
    return scenario.problem, scenario.means, scenario.true_trends
