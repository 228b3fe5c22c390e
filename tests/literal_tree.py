"""The planner's trees, as docs/policies.md describes them. Imports nothing of the product."""

import math

import numpy as np
from scipy.optimize import brentq

STEPS = 16
GRID = 48


class Tree:
    """`sums` and `evidence` are by pull from now, starting with 0. Amounts have a `noise`."""

    def __init__(self, mean, variance, sums, evidence, stops, noise):
        remaining = len(sums) - 1
        second_moment = mean**2 + variance
        held = (mean - evidence[-1] / remaining * second_moment) / variance
        if noise:
            held = noise**2 / variance
        resolved = evidence / (evidence + held)
        steps_done = np.minimum(STEPS * resolved / resolved[-1], STEPS - 0.5).astype(int)
        step_ends = np.flatnonzero(np.diff(steps_done)) + 1
        self.stops = sorted({0, *stops, *step_ends})
        self.levels = steps_done[self.stops]
        self.sums = sums
        widened = 1.2 * variance * resolved[-1]
        if noise:
            self.nodes = [mean + math.sqrt(widened / STEPS) * np.arange(-STEPS, STEPS + 1, 2)]
        else:
            self.nodes = [last_level(mean, widened)]
        for _ in range(STEPS):
            self.nodes.insert(0, halfway(self.nodes[0]))

    def surplus(self, others, price):
        """`others` gives what the other arms earn with so many pulls."""
        remaining = self.stops[-1]
        value = np.zeros(STEPS + 1)
        for k in reversed(range(len(self.stops) - 1)):
            start, end = self.stops[k : k + 2]
            while len(value) > self.levels[k] + 1:
                value = halfway(value)
            cost = others(remaining - start) - others(remaining - end) + price * (end - start)
            value = value + self.nodes[self.levels[k]] * (self.sums[end] - self.sums[start]) - cost
            if k:
                value = np.maximum(value, 0)
        return value[0]

    def index(self, others):
        return brentq(lambda price: self.surplus(others, price), -100, 100, xtol=1e-12)


def halfway(values):
    return (values[1:] + values[:-1]) / 2


def last_level(mean, variance):
    cosine = 1 - 2 * mean
    room = (1 - cosine**2) ** 2
    shrinking = math.sqrt(cosine**2 + math.sqrt(max(room - 8 * variance, room / 100)))
    step = math.acos(shrinking ** (1 / STEPS))
    angles = math.acos(cosine / shrinking) + step * np.arange(-STEPS, STEPS + 1, 2)
    return (1 - np.cos(angles)) / 2


def plan_of(means, sums):
    """What arms with these means earn together, as a function of their pulls."""
    remaining = len(sums[0]) - 1
    places = np.linspace(0, remaining, GRID + 1)
    alone = [
        m * np.interp(places, range(remaining + 1), s) for m, s in zip(means, sums, strict=True)
    ]
    best = alone[0]
    for own in alone[1:]:
        best = [max(best[t - m] + own[m] for m in range(t + 1)) for t in range(GRID + 1)]
    return lambda pulls: np.interp(pulls, places, best)


def weigh(means, variances, sums, stints, margin, noise=None):
    """Each arm's index, and whether the guard allows it, for a trend on payouts or amounts."""
    arms = range(len(means))
    remaining = len(sums[0]) - 1
    pulls = np.arange(remaining + 1.0)
    grid = [math.ceil(remaining * cell / GRID) for cell in range(GRID + 1)]
    evidence = [np.cumsum([0, *np.diff(own) ** 2]) if noise else pulls for own in sums]
    flat = [Tree(means[a], variances[a], pulls, evidence[a], [remaining], noise) for a in arms]
    hopes = [tree.index(lambda _: 0) for tree in flat]
    indices = []
    sure = []
    for arm in arms:
        stops = [min(stints[arm], grid[1]), *grid]
        tree = Tree(means[arm], variances[arm], sums[arm], evidence[arm], stops, noise)
        rivals = [a for a in arms if a != arm]
        hopeful = max(rivals, key=lambda a: hopes[a])
        theirs = [sums[a] for a in rivals]
        plain = plan_of([means[a] for a in rivals], theirs)
        sure.append(plain(remaining) + tree.surplus(plain, 0))
        hoped = plan_of([hopes[a] if a == hopeful else means[a] for a in rivals], theirs)
        indices.append(tree.index(hoped))
    return np.array(indices), np.array(sure) >= max(sure) - margin * abs(max(sure))
