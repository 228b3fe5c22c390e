"""What one visitor is looking at, and how they got there. No widgets here."""

from collections.abc import Callable
from typing import Any

import param

from trendbandits.scenario.model import Scenario


class Store(param.Parameterized):
    """Holds the current scenario, which is always valid. Change it through the methods."""

    scenario: Scenario = param.ClassSelector(class_=Scenario)  # type: ignore[assignment]
    pinned: Scenario | None = param.ClassSelector(  # type: ignore[assignment]
        class_=Scenario, doc="What the current scenario is compared with."
    )
    opened: Scenario = param.ClassSelector(  # type: ignore[assignment]
        class_=Scenario, doc="The last preset, file or link, before any edit."
    )

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario=scenario, opened=scenario)

    def subscribe(self, listener: Callable[[Scenario], None]) -> None:
        self.param.watch(lambda *_: listener(self.scenario), "scenario", onlychanged=False)

    def update(self, **changes: Any) -> None:
        """Change some fields. Bad values raise ValueError and change nothing."""
        changed = self.scenario.replace(**changes)
        if changed != self.scenario:
            self.scenario = changed

    def open(self, scenario: Scenario) -> None:
        """Replace the whole scenario."""
        # A new object, so that opening twice shows as such.
        self.param.update(scenario=scenario, opened=scenario.model_copy())

    def pin(self, scenario: Scenario | None) -> None:
        self.param.update(scenario=self.scenario, pinned=scenario)
