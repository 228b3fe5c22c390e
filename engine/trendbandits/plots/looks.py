"""Colours, dashes and names. Every colour reads on a light page and on a dark one."""

import colorsys
import zlib
from collections.abc import Sequence
from typing import Any

from bokeh import palettes

from trendbandits import policies
from trendbandits.model.bandit import Bandit
from trendbandits.model.problem import Problem
from trendbandits.policies.bayesian import OPTIMAL

# Policies have Okabe and Ito's colour-blind-safe set, with crimson and olive for black and yellow.
BLUE, VERMILION, GREEN, PINK = "#1479BE", "#D55E00", "#009E73", "#CC79A7"
SKY, ORANGE, CRIMSON, OLIVE = "#56B4E9", "#E69F00", "#D1304F", "#8F8F2E"
GREY, _BAND = "#8A9099", "#4AA3F0"
_ARMS = ("#8460D6", "#12A5B5", "#B07A4A", "#D63FB4", "#78B52A", "#6D87A8", "#F2806F", "#C4B000")
_POLICIES = {
    "optimal": (_BAND, "solid"),
    "fh-gittins": (VERMILION, "solid"),
    "planning-gittins": (GREEN, "solid"),
    "ucb1": (PINK, "solid"),
    "kl-ucb": (BLUE, "solid"),
    "a-ucb": (ORANGE, "solid"),
    "modified-ucb": (CRIMSON, "solid"),
    "modified-kl-ucb": (OLIVE, "solid"),
    "greedy": (VERMILION, "dashed"),
    "random": (GREEN, "dashed"),
    "epsilon-greedy": (PINK, "dashed"),
    "epsilon-decreasing": (SKY, "dashed"),
    "round-robin": (ORANGE, "dashed"),
    "explore-then-commit": (CRIMSON, "dashed"),
    "thompson": (OLIVE, "dashed"),
    "blind-gittins": (BLUE, "dashed"),
    "guarded-gittins": (CRIMSON, "dashdot"),
    "planning-thompson": (GREEN, "dashdot"),
    "sliding-window-ucb": (PINK, "dashdot"),
    "raw-ucb": (BLUE, "dashdot"),
    "r-ed-ucb": (ORANGE, "dashdot"),
}

VIRIDIS = palettes.Viridis256
HEAT = palettes.interp_palette(palettes.YlOrRd9[::-1], 256)
COST = palettes.interp_palette(("#F7C94847", "#F9A35CDD", "#E5598F", "#A11FB0"), 256)
DIVERGING = palettes.interp_palette(palettes.RdBu11, 256)


def policy_color(name: str) -> str:
    return _look(name)[0]


def policy_dash(name: str) -> str:
    return _look(name)[1]


def policy_stroke(name: str) -> dict[str, Any]:
    """A line's look. The optimal policy is a pale band, on which those that match it show."""
    width, alpha = (9, 0.7) if name == "optimal" else (2.5, 1.0)
    return {"color": policy_color(name), "dash": policy_dash(name), "width": width, "alpha": alpha}


def policy_title(name: str, caveat: object = "") -> str:
    """`caveat` is a result's, if the optimal policy is only near that. A function has its name."""
    if caveat and name == "optimal":
        return "Near-optimal"
    try:
        return policies.find(name).title
    except ValueError:
        return name


def caveat_of(problem: Problem) -> str:
    """Why the optimal policy is only near the optimum here, if it is."""
    return OPTIMAL.caveat(Bandit.of(problem)) if problem.on_chance else ""


def arm_color(arm: int) -> str:
    return _ARMS[arm % len(_ARMS)]


def arm_name(arm: int, names: Sequence[str] = ()) -> str:
    """The engine counts arms from 0, people from 1."""
    return names[arm] if names else f"Arm {arm + 1}"


def _look(name: str) -> tuple[str, str]:
    """Any other name, such as a policy with settings, draws its look from its own spelling."""
    if name in _POLICIES:
        return _POLICIES[name]
    rest, hue = divmod(zlib.crc32(name.encode()), 360)
    color = bytes(round(255 * part) for part in colorsys.hls_to_rgb(hue / 360, 0.5, 0.6))
    return f"#{color.hex()}", ("dashdot", "dashed")[rest % 2]
