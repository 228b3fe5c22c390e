"""What shows in place of a tab that cannot show the scenario at all."""

from trendbandits.scenario.model import Scenario
from trendbandits_app.export.content import Export
from trendbandits_app.state import Store
from trendbandits_app.views import layout
from trendbandits_app.views.base import View


class StandIn(View):
    """It has only the status line, in which every view tells of an obstacle."""

    def __init__(self, store: Store, key: str) -> None:
        super().__init__(store, key)
        self.status.margin = (16, 0)
        self.panel = layout.tab(self.status)

    def refresh(self, scenario: Scenario) -> None:
        """The tab itself takes over once the obstacle has gone."""

    def export(self) -> Export:
        raise ValueError(self.obstacle.why if self.obstacle else "There is nothing to export.")
