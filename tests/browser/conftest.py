"""One server and one browser for all browser tests."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import trendbandits as tb
from trendbandits.warmup import warm_up

APP = Path(__file__).parents[2] / "dashboard" / "app.py"
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 60_000))

expect.set_options(timeout=PATIENCE_MS)

_MODEL = "Bokeh.documents[0]?.get_model_by_name"


class Dashboard:
    """A browser page on the app. `page` is Playwright's."""

    def __init__(self, page, url):
        self.page, self.url = page, url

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
        return tb.load_scenario(self.page.evaluate("location.href"))

    def data(self, source):
        """The columns of a plot's layer, such as "regret.lines", as lists; {} if not drawn yet."""
        return self.page.evaluate(
            f"""name => {{
                const plain = v => v?.length === undefined || typeof v === "string"
                    ? v : Array.from(v, plain)
                const columns = Object.entries({_MODEL}(name)?.data ?? {{}})
                return Object.fromEntries(columns.map(([key, column]) => [key, plain(column)]))
            }}""",
            source,
        )

    def position(self, plot, x, y):
        """Where a plot's data point is on the screen."""
        return self.page.evaluate(
            f"""([name, x, y]) => {{
                const view = Bokeh.index.find_one({_MODEL}(name))
                view.el.scrollIntoView({{block: "nearest"}})
                const box = view.canvas_view.el.getBoundingClientRect()
                const {{x_scale, y_scale}} = view.frame
                return [box.left + x_scale.compute(x), box.top + y_scale.compute(y)]
            }}""",
            [plot, x, y],
        )

    def click(self, plot, x, y):
        self.page.mouse.click(*self.position(plot, x, y))

    def type(self, label, value):
        box = self.page.get_by_role("textbox", name=label, exact=True)
        box.fill(str(value))
        box.press("Enter")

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
                self.page.wait_for_timeout(50)


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    warm_up()  # or the server and these tests would each compile the kernels
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@contextmanager
def serving(folder, *command, ready, path=""):
    """The app's address and the server's log."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    line, log = [sys.executable, "-u", "-m", *command, "--port", str(port)], folder / "log"
    with log.open("w") as out:
        process = subprocess.Popen(line, cwd=folder, stdout=out, stderr=subprocess.STDOUT)
    try:
        while ready not in log.read_text():
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        yield f"http://localhost:{port}/{path}", log
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    command = "panel", "serve", APP, "--address", "127.0.0.1"
    folder = tmp_path_factory.mktemp("server")
    with serving(folder, *command, ready="app running at", path="app") as found:
        yield found


@pytest.fixture
def new_server(browser, tmp_path):
    with serving(tmp_path, "trendbandits", "serve", ready="dashboard is at") as found:
        yield found


@pytest.fixture(scope="session")
def context(browser):
    """Shared, so that the scripts are fetched and compiled once."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(PATIENCE_MS)
    return context


@pytest.fixture
def app(context, request):
    """A Dashboard. Fails on a console error, an outside request or a traceback on the server.

    An indirect parameter names another server's fixture.
    """
    server, server_log = request.getfixturevalue(getattr(request, "param", "server"))
    page, faults, logged = context.new_page(), [], len(server_log.read_text())
    inside = (server.removesuffix("app"), "about:", "data:", "blob:")
    page.on("console", lambda said: said.type == "error" and faults.append(said.text))
    page.on("pageerror", lambda error: faults.append(error.stack or str(error)))
    page.on("request", lambda asked: asked.url.startswith(inside) or faults.append(asked.url))
    yield Dashboard(page, server)
    log = server_log.read_text()[logged:]
    page.close()
    assert not faults, re.sub(r"\?v=\w+", "", faults[0])
    # Panel logs these two when a page closes while it is being written to.
    hang_ups = re.findall(r"^tornado\S*\.(WebSocket|Stream)ClosedError", log, re.MULTILINE)
    assert log.count("Traceback") <= len(hang_ups), log
