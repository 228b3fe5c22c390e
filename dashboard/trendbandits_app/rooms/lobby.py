"""The address to join at, its QR code, and who is there. It also fetches the lecturer's key."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, ClassVar

import param
import segno

from trendbandits.rooms.room import Player, Room
from trendbandits_app.component import Component
from trendbandits_app.frame import look
from trendbandits_app.rooms.hosting import is_local, source

_LOCAL = (
    "Only this computer can open that address. For a class, start the server with "
    "--address 0.0.0.0. The room will still be there."
)


class Lobby(Component):
    # JSON. Apart, so that the QR code is not sent again with every pull.
    invitation = param.String("null")
    roster = param.String("null")

    _esm = look.source("reconnect.js") + source("lobby.js")
    _stylesheets: ClassVar[list[Any]] = [look.source("address.css"), source("lobby.css")]

    def __init__(self, on_arrival: Callable[[str, str], None]) -> None:
        """`on_arrival` gets the key that the browser has, and the page's address."""
        super().__init__()
        self._on_arrival = on_arrival

    def receive(self, message: Any) -> None:
        self._on_arrival(str(message["key"]), str(message["page"]))

    def display(self, address: str, room: Room, players: Sequence[Player]) -> None:
        horizon = room.design.problem.horizon
        done = [len(p.attempt.moves) / horizon if p.attempt else 0 for p in players]
        count = f"{len(players)} joined" if players else "Nobody has joined yet"
        count += f" · {done.count(1)} finished" * (room.phase == "playing" and bool(players))
        count += " · closed to others" * (not room.rules.joining)
        named = list(zip(shown_names(room, players), done, strict=True))
        self.invitation = _invitation(address)
        self.roster = json.dumps({"count": count, "players": named})

    def clear(self) -> None:
        self.roster = "null"


def shown_names(room: Room, players: Sequence[Player]) -> list[str]:
    hidden = room.rules.hide_names
    return [f"Player {k}" if hidden else player.name for k, player in enumerate(players, 1)]


@lru_cache(maxsize=16)
def _invitation(address: str) -> str:
    code = segno.make_qr(address, error="m").svg_data_uri(light="white", border=3, omitsize=True)
    return json.dumps({"address": address, "qr": code, "warning": _LOCAL * is_local(address)})
