"""The charts of one arm's index: its map, when to retire, and where the advantage ends."""

import numpy as np

from trendbandits.plots import elements, looks
from trendbandits.plots.elements import Chart, Dots, Line, Upright, axis
from trendbandits.plots.heatmaps import Ring, Scale, Side, heatmap
from trendbandits.plots.looks import Stroke
from trendbandits.solver.retirement import AdvantageCurve, Decisions, IndexGrid

RETIRE, INVEST, GO_ON = range(3)
_CHOICES = ("Retire", "Invest", "Go on")
_CHOICE_COLORS = (f"{looks.GREY}55", looks.ORANGE, looks.BLUE)
_ROOM_ABOVE_ZERO = 4  # against that below it, or the crossing would be lost at the foot of the plot


def index_map(
    indices: np.ndarray | IndexGrid,
    title: str = "FH-Gittins index",
    ringed: tuple[int, int] | None = None,
) -> Chart:
    """A heatmap of `indices`, which `GittinsTable.exact` returns by successes and failures.

    `title` heads it, and `ringed` is the successes and the failures of a cell to single out.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> chart = plots.index_map(tb.GittinsTable(tb.Arm(), horizon=8).exact(remaining=3))
    """
    if not isinstance(indices, IndexGrid):
        counts = np.arange(len(indices))
        indices = IndexGrid(successes=counts, failures=counts, indices=indices)
    return heatmap(
        title,
        Side("successes", "Successes", indices.successes),
        Side("failures", "Failures", indices.failures),
        indices.indices.T,
        Scale("index", "Index", looks.VIRIDIS),
        over=[Ring(*ringed) if ringed else None],
    )


def retirement_map(found: Decisions, price: float, pulls: int, successes: int) -> Chart:
    """The best choice in each state against a safe arm that pays `price`, with one state ringed.

    To *invest* is to go on although the next pull is expected to pay less than the safe arm.
    """
    going_on = np.where(found.rewards < price, INVEST, GO_ON)
    choices = np.where(found.advantages > 0, going_on, RETIRE)
    return heatmap(
        f"Go on, or retire to a safe {price:g} a pull?",
        Side("pulls", "The arm's pulls so far", found.counts),
        Side("successes", "Successes", found.counts),
        np.where(np.isnan(found.advantages), np.nan, choices).T,
        Scale("choice", "Best choice", _CHOICE_COLORS, classes=_CHOICES),
        over=[Ring(pulls, successes)],
    )


def advantage(curve: AdvantageCurve, price: float, at_the_price: float) -> Chart:
    """The arm's advantage by the safe arm's payout, with a dot where that is `price`."""
    lowest = min(curve.advantages[-1], at_the_price)
    highest = min(curve.advantages[0], -_ROOM_ABOVE_ZERO * lowest)
    highest = max(highest, 1.15 * at_the_price, -0.25 * lowest)
    last_price = max(curve.prices[-1], price)
    return elements.compose(
        "The arm's advantage ends at its index",
        axis("safe_payout", "What the safe arm pays", (0, 1.02 * last_price)),
        axis("advantage", "Gain over retiring", (1.15 * lowest, highest)),
        [
            Line([0, 1.02 * last_price], [0, 0], Stroke(looks.GREY, width=1)),
            Line(curve.prices, curve.advantages, label="Advantage", in_legend=False),
            Upright(curve.root),
            Dots([curve.root], [0], looks.GREEN, size=12, label="The index"),
            Dots([price], [at_the_price], looks.VERMILION, size=12, label="This safe arm"),
        ],
    )
