"""The definitions for batches, transcribed. It imports nothing of the product."""

import itertools
import math
from collections import defaultdict
from functools import cache

import literal


class Batches:
    """A `literal.Bandit` in batches with no delay. Its states are that bandit's."""

    def __init__(self, bandit, batch, floor=0.0):
        self.bandit = bandit
        self.batch = batch
        self.floor = floor
        self.start = ((0, 0),) * bandit.arms
        self.value = cache(self.value)
        self.q = cache(self.q)

    def splits(self, state):
        size = min(self.batch, self.bandit.remaining(state))
        least = min(math.ceil(self.floor * size - 1e-9), size // self.bandit.arms)
        every = itertools.product(range(least, size + 1), repeat=self.bandit.arms)
        return [split for split in every if sum(split) == size]

    def outcomes(self, state, split, means=None):
        """The chance of each state after the split's pulls, and their expected reward."""
        chances = {state: 1.0}
        reward = 0.0
        for arm in [arm for arm, pulls in enumerate(split) for _ in range(pulls)]:
            following = defaultdict(float)
            for here, chance in chances.items():
                mean = means[arm] if means else self.bandit.mean(here, arm)
                scale, payout = self.bandit.scale_and_payout(self.bandit.trends[arm][here[arm][0]])
                reward += chance * scale * mean * payout
                for success, own in (True, scale * mean), (False, 1 - scale * mean):
                    if own > 0:
                        following[literal.after(here, arm, success)] += chance * own
            chances = following
        return chances, reward

    def q(self, state, split):
        chances, reward = self.outcomes(state, split)
        return reward + sum(chance * self.value(after) for after, chance in chances.items())

    def value(self, state):
        if not self.bandit.remaining(state):
            return 0.0
        return max(self.q(state, split) for split in self.splits(state))

    def best_splits(self, state):
        least = self.value(state) * (1 - 1e-12)
        return [split for split in self.splits(state) if self.q(state, split) >= least]

    def curves(self, means=None):
        """By batch: the optimal policy's expected reward so far, and its pulls by arm."""
        chances = {self.start: 1.0}
        rewards = [0.0]
        pulls = []
        while self.bandit.remaining(next(iter(chances))):
            following = defaultdict(float)
            rewards.append(rewards[-1])
            for state, chance in chances.items():
                best = self.best_splits(state)
                for split in best:
                    afters, reward = self.outcomes(state, split, means)
                    rewards[-1] += chance * reward / len(best)
                    for after, own in afters.items():
                        following[after] += chance * own / len(best)
            chances = following
            arms = range(self.bandit.arms)
            pulls.append([sum(p * state[arm][0] for state, p in chances.items()) for arm in arms])
        return rewards[1:], pulls


def ucb_split(made, seen, totals, pulls, weight=lambda arm, n: 1.0):
    """UCB1's split in 20 parts, if no two arms tie and each has shown an outcome."""
    now = list(made)
    parts = min(pulls, 20)
    for part in range(parts):
        level = 2 * math.log(sum(now) + 1)
        scores = [
            (totals[arm] / seen[arm] + math.sqrt(level / n)) * weight(arm, n)
            for arm, n in enumerate(now)
        ]
        now[scores.index(max(scores))] += pulls * (part + 1) // parts - pulls * part // parts
    return [after - before for before, after in zip(made, now, strict=True)]
