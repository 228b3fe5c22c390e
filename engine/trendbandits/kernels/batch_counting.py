"""How many states and splits the exact solver meets in batches. It tells all arms apart."""

import math

from trendbandits.model.bandit import Bandit

NO_DELAY = "the exact optimum needs each batch's outcomes before the next"
_MOST_CHOICES = 1e12  # states × splits, which take about an hour
_MOST_BRANCHES = 1e8  # blocks × splits, which take as long
_LONGEST = 5_000  # pulls, for each of which every arm has a row of chances
_MOST_ARMS = 30  # each is an axis of an array


def blocks(arms: int, pulls: int) -> float:
    """The ways to share so many pulls among the arms."""
    return float(min(math.comb(pulls + arms - 1, arms - 1), 10**300))


def states(arms: int, pulls: int) -> float:
    """After so many pulls."""
    return blocks(2 * arms, pulls)


def splits(bandit: Bandit, round_: int) -> float:
    return blocks(bandit.arms, bandit.schedule.free(round_, bandit.arms))


def all_states(bandit: Bandit) -> float:
    """Those in which a batch is split."""
    schedule = bandit.schedule
    return sum(states(bandit.arms, schedule.pulls_before(round_)) for round_ in schedule.rounds)


def stages_bytes(bandit: Bandit) -> float:
    """Of the values at the start and the end of the last round, and the tables of chances."""
    return 16 * states(bandit.arms, bandit.horizon) + 8 * bandit.arms * bandit.horizon**2


def out_of_reach(bandit: Bandit) -> str:
    """Why the states are too many on any machine. Empty if they are not."""
    if bandit.horizon <= _LONGEST and bandit.arms <= _MOST_ARMS:
        choices = splits(bandit, 1) * all_states(bandit)
        before_last = bandit.schedule.pulls_before(bandit.schedule.rounds[-1])
        branches = splits(bandit, 1) * blocks(bandit.arms, before_last)
        if choices <= _MOST_CHOICES and branches <= _MOST_BRANCHES:
            return ""
    return (
        f"{bandit.horizon:,} pulls in batches of {bandit.schedule.batch:,} have too many states "
        "and splits for the exact optimum"
    )
