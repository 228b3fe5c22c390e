"""What one link is worth: its design, its game's score and its policies' regrets."""

import dataclasses
import math
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from threading import TIMEOUT_MAX, Event, Timer
from typing import Any

import numpy as np

from trendbandits.game import costs
from trendbandits.game.game import Game
from trendbandits.model.cells import outline
from trendbandits.model.problem import Problem
from trendbandits.model.trend import Trend
from trendbandits.model.validation import describe
from trendbandits.rooms.homework import links
from trendbandits.rooms.room import game_of
from trendbandits.runtime.control import Cancelled, Control
from trendbandits.scenario.model import Scenario
from trendbandits.scenario.run import run

GAME_HEADINGS = ("seed", "game_means", "rounds", "score", "cost_as_known", "cost_in_hindsight")
_LONGEST_SETTINGS = 200  # characters of one trend's; a table of values may have far more


@dataclass
class Mark:
    """The results by heading, and why any are missing. It fills up while a link is graded."""

    results: dict[str, Any] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def grade(link: str, most_seconds: float = math.inf) -> Mark:
    """Grade a link. This raises nothing, so that one student's link cannot cost the others'."""
    mark = Mark()
    late = Event()
    timer = Timer(min(most_seconds, TIMEOUT_MAX), late.set)
    timer.start()
    try:
        _grade(link, mark, Control(cancel=late))
    except Cancelled:
        mark.faults.append(f"stopped after {most_seconds:g} s")
    except ValueError as error:
        mark.faults.append(describe(error))
    except Exception as error:
        mark.faults.append(f"could not be graded ({type(error).__name__}: {error})")
    finally:
        timer.cancel()
    return mark


def _grade(link: str, mark: Mark, control: Control) -> None:
    """The quick results come first, so that they are there if the time runs out."""
    if (count := len(links.tokens_in(link))) > 1:
        mark.faults.append(f"{count} links were handed in, and the last is graded")
    scenario = links.scenario_in(link)
    mark.results |= _design(scenario)
    game = None
    if scenario.tab == "play" or scenario.play.moves:  # every tab's link holds the game
        game = _score(scenario, mark)
    if scenario.tab != "play":
        _run_policies(scenario, mark, control)
    if game is not None and game.moves:
        mark.results["cost_in_hindsight"] = float(costs.in_hindsight(game, control).sum())
        mark.results["cost_as_known"] = float(costs.as_known(game, control).sum())


def _design(scenario: Scenario) -> dict[str, Any]:
    """All that a student could have changed to get other numbers."""
    problem = scenario.problem
    on_play = scenario.tab == "play"
    has_finished_game = len(scenario.play.moves) == problem.horizon
    means = None if on_play and scenario.play.means == "drawn" else scenario.means
    trends = [arm.trend for arm in problem.arms]
    priors = [arm.prior for arm in problem.arms]
    return {
        "kind": "game" if on_play or has_finished_game else "scenario",
        "scenario": scenario.name,
        "arms": len(problem.arms),
        "horizon": _horizon(problem),
        "trends": " / ".join(dict.fromkeys(trend.title for trend in trends)),
        "trend_settings": _by_arm(_settings(trend) for trend in trends),
        "true_trends": _wrong_trends(scenario),
        "trend_scales": problem.trend_scales,
        "priors": _by_arm(f"Beta({alpha:g}, {beta:g})" for alpha, beta in priors),
        "means": "drawn" if means is None else " / ".join(f"{mean:g}" for mean in means),
    }


def _horizon(problem: Problem) -> int | str:
    """Batches are part of the design, so a submission cannot have them unnoticed."""
    if not problem.in_batches:
        return problem.horizon
    schedule = f"batch {problem.batch}, delay {problem.delay}, floor {problem.floor:g}"
    return f"{problem.horizon} ({schedule})"


def _wrong_trends(scenario: Scenario) -> str:
    """What each arm really pays. It is empty if every arm pays what the policies assume."""
    if scenario.true_trends is None:
        return ""
    horizon = scenario.problem.horizon
    texts = []
    for arm, true in zip(scenario.problem.arms, scenario.true_trends, strict=True):
        if np.array_equal(outline(true, horizon), outline(arm.trend, horizon)):
            texts.append("as assumed")
        else:
            texts.append(f"{true.title} ({_settings(true)})")
    if set(texts) == {"as assumed"}:
        return ""
    return _by_arm(texts)


def _settings(trend: Trend) -> str:
    text = ", ".join(f"{name} {value}" for name, value in dataclasses.asdict(trend).items())
    return textwrap.shorten(text, _LONGEST_SETTINGS, placeholder=" …")


def _by_arm(texts: Iterable[str]) -> str:
    """One text for each arm, or one for all if they are the same."""
    listed = list(texts)
    return listed[0] if len(set(listed)) == 1 else " / ".join(listed)


def _score(scenario: Scenario, mark: Mark) -> Game | None:
    """Mark the link's game, and return it unless its pulls do not fit the design."""
    try:
        game = game_of(scenario, scenario.play.seed, scenario.play.moves)
    except ValueError as error:
        mark.faults.append(describe(error))
        return None
    mark.results["seed"] = game.seed
    mark.results["game_means"] = " / ".join(f"{mean:.4g}" for mean in game.means)
    mark.results["rounds"] = len(game.moves)
    mark.results["score"] = game.score
    if game.remaining:
        mark.faults.append(f"unfinished: {len(game.moves):,} of {game.assumed.horizon:,} rounds")
    return game


def _run_policies(scenario: Scenario, mark: Mark, control: Control) -> None:
    """Mark each policy's final regret. One that is out of reach is named, and the others run."""
    if not scenario.policies:
        mark.faults.append("policies: none is chosen")
    rounded_regrets = {}  # so that of two equal policies the first has the least
    for name in scenario.policies:
        try:
            last = run(scenario, [name], cancel=control.cancel).isel(policy=0, round=-1)
        except ValueError as error:
            mark.faults.append(f"{name}: {error}")
            continue
        regret = last["regret"].item()
        rounded_regrets[name] = float(f"{regret:.9g}")
        mark.results["least_regret"] = min(rounded_regrets, key=lambda each: rounded_regrets[each])
        mark.results[f"regret_{name}"] = regret
        if last["method"].item() != "exact":
            mark.results[f"regret_se_{name}"] = last["regret_se"].item()
