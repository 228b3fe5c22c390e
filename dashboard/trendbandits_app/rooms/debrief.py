"""A game's results on the projector."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import Any, ClassVar, NamedTuple

import panel as pn

from trendbandits.rooms.results import Results, results
from trendbandits.rooms.room import Attempt, Player, Room
from trendbandits.runtime.control import Control
from trendbandits.scenario.model import Scenario
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs.pool import Job
from trendbandits_app.jobs.runner import Runner
from trendbandits_app.rooms.findings import Entrant, Findings, entrants_of
from trendbandits_app.rooms.hosting import source
from trendbandits_app.session import Post
from trendbandits_app.views import layout
from trendbandits_app.views.plot import Plot

_TITLES = {"scores": "Scores", "luck": "Luck and skill", "shares": "Share on each arm"}
_LEAST_HEIGHTS = {"scores": 220, "luck": 170, "shares": 170}
_LAYOUT = {
    0: '"words" "scores" "luck" "shares" "ranking" / 100%',
    layout.ROOMY: (
        '"scores luck ranking" 1.15fr "shares shares ranking" 1fr "words words ranking"'
        f" / 1fr 1fr min(27%, {layout.side(340)})"
    ),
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


class _Subject(NamedTuple):
    """The game whose results are wanted."""

    room: Room
    game: int
    entrants: list[Entrant]
    page: str  # the dashboard's address


def links_pane() -> pn.pane.HTML:
    """A hidden pane for a line of links."""
    return pn.pane.HTML(disable_math=True, stylesheets=[_LINKS], margin=0, visible=False)


class Debrief:
    """`on_new_figures` is called when there are other things to export."""

    key = "results"
    has_script: ClassVar[bool] = False

    def __init__(self, post: Post, on_new_figures: Callable[[], None]) -> None:
        self.post = post
        self.runner = Runner(post, self._draw)
        self.figures: dict[str, str] = {}
        self.findings: Findings | None = None
        self._on_new_figures = on_new_figures
        self._subject: _Subject | None = None
        self._plots = {
            name: Plot(name, title, least_height=_LEAST_HEIGHTS[name], hover=False)
            for name, title in _TITLES.items()
        }
        table_styles = [source("../views/play/tables.css"), _RANKING]
        self._ranking = Form(css_classes=["scrolls"], stylesheets=table_styles)
        self._status = Form()
        self._words = Form(stylesheets=[_WORDS])
        self._link = links_pane()
        self._grid = layout.grid(
            _LAYOUT,
            scores=self._plots["scores"].panel,
            luck=self._plots["luck"].panel,
            shares=self._plots["shares"].panel,
            ranking=self._ranking,
            words=layout.stack(self._words, self._link),
        )
        self.panel = layout.tab(self._status, self._grid)
        self.panel.visible = False

    def show(self, room: Room, game: int, players: Sequence[Player], page: str) -> None:
        subject = _Subject(room=room, game=game, entrants=entrants_of(room, players), page=page)
        if subject == self._subject:
            return
        self._subject = subject
        self.panel.visible = True
        attempts = tuple(entrant.attempt for entrant in subject.entrants)
        jobs = {}
        if attempts:
            work = partial(_compute, room.design, attempts)
            jobs["results"] = Job(key=("room", room.code, attempts), work=work)
        self.runner.request(jobs)

    def hide(self) -> None:
        self._subject = None
        self.panel.visible = False
        self.runner.stop()

    def export(self) -> Export:
        if self.findings is None:
            raise ValueError("There are no results to export yet.")
        return self.findings.export()

    def _draw(self) -> None:
        subject = self._subject
        if subject is None:
            return
        found = self.runner.results.get("results")
        self._grid.visible = found is not None
        if found is None:
            self.findings = None
            self._status.show([ui.text("status", self._why_no_results(subject), style="title")])
        else:
            self.findings = Findings(
                room=subject.room, game=subject.game, entrants=subject.entrants, results=found
            )
            self._status.show([])
            self._draw_findings(self.findings, subject.page)
        figures = {} if found is None else _TITLES
        if figures != self.figures:
            self.figures = figures
            self.post(self._on_new_figures)

    def _why_no_results(self, subject: _Subject) -> str:
        if not subject.entrants:
            return "Nobody pulled an arm in this game."
        return self.runner.errors.get("results", "Computing the results…")

    def _draw_findings(self, findings: Findings, page: str) -> None:
        for name, chart in findings.charts().items():
            self._plots[name].show(chart)
        self._ranking.show([findings.ranking()])
        self._words.show(findings.words())
        link = findings.mistake_link(page)
        self._link.visible = bool(link)
        self._link.object = f'<a href="{escape(link)}" target="_blank">Open it in Errors</a>'


def _compute(design: Scenario, attempts: Sequence[Attempt], **control: Any) -> Results:
    return results(design, attempts, Control(**control))
