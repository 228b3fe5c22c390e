"""The charts of the μ_g lab, which a scenario holds as `scenario.lab`.

Each computes what it shows, unless that is passed to it.
"""

from collections.abc import Mapping

import numpy as np

from trendbandits.gaussian.densities import Duel, duel
from trendbandits.gaussian.estimators import Estimates, Estimator
from trendbandits.gaussian.exact import Curve
from trendbandits.gaussian.quadrature import Floats
from trendbandits.gaussian.strategies import PLAYERS, Strategy, curve_of, estimates_of
from trendbandits.model.rounding import ROUNDING
from trendbandits.plots import elements, looks, spans
from trendbandits.plots.elements import Band, ByKey, Chart, ChartPart, Line, Upright, axis
from trendbandits.plots.evaluation import ROUND
from trendbandits.plots.looks import Stroke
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
TRUE_GAIN = "True μ_g"
_ESTIMATOR_COLORS = {"highest": looks.ORANGE, "plug-in": looks.SKY, "split": looks.PINK}
_GAIN = axis("greedy_gain", "Greedy gain, μ_g")
_LEAST_SHARE = 0.3  # of the height; curves are not squeezed into less to fit the best mean in
_TICK_ROW = 0.06  # of the curves' height, for each row of ticks under them


def strategy_title(name: Strategy, lab: Lab) -> str:
    two_arms = lab.table == 1 if lab.table else len(lab.arms) == 2
    titles = {
        "best-only": "Best arm only",
        "one-arm": f"{looks.arm_name(lab.one_arm)} only",
        "optik": "optiK2" if two_arms else "optiK",
        "estimated-optik": "Estimated optiK",
    }
    return titles.get(name, name.capitalize().replace("Epsilon", "ε"))


def lab_gain(
    lab: Lab,
    curves: Mapping[Strategy, Curve] | None = None,
    title: str = "μ_g: the expected true mean of the arm that looks best",
) -> Chart:
    """A curve of μ_g by round for each strategy of the μ_g lab, under this `title`.

    `lab` is a scenario's `lab`, which holds the Gaussian `arms`, the `rounds` and the `strategies`.
    Their `curves` are computed unless they are given. Ticks mark the rounds in which μ_g falls.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> lab = tb.Scenario(problem=tb.Problem([tb.Arm()], 1)).lab.replace(rounds=10, runs=20)
    >>> chart = plots.lab_gain(lab.replace(strategies=["best-only", "round-robin"]))
    """
    if curves is None:
        curves = {name: curve_of(lab, name) for name in lab.strategies}
    means = lab.gaussians().means
    best = float(means.max())
    parts: list[ChartPart] = [
        ByKey("strategy", {name: _gain(lab, name, curve) for name, curve in curves.items()}),
        *_limits(lab, curves),
    ]
    drawn = spans.finite(part.reach()[1] for part in parts) if curves else np.array([best])
    if 0 < np.ptp(drawn) < _LEAST_SHARE * (best - drawn.min()):
        top = drawn.max() + 0.2 * np.ptp(drawn)
        title += f" · best mean {best:g}, off the scale"
    else:
        top = best
        parts.append(_level(lab, "Best mean", best, looks.GREY))
    # A flat curve gets some room too, so that the axis does not magnify rounding noise.
    height = max(top - drawn.min(), 1e-3 * np.ptp(means), ROUNDING * abs(best)) or 1

    # Each strategy's falls are a row of ticks below. On its curve, a run of marks would hide it.
    floor = top - 1.04 * height
    falling = {name: curve.falls for name, curve in curves.items() if curve.falls.size}
    for name, falls in falling.items():
        tick = [floor, floor - height / 22, np.nan]
        stroke = Stroke(COLORS[name], width=1.2)
        parts.append(Line(np.repeat(falls, 3), np.tile(tick, falls.size), stroke))
        floor -= _TICK_ROW * height
    return elements.compose(
        title,
        axis("round", "Round (ticks: the gain falls)", counts=True) if falling else ROUND,
        _GAIN.clone(range=(floor, top + 0.04 * height)),
        [*parts, _chosen_round(lab)],
    )


def lab_chances(lab: Lab, curve: Curve | None = None) -> Chart:
    """A curve for each arm of its chance of looking best, P_k, by round.

    `lab` is a scenario's `lab`, and its `focus` is the strategy that takes the samples. That
    strategy's `curve` is computed unless it is given.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> lab = tb.Scenario(problem=tb.Problem([tb.Arm()], 1)).lab.replace(rounds=10, runs=20)
    >>> chart = plots.lab_chances(lab.replace(focus="round-robin"))
    """
    curve = curve or curve_of(lab, lab.focus)
    best = lab.gaussians().best
    lines = {}
    for arm, y in enumerate(curve.chances.T):
        label = f"{looks.arm_name(arm)} (best)" if arm == best else looks.arm_name(arm)
        stroke = Stroke(looks.arm_color(arm), width=3.5 if arm == best else 2)
        band = _band(y, None if curve.chances_se is None else curve.chances_se[:, arm])
        lines[arm] = Line(np.arange(y.size), y, stroke, label, band)
    return elements.compose(
        f"P_k: the chance that each arm looks best · {strategy_title(lab.focus, lab)}",
        ROUND,
        axis("chance", "Chance, P_k", (0, None)),
        [ByKey("arm", lines), _chosen_round(lab)],
    )


def lab_estimates(lab: Lab, found: Estimates | None = None, curve: Curve | None = None) -> Chart:
    """Curves of three estimators of μ_g, ± one standard deviation, beside its true value.

    `lab` is a scenario's `lab`, and its `focus` is the strategy that takes the samples. The
    estimates `found` and the true `curve` are computed unless they are given.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> lab = tb.Scenario(problem=tb.Problem([tb.Arm()], 1)).lab.replace(rounds=10, runs=20)
    >>> chart = plots.lab_estimates(lab.replace(focus="round-robin"))
    """
    found = found or estimates_of(lab, lab.focus)
    curve = curve or curve_of(lab, lab.focus)
    truth = Line(np.arange(curve.gain.size), curve.gain, Stroke(looks.GREY, width=4), TRUE_GAIN)
    lines = {}
    for name, title in ESTIMATOR_TITLES.items():
        known = np.isfinite(found.means[name])
        if known.any():
            mean = found.means[name][known]
            sd = found.sds[name][known]
            stroke = Stroke(_ESTIMATOR_COLORS[name], "dashed")
            lines[name] = Line(found.rounds[known], mean, stroke, title, (mean - sd, mean + sd))
    return elements.compose(
        f"Estimates of μ_g, ± one standard deviation · {strategy_title(lab.focus, lab)}",
        ROUND,
        _GAIN,
        [truth, ByKey("estimator", lines), _chosen_round(lab)],
    )


def lab_means(lab: Lab, found: Duel | None = None) -> Chart:
    """A chart of the densities of the best arm's sample mean and of its best rival's.

    `lab` is a scenario's `lab`, whose `focus` and `round` choose the strategy and the round. The
    densities `found` are computed unless they are given.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> lab = tb.Scenario(problem=tb.Problem([tb.Arm()], 1)).lab.replace(rounds=10, runs=20)
    >>> chart = plots.lab_means(lab.replace(round=5))
    """
    found = found or _duel(lab)
    lines = {
        "rival": _filled(found.x, found.rival, looks.GREY, "Best rival"),
        "best": _filled(found.x, found.best, looks.arm_color(lab.gaussians().best), "Best arm"),
    }
    return elements.compose(
        f"Sample means in round {lab.round}",
        axis("sample_mean", "Sample mean"),
        axis("density", "Density", (0, _height(found.best, found.rival))),
        [ByKey("arm", lines)],
    )


def lab_lead(lab: Lab, found: Duel | None = None, curve: Curve | None = None) -> Chart:
    """A chart of the density of the best arm's lead over its best rival.

    `lab` is a scenario's `lab`, whose `focus` and `round` choose the strategy and the round. The
    densities `found` and the strategy's `curve` are computed unless they are given.

    >>> import trendbandits as tb
    >>> from trendbandits import plots
    >>> lab = tb.Scenario(problem=tb.Problem([tb.Arm()], 1)).lab.replace(rounds=10, runs=20)
    >>> chart = plots.lab_lead(lab.replace(round=5))
    """
    found = found or _duel(lab)
    curve = curve or curve_of(lab, lab.focus)
    best = lab.gaussians().best
    leads = found.margin > 0
    return elements.compose(
        f"The best arm leads with chance {curve.chances[lab.round, best]:.3f}",
        axis("lead", "Its lead over its best rival"),
        axis("density", "Density", (0, _height(found.lead))),
        [
            Line(found.margin, found.lead, Stroke(looks.GREY), "Density", in_legend=False),
            _filled(found.margin[leads], found.lead[leads], looks.arm_color(best)),
            Upright(0),
        ],
    )


def _duel(lab: Lab) -> Duel:
    if lab.focus in PLAYERS:
        raise ValueError("focus: a player's samples depend on its luck; follow an oracle")
    return duel(lab.gaussians(), curve_of(lab, lab.focus).counts[lab.round])


def _gain(lab: Lab, name: Strategy, curve: Curve) -> Line:
    band = _band(curve.gain, curve.gain_se)
    # optiK often runs along another curve, which then shows on both sides of it.
    width = 2 if name == "optik" or band is not None else 4
    stroke = Stroke(COLORS[name], "dashed" if name in PLAYERS else "solid", width)
    return Line(np.arange(lab.rounds + 1), curve.gain, stroke, strategy_title(name, lab), band)


def _band(values: Floats, errors: Floats | None) -> Band | None:
    return None if errors is None else (values - 2 * errors, values + 2 * errors)


def _chosen_round(lab: Lab) -> Upright | None:
    return Upright(lab.round) if lab.round else None


def _level(lab: Lab, label: str, value: float, color: str) -> Line:
    return Line([0, lab.rounds], [value, value], Stroke(color, "dotted", width=2), label)


def _limits(lab: Lab, shown: Mapping[Strategy, Curve]) -> list[Line]:
    """Where μ_g ends when one arm alone is sampled for ever."""
    arms = lab.gaussians()
    # With more arms a curve can come down to its limit, which is then no bound.
    what = "Theorem 4 bound" if len(arms) == 2 else "Limit"
    limits = []
    if "best-only" in shown:
        limits.append(_level(lab, what, arms.limit(arms.best), COLORS["best-only"]))
    if "one-arm" in shown:
        label = f"{what}, {looks.arm_name(lab.one_arm).lower()}"
        limits.append(_level(lab, label, arms.limit(lab.one_arm), COLORS["one-arm"]))
    return limits


def _filled(x: Floats, y: Floats, color: str, label: str = "") -> Line:
    return Line(x, y, Stroke(color), label, band=(np.zeros(len(x)), y))


def _height(*densities: Floats) -> float:
    """Room for each density but its spike, which would flatten the rest."""
    tops = []
    for values in densities:
        top = min(values.max(), 1.5 * np.sort(values)[-4])
        if top > 1e-6 * values.max():  # or else it is nothing but a spike
            tops.append(top)
    return 1.25 * float(max(tops or [values.max() for values in densities]))
