"""The lecturer's controls.

What cannot be taken back asks first, and never stands where the step before it stood, since a
double click would reach it there.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from trendbandits.policies import POLICIES, find
from trendbandits.rooms.lecturer import Lecturer
from trendbandits.rooms.room import LIFETIME_DAYS, Player, Room
from trendbandits.words import counted
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.rooms.lobby import share_played, shown_name
from trendbandits_app.rooms.opener import secret_address

Action = Callable[[], object]

_DRAWS_HELP = (
    "Everybody has the same means, and the same outcome for an arm's n-th pull. "
    "Otherwise each has a game of their own."
)
_UNDO_HELP = "A pull that is made again has the same outcome, so this lets players look ahead."
_HELPER_HELP = "The policy that gives the hints and does the autoplay."
_SECRET = f"It controls the room, which expires {LIFETIME_DAYS} days after your last change."


class RoomControls:
    """Describes the controls of `form`. Each hands its action to `perform`, which redraws too."""

    def __init__(self, lecturer: Lecturer, form: Form, perform: Callable[[Action], None]) -> None:
        self._lecturer = lecturer
        self._form = form
        self._perform = perform
        self.address = ""  # the one chosen for the students, among several
        self._chosen_player: int | None = None

    def steps(self, room: Room, game: int, players: Sequence[Player]) -> list[ui.FormItem]:
        """What moves the game on show to its next phase."""
        phase = room.phase_of(game)
        if phase == "waiting":
            return [self._button("Start", self._lecturer.start, style="primary")]
        if phase == "playing":
            return [self._end(room, players)]
        reveal = self._button(
            "Reveal the means",
            partial(self._lecturer.reveal, game),
            style="primary",
            disabled=phase == "revealed",
        )
        if game < room.game:
            return [reveal]
        return [reveal, self._another_game(room)]

    def rules_menu(self, room: Room) -> ui.FormItem:
        titles = {name: find(name).title for name in (*POLICIES, room.rules.helper)}
        choose_helper = partial(self._set_rule, "helper")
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
                    choose_helper,
                    titles,
                    help=_HELPER_HELP,
                    style="text",
                ),
            ],
        )

    def room_menu(
        self, room: Room, game: int, everybody: Sequence[Player], page: str, addresses: list[str]
    ) -> ui.FormItem:
        """`page` is the dashboard's address, and `addresses` are those for the students."""
        secret = page + secret_address(room.code, self._lecturer.key)
        copy = partial(self._form.copy, f"room-{room.code}.txt", secret)
        delete = self._button(
            "Delete it, with all its results",
            self._lecturer.delete,
            detail="The students lose their scores too. This cannot be undone.",
        )
        return ui.menu(
            "Room",
            [
                self._switch(room, "Hide names", "hide_names"),
                self._switch(room, "Let new players in", "joining"),
                self._player_choice(room, everybody),
                self._removal(room, game, everybody),
                self._address_choice(addresses),
                ui.button("Copy the lecturer's secret address", copy, detail=_SECRET),
                ui.menu("Delete this room", [delete], style="asks"),
            ],
        )

    def _end(self, room: Room, players: Sequence[Player]) -> ui.FormItem:
        playing = [player for player in players if share_played(room, player) < 1]
        if players and not playing:
            return self._button("End the game", self._lecturer.end, style="primary")
        detail = f"{counted(len(playing), 'player')} still playing"
        confirm = self._button("End it now", self._lecturer.end, detail=detail)
        return ui.menu("End the game", [confirm], style="link asks")

    def _another_game(self, room: Room) -> ui.FormItem:
        if room.phase == "revealed":
            detail = f"Everybody keeps their score and link of game {room.game}."
        else:
            detail = f"The means of game {room.game} stay hidden until you reveal them."
        confirm = self._button(
            f"Go on to game {room.game + 1}", self._lecturer.another_game, detail=detail
        )
        return ui.menu("Another game", [confirm], style="link asks")

    def _player_choice(self, room: Room, everybody: Sequence[Player]) -> ui.FormItem:
        names: dict[int | None, str] = {None: "Choose one to remove…"}
        for player in everybody:
            names[player.id] = shown_name(room, player)
            if player.removed_from is not None:
                names[player.id] += " (removed)"
        return ui.select("Player", self._chosen_player, self._choose_player, names, style="text")

    def _removal(self, room: Room, game: int, everybody: Sequence[Player]) -> ui.FormItem | None:
        """Removes the chosen player from the game on show onwards, or lets them back in."""
        player = next((each for each in everybody if each.id == self._chosen_player), None)
        if player is None:
            return None
        name = shown_name(room, player)
        if not player.belongs_in(game):
            let_back_in = partial(self._lecturer.let_back_in, player.id)
            return self._button(f"Let {name} back in", let_back_in, key="let back in")
        confirm = self._button(
            f"Remove {name} from game {game} on",
            partial(self._lecturer.remove, player.id, from_game=game),
            detail="Earlier games stay as they are, and you can let the player back in.",
            key="confirm removal",
        )
        return ui.menu("Remove that player", [confirm], style="asks")

    def _address_choice(self, addresses: list[str]) -> ui.FormItem | None:
        if len(addresses) < 2:
            return None
        hosts = {address: urlsplit(address).netloc for address in addresses}
        return ui.select("Join at", self.address, self._choose_address, hosts, style="text")

    def _choose_player(self, player_id: int | None) -> None:
        def choose() -> None:
            self._chosen_player = player_id

        self._perform(choose)

    def _choose_address(self, address: str) -> None:
        def choose() -> None:
            self.address = address

        self._perform(choose)

    def _button(self, label: str, action: Action, **props: Any) -> ui.FormItem:
        return ui.button(label, partial(self._perform, action), **props)

    def _switch(self, room: Room, label: str, rule: str, **props: Any) -> ui.FormItem:
        value = getattr(room.rules, rule)
        return ui.switch(label, value, partial(self._set_rule, rule), style="text", **props)

    def _set_rule(self, rule: str, value: object) -> None:
        self._perform(partial(self._lecturer.set_rules, **{rule: value}))
