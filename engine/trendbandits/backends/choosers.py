"""Policies on the card: what each brings there, and the launches that make a round's tables."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from trendbandits.backends.base import PlacedStep
from trendbandits.backends.gpu import SETTLING_BLOCKS, Gpu
from trendbandits.kernels import arms, cuda, formulas, gittins
from trendbandits.kernels.formulas import Formula
from trendbandits.kernels.run_lengths import mask_type
from trendbandits.model.bandit import Bandit

_ENTRIES_A_THREAD = 8


class BestArms(NamedTuple):
    """The optimal policy: a mask for each state, and the blocks of all stages end to end."""

    kinds: Any
    counts: Any
    strides: Any
    offsets: Any  # into `masks`
    masks: Any
    first_blocks: list[int]  # by pulls

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self[:-1])


class IndexBrackets(NamedTuple):
    bandit: Bandit  # as the index sees it
    brackets: Any


# The last gives a round's scores [arm, triangle] on the host, and costs a copy a round.
CardRule = Formula | BestArms | IndexBrackets | Callable[[int], np.ndarray]


def table_bytes(bandit: Bandit) -> float:
    """What `Choosers` holds for one policy at most: scores, and a list of those to settle."""
    return 12.0 * bandit.arms * bandit.horizon * (bandit.horizon + 1)


class Choosers:
    """Each `for_…` method queues a round's tables, and returns the kernels' CHOOSERS."""

    def __init__(
        self, card: Gpu, bandit: Bandit, rules: Sequence[CardRule], *also: np.ndarray, scored: bool
    ) -> None:
        """`also` goes up in the same copy, as `sent`. `scored` is whether formulas need tables."""
        self._card, self._arms, self._horizon = card, bandit.arms, bandit.horizon
        self._rules, xp = rules, card.xp
        self._indexed = {k: rule for k, rule in enumerate(rules) if isinstance(rule, IndexBrackets)}
        self._best = next((rule for rule in rules if isinstance(rule, BestArms)), None)
        self._scored = scored and any(isinstance(rule, Formula) for rule in rules)
        tabled = self._scored or not all(isinstance(rule, Formula | BestArms) for rule in rules)
        self._entries = bandit.horizon * (bandit.horizon + 1) // 2 if tabled else 1

        rows = np.arange(len(rules) * bandit.arms, dtype=np.int32).reshape(len(rules), -1)
        by_kind = []
        for policy, rule in self._indexed.items():
            rows[policy] = rows[policy, 0] + np.array(rule.bandit.kinds)
            believed = cuda.packed(arms.believed(rule.bandit.one_of_each_kind))
            by_kind += [believed, rows[policy] - rows[policy, 0]]
        codes = np.array([_formula(rule) for rule in rules], float)
        sent = card.put([codes, rows, cuda.packed(arms.known(bandit)), *by_kind, *also])
        self._formulas, self._rows, self.assumed = sent[:3]
        self._by_kind, self.sent = sent[3 : 3 + len(by_kind)], sent[3 + len(by_kind) :]
        self._scores = xp.empty(rows.size * self._entries)
        listed = bandit.arms * self._entries if self._indexed else 1
        self._list = tuple(xp.zeros(size, np.int32) for size in (3 * listed, 2, listed))
        self._stamps = count(1)
        types = np.int32, np.int32, np.int64, np.int64, mask_type(bandit.arms)
        self._masks = self._best[:-1] if self._best else [xp.zeros(1, type_) for type_ in types]

    def for_stage(
        self, step: PlacedStep, mass: Any, length: int, *, everywhere: bool = False
    ) -> tuple[Any, ...]:
        """For the states with `mass` [policy, length], or for all of them."""

        def list_contested(policy: int, *listing: Any) -> None:
            where = *step.on_device.stage, mass[policy * length :], int(everywhere)
            self._card.launch_tiles("list_for_stage", step.on_host, *where, *listing)

        return self._for_round(step.on_host.pulls + 1, list_contested)

    def for_runs(self, round_: int, pulls: Any, successes: Any, runs: int) -> tuple[Any, ...]:
        """For these counts [arm, run]."""

        def list_contested(_: int, *listing: Any) -> None:
            threads = max(runs, round_**2 // _ENTRIES_A_THREAD)
            self._card.launch(
                "list_for_runs", self._arms, threads, pulls, successes, runs, *listing
            )

        return self._for_round(round_, list_contested)

    def unready(self, round_: int) -> tuple[Any, ...]:
        """Without queuing anything, for a kernel that will read no score."""
        blocks = self._best.first_blocks[round_ - 1 : round_ + 1] if self._best else (0, 0)
        scores = self._formulas, self._rows, self._scores, self._entries, round_
        return *scores, *self._masks[:-1], *blocks, self._masks[-1]

    def _for_round(self, round_: int, list_contested: Callable[..., None]) -> tuple[Any, ...]:
        card, policies, entries = self._card, len(self._rules), self._entries
        if self._scored:
            given = self._formulas, policies, self.assumed, round_, self._scores, entries
            card.launch("score_tables", self._arms, policies * self._arms * round_**2, *given)
        for policy, rule in enumerate(self._rules):
            if callable(rule):
                (table,) = card.put([rule(round_)])
                own = self._scores.reshape(policies, self._arms, entries)[policy]
                own[:, : table.size // self._arms] = table.reshape(self._arms, -1)
        remaining = self._horizon - round_ + 1
        start = gittins.slice_start.py_func(self._horizon, remaining)
        for number, (policy, rule) in enumerate(self._indexed.items()):
            (believed, kinds), stamp = (
                self._by_kind[2 * number : 2 * number + 2],
                next(self._stamps),
            )
            kind_count, kind_entries, _ = rule.brackets.shape
            scores = self._scores[policy * self._arms * entries :]
            table = rule.brackets.reshape(-1)[2 * start :], kind_entries, scores, entries
            list_contested(policy, *table, *self._list, stamp, kinds, kind_count, round_)
            items, lengths, _ = self._list
            threads = cuda.THREADS * min(SETTLING_BLOCKS, kind_count * round_**2)
            listed = items, lengths[stamp % 2 :]
            card.launch("settle", self._arms, threads, *listed, believed, remaining, *table)
        return self.unready(round_)


def _formula(rule: CardRule) -> Formula:
    if isinstance(rule, Formula):
        return rule
    return Formula(formulas.BEST_ARMS if isinstance(rule, BestArms) else formulas.TABLE)
