"""What the lesson shows at one point: two plots, as the page feeds them, and words."""

from collections.abc import Sequence
from dataclasses import dataclass

from holoviews.core.data import disable_pipeline

from trendbandits import plots
from trendbandits.plots import looks
from trendbandits.plots.spans import Span
from trendbandits_app.export import content
from trendbandits_app.export.report import item_as_html
from trendbandits_app.figures.feed import AxisEnds
from trendbandits_app.figures.picture import Picture, of_chart
from trendbandits_app.views.regret.ranking import ranking, remark
from trendbandits_app.views.sweep.lesson.points import PointCurves


@dataclass(frozen=True)
class Slide:
    pictures: dict[str, Picture]
    ranking: str  # as HTML, like the next
    setting: str


@disable_pipeline()
def slide_of(point: PointCurves) -> Slide:
    """Like all of HoloViews, this must keep to one thread."""
    scenario = point.scenario
    trend = plots.trend(scenario.problem, scenario.true_trends)
    regret = plots.regret(point.curves, among=scenario.policies)
    table = ranking(
        scenario, point.curves, pins={}, missing=dict.fromkeys(point.missing, "out of reach")
    )
    remarks = content.remarks([remark(scenario, point.curves, bound=None), *_caveats(point)])
    return Slide(
        pictures={"trend": of_chart(trend), "regret": of_chart(regret)},
        ranking="".join(item_as_html(item, keys=True) for item in [table, *remarks]),
        setting="".join(item_as_html(item) for item in content.bandit(scenario, scenario.means)),
    )


def common_ends(pictures: Sequence[Picture]) -> AxisEnds:
    """Axes that hold every picture, so that only the curves move under the slider."""
    return AxisEnds(
        x=_union([picture.feed.ends.x for picture in pictures]),
        y=_union([picture.feed.ends.y for picture in pictures]),
    )


def _union(spans: Sequence[Span | None]) -> Span | None:
    known = [span for span in spans if span is not None]
    if not known:
        return None
    return min(low for low, _ in known), max(high for _, high in known)


def _caveats(point: PointCurves) -> list[str]:
    scenario = point.scenario
    said = [part["caveat"].item() for part in point.curves.values()]
    if any(part["method"].item() != "exact" for part in point.curves.values()):
        said.append(
            f"A figure with ± is the mean of {scenario.runs:,} runs with seed {scenario.seed}, "
            "and its 95% margin."
        )
    said += [f"No {looks.policy_title(name)}: {why}." for name, why in point.missing.items()]
    return list(dict.fromkeys(said))
