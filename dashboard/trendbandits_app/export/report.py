"""One HTML file that holds a tab's plots, numbers and scenario, and works offline."""

import dataclasses
import textwrap
from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

from trendbandits.model.trend import Trend
from trendbandits.scenario import files
from trendbandits.scenario.model import Scenario
from trendbandits.version import version
from trendbandits_app import theme
from trendbandits_app.export import figures, script
from trendbandits_app.export.snapshot import Snapshot, keyed_as_pinned
from trendbandits_app.plots.specs import Chart
from trendbandits_app.views.designer.canvas import trend_chart
from trendbandits_app.views.tabs import TABS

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


def report(shown: Snapshot) -> str:
    scenario, tab = shown.scenario, TABS[shown.scenario.tab]
    numbers = _address("text/csv", shown.csv().encode())
    source = _address("application/json", files.to_line(scenario).encode())
    parts = [
        f"<h1>{escape(scenario.name)}</h1>",
        f'<p class="muted">{escape(tab.title)} · trendbandits {version()}</p>',
        f"<p>{escape(scenario.note)}</p>",
        *(_bandit("The bandit", scenario, shown.means) if tab.designer else _gaussians(scenario)),
        *(_bandit("The pinned bandit", shown.pinned, shown.pinned.means) if shown.pinned else ()),
        _image(trends_chart(shown)) if tab.designer else "",
        "<h2>Results</h2>",
        *(f"<p>{escape(remark)}</p>" for remark in (shown.finding, *shown.gaps)),
        _table(shown.table),
        *map(_image, shown.charts.values()),
        "<h2>Reproduce this</h2>",
        f'<p>This file holds <a download="numbers.csv" href="{numbers}">the numbers</a> and '
        f'<a download="scenario.json" href="{source}">the scenario</a>,'
        " which the dashboard opens.</p>",
        f"<pre>{escape(script.script(scenario, shown.pinned))}</pre>"
        if scenario.tab in script.BODIES
        else "",
    ]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
        f"<title>{escape(scenario.name)}</title><style>{_STYLE}</style></head>\n<body>\n"
        + "\n".join(parts)
        + "\n</body></html>\n"
    )


def trends_chart(shown: Snapshot) -> Chart:
    chart = trend_chart(shown.scenario, None, (), shown.pinned)
    return keyed_as_pinned(chart) if shown.pinned else chart


def _bandit(title: str, scenario: Scenario, means: Sequence[float] | None) -> list[str]:
    arms, true = scenario.problem.arms, scenario.true_trends or ()
    columns = {
        "Arm": [theme.arm_name(k) for k in range(len(arms))],
        "Assumed trend" if true else "Trend": [_in_words(arm.trend) for arm in arms],
        "True trend": [_in_words(trend) for trend in true],
        "Prior": ["Beta({:g}, {:g})".format(*arm.prior) for arm in arms],
        "Mean": [f"{mean:.4g}" for mean in means or ()] or ["unknown"] * len(arms),
    }
    filled = ([head, *cells] for head, cells in columns.items() if cells)
    return [
        f"<h2>{title}, over {scenario.problem.horizon:,} rounds</h2>",
        _table(list(zip(*filled, strict=True))),
    ]


def _gaussians(scenario: Scenario) -> list[str]:
    if scenario.tab != "lab" or scenario.lab.table:
        return []
    rows = [
        [theme.arm_name(k), f"{arm.mean:g}", f"{arm.sd:g}", f"{arm.samples:,}"]
        for k, arm in enumerate(scenario.lab.arms)
    ]
    return ["<h2>The arms</h2>", _table([["Arm", "Mean", "σ", "Samples so far"], *rows])]


def _in_words(trend: Trend) -> str:
    settings = ", ".join(f"{name} {value}" for name, value in dataclasses.asdict(trend).items())
    return f"{trend.title} ({textwrap.shorten(settings, 220, placeholder=' …')})"


def _table(rows: Sequence[Iterable[str]]) -> str:
    lines = (
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for tag, row in zip(["th"] + ["td"] * len(rows), rows, strict=False)
    )
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _image(chart: Chart) -> str:
    source = _address("image/svg+xml", figures.render(chart, "svg"))
    return f'<img alt="{escape(chart.title)}" src="{source}">'


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"
