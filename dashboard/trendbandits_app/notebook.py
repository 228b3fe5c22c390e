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
    """One tab of the dashboard, which shows when it ends a notebook's cell.

    `name` is "regret", "errors", "index", "lab", "play", "advice", "sweep" or "states". `scenario`
    is the `Scenario` to open. Given the `store` of another tab or of a `Dashboard` in its place,
    the two follow the same scenario.

    The result has such a `store`: `store.scenario` is what it shows now, and `store.update(...)`
    changes fields of that. Run `hv.extension("bokeh")` after importing this module.

    >>> import trendbandits as tb
    >>> from trendbandits_app.notebook import tab
    >>> problem = tb.Problem([tb.Arm(), tb.Arm()], horizon=6)
    >>> states = tab("states", tb.Scenario(problem=problem))
    >>> states.store.scenario.problem.horizon
    6
    """
    if name not in TABS:
        raise ValueError(f"name: {name!r} is no tab; choose from {', '.join(TABS)}")
    store = scenario if isinstance(scenario, Store) else Store(scenario)
    if obstacle := obstacles.of(name, store.scenario.problem):
        raise ValueError(f"scenario: {obstacle.why}")
    return TABS[name].load()(store)
