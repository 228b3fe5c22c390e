"""The arms' colours and names as the plots have them, and durations in words."""

from trendbandits.plots.looks import GREY, arm_color, arm_name

__all__ = ["GREY", "arm_color", "arm_name", "duration"]


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{max(seconds * 1000, 1):.0f} ms"
    if seconds < 10:
        return f"{seconds:.1f} s"
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"
