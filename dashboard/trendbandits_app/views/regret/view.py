"""The regret tab."""

import panel as pn

from trendbandits.scenario.model import Scenario
from trendbandits_app.state import Store
from trendbandits_app.views.base import View


class RegretView(View):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.panel = pn.Column(self.status, sizing_mode="stretch_both", margin=0)

    def show(self, scenario: Scenario) -> None:
        self.runner.request({})
