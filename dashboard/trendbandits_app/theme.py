"""Colours and type. Every colour here reads on the light page and on the dark one."""

from typing import Any

from trendbandits.policies import POLICIES

# Okabe and Ito's colour-blind-safe set, with violet and olive for its black and yellow.
BLUE, VERMILION, GREEN, PINK = "#1479BE", "#D55E00", "#009E73", "#CC79A7"
SKY, ORANGE, VIOLET, OLIVE = "#56B4E9", "#E69F00", "#8460D6", "#8F8F2E"
GREY = "#8A9099"
PALETTE = (BLUE, VERMILION, GREEN, PINK, SKY, ORANGE, VIOLET, OLIVE)
_DASHES = ("solid", "dashed", "dotdash")
_ARM_COLORS = (VIOLET, ORANGE, SKY, PINK, OLIVE, GREEN, VERMILION, BLUE)

# Type large enough for a projector. The Material page colours the plots.
PLOT_CSS = """
:host {
  font-size: 15px;
  --bk-major-label-text-font-size: 14px;
  --bk-axis-label-text-font-size: 14.5px;
  --bk-label-text-font-size: 14.5px;
  --bk-title-text-font-size: 14px;
}
.bk-Canvas { --outline-width: 0 }
"""

LEGEND_STYLE = {
    "background": "color-mix(in srgb, var(--mui-palette-background-paper) 80%, transparent)",
    "gap": "2px 14px",
}
TITLE_STYLE = {"--bk-text-font-size": "15px", "--bk-text-font-style": "bold"}

MATERIAL: dict[str, Any] = {
    mode: {
        "palette": {"primary": {"main": primary}},
        "typography": {"button": {"textTransform": "none"}},
        "shape": {"borderRadius": 6},
    }
    for mode, primary in (("light", "#1565A8"), ("dark", "#6DB6F2"))
}


def policy_color(name: str) -> str:
    """Later rounds of the palette are shifted, so that Greedy differs from the optimal policy."""
    number = list(POLICIES).index(name)
    return PALETTE[(number + number // len(PALETTE)) % len(PALETTE)]


def policy_dash(name: str) -> str:
    """Policies that share a colour differ in this."""
    return _DASHES[list(POLICIES).index(name) // len(PALETTE) % len(_DASHES)]


def policy_stroke(name: str) -> dict[str, Any]:
    """A `Line`'s look. The optimal policy is a pale band, on which those that match it show."""
    width, alpha = (9, 0.5) if name == "optimal" else (2.5, 1.0)
    return {"color": policy_color(name), "dash": policy_dash(name), "width": width, "alpha": alpha}


def arm_color(arm: int) -> str:
    return _ARM_COLORS[arm % len(_ARM_COLORS)]


def arm_name(arm: int) -> str:
    """The engine counts arms from 0, people from 1."""
    return f"Arm {arm + 1}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{max(seconds * 1000, 1):.0f} ms"
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
