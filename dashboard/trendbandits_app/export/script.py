"""A Python script that reproduces a tab's numbers through the public API."""

import dataclasses
import textwrap
from collections.abc import Callable, Sequence

from trendbandits.gaussian.strategies import ORACLES, curve_of
from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.scenario.model import Scenario
from trendbandits.sweeps.axes import spell
from trendbandits.sweeps.grid import Grid
from trendbandits.version import version


def script(scenario: Scenario, pinned: Scenario | None = None) -> str:
    """Users' text enters only through repr(), so none of it can become code."""
    head = f"# {scenario.name!r}, from trendbandits {version()}\nimport trendbandits as tb\n"
    compared = ["", f"# {pinned.name!r}", *_regret(pinned, "pinned")] if pinned else []
    return "\n".join([head, *BODIES[scenario.tab](scenario), *compared, ""])


def _call(start: str, arguments: Sequence[str], end: str = ")") -> str:
    if len(line := f"{start}{', '.join(arguments)}{end}") <= 88 and "\n" not in line:
        return line
    return start + "\n" + textwrap.indent(",\n".join(arguments), "    ") + f",\n{end}"


def _trend(trend: Trend) -> str:
    settings = [f"{name}={value!r}" for name, value in dataclasses.asdict(trend).items()]
    return _call(f"tb.trends.{type(trend).__name__}(", settings)


def _list(items: list[str]) -> str:
    return f"[{items[0]}] * {len(items)}" if len(set(items)) == 1 else _call("[", items, "]")


def _problem(problem: Problem) -> list[str]:
    arms = [_call("tb.Arm(", [_trend(arm.trend), f"prior={arm.prior!r}"]) for arm in problem.arms]
    return [f"arms = {_list(arms)}", f"problem = tb.Problem(arms, horizon={problem.horizon})"]


def _settings(scenario: Scenario, policies: Sequence[str]) -> list[str]:
    settings = [f"policies={list(policies)!r}"]
    settings += [f"{n}={getattr(scenario, n)!r}" for n in ("means", "method", "runs", "seed")]
    if scenario.true_trends:
        settings.append(f"true_trends={_list([_trend(trend) for trend in scenario.true_trends])}")
    return settings


def _regret(scenario: Scenario, name: str = "result") -> list[str]:
    return [
        *_problem(scenario.problem),
        _call(f"{name} = tb.evaluate(", ["problem", *_settings(scenario, scenario.policies)]),
        f'print({name}["regret"].isel(round=-1).to_series())',
    ]


def _sweep(scenario: Scenario) -> list[str]:
    settings = _settings(scenario, Grid(scenario).policies)
    return [
        *_problem(scenario.problem),
        _call("scenario = tb.Scenario(", ["problem=problem", *settings]),
        _call("result = tb.sweep(", ["scenario", *(repr(spell(a)) for a in scenario.sweep.axes)]),
        f"print(result[{scenario.sweep.measure!r}].to_series().to_string())",
    ]


def _lab(scenario: Scenario) -> list[str]:
    lab = scenario.lab
    labs = {"arms": lab}
    if lab.table:
        labs = {f"case {case}": lab.with_case(lab.table, case) for case in range(1, 7)}
    lines = [
        "# Exact curves only. Each list holds the arm that is sampled in each round.",
        "def greedy_gains(means, sds, counts, sampled):",
        "    gains = [tb.greedy_gain(means, sds, counts)]",
        "    for arm in sampled:",
        "        counts = [n + (k == arm) for k, n in enumerate(counts)]",
        "        gains.append(tb.greedy_gain(means, sds, counts))",
        "    return gains\n\n\nresult = {}",
    ]
    for name, each in labs.items():
        means, sds, counts = ([getattr(a, f) for a in each.arms] for f in ("mean", "sd", "samples"))
        lines.append(f"means, sds, counts = {means}, {sds}, {counts}")
        for strategy in (strategy for strategy in lab.strategies if strategy in ORACLES):
            taken = curve_of(each, strategy).counts
            sampled = _list([str(arm) for arm in (taken[1:] - taken[:-1]).argmax(axis=1)])
            sampled = textwrap.fill(" ".join(sampled.split()), 88, subsequent_indent="    ")
            lines.append(f"sampled = {sampled}")
            lines.append(
                f"result[{name!r}, {strategy!r}] = greedy_gains(means, sds, counts, sampled)"
            )
    return [*lines, "print({key: gains[-1] for key, gains in result.items()})"]


def _errors(scenario: Scenario) -> list[str]:
    view = scenario.errors.within(scenario.problem)
    if view.page == "index":
        table = f"tb.GittinsTable(arms[{view.index_arm}], problem.horizon)"
        work = f"result = {table}.exact({view.remaining})  # [successes, failures]"
    else:
        work = f"result = tb.gittins_errors(problem, {view.policy!r})"
    return [*_problem(scenario.problem), work, "print(result)"]


def _advice(scenario: Scenario) -> list[str]:
    problem, settings = scenario.problem, scenario.advice
    histories = settings.histories(problem)
    won, lost = [past.successes for past in histories], [past.failures for past in histories]
    try:
        problem = Problem(problem.arms, settings.played(problem) + settings.rounds_left(problem))
    except ValueError:  # too long a past for one horizon: it goes into the trends and priors
        problem, won, lost = settings.ahead(problem), [0] * len(won), [0] * len(won)
    work = _call("result = tb.advise(", ["problem", f"successes={won}", f"failures={lost}"])
    return [*_problem(problem), work, "print(result)"]


def _states(scenario: Scenario) -> list[str]:
    return [*_problem(scenario.problem), "result = tb.estimate(problem)", "print(result)"]


BODIES: dict[str, Callable[[Scenario], list[str]]] = {
    "regret": _regret,
    "errors": _errors,
    "lab": _lab,
    "advice": _advice,
    "sweep": _sweep,
    "states": _states,
}
