"""The Export menu. Files are written on a worker thread."""

import asyncio
import io
import logging
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, Protocol

from trendbandits.plots import paper
from trendbandits.plots.elements import Chart
from trendbandits_app.export.content import Export
from trendbandits_app.export.report import Draw, report
from trendbandits_app.export.script import script
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.session import Post

_WORKER = ThreadPoolExecutor(1, "export")  # one at a time: Matplotlib's settings are global
_STYLE = """
.menu .text.plot { flex: 1 0 130px; padding: 0 10px; }
.menu .text.plot ~ .button > button { padding: 5px 8px; color: var(--accent); }
"""

Maker = Callable[[Export, Draw], bytes | str]


class Exporter(Protocol):
    """A tab, or a room's results."""

    key: str
    has_script: ClassVar[bool]
    figures: Any  # the titles of the plots on show, by name
    post: Post

    def export(self) -> Export: ...


def export_menu(view: Exporter, form: Form, tell: Callable[[str], None]) -> ui.Item:
    """`form` hands the files to the browser, and `tell` shows why there is none."""

    def button(label: str, ending: str, make: Maker, copy: bool = False, **props: Any) -> ui.Item:
        send = form.copy if copy else form.download
        return ui.button(label, partial(_export, view, send, tell, ending, make), **props)

    def plot_row(name: str, title: str) -> ui.Item:
        buttons = [
            button(
                kind.upper(), f"-{name}.{kind}", partial(_figure, name, kind), key=f"{name}.{kind}"
            )
            for kind in ("svg", "pdf", "png")
        ]
        return ui.row(f"export {name}", [ui.text(f"plot {name}", title, style="plot"), *buttons])

    about = "A script that computes this without the page"
    python = [
        button("Copy as Python", ".py", lambda shown, _: script(shown), True, detail=about),
        button("Save as Python", ".py", lambda shown, _: script(shown)),
    ]
    if _STYLE not in form.stylesheets:
        form.stylesheets = [*form.stylesheets, _STYLE]
    return ui.menu(
        "Export",
        [
            ui.text("plots", "Plots, fit for a paper", style="heading") if view.figures else None,
            *(plot_row(name, title) for name, title in view.figures.items()),
            ui.text("whole tab", "The whole tab", style="heading"),
            button("Numbers as CSV", f"-{view.key}.csv", lambda shown, _: shown.csv()),
            button("Report as HTML", ".html", report, detail="One file that works offline"),
            *(python if view.has_script else ()),
        ],
    )


def draw(chart: Chart, kind: str, loop: asyncio.AbstractEventLoop | None = None) -> bytes:
    """HoloViews builds the figure on `loop`, where pages use it. The slow part stays here."""

    async def build() -> paper.Figure:
        return paper.figure(chart)

    figure = (
        asyncio.run_coroutine_threadsafe(build(), loop).result() if loop else paper.figure(chart)
    )
    paper.write(figure, file := io.BytesIO(), kind)
    return file.getvalue()


def _export(
    view: Exporter,
    send: Callable[[str, bytes | str], None],
    tell: Callable[[str], None],
    ending: str,
    make: Maker,
) -> None:
    try:
        shown = view.export()
    except ValueError as error:
        tell(str(error))
        return
    tell("")
    stem, loop = "-".join(re.findall(r"\w+", shown.scenario.name.lower())) or "scenario", None
    with suppress(RuntimeError):  # a test has no loop
        loop = asyncio.get_running_loop()

    def work() -> None:
        try:
            view.post(partial(send, stem + ending, make(shown, partial(draw, loop=loop))))
        except Exception as error:
            if not isinstance(error, ValueError):
                logging.getLogger(__name__).exception("An export failed")
            view.post(partial(tell, f"Nothing was exported. {error}"))

    _WORKER.submit(work)


def _figure(name: str, kind: str, shown: Export, render: Draw) -> bytes:
    if name not in shown.charts:
        raise ValueError("That plot is no longer on show.")
    return render(shown.charts[name], kind)
