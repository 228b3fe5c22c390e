"""One HTML file that holds a tab's plots, numbers and scenario, and works offline."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from html import escape
from typing import Any

from trendbandits.plots.contents import title_of
from trendbandits.plots.elements import Chart
from trendbandits.plots.looks import printable
from trendbandits.scenario import encoding
from trendbandits.version import version
from trendbandits_app.export.content import Export
from trendbandits_app.export.script import script
from trendbandits_app.forms import controls as ui
from trendbandits_app.markup import as_html, curve_mark
from trendbandits_app.tabs import TABS

Draw = Callable[[Chart, str], bytes]  # a chart as a file of some kind

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2128; background: white;
  max-width: 760px; margin: 40px auto; padding: 0 20px; overflow-wrap: anywhere }
h1 { font-size: 28px; margin-bottom: 4px } h2 { font-size: 20px; margin-top: 36px }
img { width: 100%; margin: 12px 0; break-inside: avoid }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: 5px 14px 5px 0; border-bottom: 1px solid #dde1e6 }
pre { background: #f4f6f8; padding: 14px; font-size: 13px; overflow-x: auto; border-radius: 6px }
a { color: #1565A8 } .muted { color: #5b6470 }
"""


def report(shown: Export, draw: Draw) -> str:
    scenario = shown.scenario
    images = {name: _image(chart, draw) for name, chart in shown.charts.items()}
    trend = images.pop("trend", "")
    numbers = data_address("text/csv", shown.csv().encode())
    source = data_address("application/json", encoding.to_line(scenario).encode())
    parts = [
        f"<h1>{as_html(scenario.name)}</h1>",
        f'<p class="muted">{as_html(TABS[scenario.tab].title)} · trendbandits {version()}</p>',
        f"<p>{as_html(scenario.note)}</p>",
        *(item_as_html(item) for item in shown.setting),
        trend,
        "<h2>Results</h2>",
        *(item_as_html(item) for item in shown.findings),
        *images.values(),
        "<h2>Reproduce this</h2>",
        f'<p>This file holds <a download="numbers.csv" href="{numbers}">the numbers</a> and '
        f'<a download="scenario.json" href="{source}">the scenario</a>,'
        " which the dashboard opens.</p>",
    ]
    if shown.script:
        parts.append(f"<pre>{escape(script(shown))}</pre>")
    body = "\n".join(parts)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
        f"<title>{escape(printable(scenario.name))}</title><style>{_STYLE}</style></head>\n"
        f"<body>\n{body}\n</body></html>\n"
    )


def _image(chart: Chart, draw: Draw) -> str:
    address = data_address("image/svg+xml", draw(chart, "svg"))
    return f'<img alt="{escape(title_of(chart))}" src="{address}">'


def item_as_html(item: ui.FormItem, keys: bool = False) -> str:
    """One of a form's texts or tables. `keys` keeps the marks of curves, for caption.css."""
    props = item.props
    if item.kind == "table":
        body = "".join(_row("td", cells, keys) for cells in props["rows"])
        return f"<table>{_row('th', props['head'], keys)}{body}</table>"
    words = as_html(props.get("value", ""))
    if props.get("style") == "heading":
        return f"<h2>{words}</h2>"
    if props.get("lead"):
        words = f"<strong>{as_html(props['lead'])}</strong> {words}"
    return f"<p>{words}</p>" if words else ""


def _row(tag: str, cells: Sequence[Any], keys: bool) -> str:
    return "<tr>" + "".join(f"<{tag}>{_cell(cell, keys)}</{tag}>" for cell in cells) + "</tr>"


def _cell(cell: Any, keys: bool) -> str:
    if isinstance(cell, str):
        return as_html(cell)
    if keys and "color" in cell:
        return curve_mark(cell["color"], cell.get("dash", "solid")) + as_html(cell["text"])
    return as_html(cell["text"])


def data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
