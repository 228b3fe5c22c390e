"""The lab's export."""

import textwrap
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from trendbandits.gaussian.strategies import ORACLES, PLAYERS, curve_of
from trendbandits.plots import looks
from trendbandits.plots.elements import Chart, layers_of
from trendbandits.plots.lab import ESTIMATOR_TITLES, strategy_title
from trendbandits.scenario.lab import Lab
from trendbandits_app.export import content, script
from trendbandits_app.export.content import Export
from trendbandits_app.forms import controls as ui

if TYPE_CHECKING:
    from trendbandits_app.views.lab.view import LabView


def export(view: "LabView") -> Export:
    scenario, charts = view.exported_scenario("μ_g lab"), view.charts()
    lab, setting = scenario.lab, []
    labs = {f"case {case}" if case else "arms": each for case, each in view.labs.items()}
    for name, each in labs.items():
        rows = [
            [looks.arm_name(k), f"{arm.mean:g}", f"{arm.sd:g}", f"{arm.samples:,}"]
            for k, arm in enumerate(each.arms)
        ]
        title = f"Table {lab.table}, {name}" if lab.table else "The arms"
        setting += [content.heading(title), ui.table(title, ["Arm", "Mean", "σ", "Samples"], rows)]
    setting.append(content.remark(_settings(lab, scenario.seed)))
    findings = list(
        map(content.remark, [view.method(), *view.gaps(), view.explanation, view.verdict])
    )
    players = {strategy_title(name, lab) for name in PLAYERS}
    simulated = {"chances"} if view.focus in PLAYERS else set()
    if view.focus in PLAYERS:
        simulated.add("True μ_g")
    csv = partial(content.series_csv, scenario, list(_rows(charts, players | simulated)))
    return Export(scenario, setting, findings, charts, csv, partial(_lines, labs))


def _settings(lab: Lab, seed: int) -> str:
    words = [f"The horizon is {lab.rounds:,}."]
    if "epsilon-greedy" in lab.strategies:
        words.append(f"ε-greedy explores with chance ε = {lab.epsilon:g}.")
    if "epsilon-decreasing" in lab.strategies:
        words.append(f"ε-decreasing explores with chance min(1, {lab.epsilon_scale:g}/t).")
    if set(PLAYERS) & set(lab.strategies) or lab.estimators:
        words.append(f"Samples are simulated in {lab.runs:,} runs with seed {seed}.")
    return " ".join(words)


def _rows(charts: Mapping[str, Chart], simulated: set[str]) -> Iterator[list[Any]]:
    """`simulated` names curves, or whole plots."""
    for name, chart in charts.items():
        for path in (path for path in layers_of(chart)["Lines"].data if path["label"]):
            how = ("simulate", path["band"]) if {name, path["label"]} & simulated else ()
            if path["label"] in ESTIMATOR_TITLES.values():  # their bands are no errors of a mean
                label, how = f"{path['label']}, standard deviation", ("simulate", None)
                spread = path["band"][1] - path["y"]
                yield from content.curve_rows(name, label, path["x"], spread, *how)
            yield from content.curve_rows(name, path["label"], path["x"], path["y"], *how)


def _lines(labs: Mapping[str, Lab]) -> list[str]:
    lines = [
        "# Exact curves only. Each list holds the arm that is sampled in each round.",
        "def greedy_gains(means, sds, counts, sampled):",
        "    gains = [tb.greedy_gain(means, sds, counts)]",
        "    for arm in sampled:",
        "        counts = [n + (k == arm) for k, n in enumerate(counts)]",
        "        gains.append(tb.greedy_gain(means, sds, counts))",
        "    return gains\n\n\nresult = {}",
    ]
    for name, lab in labs.items():
        means, sds, counts = ([getattr(a, f) for a in lab.arms] for f in ("mean", "sd", "samples"))
        lines.append(f"means, sds, counts = {means}, {sds}, {counts}")
        for strategy in (strategy for strategy in lab.strategies if strategy in ORACLES):
            taken = curve_of(lab, strategy).counts
            sampled = script.listed([str(arm) for arm in (taken[1:] - taken[:-1]).argmax(axis=1)])
            sampled = textwrap.fill(" ".join(sampled.split()), 88, subsequent_indent="    ")
            lines.append(f"sampled = {sampled}")
            lines.append(
                f"result[{name!r}, {strategy!r}] = greedy_gains(means, sds, counts, sampled)"
            )
    return [*lines, "print({key: gains[-1] for key, gains in result.items()})"]
