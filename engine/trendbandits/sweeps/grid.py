"""A sweep's points. Each is a scenario of its own."""

import math
from collections.abc import Hashable
from contextlib import suppress

import numpy as np

from trendbandits.evaluation.plan import plan
from trendbandits.scenario.model import Scenario
from trendbandits.sweeps import axes


class Grid:
    """Points are numbered from 0, the last axis running fastest."""

    def __init__(self, scenario: Scenario) -> None:
        """Raises ValueError if the axes do not suit the scenario."""
        self.scenario, self.axes = scenario, scenario.sweep.axes
        if not self.axes:
            raise ValueError("axes: nothing to vary; give one or two, such as horizon=10:100:10")
        extra = ("optimal",) if scenario.sweep.measure == "loss" else ()
        self.policies = tuple(dict.fromkeys(scenario.policies + extra))
        if not self.policies:
            raise ValueError("policies: choose at least one")
        self.values = tuple(axes.values(scenario, axis) for axis in self.axes)
        self.shape = tuple(map(len, self.values))
        self.size = math.prod(self.shape)
        self._first = self.at(0)
        self.at(self.size - 1)  # a range that leaves the parameter's limits does so at an end

    def coordinates(self, number: int) -> tuple[float, ...]:
        places = np.unravel_index(number, self.shape)
        return tuple(values[place] for values, place in zip(self.values, places, strict=True))

    def at(self, number: int) -> Scenario:
        scenario = self.scenario
        for axis, value in zip(self.axes, self.coordinates(number), strict=True):
            scenario = axes.vary(scenario, axis, value)
        return scenario

    @property
    def key(self) -> Hashable:
        """Everything that the numbers depend on."""
        s = self._first
        return self.axes, self.policies, s.problem, s.means, s.true_trends, s.method, s.runs, s.seed

    def seconds(self) -> float:
        """An estimate from a few points. Of all that can vary, only the horizon changes it much."""
        samples = {self.size // 2}
        for k, axis in enumerate(self.axes):
            if axis.parameter == "horizon":
                stride = math.prod(self.shape[k + 1 :])
                samples = {stride * (self.shape[k] * eighth // 8) for eighth in (1, 3, 5, 7)}
        total = 0.0
        for s in map(self.at, samples):
            for name in self.policies:
                with suppress(ValueError):  # what is out of reach takes no time
                    total += plan(
                        s.problem, name, s.means, s.method, runs=s.runs, true_trends=s.true_trends
                    ).seconds
        return self.size * total / len(samples)
