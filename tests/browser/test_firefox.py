"""One visit in Firefox. Playwright drives only its own build, so this speaks WebDriver BiDi."""

import asyncio
import json
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tornado.websocket import websocket_connect

import trendbandits as tb

SMALL = tb.Scenario(problem=tb.Problem([tb.Arm()] * 2, 9), policies=["greedy"])
PATIENCE = 90

_FIGURES = Path(__file__).with_name("figures.js").read_text("utf-8")
_FIND = """const all = (root) => [...root.querySelectorAll("*")]
    .flatMap((el) => [el, ...el.shadowRoot ? all(el.shadowRoot) : []]);
const find = (text) => all(document).find((el) => el.matches("button, p, .figure")
    && (el.ariaLabel ?? el.textContent).startsWith(text) && el.checkVisibility());"""


class Firefox:
    def __init__(self, socket):
        self.socket = socket
        self.context = None
        self.errors = []

    async def call(self, method, **params):
        self.socket.write_message(json.dumps({"id": 0, "method": method, "params": params}))
        while (reply := json.loads(await self.socket.read_message()))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    async def until(self, expression):
        """The expression's value, once it has one."""
        script = f"{{ {_FIGURES}; {_FIND} JSON.stringify({expression}) }}"
        target = {"context": self.context}
        while True:
            reply = await self.call(
                "script.evaluate", expression=script, target=target, awaitPromise=False
            )
            if value := json.loads(reply.get("result", {}).get("value", "null")):
                return value
            await asyncio.sleep(0.2)

    async def click(self, text):
        box = await self.until(f"find({text!r})?.getBoundingClientRect()")
        x = round(box["x"] + box["width"] / 2)
        y = round(box["y"] + box["height"] / 2)
        steps = [{"type": "pointerMove", "x": x, "y": y}]
        steps += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        await self.call("input.performActions", context=self.context, actions=[mouse])


async def visit(address, link):
    async with asyncio.timeout(PATIENCE):
        firefox = Firefox(await websocket_connect(f"{address}/session"))
        await firefox.call("session.new", capabilities={})
        firefox.context = (await firefox.call("browsingContext.create", type="tab"))["context"]
        await firefox.call(
            "session.subscribe", events=["log.entryAdded"], contexts=[firefox.context]
        )
        size = {"width": 1366, "height": 768}
        await firefox.call("browsingContext.setViewport", context=firefox.context, viewport=size)
        await firefox.call("browsingContext.navigate", context=firefox.context, url=link)
        await firefox.until("!!find('Exact curves')")
        curves = await firefox.until("layerOf('regret', 'lines').ys?.map((ys) => ys.at(-1))")
        for button in "Play", "Pull Arm 1":
            await firefox.click(button)
        await firefox.until("!!find('Round 2 of 9')")
        await firefox.until("(history.back(), true)")
        await firefox.until("!!find('Round 1 of 9')")
        for button in "Presets", "Crossing the gap":
            await firefox.click(button)
        await firefox.until("!!find('Crossing the gap Two arms')")
        firefox.socket.close()
        return curves, firefox.errors


def test_curves_a_game_back_and_a_menu_work_in_firefox(server, tools, tmp_path):
    line = [tools.find("firefox-esr", "firefox"), "--headless", "--no-remote"]
    line += ["--profile", tmp_path, "--remote-debugging-port", "0"]
    log = tmp_path / "log"
    with log.open("w") as out, subprocess.Popen(line, stdout=out, stderr=out) as process:
        try:
            while not (address := re.search(r"ws://\S+", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.1)
            with ThreadPoolExecutor(1) as outside:  # of Playwright's event loop
                visiting = outside.submit(asyncio.run, visit(address[0], SMALL.link(server.url)))
            curves, errors = visiting.result()
        finally:
            process.terminate()
    regrets = tb.run(SMALL)["regret"].values[:, -1].tolist()
    assert curves[: len(regrets)] == regrets  # the bound's mark may have come by then
    assert not errors
