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
from trendbandits_app.forms.form import refusal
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


def sentence(fault: object) -> str:
    """An engine's message as the page says it."""
    words = refusal(ValueError(fault))
    return words if words.endswith((".", "?")) else f"{words}."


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
        self._answers, self._fault, self._used = Answers(), "", False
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

    def controls(self, title: str, *more: ui.Item | None) -> ui.Item | None:
        """`more` are further actions on the value."""
        if self._content is None:
            return None
        reading, busy = self._reading, bool(self.runner.running)
        fault = self._fault or (reading.fault if reading else "")
        if busy:
            said = ui.text("reading", "Reading…", style="muted grow", role="status")
        elif fault or reading is None:
            said = ui.text("unread", fault, style="error grow", role="alert")
        else:
            doubt = "" if self._used else reading.layout.doubt
            words = "In use." if self._used else "Nothing has changed yet."
            words = f"Check the roles: {doubt}." if doubt else words
            style = "warning grow" if doubt else "grow"
            said = ui.text("read", words, lead=f"{reading.summary}.", style=style, role="status")
        ready = self.value is not None
        use = ui.button(
            f"Use this {title}", self._apply, style="primary" * (not self._used), disabled=not ready
        )
        close = ui.button("Close", self._close, key=f"close {title}", style="quiet")
        parts = [
            *(self._preview(reading) if reading else ()),
            ui.row("understood", [said, ui.row("actions", [use, *more, close])]),
        ]
        return ui.section(f"Your {title}", parts, style="upload")

    def _preview(self, reading: Reading) -> list[ui.Item]:
        layout, columns = reading.layout, []
        filled = [
            k
            for k, name in enumerate(layout.headings)
            if name or any(r.cells[k] for r in reading.rows)
        ]
        shown = [k for n, k in enumerate(filled) if n < _SHOWN_COLUMNS or layout.roles[k]]
        for k in shown[: 2 * _SHOWN_COLUMNS]:
            name, roles = layout.names[k][:_SHOWN_LETTERS], {"": "Not used", **self._reader.roles}
            choose = partial(self._set_role, k)
            cells = "\n".join(row.cells[k][:_SHOWN_LETTERS] or " " for row in reading.rows)
            parts = [
                ui.select(name, layout.roles[k], choose, roles, key=f"role {k}"),
                ui.text(f"cells {k}", cells, style="cells"),
            ]
            columns.append(
                ui.row(f"column {k}", parts, style="column" + " used" * bool(layout.roles[k]))
            )
        answers, headed = self._answers, any(layout.headings)
        switches = [
            ui.switch(
                "It has headings", headed, lambda now: self._ask(Answers(None, now, answers.across))
            ),
            ui.switch(
                "Pulls run across", bool(answers.across), lambda now: self._ask(Answers(across=now))
            )
            if self._reader.may_run_across
            else None,
        ]
        return [ui.row("columns", columns, style="columns"), ui.row("shape", switches)]

    def _set_role(self, column: int, role: str) -> None:
        """A role that only one column can have moves here."""
        roles = self._answers.roles or (self._reading.layout.roles if self._reading else ())
        others = ["" if old == role and role != "payouts" else old for old in roles]
        chosen = tuple(role if k == column else old for k, old in enumerate(others))
        if self._reading:
            self._reading = self._reading._replace(
                layout=replace(self._reading.layout, roles=chosen)
            )
        self._ask(replace(self._answers, roles=chosen))

    def _ask(self, answers: Answers) -> None:
        content = self._content or b""
        self._answers, self._fault, self._used = answers, "", False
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

    def _apply(self) -> None:
        try:
            self._use(self.value)
            self._used, self._fault = True, ""
        except ValueError as error:
            self._fault = sentence(error)
        self._redraw()

    def _close(self) -> None:
        self.forget()
        self._redraw()
