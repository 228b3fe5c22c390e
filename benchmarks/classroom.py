"""Thirty students and a lecturer on one server of its own, on loopback. A few minutes.

lesson  The students arrive within ten seconds and each makes eight changes, a few seconds apart,
        while the lecturer runs a long solve.
drags   One, three and then thirty of them hold a slider at once. This is for this checkout only.
visits  200 visitors come and go, each with a scenario of their own.

Give one of these words to run only that part. Exits with 1 if anything is wrong.
"""

import asyncio
import sys
import time
from collections import Counter, defaultdict
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import trendbandits as tb
from serving import Samples, Server, Target, arguments, checkouts, compare, serving
from trendbandits.scenario.presets import DEFAULT
from visitor import Visitor

STUDENTS = 30
CHANGES = 8
VISITS = 200
DRAG_SECONDS = 15
LEAST_PAUSE_SECONDS = 2  # between seeing a result and making the next change
MOST_PAUSE_SECONDS = 8
OPENING = "Seconds from opening the page to its curves"
ANSWER = "Seconds from a change to the control's answer"
CURVES = "Seconds from a change to all five curves"
DONE = "Exact curves, with no sampling noise."


def two_arms(trend: dict[str, Any], horizon: int, **more: Any) -> dict[str, Any]:
    """A scenario in the first format, which every version opens."""
    problem = {"arms": [{"trend": trend}] * 2, "horizon": horizon}
    return {"version": 1, "problem": problem, "means": DEFAULT.means, **more}


@cache
def final_regret(on: int, off: int) -> np.ndarray:
    problem = tb.Problem([tb.Arm(tb.trends.Gear(on, off))] * 2, DEFAULT.problem.horizon)
    return np.sort(tb.run(DEFAULT.replace(problem=problem))["regret"].values[:, -1])


class Lesson:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.waits: Samples = defaultdict(list)
        self.seen: list[tuple[tuple[int, int], np.ndarray]] = []

    async def student(self, number: int) -> None:
        rng = np.random.default_rng(number)
        visitor = Visitor()
        await asyncio.sleep(10 * number / STUDENTS)
        start = time.perf_counter()
        await visitor.open(self.server.url)
        await visitor.until(lambda: visitor.shows(DONE))
        self.waits[OPENING].append(time.perf_counter() - start)
        gear = {"Pulls before the gap": 15, "Length of the gap": 20}
        for change in range(CHANGES):
            await asyncio.sleep(rng.uniform(LEAST_PAUSE_SECONDS, MOST_PAUSE_SECONDS))
            label = list(gear)[change % 2]
            # Everybody follows the lecturer's first instruction, and then wanders off.
            others = [value for value in range(5, 30) if value != gear[label]]
            gear[label] = int(rng.choice(others)) if change else 10
            await self.change(visitor, label, gear[label])
            self.seen.append((tuple(gear.values()), visitor.regret))
        visitor.close()

    async def change(self, visitor: Visitor, label: str, value: int) -> None:
        await visitor.until(lambda: visitor.shows(label))  # the controls may come after the curves
        before = visitor.regret
        start = time.perf_counter()
        visitor.act(label, value)
        await visitor.until(lambda: visitor.control(label)[1]["value"] == value)
        self.waits[ANSWER].append(time.perf_counter() - start)
        # The first curves can arrive a message ahead of the status that says more are coming.
        await visitor.until(
            lambda: (
                visitor.regret is not before and visitor.regret.size == 5 and visitor.shows(DONE)
            )
        )
        self.waits[CURVES].append(time.perf_counter() - start)

    async def lecturer(self) -> Visitor:
        visitor = Visitor()
        long = two_arms({"family": "constant"}, horizon=1400, policies=["optimal"])
        await visitor.open(self.server.url, long)
        await visitor.until(lambda: visitor.shows('"Run"'))
        visitor.act("Run")
        await visitor.until(lambda: visitor.shows('"Cancel"'))
        return visitor


async def visit(server: Server, number: int) -> None:
    visitor = Visitor()
    gear = {"family": "gear", "on": 10 + number % 20, "off": 1 + number // 20}
    policies = ["optimal", "fh-gittins", "guarded-gittins", "ucb1", "a-ucb"]
    await visitor.open(server.url, two_arms(gear, DEFAULT.problem.horizon, policies=policies))
    await visitor.until(lambda: visitor.shows(DONE))
    visitor.close()


async def teach(checkout: Path, is_this: bool) -> tuple[Samples, bool]:
    """The waits, and whether all was right. Another checkout may open with other policies."""
    with serving(checkout) as server:
        await visit(server, 0)
        lesson = Lesson(server)
        lecturer = await lesson.lecturer()
        await asyncio.gather(*(lesson.student(number) for number in range(STUDENTS)))
        print(f"The long solve ran throughout: {lecturer.shows('Cancel')}")
        lecturer.close()
        await asyncio.sleep(1)
        busy = server.process.cpu_percent(interval=1)
        log = server.log.read_text()

    jobs = Counter(line for line in log.splitlines() if line.endswith(" finished"))
    faults = {
        "results that differ from the engine's": sum(
            regret.shape != (5,)
            or not np.allclose(np.sort(regret), final_regret(on, off), atol=1e-9)
            for (on, off), regret in lesson.seen
            if is_this
        ),
        "jobs computed twice": jobs.total() - len(jobs),
        "failed jobs": sum(
            line.startswith("job") and not line.endswith(("finished", "Cancelled."))
            for line in log.splitlines()
        ),
        "server tracebacks": log.count("Traceback"),
    }
    print(f"{len(lesson.seen)} changes, {jobs.total()} jobs; {faults}")
    print(f"Server CPU a second after the lecturer left: {busy:.0f}%")
    if faults["server tracebacks"]:
        print(log[log.index("Traceback") :][:3000])
    return lesson.waits, not any(faults.values()) and busy < 20


async def hold_a_slider(visitor: Visitor, number: int) -> list[float]:
    """Move as `drag.js` does. Returns how old each drawn position was when its curves came."""
    rng = np.random.default_rng(number)
    ages = []
    end = time.perf_counter() + DRAG_SECONDS
    while (sent := time.perf_counter()) < end:
        visitor.act("Payout", rng.uniform(0.5, 1.5), held=True)
        await visitor.until(lambda: bool(visitor.answers))
        answer = visitor.answers.pop()
        if answer["drawn"]:
            ages.append(time.perf_counter() - sent)
        await asyncio.sleep(answer["pause_seconds"])
    return ages


async def drag_together() -> None:
    print("| Dragging | Redraws a second in all | Fewest and most each | Age: median, worst |")
    print("|---|---|---|---|")
    with serving() as server:
        visitors = [Visitor() for _ in range(STUDENTS)]
        for visitor in visitors:
            await visitor.open(server.url)
            await visitor.until(partial(visitor.shows, DONE))
        for count in 1, 3, STUDENTS:
            holding = [hold_a_slider(visitors[n], 100 * count + n) for n in range(count)]
            each = await asyncio.gather(*holding)
            redraws = [len(ages) for ages in each]
            ages = np.concatenate(each)
            print(
                f"| {count} | {ages.size / DRAG_SECONDS:.1f} | {min(redraws)}, {max(redraws)} "
                f"| {np.median(ages):.2f} s, {ages.max():.2f} s |"
            )
        for visitor in visitors:
            visitor.close()


async def come_and_go(checkout: Path) -> bool:
    with serving(checkout) as server:
        await visit(server, 0)
        before = server.process.memory_info().rss / 1e6
        for first in range(0, VISITS, 4):
            await asyncio.gather(*(visit(server, first + more) for more in range(4)))
        await asyncio.sleep(35)  # until Bokeh has dropped the sessions
        after = server.process.memory_info().rss / 1e6
        tracebacks = server.log.read_text().count("Traceback")
    print(
        f"{before:.0f} MB after one visit, {after:.0f} MB after {VISITS}; {tracebacks} tracebacks"
    )
    return not tracebacks


def main() -> bool:
    parser = arguments(__doc__)
    parser.add_argument("part", nargs="?", choices=["lesson", "drags", "visits"])
    options = parser.parse_args()
    waits = {}
    right = []
    for name, checkout in checkouts(options.against).items():
        print(f"{name} checkout:")
        if options.part in (None, "lesson"):
            waits[name], sound = asyncio.run(teach(checkout, is_this=name == "This"))
            right.append(sound)
        if options.part in (None, "drags") and name == "This":
            asyncio.run(drag_together())
        if options.part in (None, "visits"):
            right.append(asyncio.run(come_and_go(checkout)))
    if waits:
        right.append(compare(waits, {OPENING: Target(most_ratio=0.5)}))
    return all(right)


if __name__ == "__main__":
    sys.exit(not main())
