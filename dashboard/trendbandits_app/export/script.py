"""A Python script that reproduces a tab's numbers through the public API."""

import dataclasses
import textwrap
from collections.abc import Sequence

from trendbandits.model.problem import AnyArm, Problem
from trendbandits.model.trend import Trend
from trendbandits.scenario.model import Scenario
from trendbandits.version import version
from trendbandits_app.export.content import Export

LINE_LENGTH = 88


def script(shown: Export) -> str:
    """Users' text enters only through repr(), so none of it can become code."""
    head = f"# {shown.scenario.name!r}, from trendbandits {version()}\nimport trendbandits as tb\n"
    lines = shown.script() if shown.script else []
    return "\n".join([head, *lines, ""])


def call(start: str, arguments: Sequence[str], end: str = ")") -> str:
    """A call or a list, on one line if it fits."""
    line = f"{start}{', '.join(arguments)}{end}"
    if len(line) <= LINE_LENGTH and "\n" not in line:
        return line
    indented = textwrap.indent(",\n".join(arguments), "    ")
    return f"{start}\n{indented},\n{end}"


def listed(items: list[str]) -> str:
    if len(set(items)) == 1:
        return f"[{items[0]}] * {len(items)}"
    return call("[", items, "]")


def problem(solved: Problem) -> list[str]:
    """The lines that define `arms` and `problem`."""
    arguments = ["arms", f"horizon={solved.horizon}"]
    if solved.on_chance:
        arguments.append('trend_scales="chance"')
    if solved.in_batches:
        arguments += [f"{name}={getattr(solved, name)!r}" for name in ("batch", "delay", "floor")]
    arms = listed([_arm(arm) for arm in solved.arms])
    return [f"arms = {arms}", call("problem = tb.Problem(", arguments)]


def settings(scenario: Scenario, policies: Sequence[str]) -> list[str]:
    """The keyword arguments that `evaluate` and `Scenario` share."""
    arguments = [f"policies={list(policies)!r}"]
    for name in "means", "method", "runs", "seed":
        arguments.append(f"{name}={getattr(scenario, name)!r}")
    if scenario.true_trends:
        true_trends = listed([_trend(trend) for trend in scenario.true_trends])
        arguments.append(f"true_trends={true_trends}")
    return arguments


def _arm(arm: AnyArm) -> str:
    values = {field.name: getattr(arm, field.name) for field in dataclasses.fields(arm)}
    arguments = [_trend(values.pop("trend"))]
    arguments += [f"{name}={value!r}" for name, value in values.items() if value != ""]
    return call(f"tb.{type(arm).__name__}(", arguments)


def _trend(trend: Trend) -> str:
    values = [f"{name}={value!r}" for name, value in trend.settings().items()]
    return call(f"tb.trends.{type(trend).__name__}(", values)
