"""What one visitor is looking at. No widgets here."""

from collections.abc import Callable
from typing import Any

from trendbandits.scenario.model import Scenario


class Store:
    """Holds the current scenario, which is always valid, and tells listeners when it changes."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.opened = scenario  # the last preset, file or link, before any edit
        self.pinned: Scenario | None = None  # what the current one is compared with
        self._listeners: list[Callable[[Scenario], None]] = []

    def subscribe(self, listener: Callable[[Scenario], None]) -> None:
        self._listeners.append(listener)

    def update(self, **changes: Any) -> None:
        """Change some fields. Bad values raise ValueError and change nothing."""
        changed = self.scenario.replace(**changes)
        if changed != self.scenario:
            self._publish(changed)

    def open(self, scenario: Scenario) -> None:
        """Replace the whole scenario."""
        self.opened = scenario.model_copy()  # a new object, so that opening twice shows as such
        self._publish(scenario)

    def pin(self, scenario: Scenario | None) -> None:
        self.pinned = scenario
        self._publish(self.scenario)

    def _publish(self, scenario: Scenario) -> None:
        self.scenario = scenario
        for listener in list(self._listeners):
            listener(self.scenario)
