"""A sweep's points. Each is a scenario of its own."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from trendbandits.evaluation.request import Request
from trendbandits.evaluation.spread import MEASURES
from trendbandits.model.bandit import Bandit
from trendbandits.policies import AnyPolicy, find, listed_once
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.run import request_of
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
            built_in = [policy for policy in self._given.values() if isinstance(policy, str)]
            scenario = scenario.replace(policies=built_in)
        self.scenario = scenario
        self.axes = scenario.sweep.axes
        if not self.axes:
            raise ValueError("axes: nothing to vary; give one or two, such as horizon=10:100:10")
        # The measures of the spread, which take a second pass.
        self.spread = tuple(MEASURES) if spread or scenario.sweep.measure in MEASURES else ()
        extra = ("optimal",) if scenario.sweep.measure == "loss" else ()
        self.policies = tuple(dict.fromkeys([*self._given, *scenario.policies, *extra]))
        if not self.policies:
            raise ValueError("policies: choose at least one")
        self.may_need_bounds = scenario.means is None and "optimal" in self.policies
        self.values = tuple(axes.values(scenario, axis) for axis in self.axes)
        self.shape = tuple(len(values) for values in self.values)
        self.size = math.prod(self.shape)
        # A range that leaves its parameter's limits does so at an end.
        self._first = self.at(0)
        self._last = self.at(self.size - 1)
        for end in (0, self.size - 1):
            self.policies_at(end)

    def coordinates(self, number: int) -> tuple[float, ...]:
        places = np.unravel_index(number, self.shape)
        return tuple(values[place] for values, place in zip(self.values, places, strict=True))

    def at(self, number: int) -> Scenario:
        scenario = self.scenario
        settings = zip(self.axes, self.coordinates(number), strict=True)
        # The arms are made first, so that a change to one of them is not repeated in others.
        for axis, value in sorted(settings, key=lambda pair: pair[0].parameter != "arms"):
            scenario = axes.vary(scenario, axis, value)
        return scenario

    def policies_at(self, number: int) -> dict[str, AnyPolicy]:
        """A point's policies, by their names in the results, which stay as their settings vary."""
        found = {name: self._given.get(name, name) for name in self.policies}
        for axis, value in zip(self.axes, self.coordinates(number), strict=True):
            for name, policy in found.items():
                if isinstance(policy, str):
                    found[name] = axes.vary_policy(policy, axis, value)
        return found

    @cached_property
    def caveats(self) -> dict[str, str]:
        """By policy, as `evaluate` gives them at either end of the grid."""
        first = Bandit.of(self._first.problem)
        last = Bandit.of(self._last.problem)
        given = {name: find(policy) for name, policy in self.policies_at(0).items()}
        return {name: policy.caveat(first) or policy.caveat(last) for name, policy in given.items()}

    @property
    def key(self) -> Hashable:
        """Everything that the numbers depend on. A sweep may go on with another back end."""
        request = request_of(self._first, spread=bool(self.spread))
        return self.axes, self.policies, replace(request, backend="auto")

    def request_at(self, number: int) -> Request:
        return request_of(self.at(number), spread=bool(self.spread))

    def seconds(self) -> float:
        """Nominal seconds, from the dearer of the grid's first and last line along the horizon.

        The horizon changes the time most, and then the numbers of arms and batches.
        """
        names = [axis.parameter for axis in self.axes]
        sizes = [name for name in ("horizon", "arms", "batch") if name in names]
        if sizes:
            along = names.index(sizes[0])
            horizons = self.values[along]  # times follow a power of any of these
        else:
            along = 0
            horizons = (self.scenario.problem.horizon,) * self.shape[along]
        numbers = np.arange(self.size).reshape(self.shape)
        lines = np.moveaxis(numbers, along, -1).reshape(-1, self.shape[along])
        policies = list(self.policies_at(0).values())

        def seconds_of(line: np.ndarray) -> float:
            return line_seconds(lambda place: self.request_at(int(line[place])), horizons, policies)

        return len(lines) * max(seconds_of(lines[end]) for end in {0, len(lines) - 1})
