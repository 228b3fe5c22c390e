"""The charts of the μ_g lab, which a scenario holds as `scenario.lab`.

Each computes what it shows, unless that is passed to it.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from trendbandits.gaussian.densities import Duel, duel
from trendbandits.gaussian.estimators import Estimates, Estimator
from trendbandits.gaussian.quadrature import Floats
from trendbandits.gaussian.schedules import Curve
from trendbandits.gaussian.strategies import PLAYERS, Strategy, curve_of, estimates_of
from trendbandits.model.rounding import ROUNDING
from trendbandits.plots import elements, looks, spans
from trendbandits.plots.elements import Chart, Path, line
from trendbandits.scenario.lab import Lab

COLORS: dict[Strategy, str] = {
    "best-only": looks.VERMILION,
    "one-arm": looks.OLIVE,
    "round-robin": looks.GREEN,
    "optik": looks.BLUE,
    "greedy": looks.ORANGE,
    "epsilon-greedy": looks.PINK,
    "epsilon-decreasing": looks.SKY,
    "estimated-optik": looks.CRIMSON,
}
ESTIMATOR_TITLES: dict[Estimator, str] = {
    "highest": "Highest sample mean",
    "plug-in": "Plug-in",
    "split": "Split sample",
}
_ESTIMATOR_COLORS = looks.ORANGE, looks.SKY, looks.PINK
_LEAST_SHARE = 0.3  # of the height; curves are not squeezed into less to fit the best mean in


def strategy_title(name: Strategy, lab: Lab) -> str:
    pair = lab.table == 1 if lab.table else len(lab.arms) == 2
    return {
        "best-only": "Best arm only",
        "one-arm": f"{looks.arm_name(lab.one_arm)} only",
        "optik": "optiK2" if pair else "optiK",
        "estimated-optik": "Estimated optiK",
    }.get(name, name.capitalize().replace("Epsilon", "ε"))


def lab_gain(
    lab: Lab,
    curves: Mapping[Strategy, Curve] | None = None,
    title: str = "μ_g: the expected true mean of the arm that looks best",
) -> Chart:
    """μ_g by round under each of the lab's strategies."""
    curves = {name: curve_of(lab, name) for name in lab.strategies} if curves is None else curves
    means, rounds = lab.gaussians().means, np.arange(lab.rounds + 1)
    lines = [*_limits(lab, curves)]
    for name, curve in curves.items():
        dash, band = "dashed" if name in PLAYERS else "solid", _band(curve.gain, curve.gain_se)
        # optiK often runs along another curve, which then shows on both sides of it.
        look = COLORS[name], dash, 2 if name == "optik" or band else 4
        lines.append(line(strategy_title(name, lab), rounds, curve.gain, *look, band=band))
    best = top = float(means.max())
    drawn = spans.finite([y for path in lines for y in path["band"] or [path["y"]]] or [[best]])
    if 0 < np.ptp(drawn) < _LEAST_SHARE * (best - drawn.min()):
        top, title = (
            drawn.max() + 0.2 * np.ptp(drawn),
            f"{title} · best mean {best:g}, off the scale",
        )
    else:
        lines.insert(0, _level(lab, "Best mean", best, looks.GREY))
    # A flat curve gets some room too, so that the axis does not magnify rounding noise.
    span = max(top - drawn.min(), 1e-3 * np.ptp(means), ROUNDING * abs(best)) or 1
    # Rows of ticks under the curves. On its curve, a long run of marks would hide it.
    falling = {name: curve.falls for name, curve in curves.items() if curve.falls.size}
    for row, (name, falls) in enumerate(falling.items()):
        ys = top - span * (1.04 + 0.06 * row + np.tile([0, 1 / 22, np.nan], falls.size))
        lines.append(line("", np.repeat(falls, 3), ys, COLORS[name], width=1.2))
    return elements.curves(
        title,
        "Round (ticks: the gain falls)" if falling else "Round",
        "Greedy gain, μ_g",
        lines,
        upright=(lab.round, looks.GREY) if lab.round else None,
        y_range=(top - span * (1.04 + 0.06 * len(falling)), top + 0.04 * span),
    )


def lab_chances(lab: Lab, curve: Curve | None = None) -> Chart:
    """Each arm's P_k by round, under the strategy `lab.focus`."""
    curve, best, lines = curve or curve_of(lab, lab.focus), lab.gaussians().best, []
    for k, y in enumerate(curve.chances.T):
        label, width = (f"{looks.arm_name(k)} (best)", 3.5) if k == best else (looks.arm_name(k), 2)
        band = _band(y, None if curve.chances_se is None else curve.chances_se[:, k])
        lines.append(line(label, np.arange(y.size), y, looks.arm_color(k), width=width, band=band))
    return elements.curves(
        f"P_k: the chance that each arm looks best · {strategy_title(lab.focus, lab)}",
        "Round",
        "Chance, P_k",
        lines,
        upright=(lab.round, looks.GREY) if lab.round else None,
        y_range=(0, None),
    )


def lab_estimates(lab: Lab, found: Estimates | None = None, curve: Curve | None = None) -> Chart:
    """Three estimators of μ_g, ± one standard deviation, beside the truth under `lab.focus`."""
    found, curve = found or estimates_of(lab, lab.focus), curve or curve_of(lab, lab.focus)
    lines = [line("True μ_g", np.arange(curve.gain.size), curve.gain, looks.GREY, width=4)]
    for (name, title), color in zip(ESTIMATOR_TITLES.items(), _ESTIMATOR_COLORS, strict=True):
        known = np.isfinite(found.means[name])
        x, y, sd = (each[known] for each in (found.rounds, found.means[name], found.sds[name]))
        if known.any():
            lines.append(line(title, x, y, color, "dashed", band=(y - sd, y + sd)))
    return elements.curves(
        f"Estimates of μ_g, ± one standard deviation · {strategy_title(lab.focus, lab)}",
        "Round",
        "Greedy gain, μ_g",
        lines,
        upright=(lab.round, looks.GREY) if lab.round else None,
    )


def lab_means(lab: Lab, found: Duel | None = None) -> Chart:
    """The densities of the best arm's sample mean and its best rival's, in `lab.round`."""
    found, color = found or _duel(lab), looks.arm_color(lab.gaussians().best)
    lines = [_area("Best rival", found.x, found.rival, looks.GREY)]
    lines.append(_area("Best arm", found.x, found.best, color))
    title, height = f"Sample means in round {lab.round}", _height(found.best, found.rival)
    return elements.curves(title, "Sample mean", "Density", lines, y_range=height)


def lab_lead(lab: Lab, found: Duel | None = None, curve: Curve | None = None) -> Chart:
    """The density of the best arm's lead over its best rival, in `lab.round`."""
    found, curve, best = (
        found or _duel(lab),
        curve or curve_of(lab, lab.focus),
        lab.gaussians().best,
    )
    wins = found.margin > 0
    lines = [line("Density", found.margin, found.lead, looks.GREY, key="")]
    lines.append(_area("", found.margin[wins], found.lead[wins], looks.arm_color(best)))
    return elements.curves(
        f"The best arm leads with chance {curve.chances[lab.round, best]:.3f}",
        "Its lead over its best rival",
        "Density",
        lines,
        upright=(0, looks.GREY),
        y_range=_height(found.lead),
    )


def _duel(lab: Lab) -> Duel:
    if lab.focus in PLAYERS:
        raise ValueError("focus: a player's samples depend on its luck; follow an oracle")
    return duel(lab.gaussians(), curve_of(lab, lab.focus).counts[lab.round])


def _band(values: Floats, errors: Floats | None) -> tuple[Floats, Floats] | None:
    return None if errors is None else (values - 2 * errors, values + 2 * errors)


def _level(lab: Lab, label: str, value: float, color: str) -> Path:
    return line(label, [0, lab.rounds], [value, value], color, "dotted", width=2)


def _limits(lab: Lab, shown: Mapping[Strategy, Curve]) -> Iterator[Path]:
    arms = lab.gaussians()
    # With more arms a curve can come down to its limit, which is then no bound.
    what = "Theorem 4 bound" if len(arms) == 2 else "Limit"
    if "best-only" in shown:
        yield _level(lab, what, arms.limit(arms.best), COLORS["best-only"])
    if "one-arm" in shown:
        label = f"{what}, {looks.arm_name(lab.one_arm).lower()}"
        yield _level(lab, label, arms.limit(lab.one_arm), COLORS["one-arm"])


def _area(label: str, x: Floats, y: Floats, color: str) -> Path:
    return line(label, x, y, color, band=(np.zeros(len(x)), y))


def _height(*densities: Floats) -> tuple[float, float]:
    """Room for each density but its spike, which would flatten the rest."""
    tops = [min(values.max(), 1.5 * np.sort(values)[-4]) for values in densities]
    real = [top for top, values in zip(tops, densities, strict=True) if top > 1e-6 * values.max()]
    return 0, 1.25 * float(max(real or [values.max() for values in densities]))
