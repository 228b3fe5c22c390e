"""The lesson's file. It holds BokehJS, the page's own figures, and the numbers of every point."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import Any

import numpy as np
from bokeh.core.json_encoder import serialize_json
from bokeh.util.paths import bokehjs_path

from trendbandits.plots.looks import printable
from trendbandits.runtime.control import Control
from trendbandits.scenario import encoding
from trendbandits.scenario.model import Scenario
from trendbandits.sweeps import axes
from trendbandits.sweeps.grid import Grid
from trendbandits.version import version
from trendbandits_app import captions
from trendbandits_app.component import scripts
from trendbandits_app.export.report import data_address
from trendbandits_app.figures import screen
from trendbandits_app.frame.look import TOKENS
from trendbandits_app.markup import as_html
from trendbandits_app.views.sweep.controls import with_an_axis
from trendbandits_app.views.sweep.lesson.points import check_size, curves_at
from trendbandits_app.views.sweep.lesson.slides import Slide, common_ends, slide_of

_HERE = "views/sweep/lesson"
Draw = Callable[[Callable[[], Slide]], Slide]  # makes this call where HoloViews may be used


def grid_of(scenario: Scenario) -> Grid:
    """The points of the scenario's lesson. Raises ValueError if it cannot have one."""
    shown = captions.as_it_stands(scenario).replace(tab="sweep", pin=None)
    if captions.preset_of(shown):  # its note speaks of one point, and of the dashboard
        shown = shown.replace(note="")
    grid = Grid(with_an_axis(shown))
    check_size(grid)
    return grid


def lesson(grid: Grid, control: Control, draw: Draw = lambda call: call()) -> str:
    """The whole file. Raises ValueError if no policy is within reach at any point."""
    slides = []
    reasons = []
    for number in range(grid.size):
        point = curves_at(grid, number, control)
        if not point.curves:
            reasons.append(next(iter(point.missing.values())))
        slides.append(draw(partial(slide_of, point)))
        control.report((number + 1) / grid.size)
    if len(reasons) == grid.size:
        raise ValueError(reasons[0])

    scenario = grid.scenario
    return scripts(f"{_HERE}/lesson.html").format(
        title=escape(printable(scenario.name)),
        name=as_html(scenario.name),
        note=as_html(scenario.note),
        version=version(),
        scenario=data_address("application/json", encoding.to_line(scenario).encode()),
        style=TOKENS + scripts("figures/caption.css", f"{_HERE}/lesson.css"),
        screen_style=screen.STYLE,
        # No text of a user's may end the element that holds it.
        data=serialize_json(_data(grid, slides), pretty=False).replace("<", "\\u003c"),
        bokeh=(bokehjs_path() / "js" / "bokeh.min.js").read_text("utf-8"),
        script=screen.SCRIPT + scripts(f"{_HERE}/lesson.js"),
    )


def _data(grid: Grid, slides: Sequence[Slide]) -> dict[str, Any]:
    """What lesson.js reads. Slides are in the order of the grid's points."""
    names = list(slides[0].pictures)
    ends = {name: common_ends([slide.pictures[name] for slide in slides]) for name in names}
    blueprints = [picture.blueprint for slide in slides for picture in slide.pictures.values()]
    sliders = [
        {
            "label": printable(axes.describe(grid.scenario, axis).label),
            "values": _told_apart(values),
            "start": start,
        }
        for axis, values, start in zip(grid.axes, grid.values, _start(grid), strict=True)
    ]
    return {
        "sliders": sliders,
        "blueprints": {blueprint.key: blueprint.document for blueprint in blueprints},
        "slides": [
            {
                "plots": {name: slide.pictures[name].state(name, ends[name]) for name in names},
                "ranking": slide.ranking,
                "setting": slide.setting,
            }
            for slide in slides
        ],
    }


def _start(grid: Grid) -> list[int]:
    """The sliders' places at first: on the scenario as it was designed, if that is a point."""
    first = 0
    for number in range(grid.size):
        policies = tuple(grid.policies_at(number).values())
        if policies == grid.policies and grid.at(number) == grid.scenario:
            first = number
    return [int(place) for place in np.unravel_index(first, grid.shape)]


def _told_apart(values: Sequence[float]) -> list[str]:
    """With the fewest digits, from six, at which all of them differ."""
    for digits in range(6, 17):
        texts = [f"{value:,.{digits}g}" for value in values]
        if len(set(texts)) == len(texts):
            break
    return texts
