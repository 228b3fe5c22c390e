"""A chart of `Bars`, with a group for each arm and a bar in it for each policy."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import holoviews as hv
import numpy as np

from trendbandits.plots import looks, options
from trendbandits.plots.elements import Chart
from trendbandits.plots.options import Options

_LETTERS_ON_THE_AXIS = 44  # in the narrowest plot
_FEWEST_LETTERS = 5


class BarSeries(NamedTuple):
    title: str
    color: str
    values: np.ndarray  # [arm]


def by_arm_and_policy(
    title: str, y: hv.Dimension, names: Sequence[str], series: Mapping[str, BarSeries]
) -> Chart:
    """`names` are the arms', and `series` is by the name of the policy."""
    ticks = _ticks(names)
    titles = {name: looks.printable(each.title) for name, each in series.items()}
    arm = hv.Dimension("arm", label="Arm", values=ticks)
    policy = hv.Dimension("policy", label="Policy", values=list(series), value_format=titles.get)
    data = {
        "arm": np.tile(ticks, len(series)),
        "policy": np.repeat(list(series), len(names)),
        y.name: np.concatenate([each.values for each in series.values()]),
        "title": np.repeat(list(titles.values()), len(names)),
    }
    bars = hv.Bars(data, [arm, policy], [y, "title"], datatype=["dictionary"])
    colors = [each.color for each in series.values()]
    by_title = dict(zip(titles.values(), colors, strict=True))
    # Left to itself, Matplotlib's axis would end at the outer ticks and cut off the outer bars.
    start = -0.1 - 0.4 / len(series)
    look = Options(
        bokeh={"color": "title", "cmap": by_title, "line_color": None, "bar_width": 0.88},
        matplotlib={
            "color": hv.Cycle(colors),
            "edgecolor": "none",
            "xlim": (start, start + len(names)),
        },
    )
    label = "Arm" if ticks[0] == "1" else ""
    layout = Options.both(multi_level=False, xlabel=label, padding=(0, options.PADDING[1]))
    frame = options.frame(looks.printable(title), arm, y)
    return (frame | look | layout | options.LEGEND_BESIDE | options.HOVER).applied_to(bars)


def _ticks(names: Sequence[str]) -> list[str]:
    """The names, short enough to stand side by side. Numbers stand in where they cannot be."""
    letters = _LETTERS_ON_THE_AXIS // len(names) - 1
    if letters >= _FEWEST_LETTERS:
        ticks = looks.short_names([looks.printable(name) for name in names], letters)
        if len(set(ticks)) == len(ticks):
            return ticks
    return [str(arm + 1) for arm in range(len(names))]
