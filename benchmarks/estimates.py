"""The estimates that users see beside what is measured, and how both grow with the states."""

from collections.abc import Callable
from functools import partial

import trendbandits as tb
from measuring import alike, measure
from trendbandits.evaluation.evaluate import answer
from trendbandits.evaluation.plan import plan_of
from trendbandits.evaluation.request import Request
from trendbandits.mistakes import plan as surveying
from trendbandits.policies import POLICIES
from trendbandits.runtime import pace
from trendbandits.runtime.control import Control
from trendbandits.warmup import warm_up

# Each pair is a usual size and one with about ten times the states.
SOLVED = [(2, 400), (2, 712), (3, 100), (3, 148), (4, 50), (4, 69), (6, 31), (6, 39)]
EXACT = [(2, 160, True), (3, 45, True), (3, 80, False), (4, 40, False)]
SIMULATED = [(2, 400, 5_000), (10, 200, 2_000), (50, 3_000, 200)]
LONGEST_SECONDS = 6


def compare(name: str, seconds: float, work: Callable[[], object]) -> list[float]:
    seconds = seconds * pace.slowness()
    taken = measure(work).seconds
    print(f"{name:58} {seconds:7.2f} s estimated {taken:7.2f} s taken {seconds / taken:5.2f}")
    return [seconds / taken] if max(seconds, taken) > 0.5 else []  # a shorter one is never shown


def solving() -> list[float]:
    ratios = []
    print("| Arms × horizon | Policy | States | ns a state | Bytes a state ", end="")
    print("| Time, estimated ÷ taken | Memory, estimated ÷ taken |\n" + "|---" * 7 + "|")
    for arms, horizon in SOLVED:
        for keep in False, True:
            needs = tb.estimate(alike(arms, horizon), keep)
            taken = measure(partial(tb.solve, alike(arms, horizon), "cpu", keep))
            ratios += [needs.seconds / taken.seconds, needs.bytes / taken.added_bytes]
            print(
                f"| {arms} × {horizon} | {'kept' if keep else 'no'} | {needs.states:.2g} "
                f"| {1e9 * taken.seconds / needs.states:.2f} "
                f"| {taken.added_bytes / needs.states:.2f} | {ratios[-2]:.2f} | {ratios[-1]:.2f} |"
            )
    return ratios


def evaluating() -> list[float]:
    ratios = []
    sizes = [(arms, horizon, fixed, "exact", 2) for arms, horizon, fixed in EXACT]
    sizes += [(arms, horizon, arms == 2, "simulate", runs) for arms, horizon, runs in SIMULATED]
    for number, (arms, horizon, fixed, method, runs) in enumerate(sizes):
        shape = (tb.trends.Learning, tb.trends.Gear, tb.trends.Hump)[number % 3]
        problem = alike(arms, horizon, shape.for_horizon(horizon))
        means = [0.3 + 0.4 * arm / arms for arm in range(arms)] if fixed else None
        request = Request(problem, means, method, runs=runs, backend="cpu")
        for name in POLICIES:
            try:
                found = plan_of(request, name)
            except ValueError:
                continue
            seconds = found.seconds + found.oracle_seconds
            if seconds < LONGEST_SECONDS:
                work = partial(answer, request, [name], Control())
                label = f"{method} {name}, {arms} × {horizon}, {shape.family}"
                ratios += compare(label, seconds, work)
    for problem in alike(2, 200), alike(3, 60), alike(4, 32):
        label = f"errors, {len(problem.arms)} × {problem.horizon}"
        work = partial(tb.gittins_errors, problem)
        ratios += compare(label, surveying.plan(problem).seconds, work)
    return ratios


if __name__ == "__main__":
    warm_up()
    print(f"This machine takes {pace.slowness():.2f} times the nominal time.")
    for part in solving, evaluating:
        found = part()
        within = sum(0.5 <= ratio <= 2 for ratio in found)
        print(f"{part.__name__}: {within} of {len(found)} within a factor of two, ", end="")
        print(f"from {min(found):.2f} to {max(found):.2f}")
