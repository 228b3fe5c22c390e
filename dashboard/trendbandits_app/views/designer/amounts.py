"""The choice of outcome, and the controls that only Gaussian arms have."""

import math
from collections.abc import Callable, Sequence
from functools import partial

from trendbandits.model.problem import law_of
from trendbandits.scenario.outcome import with_outcome
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.designer import edits

MEAN_HELP = "This arm's true mean reward at f = 1, which the policies have to learn."
_OUTCOMES = {False: "Success", True: "Amount"}
_HELP = {
    "Outcome": (
        "Success: a pull succeeds or fails, as a click does. Amount: it gives mean × f(n) plus "
        "normal noise, as revenue or a score does."
    ),
    "Noise": "The standard deviation of one reward around mean × f(n). The policies know it.",
    "Prior": (
        "What the Bayesian policies believe at the start: that an arm's mean is normal around the "
        "first number, with the second as its standard deviation."
    ),
}


def set_outcome(store: Store, gaussian: bool) -> None:
    changed = with_outcome(store.scenario, gaussian=gaussian, past=store.past())
    store.update(**dict(changed))


def outcome_switch(store: Store) -> ui.FormItem:
    gaussian = store.scenario.problem.is_gaussian
    choose = partial(set_outcome, store)
    return ui.select(
        "Outcome", gaussian, choose, _OUTCOMES, style="segments", help=_HELP["Outcome"]
    )


def prior_controls(store: Store, shared: bool, share: Callable[[bool], None]) -> ui.FormItem:
    problem = store.scenario.problem
    controls = [ui.switch("The same for every arm", shared, share)]
    if shared:
        mean, deviation, _ = law_of(problem.arms[0])
        low, high = (f"{mean + side * 1.96 * deviation:z.3g}" for side in (-1, 1))
        words = f"19 times in 20, a mean is expected to lie between {low} and {high}."
        controls += [*_boxes(store, arm=None), ui.text("belief", words, style="muted")]
    else:
        for arm, name in enumerate(problem.names):
            controls += [ui.text(f"whose {arm}", name, style="title"), *_boxes(store, arm)]
    return ui.section("Noise and priors", controls)


def _boxes(store: Store, arm: int | None) -> list[ui.FormItem]:
    """For one arm or, with None, for all."""
    whose = "every arm" if arm is None else f"arm {arm + 1}"
    mean, deviation, noise = law_of(store.scenario.problem.arms[arm or 0])

    def set_prior(side: int, value: float) -> None:
        store.update(**edits.set_prior(store.scenario, side, value, arm))

    def set_noise(value: float) -> None:
        store.update(**edits.set_noise(store.scenario, value, arm))

    def box(label: str, called: str, value: float, on: ui.Handler, about: str) -> ui.FormItem:
        spoken = f"{called} of {whose}"
        return ui.number(label, value, on, key=spoken, spoken=spoken, help=_HELP[about])

    prior = [
        box("Prior", "Prior mean", mean, partial(set_prior, 0), "Prior"),
        box("±", "Prior deviation", deviation, partial(set_prior, 1), "Prior"),
    ]
    return [
        box("Noise", "Noise", noise, set_noise, "Noise"),
        ui.row(f"prior of {whose}", prior, style="even"),
    ]


def slider_ends(store: Store, means: Sequence[float]) -> tuple[float, float, float]:
    """The ends and the step of the means' sliders, which reach well into the priors' tails."""
    priors = [arm.prior for arm in store.scenario.problem.arms]
    reach = [mean + side * 3 * deviation for mean, deviation in priors for side in (-1, 1)]
    low = min(*reach, *means)
    high = max(*reach, *means)
    places = -math.floor(math.log10(max(high - low, 1e-9) / 50))
    step = 10.0**-places
    return round(low, places - 1), round(high, places - 1), step
