"""A tab's layout follows its own width, so it suits a phone, a projector and a notebook alike."""

from collections.abc import Iterable, Mapping
from typing import Any

import panel as pn

ROOMY = 760  # pixels of a tab's width, from which a table fits beside a plot
# The styles of a part that takes the room that is left. Panel would size it by its children.
GROWS = {
    "flex": "1 0 auto",
    "align-self": "stretch",
    "width": "auto",
    "height": "auto",
    "min-height": "auto",
    "max-height": "none",
}
_PART = "div:not(.scroll-button)"  # a part that replaces another comes after Panel's own button


def stack(*parts: Any, **params: Any) -> pn.Column:
    """A column that takes the room that is left, and more if its parts need it."""
    return pn.Column(*parts, margin=0, styles=dict(GROWS), **params)


def tab(*parts: Any) -> pn.Column:
    return stack(*parts, stylesheets=[":host { container-type: inline-size }"])


def grid(templates: Mapping[int, str], **parts: Any) -> pn.Column:
    """`templates` has a CSS grid-template for each least width of the tab, rising from 0.

    Its areas are named as the parts are. A track of `side(n)` grows with the text.
    """
    return stack(*parts.values(), stylesheets=[grid_style(templates, parts)])


def grid_style(templates: Mapping[int, str], names: Iterable[str]) -> str:
    rules = [
        ":host { display: grid; grid-auto-rows: 0; column-gap: 14px }",
        ":host > div { min-width: 0; max-height: none; height: auto !important }",
        ":host > div { align-self: stretch !important }",
    ]
    for width, template in templates.items():
        rules.append(f"@container (width >= {width}px) {{ :host {{ grid-template: {template} }} }}")
    for place, name in enumerate(names, start=1):
        rules.append(f":host > :nth-child({place} of {_PART}) {{ grid-area: {name} }}")
    return "\n".join(rules)


def side(pixels: int) -> str:
    return f"calc({pixels}px * var(--scale))"
