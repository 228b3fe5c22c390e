"""The dashboard, or one of its tabs, in a Jupyter cell. Run `hv.extension("bokeh")` first."""

from trendbandits.scenario.model import Scenario
from trendbandits.scenario.presets import DEFAULT
from trendbandits_app.shell import Dashboard
from trendbandits_app.state import Store
from trendbandits_app.tabs import TABS
from trendbandits_app.views import obstacles
from trendbandits_app.views.base import View

__all__ = ["Dashboard", "tab"]


def tab(name: str, scenario: Scenario | Store = DEFAULT) -> View:
    """Given another tab's or a dashboard's `store`, it follows the same scenario."""
    if name not in TABS:
        raise ValueError(f"name: {name!r} is no tab; choose from {', '.join(TABS)}")
    store = scenario if isinstance(scenario, Store) else Store(scenario)
    if obstacle := obstacles.of(name, store.scenario.problem):
        raise ValueError(f"scenario: {obstacle.why}")
    return TABS[name].load()(store)
