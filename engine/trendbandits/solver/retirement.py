"""One arm against a safe one that pays a known price at every pull: the index, taken apart.

The arm's *advantage* is what is gained by pulling it now and retiring to the safe arm when that is
best, over retiring at once. It falls as the price rises, and is zero where the price is the index.
"""

from typing import NamedTuple

import numpy as np

from trendbandits.kernels import outcomes, retirement, stopping
from trendbandits.runtime import rates
from trendbandits.runtime.control import Control
from trendbandits.runtime.work import Work
from trendbandits.solver.lookahead import Lookahead

_PRICES = 61  # on a curve of the advantage


class IndexGrid(NamedTuple):
    successes: np.ndarray
    failures: np.ndarray
    indices: np.ndarray  # [successes, failures]; NaN where a state cannot occur or is too late


class AdvantageCurve(NamedTuple):
    prices: np.ndarray  # rising, and with the index among them
    advantages: np.ndarray
    root: float  # the index


class Decisions(NamedTuple):
    """Both tables are by [pulls, successes], and NaN where a state cannot occur."""

    counts: np.ndarray  # the pulls and the successes that they cover
    advantages: np.ndarray
    rewards: np.ndarray  # what the next pull alone is expected to pay


def index_grid(ahead: Lookahead, successes: range, failures: range, control: Control) -> IndexGrid:
    won, lost = np.meshgrid(successes, failures, indexing="ij")
    pulls = won + lost
    wanted = pulls <= ahead.most_pulls
    wanted[wanted] = ahead.can_occur(pulls[wanted], won[wanted])
    indices = np.full(pulls.shape, np.nan)
    indices[wanted] = ahead.indices(pulls[wanted], won[wanted], control)
    return IndexGrid(np.array(successes), np.array(failures), indices)


def grid_work(ahead: Lookahead, successes: range, failures: range) -> Work:
    states = np.count_nonzero(np.add.outer(successes, failures) <= ahead.most_pulls)
    return ahead.preparing + ahead.one_index * int(states)


def advantage(ahead: Lookahead, pulls: int, successes: int, price: float) -> float:
    weighted = ahead.tables.trends.copy()
    weighted[0, pulls : pulls + ahead.depth] *= ahead.weights
    state = stopping.ArmState(arm=0, pulls=pulls, successes=successes)
    tables = ahead.tables._replace(trends=weighted)
    reward, spent = stopping.best_rule(tables, state, ahead.weights, float(price))
    return reward - price * spent


def advantage_curve(
    ahead: Lookahead, pulls: int, successes: int, highest_price: float, control: Control
) -> AdvantageCurve:
    """From a price of 0 to the highest, or to past the index if that is higher."""
    index = ahead.index(pulls, successes, control.silent())
    evenly = np.linspace(0, max(highest_price, 1.25 * index), _PRICES)
    # The curve bends most just below the index.
    closing_in = index * (1 - np.geomspace(0.002, 0.1, 8))
    prices = np.unique([*evenly, *closing_in, index])
    advantages = np.empty(prices.size)
    for place, price in enumerate(prices):
        control.report(place / prices.size)
        advantages[place] = advantage(ahead, pulls, successes, price)
    return AdvantageCurve(prices, advantages, root=index)


def curve_work(ahead: Lookahead) -> Work:
    return ahead.preparing + ahead.one_index + stopping.work(_PRICES, ahead.depth)


def decisions(ahead: Lookahead, price: float, counts: range, control: Control) -> Decisions:
    """The advantages in one game, which ends where the look ahead of its latest state does."""
    tables = ahead.tables
    shape = len(counts), len(counts)
    advantages = np.full(shape, np.nan)
    rewards = np.full(shape, np.nan)
    later = ahead.most_pulls + ahead.depth
    by_successes = np.zeros(later + 1)
    for row, pulls in reversed(list(enumerate(counts))):
        control.report(1 - row / len(counts))
        retirement.step_back(tables, ahead.factor, float(price), later, pulls, by_successes)
        later = pulls
        successes = np.array(counts[: row + 1])
        successes = successes[ahead.can_occur(np.array(pulls), successes)]
        chances = outcomes.chances(tables, 0, pulls)[successes]
        advantages[row, : successes.size] = by_successes[successes]
        rewards[row, : successes.size] = chances * tables.trends[0, pulls]
    return Decisions(np.array(counts), advantages, rewards)


def decisions_work(ahead: Lookahead) -> Work:
    states = (ahead.most_pulls + ahead.depth) ** 2 / 2
    return ahead.preparing + rates.RETIREMENT_STATE * states
