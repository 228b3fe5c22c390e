"""The scoreboard and one card for each arm, drawn by the browser so that a pull feels instant."""

import json
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
import param
from scipy.special import betaincinv

from trendbandits.game.game import Game
from trendbandits.plots.beta import density
from trendbandits.plots.looks import short_names
from trendbandits_app import theme
from trendbandits_app.component import Component, scripts

_STRIP_ROUNDS = 100
_NEWS_LETTERS = 20  # of a name, so that the news keeps to one line on a phone
_CARD_LETTERS = 11  # of a name on a narrow card
_TREND_POINTS = 200
_LOWEST_CEILING = 3.0  # so that a flat prior stays low and a posterior is seen to grow


class Board(Component):
    state = param.String("null")  # JSON

    _esm = scripts("views/play/board.js")
    _stylesheets: ClassVar[list[Any]] = [scripts("views/play/board.css")]

    def __init__(self, on_pull: Callable[[int], None]) -> None:
        super().__init__()
        self._on_pull = on_pull

    def display(self, game: Game, names: Sequence[str], verdict: str) -> None:
        self.state = json.dumps(describe(game, names, verdict))

    def receive(self, message: Any) -> None:
        self._on_pull(int(message))


def amount(value: float) -> str:
    if value >= 1e7 or 0 < value < 0.01:
        return f"{value:.3g}"
    return f"{value:,.2f}".rstrip("0").rstrip(".")


def describe(game: Game, names: Sequence[str], verdict: str) -> dict[str, Any]:
    """All that the browser gets. The means and the true trends are in it only after the end."""
    played = len(game.moves)
    horizon = game.assumed.horizon
    first = max(0, min(played - _STRIP_ROUNDS + 10, horizon - _STRIP_ROUNDS))  # of the strip
    widest = _widest(game)
    news, tone = _news(game, names)
    cards = [
        {"name": names[arm], "short_name": short, **_card(game, arm, widest)}
        for arm, short in enumerate(short_names(names, _CARD_LETTERS))
    ]
    return {
        "round": f"{min(played + 1, horizon):,}",
        "horizon": f"of {horizon:,}",
        "over": not game.remaining,
        "score": amount(game.score),
        "news": verdict or news,
        "tone": "" if verdict else tone,
        "on_chance": game.assumed.on_chance,
        "widest": widest,
        "played": played,
        "last": game.moves[-1] if played and game.remaining else None,
        "slots": min(horizon, _STRIP_ROUNDS),
        "strip": list(zip(game.moves[first:], game.outcomes[first:].tolist(), strict=True)),
        "cards": cards,
    }


def _news(game: Game, names: Sequence[str]) -> tuple[str, str]:
    """What the last pull gave, and the style of those words."""
    if not game.moves:
        return "Choose an arm to pull.", "muted"
    name = short_names(names, _NEWS_LETTERS)[game.moves[-1]]
    if game.outcomes[-1]:
        return f"{name}: success, +{amount(game.paid[-1])}", "won"
    return f"{name}: failure", "lost"


def _widest(game: Game) -> float:
    """Where the axis of the means ends, so that rates near 2% fill it too."""
    alphas, betas = np.vstack([game.assumed.priors, game.ahead.priors]).T
    reach = betaincinv(alphas, betas, 0.995).max()
    if not game.remaining:  # the true means are on show
        reach = max(reach, game.means.max())
    return next((end for end in (0.002, 0.01, 0.05, 0.1, 0.2) if reach <= end), 1.0)


def _card(game: Game, arm: int, widest: float) -> dict[str, Any]:
    horizon = game.assumed.horizon
    pulls = int(game.pulls[-1, arm])
    won = int(game.successes[-1, arm])
    alpha, beta = game.ahead.priors[arm]
    means, densities = density(alpha, beta)
    on_the_axis = means <= widest
    x = means[on_the_axis] / widest
    y = densities[on_the_axis] * widest
    told = game.assumed.trends[arm]
    real = game.paying.trends[arm, : pulls if game.remaining else horizon]
    top = max(game.assumed.trends.max(), real.max(initial=0)) or 1.0
    card = {
        "color": theme.arm_color(arm),
        "won": won,
        "lost": pulls - won,
        "estimate": alpha / (alpha + beta),
        "belief": f"Beta({amount(alpha)}, {amount(beta)})",
        "posterior": _points(x, y / max(y.max(), _LOWEST_CEILING)),
        "trend": _steps(told / top, horizon),
        "real": "" if np.array_equal(real, told[: real.size]) else _steps(real / top, horizon),
        "used": pulls / horizon,
    }
    if game.remaining:
        place = [(pulls + 0.5) / horizon, told[pulls] / top]
        return {**card, "place": place, "pull": f"{pulls + 1:,}", "pays": amount(told[pulls])}
    return {**card, "mean": game.means[arm], "best": bool(game.means[arm] == game.means.max())}


def _steps(values: np.ndarray, horizon: int) -> str:
    """A trend as a staircase with a limited number of steps."""
    edges = np.unique(np.linspace(0, values.size, _TREND_POINTS).round().astype(int))
    return _points(edges.repeat(2)[1:-1] / horizon, values[edges[:-1]].repeat(2))


def _points(x: np.ndarray, y: np.ndarray) -> str:
    """The points of a line in an SVG of 1000 by 100, from shares of its width and height."""
    corners = zip((1000 * x).tolist(), (100 - 100 * y).tolist(), strict=True)
    return " ".join(f"{across:.1f},{down:.1f}" for across, down in corners)
