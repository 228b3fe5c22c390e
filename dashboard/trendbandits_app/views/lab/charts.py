"""The lab's charts, and the sentence that explains one round."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from trendbandits.gaussian.densities import Duel
from trendbandits.gaussian.quadrature import Floats
from trendbandits.gaussian.schedules import Curve
from trendbandits.gaussian.strategies import Strategy
from trendbandits.scenario.lab import Lab
from trendbandits_app import theme
from trendbandits_app.plots.specs import Line, LineChart, Marks, Rule
from trendbandits_app.views.lab import strategies

_LEAST_SHARE = 0.3  # of the height; curves are not squeezed into less to fit the best mean in
_VISIBLE = 1e-9  # of the range of the means; far above the quadrature's error


def _band(values: Floats, errors: Floats | None) -> tuple[Floats, Floats] | None:
    return None if errors is None else (values - 2 * errors, values + 2 * errors)


def _level(lab: Lab, label: str, value: float, color: str) -> Line:
    return Line(label, [0, lab.rounds], [value, value], color, "dotted", width=2)


def _limits(lab: Lab, shown: Iterable[Strategy]) -> Iterator[Line]:
    arms = lab.gaussians()
    # With more arms a curve can come down to its limit, which is then no bound.
    what = "Theorem 4 bound" if len(arms) == 2 else "Limit"
    if "best-only" in shown:
        yield _level(lab, what, arms.limit(arms.best), strategies.color("best-only"))
    if "one-arm" in shown:
        label = f"{what}, {theme.arm_name(lab.one_arm).lower()}"
        yield _level(lab, label, arms.limit(lab.one_arm), strategies.color("one-arm"))


def _ticks(name: Strategy, falls: NDArray[np.intp], top: float, length: float) -> Line:
    """A row of ticks under the curves. On its curve, a long run of marks would hide it."""
    ys = np.tile([top, top - length, np.nan], falls.size)
    return Line("", np.repeat(falls, 3), ys, strategies.color(name), width=1.2)


def gain_chart(lab: Lab, curves: Mapping[Strategy, Curve]) -> LineChart:
    means = lab.gaussians().means
    lines = [*_limits(lab, curves)] + [
        Line(
            strategies.title(name, lab),
            np.arange(lab.rounds + 1),
            curve.gain,
            strategies.color(name),
            strategies.dash(name),
            # optiK often runs along another curve, which then shows on both sides of it.
            width=2 if name == "optik" or curve.gain_se is not None else 4,
            band=_band(curve.gain, curve.gain_se),
        )
        for name, curve in curves.items()
    ]
    best = top = float(means.max())
    drawn = np.array([y for line in lines for y in np.array(line.band or line.y).flat] or [best])
    if 0 < np.ptp(drawn) < _LEAST_SHARE * (best - drawn.min()):
        top = drawn.max() + 0.2 * np.ptp(drawn)
    # A flat curve gets some room too, so that the axis does not magnify rounding noise.
    span = max(top - drawn.min(), 1e-3 * np.ptp(means), _VISIBLE * abs(best)) or 1
    marks = []
    if top == best:
        lines.insert(0, _level(lab, "Best mean", best, theme.GREY))
    else:
        label = f"Best mean of {best:g}, off the scale"
        marks.append(Marks(label, [lab.rounds / 2], [top], theme.GREY, "triangle"))
    falling = [name for name, curve in curves.items() if curve.falls.size]
    for row, name in enumerate(falling):
        lines.append(_ticks(name, curves[name].falls, top - span * (1.04 + 0.06 * row), span / 22))
    return LineChart(
        title="μ_g: the expected true mean of the arm that looks best",
        x_label="Round (ticks: μ_g falls)" if falling else "Round",
        y_label="μ_g",
        lines=tuple(lines),
        marks=tuple(marks),
        rules=(Rule("x", lab.round),) if lab.round else (),
        y_range=(top - span * (1.04 + 0.06 * len(falling)), top + 0.04 * span),
        legend="below",
    )


def case_chart(lab: Lab, case: int, curves: Mapping[Strategy, Curve]) -> LineChart:
    return replace(gain_chart(lab, curves), title=f"Case {case}", rules=())


def chance_chart(lab: Lab, name: Strategy, curve: Curve) -> LineChart:
    best, errors = lab.gaussians().best, curve.chances_se
    lines = [
        Line(
            theme.arm_name(k) + (" (best)" if k == best else ""),
            np.arange(lab.rounds + 1),
            chances,
            theme.arm_color(k),
            width=3.5 if k == best else 2,
            band=_band(chances, None if errors is None else errors[:, k]),
        )
        for k, chances in enumerate(curve.chances.T)
    ]
    return LineChart(
        title=f"Chance that each arm looks best: {strategies.title(name, lab)}",
        x_label="Round",
        y_label="P_k",
        lines=tuple(lines),
        rules=(Rule("x", lab.round),) if lab.round else (),
        y_range=(0, None),
        legend="below",
    )


def _height(*densities: Floats) -> tuple[float, float]:
    """Room for each density but its spike, which would flatten the rest."""
    tops = [min(values.max(), 1.5 * np.sort(values)[-4]) for values in densities]
    real = [top for top, values in zip(tops, densities, strict=True) if top > 1e-6 * values.max()]
    return 0, 1.25 * float(max(real or [values.max() for values in densities]))


def _area(label: str, x: Floats, y: Floats, color: str) -> Line:
    return Line(label, x, y, color, band=(np.zeros(len(x)), y))


def duel_chart(lab: Lab, duel: Duel) -> LineChart:
    best, peak = lab.gaussians().best, duel.x[np.maximum(duel.best, duel.rival).argmax()]
    return LineChart(
        title=f"Sample means in round {lab.round}",
        x_label="Sample mean",
        y_label="Density",
        lines=(
            _area("Best rival", duel.x, duel.rival, theme.GREY),
            _area("Best arm", duel.x, duel.best, theme.arm_color(best)),
        ),
        y_range=_height(duel.best, duel.rival),
        legend="top_right" if peak < (duel.x[0] + duel.x[-1]) / 2 else "top_left",
    )


def lead_chart(lab: Lab, duel: Duel, curve: Curve) -> LineChart:
    best, wins = lab.gaussians().best, duel.margin > 0
    return LineChart(
        title=f"The best arm leads with chance {curve.chances[lab.round, best]:.3f}",
        x_label="Its lead over its best rival",
        y_label="Density",
        lines=(
            Line("Density", duel.margin, duel.lead, theme.GREY),
            _area("", duel.margin[wins], duel.lead[wins], theme.arm_color(best)),
        ),
        rules=(Rule("x", 0),),
        y_range=_height(duel.lead),
        legend=None,
    )


def notice(title: str, message: str) -> LineChart:
    return LineChart(
        title=title, x_label="", y_label="", message=message, x_range=(0, 1), y_range=(0, 1)
    )


def explain(lab: Lab, duel: Duel, curve: Curve) -> str:
    """Where the best arm stands against its rivals, and what the next sample does."""
    best, t = lab.gaussians().means.max(), lab.round
    error = 1e-6 * np.ptp(duel.x)  # of the rival's mean
    rival = duel.rival_mean if abs(duel.rival_mean) > error else 0
    words = f"The best rival averages {rival:.3g}, "
    if rival > best + error:
        words += f"above the best mean of {best:.3g}: the best arm needs luck."
    else:
        words += f"against the best mean of {best:.3g}."
    if t == lab.rounds:
        return words
    arm = theme.arm_name(int((curve.counts[t + 1] - curve.counts[t]).argmax())).lower()
    change = curve.gain[t + 1] - curve.gain[t]
    effect = "hardly moves μ_g"
    if t + 1 in curve.falls:
        effect = f"lowers μ_g by {-change:.2g}"
    elif change > _VISIBLE * np.ptp(lab.gaussians().means):
        effect = f"raises μ_g by {change:.2g}"
    so_far = f" μ_g began at {curve.gain[0]:.3g} and is now {curve.gain[t]:.3g}." * bool(t)
    return f"{words}{so_far} The next sample, of {arm}, {effect}."
