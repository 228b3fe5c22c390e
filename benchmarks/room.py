"""A hundred students in one room, on a server of its own on loopback. About three minutes.

They join within ten seconds and play 30 rounds, while Chromium shows the projector's view. The
second run kills the server midway and starts it again. Exits with 1 if anything is wrong.
"""

import argparse
import asyncio
import json
import secrets
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from playwright.async_api import Page, async_playwright, expect
from tornado.httpclient import AsyncHTTPClient, HTTPClientError

import trendbandits as tb
from trendbandits.game.game import Game
from trendbandits.rooms.database import Database
from trendbandits.rooms.lecturer import Lecturer
from trendbandits.warmup import warm_up

STUDENTS, ARRIVAL_SECONDS, THINKING_SECONDS = 100, 10, (0.5, 1.5)
LOOK_SECONDS, RETRY_SECONDS = 1.2, 0.7  # as the page has them
PATIENCE_SECONDS = 240
DESIGN = tb.presets["A first game"]
ROUNDS = DESIGN.problem.horizon
JOIN, PULL = "Opening the page and joining", "A pull"
TARGETS = {JOIN: 1.0, PULL: 0.15}


class Server:
    def __init__(self, folder: Path, processes: int) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.url, self.rooms = f"http://127.0.0.1:{port}/", folder / "rooms.sqlite"
        self.log, self.up = folder / "log", False
        self._command = [sys.executable, "-u", "-m", "trendbandits", "serve", f"--port={port}"]
        self._command += [f"--rooms={self.rooms}", f"--processes={processes}"]

    async def start(self) -> None:
        with self.log.open("a") as log:
            written = log.tell()
            self._process = subprocess.Popen(self._command, stdout=log, stderr=log)
        while "dashboard is at" not in self.log.read_text()[written:]:
            if self._process.poll() is not None:
                raise RuntimeError(self.log.read_text())
            await asyncio.sleep(0.05)
        self.up = True

    def kill(self) -> None:
        self.up = False
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(self._process.pid)
            for process in [parent, *parent.children(recursive=True)]:
                process.kill()
        self._process.wait()


class Student:
    """Sends what the page sends, and repeats a message until it is answered."""

    def __init__(self, number: int, server: Server, code: str) -> None:
        self.number, self.server, self.url = number, server, f"{server.url}r/{code}"
        self.token, self.rng = secrets.token_hex(16), np.random.default_rng(number)
        self.state: dict[str, Any] = {}
        self.moves: list[int] = []
        self.outcomes: list[bool] = []
        self.waits: dict[str, list[float]] = {JOIN: [], PULL: []}
        self.faults: list[str] = []

    async def attend(self) -> None:
        await asyncio.sleep(ARRIVAL_SECONDS * self.number / STUDENTS)
        start = time.perf_counter()
        await AsyncHTTPClient().fetch(self.url)
        await self.send("look")
        await self.send("join", name=f"Student {self.number}")
        self.waits[JOIN].append(time.perf_counter() - start)
        await self.wait_for("board")
        while len(self.moves) < ROUNDS:
            await asyncio.sleep(self.rng.uniform(*THINKING_SECONDS))
            await self.pull()
        await self.wait_for("revealed")

    async def pull(self) -> None:
        estimates = [card["estimate"] for card in self.state["board"]["cards"]]
        arm, before = int(np.argmax(self.rng.normal(estimates, 0.1))), self.state["score"]
        step, start = self.state["step"], time.perf_counter()
        await self.send("pull", arm=arm, game=1, step=step)
        self.waits[PULL].append(time.perf_counter() - start)
        if self.rng.random() < 0.05:  # as if the answer had been lost
            await self.send("pull", arm=arm, game=1, step=step)
        self.moves.append(arm)
        self.outcomes.append(self.state["score"] != before)
        if self.state["played"] != len(self.moves):
            self.faults.append(f"{self.state['played']} pulls after {len(self.moves)}")

    async def wait_for(self, part: str) -> None:
        while part not in self.state:
            await asyncio.sleep(LOOK_SECONDS)
            await self.send("look")

    async def send(self, do: str, **fields: Any) -> None:
        message = {"do": do, "token": self.token, "seen": self.state.get("version", ""), **fields}
        while True:
            was_up = self.server.up
            try:
                reply = await AsyncHTTPClient().fetch(
                    self.url, method="POST", body=json.dumps(message)
                )
            except (OSError, HTTPClientError) as error:
                if was_up and self.server.up:
                    self.faults.append(repr(error))
                await asyncio.sleep(RETRY_SECONDS)
            else:
                self.state = json.loads(reply.body).get("state", self.state)
                return


async def lesson(page: Page, server: Server, kill: bool) -> list[str]:
    """Prints the waits, and returns what went wrong."""

    async def press(name: str) -> None:
        await page.get_by_role("button", name=name, exact=True).click()

    await page.goto(DESIGN.link(server.url))
    await press("Open a room")
    await expect(page.get_by_text("Nobody has joined yet")).to_be_visible()
    code = page.url.rpartition("=")[2]
    key = await page.evaluate("code => localStorage[`trendbandits key ${code}`]", code)
    students = [Student(number, server, code) for number in range(STUDENTS)]
    async with asyncio.TaskGroup() as group:
        for student in students:
            group.create_task(student.attend())
        await expect(page.get_by_text(f"{STUDENTS} joined")).to_be_visible()
        await press("Start")
        if kill:
            while sum(len(student.moves) for student in students) < STUDENTS * ROUNDS / 2:
                await asyncio.sleep(0.01)
            server.kill()
            await server.start()
        await expect(page.get_by_text(f"{STUDENTS} finished")).to_be_visible()
        start = time.perf_counter()
        await press("End the game")
        await expect(page.get_by_role("figure")).to_have_count(3)
        drawing = time.perf_counter() - start
        await press("Reveal the means")

    faults = [fault for student in students for fault in student.faults]
    stored = {p.name: p.attempt for p in Lecturer(Database(server.rooms), key).players()}
    rows = await page.get_by_role("table", name="Ranking").locator("tr:has(td)").all_inner_texts()
    ranked = {row.split("\t")[0].partition(". ")[2]: float(row.split("\t")[1]) for row in rows}
    for student in students:
        attempt = stored[name := f"Student {student.number}"]
        game = Game.deal(DESIGN.problem, attempt.seed).with_moves(student.moves)
        scores = {float(student.state["score"]), attempt.score, ranked[name], game.score}
        if len(scores) > 1 or game.outcomes.tolist() != student.outcomes:
            faults.append(f"{name} has not the engine's game")
        if list(attempt.moves) != student.moves:
            faults.append(f"{name}'s pulls were not stored as made")

    run = "Killed midway" if kill else "Undisturbed"
    for what, target in TARGETS.items():
        waits = [wait for student in students for wait in student.waits[what]]
        median, tail, worst = statistics.median(waits), np.quantile(waits, 0.95), max(waits)
        print(f"| {run} | {what} | {median:.3f} s | {tail:.3f} s | {worst:.2f} s |")
        faults += [f"{what}: the median is not under {target} s"] * (median >= target)
    print(f"| {run} | The end to the results' plots | {drawing:.1f} s | | |")
    log = server.log.read_text()
    return faults + [log[-3000:]] * ("Traceback" in log or "ERROR" in log)


async def main(processes: int) -> int:
    AsyncHTTPClient.configure(None, max_clients=2 * STUDENTS)
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    print("| Run | Wait | Median | 95% | Worst |\n|---|---|---|---|---|")
    faults = []
    async with async_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = await playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])
        for kill in (False, True):
            with tempfile.TemporaryDirectory() as folder:
                server, page = Server(Path(folder), processes), await browser.new_page()
                try:
                    async with asyncio.timeout(PATIENCE_SECONDS):
                        await server.start()
                        faults += await lesson(page, server, kill)
                finally:
                    server.kill()
                    await page.close()
    print("\n".join(["", *faults[:20]]) or "\nNo errors, and every score is the engine's.")
    return int(bool(faults))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=1, help="of the server")
    processes = parser.parse_args().processes
    warm_up()
    sys.exit(asyncio.run(main(processes)))
