"""The lecturer's controls."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from trendbandits.policies import POLICIES, find
from trendbandits.rooms.lecturer import Lecturer
from trendbandits.rooms.room import LIFETIME_DAYS, Player, Room
from trendbandits.words import counted
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.rooms.opener import secret_address

_DRAWS_HELP = (
    "Everybody has the same means, and the same outcome for an arm's n-th pull. "
    "Otherwise each has a game of their own."
)
_UNDO_HELP = "A pull that is made again has the same outcome, so this lets players look ahead."
_SECRET = f"It controls the room, which expires {LIFETIME_DAYS} days after your last change."


class RoomControls:
    """`changed` is called after anything that a control has done."""

    def __init__(self, lecturer: Lecturer, form: Form, changed: Callable[[], None]) -> None:
        self._lecturer, self._form, self._changed = lecturer, form, changed
        self.address = ""  # the one chosen for the students, among several
        self._to_remove: int | None = None

    def next_step(self, room: Room, players: Sequence[Player]) -> list[ui.Item | None]:
        lecturer, horizon = self._lecturer, room.design.problem.horizon
        left = sum(len(p.attempt.moves) < horizon for p in players if p.attempt)
        if room.phase == "playing" and (left or not players):  # a stray click must not end it
            detail = f"{counted(left, 'player')} still playing"
            now = ui.button("End it now", self._doing(lecturer.end), detail=detail)
            return [ui.menu("End the game", [now], style="link ending")]
        label, step = {
            "waiting": ("Start", lecturer.start),
            "playing": ("End the game", lecturer.end),
            "ended": ("Reveal the means", lecturer.reveal),
            "revealed": ("Another game", lecturer.another_game),
        }[room.phase]
        again = ui.button("Another game", self._doing(lecturer.another_game))
        return [
            again if room.phase == "ended" else None,
            ui.button(label, self._doing(step), style="primary"),
        ]

    def rules(self, room: Room) -> ui.Item:
        titles = {name: find(name).title for name in (*POLICIES, room.rules.helper)}
        begun = room.phase != "waiting"
        return ui.menu(
            "Rules",
            [
                self._switch(
                    room, "The same draws for all", "same_draws", help=_DRAWS_HELP, disabled=begun
                ),
                self._switch(room, "Allow undo", "undo", help=_UNDO_HELP),
                self._switch(room, "Allow hints", "hints"),
                self._switch(room, "Allow autoplay", "autoplay"),
                ui.select(
                    "Helper",
                    room.rules.helper,
                    self._setting("helper"),
                    titles,
                    help="The policy that gives the hints and does the autoplay.",
                    style="text",
                ),
            ],
        )

    def room(
        self, room: Room, players: Sequence[Player], page: str, addresses: list[str]
    ) -> ui.Item:
        names: dict[int | None, str] = {None: "Choose a name…"} | {p.id: p.name for p in players}
        chosen = self._to_remove if self._to_remove in names else None
        remove = self._doing(lambda: self._lecturer.remove(chosen or 0))
        choose = self._doing(partial(setattr, self, "_to_remove"))
        offer = self._doing(partial(setattr, self, "address"))
        offered = {address: address.split("/")[2] for address in addresses}

        def copy() -> None:
            self._form.copy(f"room-{room.code}.txt", page + secret_address(self._lecturer))

        delete = ui.button("Delete it, with all its results", self._doing(self._lecturer.delete))
        return ui.menu(
            "Room",
            [
                self._switch(room, "Hide names", "hide_names"),
                self._switch(room, "Let new players in", "joining"),
                ui.select("Player", chosen, choose, names, style="text"),
                ui.button("Remove that player", remove, disabled=chosen is None),
                ui.select("Join at", self.address, offer, offered, style="text")
                if addresses[1:]
                else None,
                ui.button("Copy the lecturer's secret address", copy, detail=_SECRET),
                ui.section("Delete this room", [delete], open=False),
            ],
        )

    def _switch(self, room: Room, label: str, rule: str, **props: Any) -> ui.Item:
        value = getattr(room.rules, rule)
        return ui.switch(label, value, self._setting(rule), style="text", **props)

    def _setting(self, rule: str) -> Callable[..., None]:
        return self._doing(lambda value: self._lecturer.set_rules(**{rule: value}))

    def _doing(self, action: Callable[..., object]) -> Callable[..., None]:
        def handler(*value: Any) -> None:
            action(*value)
            self._changed()

        return handler
