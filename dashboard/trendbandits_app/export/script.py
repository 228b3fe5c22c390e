"""A Python script that reproduces a tab's numbers through the public API."""

import dataclasses
import textwrap
from collections.abc import Sequence

from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.scenario.model import Scenario
from trendbandits.version import version
from trendbandits_app.export.content import Export


def script(shown: Export) -> str:
    """Users' text enters only through repr(), so none of it can become code."""
    head = f"# {shown.scenario.name!r}, from trendbandits {version()}\nimport trendbandits as tb\n"
    return "\n".join([head, *(shown.script() if shown.script else ()), ""])


def call(start: str, arguments: Sequence[str], end: str = ")") -> str:
    if len(line := f"{start}{', '.join(arguments)}{end}") <= 88 and "\n" not in line:
        return line
    return start + "\n" + textwrap.indent(",\n".join(arguments), "    ") + f",\n{end}"


def _trend(trend: Trend) -> str:
    values = [f"{name}={value!r}" for name, value in dataclasses.asdict(trend).items()]
    return call(f"tb.trends.{type(trend).__name__}(", values)


def listed(items: list[str]) -> str:
    return f"[{items[0]}] * {len(items)}" if len(set(items)) == 1 else call("[", items, "]")


def problem(solved: Problem) -> list[str]:
    arms = [
        call(
            "tb.Arm(", [_trend(a.trend), f"prior={a.prior!r}", *[f"name={a.name!r}"] * bool(a.name)]
        )
        for a in solved.arms
    ]
    given = ["arms", f"horizon={solved.horizon}", *['trend_scales="chance"'] * solved.on_chance]
    return [f"arms = {listed(arms)}", call("problem = tb.Problem(", given)]


def settings(scenario: Scenario, policies: Sequence[str]) -> list[str]:
    given = [f"policies={list(policies)!r}"]
    given += [f"{n}={getattr(scenario, n)!r}" for n in ("means", "method", "runs", "seed")]
    if scenario.true_trends:
        given.append(f"true_trends={listed([_trend(trend) for trend in scenario.true_trends])}")
    return given
