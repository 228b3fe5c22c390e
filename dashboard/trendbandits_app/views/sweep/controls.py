"""The sweep tab's controls: what varies, and what is shown of it."""

from functools import partial
from typing import Any

from trendbandits.evaluation.spread import MEASURES as SPREAD
from trendbandits.plots.looks import caveat_of, policy_title
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.sweep import Axis
from trendbandits.sweeps import axes
from trendbandits.sweeps.grid import Grid
from trendbandits.words import arm_called
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.designer.policies import chooser

_SIDES = ("x axis", "y axis")
_MEASURES = {"regret": "Regret", "loss": "Loss against optimal", "winner": "Winner", **SPREAD}
_MEASURE_HELP = (
    "All after the last round. The loss is the optimal policy's reward minus this one's. It can be "
    "negative with fixed means, since the optimal policy is best on average over the priors. "
    "With drawn means, the bound stands in where that policy is out of reach. "
    "The winner has the least regret. The rest are about single runs."
)
_VARY_HELP = (
    "A parameter of the trend, the horizon, the number of arms, a prior, a fixed mean or a "
    "policy's setting."
)


def with_an_axis(scenario: Scenario) -> Scenario:
    """Until the user chooses, vary what shapes the trend, or else the horizon."""
    if scenario.sweep.axes:
        return scenario
    knobs = [pair for arm in scenario.problem.arms for pair in arm.trend.knobs().items()]
    name = next((name for name, knob in knobs if knob.pulls_power), "horizon")
    return scenario.replace(sweep=scenario.sweep.replace(axes=[_suggested(scenario, name)]))


def misfit(scenario: Scenario) -> str:
    """Why the axes no longer suit the designed bandit, if they do not."""
    for word, axis in zip(_SIDES, scenario.sweep.axes, strict=False):
        if axis.arm is not None and axis.arm >= len(scenario.problem.arms):
            return f"The {word} varies arm {axis.arm + 1}, which is gone. Choose another arm"
        if axis.parameter == "mean" and scenario.means is None:
            return f"The {word} varies a mean, but means are drawn from the prior. Fix them first"
        if axis.parameter not in axes.parameters(scenario, axis.arm):
            return f"The {word} varies a setting of another trend or policy. Choose it anew"
    return ""


def shown_policy(scenario: Scenario) -> str:
    if scenario.sweep.policy in scenario.policies:
        return str(scenario.sweep.policy)
    return next((name for name in scenario.policies if name != "optimal"), "optimal")


def _suggested(scenario: Scenario, name: str, arm: int | None = None) -> Axis:
    parameter = axes.parameters(scenario, arm)[name]
    steps = 10 if name == "horizon" else 9
    return Axis(parameter=name, arm=arm, first=parameter.first, last=parameter.last, steps=steps)


class SweepControls:
    def __init__(self, store: Store) -> None:
        self.store = store

    @property
    def _scenario(self) -> Scenario:
        return with_an_axis(self.store.scenario)

    def describe(self) -> list[ui.FormItem]:
        return [self._axis_row(0), self._axis_row(1), self._showing_row()]

    def _showing_row(self) -> ui.FormItem:
        scenario = self._scenario
        sweep = scenario.sweep
        caveat = caveat_of(scenario.problem)
        measures = dict(_MEASURES)
        if caveat:
            measures["loss"] = "Loss against near-optimal"
        set_measure = partial(self._set, "measure")
        row = [ui.select("Show", sweep.measure, set_measure, measures, help=_MEASURE_HELP)]
        if len(sweep.axes) == 2 and sweep.measure != "winner":
            titles = {name: policy_title(name, caveat) for name in scenario.policies}
            row.append(
                ui.select("for", shown_policy(scenario), partial(self._set, "policy"), titles)
            )
        return ui.row("showing", [*row, chooser(self.store)], style="sweep")

    def _axis_row(self, side: int) -> ui.FormItem:
        scenario = self._scenario
        word = _SIDES[side]
        axis = scenario.sweep.axes[side] if side < len(scenario.sweep.axes) else None
        options: dict[str | None, str] = {None: "None"} if side == 1 else {}
        for name, parameter in axes.parameters(scenario).items():
            options[name] = parameter.label
        chosen = axis.parameter if axis else None
        row = [ui.select(word, chosen, partial(self._choose, side), options, help=_VARY_HELP)]
        if axis is None:
            return ui.row(word, row, style="sweep")

        arms = range(len(scenario.problem.arms))
        if any(axis.parameter in axes.parameters(scenario, arm) for arm in arms):
            whose: dict[int | None, str] = {None: "all arms"}
            whose |= {arm: arm_called(scenario.problem.names, arm) for arm in arms}
            edit = partial(self._edit, side, "arm")
            row.append(ui.select("of", axis.arm, edit, whose, key=f"{word} arm"))
        ends = []  # in a row of their own, so that they wrap together
        for label, field in ("from", "first"), ("to", "last"), ("steps", "steps"):
            edit = partial(self._edit, side, field)
            ends.append(ui.number(label, getattr(axis, field), edit, key=f"{word} {label}"))
        return ui.row(word, [*row, ui.row(f"{word} range", ends)], style="sweep")

    def _choose(self, side: int, name: str | None) -> None:
        scenario = self._scenario
        before = scenario.sweep.axes[:side]
        after = scenario.sweep.axes[side + 1 :]
        if name is None:
            self._set("axes", [*before, *after])
            return
        arm = 0 if name == "mean" else None  # equal means leave nothing to learn
        for other in (*before, *after):
            if other.parameter == name and other.arm is not None:
                arm = (other.arm + 1) % len(scenario.problem.arms)
        if name not in axes.parameters(scenario, arm):
            arm = None
        self._set("axes", [*before, _suggested(scenario, name, arm), *after])

    def _edit(self, side: int, field: str, value: Any) -> None:
        scenario = self._scenario
        chosen = list(scenario.sweep.axes)
        chosen[side] = chosen[side].replace(**{field: value})
        alone = scenario.sweep.replace(axes=[chosen[side]])
        try:
            Grid(scenario.replace(sweep=alone, policies=["optimal"]))
        except ValueError as error:  # the axis is named beside its control
            raise ValueError(str(error).removeprefix(f"{chosen[side].name} ")) from None
        self._set("axes", chosen)

    def _set(self, field: str, value: Any) -> None:
        self.store.update(sweep=self.store.scenario.sweep.replace(**{field: value}))
