"""A visitor without a browser: it speaks Bokeh's protocol and keeps what the page would show."""

import asyncio
import json
import re
import zlib
from base64 import urlsafe_b64encode
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

from trendbandits import Scenario

PATIENCE = 120  # seconds


def _nodes(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _nodes(child)


def _map(**entries: Any) -> dict[str, Any]:
    return {"type": "map", "entries": list(entries.items())}


def _listed(column: Any) -> list[Any]:
    return column["array"] if isinstance(column, dict) else column


def _last(curve: Any, buffers: dict[str, bytes]) -> float:
    values = _listed(curve)
    return (values if isinstance(values, list) else np.frombuffer(buffers[values["data"]["id"]]))[
        -1
    ]


def _link(scenario: Scenario) -> str:
    """In version 1 of the format, which every release opens."""
    fields = scenario.model_dump(mode="json", include={"problem", "means", "policies"})
    arms = [{"trend": arm["trend"], "prior": arm["prior"]} for arm in fields["problem"]["arms"]]
    fields |= {"version": 1, "problem": {"arms": arms, "horizon": scenario.problem.horizon}}
    return urlsafe_b64encode(zlib.compress(json.dumps(fields).encode())).decode().rstrip("=")


class Visitor:
    def __init__(self) -> None:
        self.forms: dict[str, str] = {}  # by model
        self.regret = np.empty(0)
        self._names: dict[str, str] = {}
        self._components: dict[str, str] = {}  # a form's tree lies in its component's data model
        self._address: dict[str, str] | None = None
        self._changed = asyncio.Event()

    async def open(self, url: str, scenario: Scenario | None = None) -> None:
        """The first release reads the link from the query, and later ones ask the browser."""
        link = _link(scenario) if scenario else ""
        page = await AsyncHTTPClient(max_clients=64).fetch(
            f"{url}?s={link}", request_timeout=PATIENCE
        )
        token = re.findall(r'"token": ?"([^"]+)"', page.body.decode())[0]
        address = url.replace("http", "ws") + "ws"
        self._socket = await websocket_connect(address, subprotocols=["bokeh", token])
        await self._receive()
        self._reader = asyncio.create_task(self._read())
        self._send("PULL-DOC-REQ", {})
        await self.until(lambda: bool(self._components))
        self._event("document_ready")
        if self._address:
            address = _map(address=link and f"#s={link}", first=True)
            self._event("data_event", model=self._address, data=address)

    def close(self) -> None:
        if self._address:
            self._event("data_event", model=self._address, data=_map(left=True))
        else:
            self.act("Address", {"left": True})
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
        return next(
            (form, node)
            for form, tree in self.forms.items()
            if label in tree
            for node in _nodes(json.loads(tree))
            if node.get("label") == label
        )

    def act(self, label: str, value: Any = None) -> None:
        form, node = self.control(label)
        value = _map(**value) if isinstance(value, dict) else value
        component = {"id": self._components[form]}
        self._event("data_event", model=component, data=_map(key=node["key"], value=value))

    def _event(self, name: str, **values: Any) -> None:
        event = {"type": "event", "name": name, "values": _map(**values)}
        sent = {"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}
        self._send("PATCH-DOC", {"events": [sent]})

    def _send(self, kind: str, content: dict[str, Any]) -> None:
        for part in {"msgid": "0", "msgtype": kind}, {}, content:
            self._socket.write_message(json.dumps(part))

    async def _receive(self) -> tuple[Any, dict[str, bytes]]:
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
                    model, changes = node.get("id"), node["attributes"]
                elif node.get("kind") in ("ModelChanged", "ColumnDataChanged"):
                    model, changes = (
                        node["model"]["id"],
                        {node["attr"]: node.get("new", node.get("data"))},
                    )
                else:
                    continue
                self._apply(model, changes, buffers)
            self._changed.set()

    def _apply(self, model: str, changes: dict[str, Any], buffers: dict[str, bytes]) -> None:
        name = self._names.setdefault(model, changes.get("name"))
        if "tree" in changes:
            self.forms[model] = changes["tree"]
        if changes.get("class_name") == "Form":
            self._components[changes["data"]["id"]] = model
        if changes.get("class_name") == "Address":
            self._address = {"id": model}
        if name == "regret.lines" and "data" in changes:
            columns = dict(changes["data"].get("entries", ()))  # those that changed
            if "ys" in columns:
                self.regret = np.array([_last(curve, buffers) for curve in _listed(columns["ys"])])
