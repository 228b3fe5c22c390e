"""The way from Play into a new room."""

from typing import Any

from trendbandits.rooms.lecturer import Lecturer
from trendbandits.scenario.model import Scenario
from trendbandits_app import captions
from trendbandits_app.component import Component
from trendbandits_app.rooms import hosting


class RoomOpener(Component):
    """Shows nothing. It sends the browser on to the lecturer's address."""

    _esm = 'export function render({model}) { model.on("msg:custom", (to) => location = to) }'

    def open(self, scenario: Scenario) -> None:
        hosting.require_routes()
        lecturer = Lecturer.open(hosting.DATABASE, captions.as_it_stands(scenario))
        self._send_msg(secret_address(lecturer))

    def receive(self, message: Any) -> None:
        pass


def secret_address(lecturer: Lecturer) -> str:
    """Relative to the dashboard's. The key follows the #, and so is in no server's log."""
    return f"?room={lecturer.room().code}#key={lecturer.key}"
