"""A game's results on the projector."""

from collections.abc import Callable, Sequence
from html import escape
from typing import ClassVar

import panel as pn

from trendbandits.rooms.results import results
from trendbandits.rooms.room import Player, Room
from trendbandits.runtime.control import Control
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.jobs.runner import Runner
from trendbandits_app.rooms.findings import Findings
from trendbandits_app.rooms.hosting import source
from trendbandits_app.rooms.lobby import shown_names
from trendbandits_app.session import Post
from trendbandits_app.views import layout
from trendbandits_app.views.plot import Plot

_TITLES = {"scores": "Scores", "luck": "Luck and skill", "shares": "Share on each arm"}
_LAYOUT = {
    0: '"words" "scores" "luck" "shares" "ranking" / 100%',
    layout.ROOMY: f'"scores luck ranking" 1.15fr "shares shares ranking" 1fr "words words ranking"'
    f" / 1fr 1fr min(27%, {layout.side(340)})",
}
_RANKING = """
td:first-child { max-width: 0; width: 100%; overflow: hidden; text-overflow: ellipsis; }
:host(.scrolls) .form { padding-left: 4px; }
"""
_WORDS = ".text { font-size: calc(1.15 * var(--text)) } .text b { margin-right: .3em }"
_LINKS = """
:host { flex: none !important; font: calc(1.15 * var(--text)) var(--font) }
a { display: inline-block; margin-right: 1.5em; padding: 4px 0; color: var(--accent) !important }
"""


def links() -> pn.pane.HTML:
    return pn.pane.HTML(disable_math=True, stylesheets=[_LINKS], margin=0, visible=False)


class Debrief:
    """`changed` is called when there are other things to export."""

    key = "results"
    has_script: ClassVar[bool] = False

    def __init__(self, post: Post, changed: Callable[[], None]) -> None:
        self.post, self._changed = post, changed
        self.runner = Runner(post, self._draw)
        self.figures: dict[str, str] = {}
        self.findings: Findings | None = None
        self._asked: tuple[Room, int, list[str], list[Player], str] | None = None
        self._plots = {
            name: Plot(name, title, least_height=220 if name == "scores" else 170, hover=False)
            for name, title in _TITLES.items()
        }
        tables = [source("../views/play/tables.css"), _RANKING]
        self._ranking = Form(css_classes=["scrolls"], stylesheets=tables)
        self._status, self._words, self._link = Form(), Form(stylesheets=[_WORDS]), links()
        panels = {name: plot.panel for name, plot in self._plots.items()}
        words = layout.stack(self._words, self._link)
        self._grid = layout.grid(_LAYOUT, **panels, ranking=self._ranking, words=words)
        self.panel = layout.tab(self._status, self._grid)
        self.panel.visible = False

    def show(self, room: Room, game: int, players: Sequence[Player], page: str) -> None:
        named = zip(shown_names(room, players), players, strict=True)
        took_part = [(name, p) for name, p in named if p.attempt and p.attempt.moves]
        asked = room, game, [name for name, _ in took_part], [p for _, p in took_part], page
        if asked == self._asked:
            return
        self._asked, self.panel.visible = asked, True
        attempts = tuple(p.attempt for _, p in took_part if p.attempt)
        job = Job(
            ("room", room.code, attempts),
            lambda **control: results(room.design, attempts, Control(**control)),
        )
        self.runner.request({"results": job} if attempts else {})

    def hide(self) -> None:
        self._asked, self.panel.visible = None, False
        self.runner.stop()

    def export(self) -> Export:
        if self.findings is None:
            raise ValueError("There are no results to export yet.")
        return self.findings.export()

    def _draw(self) -> None:
        if self._asked is None:
            return
        room, game, names, players, page = self._asked
        found, status = self.runner.results.get("results"), None
        self.findings = found and Findings(room, game, names, players, found)
        self._grid.visible = found is not None
        if self.findings:
            self._draw_findings(self.findings, page)
        else:
            words = "Computing the results…" if players else "Nobody pulled an arm in this game."
            status = ui.text("status", self.runner.errors.get("results", words), style="title")
        self._status.show([status])
        if self.figures != (figures := _TITLES if found else {}):
            self.figures = figures
            self.post(self._changed)

    def _draw_findings(self, findings: Findings, page: str) -> None:
        for name, chart in findings.charts().items():
            self._plots[name].show(chart)
        self._ranking.show([findings.ranking()])
        self._words.show(findings.words())
        link = findings.mistake_link(page)
        self._link.visible = bool(link)
        self._link.object = f'<a href="{escape(link)}" target="_blank">Open it in Errors</a>'
