"""A full room of 300 students, on a server of its own on loopback. It takes about three minutes.

They join within ten seconds and play 30 rounds, while Chromium shows the projector's view. The
second run kills the server midway and starts it again. The exit status is 1 if anything is lost,
if there is an error, or if a median wait misses its target.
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
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from playwright.async_api import Browser, Page, async_playwright, expect
from tornado.httpclient import AsyncHTTPClient, HTTPClientError

import trendbandits as tb
from trendbandits.game.game import Game
from trendbandits.rooms.database import Database
from trendbandits.rooms.lecturer import Lecturer
from trendbandits.rooms.room import MAX_PLAYERS, Attempt
from trendbandits.warmup import warm_up

ARRIVAL_SECONDS = 10
THINKING_SECONDS = (0.5, 1.5)
LOOK_SECONDS = 1.2  # as the page has it
RETRY_SECONDS = 0.7  # likewise
SHARE_SENT_TWICE = 0.05  # of the pulls, as if their answer had been lost
PATIENCE_SECONDS = 300
DESIGN = tb.presets["A first game"]
ROUNDS = DESIGN.problem.horizon
JOIN = "Opening the page and joining"
PULL = "A pull"
TARGET_SECONDS = {JOIN: 1.0, PULL: 0.15}  # for the medians


class Server:
    def __init__(self, folder: Path, processes: int) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}/"
        self.rooms = folder / "rooms.sqlite"
        self.log = folder / "log"
        self.is_up = False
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
        self.is_up = True

    def kill(self) -> None:
        self.is_up = False
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(self._process.pid)
            for process in [parent, *parent.children(recursive=True)]:
                process.kill()
        self._process.wait()


class Student:
    """Sends what the page sends, and repeats a message until it is answered."""

    def __init__(self, number: int, server: Server, code: str) -> None:
        self.name = f"Student {number}"
        self.state: dict[str, Any] = {}
        self.moves: list[int] = []
        self.outcomes: list[bool] = []
        self.waits: dict[str, list[float]] = {JOIN: [], PULL: []}
        self.errors: list[str] = []
        self._server = server
        self._url = f"{server.url}r/{code}"
        self._token = secrets.token_hex(16)
        self._generator = np.random.default_rng(number)

    async def attend(self, late_seconds: float) -> None:
        await asyncio.sleep(late_seconds)
        start = time.perf_counter()
        await AsyncHTTPClient().fetch(self._url)
        await self._send("look")
        await self._send("join", name=self.name)
        self.waits[JOIN].append(time.perf_counter() - start)
        await self._wait_for("board")
        shortest, longest = THINKING_SECONDS
        while len(self.moves) < ROUNDS:
            await asyncio.sleep(self._generator.uniform(shortest, longest))
            await self._pull()
        await self._wait_for("revealed")

    async def _pull(self) -> None:
        estimates = [card["estimate"] for card in self.state["board"]["cards"]]
        arm = int(np.argmax(self._generator.normal(estimates, 0.1)))
        score_before = self.state["score"]
        step = self.state["step"]
        start = time.perf_counter()
        await self._send("pull", arm=arm, game=1, step=step)
        self.waits[PULL].append(time.perf_counter() - start)
        if self._generator.random() < SHARE_SENT_TWICE:
            await self._send("pull", arm=arm, game=1, step=step)
        self.moves.append(arm)
        self.outcomes.append(self.state["score"] != score_before)
        if self.state["played"] != len(self.moves):
            self.errors.append(f"told of {self.state['played']} pulls after {len(self.moves)}")

    async def _wait_for(self, part: str) -> None:
        while part not in self.state:
            await asyncio.sleep(LOOK_SECONDS)
            await self._send("look")

    async def _send(self, do: str, **fields: Any) -> None:
        seen = self.state.get("version", "")
        body = json.dumps({"do": do, "token": self._token, "seen": seen, **fields})
        while True:
            was_up = self._server.is_up
            try:
                reply = await AsyncHTTPClient().fetch(self._url, method="POST", body=body)
            except (OSError, HTTPClientError) as error:
                if was_up and self._server.is_up:
                    self.errors.append(repr(error))
                await asyncio.sleep(RETRY_SECONDS)
            else:
                self.state = json.loads(reply.body).get("state", self.state)
                return


@dataclass
class Lesson:
    """One game as the students, the rooms' file and the projector have it afterwards."""

    students: list[Student]
    stored: dict[str, Attempt | None]  # by name
    ranked_scores: dict[str, float]  # by name
    seconds_to_plots: float
    log: str

    def losses(self) -> list[str]:
        found = []
        for student in self.students:
            attempt = self.stored.get(student.name)
            if attempt is None or list(attempt.moves) != student.moves:
                found.append(f"{student.name}'s pulls were not stored as they were made")
                continue
            game = Game.deal(DESIGN.problem, attempt.seed).with_moves(student.moves)
            told = float(student.state["score"])
            scores = {told, attempt.score, self.ranked_scores.get(student.name), game.score}
            if len(scores) > 1 or game.outcomes.tolist() != student.outcomes:
                found.append(f"{student.name}'s game is not the engine's")
        return found

    def errors(self) -> list[str]:
        found = [error for student in self.students for error in student.errors]
        if "Traceback" in self.log or "ERROR" in self.log:
            found.append(self.log[-3000:])
        return found

    def waits(self, what: str) -> list[float]:
        return [wait for student in self.students for wait in student.waits[what]]


async def press(page: Page, name: str) -> None:
    await page.get_by_role("button", name=name, exact=True).click()


async def restart_midway(server: Server, students: list[Student]) -> None:
    half = len(students) * ROUNDS / 2
    while sum(len(student.moves) for student in students) < half:
        await asyncio.sleep(0.01)
    server.kill()
    await server.start()


async def ranked_scores(page: Page) -> dict[str, float]:
    rows = page.get_by_role("table", name="Ranking").locator("tr:has(td)")
    scores = {}
    for row in await rows.all_inner_texts():
        place_and_name, score, _cost = row.split("\t")
        scores[place_and_name.partition(". ")[2]] = float(score)
    return scores


async def teach(page: Page, server: Server, size: int, kill: bool) -> Lesson:
    await page.goto(DESIGN.link(server.url))
    await press(page, "Open a room")
    await expect(page.get_by_text("Nobody has joined yet")).to_be_visible()
    code = page.url.rpartition("=")[2]
    key = await page.evaluate("code => localStorage[`trendbandits key ${code}`]", code)
    students = [Student(number, server, code) for number in range(size)]
    async with asyncio.TaskGroup() as group:
        for number, student in enumerate(students):
            group.create_task(student.attend(late_seconds=ARRIVAL_SECONDS * number / size))
        await expect(page.get_by_text(f"{size} joined")).to_be_visible()
        await press(page, "Start")
        if kill:
            await restart_midway(server, students)
        await expect(page.get_by_text(f"{size} finished")).to_be_visible()
        start = time.perf_counter()
        await press(page, "End the game")
        await expect(page.get_by_role("figure")).to_have_count(3)
        seconds_to_plots = time.perf_counter() - start
        await press(page, "Reveal the means")
    players = Lecturer(Database(server.rooms), key).players()
    return Lesson(
        students=students,
        stored={player.name: player.attempt for player in players},
        ranked_scores=await ranked_scores(page),
        seconds_to_plots=seconds_to_plots,
        log=server.log.read_text(),
    )


async def run(browser: Browser, size: int, processes: int, kill: bool) -> Lesson:
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), processes)
        page = await browser.new_page()
        page.set_default_timeout(1000 * PATIENCE_SECONDS)
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await server.start()
                return await teach(page, server, size, kill)
        finally:
            server.kill()
            await page.close()


def report(title: str, lesson: Lesson) -> bool:
    """Print what happened, and return whether all was well."""
    pulls = sum(len(student.moves) for student in lesson.students)
    losses = lesson.losses()
    errors = lesson.errors()
    print(f"{title}: {len(lesson.students)} students made {pulls:,} pulls.")
    print(f"Students who lost anything: {len(losses)}. Errors: {len(errors)}.\n")
    print("| Wait | Median | 95% | Worst |\n|---|---|---|---|")
    misses = []
    for what, target in TARGET_SECONDS.items():
        waits = lesson.waits(what)
        median = statistics.median(waits)
        print(
            f"| {what} | {median:.3f} s | {np.quantile(waits, 0.95):.3f} s | {max(waits):.2f} s |"
        )
        if median >= target:
            misses.append(f"{what}: the median is not under {target} s")
    print(f"| The end to the results' plots | {lesson.seconds_to_plots:.1f} s | | |\n")
    for fault in losses[:10] + errors[:10] + misses:
        print(fault)
    return not (losses or errors or misses)


def chromium_path() -> str | None:
    """The system's Chromium. With None, Playwright takes its own."""
    for name in ("chromium-headless-shell", "chromium", "chromium-browser"):
        if path := shutil.which(name):
            return path
    return None


async def main(size: int, processes: int) -> int:
    AsyncHTTPClient.configure(None, max_clients=2 * size)
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    passed = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=chromium_path(), args=["--disable-gpu"]
        )
        for title, kill in (("Undisturbed", False), ("Killed midway", True)):
            lesson = await run(browser, size=size, processes=processes, kill=kill)
            passed.append(report(title, lesson))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=MAX_PLAYERS)
    parser.add_argument("--processes", type=int, default=1, help="of the server")
    arguments = parser.parse_args()
    warm_up()
    sys.exit(asyncio.run(main(size=arguments.students, processes=arguments.processes)))
