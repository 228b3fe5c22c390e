"""The controls above the game."""

from functools import partial

from trendbandits.data.log import Log
from trendbandits.policies import POLICIES, find
from trendbandits.scenario.advice import AdviceView
from trendbandits.scenario.logs import Logged
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.state import Store
from trendbandits_app.views.designer import edits
from trendbandits_app.views.play.moves import Moves

_HELP = {
    "Take back": "Take the last pull back. Making it again gives the same outcome.",
    "Hint": "What each chosen policy would pull now, and the numbers that it compares.",
    "Autoplay": "Let a policy play on from here. Its pulls count as yours.",
    "Game": (
        "The seed of the hidden means and of every outcome. It is in the page's address, so "
        "that link gives everybody the same game."
    ),
    "Means": (
        "Play on the designer's fixed means, shuffled among arms with the same trend and prior, "
        "instead of means drawn from the priors. This starts the game again."
    ),
}


def toolbar(store: Store, moves: Moves, form: Form) -> list[ui.FormItem | None]:
    scenario = store.scenario
    play = scenario.play
    game = moves.game
    running = moves.taken_over is not None
    over = game.remaining == 0

    def choose_policy(name: str) -> None:
        moves.stop()
        moves.set(autoplay=name)

    def shuffle(wanted: bool) -> None:
        if wanted:
            means = edits.last_means(game.assumed.arms, store.past())
            store.update(means=means, play=play.replace(means="shuffled", moves=()))
        else:
            store.update(play=play.replace(means="drawn", moves=()))

    def export() -> None:
        form.download(f"game-{game.seed}.csv", game.log())

    def advise() -> None:
        log = Log.of(zip(game.moves, game.outcomes, strict=True), game.assumed.arms)
        store.update(tab="advice", advice=AdviceView(arms=tuple(Logged.of(log).histories.values())))

    offered = (*POLICIES, *scenario.policies, play.autoplay)
    titles = {name: find(name, scenario.problem).title for name in offered}
    more = [
        ui.button("Start this game again", partial(moves.set, moves=()), disabled=not game.moves),
        ui.button("Export the log", export, disabled=not game.moves),
        ui.button("Open the log in Advice", advise, disabled=not game.moves),
        ui.switch(
            "Use the designed means",
            play.means == "shuffled" and scenario.means is not None,
            shuffle,
            help=_HELP["Means"],
            style="text",
        ),
    ]
    policy = ui.select(
        "Policy to autoplay", play.autoplay, choose_policy, titles, disabled=over, style="bare"
    )
    skip = ui.button("Skip to the end", moves.skip, style="skip")
    playing = [
        ui.button("Take back", moves.take_back, disabled=not game.moves, help=_HELP["Take back"]),
        ui.button(
            "Hide hint" if play.hint else "Hint",
            partial(moves.set, hint=not play.hint),
            key="hint",
            disabled=over,
            help=_HELP["Hint"],
        ),
        ui.button(
            "Stop" if running else "Autoplay",
            partial(moves.autoplay, not running),
            key="autoplay",
            disabled=over,
            style="starts primary" if running else "starts",
            help=_HELP["Autoplay"],
        ),
        ui.row("autoplay policy", [policy, skip if moves.scripted else None], style="autoplay"),
    ]
    return [
        *playing,
        ui.text("gap", "", style="grow gap"),
        ui.number(
            "Game",
            play.seed,
            lambda seed: moves.set(seed=seed, moves=()),
            help=_HELP["Game"],
            style="once",
        ),
        ui.button("New game", moves.new_game, style="primary" if over else ""),
        ui.menu("More", more),
    ]
