"""A table that a visitor sent: its first rows, a role for each column, and what that reads as."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple
from uuid import uuid4

from trendbandits.data.layout import Layout
from trendbandits.data.sheet import Row, Sheet
from trendbandits.runtime.control import Control, Progress
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import sentence
from trendbandits_app.jobs.pool import Job
from trendbandits_app.jobs.runner import Runner
from trendbandits_app.session import poster

STYLE = Path(__file__).with_name("upload.css").read_text("utf-8")
ACCEPTED = ".csv,.tsv,.txt,.dat,.xlsx"
_BYTES_A_SECOND = 10e6
_SHOWN_ROWS, _SHOWN_COLUMNS, _SHOWN_LETTERS = 4, 60, 40


@dataclass(frozen=True)
class Answers:
    """What the visitor has said about the file. None leaves it to the reader."""

    roles: tuple[str, ...] | None = None
    headed: bool | None = None
    across: bool | None = None


class Reader(NamedTuple):
    """One kind of table. The functions run on a worker, and raise ValueError."""

    roles: Mapping[str, str]  # with their labels
    suggest: Callable[[bytes, Answers], tuple[Sheet, Layout]]
    read: Callable[[Sheet, Layout, Answers, Control], tuple[Any, str]]  # a value and its summary
    may_run_across: bool = False


class Reading(NamedTuple):
    layout: Layout
    rows: list[Row]
    value: Any = None
    summary: str = ""
    fault: str = ""


def _read(
    reader: Reader, content: bytes, answers: Answers, progress: Progress, cancel: Event
) -> Reading:
    sheet, layout = reader.suggest(content, answers)
    if answers.roles is not None:
        layout = replace(layout, roles=answers.roles, doubt="")
    shown = Reading(layout, layout.body(sheet)[:_SHOWN_ROWS])
    try:
        value, summary = reader.read(sheet, layout, answers, Control(progress, cancel))
    except ValueError as error:
        return shown._replace(fault=sentence(error))
    return shown._replace(value=value, summary=summary)


class Upload:
    """`use(value)` is called by itself for a file that leaves no doubt, and else on a click."""

    def __init__(
        self, reader: Reader, use: Callable[[Any], None], redraw: Callable[[], None]
    ) -> None:
        self._reader, self._use, self._redraw = reader, use, redraw
        self._content: bytes | None = None
        self._answers, self._fault = Answers(), ""
        self._used = self._confirmed = False
        self._reading: Reading | None = None
        self.runner = Runner(poster(), self._finished)

    @property
    def value(self) -> Any:
        """What the file reads as under the roles on show, or None."""
        return self._reading.value if self._reading and self.runner.results else None

    def receive(self, content: bytes) -> None:
        self._content, self._reading = content, None
        self._ask(Answers())

    def forget(self) -> None:
        self._content, self._reading, self._fault = None, None, ""
        self.runner.request({})

    def settle(self) -> None:
        """The roles on show have been accepted, so they may fold away."""
        self._confirmed = True

    def controls(self, title: str, *more: ui.Item | None) -> ui.Item | None:
        """`more` are further actions on the value."""
        if self._content is None:
            return None
        look = "" if self._used or self._confirmed else "primary"
        use = ui.button(f"Use this {title}", self._confirm, style=look, disabled=self.value is None)
        close = ui.button("Close", self._close, key=f"close {title}", style="quiet")
        parts = [ui.row("understood", [self._state(), ui.row("actions", [use, *more, close])])]
        if self._reading:
            preview, folded = self._preview(self._reading), self._confirmed
            label, key = f"The {title}'s first rows and their roles", f"preview {folded}"
            parts.append(ui.section(label, preview, open=not folded, key=key))
        return ui.row(f"your {title}", parts, style="sent")

    def _state(self) -> ui.Item:
        reading = self._reading
        if self.runner.running:
            return ui.text("reading", "Reading…", style="muted grow", role="status")
        if self._fault or reading is None or reading.fault:
            fault = self._fault or (reading.fault if reading else "")
            return ui.text("unread", fault, style="error grow", role="alert")
        words, style = "Nothing has changed yet.", "grow"
        if self._used or self._confirmed:
            words = "Loaded."
        elif reading.layout.doubt:
            words, style = f"Check the roles: {reading.layout.doubt}.", "warning grow"
        return ui.text("read", words, lead=f"{reading.summary}.", style=style, role="status")

    def _preview(self, reading: Reading) -> list[ui.Item]:
        layout, rows, across = reading.layout, reading.rows, self._answers.across
        every = enumerate(layout.headings)
        filled = [k for k, name in every if name or any(row.cells[k] for row in rows)]
        shown = sorted(sorted(filled, key=lambda k: not layout.roles[k])[:_SHOWN_COLUMNS])

        def head(headed: bool) -> None:
            self._ask(Answers(headed=headed, across=across))

        def turn(across: bool) -> None:
            self._ask(Answers(across=across))

        switches = [ui.switch("It has headings", any(layout.headings), head)]
        if self._reader.may_run_across:
            switches.append(ui.switch("Pulls run across", bool(across), turn))
        columns = [self._column(reading, k) for k in shown]
        return [ui.row("columns", columns, style="columns"), ui.row("shape", switches)]

    def _column(self, reading: Reading, k: int) -> ui.Item:
        name, role = reading.layout.names[k][:_SHOWN_LETTERS], reading.layout.roles[k]
        roles = {"": "Not used", **self._reader.roles}
        cells = "\n".join(row.cells[k][:_SHOWN_LETTERS] or " " for row in reading.rows)
        parts = [
            ui.select(name, role, partial(self._set_role, k), roles, key=f"role {k}"),
            ui.text(f"cells {k}", cells, style="cells"),
        ]
        return ui.row(f"column {k}", parts, style="column used" if role else "column")

    def _set_role(self, column: int, role: str) -> None:
        """A role that only one column can have moves here."""
        assert self._reading is not None
        layout = self._reading.layout
        others = ["" if old == role and role != "payouts" else old for old in layout.roles]
        chosen = tuple(role if k == column else old for k, old in enumerate(others))
        self._reading = self._reading._replace(layout=replace(layout, roles=chosen))
        self._ask(replace(self._answers, roles=chosen))

    def _ask(self, answers: Answers) -> None:
        content = self._content or b""
        self._answers, self._fault = answers, ""
        self._used = self._confirmed = False
        work = partial(_read, self._reader, content, answers)
        self.runner.request({"read": Job(uuid4(), work, len(content) / _BYTES_A_SECOND)})
        if self.runner.waiting:
            self.runner.run()

    def _finished(self) -> None:
        if reading := self.runner.results.get("read"):
            self._reading = reading
            if self._answers == Answers() and not reading.layout.doubt and not reading.fault:
                self._apply()
        elif self.runner.errors:
            self._fault = sentence(self.runner.errors["read"])
        self._redraw()

    def _confirm(self) -> None:
        self.settle()
        self._apply()

    def _apply(self) -> None:
        try:
            self._use(self.value)
            self._used, self._fault = True, ""
        except ValueError as error:
            self._fault, self._confirmed = sentence(error), False
        self._redraw()

    def _close(self) -> None:
        self.forget()
        self._redraw()
