"""The dashboard as operators run it: behind nginx, in several processes, and with a cluster."""

import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import psutil
from playwright.sync_api import expect

import trendbandits as tb
from trendbandits.scenario.encoding import to_link

SMALL = tb.Scenario(problem=tb.Problem([tb.Arm()] * 2, 9), policies=["greedy"])
urlopen = build_opener(ProxyHandler({})).open
NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
  uwsgi_temp_path uwsgi; scgi_temp_path scgi;
  server {
    listen 127.0.0.1:PORT;
    proxy_http_version 1.1;
    proxy_set_header Upgrade $http_upgrade;
    proxy_set_header Connection "upgrade";
    proxy_set_header Host $http_host;
    location /kept/ { proxy_pass http://127.0.0.1:KEPT; }
    location /course/stripped/ { proxy_pass http://127.0.0.1:STRIPPED/; }
  }
}
"""


def with_a_table(values, seed=0):
    table = tb.trends.Table(np.random.default_rng(seed).random(values))
    return SMALL.replace(problem=tb.Problem([tb.Arm(table), tb.Arm()], 9))


def works(app, scenario):
    """The page shows the scenario's curves, and a tab that it has yet to build."""
    app.holds(scenario)
    expect(app.page.get_by_text("Exact curves")).to_be_visible()
    app.press("Play", "tab")
    app.press("Pull Arm 1")
    expect(app.page.get_by_text("Round 2 of 9")).to_be_visible()


@contextmanager
def nginx(tools, folder, port, **upstream):
    config = NGINX.replace("PORT", str(port))
    for name, server in upstream.items():
        config = config.replace(name, str(urlsplit(server.url).port))
    (folder / "nginx.conf").write_text(config)
    line = [tools.find("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(line) as process:
        try:
            while not (folder / "nginx.pid").exists():
                assert process.poll() is None
                time.sleep(0.05)
            yield
        finally:
            process.kill()


def test_long_links_and_large_cookies_pass_nginx_under_a_sub_path(browser, tools, tmp_path_factory):
    port = tools.free_port()
    folder = tmp_path_factory.mktemp
    serve = "trendbandits", "serve", "--allow-origin", f"localhost:{port}"
    large = with_a_table(1100).replace(pin=with_a_table(1100, 1))
    old = with_a_table(500)
    assert len(large.link()) > 2 * 12_900 and len(to_link(old)) > 6000
    with (
        tools.serving(folder("kept"), *serve, "--prefix", "kept/") as kept,
        tools.serving(folder("stripped"), *serve, "--processes", "2") as stripped,
        nginx(tools, folder("nginx"), port, KEPT=kept, STRIPPED=stripped),
        browser.new_context() as context,
    ):
        assert f"{kept.url}kept/" in kept.log.read_text()
        noise = np.random.default_rng(0).bytes
        site = f"http://localhost:{port}"
        context.add_cookies([{"name": n, "value": noise(1750).hex(), "url": site} for n in "ab"])
        with tools.visiting(context, kept, f"{site}/kept/") as app:
            app.open(large)
            works(app, large)
            script = app.page.evaluate("document.querySelector('script[src*=\"bokeh.min\"]').src")
        with tools.visiting(context, stripped, f"{site}/course/stripped/") as app:
            app.page.goto(f"{app.url}?s={to_link(old)}", wait_until="commit")
            app.page.wait_for_function("history.state")
            assert "?" not in app.page.url
            works(app, old)
        with urlopen(Request(script, headers={"Accept-Encoding": "gzip"})) as reply:
            assert reply.headers["Content-Encoding"] == "gzip"

        assert stripped.log.read_text().count("The dashboard is at") == 1
        workers = psutil.Process(stripped.process.pid).children()
        stripped.process.terminate()
        assert len(workers) == 2
        deadline = time.monotonic() + 60
        while any(map(_is_alive, workers)):
            assert time.monotonic() < deadline
            time.sleep(0.1)


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_panel_serve_with_a_prefix_and_two_processes(context, tools, tmp_path):
    line = "panel", "serve", tools.APP, "--address", "127.0.0.1", "--num-procs", "2"
    with tools.serving(tmp_path, *line, "--prefix", "/a/b", path="a/b/app") as server:
        for _ in range(2):  # the page and its connection often reach different processes
            with tools.visiting(context, server) as app:
                app.open(SMALL)
                works(app, SMALL)


def test_an_interrupt_ends_panel_serve_dev_in_the_middle_of_a_job(context, tools, tmp_path):
    endless = SMALL.replace(problem=tb.Problem([tb.Arm()] * 6, 10_000), runs=10**6)
    line = "panel", "serve", tools.APP, "--address", "127.0.0.1", "--dev"
    with tools.serving(tmp_path, *line, path="app") as server, context.new_page() as page:
        page.goto(endless.link(server.url))
        page.get_by_role("button", name="Run", exact=True).click()
        expect(page.get_by_text("Computing, about")).to_be_visible()
        assert "Error" not in server.log.read_text()
        server.process.send_signal(signal.SIGINT)
        server.process.wait(60)


def test_a_sweep_runs_on_the_operators_cluster(context, tools, tmp_path):
    from distributed import LocalCluster

    axis = {"parameter": "horizon", "first": 2, "last": 9, "steps": 4}
    settings = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with (
        ThreadPoolExecutor(1) as outside,  # of Playwright's event loop
        ExitStack() as stack,
    ):
        cluster = outside.submit(LocalCluster, n_workers=1, processes=False, **settings).result()
        stack.callback(lambda: outside.submit(cluster.close).result())
        line = "trendbandits", "serve", "--scheduler", cluster.scheduler_address
        server = stack.enter_context(tools.serving(tmp_path, *line))
        with tools.visiting(context, server) as app:
            app.open(SMALL.replace(tab="sweep", sweep={"axes": [axis]}))
            expect(app.page.get_by_text("4 points, all exact")).to_be_visible()
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) >= 1


def test_an_address_for_all_of_ipv6_prints_addresses_that_connect(tools, tmp_path):
    with tools.serving(tmp_path, "trendbandits", "serve", "--address", "::") as server:
        for host in "localhost", "127.0.0.1":
            address = server.url.replace("localhost", host)
            with urlopen(address) as reply:
                assert reply.status == 200
            assert address in server.log.read_text()


def test_no_address_waits_for_a_large_body(new_server):
    port = urlsplit(new_server.url).port
    for path, status in ("/", b"400"), ("/nowhere", b"400"), ("/r/BCDFG", b"413"):
        with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
            head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 50000000\r\n\r\n"
            connection.sendall(head.encode())
            assert connection.recv(100).split()[1] == status
    assert "Traceback" not in new_server.log.read_text()
