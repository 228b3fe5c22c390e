"""The arm and the state that the tab explains, and the jobs that work them out."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from trendbandits.model.problem import Problem
from trendbandits.runtime.control import Control
from trendbandits.scenario.index import IndexView, rounds_explained
from trendbandits.solver import retirement
from trendbandits.solver.lookahead import Lookahead
from trendbandits_app.jobs.pool import Job

TABLE_SIDE = 6
_MOST_CELLS = 150  # along a map's side; a longer game has a cell for every few states
_USUAL_PRICE = 0.4  # of the highest on the slider
_HOPE = 6  # standard deviations of the prior, above which no index is likely to lie


class AtThePrice(NamedTuple):
    decisions: retirement.Decisions
    advantage: float  # in the state that is explained


@dataclass(frozen=True)
class Subject:
    problem: Problem
    view: IndexView  # within the problem

    @property
    def rounds(self) -> int:
        return rounds_explained(self.problem)

    @cached_property
    def highest_price(self) -> float:
        """A round number that suits the arm, be its payouts in millions or its chances tiny."""
        arm = self.problem.arms[self.view.arm]
        alpha, beta = arm.prior
        mean = alpha / (alpha + beta)
        hope = mean + _HOPE * math.sqrt(mean * (1 - mean) / (alpha + beta + 1))
        highest = self.problem.values_of(arm.trend, pulls=self.rounds).max() * min(hope, 1.0)
        if highest < 1e-100:
            return 1.0
        unit = 10.0 ** math.floor(math.log10(highest))
        return float(f"{math.ceil(highest / unit - 1e-9) * unit:.2g}")

    @property
    def price(self) -> float:
        if self.view.safe_payout is None:
            return float(f"{_USUAL_PRICE * self.highest_price:.2g}")
        return self.view.safe_payout

    @property
    def game_length(self) -> int:
        """The arm's pulls by the end of the game, or by the end of the map if there is no end."""
        if self.view.discounted:
            return self.rounds
        return self.view.pulls + (self.view.remaining or 1)

    @property
    def table_successes(self) -> range:
        return _block_around(self.view.successes)

    @property
    def table_failures(self) -> range:
        return _block_around(self.view.failures)

    @cached_property
    def ahead(self) -> Lookahead:
        """For the index in every state of the table and the map."""
        view = self.view
        return Lookahead(
            self.problem.arms[view.arm],
            most_pulls=self.rounds - 1,
            discount=view.discount if view.discounted else None,
            remaining=None if view.discounted else view.remaining,
            trend_scales=self.problem.trend_scales,
        )

    def jobs(self) -> dict[str, Job]:
        """Raises ValueError, with the reason, if the index is out of reach."""
        view = self.view
        ahead = self.ahead
        in_one_game = ahead
        if not view.discounted:
            in_one_game = replace(ahead, most_pulls=self.game_length - 1, remaining=1)
        everywhere = _thinned(self.rounds)
        in_the_table = self.table_successes, self.table_failures

        # A job's key has a copy of each look ahead, or the cache would keep all its arrays.
        curve = partial(_curve, replace(ahead), view.pulls, view.successes, self.highest_price)
        choices = partial(
            _at_the_price,
            replace(ahead),
            in_one_game=replace(in_one_game),
            pulls=view.pulls,
            successes=view.successes,
            price=self.price,
        )
        table = partial(_grid, replace(ahead), *in_the_table)
        whole_map = partial(_grid, replace(ahead), everywhere, everywhere)
        return {
            "curve": Job.of(curve, retirement.curve_work(ahead).seconds()),
            "choices": Job.of(choices, retirement.decisions_work(in_one_game).seconds()),
            "table": Job.of(table, retirement.grid_work(ahead, *in_the_table).seconds()),
            "map": Job.of(whole_map, retirement.grid_work(ahead, everywhere, everywhere).seconds()),
        }


def _block_around(count: int) -> range:
    first = count - count % TABLE_SIDE
    return range(first, first + TABLE_SIDE)


def _thinned(count: int) -> range:
    return range(0, count, math.ceil(count / _MOST_CELLS))


def _curve(
    ahead: Lookahead, pulls: int, successes: int, highest_price: float, control: Control
) -> retirement.AdvantageCurve:
    return retirement.advantage_curve(replace(ahead), pulls, successes, highest_price, control)


def _grid(
    ahead: Lookahead, successes: range, failures: range, control: Control
) -> retirement.IndexGrid:
    return retirement.index_grid(replace(ahead), successes, failures, control)


def _at_the_price(
    ahead: Lookahead,
    in_one_game: Lookahead,
    pulls: int,
    successes: int,
    price: float,
    control: Control,
) -> AtThePrice:
    counts = _thinned(in_one_game.most_pulls + 1)
    return AtThePrice(
        decisions=retirement.decisions(replace(in_one_game), price, counts, control),
        advantage=retirement.advantage(replace(ahead), pulls, successes, price),
    )
