"""Controls as plain data. A handler that raises ValueError gets the message beside its control.

All text is shown as text.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypedDict, Unpack, overload

from trendbandits.runtime import variables

Handler = Callable[[Any], object]
Kind = Literal[
    "row",
    "section",
    "menu",
    "text",
    "button",
    "slider",
    "number",
    "entry",
    "switch",
    "select",
    "segments",
    "upload",
    "progress",
    "table",
]
# A string, or a dict of `text` and any of `color`, `dash`, `help` and `style`.
Cell = Collection[str]


class Props(TypedDict, total=False):
    """What every control takes."""

    help: str  # a bubble, and the description that a screen reader gives
    key: str  # needed only where two controls of a form share a label
    spoken: str  # for a screen reader, where the label is too short to tell
    disabled: bool
    style: str  # class names, of form.css or of the form's own stylesheet
    color: str


class TextProps(Props, total=False):
    lead: str  # comes first, in bold
    role: Literal["status", "alert"]  # a screen reader then says each change


class ButtonProps(Props, total=False):
    detail: str  # a second line


@dataclass(frozen=True)
class Item:
    """One control of a form, or a box of them."""

    kind: Kind
    label: str
    props: dict[str, Any] = field(default_factory=dict)
    on: Handler | None = None
    children: tuple["Item", ...] = ()

    @property
    def key(self) -> str:
        return self.props.get("key") or f"{self.kind}:{self.label}"


Children = Iterable[Item | None]  # None is left out, for controls that do not always apply


def _box(kind: Kind, label: str, children: Children, props: Mapping[str, Any]) -> Item:
    return Item(kind, label, dict(props), children=tuple(child for child in children if child))


def row(key: str, children: Children, /, **props: Unpack[Props]) -> Item:
    return _box("row", key, children, props)


def section(label: str, children: Children, *, open: bool = True, **props: Unpack[Props]) -> Item:
    """A heading that folds its controls away."""
    return _box("section", label, children, {"open": open, **props})


def menu(label: str, children: Children, **props: Unpack[Props]) -> Item:
    """A button that drops down buttons, uploads and `text(..., style="heading")`."""
    return _box("menu", label, children, props)


def text(key: str, value: str, /, **props: Unpack[TextProps]) -> Item:
    """Styles: muted, heading, title, warning, error."""
    return Item("text", key, {"value": value, **props})


def button(label: str, on: Callable[[], object], **props: Unpack[ButtonProps]) -> Item:
    """Styles: primary, quiet, wraps, and stays, with which its menu stays open."""
    return Item("button", label, dict(props), lambda _: on())


def slider(
    label: str,
    value: float,
    on: Handler,
    low: float,
    high: float,
    step: float,
    **props: Unpack[Props],
) -> Item:
    """A slider with a box, in which values past the slider's ends can be typed."""
    box = number(label, value, on, **props)
    return replace(box, kind="slider", props={**box.props, "low": low, "high": high, "step": step})


def number(label: str, value: float, on: Handler, **props: Unpack[Props]) -> Item:
    return Item("number", label, {"value": value, "whole": isinstance(value, int), **props}, on)


def entry(label: str, value: str, on: Handler, **props: Unpack[Props]) -> Item:
    """A line of text, sent on Enter or on leaving it. In the style `once`, Enter leaves it."""
    return Item("entry", label, {"value": value, **props}, on)


def switch(label: str, value: bool, on: Handler, **props: Unpack[Props]) -> Item:
    """A checkbox. With `style="chip"` and `color=`, a pill."""
    return Item("switch", label, {"value": value, **props}, on)


def select(
    label: str, value: Any, on: Handler, options: Mapping[Any, str], **props: Unpack[Props]
) -> Item:
    """One of `options` (value: label). Styles `segments` and `tabs` show them all at once."""
    values = list(options)
    at_once = {"segments", "tabs"} & {*props.get("style", "").split()}
    index = values.index(value) if value in values else -1
    shown = {"value": index, "options": list(options.values()), **props}
    return Item(
        "segments" if at_once else "select", label, shown, lambda chosen: on(values[chosen])
    )


class UploadedFile(NamedTuple):
    name: str  # as the browser gave it, to show and never to use as a path
    content: bytes


@overload
def upload(
    label: str,
    on: Callable[[bytes], object],
    accept: str,
    limit: int | None = None,
    *,
    several: Literal[False] = False,
    **props: Unpack[Props],
) -> Item: ...


@overload
def upload(
    label: str,
    on: Callable[[list[UploadedFile]], object],
    accept: str,
    limit: int | None = None,
    *,
    several: Literal[True],
    **props: Unpack[Props],
) -> Item: ...


def upload(
    label: str,
    on: Handler,
    accept: str,
    limit: int | None = None,
    *,
    several: bool = False,
    **props: Unpack[Props],
) -> Item:
    """A button that asks for a file, and hands `on` its bytes.

    With `several`, any number can be chosen at once, and `on` gets a list of them with their names.
    `limit` is in bytes, for all the files together. Without one, the operator's limit holds.
    """
    limit = limit or variables.upload_bytes()
    return Item(
        "upload", label, {"accept": accept, "limit": limit, "several": several, **props}, on
    )


def progress(share: float) -> Item:
    return Item("progress", "Progress", {"value": round(share, 3)})


def table(
    label: str, head: Sequence[Cell], rows: Iterable[Sequence[Cell]], **props: Unpack[Props]
) -> Item:
    return Item("table", label, {"head": list(head), "rows": [list(r) for r in rows], **props})
