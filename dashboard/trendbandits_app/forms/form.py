"""Any number of controls as one Panel component.

A Panel widget costs the server as much to build as this whole form does, and a class opens the
page all at once. A form also keeps no state that could drift from the scenario: its owner
describes it afresh after each change, and the browser updates what differs.
"""

import json
import re
from base64 import b64decode, b64encode
from pathlib import Path
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from trendbandits.model.validation import fault
from trendbandits.runtime import limits
from trendbandits_app.forms.controls import Children, Item
from trendbandits_app.session import poster

_HERE = Path(__file__).parent


class Form(JSComponent):
    """`Form(css_classes=["bar"])` lays its controls out in a row."""

    tree = param.String("[]")  # JSON: Bokeh is slow to walk and encode nested lists

    _esm = (_HERE / "form.js").read_text("utf-8")
    _stylesheets: ClassVar[list[Any]] = [(_HERE / "form.css").read_text("utf-8")]

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"margin": 0, "sizing_mode": "stretch_width", **params})
        self._post = poster()
        self._top: list[Item] = []
        self._controls: dict[str, Item] = {}
        self._refusals: dict[str, tuple[Any, str]] = {}  # key: (the value that stood, why)

    @property
    def _linked_properties(self) -> tuple[str, ...]:
        return ()  # the browser only ever sends messages

    def show(self, controls: Children) -> None:  # type: ignore[override]
        self._top, self._controls = [control for control in controls if control], {}
        tree = [self._describe(control) for control in self._top]
        self._refusals = {k: v for k, v in self._refusals.items() if k in self._controls}
        self.tree = json.dumps(tree, default=_plain)

    def forget_refusals(self) -> None:
        self._refusals = {}

    def act(self, key: str, value: Any = None) -> None:
        """Do what the user did to a control."""
        control = self._controls.get(key)
        if control is None or control.on is None:
            return  # it left the page while the click was on its way
        self._refusals.pop(key, None)
        try:
            if control.kind in ("number", "slider"):
                _refuse_unclear(value)
            control.on(_read_upload(value) if control.kind == "upload" else value)
        except ValueError as error:
            self._refusals[key] = control.props.get("value"), refusal(error)
        self.show(self._top)

    def download(self, filename: str, content: bytes | str) -> None:
        """Have the browser save a file."""
        data = content.encode() if isinstance(content, str) else content
        self._send_msg({"filename": filename, "content": b64encode(data).decode()})

    def copy(self, filename: str, text: bytes | str) -> None:
        """Put text on the clipboard, or save it where the browser does not allow that."""
        self._send_msg({"filename": filename, "copy": text})

    def _describe(self, control: Item) -> dict[str, Any]:
        key = control.key
        self._controls[key] = control
        node = {**control.props, "key": key, "kind": control.kind, "label": control.label}
        if key in self._refusals:
            if self._refusals[key][0] == control.props.get("value"):
                node["error"] = self._refusals[key][1]
            else:
                del self._refusals[key]
        return {**node, "children": [self._describe(child) for child in control.children]}

    def _handle_msg(self, message: Any) -> None:
        self._post(lambda: self.act(message["key"], message.get("value")))


def refusal(error: ValueError) -> str:
    """What to say beside the control that was refused."""
    words = fault(error)
    return words[:1].upper() + words[1:]


def _refuse_unclear(typed: Any) -> None:
    if parts := re.fullmatch(r"\s*(-?\d+),(\d{3})\s*", str(typed)):
        raise ValueError("write {0}.{1} or {0}{1}".format(*parts.groups()))


def _plain(number: Any) -> Any:
    return number.item()  # one of NumPy's


def _read_upload(file: dict[str, Any]) -> bytes:
    """The browser leaves out the content of a file that is too large."""
    content = b64decode(file.get("content", ""))
    if max(file["size"], len(content)) > limits.MAX_UPLOAD_BYTES:
        raise ValueError(
            f"The file is too large: the limit is {limits.MAX_UPLOAD_BYTES / 1e6:g} MB."
        )
    return content
