"""The way from Play into a new room."""

from typing import Any

from trendbandits.rooms.lecturer import Lecturer
from trendbandits.scenario.model import Scenario
from trendbandits_app import captions
from trendbandits_app.component import Component
from trendbandits_app.rooms import hosting, storage


class RoomOpener(Component):
    """Shows nothing. It sends the browser on to the lecturer's address."""

    _esm = """
    export function render({model}) {
      model.on("msg:custom", (address) => location.assign(address))
    }
    """

    def open(self, scenario: Scenario) -> None:
        hosting.require_routes()
        lecturer = Lecturer.open(storage.DATABASE_FOR_CLICKS, captions.as_it_stands(scenario))
        self._send_msg(secret_address(lecturer.room().code, lecturer.key))

    def receive(self, message: Any) -> None:
        """Its script sends nothing."""


def secret_address(code: str, key: str) -> str:
    """The lecturer's address, relative to the dashboard's.

    The key follows the #, and so is in no server's log.
    """
    return f"?room={code}#key={key}"
