"""The advice in batches: the split, what it gains, and what stopping would lose."""

from collections.abc import Sequence

from trendbandits.advice import Advice
from trendbandits.advice.prospects import Estimated, Prospects
from trendbandits.words import counted, listing
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui

_MOST_NAMED = 3  # arms in the verdict
_OVER_EVEN = "Gain over an even split"
_OVER_THOMPSON = "Gain over Thompson sampling"
_STOPPING = "Loss from stopping now"
_GAIN_HELP = (
    "The reward that following this advice to the end is expected to add, with its standard "
    "error. It is simulated, with means drawn from what the outcomes say."
)
_HELP = {
    _OVER_EVEN: _GAIN_HELP,
    _OVER_THOMPSON: f"{_GAIN_HELP} Plain Thompson sampling ignores the trend.",
    _STOPPING: (
        "The reward expected to be lost, against knowing the true means, by keeping to the plan "
        "that looks best now. No further testing can win back more than this."
    ),
}


def verdict(names: Sequence[str], found: Advice) -> ui.FormItem:
    size = sum(found.split)
    given = [(pulls, name) for pulls, name in zip(found.split, names, strict=True) if pulls]
    given.sort(key=lambda each: -each[0])
    parts = [f"{pulls:,} to {f'arm {name}' if name.isdigit() else name}" for pulls, name in given]
    if len(given) == len(names) > 1 and given[0][0] - given[-1][0] <= 1:
        lead = "Split the next batch evenly"
    elif len(given) == len(names) > 2 and given[1][0] == given[-1][0]:
        lead = f"Give {parts[0]}, and {given[1][0]:,} to each other arm"
    elif len(parts) > _MOST_NAMED:
        lead = f"Give {parts[0]}, and the rest as below"
    else:
        lead = f"Give {listing(parts)}"
    which = f"the next {size:,} of the {counted(found.remaining, 'pull')} still to make"
    if found.method == "exact":
        how = f"Exact: no other split of {which} earns more on average."
    elif found.method == "near-optimal":
        how = f"A near-optimal split of {which}."
    else:
        how = f"The planner's split of {which}."
    color = theme.arm_color(found.arm) if len(found.best_arms) == 1 else theme.GREY
    about = f"Not exact: {found.reason}." if found.reason else ""
    return ui.text(
        "verdict", how, lead=lead, role="status", style="verdict", color=color, help=about
    )


def amounts(found: Prospects) -> dict[str, Estimated]:
    return {
        _OVER_EVEN: found.gain_over_even,
        _OVER_THOMPSON: found.gain_over_thompson,
        _STOPPING: found.stopping_loss,
    }


def remarks(names: Sequence[str], found: Prospects) -> list[str]:
    return [*found.findings(), f"The plan that looks best now: {found.plan_in_words(names)}."]


def prospects(names: Sequence[str], found: Prospects | None) -> list[ui.FormItem]:
    """The cards keep their places while the figures are on their way."""
    figures = dict.fromkeys(_HELP, "…")
    if found:
        figures = {
            title: found.in_figures(amount, places=1) for title, amount in amounts(found).items()
        }
    cards = [
        ui.text(title, title, lead=figure, style="card", help=_HELP[title])
        for title, figure in figures.items()
    ]
    said = " ".join(remarks(names, found)) if found else "\N{NO-BREAK SPACE}"
    return [ui.row("prospects", cards, style="cards"), ui.text("findings", said, style="muted")]
