"""The Export menu. Files are made on a worker thread, which also loads Matplotlib."""

import logging
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from trendbandits_app.export import script
from trendbandits_app.export.snapshot import Snapshot, snapshot
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.views.base import View

_WORKER = ThreadPoolExecutor(1, "export")
_PLOT_NAMES = {"greedy_gain": "μ_g", "gain": "μ_g"}
_STYLE = """
.menu .text.plot { flex: 1 0 130px; padding: 0 10px; }
.menu .text.plot ~ .button > button { padding: 5px 8px; color: var(--accent); }
"""

Maker = Callable[[Snapshot], bytes | str]


def export_menu(view: View, form: Form, tell: Callable[[str], None]) -> ui.Control:
    """`form` hands the files to the browser, and `tell` shows why there is none."""

    def button(
        label: str, ending: str, make: Maker, copy: bool = False, **props: Any
    ) -> ui.Control:
        send = form.copy if copy else form.download
        return ui.button(label, partial(_export, view, send, tell, ending, make), **props)

    def plot_row(name: str) -> ui.Control:
        title = _PLOT_NAMES.get(name) or re.sub("[-_.]", " ", name).capitalize()
        buttons = [
            button(
                kind.upper(), f"-{name}.{kind}", partial(_figure, name, kind), key=f"{name}.{kind}"
            )
            for kind in ("svg", "pdf", "png")
        ]
        return ui.row(f"export {name}", [ui.text(f"plot {name}", title, style="plot"), *buttons])

    scenario = view.store.scenario
    python = [
        button(
            "Copy as Python",
            ".py",
            _script,
            True,
            detail="A script that computes this without the page",
        ),
        button("Save as Python", ".py", _script),
    ]
    plots = [*view.plots, *["trend"] * (scenario.tab == "regret")]
    if scenario.tab == "errors":
        on_index = scenario.errors.page == "index"
        plots = [name for name in plots if (name == "gittins_index") == on_index]
    if _STYLE not in form.stylesheets:
        form.stylesheets = [*form.stylesheets, _STYLE]
    return ui.menu(
        "Export",
        [
            ui.text("plots", "Plots, fit for a paper", style="heading") if plots else None,
            *map(plot_row, plots),
            ui.text("whole tab", "The whole tab", style="heading"),
            button("Numbers as CSV", f"-{scenario.tab}.csv", lambda shown: shown.csv()),
            button("Report as HTML", ".html", _report, detail="One file that works offline"),
            *(python if scenario.tab in script.BODIES else ()),
        ],
    )


def _export(
    view: View,
    send: Callable[[str, bytes | str], None],
    tell: Callable[[str], None],
    ending: str,
    make: Maker,
) -> None:
    try:
        shown = snapshot(view)
    except ValueError as error:
        tell(str(error))
        return
    tell("")
    stem = "-".join(re.findall(r"\w+", shown.scenario.name.lower())) or "scenario"

    def work() -> None:
        try:
            view.post(partial(send, stem + ending, make(shown)))
        except Exception as error:
            if not isinstance(error, ValueError):
                logging.getLogger(__name__).exception("An export failed")
            view.post(partial(tell, f"Nothing was exported. {error}"))

    _WORKER.submit(work)


def _figure(name: str, kind: str, shown: Snapshot) -> bytes:
    from trendbandits_app.export import figures, report

    chart = report.trends_chart(shown) if name == "trend" else shown.charts.get(name)
    if chart is None:
        raise ValueError("That plot is not on show.")
    return figures.render(chart, kind)


def _report(shown: Snapshot) -> str:
    from trendbandits_app.export.report import report

    return report(shown)


def _script(shown: Snapshot) -> str:
    return script.script(shown.scenario, shown.pinned)
