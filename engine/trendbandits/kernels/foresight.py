"""A player who foresees every outcome, and is charged for their luck.

An arm's pull n + 1 is credited f·m, where m is its posterior mean before that pull. The pull moves
that mean, and the player is charged for the move at the *worth* that a higher mean has from then
on. The worth rests on the arm's own past and on the other arms' true means, so an honest player's
charges average 0, whatever they do. No honest player can therefore beat the best credited plan.

With the trend on the chance, a pull is a coin that falls with the chance f and, if it does, a trial
of the arm. This player also sees the coin. That can only help, and makes the beliefs Beta laws.
A Gaussian arm's belief is normal as it is.
"""

import math
from typing import NamedTuple

import numpy as np

from trendbandits.kernels import draws, outcomes, rivals, sharing
from trendbandits.kernels.jit import flag, inline, inline_with_arrays, kernel, signed, unsigned
from trendbandits.kernels.tree import between
from trendbandits.model.outcomes import DEVIATION, NOISE

_MOST_CELLS = 48  # of the grid on which the other arms' plans are made
_REFRESHING = 32  # the worth is found anew when the pulls have grown by one part in so many
# Any worth gives a valid bound. These gave the tightest on other problems than the docs report.
_SHARPNESS = 1.15
_HANDICAP = 0.3  # standard deviations, since an arm that looks worse is soon given up
_HOPELESS = -6.0
_IDLE_DEVIATIONS = 2.0  # of the priors: how far an idle pull pays below the best arm's

CONTROL_COUNT = 3
_CHARGES, _LATER_MOVES, _FINAL_ERROR = range(CONTROL_COUNT)


class Arms(NamedTuple):
    trends: np.ndarray  # [arm, n]
    sums: np.ndarray  # [arm, n + 1]: F
    priors: np.ndarray  # [arm, parameter]
    on_chance: bool
    share_charged: float


class Draws(NamedTuple):
    oracle: np.ndarray  # [draw]: its reward
    credited: np.ndarray  # [draw]: the best plan's credits less its charges
    controls: np.ndarray  # [draw, control]: numbers whose expectation is 0


class _Exits(NamedTuple):
    """Where on the grid one arm may stop, and leave the other arms the rest."""

    sums: np.ndarray  # [cell]: the arm's F by then
    others: np.ndarray  # [cell]: what the others then earn
    onward: np.ndarray  # [cell]: the next corner of the upper hull of those points; −1 at the end


@kernel
def play(arms: Arms, means: np.ndarray, keys: np.ndarray) -> Draws:
    """One draw for each row of `means` [draw, arm]. There must be two arms or more."""
    count = keys.size
    found = Draws(np.empty(count), np.empty(count), np.zeros((count, CONTROL_COUNT)))
    arm_count, size = arms.sums.shape
    grid_sums = _on_the_grid(arms.sums)
    totals = np.empty((arm_count, size))
    highest_trend = arms.trends.max()
    for draw in range(count):
        others = rivals.without_each(_scaled(grid_sums, means[draw]))
        for arm in range(arm_count):
            exits = _exits(grid_sums[arm], others[arm])
            controls = found.controls[draw]
            mean = means[draw, arm]
            if outcomes.are_normal(arms.priors):
                _follow_amounts(arms, arm, mean, keys[draw], exits, totals[arm], controls)
            else:
                _follow(arms, arm, mean, keys[draw], exits, totals[arm], controls)
        lift = highest_trend * _lift(arms.priors, means[draw])
        found.credited[draw] = _best_total(totals, lift)
        found.oracle[draw] = _best_total(_scaled(arms.sums, means[draw]), lift)
    return found


@inline
def _lift(priors: np.ndarray, means: np.ndarray) -> float:
    """What to add to the means, so that the best is well above 0."""
    if not outcomes.are_normal(priors):
        return 0.0
    lift = math.inf
    for arm in range(means.size):
        lift = min(lift, _IDLE_DEVIATIONS * priors[arm, DEVIATION] - means[arm])
    return max(lift, 0.0)


@inline_with_arrays
def _best_total(totals: np.ndarray, lift: float) -> float:
    """`sharing` lets pulls idle for nothing, which must not be better than a negative reward."""
    arms, size = totals.shape
    if lift > 0:
        for arm in range(arms):
            for m in range(size):
                totals[arm, m] += lift * m
    return sharing.best_total(totals) - lift * (size - 1)


@kernel
def rough_oracles(sums: np.ndarray, means: np.ndarray) -> np.ndarray:
    """[point]: the oracle's reward for each row of `means`, if it shares out only whole cells."""
    grid_sums = _on_the_grid(sums)
    found = np.empty(len(means))
    for point in range(found.size):
        found[point] = rivals.without(_scaled(grid_sums, means[point]), signed(-1))[-1]
    return found


@kernel
def _on_the_grid(sums: np.ndarray) -> np.ndarray:
    """[arm, cell]: F at evenly spaced pulls, from none to all."""
    arms, size = sums.shape
    cells = min(size - 1, _MOST_CELLS)
    found = np.empty((arms, cells + 1))
    for arm in range(arms):
        for cell in range(cells + 1):
            found[arm, cell] = between(sums[arm], cell * (size - 1) / cells)
    return found


@inline_with_arrays
def _scaled(sums: np.ndarray, means: np.ndarray) -> np.ndarray:
    found = np.empty(sums.shape)
    for arm in range(means.size):
        for cell in range(sums.shape[1]):
            found[arm, cell] = means[arm] * sums[arm, cell]
    return found


@inline_with_arrays
def _exits(sums: np.ndarray, others_by_share: np.ndarray) -> _Exits:
    last = sums.size - 1
    exits = _Exits(sums, np.empty(sums.size), np.empty(sums.size, np.int64))
    for cell in range(last, -1, -1):
        exits.others[cell] = others_by_share[last - cell]
        exits.onward[cell] = -1
        if cell < last:
            exits.onward[cell] = _next_corner(exits, sums[cell], exits.others[cell], cell + 1)
    return exits


@inline
def _next_corner(exits: _Exits, own_sum: float, others: float, cell: int) -> int:
    """Where the hull goes from this point, which lies before that `cell`."""
    while exits.onward[cell] >= 0:
        after = exits.onward[cell]
        cost_to_cell = (others - exits.others[cell]) * (exits.sums[after] - own_sum)
        cost_to_after = (others - exits.others[after]) * (exits.sums[cell] - own_sum)
        if cost_to_cell < cost_to_after:
            break
        cell = after
    return cell


@inline
def _worth(
    exits: _Exits, own_sum: float, place: float, mean: float, trials: float, is_normal: bool
) -> float:
    """How much more of its trend the arm can expect to collect, from this place on the grid.

    Each edge of the hull is taken if the mean turns out above what the edge costs the others. The
    mean is still as unsure as the rate of so many `trials`, whose angle is all but normal. If it
    `is_normal` itself, the trials are its precision.
    """
    if place >= exits.sums.size - 1:
        return 0.0
    others = between(exits.others, place)
    cell = _next_corner(exits, own_sum, others, int(place) + 1)
    worth = 0.0
    while cell >= 0:
        gain = exits.sums[cell] - own_sum
        if gain > 0:
            cost = (others - exits.others[cell]) / gain
            gap = mean - cost if is_normal else _angle(mean) - _angle(cost)
            lead = gap * math.sqrt(trials)
            if lead < _HOPELESS:
                break
            worth += gain * math.erfc(_SHARPNESS * (_HANDICAP - lead) / math.sqrt(2)) / 2
        own_sum = exits.sums[cell]
        others = exits.others[cell]
        cell = exits.onward[cell]
    return worth


@inline
def _angle(chance: float) -> float:
    return math.acos(1 - 2 * min(max(chance, 0.0), 1.0))


@inline
def _follow(
    arms: Arms,
    arm: int,
    true_mean: float,
    key: int,
    exits: _Exits,
    totals: np.ndarray,
    controls: np.ndarray,
) -> None:
    """Draw the arm's outcomes, and fill its `totals` by pull with its credits less its charges.

    The controls follow what the total varies by: the charges, and how far the means that are
    credited lie from the true one.
    """
    trends = arms.trends[arm]
    sums = arms.sums[arm]
    horizon = trends.size
    cells_a_pull = (exits.sums.size - 1) / horizon
    wins = arms.priors[arm, 0]
    trials = wins + arms.priors[arm, 1]
    mean = wins / trials
    totals[0] = 0.0
    first = 0
    while first < horizon:
        stop = min(first + 1 + first // _REFRESHING, horizon)
        middle = (first + stop + 1) // 2
        ahead = sums[horizon] - sums[first] if arms.on_chance else float(horizon - first)
        as_unsure_as = (trials + 1) * (1 + trials / max(ahead, 1e-9))
        worth = _worth(exits, sums[middle], middle * cells_a_pull, mean, as_unsure_as, flag(False))
        collected = min(sums[middle], exits.sums[_best_exit(exits, mean)])
        mean_before = mean
        for n in range(first, stop):
            trend = trends[unsigned(n)]
            scale = trend if arms.on_chance else 1.0
            coin = draws.uniform(key, arm, n)
            wins += 1.0 if coin < scale * true_mean else 0.0
            trials += 1.0 if coin < scale else 0.0
            charge = arms.share_charged * worth * (wins / trials - mean)
            totals[unsigned(n + 1)] = totals[unsigned(n)] + (trend * mean - charge)
            mean = wins / trials
        controls[_CHARGES] += worth * (mean - mean_before)
        controls[_LATER_MOVES] += collected * (mean - mean_before)
        first = stop
    controls[_FINAL_ERROR] += exits.sums[_best_exit(exits, mean)] * (true_mean - mean)


@inline
def _follow_amounts(
    arms: Arms,
    arm: int,
    true_mean: float,
    key: int,
    exits: _Exits,
    totals: np.ndarray,
    controls: np.ndarray,
) -> None:
    """As `_follow`, for a Gaussian arm."""
    trends = arms.trends[arm]
    sums = arms.sums[arm]
    horizon = trends.size
    cells_a_pull = (exits.sums.size - 1) / horizon
    all_evidence = 0.0
    for trend in trends:
        all_evidence += trend * trend
    evidence = 0.0
    weighted = 0.0
    mean, variance = outcomes.normal_belief(arms.priors, arm, evidence, weighted)
    totals[0] = 0.0
    first = 0
    while first < horizon:
        stop = min(first + 1 + first // _REFRESHING, horizon)
        middle = (first + stop + 1) // 2
        held = arms.priors[arm, NOISE] ** 2 / variance
        as_unsure_as = (1 + held / max(all_evidence - evidence, 1e-9 * held)) / variance
        worth = _worth(exits, sums[middle], middle * cells_a_pull, mean, as_unsure_as, flag(True))
        collected = min(sums[middle], exits.sums[_best_exit(exits, mean)])
        mean_before = mean
        for n in range(first, stop):
            trend = trends[unsigned(n)]
            evidence += trend * trend
            weighted += trend * outcomes.draw_amount(arms.priors, key, arm, n, true_mean * trend)
            new_mean, variance = outcomes.normal_belief(arms.priors, arm, evidence, weighted)
            charge = arms.share_charged * worth * (new_mean - mean)
            totals[unsigned(n + 1)] = totals[unsigned(n)] + (trend * mean - charge)
            mean = new_mean
        controls[_CHARGES] += worth * (mean - mean_before)
        controls[_LATER_MOVES] += collected * (mean - mean_before)
        first = stop
    controls[_FINAL_ERROR] += exits.sums[_best_exit(exits, mean)] * (true_mean - mean)


@inline
def _best_exit(exits: _Exits, mean: float) -> int:
    best = 0
    for cell in range(exits.sums.size):
        if mean * (exits.sums[cell] - exits.sums[best]) > exits.others[best] - exits.others[cell]:
            best = cell
    return best
