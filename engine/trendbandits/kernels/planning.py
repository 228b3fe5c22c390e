"""The planning index on the CPU: reward per unit of what the other arms would have earned."""

import numpy as np

from trendbandits.kernels import rivals
from trendbandits.kernels.jit import inline, kernel, signed, subroutine, triangle
from trendbandits.kernels.outcomes import ArmTables, evidence, mean
from trendbandits.kernels.stopping import ArmState, best_ratio, best_rule, index_near, new_scratch
from trendbandits.kernels.tolerances import lowest_tied

RULED_OUT = -1.0  # in place of an index
_FLOOR = 1e-6


@inline
def least_cost(top: float) -> float:
    """What any pull takes at least from a rival whose mean is 1, given the best payout ahead."""
    return _FLOOR * (top if top > 0 else 1.0)


@inline
def _arm_state(pulls: np.ndarray, successes: np.ndarray, state: int, arm: int) -> ArmState:
    return ArmState(arm, signed(pulls[state, arm]), signed(successes[state, arm]))


@kernel
def displaced(trends: np.ndarray, pulls: np.ndarray, means: np.ndarray, rounds: int) -> np.ndarray:
    """[arm, j]: what the arm's (j + 1)-th pull from now takes from the best plan for the others.

    The others are taken to have these `means`.
    """
    arms = pulls.size
    alone = np.zeros((arms, rounds + 1))
    top = 0.0
    for arm in range(arms):
        total = 0.0
        for m in range(rounds):
            total += trends[arm, pulls[arm] + m]
            top = max(top, trends[arm, pulls[arm] + m])
            alone[arm, m + 1] = means[arm] * total
    others = rivals.without_each(alone)

    costs = np.empty((arms, rounds))
    for arm in range(arms):
        best_rival = 0.0
        for other in range(arms):
            if other != arm:
                best_rival = max(best_rival, means[other])
        floor = best_rival * least_cost(top)
        for j in range(rounds):
            left = rounds - j
            costs[arm, j] = max(others[arm, left] - others[arm, left - 1], floor)
    return costs


@kernel
def displaced_by_one(
    tables: ArmTables,
    pulls: np.ndarray,
    successes: np.ndarray,
    hopes: np.ndarray,
    rounds: int,
    kinds: np.ndarray,
) -> np.ndarray:
    """`displaced`, with an arm's most hopeful rival at its hope and the others at their means."""
    means = np.empty(pulls.size)
    for arm in range(pulls.size):
        means[arm] = mean(tables, arm, signed(pulls[arm]), signed(successes[arm]))
    leader = _most_hopeful(hopes, pulls, kinds, signed(-1))
    runner_up = _most_hopeful(hopes, pulls, kinds, leader)
    means[leader] = hopes[leader]
    costs = displaced(tables.trends, pulls, means, rounds)
    means[runner_up] = hopes[runner_up]
    of_the_leader = displaced(tables.trends, pulls, means, rounds)
    for j in range(rounds):
        costs[leader, j] = of_the_leader[leader, j]
    return costs


@inline
def _most_hopeful(hopes: np.ndarray, pulls: np.ndarray, kinds: np.ndarray, left_out: int) -> int:
    """A tie goes by kind and then by pulls, so that exchanging alike arms changes nothing."""
    top = 0.0
    for arm in range(hopes.size):
        if arm != left_out:
            top = max(top, hopes[arm])
    found = -1
    for arm in range(hopes.size):
        is_tied = arm != left_out and hopes[arm] >= lowest_tied(top)
        if is_tied and (found < 0 or (kinds[arm], pulls[arm]) < (kinds[found], pulls[found])):
            found = arm
    return found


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
    indices = np.empty(pulls.shape)
    costs = np.ones(rounds)
    scratch = new_scratch(flat, rounds)
    untried = ArmState(signed(0), signed(0), signed(0))
    for state in range(pulls.shape[0]):
        for arm in range(pulls.shape[1]):
            _, n, s = _arm_state(pulls, successes, state, arm)
            kind = kinds[arm]
            entry = triangle(n, s)
            if np.isnan(known[kind, entry]):
                alpha = tables.priors[arm, 0] + s
                beta = tables.priors[arm, 1] + max(evidence(tables, arm, n) - s, 0.0)
                flat.priors[0, 0] = alpha
                flat.priors[0, 1] = beta
                guess = _extrapolated(known[kind], entry) if s >= 3 else np.nan
                if not 0 < guess < 1:  # it is above the mean, mostly by less than its deviation
                    guess = (alpha + np.sqrt(alpha * beta / (alpha + beta + 1))) / (alpha + beta)
                known[kind, entry] = index_near(flat, untried, costs, guess, scratch)
            indices[state, arm] = known[kind, entry]
    return indices


@inline
def _extrapolated(known: np.ndarray, entry: int) -> float:
    """An index from the three before it, or NaN. A close guess saves most of the passes."""
    return 3 * (known[entry - 1] - known[entry - 2]) + known[entry - 3]


@subroutine
def without_learning(tables: ArmTables, state: ArmState, costs: np.ndarray) -> float:
    """The best ratio among rules with a fixed number of pulls, which the index is no less than."""
    arm, n, s = state
    # Tabled posteriors do not average to the present one, so there only the next pull is sure.
    most_pulls = 1 if tables.posteriors.size else costs.size
    reward = spent = best = 0.0
    for j in range(most_pulls):
        reward += tables.trends[arm, n + j]
        spent += costs[j]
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
    states, arms = pulls.shape
    values = np.empty((states, arms))
    means = np.empty(arms)
    for state in range(states):
        for arm in range(arms):
            _, n, s = _arm_state(pulls, successes, state, arm)
            means[arm] = mean(tables, arm, n, s)
        costs = displaced(tables.trends, pulls[state], means, rounds)
        for arm in range(arms):
            own = _arm_state(pulls, successes, state, arm)
            reward, spent = best_rule(tables, own, costs[arm], 1.0)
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
    kinds: np.ndarray,
    one_rival: bool,
) -> np.ndarray:
    """[state, arm]: exact for the `allowed` arms tied for the highest index, lower for the rest."""
    states, arms = pulls.shape
    indices = np.full((states, arms), RULED_OUT)
    for state in range(states):
        hopes = optimistic_means[state]
        if one_rival:
            costs = displaced_by_one(tables, pulls[state], successes[state], hopes, rounds, kinds)
        else:
            costs = displaced(tables.trends, pulls[state], hopes, rounds)
        favourite = 0
        for arm in range(arms):
            if allowed[state, arm]:
                own = _arm_state(pulls, successes, state, arm)
                indices[state, arm] = without_learning(tables, own, costs[arm])
                if indices[state, arm] > indices[state, favourite]:
                    favourite = arm
        # One pass dismisses an arm that cannot reach the best so far, so the favourite goes first.
        best = indices[state, favourite]
        for turn in range(arms):
            arm = (favourite + turn) % arms
            if allowed[state, arm]:
                own = _arm_state(pulls, successes, state, arm)
                indices[state, arm] = best_ratio(tables, own, costs[arm], lowest_tied(best))
                best = max(best, indices[state, arm])
    return indices


@kernel
def near_the_highest(values: np.ndarray, share: float) -> np.ndarray:
    """[state, arm]: whether the value is at least this share of the state's highest."""
    near = np.empty(values.shape, np.bool_)
    for state in range(values.shape[0]):
        highest = -np.inf
        for arm in range(values.shape[1]):
            highest = max(highest, values[state, arm])
        for arm in range(values.shape[1]):
            near[state, arm] = values[state, arm] >= share * highest
    return near
