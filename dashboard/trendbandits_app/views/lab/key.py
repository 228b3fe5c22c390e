"""A legend in the page: it wraps to the width, and one can serve six plots."""

from collections.abc import Iterable

from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.plots.specs import Chart

_STYLE = """
:host(.bar) .form { justify-content: center; gap: 0 16px; }
.control::before { content: ""; width: 22px; border-top: 3px solid var(--tone); }
.dashed::before { border-top-style: dashed; }
.dotted::before { border-top-style: dotted; }
.marked::before { content: "▲"; width: auto; border: 0; color: var(--tone); }
.text > p { flex: auto; }
"""


class Key:
    def __init__(self) -> None:
        self.form = Form(css_classes=["bar"], stylesheets=[_STYLE], margin=(0, 0, 6, 0))

    def show(self, charts: Iterable[Chart]) -> None:
        lines: dict[str, tuple[str, str]] = {}
        marks: dict[str, tuple[str, str]] = {}
        for chart in charts:
            lines |= {line.label: (line.color, line.dash) for line in chart.lines if line.label}
            marks |= {mark.label: (mark.color, "marked") for mark in chart.marks}
        self.form.show(
            ui.text(label, label, color=color, style=style)
            for label, (color, style) in (lines | marks).items()
        )
