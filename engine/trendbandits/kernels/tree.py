"""One arm's future as a small tree, whose size does not depend on the horizon.

The belief about the arm has a mean m and a variance v. The pulls that are left would resolve a part
w of that variance. The tree has `STEPS` steps, each of which resolves w / STEPS and moves the mean
up or down with equal chances, so that its branches meet again. A rule may stop where a step ends,
and at each of `GRID` evenly spaced pulls.
"""

import math
from typing import NamedTuple

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.jit import inline, inline_with_arrays, signed, subroutine, unsigned
from trendbandits.kernels.simd import LANES

STEPS = 16
GRID = 48
_MOST_STOPS = STEPS + GRID + 2
_WIDTH = STEPS + 1 + LANES  # a vector may begin at a level's last node
# Steps are counted only once they are whole, and a rule may stop only here and there. Both make
# learning seem worth less than it is, and a wider belief makes up for that.
_WIDENING = 1.2
_CONVERGED = 1e-9  # of the belief's mean


class Curves(NamedTuple):
    """The arms' trends, at every `spacing` pulls from 0. Between those they are straight."""

    sums: np.ndarray  # [arm, place]: F
    evidence: np.ndarray  # [arm, place]: of so many pulls; empty where it is their number
    spacing: float
    noises: np.ndarray  # [arm]: the variance of a Gaussian outcome; empty for Bernoulli ones


class Belief(NamedTuple):
    mean: float
    variance: float


class Trees(NamedTuple):
    """Room for several trees. A stretch is the pulls from one possible stop to the next."""

    stretches: np.ndarray  # [tree]: how many it has
    ends: np.ndarray  # [tree, stretch]: the pulls from now to its end
    gains: np.ndarray  # [tree, stretch]: the sum of the trend over it
    costs: np.ndarray  # [tree, stretch]: what it takes from the other arms
    levels: np.ndarray  # [tree, stretch]: the steps that are done when it begins
    nodes: np.ndarray  # [tree, level × _WIDTH + steps up]: the mean
    surplus: np.ndarray  # [steps up]: of the best rule from there on
    spent: np.ndarray  # [steps up]: that rule's expected pulls


@inline_with_arrays
def new_trees(count: int) -> Trees:
    return Trees(
        stretches=np.empty(count, np.int64),
        ends=np.empty((count, _MOST_STOPS)),
        gains=np.empty((count, _MOST_STOPS)),
        costs=np.empty((count, _MOST_STOPS)),
        levels=np.empty((count, _MOST_STOPS), np.int64),
        nodes=np.zeros((count, (STEPS + 1) * _WIDTH)),
        surplus=np.empty(_WIDTH),
        spent=np.empty(_WIDTH),
    )


@inline
def between(values: np.ndarray, place: float) -> float:
    """Linear interpolation in a row of two values or more."""
    below = min(int(place), values.size - 2)
    low = values[unsigned(below)]
    return low + (place - below) * (values[unsigned(below + 1)] - low)


@inline
def trend_sum(curves: Curves, arm: int, pulls: float) -> float:
    return between(curves.sums[arm], pulls / curves.spacing)


@inline
def evidence(curves: Curves, arm: int, pulls: float) -> float:
    if curves.evidence.size == 0:
        return pulls
    return between(curves.evidence[arm], pulls / curves.spacing)


@inline
def evidence_held(curves: Curves, arm: int, belief: Belief, evidence_a_pull: float) -> float:
    """The evidence that the belief is worth: as much again would halve its variance."""
    mean, variance = belief
    if curves.noises.size:
        return curves.noises[arm] / variance
    noise = mean - evidence_a_pull * (mean * mean + variance)
    return max(noise, 1e-9 * variance) / variance


@subroutine
def grow(
    trees: Trees,
    tree: int,
    curves: Curves,
    arm: int,
    belief: Belief,
    pulls: float,
    remaining: float,
    first_stop: float,
    is_flat: bool,
) -> None:
    """Make the tree of an arm that has had so many `pulls`, with no costs as yet.

    A flat tree pays the mean for each pull, and its pulls all teach as the real ones do on average.
    """
    evidence_now = evidence(curves, arm, pulls)
    evidence_ahead = evidence(curves, arm, pulls + remaining) - evidence_now
    evidence_a_pull = evidence_ahead / remaining
    held = evidence_held(curves, arm, belief, evidence_a_pull)
    resolved_share = evidence_ahead / (evidence_ahead + held)
    resolved = _WIDENING * belief.variance * resolved_share
    if curves.noises.size:
        _set_even_nodes(trees.nodes[tree], belief.mean, resolved)
    else:
        _set_nodes(trees.nodes[tree], belief.mean, resolved)

    cells = 1 if is_flat else GRID
    cell = 1
    stretch = 0
    level = 0
    start = 0.0
    evidence_before = 0.0
    sum_before = pulls if is_flat else trend_sum(curves, arm, pulls)
    while start < remaining:
        while math.ceil(remaining * cell / cells) <= start:
            cell += 1
        end = float(math.ceil(remaining * cell / cells))
        if stretch == 0:
            end = min(end, first_stop)
        learnt = _learnt(curves, arm, pulls, end, evidence_a_pull, is_flat)
        next_share = resolved_share * (level + 1) / STEPS
        needed = held * next_share / (1 - next_share) if level + 1 < STEPS else math.inf
        next_level = level
        if evidence_before < needed < learnt:
            part = (needed - evidence_before) / (learnt - evidence_before)
            end = min(end, start + math.ceil(part * (end - start)))
            learnt = _learnt(curves, arm, pulls, end, evidence_a_pull, is_flat)
            next_level += 1  # even if the trend bends here, so that the stretches stay few
        if learnt > 0:
            steps_done = int(STEPS * learnt / (learnt + held) / resolved_share)
            next_level = min(max(next_level, steps_done), STEPS)
        sum_after = pulls + end if is_flat else trend_sum(curves, arm, pulls + end)
        trees.ends[tree, stretch] = end
        trees.gains[tree, stretch] = sum_after - sum_before
        trees.costs[tree, stretch] = 0.0
        trees.levels[tree, stretch] = level
        stretch += 1
        level = next_level
        start = end
        evidence_before = learnt
        sum_before = sum_after
    trees.stretches[tree] = stretch


@inline
def _learnt(
    curves: Curves, arm: int, pulls: float, further: float, evidence_a_pull: float, is_flat: bool
) -> float:
    if is_flat:
        return further * evidence_a_pull
    return evidence(curves, arm, pulls + further) - evidence(curves, arm, pulls)


@inline
def _set_nodes(nodes: np.ndarray, mean: float, variance: float) -> None:
    """The last level has about this mean and variance, and each node is the mean of its two next.

    The steps are equal in the angle φ of (1 − cos φ) / 2. So the nodes stay between 0 and 1, and
    have the long tail that a belief has after few successes.
    """
    cosine = 1 - 2 * mean
    room = (4 * mean * (1 - mean)) ** 2
    # The steps shrink the expectation of cos φ by the factor cos(step)^STEPS.
    shrinking = math.sqrt(min(1.0, cosine**2 + math.sqrt(max(room - 8 * variance, 0.01 * room))))
    step = math.acos(shrinking ** (1 / STEPS))
    angle = math.acos(max(-1.0, min(1.0, cosine / shrinking))) - STEPS * step
    last = STEPS * _WIDTH
    twice_turn = 2 * math.cos(2 * step)
    before = math.cos(angle - 2 * step)
    here = math.cos(angle)
    for up in range(STEPS + 1):
        nodes[last + up] = (1 - here) / 2
        before, here = here, twice_turn * here - before
    for level in range(STEPS - 1, -1, -1):
        row = level * _WIDTH
        for up in range(0, level + 1, LANES):
            simd.store(nodes, row + up, _mean_of_next(nodes, row + _WIDTH + up))


@inline
def _set_even_nodes(nodes: np.ndarray, mean: float, variance: float) -> None:
    """The same for a normal belief, whose steps are all equal."""
    step = math.sqrt(variance / STEPS)
    for level in range(STEPS + 1):
        for up in range(level + 1):
            nodes[unsigned(level * _WIDTH + up)] = mean + (2 * up - level) * step


@inline
def _mean_of_next(values: np.ndarray, place: int) -> simd.Vector:
    both = simd.add(simd.load(values, place), simd.load(values, place + 1))
    return simd.multiply(both, simd.splat(0.5))


@subroutine
def charge(trees: Trees, tree: int, others: np.ndarray) -> None:
    """Set the costs, from what the other arms earn with each share g / GRID of the pulls left."""
    stretches = trees.stretches[tree]
    remaining = trees.ends[tree, stretches - 1]
    before = others[GRID]
    for stretch in range(stretches):
        after = between(others, GRID * (1 - trees.ends[tree, stretch] / remaining))
        trees.costs[tree, stretch] = before - after
        before = after


@subroutine
def best_rule(trees: Trees, tree: int, price: float) -> tuple[float, float]:
    """The most that a rule earns above its costs and this price for each pull, and its pulls."""
    surplus = trees.surplus
    spent = trees.spent
    nodes = trees.nodes[tree]
    for up in range(_WIDTH):
        surplus[up] = 0.0
        spent[up] = 0.0
    last = trees.stretches[tree] - 1
    level = trees.levels[tree, last]
    for stretch in range(last, -1, -1):
        while level > trees.levels[tree, stretch]:
            level -= 1
            for up in range(0, level + 1, LANES):
                simd.store(surplus, up, _mean_of_next(surplus, up))
                simd.store(spent, up, _mean_of_next(spent, up))
        start = trees.ends[tree, stretch - 1] if stretch else 0.0
        length = trees.ends[tree, stretch] - start
        gain = simd.splat(trees.gains[tree, stretch])
        charged = simd.splat(trees.costs[tree, stretch] + price * length)
        least = simd.splat(0.0 if stretch else -math.inf)  # the first stretch is not a choice
        for up in range(0, level + 1, LANES):
            reward = simd.multiply(simd.load(nodes, level * _WIDTH + up), gain)
            going_on = simd.add(simd.load(surplus, up), simd.subtract(reward, charged))
            pulls = simd.add(simd.load(spent, up), simd.splat(length))
            simd.store(surplus, up, simd.where_at_least(going_on, least, going_on))
            simd.store(spent, up, simd.where_at_least(going_on, least, pulls))
    return surplus[0], spent[0]


@subroutine
def index(trees: Trees, tree: int, guess: float, wanted_from: float) -> float:
    """The highest price for each pull at which some rule breaks even, by Newton's method.

    If that is below `wanted_from`, the result may be any price that is below it too.
    """
    price = max(guess, wanted_from)
    surplus, spent = best_rule(trees, tree, price)
    if surplus < 0 and price == wanted_from:
        return price + surplus / spent
    size = abs(trees.nodes[tree, signed(0)]) * trees.gains[tree, 0] / trees.ends[tree, 0]
    while True:
        price += surplus / spent
        surplus, spent = best_rule(trees, tree, price)
        if not surplus / spent > _CONVERGED * (size + abs(price)):
            return price + surplus / spent
