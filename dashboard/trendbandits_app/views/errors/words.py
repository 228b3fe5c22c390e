"""The errors in words: the headline, and the explanation of one state."""

import math
from typing import Any

import numpy as np

from trendbandits.kernels import posteriors
from trendbandits.mistakes.survey import Survey
from trendbandits.model.bandit import Bandit
from trendbandits.plots import looks
from trendbandits.plots.mistakes import favoured
from trendbandits.policies import find
from trendbandits.policies.base import Position
from trendbandits.policies.bayesian import NEAR_OPTIMAL
from trendbandits.runtime.control import Control
from trendbandits.words import arm_called, listing
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.errors.focus import Focus

_HEAD = {
    "Won": "Successes out of pulls so far.",
    "Posterior": "The belief about the arm's mean.",
    "Mean": "The posterior mean, given these counts.",
    "Pays": "What a success pays on the arm's next pull.",
    "Trend": "The share of its mean that is the arm's chance on its next pull.",
    "Chance": "The mean times the trend: the chance that the next pull succeeds.",
    "Index": "The FH-Gittins index: the best reward per pull that this arm alone can promise.",
    "Score": "The policy's own score. It favours the highest.",
    "Q": "The expected reward from now to the end, after pulling this arm and following the plan.",
}


def averaged(survey: Survey) -> str:
    value = "The Bayes value is the optimal policy's expected reward."
    return (
        f"{value if survey.bandit.counts_suffice else NEAR_OPTIMAL} All is averaged over the "
        "priors on the trends that the policies assume, so fixed means play no part in this tab."
    )


def _arms(focus: Focus, chosen: np.ndarray) -> str:
    called = [arm_called(focus.problem.names, arm) for arm in np.flatnonzero(chosen).tolist()]
    if all(name.startswith("arm ") for name in called):
        return f"arm {listing([name.removeprefix('arm ') for name in called], 'or')}"
    return listing(called, "or")


def headline(survey: Survey, policy: str) -> ui.Item:
    near, value = not survey.bandit.counts_suffice, survey.value
    title = looks.policy_title(policy, near)
    whole = f"""{"plan's own estimate" if near else "Bayes value"} of {value:,.4g}"""
    lost = survey.by_round("value_lost").sum()
    if lost:
        lead = f"{title} loses {_short(lost)},"
        rest = f"which is {_percent(lost / value)} of the {whole}."
    elif survey.costliest:
        lead, rest = f"{title} loses nothing:", "it errs only in states that it never reaches."
    else:
        lead, rest = f"{title} makes no errors.", f"It earns the full {whole}."
    return ui.text("headline", rest, lead=lead, style="title grow", help=averaged(survey))


def faultless(survey: Survey, policy: str) -> str:
    states = survey.by_round("states").sum()
    where = f"every one of the {states:,.0f} states that have a round left"
    near = not survey.bandit.counts_suffice
    best = "the plan's choice" if near else "optimal"
    return (
        f"In {where if states > 1 else 'the only round'}, "
        f"{looks.policy_title(policy, near)} pulls an arm that is {best} or tied for it. To see "
        "errors, examine another policy, or give the arms a gear or unlike trends."
    )


def _verdict(focus: Focus) -> tuple[str, str]:
    """What both policies do in the state, and what comes of it."""
    block, at = focus.block, focus.successes
    shortfall, visits = block.shortfall[at], block.visits[at]
    choices = (
        f"{find('optimal', focus.problem).title} pulls {_arms(focus, block.optimal[at] > 0)}. "
        f"{find(focus.view.policy, focus.problem).title} pulls {_picks(focus, block.policy[at])}."
    )
    reach = f"It gets here in {_percent(visits)} of games" if visits else "It never gets here"
    if not block.wrong[at]:
        return choices, f"{reach}."
    cost = f"which costs {_short(visits * shortfall)} in all" if visits else "so nothing is lost"
    return choices, f"That gives up {_short(shortfall)} of expected reward. {reach}, {cost}."


def explanation(focus: Focus, survey: Survey, step: str = "3. ") -> list[ui.Item]:
    block, at, policy = focus.block, focus.successes, focus.view.policy
    left, mistake = focus.problem.horizon - focus.round + 1, survey.costliest
    wrong, (choices, verdict) = block.wrong[at], _verdict(focus)
    lead = "An error" if wrong else "No error"
    if mistake and (mistake.pulls, mistake.successes) == (focus.pulls, at):
        lead = "The costliest error"
    when = f"in round {focus.round}, with {left} left." if left > 1 else "in the last round."
    sides = (("optimal", block.optimal, "solid"), (policy, block.policy, "dashed"))
    return [
        ui.table("Boundaries", [], [_sides(focus, *each) for each in sides], style="legend"),
        ui.text("state", when, lead=step + lead, style="step"),
        _table(focus),
        ui.text("verdict", verdict, lead=choices, style="warning" if wrong else "fine"),
    ]


def _sides(focus: Focus, policy: str, chances: np.ndarray, dash: str) -> list[Any]:
    """The key to one boundary of the block's map."""
    plane = favoured(focus.plane(chances))
    first, last = "top left", "bottom right"
    if 1 in plane.shape[:2]:
        first, last = ("left", "right") if len(plane) == 1 else ("top", "bottom")
    sides = f"pulls {_arms(focus, plane[-1, 0])} at {first}, {_arms(focus, plane[0, -1])} at {last}"
    if (plane == plane[0, 0]).all():
        sides = f"pulls {_arms(focus, plane[0, 0])} in all these states"
    return [
        {
            "text": find(policy, focus.problem).title,
            "color": looks.policy_color(policy),
            "dash": dash,
        },
        sides,
    ]


def _picks(focus: Focus, chances: np.ndarray) -> str:
    if (favoured(chances) == (chances > 0)).all():
        return _arms(focus, chances > 0)
    return " or ".join(
        f"{arm_called(focus.problem.names, k)} ({_percent(p)})" for k, p in enumerate(chances) if p
    )


def _table(focus: Focus) -> ui.Item:
    counts, (scored, scores) = zip(focus.successes, focus.pulls, strict=True), _scores(focus)
    columns = {
        "Won": [f"{won} of {n}" for won, n in counts],
        **_beliefs(focus),
        scored: _told_apart(scores),
        "Q": _told_apart(focus.block.q[focus.successes]),
    }
    head = ["Arm", *({"text": title, "help": _HEAD[title]} for title in columns)]
    names = [arm.name or str(k) for k, arm in enumerate(focus.problem.arms, 1)]
    rows = zip(names, *columns.values(), strict=True)
    return ui.table("State", head, rows)


def _beliefs(focus: Focus) -> dict[str, list[str]]:
    bandit, pulls, won = Bandit.of(focus.problem), np.array(focus.pulls), np.array(focus.successes)
    each = np.arange(bandit.arms)
    trend = bandit.payouts[each, pulls]
    if bandit.on_chance:  # the posterior is no Beta law
        means = posteriors.table(bandit)[each, pulls * (pulls + 1) // 2 + won]
        figures = {"Mean": means, "Trend": trend, "Chance": means * trend}
        return {title: [f"{x:.3g}" for x in values] for title, values in figures.items()}
    beliefs = bandit.beliefs(pulls, won)
    return {
        "Posterior": [f"Beta({alpha:.4g}, {beta:.4g})" for alpha, beta in beliefs],
        "Mean": [f"{alpha / (alpha + beta):#.2g}" for alpha, beta in beliefs],
        "Pays": [f"{payout:.3g}" for payout in trend],
    }


def _scores(focus: Focus) -> tuple[str, np.ndarray]:
    """The policy's own scores where it has others than Q, and otherwise the FH-Gittins indices."""
    given = Bandit.of(focus.problem), Position(np.array(focus.pulls), np.array(focus.successes))
    for name in dict.fromkeys([focus.view.policy, "fh-gittins"]):
        if (
            name != "optimal"
            and (scores := find(name).explain(*given, Control()).scores) is not None
        ):
            break
    return "Index" if name == "fh-gittins" else "Score", np.asarray(scores)


def _told_apart(values: np.ndarray) -> list[str]:
    """With enough digits to show which is the highest."""
    finite = values[np.isfinite(values)]
    top = np.abs(finite).max(initial=0)
    gaps = [gap for gap in finite.max(initial=0) - finite if gap > 1e-12 * top]
    digits = max(4, 2 + math.floor(math.log10(top / min(gaps)))) if gaps else 4
    return [f"{value:#.{digits}g}" if np.isfinite(value) else "untried" for value in values]


def _short(value: float) -> str:
    if 1e-4 <= value < 1e9:
        return np.format_float_positional(value, 3, fractional=False, trim="-")
    return f"{value:.3g}".replace("e-0", "e-")


def _percent(share: float) -> str:
    return f"{_short(100 * share)}%"
