"""A preset's name and note hold only until it is edited."""

from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets import PRESETS

_EDITED = " (edited)"
_BY_NOTE = {preset.note: preset for group in PRESETS.values() for preset in group}


def preset_of(scenario: Scenario) -> Scenario | None:
    """The preset whose note the scenario carries, even in a link or a file."""
    return _BY_NOTE.get(scenario.note)


def as_it_stands(scenario: Scenario) -> Scenario:
    """The scenario with a name and a note that are true of it."""
    preset = preset_of(scenario)
    if preset is None or _subject(scenario, preset.tab) == _subject(preset, preset.tab):
        return scenario
    name = scenario.name + _EDITED if scenario.name == preset.name else scenario.name
    return scenario.replace(name=name, note="")


def for_tab(scenario: Scenario, tab: str, subject: str) -> Scenario:
    """The scenario as a tab exports it. `subject` replaces the name of another tab's preset."""
    scenario = as_it_stands(scenario).replace(tab=tab)
    for preset in _BY_NOTE.values():
        if preset.tab == tab:
            continue
        if scenario.name.removesuffix(_EDITED) == preset.name:
            scenario = scenario.replace(name=subject)
        if scenario.note == preset.note:
            scenario = scenario.replace(note="")
    return scenario


def _subject(scenario: Scenario, tab: str) -> object:
    """What a note on this tab is about."""
    if tab == "lab":
        return scenario.lab.arms, scenario.lab.table
    return scenario.problem, scenario.means, scenario.true_trends
