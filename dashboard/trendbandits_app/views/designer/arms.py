"""The controls for the arms, the horizon, the priors and the method."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from scipy.special import betaincinv

from trendbandits.model.problem import longest_horizon
from trendbandits.plots.looks import short_names
from trendbandits.runtime import limits
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.designer import amounts, edits, scaling

_NAME_LETTERS = 24  # in a label of two lines
_HORIZONS = 200, 2_000, 20_000, limits.MAX_HORIZON, 10**6, 10**7, 10**8  # where the slider can end
_MEANS = {True: "Fixed", False: "Drawn from the prior"}
_METHODS = {"auto": "Automatic", "exact": "Exact", "simulate": "Simulate"}
_BACKENDS = {"auto": "Automatic", "cpu": "CPU", "gpu": "GPU"}
_HELP = {
    "Arms": "How many arms compete. The optimal policy's cost grows very fast with this.",
    "Horizon": "How many pulls are made in all. Type up to 200,000, or more in batches.",
    "Means": (
        "An arm's mean is its chance of success or its mean amount, hidden from the policies. Fix "
        "the means, or average over means drawn from the priors."
    ),
    "Mean": (
        "This arm's true chance of success, which the policies have to learn. Where the trend "
        "scales the chance, it is the chance at f = 1."
    ),
    "Prior": (
        "What the Bayesian policies believe at the start: Beta(α, β), as if α − 1 successes and "
        "β − 1 failures had been seen. 1 and 1 make every mean equally likely, and 2 and 98 "
        "expect rates near 2%."
    ),
    "Method": (
        "Exact curves follow every possible history and have no noise. Simulation reaches larger "
        "problems. Automatic is exact wherever that is affordable."
    ),
    "Runs": "Games played for each simulated curve. Four times as many halve the band's width.",
    "Seed": "The same seed gives the same simulated numbers.",
    "Device": "Automatic takes the GPU where there is one and the job is large enough to gain.",
}


def arm_controls(store: Store, with_means: bool) -> ui.FormItem:
    problem = store.scenario.problem

    def set_horizon(horizon: int) -> None:
        scaling.update(store, partial(edits.set_horizon, horizon=horizon))

    def set_count(count: int) -> None:
        try:
            store.update(**edits.set_arm_count(store.scenario, count, store.past()))
        except ValueError:  # an old arm's trend may not suit the present horizon
            store.update(**edits.set_arm_count(store.scenario, count))

    longest = next(end for end in _HORIZONS if problem.horizon <= end)
    longest = min(longest, longest_horizon(problem.batch))
    stride = max(longest // 200, 1)
    horizon = ui.slider(
        "Horizon",
        problem.horizon,
        set_horizon,
        low=stride,
        high=longest,
        step=stride,
        help=_HELP["Horizon"],
    )
    count = ui.slider(
        "Arms", len(problem.arms), set_count, low=2, high=10, step=1, help=_HELP["Arms"]
    )
    means = _mean_controls(store) if with_means else []
    return ui.section("Arms and horizon", [horizon, count, amounts.outcome_switch(store), *means])


def prior_controls(store: Store, shared: bool, share: Callable[[bool], None]) -> ui.FormItem:
    if store.scenario.problem.is_gaussian:
        return amounts.prior_controls(store, shared, share)
    arms = store.scenario.problem.arms
    controls = [ui.switch("The same for every arm", shared, share, help=_HELP["Prior"])]
    if shared:
        alpha, beta = arms[0].prior
        controls.append(_prior_row(store, arm=None))
        controls.append(ui.text("belief", _belief(alpha, beta), style="muted"))
    else:
        controls += [_prior_row(store, arm) for arm in range(len(arms))]
    all_uniform = all(arm.prior == (1, 1) for arm in arms)
    return ui.section("Priors", controls, open=not all_uniform)


def name_controls(store: Store) -> ui.FormItem:
    def rename(arm: int, name: str) -> None:
        store.update(**edits.set_name(store.scenario, arm, name))

    boxes = [
        ui.entry(f"Name of arm {number + 1}", arm.name, partial(rename, number))
        for number, arm in enumerate(store.scenario.problem.arms)
    ]
    return ui.section("Names", boxes, open=False)


def method_controls(store: Store) -> ui.FormItem:
    scenario = store.scenario

    def setter(field: str) -> Callable[[Any], None]:
        return lambda value: store.update(**{field: value})

    def choice(label: str, field: str, options: dict[str, str]) -> ui.FormItem:
        value = getattr(scenario, field)
        return ui.select(label, value, setter(field), options, style="segments", help=_HELP[label])

    controls = [
        choice("Method", "method", _METHODS),
        ui.number("Runs", scenario.runs, setter("runs"), help=_HELP["Runs"]),
        ui.number("Seed", scenario.seed, setter("seed"), help=_HELP["Seed"]),
        choice("Device", "backend", _BACKENDS),
    ]
    return ui.section("Computation", controls, open=False)


def _mean_controls(store: Store) -> list[ui.FormItem]:
    arms = store.scenario.problem.arms
    means = store.scenario.means

    def fix_means(fixed: bool) -> None:
        if not fixed:
            store.update(means=None)
        elif store.scenario.means is None:
            store.update(means=edits.last_means(len(arms), store.past()))

    def set_mean(arm: int, mean: float) -> None:
        store.update(**edits.set_mean(store.scenario, arm, mean))

    fixed = means is not None
    controls = [ui.select("Means", fixed, fix_means, _MEANS, style="segments", help=_HELP["Means"])]
    gaussian = store.scenario.problem.is_gaussian
    if gaussian:
        lowest, highest, step = amounts.slider_ends(store, means or ())
    else:
        highest = _end_of_the_sliders(means or ())
        lowest, step = 0, highest / 100
    names = short_names([arm.name for arm in arms], _NAME_LETTERS)
    for arm, mean in enumerate(means or ()):
        usual_name = f"arm {arm + 1}"
        slider = ui.slider(
            f"Mean of {names[arm] or usual_name}",
            mean,
            partial(set_mean, arm),
            low=lowest,
            high=highest,
            step=step,
            key=f"slider:Mean of {usual_name}",
            help=amounts.MEAN_HELP if gaussian else _HELP["Mean"],
            color=theme.arm_color(arm),
        )
        controls.append(slider)
    return controls


def _end_of_the_sliders(means: Sequence[float]) -> float:
    """Small means get short sliders. Past four fifths of one, the next longer one takes over."""
    for end in 0.01, 0.1:
        if 0 < max(means, default=0) <= 0.8 * end:
            return end
    return 1


def _prior_row(store: Store, arm: int | None) -> ui.FormItem:
    """The boxes for one arm's prior or, with None, for that of all arms."""
    problem = store.scenario.problem
    whose = "Every arm" if arm is None else theme.arm_name(arm)
    name = whose if arm is None else problem.names[arm]
    prior = problem.arms[arm or 0].prior

    def set_count(side: int, count: float) -> None:
        store.update(**edits.set_prior(store.scenario, side, count, arm))

    boxes = [
        ui.number(letter, prior[side], partial(set_count, side), key=f"{whose} {letter}")
        for side, letter in enumerate("αβ")
    ]
    label = ui.text(whose, name, style="muted")
    return ui.row(whose, [label, *boxes], style="even", help=_HELP["Prior"])


def _belief(alpha: float, beta: float) -> str:
    mean = 100 * alpha / (alpha + beta)
    low = 100 * betaincinv(alpha, beta, 0.025)
    high = 100 * betaincinv(alpha, beta, 0.975)
    return (
        f"A mean of {mean:.3g}% is expected, and between {low:.3g}% and {high:.3g}% 19 times in 20."
    )
