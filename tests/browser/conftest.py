"""One server and one browser for all browser tests.

They end with this package: while Playwright lives, its event loop counts as running in the tests.
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

import trendbandits as tb
from trendbandits.warmup import warm_up

APP = Path(__file__).parents[2] / "dashboard" / "app.py"
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 60_000))

expect.set_options(timeout=PATIENCE_MS)

_FIGURES = Path(__file__).with_name("figures.js").read_text("utf-8")
_TWO_FRAMES = "new Promise((then) => requestAnimationFrame(() => requestAnimationFrame(then)))"
_FAULTS = Path(__file__).with_name("layout_faults.js").read_text("utf-8").partition("\n")[2]


class Dashboard:
    """A browser page on the app. `page` is Playwright's."""

    def __init__(self, page, url):
        self.page = page
        self.url = url
        page.add_init_script(_FIGURES)

    def open(self, scenario=None):
        """A new visit, with no history."""
        self.page.goto("about:blank")
        self.page.goto(scenario.link(self.url) if scenario else self.url)
        expect(self.page.get_by_role("button", name="Redo")).to_be_visible()
        self.page.wait_for_function("history.state")
        return self.page

    def scenario(self):
        """The scenario in the address bar, without its pin."""
        return self.whole().replace(pin=None)

    def whole(self):
        address = self.page.evaluate("location.href")
        assert "#s=" in address
        return tb.load_scenario(address)

    def data(self, source):
        """What a plot's "lines", "bands", "marks" or "cells" hold, as in "regret.lines".

        See `figures.js`. It is {} until they are drawn.
        """
        plot, _, layer = source.partition(".")
        return self.page.evaluate("([plot, layer]) => layerOf(plot, layer)", [plot, layer])

    def ends(self, plot):
        """The start and the end of a plot's x axis, and then those of its y axis."""
        return self.page.evaluate("endsOf", plot)

    def position(self, plot, x, y):
        """Where a plot's data point is on the screen."""
        return self.page.evaluate(
            """async ([name, x, y]) => {
                while (!named(name)) await new Promise(requestAnimationFrame)
                for (const _ of "123") await new Promise(requestAnimationFrame)  // for the layout
                const view = Bokeh.index.find_one(named(name))
                view.el.scrollIntoView({block: "nearest"})
                const box = view.canvas_view.el.getBoundingClientRect()
                const {x_scale, y_scale} = view.frame
                return [box.left + x_scale.compute(x), box.top + y_scale.compute(y)]
            }""",
            [plot, x, y],
        )

    def click(self, plot, x, y):
        left, top = self.position(plot, x, y)
        self.page.mouse.click(left, top)

    def point_at(self, plot, x, y, steps=1):
        left, top = self.position(plot, x, y)
        self.page.mouse.move(left, top, steps=steps)

    def type(self, label, value):
        box = self.page.get_by_role("textbox", name=label, exact=True)
        box.fill(str(value))
        box.press("Enter")

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()

    def holds(self, whole):
        """Wait until the address bar has this scenario and pin."""
        self.until(lambda: self.whole() == whole)

    def is_laid_out(self, what=""):
        """Asserts that no part overflows or covers another."""
        self.page.evaluate(_TWO_FRAMES)
        assert self.page.evaluate(_FAULTS) == [], f"{what} at {self.page.viewport_size}"

    def until(self, check):
        """Wait until `check()` is true and raises no AssertionError."""
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while True:
            try:
                outcome = check()
                assert outcome is None or outcome
                return outcome
            except AssertionError:
                if time.monotonic() > deadline:
                    raise
                self.page.wait_for_timeout(120)


def find(*names):
    """A program's path. Without it the test is skipped, except in CI."""
    for name in names:
        if path := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
            return path
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"there is no {names[0]} on PATH")


@pytest.fixture(scope="package")
def chromium():
    """The launcher, and what to launch. The headless shell opens a page in a third less time."""
    path = find("chromium-headless-shell", "chromium", "chromium-browser")
    warm_up()  # or the server and these tests would each compile the kernels
    with sync_playwright() as playwright:
        yield playwright.chromium, {"executable_path": path, "args": ["--disable-gpu"]}


@pytest.fixture(scope="package")
def browser(chromium):
    launcher, options = chromium
    return launcher.launch(**options)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server(NamedTuple):
    url: str
    log: Path
    process: subprocess.Popen


@contextmanager
def serving(folder, *command, path="", env=None):
    """`python -m` the command on a free port."""
    port = free_port()
    log = folder / "log"
    line = [sys.executable, "-u", "-m", *command, "--port", str(port)]
    # A shell's background job ignores interrupts, and would pass that on to the server.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with log.open("w") as out:
        process = subprocess.Popen(
            line, cwd=folder, stdout=out, stderr=subprocess.STDOUT, env=os.environ | (env or {})
        )
    try:
        while not re.search("dashboard is at|app running at", log.read_text()):
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        yield Server(f"http://localhost:{port}/{path}", log, process)
    finally:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(process.pid)
            for each in [parent, *parent.children(recursive=True)]:
                each.kill()
        process.wait()


@contextmanager
def visiting(context, server, url=None):
    """A Dashboard. Fails on a console error, an outside request or a traceback on the server."""
    url = url or server.url
    page = context.new_page()
    faults = []
    logged = len(server.log.read_text())
    page.set_default_timeout(PATIENCE_MS)
    inside = (url.removesuffix("app"), "about:", "data:", "blob:")
    page.on("console", lambda said: said.type == "error" and faults.append(said.text))
    page.on("pageerror", lambda error: faults.append(error.stack or str(error)))
    page.on("request", lambda asked: asked.url.startswith(inside) or faults.append(asked.url))
    try:
        yield Dashboard(page, url)
        log = server.log.read_text()[logged:]
    finally:
        page.close()
    assert not faults, re.sub(r"\?v=\w+", "", faults[0])
    assert "reference already known" not in log, log
    # Panel logs these two when a page closes while it is being written to.
    hang_ups = re.findall(r"^tornado\S*\.(WebSocket|Stream)ClosedError", log, re.MULTILINE)
    assert log.count("Traceback") <= len(hang_ups), log


@pytest.fixture(scope="package")
def tools():
    """For tests that start a server or a browser of their own."""
    return SimpleNamespace(
        APP=APP,
        Dashboard=Dashboard,
        free_port=free_port,
        serving=serving,
        visiting=visiting,
        find=find,
    )


@pytest.fixture(scope="package")
def server(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with serving(folder, "panel", "serve", APP, "--address", "127.0.0.1", path="app") as found:
        yield found


@pytest.fixture
def new_server(chromium, tmp_path):
    with serving(tmp_path, "trendbandits", "serve") as found:
        yield found


@pytest.fixture(scope="package")
def context(chromium, tmp_path_factory):
    """Shared and on disk, so that the scripts are fetched and compiled once."""
    launcher, options = chromium
    size = {"width": 1366, "height": 768}
    profile = tmp_path_factory.mktemp("profile")
    with launcher.launch_persistent_context(profile, viewport=size, **options) as context:
        yield context


@pytest.fixture
def app(context, request):
    """An indirect parameter names another server's fixture."""
    with visiting(context, request.getfixturevalue(getattr(request, "param", "server"))) as app:
        yield app


@pytest.fixture
def phone(browser, server):
    size = {"width": 390, "height": 844}
    with (
        browser.new_context(viewport=size, has_touch=True, is_mobile=True) as context,
        visiting(context, server) as app,
    ):
        yield app
