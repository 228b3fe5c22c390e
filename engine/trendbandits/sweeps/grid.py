"""A sweep's points. Each is a scenario of its own."""

import math
from collections.abc import Hashable, Sequence
from functools import cached_property, partial

import numpy as np

from trendbandits.evaluation.spread import MEASURES
from trendbandits.model.bandit import Bandit
from trendbandits.policies import AnyPolicy, find, listed_once
from trendbandits.scenario.model import Scenario
from trendbandits.sweeps import axes
from trendbandits.sweeps.estimate import line_seconds


class Grid:
    """Points are numbered from 0, the last axis running fastest."""

    def __init__(
        self,
        scenario: Scenario,
        policies: Sequence[AnyPolicy] | None = None,
        *,
        spread: bool = False,
    ) -> None:
        """Raises ValueError if the axes do not suit the scenario and its `policies`."""
        self._given: dict[str, AnyPolicy] = {}
        if policies is not None:
            self._given = {find(policy).name: policy for policy in listed_once(policies)}
            scenario = scenario.replace(
                policies=[p for p in self._given.values() if isinstance(p, str)]
            )
        self.scenario, self.axes = scenario, scenario.sweep.axes
        if not self.axes:
            raise ValueError("axes: nothing to vary; give one or two, such as horizon=10:100:10")
        # The measures of the spread, which take a second pass.
        self.spread = tuple(MEASURES) if spread or scenario.sweep.measure in MEASURES else ()
        extra = ("optimal",) if scenario.sweep.measure == "loss" else ()
        self.policies = tuple(dict.fromkeys([*self._given, *scenario.policies, *extra]))
        if not self.policies:
            raise ValueError("policies: choose at least one")
        self.values = tuple(axes.values(scenario, axis) for axis in self.axes)
        self.shape = tuple(map(len, self.values))
        self.size = math.prod(self.shape)
        self._first = self.at(0)
        self.at(self.size - 1)  # a range that leaves the parameter's limits does so at an end
        for end in (0, self.size - 1):
            self.policies_at(end)

    def coordinates(self, number: int) -> tuple[float, ...]:
        places = np.unravel_index(number, self.shape)
        return tuple(values[place] for values, place in zip(self.values, places, strict=True))

    def at(self, number: int) -> Scenario:
        scenario = self.scenario
        for axis, value in zip(self.axes, self.coordinates(number), strict=True):
            scenario = axes.vary(scenario, axis, value)
        return scenario

    def policies_at(self, number: int) -> dict[str, AnyPolicy]:
        """By the names that results give them, which stay the same as their settings vary."""
        found = {name: self._given.get(name, name) for name in self.policies}
        for axis, value in zip(self.axes, self.coordinates(number), strict=True):
            for name, policy in found.items():
                if isinstance(policy, str):
                    found[name] = axes.vary_policy(policy, axis, value)
        return found

    @cached_property
    def caveats(self) -> dict[str, str]:
        """By policy, as `evaluate` gives them at either end of the grid."""
        ends = [Bandit.of(self.at(number).problem) for number in (0, self.size - 1)]
        given = {name: find(policy) for name, policy in self.policies_at(0).items()}
        return {name: max(map(policy.caveat, ends)) for name, policy in given.items()}

    @property
    def key(self) -> Hashable:
        """Everything that the numbers depend on."""
        s = self._first
        setting = s.problem, s.means, s.true_trends, s.method, s.runs, s.seed
        return self.axes, self.policies, self.spread, *setting

    def seconds(self) -> float:
        """Nominal seconds. Of all that can vary, the horizon changes them most."""
        names = [axis.parameter for axis in self.axes]
        along = names.index("horizon") if "horizon" in names else 0
        lines = np.moveaxis(np.arange(self.size).reshape(self.shape), along, -1)
        lines = lines.reshape(-1, self.shape[along])
        horizons = [self.scenario.problem.horizon] * self.shape[along]
        sizes = self.values[along] if "horizon" in names else horizons

        def at(line: int, place: int) -> Scenario:
            return self.at(int(lines[line, place]))

        ends = {0, len(lines) - 1}
        policies = list(self.policies_at(0).values())
        return len(lines) * max(
            line_seconds(partial(at, k), sizes, policies, bool(self.spread)) for k in ends
        )
