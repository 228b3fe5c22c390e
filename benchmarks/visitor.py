"""A visitor without a browser: it speaks Bokeh's protocol and keeps what the page would show."""

import asyncio
import base64
import json
import re
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from bokeh.core.serialization import Deserializer
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

PATIENCE = 120  # seconds

Buffers = dict[str, bytes]


def _nodes(value: Any) -> Iterator[dict[str, Any]]:
    """Every dictionary in a JSON value."""
    if isinstance(value, dict):
        yield value
        yield from _nodes(list(value.values()))
    elif isinstance(value, list):
        for child in value:
            yield from _nodes(child)


def _map(**entries: Any) -> dict[str, Any]:
    return {"type": "map", "entries": list(entries.items())}


def _fragment(scenario: dict[str, Any]) -> str:
    packed = zlib.compress(json.dumps(scenario).encode())
    return "#s=" + base64.urlsafe_b64encode(packed).decode().rstrip("=")


def _regrets_fed(state: dict[str, Any]) -> list[float]:
    """The last value of each curve, from the state of a plot's component."""
    sources = [event["data"] for event in state["events"] if "data" in event]
    return [Deserializer().deserialize(data)["regret"][-1] for data in sources]


def _regrets_in_one_source(curves: Any, buffers: Buffers) -> list[float]:
    """The same for a checkout that keeps all the curves in one of the page's data sources."""

    def listed(column: Any) -> Any:
        values = column["array"] if isinstance(column, dict) else column
        return values if isinstance(values, list) else np.frombuffer(buffers[values["data"]["id"]])

    return [listed(curve)[-1] for curve in listed(curves)]


class Visitor:
    def __init__(self) -> None:
        self.forms: dict[str, str] = {}  # their trees, by the id of their data model
        self.regret = np.empty(0)  # of each policy, after the last round
        self.answers: list[dict[str, Any]] = []  # to held positions
        self._names: dict[str, str] = {}
        self._components: dict[str, str] = {}  # the forms' own ids, by that of their data model
        self._address: dict[str, str] = {}
        self._changed = asyncio.Event()

    async def open(self, url: str, scenario: dict[str, Any] | None = None) -> None:
        """`scenario` is what its file would hold."""
        page = await AsyncHTTPClient(max_clients=64).fetch(url, request_timeout=PATIENCE)
        token = re.findall(r'"token": ?"([^"]+)"', page.body.decode())[0]
        address = url.replace("http", "ws") + "ws"
        self._socket = await websocket_connect(address, subprotocols=["bokeh", token])
        await self._receive()
        self._reader = asyncio.create_task(self._read())
        self._send("PULL-DOC-REQ", {})
        await self.until(lambda: bool(self._address))
        self._event("document_ready")
        link = _fragment(scenario) if scenario else ""
        self._event("data_event", model=self._address, data=_map(address=link, first=True))

    def close(self) -> None:
        self._event("data_event", model=self._address, data=_map(left=True))
        self._reader.cancel()
        self._socket.close()

    def shows(self, words: str) -> bool:
        return any(words in tree for tree in self.forms.values())

    async def until(self, check: Callable[[], bool]) -> None:
        async with asyncio.timeout(PATIENCE):
            while not check():
                self._changed.clear()
                await self._changed.wait()

    def control(self, label: str) -> tuple[str, dict[str, Any]]:
        """The form that has a control with this label, and that control."""
        for form, tree in self.forms.items():
            for node in _nodes(json.loads(tree)) if label in tree else ():
                if node.get("label") == label:
                    return form, node
        raise KeyError(label)

    def act(self, label: str, value: Any = None, held: bool = False) -> None:
        form, node = self.control(label)
        message = _map(key=node["key"], value=value, held=held)
        self._event("data_event", model={"id": self._components[form]}, data=message)

    def _event(self, name: str, **values: Any) -> None:
        event = {"type": "event", "name": name, "values": _map(**values)}
        sent = {"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}
        self._send("PATCH-DOC", {"events": [sent]})

    def _send(self, kind: str, content: dict[str, Any]) -> None:
        for part in {"msgid": "0", "msgtype": kind}, {}, content:
            self._socket.write_message(json.dumps(part))

    async def _receive(self) -> tuple[Any, Buffers]:
        read = self._socket.read_message
        header, _, content = [json.loads(await read()) for _ in range(3)]
        if header["msgtype"] == "ERROR":
            raise RuntimeError(content)
        buffers = {}
        for _ in range(header.get("num_buffers", 0)):
            name = json.loads(await read())["id"]
            buffers[name] = await read()
        return content, buffers

    async def _read(self) -> None:
        while True:
            content, buffers = await self._receive()
            for node in _nodes(content):
                if "attributes" in node:
                    self._apply(node.get("id", ""), node["attributes"], buffers)
                elif node.get("kind") in ("ModelChanged", "ColumnDataChanged"):
                    change = {node["attr"]: node.get("new", node.get("data"))}
                    self._apply(node["model"]["id"], change, buffers)
                elif node.get("type") == "map" and "pause_seconds" in dict(node.get("entries", ())):
                    self.answers.append(dict(node["entries"]))
            self._changed.set()

    def _apply(self, model: str, changes: dict[str, Any], buffers: Buffers) -> None:
        name = self._names.setdefault(model, changes.get("name", ""))
        if "tree" in changes:
            self.forms[model] = changes["tree"]
        if changes.get("class_name") == "Form":
            self._components[changes["data"]["id"]] = model
        if changes.get("class_name") == "Address":
            self._address = {"id": model}
        if changes.get("state", "").startswith('{"name":"regret",'):
            self.regret = np.array(_regrets_fed(json.loads(changes["state"])))
        if name == "regret.lines" and "data" in changes:
            columns = dict(changes["data"].get("entries", ()))  # those that changed
            if "ys" in columns:
                self.regret = np.array(_regrets_in_one_source(columns["ys"], buffers))
