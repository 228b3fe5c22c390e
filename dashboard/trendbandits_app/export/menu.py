"""The Export menu. Files are written on a worker thread."""

import asyncio
import io
import logging
from collections.abc import Callable
from concurrent import futures
from functools import partial
from threading import Event, Lock
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar, runtime_checkable

from trendbandits.plots import paper
from trendbandits.plots.elements import Chart
from trendbandits.runtime.control import Control
from trendbandits_app.export.content import Export
from trendbandits_app.export.report import Draw, report
from trendbandits_app.export.script import script
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.jobs import pool
from trendbandits_app.markup import file_stem
from trendbandits_app.session import Post

_Made = TypeVar("_Made")
_FIGURE_KINDS = ("svg", "pdf", "png")
_ONE_AT_A_TIME = Lock()  # since Matplotlib's settings are global
_STYLE = """
.menu .text.plot { flex: 1 0 130px; padding: 0 10px; }
.menu .text.plot ~ .button > button { padding: 5px 8px; color: var(--accent); }
"""


class Exporter(Protocol):
    """A tab, or a room's results."""

    key: str
    has_script: ClassVar[bool]
    figures: Any  # the titles of the plots on show, by name
    post: Post

    def export(self) -> Export: ...


@runtime_checkable
class Teacher(Protocol):
    """A tab that can also be exported as a lesson."""

    def make_lesson(self, send: Callable[[str, str], None], tell: Callable[[str], None]) -> None:
        """Start on it. Raises ValueError, with the reason, if there can be none."""


class _Download(NamedTuple):
    """One of the menu's files."""

    ending: str  # of its name
    make: Callable[[Export, Draw], bytes | str]
    send: Callable[[str, bytes | str], None]  # takes its name and its content to the browser


def export_menu(view: Exporter, form: Form, tell: Callable[[str], None]) -> ui.FormItem:
    """`form` hands the files to the browser, and `tell` says what went wrong with one."""

    def button(label: str, download: _Download, **props: Any) -> ui.FormItem:
        return ui.button(label, partial(_export, view, download, tell), **props)

    items = []
    if view.figures:
        items.append(ui.text("plots", "Plots, fit for a paper", style="heading"))
    for name, title in view.figures.items():
        row = [ui.text(f"plot {name}", title, style="plot")]
        for kind in _FIGURE_KINDS:
            download = _Download(f"-{name}.{kind}", partial(_figure, name, kind), form.download)
            row.append(button(kind.upper(), download, key=f"{name}.{kind}"))
        items.append(ui.row(f"export {name}", row))

    numbers = _Download(f"-{view.key}.csv", lambda shown, _: shown.csv(), form.download)
    whole = _Download(".html", report, form.download)
    items.append(ui.text("whole tab", "The whole tab", style="heading"))
    items.append(button("Numbers as CSV", numbers))
    items.append(button("Report as HTML", whole, detail="One file that works offline"))
    if isinstance(view, Teacher):
        about = "A slider moves through these points, offline"
        start = partial(_start_lesson, view, form, tell)
        items.append(ui.button("Lesson as HTML", start, detail=about))
    if view.has_script:
        saved = _Download(".py", lambda shown, _: script(shown), form.download)
        about = "A script that computes this without the page"
        items.append(button("Copy as Python", saved._replace(send=form.copy), detail=about))
        items.append(button("Save as Python", saved))
    if _STYLE not in form.stylesheets:
        form.stylesheets = [*form.stylesheets, _STYLE]
    return ui.menu("Export", items)


def draw(
    chart: Chart,
    kind: str,
    loop: asyncio.AbstractEventLoop | None = None,
    warn: Callable[[str], object] = lambda warning: None,
) -> bytes:
    """The chart as a file. HoloViews builds it on `loop`, where pages use HoloViews too."""
    figure = on_loop(loop, partial(paper.figure, chart))
    file = io.BytesIO()
    if warning := paper.write(figure, file, kind):
        warn(warning)
    return file.getvalue()


def on_loop(
    loop: asyncio.AbstractEventLoop | None, call: Callable[[], _Made], cancel: Event | None = None
) -> _Made:
    """Make the call on the loop, if there is one, and wait for it.

    A job passes its `cancel`, or a server that stops would wait for it for ever.
    """

    async def run() -> _Made:
        return call()

    if loop is None:
        return call()
    made = asyncio.run_coroutine_threadsafe(run(), loop)
    while futures.wait([made], timeout=0.2).not_done:
        Control(cancel=cancel).check()
    return made.result()


def _export(view: Exporter, download: _Download, tell: Callable[[str], None]) -> None:
    try:
        shown = view.export()
    except Exception as error:
        tell(_failure(error))
        return
    tell("")
    stem = file_stem(shown.scenario.name)
    name = stem + download.ending
    if download.ending.startswith(f"-{stem}."):  # or a plain sweep would be "sweep-sweep.pdf"
        name = download.ending.removeprefix("-")
    render = partial(draw, loop=running_loop(), warn=lambda why: view.post(partial(tell, why)))

    def work() -> None:
        try:
            with _ONE_AT_A_TIME:
                content = download.make(shown, render)
        except Exception as error:
            view.post(partial(tell, _failure(error)))
        else:
            view.post(partial(download.send, name, content))

    pool.POOL.later(0, work)


def _start_lesson(view: Teacher, form: Form, tell: Callable[[str], None]) -> None:
    tell("")
    try:
        view.make_lesson(form.download, tell)
    except Exception as error:
        tell(_failure(error))


def _failure(error: Exception) -> str:
    """What to tell the user. A ValueError gives a reason; anything else is our own fault."""
    if isinstance(error, ValueError):
        return f"Nothing was exported. {error}"
    logging.getLogger(__name__).error("An export failed", exc_info=error)
    return f"Nothing was exported, because of a fault ({type(error).__name__}: {error})."


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:  # a script has none
        return None


def _figure(name: str, kind: str, shown: Export, render: Draw) -> bytes:
    if name not in shown.charts:
        raise ValueError("That plot is no longer on show.")
    return render(shown.charts[name], kind)
