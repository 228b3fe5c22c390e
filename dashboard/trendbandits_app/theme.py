"""Colours and names as the plots have them, and durations in words."""

from trendbandits.plots.looks import GREY, arm_color, arm_name, policy_color, policy_dash

__all__ = ["GREY", "arm_color", "arm_name", "duration", "policy_color", "policy_dash"]


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{max(seconds * 1000, 1):.0f} ms"
    if seconds < 90:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
