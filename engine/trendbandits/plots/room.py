"""The charts of a class's game."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from trendbandits.plots import elements, looks
from trendbandits.plots.elements import Boxes, ByKey, CentredText, Chart, Dots, Upright, axis
from trendbandits.plots.evaluation import ROUND
from trendbandits.plots.options import Options

_NOBODY = "Nobody finished the game"
_BINS = 40
_BAND_STEP = 1.35  # a band is 1 high, and the gap keeps the ends of two scales apart


def class_scores(scores: ArrayLike, policies: Mapping[str, tuple[str, ArrayLike]]) -> Chart:
    """A chart with a dot for each of the players' `scores`, above a row for each policy.

    `policies` maps a policy's name to a pair of its title and its scores.

    >>> from trendbandits import plots
    >>> chart = plots.class_scores([4, 6, 7], {"optimal": ("Optimal", [7])})
    """
    scores = np.asarray(scores, dtype=float)
    everything = np.concatenate([scores, *(np.ravel(each) for _, each in policies.values())])
    lowest, highest = (everything.min(), everything.max()) if everything.size else (0, 1)
    reach = float(highest - lowest) or 1.0
    room = max(2.5, 1.2 * len(policies))  # for the class's piles; a policy's row is 1 high

    x, pile = _piled(scores, reach)
    marks = {"class": Dots(x, (room - 0.5) * pile, looks.GREY, 10 if scores.size < 50 else 7)}
    ticks = [(0.0, "Class")]
    strokes = looks.policy_strokes(policies)
    for row, (name, (title, each)) in enumerate(policies.items(), start=1):
        x, pile = _piled(np.ravel(each), reach)
        marks[name] = Dots(x, 0.55 * pile - row, strokes[name].color, 13 if x.size == 1 else 5)
        ticks.append((-row, title))
    return elements.compose(
        "Scores · dashed: the class's mean" if scores.size else "Scores",
        axis("score", "Score", (lowest - 0.06 * reach, highest + 0.06 * reach)),
        axis("height", "Player", (-len(policies) - 0.5, room)),
        [ByKey("policy", marks), Upright(scores.mean()) if scores.size else CentredText(_NOBODY)],
        more_options=_named_rows(ticks),
    )


def luck_and_skill(costs: ArrayLike, scores: ArrayLike, why_not: str = _NOBODY) -> Chart:
    """A chart of the players' `scores` against the expected `costs` of their choices.

    Each has a number for each player. `why_not` is the text to show if there are no players.

    >>> from trendbandits import plots
    >>> chart = plots.luck_and_skill(costs=[0.1, 0.8, 0.3], scores=[6, 7, 4])
    """
    costs = np.asarray(costs, dtype=float)
    scores = np.asarray(scores, dtype=float)
    most = float(costs.max(initial=0)) or 1.0
    players = Dots(costs, scores, f"{looks.BLUE}D8", 10 if scores.size < 50 else 8)
    return elements.compose(
        "Score against the cost of mistakes",
        axis("cost", "Cost, on what was known", (-0.04 * most, 1.04 * most)),
        axis("score", "Score"),
        [players, CentredText("" if scores.size else why_not)],
    )


def arm_shares(names: Sequence[str], shares: Mapping[str, np.ndarray]) -> Chart:
    """A chart with a band for each group of players, stacked from the arms' shares in each round.

    `names` are what to call the arms. `shares` maps each group's title to an array by [round, arm],
    whose rows add up to 1.

    >>> import numpy as np
    >>> from trendbandits import plots
    >>> shares = np.array([(0.5, 0.5), (0.2, 0.8)])
    >>> chart = plots.arm_shares(["Red", "Blue"], {"Class": shares})
    """
    corners: list[list[np.ndarray]] = [[] for _ in names]
    ticks = []
    floor = 0.0
    for band, (group, by_round) in enumerate(shares.items()):
        floor = -_BAND_STEP * band
        ticks += [(floor, "0%"), (floor + 0.5, f"{group}  50%"), (floor + 1, "100%")]
        rounds = np.arange(len(by_round)) + 1
        tops = floor + by_round.cumsum(axis=1)
        bottoms = tops - by_round
        for arm, boxes in enumerate(corners):
            every = np.column_stack([rounds - 0.44, bottoms[:, arm], rounds + 0.44, tops[:, arm]])
            boxes.append(every[by_round[:, arm] > 0])
    parts = {
        arm: Boxes(np.concatenate(corners[arm]), looks.arm_color(arm), name)
        for arm, name in enumerate(names)
    }
    horizon = len(next(iter(shares.values())))
    return elements.compose(
        "Share on each arm",
        ROUND.clone(range=(0.5, horizon + 0.5)),
        axis("share", "Share", (floor, 1)),
        [ByKey("arm", parts)],
        more_options=_named_rows(ticks),
    )


def _piled(scores: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """The scores in order, and for each a height from 0 to 1 at which no other dot covers it."""
    scores = np.sort(scores)
    bins = np.round(scores * _BINS / reach)
    below = np.arange(scores.size) - np.searchsorted(bins, bins)
    return scores, below / max(below.max(initial=0), 5)


def _named_rows(ticks: Sequence[tuple[float, str]]) -> Options:
    named = [(height, looks.printable(name)) for height, name in sorted(ticks)]
    return Options.both(yticks=named, ylabel="")
