"""The tabs, in order. Each is imported and built when it is first opened."""

from importlib import import_module
from typing import Any, NamedTuple


class Tab(NamedTuple):
    title: str
    view: str  # "module:Class" under trendbandits_app.views; the class derives from base.View
    designer: bool = True  # whether the trend designer stands beside it

    def load(self) -> Any:
        module, name = self.view.split(":")
        return getattr(import_module(f"trendbandits_app.views.{module}"), name)


# Keyed by Scenario.tab.
TABS = {
    "regret": Tab("Regret", "regret.view:RegretView"),
    "errors": Tab("Errors", "errors.view:ErrorsView"),
    "lab": Tab("μ_g lab", "lab.view:LabView", designer=False),
    "play": Tab("Play", "play.view:PlayView"),
    "advice": Tab("Advice", "advice.view:AdviceTab"),
    "sweep": Tab("Sweep", "sweep.view:SweepView"),
    "states": Tab("State space", "states.view:StatesView"),
}
