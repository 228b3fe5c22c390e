"""Controls as plain data. A handler that raises ValueError gets the message beside its control.

All text is shown as text.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypedDict, Unpack, overload

from trendbandits.runtime import variables

_LONG_NUMBER = 1e6  # needs a wider box
Handler = Callable[[Any], object]
ItemKind = Literal[
    "row",
    "section",
    "menu",
    "disclosure",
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


class NumberProps(Props, total=False):
    zero: str  # a word for what 0 stands for; the box is then empty, and empty means 0


class ButtonProps(Props, total=False):
    detail: str  # a second line


@dataclass(frozen=True)
class FormItem:
    """One control of a form, or a box of them."""

    kind: ItemKind
    label: str
    props: dict[str, Any] = field(default_factory=dict)
    on: Handler | None = None
    children: tuple["FormItem", ...] = ()

    @property
    def key(self) -> str:
        return self.props.get("key") or f"{self.kind}:{self.label}"


class RefusalWithRemedy(ValueError):
    """Raised by a handler that also has a button to offer, which would make the value fit."""

    def __init__(self, why: str, remedy: FormItem) -> None:
        super().__init__(why)
        self.remedy = remedy


Children = Iterable[FormItem | None]  # None is left out, for controls that do not always apply


def _box(kind: ItemKind, label: str, children: Children, props: Mapping[str, Any]) -> FormItem:
    return FormItem(kind, label, dict(props), children=tuple(child for child in children if child))


def row(key: str, children: Children, /, **props: Unpack[Props]) -> FormItem:
    return _box("row", key, children, props)


def section(
    label: str, children: Children, *, open: bool = True, **props: Unpack[Props]
) -> FormItem:
    """A heading that folds its controls away."""
    return _box("section", label, children, {"open": open, **props})


def menu(label: str, children: Children, **props: Unpack[Props]) -> FormItem:
    """A button that drops down buttons, uploads and `text(..., style="heading")`."""
    return _box("menu", label, children, props)


def disclosure(label: str, children: Children, **props: Unpack[Props]) -> FormItem:
    """A button that unfolds its controls below its row, where they cover nothing."""
    return _box("disclosure", label, children, props)


def text(key: str, value: str, /, **props: Unpack[TextProps]) -> FormItem:
    """Styles: muted, heading, title, warning, error."""
    return FormItem("text", key, {"value": value, **props})


def button(label: str, on: Callable[[], object], **props: Unpack[ButtonProps]) -> FormItem:
    """Styles: primary, quiet, wraps, and stays, with which its menu stays open."""
    return FormItem("button", label, dict(props), lambda _: on())


def slider(
    label: str,
    value: float,
    on: Handler,
    low: float,
    high: float,
    step: float,
    **props: Unpack[Props],
) -> FormItem:
    """A slider with a box, in which values past the slider's ends can be typed.

    In a form that has a store, `on` is also previewed for each position while the slider is held.
    """
    if value >= _LONG_NUMBER:
        props["style"] = f"{props.get('style', '')} long".strip()
    box = number(label, value, on, **props)
    return replace(box, kind="slider", props={**box.props, "low": low, "high": high, "step": step})


def number(label: str, value: float, on: Handler, **props: Unpack[NumberProps]) -> FormItem:
    return FormItem("number", label, {"value": value, "whole": isinstance(value, int), **props}, on)


def entry(label: str, value: str, on: Handler, **props: Unpack[Props]) -> FormItem:
    """A line of text, sent on Enter or on leaving it. In the style `once`, Enter leaves it."""
    return FormItem("entry", label, {"value": value, **props}, on)


def switch(label: str, value: bool, on: Handler, **props: Unpack[Props]) -> FormItem:
    """A checkbox. With `style="chip"` and `color=`, a pill."""
    return FormItem("switch", label, {"value": value, **props}, on)


def select(
    label: str, value: Any, on: Handler, options: Mapping[Any, str], **props: Unpack[Props]
) -> FormItem:
    """One of `options` (value: label). Styles `segments` and `tabs` show them all at once."""
    values = list(options)
    styles = props.get("style", "").split()
    kind: ItemKind = "segments" if "segments" in styles or "tabs" in styles else "select"
    index = values.index(value) if value in values else -1
    shown = {"value": index, "options": list(options.values()), **props}
    return FormItem(kind, label, shown, lambda chosen: on(values[chosen]))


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
) -> FormItem: ...


@overload
def upload(
    label: str,
    on: Callable[[list[UploadedFile]], object],
    accept: str,
    limit: int | None = None,
    *,
    several: Literal[True],
    **props: Unpack[Props],
) -> FormItem: ...


def upload(
    label: str,
    on: Handler,
    accept: str,
    limit: int | None = None,
    *,
    several: bool = False,
    **props: Unpack[Props],
) -> FormItem:
    """A button that asks for a file, and hands `on` its bytes.

    With `several`, any number can be chosen at once, and `on` gets a list of them with their names.
    `limit` is in bytes, for all the files together. Without one, the operator's limit holds.
    """
    limit = limit or variables.upload_bytes()
    return FormItem(
        "upload", label, {"accept": accept, "limit": limit, "several": several, **props}, on
    )


def progress(share: float) -> FormItem:
    return FormItem("progress", "Progress", {"value": round(share, 3)})


def table(
    label: str, head: Sequence[Cell], rows: Iterable[Sequence[Cell]], **props: Unpack[Props]
) -> FormItem:
    return FormItem(
        "table", label, {"head": list(head), "rows": [list(cells) for cells in rows], **props}
    )
