"""Thirty students and a lecturer on one server of its own, on loopback. A few minutes.

The students arrive within ten seconds and each makes eight changes, a few seconds apart, while the
lecturer runs a long solve (`lesson`). Then 200 visitors come and go, each with a scenario of
their own (`visits`). Give either word to run one part. Exits with 1 if anything is wrong.
"""

import asyncio
import sys
import time
from collections import Counter, defaultdict
from functools import cache

import numpy as np

import trendbandits as tb
from serving import Server, arguments, compare, pythons, serving
from trendbandits.scenario.presets import DEFAULT
from visitor import Visitor

STUDENTS, CHANGES, VISITS = 30, 8, 200
PAUSE_SECONDS = (2, 8)  # between seeing a result and making the next change
LONG = DEFAULT.replace(problem=tb.Problem([tb.Arm()] * 2, 1400), policies=("optimal",))
OPENING, CURVES = "Opening the page to its curves", "A change to all five curves"
DONE = "Exact curves, with no sampling noise."


def with_gear(on: int, off: int) -> tb.Scenario:
    arms = [tb.Arm(tb.trends.Gear(on, off))] * 2
    return DEFAULT.replace(problem=tb.Problem(arms, DEFAULT.problem.horizon))


@cache
def final_regret(on: int, off: int) -> np.ndarray:
    return np.sort(tb.run(with_gear(on, off))["regret"].values[:, -1])


class Lesson:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.waits: dict[str, list[float]] = defaultdict(list)
        self.seen: list[tuple[tuple[int, int], np.ndarray]] = []

    async def student(self, number: int) -> None:
        rng, visitor = np.random.default_rng(number), Visitor()
        await asyncio.sleep(10 * number / STUDENTS)
        start = time.perf_counter()
        await visitor.open(self.server.url)
        await visitor.until(lambda: visitor.shows(DONE))
        self.waits[OPENING].append(time.perf_counter() - start)
        gear = {"Pulls before the gap": 15, "Length of the gap": 20}
        for change in range(CHANGES):
            await asyncio.sleep(rng.uniform(*PAUSE_SECONDS))
            label = list(gear)[change % 2]
            # Everybody follows the lecturer's first instruction, and then wanders off.
            others = [value for value in range(5, 30) if value != gear[label]]
            gear[label] = int(rng.choice(others)) if change else 10
            await self.change(visitor, label, gear[label])
            self.seen.append((tuple(gear.values()), visitor.regret))
        visitor.close()

    async def change(self, visitor: Visitor, label: str, value: int) -> None:
        before, start = visitor.regret, time.perf_counter()
        visitor.act(label, value)
        await visitor.until(lambda: visitor.control(label)[1]["value"] == value)
        self.waits["A change to the control's answer"].append(time.perf_counter() - start)
        # The first curves can arrive a message ahead of the status that says more are coming.
        await visitor.until(
            lambda: (
                visitor.regret is not before and visitor.regret.size == 5 and visitor.shows(DONE)
            )
        )
        self.waits[CURVES].append(time.perf_counter() - start)

    async def lecturer(self) -> Visitor:
        visitor = Visitor()
        await visitor.open(self.server.url, LONG)
        await visitor.until(lambda: visitor.shows('"Run"'))
        visitor.act("Run")
        await visitor.until(lambda: visitor.shows('"Cancel"'))
        return visitor


async def visit(server: Server, number: int) -> None:
    visitor = Visitor()
    await visitor.open(server.url, with_gear(10 + number % 20, 1 + number // 20))
    await visitor.until(lambda: visitor.shows(DONE))
    visitor.close()


async def teach(python: str) -> tuple[dict[str, list[float]], bool]:
    """The waits, and whether all was right."""
    with serving(python) as server:
        await visit(server, 0)
        lesson = Lesson(server)
        lecturer = await lesson.lecturer()
        await asyncio.gather(*map(lesson.student, range(STUDENTS)))
        print(f"The long solve ran throughout: {lecturer.shows('Cancel')}")
        lecturer.close()
        await asyncio.sleep(1)
        busy = server.process.cpu_percent(interval=1)
        log = server.log.read_text()

    jobs = Counter(line for line in log.splitlines() if line.endswith(" finished"))
    faults = {
        "results that differ from the engine's": sum(
            regret.shape != (5,) or not np.allclose(np.sort(regret), final_regret(*gear), atol=1e-9)
            for gear, regret in lesson.seen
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


async def come_and_go(python: str) -> bool:
    with serving(python) as server:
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
    parser.add_argument("part", nargs="?", choices=["lesson", "visits"])
    options = parser.parse_args()
    waits, right = {}, []
    for name, python in pythons(options.against).items():
        print(f"{name} checkout:")
        if options.part != "visits":
            waits[name], sound = asyncio.run(teach(python))
            right.append(sound)
        if options.part != "lesson":
            right.append(asyncio.run(come_and_go(python)))
    return (not waits or compare(waits, {OPENING: 2, CURVES: 2})) and all(right)


if __name__ == "__main__":
    sys.exit(not main())
