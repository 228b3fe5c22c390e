"""The errors in words: the headline, and the explanation of one state."""

import math
from typing import Any

import numpy as np

from trendbandits.kernels import posteriors
from trendbandits.mistakes.survey import Survey
from trendbandits.model.bandit import Bandit
from trendbandits.plots import looks
from trendbandits.plots.mistakes import boundary_strokes, favoured
from trendbandits.policies import find
from trendbandits.policies.base import Position
from trendbandits.policies.bayesian import NEAR_OPTIMAL
from trendbandits.runtime.control import Control
from trendbandits.words import arm_called, listing
from trendbandits_app.forms import controls as ui
from trendbandits_app.views.errors.focus import Focus
from trendbandits_app.views.play.board import amount

_NAME_LETTERS = 14  # in the table of a state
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
    if not survey.bandit.counts_suffice:
        value = NEAR_OPTIMAL
    return (
        f"{value} All is averaged over the priors on the trends that the policies assume, so fixed "
        "means play no part in this tab."
    )


def _arms(focus: Focus, chosen: np.ndarray) -> str:
    called = [arm_called(focus.problem.names, arm) for arm in np.flatnonzero(chosen).tolist()]
    if all(name.startswith("arm ") for name in called):
        return f"arm {listing([name.removeprefix('arm ') for name in called], 'or')}"
    return listing(called, "or")


def headline(survey: Survey, policy: str) -> ui.FormItem:
    near = not survey.bandit.counts_suffice
    title = looks.policy_title(policy, near)
    benchmark = "plan's own estimate" if near else "Bayes value"
    whole = f"{benchmark} of {survey.value:,.4g}"
    lost = survey.by_round("value_lost").sum()
    if lost:
        lead = f"{title} loses {_short(lost)},"
        rest = f"which is {_percent(lost / survey.value)} of the {whole}."
    elif survey.costliest:
        lead = f"{title} loses nothing:"
        rest = "it errs only in states that it never reaches."
    else:
        lead = f"{title} makes no errors."
        rest = f"It earns the full {whole}."
    return ui.text("headline", rest, lead=lead, style="title grow", help=averaged(survey))


def faultless(survey: Survey, policy: str) -> str:
    states = survey.by_round("states").sum()
    where = "the only round"
    if states > 1:
        where = f"every one of the {states:,.0f} states that have a round left"
    near = not survey.bandit.counts_suffice
    best = "the plan's choice" if near else "optimal"
    return (
        f"In {where}, {looks.policy_title(policy, near)} pulls an arm that is {best} or tied for "
        "it. To see errors, examine another policy, or give the arms a gear or unlike trends."
    )


def explanation(focus: Focus, survey: Survey, step: str = "3. ") -> list[ui.FormItem]:
    """The key to the block's boundaries, the state's numbers, and what both policies do in it."""
    block = focus.block
    wrong = block.wrong[focus.successes]
    mistake = survey.costliest
    lead = "An error" if wrong else "No error"
    if mistake and (mistake.pulls, mistake.successes) == (focus.pulls, focus.successes):
        lead = "The costliest error"
    left = focus.problem.horizon - focus.round + 1
    when = f"in round {focus.round}, with {left} left." if left > 1 else "in the last round."
    boundaries = [
        _sides(focus, "optimal", block.optimal),
        _sides(focus, focus.view.policy, block.policy),
    ]
    verdict_style = "warning" if wrong else "fine"
    return [
        ui.table("Boundaries", [], boundaries, style="legend"),
        ui.text("state", when, lead=step + lead, style="step"),
        _table(focus, focus.view.policy),
        ui.text("verdict", _consequence(focus), lead=_choices(focus), style=verdict_style),
    ]


def choice_headline(focus: Focus, pulled: int) -> ui.FormItem:
    """The price of one choice, which players made and no policy."""
    lost = focus.block.given_up(pulled)[focus.successes]
    lead = f"The class's choice gives up {amount(lost) if lost else 'nothing'}"
    return ui.text("headline", f"in round {focus.round}.", lead=lead, style="title grow")


def choice_explanation(focus: Focus, pulled: int) -> list[ui.FormItem]:
    """The key to the boundary, the state's numbers, and how they price the choice."""
    block = focus.block
    lost = block.given_up(pulled)[focus.successes]
    optimal = find("optimal", focus.problem).title
    best = _arms(focus, block.optimal[focus.successes] > 0)
    chosen = arm_called(focus.problem.names, pulled)
    choices = f"{optimal} pulls {best}. The class pulled {chosen}."
    price = f"That gives up {amount(lost)}: the best Q less this arm's." if lost else "No error."
    return [
        ui.table("Boundaries", [], [_sides(focus, "optimal", block.optimal)], style="legend"),
        _table(focus, "fh-gittins"),
        ui.text("verdict", price, lead=choices, style="warning" if lost else "fine"),
        ui.text("about", f"Q is {_HEAD['Q'][0].lower()}{_HEAD['Q'][1:]}", style="muted"),
    ]


def _choices(focus: Focus) -> str:
    best = _arms(focus, focus.block.optimal[focus.successes] > 0)
    picked = _picks(focus, focus.block.policy[focus.successes])
    optimal = find("optimal", focus.problem).title
    examined = find(focus.view.policy, focus.problem).title
    return f"{optimal} pulls {best}. {examined} pulls {picked}."


def _consequence(focus: Focus) -> str:
    shortfall = focus.block.shortfall[focus.successes]
    visits = focus.block.visits[focus.successes]
    reach = f"It gets here in {_percent(visits)} of games" if visits else "It never gets here"
    if not focus.block.wrong[focus.successes]:
        return f"{reach}."
    cost = f"which costs {_short(visits * shortfall)} in all" if visits else "so nothing is lost"
    return f"That gives up {_short(shortfall)} of expected reward. {reach}, {cost}."


def _sides(focus: Focus, policy: str, chances: np.ndarray) -> list[Any]:
    """The key to one boundary of the block's map."""
    plane = favoured(focus.plane(chances))
    rows, columns = plane.shape[:2]
    if rows == 1:
        corners = "left", "right"
    elif columns == 1:
        corners = "top", "bottom"
    else:
        corners = "top left", "bottom right"
    first = _arms(focus, plane[-1, 0])
    last = _arms(focus, plane[0, -1])
    if (plane == plane[0, 0]).all():
        sides = f"pulls {first} in all these states"
    else:
        sides = f"pulls {first} at {corners[0]}, {last} at {corners[1]}"
    stroke = boundary_strokes(focus.view.policy)[policy]
    title = find(policy, focus.problem).title
    return [{"text": title, "color": stroke.color, "dash": stroke.dash}, sides]


def _picks(focus: Focus, chances: np.ndarray) -> str:
    if (favoured(chances) == (chances > 0)).all():
        return _arms(focus, chances > 0)
    return " or ".join(
        f"{arm_called(focus.problem.names, arm)} ({_percent(chance)})"
        for arm, chance in enumerate(chances)
        if chance
    )


def _table(focus: Focus, policy: str) -> ui.FormItem:
    counts = zip(focus.successes, focus.pulls, strict=True)
    score_title, scores = _scores(focus, policy)
    columns = {
        "Won": [f"{won} of {pulled}" for won, pulled in counts],
        **_beliefs(focus),
        score_title: _told_apart(scores),
        "Q": _told_apart(focus.block.q[focus.successes]),
    }
    head = ["Arm", *({"text": title, "help": _HEAD[title]} for title in columns)]
    names = [arm.name or str(number) for number, arm in enumerate(focus.problem.arms, start=1)]
    rows = zip(looks.short_names(names, _NAME_LETTERS), *columns.values(), strict=True)
    return ui.table("State", head, rows)


def _beliefs(focus: Focus) -> dict[str, list[str]]:
    bandit = Bandit.of(focus.problem)
    arms = np.arange(bandit.arms)
    pulls = np.array(focus.pulls)
    won = np.array(focus.successes)
    trend = bandit.trends[arms, pulls]
    if bandit.on_chance:  # the posterior is no Beta law
        means = posteriors.table(bandit)[arms, pulls * (pulls + 1) // 2 + won]
        figures = {"Mean": means, "Trend": trend, "Chance": means * trend}
        return {title: [f"{value:.3g}" for value in values] for title, values in figures.items()}
    beliefs = bandit.beliefs(pulls, won)
    return {
        "Posterior": [f"Beta({alpha:.4g}, {beta:.4g})" for alpha, beta in beliefs],
        "Mean": [f"{alpha / (alpha + beta):#.2g}" for alpha, beta in beliefs],
        "Pays": [f"{payout:.3g}" for payout in trend],
    }


def _scores(focus: Focus, policy: str) -> tuple[str, np.ndarray]:
    """A column's title and values: the policy's own scores, or else the FH-Gittins indices."""
    bandit = Bandit.of(focus.problem)
    position = Position(np.array(focus.pulls), np.array(focus.successes))
    if policy not in ("optimal", "fh-gittins"):  # the optimal policy's scores are Q
        scores = find(policy).explain(bandit, position, Control()).scores
        if scores is not None:
            return "Score", np.asarray(scores)
    return "Index", np.asarray(find("fh-gittins").explain(bandit, position, Control()).scores)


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
