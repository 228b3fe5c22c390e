"""The planning index on the CPU: reward per unit of what the other arms would have earned."""

import numpy as np

from trendbandits.kernels import simd
from trendbandits.kernels.arms import ArmTables, evidence, mean
from trendbandits.kernels.gittins import best_ratio, best_rule
from trendbandits.kernels.jit import inline, kernel, signed, triangle
from trendbandits.kernels.simd import LANES
from trendbandits.kernels.tolerances import lowest_tied

FLOOR = 1e-6  # no pull displaces less than this share of the best payout ahead
_TILE = 2 * LANES


@kernel
def _combine(plans: np.ndarray, out: int, first: int, second: int, rounds: int) -> None:
    """plans[out + t] = max over m of plans[first + m] + plans[second + t − m], for t ≤ rounds.

    Each plan has a tile of −∞ before it and a tile of room after it.
    """
    for t in range(0, rounds + 1, _TILE):
        low = high = simd.spread(0.0)
        for m in range(min(t + _TILE, rounds + 1)):
            own, rest = simd.spread(plans[np.uint64(first + m)]), second + t - m
            low = simd.maximum(simd.add(own, simd.load(plans, rest)), low)
            high = simd.maximum(simd.add(own, simd.load(plans, rest + LANES)), high)
        simd.store(plans, out + t, low)
        simd.store(plans, out + t + LANES, high)


@kernel
def displaced(
    payouts: np.ndarray, pulls: np.ndarray, optimistic_means: np.ndarray, rounds: int
) -> np.ndarray:
    """[arm, j]: what the arm's (j + 1)-th pull from now takes from the best plan for the others.

    The others are taken to have the means `optimistic_means`.
    """
    arms, width = pulls.size, rounds + 1 + 2 * _TILE
    # A plan is the most that some arms earn with 0, 1, … pulls. These are the rows of `plans`:
    alone, up_to, onwards, others = _TILE, _TILE + arms * width, _TILE + 2 * arms * width, 3 * arms
    plans, top = np.full((others + 1) * width, -np.inf), 0.0
    others = _TILE + others * width
    for arm in range(arms):
        total, plans[alone + arm * width] = 0.0, 0.0
        for m in range(rounds):
            total += payouts[arm, pulls[arm] + m]
            top = max(top, payouts[arm, pulls[arm] + m])
            plans[alone + arm * width + m + 1] = optimistic_means[arm] * total
    last = (arms - 1) * width
    for m in range(rounds + 1):
        plans[up_to + m], plans[onwards + last + m] = plans[alone + m], plans[alone + last + m]
    for row in range(width, last, width):
        _combine(plans, up_to + row, alone + row, up_to + row - width, rounds)
        back = last - row
        _combine(plans, onwards + back, alone + back, onwards + back + width, rounds)

    costs = np.empty((arms, rounds))
    for arm in range(arms):
        plan = onwards + width if arm == 0 else up_to + last - width if arm == arms - 1 else others
        if plan == others:
            _combine(plans, others, up_to + (arm - 1) * width, onwards + (arm + 1) * width, rounds)
        rival = 0.0
        for other in range(arms):
            rival = max(rival, optimistic_means[other] * (other != arm))
        floor = FLOOR * rival * (top if top > 0 else 1.0)
        for j in range(rounds):
            costs[arm, j] = max(plans[plan + rounds - j] - plans[plan + rounds - j - 1], floor)
    return costs


@inline
def _continued(known: np.ndarray, n: int, s: int) -> float:
    """An index from those with fewer successes, or NaN. A close guess saves most of the passes."""
    at = triangle(n, s)
    return 3 * (known[at - 1] - known[at - 2]) + known[at - 3] if s >= 3 else np.nan


@kernel
def optimistic_means(
    tables: ArmTables,
    flat: ArmTables,
    kinds: np.ndarray,
    pulls: np.ndarray,
    successes: np.ndarray,
    rounds: int,
    known: np.ndarray,
) -> np.ndarray:
    """[state, arm]: the FH-Gittins index of the arm's `Bandit.beliefs` under a flat trend.

    `flat` is one such arm, whose prior is overwritten. `known` [kind, triangle] keeps the indices,
    and starts as NaN.
    """
    indices, costs = np.empty(pulls.shape), np.ones(rounds)
    for state in range(pulls.shape[0]):
        for arm in range(pulls.shape[1]):
            n, s = signed(pulls[state, arm]), signed(successes[state, arm])
            if np.isnan(known[kinds[arm], triangle(n, s)]):
                alpha = flat.priors[0, 0] = tables.priors[arm, 0] + s
                beta = tables.priors[arm, 1] + max(evidence(tables, arm, n) - s, 0.0)
                flat.priors[0, 1], none = beta, signed(0)
                guess = _continued(known[kinds[arm]], n, s)
                if not 0 < guess < 1:  # it is above the mean, mostly by less than its deviation
                    guess = (alpha + np.sqrt(alpha * beta / (alpha + beta + 1))) / (alpha + beta)
                reward, spent = best_rule(flat, none, none, none, costs, guess)
                index = best_ratio(flat, none, none, none, costs, reward / spent)
                known[kinds[arm], triangle(n, s)] = index
            indices[state, arm] = known[kinds[arm], triangle(n, s)]
    return indices


@kernel
def _without_learning(tables: ArmTables, arm: int, n: int, s: int, costs: np.ndarray) -> float:
    """The best ratio among rules with a fixed number of pulls: a lower bound."""
    reward = spent = best = 0.0
    # Tabled posteriors do not average to the present one, so only the next pull is sure.
    for j in range(1 if tables.posteriors.size else costs.size):
        reward, spent = reward + tables.trends[arm, n + j], spent + costs[j]
        if reward > best * spent:
            best = reward / spent
    return mean(tables, arm, n, s) * best


@kernel
def sure_values(
    tables: ArmTables, pulls: np.ndarray, successes: np.ndarray, rounds: int
) -> np.ndarray:
    """[state, arm]: pull it, go on while that is best, then follow the plan for the others.

    The plan takes them at their posterior means. A real policy earns this, so Q is no less.
    """
    values, means = np.empty(pulls.shape), np.empty(pulls.shape[1])
    for state in range(pulls.shape[0]):
        for arm in range(means.size):
            means[arm] = mean(tables, arm, signed(pulls[state, arm]), signed(successes[state, arm]))
        costs = displaced(tables.trends, pulls[state], means, rounds)
        for arm in range(means.size):
            n, s = signed(pulls[state, arm]), signed(successes[state, arm])
            reward, spent = best_rule(tables, arm, n, s, costs[arm], 1.0)
            values[state, arm] = reward - spent + costs[arm].sum()
    return values


@kernel
def leading_indices(
    tables: ArmTables,
    pulls: np.ndarray,
    successes: np.ndarray,
    optimistic_means: np.ndarray,
    rounds: int,
    allowed: np.ndarray,
) -> np.ndarray:
    """[state, arm]: exact for the `allowed` arms tied for the highest index, lower for the rest."""
    states, arms = pulls.shape
    indices = np.full((states, arms), -1.0)
    for state in range(states):
        costs = displaced(tables.trends, pulls[state], optimistic_means[state], rounds)
        first = 0
        for arm in range(arms):
            if allowed[state, arm]:
                n, s = signed(pulls[state, arm]), signed(successes[state, arm])
                indices[state, arm] = _without_learning(tables, arm, n, s, costs[arm])
                first = arm if indices[state, arm] > indices[state, first] else first
        best = indices[state, first]
        # One pass dismisses an arm that cannot reach the best so far.
        for turn in range(arms):
            arm = (first + turn) % arms
            if allowed[state, arm]:
                n, s = signed(pulls[state, arm]), signed(successes[state, arm])
                indices[state, arm] = best_ratio(tables, arm, n, s, costs[arm], lowest_tied(best))
                best = max(best, indices[state, arm])
    return indices


@kernel
def two_arm_indices(
    tables: ArmTables,
    pulls: np.ndarray,
    successes: np.ndarray,
    optimistic_means: np.ndarray,
    rounds: int,
    kinds: np.ndarray,
    known: np.ndarray,
) -> np.ndarray:
    """[state, arm]. The one rival's mean only scales the costs, so an arm's states share the work.

    `known` [kind, triangle] keeps the indices against a mean of 1, and starts as NaN.
    """
    indices, both, both_for = np.empty(pulls.shape), np.empty((2, rounds)), -1
    for state in range(pulls.shape[0]):
        for arm in range(2):
            n, s = signed(pulls[state, arm]), signed(successes[state, arm])
            kind, entry = kinds[arm], triangle(n, s)
            if np.isnan(known[kind, entry]):
                if both_for != pulls[state, 0]:  # within a round, one arm's pulls fix the other's
                    both = displaced(tables.trends, pulls[state], np.ones(2), rounds)
                    both_for = pulls[state, 0]
                price = _without_learning(tables, arm, n, s, both[arm])
                known[kind, entry] = best_ratio(tables, arm, n, s, both[arm], price)
            indices[state, arm] = known[kind, entry] / optimistic_means[state, 1 - arm]
    return indices
