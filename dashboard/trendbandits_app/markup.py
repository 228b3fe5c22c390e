"""Users' text in HTML and in the names of files."""

import html
import re

from trendbandits.plots.looks import printable


def as_html(text: str) -> str:
    """Plain text as HTML, in which μ_g and P_k have subscripts."""
    escaped = html.escape(printable(text))
    return re.sub(r"\b(μ(?=_g\b)|P(?=_k\b))_(\w)", r"\1<sub>\2</sub>", escaped)


def curve_mark(color: str, shape: str) -> str:
    """The key to a curve with this dash, or to a "dot", as figures/caption.css draws it."""
    return f'<i class="{shape}" style="color: {html.escape(color)}"></i>'


def file_stem(name: str) -> str:
    """A scenario's name as the start of a file's name."""
    return "-".join(re.findall(r"\w+", name.lower())) or "scenario"
