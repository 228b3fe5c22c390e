"""Any number of controls as one Panel component.

A Panel widget costs the server as much to build as this whole form does, and a class opens the
page all at once. A form also keeps no state that could drift from the scenario: its owner
describes it afresh after each change, and the browser updates what differs.
"""

import io
import json
import re
from base64 import b64decode, b64encode
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import param

from trendbandits.model.validation import fault
from trendbandits_app.component import Component
from trendbandits_app.forms.controls import Children, Item, UploadedFile

_HERE = Path(__file__).parent
_SCRIPTS = "elements.js", "inputs.js", "boxes.js", "tips.js", "form.js"  # joined into one module
_TYPED = ("number", "slider", "entry")


class _Refusal(NamedTuple):
    typed: Any
    standing: Any  # the control's value, which the typed one did not replace
    why: str


class Form(Component):
    """`Form(css_classes=["bar"])` lays its controls out in a row."""

    tree = param.String("[]")  # JSON: Bokeh is slow to walk and encode nested lists

    _esm = "\n".join((_HERE / name).read_text("utf-8") for name in _SCRIPTS)
    _stylesheets: ClassVar[list[Any]] = [(_HERE / "form.css").read_text("utf-8")]

    def __init__(self, **params: Any) -> None:
        super().__init__(**{"sizing_mode": "stretch_width", **params})
        self.acting = False  # whether one of its handlers is running
        self._top: list[Item] = []
        self._controls: dict[str, Item] = {}
        self._refusals: dict[str, _Refusal] = {}
        self._pieces = bytearray()  # of the file that is on its way
        self._heard: dict[str, int] = {}  # the number of each control's last message

    def show(self, controls: Children) -> None:  # type: ignore[override]
        self._top, self._controls = [control for control in controls if control], {}
        tree = [self._describe(control) for control in self._top]
        self._refusals = {k: v for k, v in self._refusals.items() if k in self._controls}
        self.tree = json.dumps(tree, default=_plain)

    def forget_refusals(self) -> None:
        """Put the standing values back in place of the refused ones."""
        if self._refusals:
            self._refusals = {}
            self.show(self._top)

    def act(self, key: str, value: Any = None) -> None:
        """Do what the user did to a control."""
        self.acting = True
        try:
            if self._accepts(key, value):
                self._try_refused_again()
        finally:
            self.acting = False
        self.show(self._top)

    def receive(self, message: Any) -> None:
        if (control := self._controls.get(message["key"])) is None:
            return
        value = message.get("value")
        self._heard[control.key] = message.get("number", 0)
        if control.kind == "upload" and "piece" in value:
            del self._pieces[min(value["start"], control.props["limit"]) :]
            self._pieces += b64decode(value["piece"])
        else:
            self.act(control.key, value)

    def download(self, filename: str, content: bytes | str) -> None:
        """Have the browser save a file."""
        data = content.encode() if isinstance(content, str) else content
        self._send_msg({"filename": filename, "content": b64encode(data).decode()})

    def copy(self, filename: str, text: bytes | str) -> None:
        """Put text on the clipboard, or save it where the browser does not allow that."""
        self._send_msg({"filename": filename, "copy": text})

    def _accepts(self, key: str, value: Any) -> bool:
        control = self._controls.get(key)
        if control is None or control.on is None:
            return False  # it left the page while the click was on its way
        self._refusals.pop(key, None)
        try:
            if control.kind in ("number", "slider"):
                _refuse_unclear(value)
            control.on(self._read_upload(control, value) if control.kind == "upload" else value)
        except ValueError as error:
            typed = value if control.kind in _TYPED else None
            self._refusals[key] = _Refusal(typed, control.props.get("value"), refusal(error))
            return False
        return True

    def _read_upload(self, control: Item, last: dict[str, Any]) -> bytes | list[UploadedFile]:
        """Complete an upload, whose files arrive in pieces as one run of bytes.

        `last` has the last piece, the size of the whole, and each file's name and size. When the
        whole is too large, the browser sends none of it.
        """
        content = bytes(self._pieces[: last.get("start", 0)]) + b64decode(last.get("content", ""))
        self._pieces.clear()
        files = last.get("files", [{"name": "", "size": len(content)}])
        limit = control.props["limit"]
        if max(last["size"], len(content)) > limit:
            subject = "The files together are" if len(files) > 1 else "The file is"
            raise ValueError(f"{subject} too large: the limit is {limit / 1e6:g} MB.")
        if not control.props["several"]:
            return content
        stream = io.BytesIO(content)
        return [UploadedFile(file["name"], stream.read(file["size"])) for file in files]

    def _try_refused_again(self) -> None:
        """A refused value is still in its box, and the latest change may have made it fit."""
        for key in list(self._refusals):
            if (refused := self._refusals.pop(key, None)) and refused.typed is not None:
                self._accepts(key, refused.typed)

    def _describe(self, control: Item) -> dict[str, Any]:
        key = control.key
        self._controls[key] = control
        node = {**control.props, "key": key, "kind": control.kind, "label": control.label}
        if key in self._heard:
            node["heard"] = self._heard[key]
        if refused := self._refusals.get(key):
            if refused.standing == control.props.get("value"):
                node["error"] = refused.why
            else:
                del self._refusals[key]
        return {**node, "children": [self._describe(child) for child in control.children]}


def refusal(error: ValueError | str) -> str:
    """What to say beside the control that was refused."""
    words = fault(error)
    return words[:1].upper() + words[1:]


def sentence(error: ValueError | str) -> str:
    """An engine's message as the page says it."""
    words = refusal(error)
    return words if words.endswith((".", "?")) else f"{words}."


def _refuse_unclear(typed: Any) -> None:
    if parts := re.fullmatch(r"\s*(-?\d+),(\d{3})\s*", str(typed)):
        raise ValueError("write {0}.{1} or {0}{1}".format(*parts.groups()))


def _plain(number: Any) -> Any:
    return number.item()  # one of NumPy's
