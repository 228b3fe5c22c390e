"""The lecturer's page. It reads the room from its file, whichever process the students reach."""

import asyncio
from contextlib import suppress
from functools import partial
from html import escape
from urllib.parse import urljoin

import panel as pn

from trendbandits.rooms.faults import FileFault
from trendbandits.rooms.lecturer import Lecturer
from trendbandits.rooms.room import NoRoom, Player, Room
from trendbandits_app.export.menu import export_menu
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.frame import look
from trendbandits_app.frame.buttons import ThemeButton
from trendbandits_app.rooms import hosting, storage
from trendbandits_app.rooms.controls import Action, RoomControls
from trendbandits_app.rooms.debrief import Debrief, links_pane
from trendbandits_app.rooms.lobby import Lobby
from trendbandits_app.session import in_session, poster

_LOOK_MS = 700
_TEST_WRITE_SECONDS = 2.0
_TOP = {"height": "auto", "min-height": "calc(52px * var(--scale))"}
_NOT_YOURS = "Only the lecturer's secret address opens this view, and only until the room expires."
_DELETED = "You have deleted this room, with all its results."
_NOT_STORED = "Your last change was not stored. Try it again."


class Projector:
    def __init__(self, code: str) -> None:
        self._code = code
        self._page = ""  # the dashboard's address, once the browser has told it
        self._post = poster()
        self._watcher = Lecturer(storage.DATABASE, key="")
        self._clicker = Lecturer(storage.DATABASE_FOR_CLICKS, key="")
        self._addresses: list[str] = []  # for the students; empty until a room is on show
        self._earlier: int | None = None  # a game that is shown in place of the present one
        self._shown: object = None
        self._notice = ""
        self._test_write: asyncio.Task[None] | None = None

        self.bar = Form(css_classes=["bar"], stylesheets=[hosting.source("bar.css")])
        self.notices = Form(styles={"flex": "none"})
        self._ways_out = links_pane()
        self.lobby = Lobby(on_arrival=self.arrive)
        self.debrief = Debrief(self._post, on_new_figures=self._redraw)
        self._controls = RoomControls(self._clicker, self.bar, perform=self._perform)
        top = pn.Row(self.bar, ThemeButton(), css_classes=["top"], styles=_TOP, margin=0)
        main = pn.Column(
            self.notices,
            self._ways_out,
            self.lobby,
            self.debrief.panel,
            css_classes=["main"],
            margin=0,
        )
        self.panel = pn.Column(
            top,
            main,
            css_classes=["frame"],
            stylesheets=[look.TOKENS, look.LAYOUT],
            styles={"height": "100dvh"},
            sizing_mode="stretch_both",
            margin=0,
        )

    def arrive(self, key: str, page: str) -> None:
        """The browser has told the key that it holds, and the page's address."""
        if not self._page and in_session():
            pn.state.add_periodic_callback(self._look_again, _LOOK_MS)
        self._watcher.key = key
        self._clicker.key = key
        self._page = page
        self._addresses = []
        self._show_empty_bar()
        self._redraw()

    def refresh(self) -> None:
        """Read the room, and draw it if it has changed."""
        try:
            hosting.require_routes()
            self._follow_room()
        except FileFault as fault:  # what is on show stays
            if (
                fault.cause != "locked"
            ):  # a lock may be brief; the test write reports one that lasts
                storage.LATEST_FAULT.note(fault)
        except NoRoom as error:
            self._show_no_room(error)
        except ValueError as error:
            self._show_only(str(error), may_join=False)
        self._show_notices()

    def close(self) -> None:
        self.debrief.runner.close()

    async def test_writing(self) -> None:
        """Meet the fault that a pull would meet, since that may happen in another process."""
        with suppress(FileFault):  # `patiently` has noted it
            await storage.patiently(self._watcher.test_writing)

    def _look_again(self) -> None:
        self._post(self.refresh)
        if self._ways_out.visible:  # this visitor has no room to write to
            return
        if self._test_write is None or self._test_write.done():
            self._test_write = asyncio.create_task(self._test_writing_soon())

    async def _test_writing_soon(self) -> None:
        await asyncio.sleep(_TEST_WRITE_SECONDS)
        await self.test_writing()

    def _perform(self, action: Action) -> None:
        """Do what a control asks for. The form shows any refusal but these beside the control."""
        try:
            action()
        except FileFault as fault:
            storage.LATEST_FAULT.note(fault)
            self._notice = _NOT_STORED
        except NoRoom:
            pass  # the redraw says what became of the room
        else:
            self._notice = ""
        self._redraw()

    def _redraw(self) -> None:
        self._shown = None
        self.refresh()

    def _follow_room(self) -> None:
        room = self._watcher.room()
        if room.phase == "playing":
            self._earlier = None
        game = self._earlier or room.game
        everybody = self._watcher.everybody(game)
        now = (room.revision, game, everybody)
        if now != self._shown:
            self._shown = now
            self._draw(room, game, everybody)

    def _draw(self, room: Room, game: int, everybody: list[Player]) -> None:
        if not self._addresses:
            self._addresses = hosting.student_addresses(self._page, room.code)
            self._controls.address = self._addresses[0]
            self._ways_out.visible = False
            self._notice = ""
        players = [player for player in everybody if player.belongs_in(game)]
        export = None
        if room.phase_of(game) in ("ended", "revealed"):
            self.lobby.clear()
            self.debrief.show(room, game, players, self._page)
            export = export_menu(self.debrief, self.bar, self._tell)
        else:
            self.debrief.hide()
            self.lobby.display(self._controls.address, room, players)
        self.bar.show(
            [
                _title(room, game),
                self._game_choice(room, game),
                self._controls.rules_menu(room),
                self._controls.room_menu(room, game, everybody, self._page, self._addresses),
                export,
                ui.row("steps", self._controls.steps(room, game, players), style="steps"),
            ]
        )

    def _game_choice(self, room: Room, game: int) -> ui.FormItem | None:
        if room.game == 1 or room.phase == "playing":
            return None
        games = {number: f"Game {number}" for number in range(1, room.game + 1)}
        return ui.select("Game", game, partial(self._show_game, room), games, style="bare")

    def _show_game(self, room: Room, game: int) -> None:
        self._earlier = game if game < room.game else None
        self._redraw()

    def _tell(self, notice: str) -> None:
        self._notice = notice
        self._show_notices()

    def _show_notices(self) -> None:
        fault = storage.LATEST_FAULT.message()
        self.notices.show(
            [
                ui.text("fault", fault, style="error", role="alert") if fault else None,
                ui.text("notice", self._notice, style="warning") if self._notice else None,
            ]
        )

    def _show_empty_bar(self) -> None:
        self.bar.show([ui.text("about", "", lead="trendbandits", style="title grow")])

    def _show_no_room(self, error: NoRoom) -> None:
        if error.fate == "unknown":  # most likely a student, who has copied the address bar
            self._show_only(_NOT_YOURS, may_join=True)
        elif error.fate == "deleted":
            self._show_only(_DELETED, may_join=False)
        else:
            self._show_only(str(error), may_join=False)

    def _show_only(self, notice: str, may_join: bool) -> None:
        """Put a notice and the ways out in place of the room."""
        self._shown = None
        self._addresses = []
        self._notice = notice
        self.lobby.clear()
        self.debrief.hide()
        self._show_empty_bar()
        links = []
        if may_join:
            code = "".join(letter for letter in self._code if letter.isalpha())
            join = urljoin(self._page, f"r/{code}")
            links.append(f'<a href="{escape(join)}">Join the room as a player</a>')
        links.append(f'<a href="{escape(self._page)}">Open the dashboard</a>')
        self._ways_out.object = "".join(links)
        self._ways_out.visible = True


def _title(room: Room, game: int) -> ui.FormItem:
    problem = room.design.problem
    about = f"{len(problem.arms)} arms, {problem.horizon} rounds"
    if room.rules.same_draws and game == room.game:  # an earlier game may have had another rule
        about += ", the same draws for all"
    return ui.text("about", about, lead=f"Room {room.code}", style="title grow")
