"""The part of a scenario that a job is given, and is keyed on."""

from trendbandits.scenario.model import Scenario

# Listing what is left out, and not what is kept, means that a new field can at worst have a result
# computed twice. It can never fetch the wrong one.
_LEFT_OUT = (
    "name",
    "note",
    "tab",
    "errors",
    "lab",
    "play",
    "advice",
    "sweep",
    "spread",
    "measured",
    "pin",
    "policies",
)
_DEFAULTS = {field: Scenario.model_fields[field].default for field in _LEFT_OUT}


def experiment_of(scenario: Scenario) -> Scenario:
    """The scenario with defaults in place of its words, its policies and the tabs' own choices."""
    return scenario.model_copy(update=_DEFAULTS)
