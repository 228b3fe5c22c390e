"""The dashboard, or one of its tabs, in a Jupyter cell. Run `hv.extension("bokeh")` first."""

from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets import DEFAULT
from trendbandits_app.shell import Dashboard
from trendbandits_app.state import Store
from trendbandits_app.views.base import View
from trendbandits_app.views.tabs import TABS

__all__ = ["Dashboard", "tab"]


def tab(name: str, scenario: Scenario | Store = DEFAULT) -> View:
    """Given another tab's or a dashboard's `store`, it follows the same scenario."""
    if name not in TABS:
        raise ValueError(f"name: {name!r} is no tab; choose from {', '.join(TABS)}")
    return TABS[name].load()(scenario if isinstance(scenario, Store) else Store(scenario))
