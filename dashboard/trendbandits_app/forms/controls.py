"""Controls as plain data. A handler that raises ValueError gets the message beside its control.

Every function takes `help` (a tooltip), `key` (needed only where two controls of a form share a
label), `disabled` and `style` (class names of form.css). All text is shown as text.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from trendbandits.runtime import limits

Handler = Callable[[Any], object]


@dataclass(frozen=True)
class Item:
    """One control of a form, or a box of them."""

    kind: str
    label: str
    props: dict[str, Any] = field(default_factory=dict)
    on: Handler | None = None
    children: tuple["Item", ...] = ()

    @property
    def key(self) -> str:
        return self.props.get("key") or f"{self.kind}:{self.label}"


Control = Item  # until the views use the new name
Children = Iterable[Item | None]  # None is left out, for controls that do not always apply


def _box(kind: str, label: str, children: Children, props: dict[str, Any]) -> Item:
    return Item(kind, label, props, children=tuple(child for child in children if child))


def row(key: str, children: Children, **props: Any) -> Item:
    return _box("row", key, children, props)


def section(label: str, children: Children, *, open: bool = True, **props: Any) -> Item:
    """A heading that folds its controls away."""
    return _box("section", label, children, {"open": open, **props})


def menu(label: str, children: Children, **props: Any) -> Item:
    """A button that drops down buttons, uploads and `text(..., style="heading")`."""
    return _box("menu", label, children, props)


def text(key: str, value: str, **props: Any) -> Item:
    """Styles: muted, heading, title, warning, error. `lead=` comes first, in bold."""
    return Item("text", key, {"value": value, **props})


def button(label: str, on: Callable[[], object], **props: Any) -> Item:
    """Styles: primary, quiet. `detail=` adds a second line."""
    return Item("button", label, props, lambda _: on())


def slider(
    label: str, value: float, on: Handler, low: float, high: float, step: float, **props: Any
) -> Item:
    """A slider with a box, in which values past the slider's ends can be typed."""
    return replace(number(label, value, on, low=low, high=high, step=step, **props), kind="slider")


def number(label: str, value: float, on: Handler, **props: Any) -> Item:
    return Item("number", label, {"value": value, "whole": isinstance(value, int), **props}, on)


def entry(label: str, value: str, on: Handler, **props: Any) -> Item:
    """A line of text, sent on Enter or on leaving it."""
    return Item("entry", label, {"value": value, **props}, on)


def switch(label: str, value: bool, on: Handler, **props: Any) -> Item:
    """A checkbox. With `style="chip"` and `color=`, a pill."""
    return Item("switch", label, {"value": value, **props}, on)


def select(label: str, value: Any, on: Handler, options: Mapping[Any, str], **props: Any) -> Item:
    """One of `options` (value: label). Styles `segments` and `tabs` show them all at once."""
    values = list(options)
    kind = "segments" if {"segments", "tabs"} & {*props.get("style", "").split()} else "select"
    index = values.index(value) if value in values else -1
    props = {"value": index, "options": list(options.values()), **props}
    return Item(kind, label, props, lambda chosen: on(values[chosen]))


def upload(label: str, on: Callable[[bytes], object], accept: str, **props: Any) -> Item:
    props = {"accept": accept, "limit": limits.MAX_UPLOAD_BYTES, **props}
    return Item("upload", label, props, on)


def progress(share: float) -> Item:
    return Item("progress", "Progress", {"value": round(share, 3)})


def table(label: str, head: Sequence[Any], rows: Iterable[Sequence[Any]], **props: Any) -> Item:
    """A cell is a string, or a dict of `text` and any of `color`, `dash`, `help` and `style`."""
    return Item("table", label, {"head": list(head), "rows": [list(r) for r in rows], **props})
