"""The lecturer's page. It reads the room from its file, whichever process the students reach."""

from html import escape
from urllib.parse import urljoin

import panel as pn

from trendbandits.rooms.lecturer import Lecturer
from trendbandits.rooms.room import NoRoom, Player, Room
from trendbandits_app.export.menu import export_menu
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.frame import look
from trendbandits_app.frame.buttons import ThemeButton
from trendbandits_app.rooms import hosting
from trendbandits_app.rooms.controls import RoomControls
from trendbandits_app.rooms.debrief import Debrief, links
from trendbandits_app.rooms.lobby import Lobby
from trendbandits_app.session import in_session, poster

_LOOK_MS = 700
_BAR = """
:host { min-width: 0; align-self: center !important; }
.form { padding: 6px 0 6px 10px; }
.menu { --label-width: 3.6em; }
.menu > button { white-space: nowrap; }
.menu > .items { width: 24em; }
.menu.ending > .items { width: max-content; padding: 6px; }
.menu .text.switch, .menu .text.select { padding-block: 4px; }
@container (width < 700px) {
  :host(.bar) .form { padding-left: 0; column-gap: 2px; }
  .form > .text.title { display: none; }
  .form > .menu > button, .form > .button > button { padding: 0 6px; }
}
"""
_TOP = {"height": "auto", "min-height": "calc(52px * var(--scale))"}
_NOT_YOURS = "Only the lecturer's secret address opens this view, and only until the room expires."


class Projector:
    def __init__(self, code: str) -> None:
        self._code, self._page, self._post = code, "", poster()
        self._lecturer = Lecturer(hosting.DATABASE, "")
        self._addresses: list[str] = []
        self._earlier: int | None = None  # a game that is shown in place of the present one
        self._shown: object = None
        self.bar = Form(css_classes=["bar"], stylesheets=[_BAR])
        self._notice, self._way_out = Form(styles={"flex": "none"}), links()
        self.lobby = Lobby(self.arrive)
        self.debrief = Debrief(self._post, self._redraw)
        self._controls = RoomControls(self._lecturer, self.bar, self._redraw)
        parts = self._notice, self._way_out, self.lobby, self.debrief.panel
        self.panel = pn.Column(
            pn.Row(self.bar, ThemeButton(), css_classes=["top"], styles=_TOP, margin=0),
            pn.Column(*parts, css_classes=["main"], margin=0),
            css_classes=["frame"],
            stylesheets=[look.TOKENS, look.LAYOUT],
            styles={"height": "100dvh"},
            sizing_mode="stretch_both",
            margin=0,
        )

    def arrive(self, key: str, page: str) -> None:
        if not self._page and in_session():
            pn.state.add_periodic_callback(self._look_again, _LOOK_MS)
        self._lecturer.key, self._page, self._addresses = key, page, []
        self._redraw()

    def refresh(self) -> None:
        try:
            hosting.require_routes()
            room = self._lecturer.room()
            self._earlier = None if room.phase == "playing" else self._earlier
            game = self._earlier or room.game
            players = self._lecturer.players(game)
        except ValueError as error:
            self._refuse(_NOT_YOURS if isinstance(error, NoRoom) else str(error))
            return
        if self._shown != (now := (room.revision, game, players)):
            self._shown = now
            self._draw(room, game, players)

    def close(self) -> None:
        self.debrief.runner.close()

    def _look_again(self) -> None:
        self._post(self.refresh)

    def _redraw(self) -> None:
        self._shown = None
        self.refresh()

    def _draw(self, room: Room, game: int, players: list[Player]) -> None:
        controls, earlier = self._controls, game != room.game
        if not self._addresses:
            self._addresses = hosting.student_addresses(self._page, room.code)
            controls.address, self._way_out.visible = self._addresses[0], False
            self._tell("")
        if over := earlier or room.phase in ("ended", "revealed"):
            self.lobby.clear()
            self.debrief.show(room, game, players, self._page)
        else:
            self.debrief.hide()
            self.lobby.display(controls.address, room, players)
        games = {n: f"Game {n}" for n in range(1, room.game + 1)}
        problem, choice = room.design.problem, room.game > 1 and room.phase != "playing"
        about = f"{len(problem.arms)} arms, {problem.horizon} rounds"
        about += ", the same draws for all" if room.rules.same_draws and not earlier else ""
        self.bar.show(
            [
                ui.text("about", about, lead=f"Room {room.code}", style="title grow"),
                ui.select("Game", game, self._look_back, games, style="bare") if choice else None,
                controls.rules(room),
                controls.room(room, players, self._page, self._addresses),
                export_menu(self.debrief, self.bar, self._tell) if over else None,
                *([] if earlier else controls.next_step(room, players)),
            ]
        )

    def _look_back(self, game: int) -> None:
        self._earlier = game if game < self._lecturer.room().game else None
        self._redraw()

    def _tell(self, notice: str) -> None:
        self._notice.show([ui.text("notice", notice, style="warning") if notice else None])

    def _refuse(self, why: str) -> None:
        self._shown, self._addresses = None, []
        self.lobby.clear()
        self.debrief.hide()
        self.bar.show([ui.text("about", "", lead="trendbandits", style="title grow")])
        self._tell(why)
        code = "".join(filter(str.isalpha, self._code))
        join = escape(urljoin(self._page, f"r/{code}"))
        self._way_out.visible = True
        self._way_out.object = (
            f'<a href="{join}">Join the room as a player</a>'
            f'<a href="{escape(self._page)}">Open the dashboard</a>'
        )
