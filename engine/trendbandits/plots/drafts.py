"""A chart before it is made into HoloViews elements, which takes a millisecond for each curve."""

from collections.abc import Sequence
from typing import NamedTuple

import holoviews as hv
import numpy as np

from trendbandits.plots.elements import ByKey, CentredText, Chart, ChartPart, Line, compose


class Draft(NamedTuple):
    """The arguments of `compose`."""

    title: str
    x: hv.Dimension
    y: hv.Dimension
    parts: Sequence[ChartPart | None]

    def chart(self) -> Chart:
        return compose(self.title, self.x, self.y, self.parts)

    def plain_lines(self) -> list[Line]:
        """The lines in their order if the chart has one `Curve` for each and no more, else none."""
        drawn: list[ChartPart] = []
        for part in self.parts:
            if isinstance(part, ByKey):
                drawn += part.parts.values()
            elif part is not None and not (isinstance(part, CentredText) and not part.words):
                drawn.append(part)
        lines = [part for part in drawn if isinstance(part, Line) and _is_plain(part)]
        return lines if len(lines) == len(drawn) else []


def _is_plain(line: Line) -> bool:
    return line.band is None and np.size(line.x) != 1
