"""The lab's export."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from trendbandits.gaussian.strategies import ORACLES, PLAYERS, Strategy, curve_of
from trendbandits.plots import contents, looks
from trendbandits.plots.elements import Chart
from trendbandits.plots.lab import ESTIMATOR_TITLES, TRUE_GAIN, strategy_title
from trendbandits.scenario.lab import Lab
from trendbandits.scenario.model import Scenario
from trendbandits_app.export import content, script
from trendbandits_app.export.content import CsvRow, Export
from trendbandits_app.forms import controls as ui

_SCRIPT_START = """\
# Exact curves only. Each list holds the arm that is sampled in each round.
def greedy_gains(means, sds, counts, sampled):
    counts = list(counts)
    gains = [tb.greedy_gain(means, sds, counts)]
    for arm in sampled:
        counts[arm] += 1
        gains.append(tb.greedy_gain(means, sds, counts))
    return gains


result = {}"""


def export(
    scenario: Scenario,
    cases: Mapping[int, Lab],
    followed: Strategy | None,
    remarks: Sequence[str],
    charts: Mapping[str, Chart],
) -> Export:
    """`cases` has a table's six labs by their numbers, or the user's own as case 0."""
    lab = scenario.lab
    labs = {f"case {case}" if case else "arms": each for case, each in cases.items()}
    setting = []
    for name, each in labs.items():
        title = f"Table {lab.table}, {name}" if lab.table else "The arms"
        setting += [content.heading(title), _arms_table(title, each)]
    setting.append(content.remark(_settings(lab, scenario.seed)))
    csv = partial(content.series_csv, scenario, list(_rows(charts, lab, followed)))
    return Export(scenario, setting, content.remarks(remarks), charts, csv, partial(_lines, labs))


def _arms_table(title: str, lab: Lab) -> ui.FormItem:
    rows = [
        [looks.arm_name(number), f"{arm.mean:g}", f"{arm.sd:g}", f"{arm.samples:,}"]
        for number, arm in enumerate(lab.arms)
    ]
    return ui.table(title, ["Arm", "Mean", "σ", "Samples"], rows)


def _settings(lab: Lab, seed: int) -> str:
    words = [f"The horizon is {lab.rounds:,}."]
    if "epsilon-greedy" in lab.strategies:
        words.append(f"ε-greedy explores with chance ε = {lab.epsilon:g}.")
    if "epsilon-decreasing" in lab.strategies:
        words.append(f"ε-decreasing explores with chance min(1, {lab.epsilon_scale:g}/t).")
    if lab.estimators or any(name in PLAYERS for name in lab.strategies):
        words.append(f"Samples are simulated in {lab.runs:,} runs with seed {seed}.")
    return " ".join(words)


def _rows(charts: Mapping[str, Chart], lab: Lab, followed: Strategy | None) -> Iterator[CsvRow]:
    players = {strategy_title(name, lab) for name in PLAYERS}
    for plot, chart in charts.items():
        for label, x, y, band in contents.curves_of(chart):
            of_the_followed = plot == "chances" or label == TRUE_GAIN
            if label in ESTIMATOR_TITLES.values() and band is not None:
                # Their bands are no errors of a mean, so those get rows of their own.
                sd = band[1] - y
                yield from content.curve_rows(
                    plot, f"{label}, standard deviation", x, sd, "simulate"
                )
                yield from content.curve_rows(plot, label, x, y, "simulate")
            elif label in players or (of_the_followed and followed in PLAYERS):
                yield from content.curve_rows(plot, label, x, y, "simulate", band)
            else:
                yield from content.curve_rows(plot, label, x, y)


def _lines(labs: Mapping[str, Lab]) -> list[str]:
    lines = [_SCRIPT_START]
    for name, lab in labs.items():
        lines.append(f"means = {[arm.mean for arm in lab.arms]}")
        lines.append(f"sds = {[arm.sd for arm in lab.arms]}")
        lines.append(f"counts = {[arm.samples for arm in lab.arms]}")
        for strategy in lab.strategies:
            if strategy in ORACLES:
                lines.append(f"sampled = {_sampled_arms(lab, strategy)}")
                lines.append(
                    f"result[{name!r}, {strategy!r}] = greedy_gains(means, sds, counts, sampled)"
                )
    return [*lines, "print({key: gains[-1] for key, gains in result.items()})"]


def _sampled_arms(lab: Lab, oracle: Strategy) -> str:
    """The list of the arm that the oracle samples in each round, as Python."""
    counts = curve_of(lab, oracle).counts
    arms = (counts[1:] - counts[:-1]).argmax(axis=1)
    one_line = " ".join(script.listed([str(arm) for arm in arms]).split())
    return textwrap.fill(one_line, script.LINE_LENGTH, subsequent_indent="    ")
