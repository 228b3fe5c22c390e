"""The advice in words, and the table of arms."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from trendbandits.advice import Advice
from trendbandits.advice.past import NO_STATES
from trendbandits.model.problem import outcome_of
from trendbandits.policies import POLICIES
from trendbandits.words import chance_among, counted
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.advice import entry, split

WARNINGS_STYLE = Path(__file__).with_name("warnings.css").read_text("utf-8")
_HELP = {
    "Arm": "Arms take their names, trends and priors from the designer.",
    "Successes": "Count a success even where the trend paid nothing for it.",
    "Failures": "Pulls that did not succeed.",
    "Pending": "Pulls that are made, but whose outcomes have not come yet.",
    "Likely mean": "The posterior mean of the arm's chance of success, before any trend.",
    "Chance of the best mean": "The chance that this arm's mean is highest, whatever its trend.",
    "Cost of pulling it now": (
        "The expected reward lost over all the remaining rounds by pulling this arm once now and "
        "following the advice afterwards. It is rough where the advice is not exact."
    ),
    "Next batch": "The pulls to give this arm now.",
}
_HELP_OF_AMOUNTS = _HELP | {
    "Arm": "Arms take their names, trends, noise and priors from the designer.",
    "Pulls": "The pulls whose rewards you have seen.",
    "Mean reward": "The plain average of those rewards.",
    "New reward": "Type one and press Enter. It uses up one of the rounds still to play.",
    "Likely mean": "The posterior mean of the arm's mean reward, before any trend.",
}


class _Columns(NamedTuple):
    typed: tuple[str, ...]  # the titles of those that the visitor fills in
    help: Mapping[str, str]  # by title
    style: str


_SINGLY = {
    "successes": _Columns(("Successes", "Failures"), _HELP, "arms"),
    "amounts": _Columns(("Pulls", "Mean reward", "New reward"), _HELP_OF_AMOUNTS, "arms amounts"),
}
_IN_BATCHES = {
    "successes": _Columns(("Successes", "Failures", "Pending"), _HELP, "arms batched"),
    "amounts": _Columns(("Pulls", "Mean reward", "Pending"), _HELP_OF_AMOUNTS, "arms batched"),
}


def no_verdict(lead: str, words: str = "\N{NO-BREAK SPACE}") -> ui.FormItem:
    return ui.text("verdict", words, lead=lead, style="verdict muted", role="status")


def verdict(names: Sequence[str], found: Advice) -> ui.FormItem:
    if len(names) == 1:
        return no_verdict(
            "There is only one arm", "Upload another arm's log, or add an arm in the designer."
        )
    if found.split:
        return split.verdict(names, found)
    best = [names[arm] for arm in found.best_arms]
    lead = f"Pull {' or '.join(f'arm {name}' if name.isdigit() else name for name in best)} next"
    if len(best) > 2:
        lead = f"Pull any {'' if len(best) == len(names) else 'marked '}arm next"
    rounds = counted(found.remaining, "round")
    if found.method == "exact":
        how = f"Exact: no other pull earns more on average over the {rounds} still to play."
    elif found.reason == NO_STATES:
        how = f"The planner's choice, with {rounds} still to play."
    elif found.method in POLICIES:
        how = (
            f"Not exact: solving {rounds} is out of reach, so {POLICIES[found.method].title} chose."
        )
    else:
        how = f"Near-optimal over the {rounds} still to play."
    if len(best) == 1 and found.means[found.arm] < max(found.means):
        how += " Its mean looks lower; its trend or what it could teach makes up for that."
    color = theme.arm_color(found.arm) if len(best) == 1 else theme.GREY
    return ui.text(
        "verdict", how, lead=lead, role="status", style="verdict", color=color, help=found.reason
    )


def warnings(said: Sequence[str]) -> ui.FormItem | None:
    """What advice or a fit rests on that may not hold."""
    lines = [ui.text(words, words) for words in dict.fromkeys(said)]
    return ui.row("warnings", lines, style="warnings") if lines else None


def arms(store: Store, names: Sequence[str], found: Advice | None) -> ui.FormItem:
    problem = store.scenario.problem
    gives = outcome_of(problem).terms.gives
    if problem.in_batches:
        columns, last, make_row = _IN_BATCHES[gives], "Next batch", _row_in_batches
    else:
        columns, last, make_row = _SINGLY[gives], "Cost of pulling it now", _row
    titles = ["Arm", *columns.typed, "Likely mean", "Chance of the best mean", last]
    head = [ui.text(title, title, style="muted", help=columns.help[title]) for title in titles]
    rows = [make_row(store, arm, name, found) for arm, name in enumerate(names)]
    return ui.row("arms", [ui.row("head", head, style="line head"), *rows], style=columns.style)


def _row_in_batches(store: Store, arm: int, name: str, found: Advice | None) -> ui.FormItem:
    mean = chance = pulls = ""
    share = 0.0
    if found:
        mean = _mean(found, arm)
        chance = chance_among(found.chance_best[arm], len(found.split))
        pulls = f"{found.split[arm]:,}"
        share = found.split[arm] / sum(found.split)
    cells = [
        ui.text(f"name {arm}", name, style="name"),
        *entry.counts_in_batches(store, arm, name),
        ui.text(f"mean {arm}", mean, style="mean"),
        ui.text(f"chance {arm}", chance, style="chance"),
        ui.FormItem("progress", "Share", {"value": round(share, 3), "key": f"bar {arm}"}),
        ui.text(f"pulls {arm}", pulls, style="pulls"),
    ]
    for cell in cells:
        cell.props["color"] = theme.arm_color(arm)
    return ui.row(f"arm {arm}", cells, style="line")


def _row(store: Store, arm: int, name: str, found: Advice | None) -> ui.FormItem:
    mean = chance = cost = ""
    share = 0.0
    best = found is not None and arm in found.best_arms
    if found:
        share = found.chance_best[arm]
        mean = _mean(found, arm)
        chance = chance_among(share, len(found.cost))
        rough = "" if found.method == "exact" else "≈ "
        cost = "0" if best else rough + f"{found.cost[arm]:#.3g}".rstrip(".")
    cells = [
        ui.text(f"name {arm}", name, style="name"),
        *entry.counts(store, arm, name),
        ui.text(f"mean {arm}", mean, style="mean"),
        ui.FormItem("progress", "Chance", {"value": round(share, 3), "key": f"bar {arm}"}),
        ui.text(f"chance {arm}", chance, style="chance"),
        ui.text(f"cost {arm}", cost, style="cost"),
    ]
    for cell in cells:
        cell.props["color"] = theme.arm_color(arm)
    return ui.row(f"arm {arm}", cells, style="line best" if best else "line")


def _mean(found: Advice, arm: int) -> str:
    """To three digits, and to more where the arms' means are large and close."""
    mean = found.means[arm]
    spread = max(found.means) - min(found.means)
    if abs(mean) < 100 and (not spread or abs(mean) < max(1, 50 * spread)):
        return f"{mean:z#.3g}"
    places = 1 - math.floor(math.log10(spread)) if spread else 0
    return f"{mean:,.{min(max(places, 0), 3)}f}"
