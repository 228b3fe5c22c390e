"""Files that a visitor sent: their first rows, a role for each column, and what that reads as."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple
from uuid import uuid4

from trendbandits.data.layout import Layout, Question
from trendbandits.data.sheet import Row, Sheet
from trendbandits.runtime import rates
from trendbandits.runtime.control import Control, Progress
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import refusal, sentence
from trendbandits_app.jobs.pool import Job
from trendbandits_app.jobs.runner import Runner
from trendbandits_app.session import poster

STYLE = Path(__file__).with_name("upload.css").read_text("utf-8")
ACCEPTED = ".csv,.tsv,.txt,.dat,.xlsx"
_SHOWN_ROWS = 4
_SHOWN_COLUMNS = 60
_SHOWN_LETTERS = 40

Files = Sequence[ui.UploadedFile]


@dataclass(frozen=True)
class Answers:
    """What the visitor has said about the files. None leaves it to the reader."""

    roles: tuple[str, ...] | None = None
    headed: bool | None = None
    across: bool | None = None
    replies: Mapping[str, bool] = field(default_factory=dict)  # by a `Question`'s argument


class Understood(NamedTuple):
    value: Any
    summary: str
    notes: Sequence[str] = ()
    asks: Sequence[Question] = ()  # what was assumed, and can be answered otherwise


class Opened(NamedTuple):
    sheet: Sheet  # the one on show
    layout: Layout  # as the reader suggests it
    read: Callable[[Layout, Control], Understood]


class Reader(NamedTuple):
    """One kind of table. `open` and its result run on a worker, and raise ValueError."""

    roles: Mapping[str, str]  # with their labels
    open: Callable[[Files, Answers], Opened]
    may_repeat: Callable[[Layout, str], bool]  # whether several columns can have this role
    may_run_across: bool = False


class Reading(NamedTuple):
    layout: Layout
    rows: list[Row]
    understood: Understood | None = None
    fault: str = ""
    question: Question | None = None


def _read(
    reader: Reader, files: Files, answers: Answers, progress: Progress, cancel: Event
) -> Reading:
    sheet, layout, read = reader.open(files, answers)
    if answers.roles is not None:
        layout = replace(layout, roles=answers.roles, doubt="")
    rows = layout.body(sheet)[:_SHOWN_ROWS]
    try:
        return Reading(layout, rows, understood=read(layout, Control(progress, cancel)))
    except Question as question:
        return Reading(layout, rows, question=question)
    except ValueError as error:
        return Reading(layout, rows, fault=sentence(error))


class Upload:
    """`use(value)` is called by itself for files that leave no doubt, and else on a click.

    `is_in_use(value)` tells whether the scenario holds it now, which Undo can change.
    """

    def __init__(
        self,
        reader: Reader,
        *,
        use: Callable[[Any], None],
        is_in_use: Callable[[Any], bool],
        redraw: Callable[[], None],
    ) -> None:
        self._reader = reader
        self._use = use
        self._is_in_use = is_in_use
        self._redraw = redraw
        self._files: Files = ()
        self._answers = Answers()
        self._questions: dict[str, Question] = {}  # they stay, so that an answer can be changed
        self._fault = ""
        self._confirmed = False
        self._reading: Reading | None = None
        self.runner = Runner(poster(), self._finished)

    @property
    def value(self) -> Any:
        """What the files read as under the roles on show, or None."""
        if self._reading and self._reading.understood and self.runner.results:
            return self._reading.understood.value
        return None

    def receive(self, files: Files) -> None:
        self._files = files
        self._reading = None
        self._questions = {}
        self._ask(Answers())

    def forget(self) -> None:
        self._files = ()
        self._reading = None
        self._fault = ""
        self.runner.request({})

    def settle(self) -> None:
        """The roles on show have been accepted, so they may fold away."""
        self._confirmed = True

    def controls(self, title: str) -> ui.FormItem | None:
        if not self._files:
            return None
        loaded = self.value is not None and self._is_in_use(self.value)
        use = ui.button(
            f"Use this {title}",
            self._confirm,
            style="primary",
            disabled=self.value is None,
        )
        close = ui.button("Close", self._close, key=f"close {title}", style="quiet")
        actions = ui.row("actions", [None if loaded else use, close])
        parts = [ui.row("understood", [self._state(loaded), actions])]
        if self._reading:
            understood = self._reading.understood
            notes = understood.notes if understood else ()
            parts += [ui.text(note, note, style="muted note") for note in notes]
            parts += [self._choice(question) for question in self._questions.values()]
            preview = ui.section(
                f"The {title}'s first rows and their roles",
                self._preview(self._reading),
                open=not self._confirmed,
                key=f"preview {self._confirmed}",
            )
            parts.append(preview)
        return ui.row(f"your {title}", parts, style="sent")

    def _state(self, loaded: bool) -> ui.FormItem:
        reading = self._reading
        if self.runner.running:
            return ui.text("reading", "Reading…", style="muted grow", role="status")
        if reading and reading.question and not self._fault:
            words = sentence(reading.question.doubt)
            return ui.text("asked", words, lead="Which is it?", style="warning grow", role="alert")
        if self._fault or reading is None or reading.understood is None:
            fault = self._fault or (reading.fault if reading else "")
            return ui.text("unread", fault, style="error grow", role="alert")
        lead = f"{reading.understood.summary}."
        if reading.layout.doubt and not loaded:
            words = f"Check the roles: {reading.layout.doubt}."
            return ui.text("read", words, lead=lead, style="warning grow", role="status")
        words = "Loaded." if loaded else "Not loaded."
        return ui.text("read", words, lead=lead, style="grow", role="status")

    def _choice(self, question: Question) -> ui.FormItem:
        def reply(answer: bool) -> None:
            replies = {**self._answers.replies, question.argument: answer}
            self._ask(replace(self._answers, replies=replies))

        return ui.select(
            "Read it with",
            self._answers.replies.get(question.argument, question.assumed),
            reply,
            {True: refusal(question.yes), False: refusal(question.no)},
            key=f"answer {question.argument}",
            style="segments answer",
        )

    def _preview(self, reading: Reading) -> list[ui.FormItem]:
        layout = reading.layout
        across = self._answers.across
        filled = [
            k
            for k, name in enumerate(layout.headings)
            if name or any(row.cells[k] for row in reading.rows)
        ]
        used_first = sorted(filled, key=lambda k: not layout.roles[k])

        def head(headed: bool) -> None:
            self._ask(Answers(headed=headed, across=across))

        def turn(across: bool) -> None:
            self._ask(Answers(across=across))

        switches = [ui.switch("It has headings", any(layout.headings), head)]
        if self._reader.may_run_across:
            switches.append(ui.switch("Pulls run across", bool(across), turn))
        columns = [self._column(reading, k) for k in sorted(used_first[:_SHOWN_COLUMNS])]
        return [ui.row("columns", columns, style="columns"), ui.row("shape", switches)]

    def _column(self, reading: Reading, k: int) -> ui.FormItem:
        name = reading.layout.names[k][:_SHOWN_LETTERS]
        role = reading.layout.roles[k]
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
        if not self._reader.may_repeat(layout.given({column: role}), role):
            layout = layout.given(dict.fromkeys(layout.columns(role), ""))
        layout = layout.given({column: role})
        self._reading = self._reading._replace(layout=layout)
        self._ask(replace(self._answers, roles=layout.roles))

    def _ask(self, answers: Answers) -> None:
        self._answers = answers
        self._questions = {k: q for k, q in self._questions.items() if k in answers.replies}
        self._fault = ""
        self._confirmed = False
        work = partial(_read, self._reader, self._files, answers)
        seconds = (rates.READ_BYTE * sum(len(file.content) for file in self._files)).seconds()
        self.runner.request({"read": Job(uuid4(), work, seconds)})
        if self.runner.waiting:
            self.runner.run()

    def _finished(self) -> None:
        if reading := self.runner.results.get("read"):
            self._reading = reading
            asked = reading.understood.asks if reading.understood else [reading.question]
            self._questions |= {question.argument: question for question in asked if question}
            as_suggested = self._answers == Answers(replies=self._answers.replies)
            if reading.understood and as_suggested and not reading.layout.doubt:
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
            self._fault = ""
        except ValueError as error:
            self._fault = sentence(error)
            self._confirmed = False
        self._redraw()

    def _close(self) -> None:
        self.forget()
        self._redraw()
