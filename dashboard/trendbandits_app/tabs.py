"""The tabs, in order. Each is imported and built when it is first opened."""

from importlib import import_module
from typing import Any, NamedTuple


class Tab(NamedTuple):
    title: str
    module: str  # under trendbandits_app.views
    class_name: str  # of its subclass of View
    designer: bool = True  # whether the trend designer stands beside it

    def load(self) -> Any:
        return getattr(import_module(f"trendbandits_app.views.{self.module}"), self.class_name)


# Keyed by Scenario.tab.
TABS = {
    "regret": Tab("Regret", "regret.view", "RegretView"),
    "errors": Tab("Errors", "errors.view", "ErrorsView"),
    "index": Tab("Index", "index.view", "IndexTab"),
    "lab": Tab("μ_g lab", "lab.view", "LabView", designer=False),
    "play": Tab("Play", "play.view", "PlayView"),
    "advice": Tab("Advice", "advice.view", "AdviceTab"),
    "sweep": Tab("Sweep", "sweep.view", "SweepView"),
    "states": Tab("State space", "states.view", "StatesView"),
}


def open_tab(key: str) -> str:
    """The tab that shows for a scenario's `tab`, which may be one of a later release."""
    return key if key in TABS else "regret"
