"""Any number of controls as one Panel component.

A Panel widget costs the server as much to build as this whole form does, and a class opens the
page all at once. A form also keeps no state that could drift from the scenario: its owner
describes it afresh after each change, and the browser updates what differs.
"""

import io
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

import param

from trendbandits.model.validation import fault
from trendbandits_app import drag
from trendbandits_app.component import Component, scripts
from trendbandits_app.forms.controls import Children, FormItem, RefusalWithRemedy, UploadedFile
from trendbandits_app.state import Store

_SCRIPT = scripts(
    "component.js",
    "drag.js",
    "forms/words.js",
    "forms/inputs.js",
    "forms/boxes.js",
    "forms/tips.js",
    "forms/form.js",
)
_TYPED = ("number", "slider", "entry")


class _Refused(NamedTuple):
    typed: Any  # None unless the value is still in a box
    standing: Any  # the control's value, which the typed one did not replace
    why: str
    remedy: FormItem | None


class Form(Component):
    """`Form(css_classes=["bar"])` lays its controls out in a row.

    Given the `store` that its handlers change, it previews its sliders while they are held.
    """

    tree = param.String("[]")  # JSON: Bokeh is slow to walk and encode nested lists

    _esm = _SCRIPT
    _stylesheets: ClassVar[list[Any]] = [scripts("forms/form.css")]

    def __init__(self, store: Store | None = None, **params: Any) -> None:
        super().__init__(**{"sizing_mode": "stretch_width", **params})
        self.acting = False  # whether one of its handlers is running
        self._store = store
        self._top: list[FormItem] = []
        self._controls: dict[str, FormItem] = {}
        self._refusals: dict[str, _Refused] = {}
        self._pieces = bytearray()  # of the upload that is on its way
        self._heard: dict[str, int] = {}  # the number of each control's last message

    def show(self, controls: Children) -> None:  # type: ignore[override]
        self._top = [control for control in controls if control]
        self._controls = {}
        tree = self._describe_all(self._top)
        for gone in self._refusals.keys() - self._controls.keys():
            del self._refusals[gone]
        self.tree = json.dumps(tree, default=_plain_number)

    def forget_refusals(self) -> None:
        """Put the standing values back in place of the refused ones."""
        if self._refusals:
            self._refusals = {}
            self.show(self._top)

    def act(self, key: str, value: Any = None) -> None:
        """Do what the user did to a control."""
        self.acting = True
        try:
            if self._store:
                self._store.release(partial(self._handle, key, value))
            else:
                self._handle(key, value)
        finally:
            self.acting = False
        self.show(self._top)

    def hold(self, key: str, value: float) -> None:
        """Preview a position of a held slider. The browser sends the next when this is answered."""
        control = self._controls.get(key)
        if self._store and control and control.on:
            edit = partial(control.on, value)
            drag.move(self._store, edit, lambda answer: self._send_msg({"held": key, **answer}))

    def receive(self, message: Any) -> None:
        key = message["key"]
        value = message.get("value")
        if message.get("held"):
            self.hold(key, value)
            return
        self._heard[key] = message.get("number", 0)
        control = self._controls.get(key)
        if control and control.kind == "upload" and "piece" in value:
            del self._pieces[min(value["start"], control.props["limit"]) :]
            self._pieces += b64decode(value["piece"])
        else:
            self.act(key, value)

    def download(self, filename: str, content: bytes | str) -> None:
        """Have the browser save a file."""
        data = content.encode() if isinstance(content, str) else content
        self._send_msg({"filename": filename, "content": b64encode(data).decode()})

    def copy(self, filename: str, text: bytes | str) -> None:
        """Put text on the clipboard, or save it where the browser does not allow that."""
        self._send_msg({"filename": filename, "copy": text})

    def _handle(self, key: str, value: Any) -> None:
        if not self._accepts(key, value):
            return
        # A refused value is still in its box, and this change may have made it fit.
        for other in list(self._refusals):
            refused = self._refusals.pop(other, None)
            if refused and refused.typed is not None:
                self._accepts(other, refused.typed)

    def _accepts(self, key: str, value: Any) -> bool:
        control = self._controls.get(key)
        if control is None or control.on is None:
            return False  # it left the page while the click was on its way
        self._refusals.pop(key, None)
        try:
            control.on(self._read(control, value))
        except ValueError as error:
            self._refusals[key] = _Refused(
                typed=value if control.kind in _TYPED else None,
                standing=control.props.get("value"),
                why=refusal(error),
                remedy=error.remedy if isinstance(error, RefusalWithRemedy) else None,
            )
            return False
        return True

    def _read(self, control: FormItem, value: Any) -> Any:
        """What the browser sent, as the control's handler takes it."""
        if control.kind == "upload":
            return self._read_upload(control, value)
        if control.kind in ("number", "slider"):
            if "zero" in control.props and not str(value).strip():
                return 0
            if unclear := re.fullmatch(r"\s*(-?\d+),(\d{3})\s*", str(value)):
                whole, rest = unclear.groups()
                raise ValueError(f"write {whole}.{rest} or {whole}{rest}")
        return value

    def _read_upload(self, control: FormItem, last: dict[str, Any]) -> bytes | list[UploadedFile]:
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

    def _describe_all(self, controls: Iterable[FormItem]) -> list[dict[str, Any]]:
        """The controls as the browser gets them, each followed by any remedy for its refusal."""
        nodes = []
        for control in controls:
            nodes.append(self._describe(control))
            refused = self._refusals.get(control.key)
            if refused and refused.remedy:
                apply = partial(self._apply_remedy, control.key, refused.remedy)
                nodes.append(self._describe(replace(refused.remedy, on=apply)))
        return nodes

    def _describe(self, control: FormItem) -> dict[str, Any]:
        key = control.key
        self._controls[key] = control
        node = {**control.props, "key": key, "kind": control.kind, "label": control.label}
        if control.kind == "slider":
            node["previewed"] = self._store is not None
        if key in self._heard:
            node["heard"] = self._heard[key]
        if refused := self._refusals.get(key):
            if refused.standing == control.props.get("value"):
                node["error"] = refused.why
            else:
                del self._refusals[key]
        node["children"] = self._describe_all(control.children)
        return node

    def _apply_remedy(self, refused_key: str, remedy: FormItem, value: Any) -> None:
        if remedy.on:
            remedy.on(value)
        self._refusals.pop(refused_key, None)


def refusal(error: ValueError | str) -> str:
    """What to say beside the control that was refused."""
    words = fault(error)
    return words[:1].upper() + words[1:]


def sentence(error: ValueError | str) -> str:
    """An engine's message as the page says it."""
    words = refusal(error)
    return words if words.endswith((".", "?")) else f"{words}."


def not_opened(what: str, error: ValueError | str) -> str:
    """Why a "file" or a "link" did not give a scenario."""
    why = str(error).removeprefix(f"{what}: ").removeprefix("scenario: ")
    return f"The {what} was not opened: {why}."


def _plain_number(number: Any) -> Any:
    """One of NumPy's numbers as one that JSON takes."""
    return number.item()
