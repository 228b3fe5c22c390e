"""Colours, dashes and names. Every colour reads on a light page and on a dark one."""

import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import Literal

from bokeh import palettes

from trendbandits import policies
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem
from trendbandits.policies.bayesian import OPTIMAL

Dash = Literal["solid", "dashed", "dotted", "dashdot"]

# Okabe and Ito's colour-blind-safe set, with crimson and olive for their black and yellow.
BLUE = "#1479BE"
VERMILION = "#D55E00"
GREEN = "#009E73"
PINK = "#CC79A7"
SKY = "#56B4E9"
ORANGE = "#E69F00"
CRIMSON = "#D1304F"
OLIVE = "#8F8F2E"
GREY = "#8A9099"

# The palest shades are partly transparent, so that they take on a light page or a dark one.
VIRIDIS = palettes.Viridis256
HEAT = palettes.interp_palette(("#FED97640", "#FEB24CDD", "#FC4E2A", "#B10026"), 256)
COST = palettes.interp_palette(("#F7C94847", "#F9A35CDD", "#E5598F", "#A11FB0"), 256)
DIVERGING = palettes.interp_palette(
    ("#1F6FC4", "#4AA3F0A0", "#9A9A9A00", "#F0705AA0", "#D1223A"), 256
)


@dataclass(frozen=True)
class Stroke:
    """How a curve is drawn. The width is in pixels."""

    color: str = BLUE
    dash: Dash = "solid"
    width: float = 2.5
    alpha: float = 1.0


_ARMS = ("#8460D6", "#12A5B5", "#B07A4A", "#D63FB4", "#78B52A", "#6D87A8", "#F2806F", "#C4B000")
# A pale band, on which the policies that match the optimal one still show.
_OPTIMAL = Stroke("#4AA3F0", width=9, alpha=0.7)
BOUND = Stroke(GREY, "dashed")
_POLICIES = {
    "optimal": _OPTIMAL,
    "fh-gittins": Stroke(VERMILION),
    "planner": Stroke(GREEN),
    "planning-gittins": Stroke(SKY, "dashdot"),
    "ucb1": Stroke(PINK),
    "kl-ucb": Stroke(BLUE),
    "a-ucb": Stroke(ORANGE),
    "modified-ucb": Stroke(CRIMSON),
    "modified-kl-ucb": Stroke(OLIVE),
    "greedy": Stroke(VERMILION, "dashed"),
    "random": Stroke(GREEN, "dashed"),
    "epsilon-greedy": Stroke(PINK, "dashed"),
    "epsilon-decreasing": Stroke(SKY, "dashed"),
    "round-robin": Stroke(ORANGE, "dashed"),
    "explore-then-commit": Stroke(CRIMSON, "dashed"),
    "thompson": Stroke(OLIVE, "dashed"),
    "blind-gittins": Stroke(BLUE, "dashed"),
    "discounted-gittins": Stroke(VERMILION, "dashdot"),
    "guarded-gittins": Stroke(CRIMSON, "dashdot"),
    "planning-thompson": Stroke(GREEN, "dashdot"),
    "sliding-window-ucb": Stroke(PINK, "dashdot"),
    "raw-ucb": Stroke(BLUE, "dashdot"),
    "r-ed-ucb": Stroke(ORANGE, "dashdot"),
}
# No built-in policy has the first five, so adding one to a plot seldom changes another's colour.
_EXTRA_COLORS = ("#8F5BE8", "#9C6B3F", "#00B8C4", "#E040D0", "#7CC21B")
_SPARE_COLORS = (*_EXTRA_COLORS, BLUE, ORANGE, GREEN, CRIMSON, OLIVE, VERMILION, PINK)
_DASHES: tuple[Dash, ...] = ("solid", "dashed", "dashdot")  # dotted curves are pinned ones
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def policy_stroke(name: str) -> Stroke:
    """The look of a policy on its own. Its settings do not change that."""
    family = name.partition(":")[0]
    if family in _POLICIES:
        return _POLICIES[family]
    return Stroke(_EXTRA_COLORS[zlib.crc32(family.encode()) % len(_EXTRA_COLORS)], "dashed")


def policy_strokes(names: Iterable[str]) -> dict[str, Stroke]:
    """The looks of policies that share a plot.

    Each keeps its own, unless an earlier one has that colour. It then takes a spare colour.
    """
    names = list(dict.fromkeys(names))
    taken = {SKY} if "optimal" in names else set()  # it would not show on the optimal band
    strokes: dict[str, Stroke] = {}
    for name in names:
        own = policy_stroke(name)
        if own.color not in taken:
            taken.add(own.color)
            strokes[name] = own
    for name in names:
        if name not in strokes:
            strokes[name] = _spare_stroke(policy_stroke(name), list(strokes.values()))
    return {name: strokes[name] for name in names}


def policy_title(name: str, caveat: object = "") -> str:
    """What to call a policy. With a `caveat`, the optimal one is only near the optimum."""
    if caveat and name == "optimal":
        return "Near-optimal"
    try:
        return policies.find(name).title
    except ValueError:  # a user's own function goes by its name
        return name


def caveat_of(problem: Problem) -> str:
    """Why the optimal policy is only near the optimum here, if it is."""
    return OPTIMAL.caveat(Bandit.of(problem)) if problem.on_chance else ""


def arm_color(arm: int) -> str:
    return _ARMS[arm % len(_ARMS)]


def arm_name(arm: int, names: Sequence[str] = ()) -> str:
    """The engine counts arms from 0, people from 1."""
    return names[arm] if names else f"Arm {arm + 1}"


def printable(text: str) -> str:
    """The text with a space for each control character, which an SVG file may not hold."""
    return _UNPRINTABLE.sub(" ", text)


def shortened(text: str, letters: int) -> str:
    return text if len(text) <= letters else f"{text[: letters - 1].rstrip()}…"


def short_names(names: Sequence[str], letters: int) -> list[str]:
    """The names within so many letters. Those that would look alike lose their common start."""
    plain = [shortened(name, letters) for name in names]
    short = []
    for name, cut in zip(names, plain, strict=True):
        alike = {other for other, its_cut in zip(names, plain, strict=True) if its_cut == cut}
        if len(alike) == 1:
            short.append(cut)
            continue
        common = len(commonprefix(sorted(alike)))  # noqa: RUF071  (these are no paths)
        word = name.rfind(" ", 0, common) + 1  # in which they begin to differ
        start = max(word, common - letters // 3)
        short.append(shortened(f"…{name[start:]}", letters))
    return short


def _spare_stroke(own: Stroke, in_use: Sequence[Stroke]) -> Stroke:
    """An unused colour or, when none is left, an unused pair of a colour and a dash."""
    colors = {stroke.color for stroke in in_use}
    for color in _SPARE_COLORS:
        if color not in colors:
            return replace(own, color=color)
    for dash in _DASHES:
        for color in _SPARE_COLORS:
            if Stroke(color, dash) not in in_use:
                return Stroke(color, dash)
    return own
