"""Policies on the card: what each brings there, and the launches that make a round's tables."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from trendbandits.backends.base import PlacedTransition
from trendbandits.backends.gpu import indices, solving
from trendbandits.backends.gpu.device import CardDevice
from trendbandits.backends.gpu.indices import IndexSlice, SettlingList
from trendbandits.backends.gpu.solving import BestArms
from trendbandits.choosers import ByArmScores, ByIndex, ByOptimum, ByScore, Chooser
from trendbandits.kernels import cuda, gittins, outcomes, scores
from trendbandits.kernels.jit import triangle_size
from trendbandits.kernels.run_lengths import mask_type
from trendbandits.kernels.scores import Score
from trendbandits.model.bandit import Bandit, first_of_each_kind
from trendbandits.runtime.control import Control

_ENTRIES_A_THREAD = 8
_NO_SCORE = Score(scores.EQUAL)  # for a policy whose choices come from elsewhere


class IndexBrackets(NamedTuple):
    bandit: Bandit  # as the index sees it
    brackets: Any


# The last gives its scores on the host, and costs a copy a round.
CardPolicy = Score | BestArms | IndexBrackets | ByArmScores


class RoundTables(NamedTuple):
    """All that the kernels read to choose in one round.

    The optimal policy has `masks` in place of scores. They lie in a stage of its own, which may be
    folded where that of the walk is not.
    """

    policies: Any  # [policy, column of `cuda.policy_row`]
    rows: Any  # [policy, arm]: the row of `scores`
    scores: Any  # [row, entries], by `triangle`
    entries: int
    round: int
    best_kinds: Any
    best_counts: Any
    best_strides: Any
    best_offsets: Any
    first_best_block: int
    stop_best_block: int
    masks: Any


class RunCounts(NamedTuple):
    all_pulls: Any  # [arm, run]
    all_successes: Any
    runs: int


class _Indexed(NamedTuple):
    """A policy by the FH-Gittins index, on the card."""

    policy: int
    brackets: Any
    believed: Any  # with one arm of each kind
    kinds: Any


# Queues the kernel that lists the indices which one policy needs exactly.
_Lister = Callable[[int, IndexSlice, SettlingList], None]


def prepare(chooser: Chooser, card: CardDevice, control: Control) -> CardPolicy:
    """Build the tables that the chooser needs on the card."""
    match chooser:
        case ByOptimum():
            return solving.best_arms(chooser.bandit, card, control)
        case ByIndex():
            return IndexBrackets(chooser.bandit, indices.brackets(chooser.bandit, card, control))
        case ByScore():
            return chooser.score
        case ByArmScores():
            return chooser
    raise NotImplementedError(type(chooser).__name__)


class TableMaker:
    """Makes the `RoundTables` of several policies on one bandit.

    A walk reads each `Score` from a table, but a simulation finds it in its own kernel.
    `tabulate_scores` says which. The arrays in `also` go up in the same copy, and are then `also`.
    """

    def __init__(
        self,
        card: CardDevice,
        bandit: Bandit,
        policies: Sequence[CardPolicy],
        *,
        tabulate_scores: bool,
        also: Sequence[np.ndarray] = (),
    ) -> None:
        self._card = card
        self._bandit = bandit
        self._policies = policies
        self._has_scores = tabulate_scores and any(isinstance(each, Score) for each in policies)
        self._best = next((each for each in policies if isinstance(each, BestArms)), None)
        self._send(also)

        has_tables = any(isinstance(each, IndexBrackets | ByArmScores) for each in policies)
        self._entries = triangle_size(bandit.horizon) if self._has_scores or has_tables else 1
        self._scores = card.xp.empty(len(policies) * bandit.arms * self._entries)
        most_listed = bandit.arms * self._entries if self._indexed else 1
        self._items = card.xp.zeros(3 * most_listed, np.int32)
        self._lengths = card.xp.zeros(2, np.int32)
        self._stamps = card.xp.zeros(most_listed, np.int32)
        self._next_stamp = count(1)
        self._masks = self._best or _no_best_arms(card, bandit)

    def _send(self, also: Sequence[np.ndarray]) -> None:
        arms = self._bandit.arms
        settings = np.array([_policy_row(each) for each in self._policies], float)
        rows = np.arange(len(self._policies) * arms, dtype=np.int32).reshape(-1, arms)
        by_index = {
            policy: each
            for policy, each in enumerate(self._policies)
            if isinstance(each, IndexBrackets)
        }
        of_indices = []
        for policy, each in by_index.items():
            kinds = np.array(each.bandit.kinds, np.int32)
            rows[policy] = policy * arms + kinds  # arms of one kind share their indices
            of_indices += [cuda.packed(outcomes.believed(each.bandit.one_of_each_kind)), kinds]
        assumed = cuda.packed(outcomes.known(self._bandit))

        sent = iter(self._card.put([settings, rows, assumed, *of_indices, *also]))
        self._settings = next(sent)
        self._rows = next(sent)
        self.assumed = next(sent)
        self._indexed = [
            _Indexed(policy, each.brackets, believed=next(sent), kinds=next(sent))
            for policy, each in by_index.items()
        ]
        self.also = list(sent)

    def for_stage(
        self, transition: PlacedTransition, mass: Any, length: int, *, everywhere: bool = False
    ) -> RoundTables:
        """Queue the tables for the states with `mass` [policy, length], or for all of them."""

        def list_contested(policy: int, index_slice: IndexSlice, listed: SettlingList) -> None:
            self._card.launch_tiles(
                "list_for_stage",
                transition.on_host,
                stage=transition.on_device,
                mass=mass[policy * length :],
                everywhere=int(everywhere),
                index_slice=index_slice,
                settling_list=listed,
            )

        round_ = self._bandit.schedule.round_after(transition.on_host.pulls)
        return self._for_round(round_, list_contested)

    def for_runs(self, round_: int, counts: RunCounts) -> RoundTables:
        """Queue the tables for runs or states with these counts."""

        def list_contested(_policy: int, index_slice: IndexSlice, listed: SettlingList) -> None:
            self._card.launch(
                "list_for_runs",
                arms=self._bandit.arms,
                threads=max(counts.runs, round_**2 // _ENTRIES_A_THREAD),
                run_counts=counts,
                index_slice=index_slice,
                settling_list=listed,
            )

        return self._for_round(round_, list_contested)

    def as_they_are(self, round_: int) -> RoundTables:
        """The tables without queuing anything, for a kernel that will read no score."""
        first_block = stop_block = 0
        if self._best:
            pulls = self._bandit.schedule.pulls_before(round_)
            first_block, stop_block = self._best.first_blocks[pulls : pulls + 2]
        return RoundTables(
            policies=self._settings,
            rows=self._rows,
            scores=self._scores,
            entries=self._entries,
            round=round_,
            best_kinds=self._masks.kinds,
            best_counts=self._masks.counts,
            best_strides=self._masks.strides,
            best_offsets=self._masks.offsets,
            first_best_block=first_block,
            stop_best_block=stop_block,
            masks=self._masks.masks,
        )

    def _for_round(self, round_: int, list_contested: _Lister) -> RoundTables:
        if self._has_scores:
            self._tabulate_scores(round_)
        for policy, each in enumerate(self._policies):
            if isinstance(each, ByArmScores):
                self._send_scores(policy, each, round_)
        for indexed in self._indexed:
            self._settle(indexed, round_, list_contested)
        return self.as_they_are(round_)

    def _tabulate_scores(self, round_: int) -> None:
        self._card.launch(
            "score_tables",
            arms=self._bandit.arms,
            threads=len(self._policies) * self._bandit.arms * round_**2,
            policies=self._settings,
            policy_count=len(self._policies),
            assumed=self.assumed,
            round=round_,
            scores=self._scores,
            entries=self._entries,
        )

    def _send_scores(self, policy: int, chooser: ByArmScores, round_: int) -> None:
        kinds = self._bandit.kinds
        by_arm = chooser.table(round_, first_of_each_kind(kinds))[list(kinds)]
        (sent,) = self._card.put([by_arm])
        own = self._scores.reshape(-1, self._bandit.arms, self._entries)[policy]
        own[:, : by_arm.shape[1]] = sent.reshape(by_arm.shape)

    def _settle(self, indexed: _Indexed, round_: int, list_contested: _Lister) -> None:
        remaining = self._bandit.schedule.remaining(round_)
        start = gittins.entries_with(self._bandit.horizon, remaining).start
        kind_count, kind_entries, _ = indexed.brackets.shape
        index_slice = IndexSlice(
            brackets=indexed.brackets.reshape(-1)[2 * start :],
            kind_entries=kind_entries,
            scores=self._scores[indexed.policy * self._bandit.arms * self._entries :],
            entries=self._entries,
        )
        listed = SettlingList(
            items=self._items,
            lengths=self._lengths,
            stamps=self._stamps,
            stamp=next(self._next_stamp),
            kinds=indexed.kinds,
            kind_count=kind_count,
            round=round_,
        )
        list_contested(indexed.policy, index_slice, listed)
        self._card.launch(
            "settle",
            arms=self._bandit.arms,
            threads=indices.settling_threads(kind_count * round_**2),
            items=listed.items,
            length=listed.lengths[listed.stamp % 2 :],
            believed=indexed.believed,
            remaining=remaining,
            index_slice=index_slice,
        )


def _policy_row(policy: CardPolicy) -> list[float]:
    if isinstance(policy, Score):
        return cuda.policy_row(policy, cuda.FROM_SCORE)
    source = cuda.FROM_MASKS if isinstance(policy, BestArms) else cuda.FROM_TABLE
    return cuda.policy_row(_NO_SCORE, source)


def _no_best_arms(card: CardDevice, bandit: Bandit) -> BestArms:
    """Arrays of the right types, for kernels that take them and will not read them."""
    return BestArms(
        kinds=card.xp.zeros(1, np.int32),
        counts=card.xp.zeros(1, np.int32),
        strides=card.xp.zeros(1, np.int64),
        offsets=card.xp.zeros(1, np.int64),
        masks=card.xp.zeros(1, mask_type(bandit.arms)),
        first_blocks=[],
    )
