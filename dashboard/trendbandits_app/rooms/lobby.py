"""The address to join at, its QR code, and who is there. It also fetches the lecturer's key."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, ClassVar

import param
import segno

from trendbandits.rooms import nicknames
from trendbandits.rooms.room import Player, Room
from trendbandits_app.component import Component
from trendbandits_app.frame import look
from trendbandits_app.rooms.hosting import is_local, source

_LOCAL = (
    "Only this computer can open that address. For a class, start the server with "
    "--address 0.0.0.0. The room will still be there."
)


class Lobby(Component):
    # Both are JSON. They are apart, so that the QR code is not sent again with every pull.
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
        entries = [
            {"name": shown_name(room, player), "done": share_played(room, player)}
            for player in players
        ]
        self.invitation = _invitation(address)
        self.roster = json.dumps({"count": _count(room, players), "players": entries})

    def clear(self) -> None:
        self.roster = "null"


def shown_name(room: Room, player: Player) -> str:
    """What the lecturer's page and its exports call a player. Nothing else may read the name."""
    # A file of version 1 may hold a nickname that cannot be seen.
    if room.rules.hide_names or not nicknames.is_visible(player.name):
        return f"Player {player.number}"
    return player.name


def share_played(room: Room, player: Player) -> float:
    if player.attempt is None:
        return 0
    return len(player.attempt.moves) / room.design.problem.horizon


def _count(room: Room, players: Sequence[Player]) -> str:
    parts = [f"{len(players)} joined" if players else "Nobody has joined yet"]
    if players and room.phase == "playing":
        finished = [player for player in players if share_played(room, player) == 1]
        parts.append(f"{len(finished)} finished")
    if not room.rules.joining:
        parts.append("closed to others")
    return " · ".join(parts)


@lru_cache(maxsize=16)
def _invitation(address: str) -> str:
    code = segno.make_qr(address, error="m")
    picture = code.svg_data_uri(light="white", border=3, omitsize=True)
    warning = _LOCAL if is_local(address) else ""
    return json.dumps({"address": address, "qr": picture, "warning": warning})
