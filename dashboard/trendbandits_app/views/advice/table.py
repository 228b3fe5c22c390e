"""The advice in words, and the table of arms."""

from collections.abc import Sequence
from pathlib import Path

from trendbandits.advice import Advice
from trendbandits.policies import POLICIES
from trendbandits.words import counted
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.advice import entry, split

WARNINGS_STYLE = Path(__file__).with_name("warnings.css").read_text("utf-8")
_HEAD = {
    "Arm": "Arms take their names, trends and priors from the designer.",
    "Successes": "Count a success even where the trend paid nothing for it.",
    "Failures": "Pulls that did not succeed.",
    "Likely mean": "The posterior mean of the arm's chance of success, before any trend.",
    "Chance of the best mean": "The chance that this arm's mean is highest, whatever its trend.",
    "Cost of pulling it now": (
        "The expected reward lost over all the remaining rounds by pulling this arm once now and "
        "following the advice afterwards. It is rough where the advice is not exact."
    ),
}
_HEAD_IN_BATCHES = {
    **{title: _HEAD[title] for title in ("Arm", "Successes", "Failures")},
    "Pending": "Pulls that are made, but whose outcomes have not come yet.",
    **{title: _HEAD[title] for title in ("Likely mean", "Chance of the best mean")},
    "Next batch": "The pulls to give this arm now.",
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
    elif found.method in POLICIES:
        how = (
            f"Not exact: solving {rounds} is out of reach, so {POLICIES[found.method].title} chose."
        )
    else:
        how = f"Near-optimal over the {rounds} still to play."
    means = [alpha / (alpha + beta) for alpha, beta in found.posteriors]
    if len(best) == 1 and means[found.arm] < max(means):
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
    in_batches = store.scenario.problem.in_batches
    titles = _HEAD_IN_BATCHES if in_batches else _HEAD
    head = [ui.text(title, title, style="muted", help=about) for title, about in titles.items()]
    make_row = _row_in_batches if in_batches else _row
    rows = [make_row(store, arm, name, found) for arm, name in enumerate(names)]
    style = "arms batched" if in_batches else "arms"
    return ui.row("arms", [ui.row("head", head, style="line head"), *rows], style=style)


def _row_in_batches(store: Store, arm: int, name: str, found: Advice | None) -> ui.FormItem:
    mean = chance = pulls = ""
    share = 0.0
    if found:
        alpha, beta = found.posteriors[arm]
        mean = f"{alpha / (alpha + beta):#.3g}"
        chance = _percent(found.chance_best[arm], len(found.split))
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
        alpha, beta = found.posteriors[arm]
        share = found.chance_best[arm]
        mean = f"{alpha / (alpha + beta):#.3g}"
        chance = _percent(share, len(found.cost))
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


def _percent(chance: float, arms: int) -> str:
    """Never 0% or 100% by rounding."""
    if arms > 1 and not 0.001 <= chance <= 0.999:
        return "< 0.1%" if chance < 0.5 else "> 99.9%"
    return f"{chance:.1%}"
