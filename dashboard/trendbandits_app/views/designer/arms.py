"""The controls for the arms, the horizon, the policies and the method."""

from collections.abc import Callable
from typing import Any

from scipy.special import betaincinv

from trendbandits.runtime import limits
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.designer import edits

_HORIZONS = 200, 2_000, 20_000, limits.MAX_HORIZON  # where the slider can end
_MEANS = {True: "Fixed", False: "Drawn from the prior"}
_METHODS = {"auto": "Automatic", "exact": "Exact", "simulate": "Simulate"}
_BACKENDS = {"auto": "Automatic", "cpu": "CPU", "gpu": "GPU"}
_HELP = {
    "Arms": "How many arms compete. The optimal policy's cost grows very fast with this.",
    "Horizon": "How many rounds are played, one pull a round. Type in the box for up to 200,000.",
    "Means": (
        "An arm's mean is its chance of success, hidden from the policies. Fix the means, or "
        "average over means drawn from the priors."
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


def _editing(store: Store, edit: Callable[..., edits.Changes], *first: Any, **named: Any) -> Any:
    return lambda value: store.update(**edit(store.scenario, *first, value, **named))


def arm_controls(store: Store, with_means: bool) -> ui.Item:
    scenario = store.scenario
    count, horizon = len(scenario.problem.arms), scenario.problem.horizon

    def fix_means(fixed: bool) -> None:
        if fixed != (store.scenario.means is not None):
            store.update(means=edits.last_means(count, store.past()) if fixed else None)

    def set_count(count: int) -> None:
        try:
            store.update(**edits.set_arm_count(store.scenario, count, store.past()))
        except ValueError:  # an old arm's trend may not suit the present horizon
            store.update(**edits.set_arm_count(store.scenario, count))

    set_horizon, arms = _editing(store, edits.set_horizon), scenario.problem.arms
    fixed = scenario.means is not None
    # Past four fifths of a short slider, the next longer one takes over.
    highest = next((end for end in (0.01, 0.1) if 0 < max(scenario.means or [1]) <= 0.8 * end), 1)
    longest = next(end for end in _HORIZONS if horizon <= end)
    stride = max(longest // 200, 1)
    means = [ui.select("Means", fixed, fix_means, _MEANS, style="segments", help=_HELP["Means"])]
    means += [
        ui.slider(
            f"Mean of {arms[arm].name or f'arm {arm + 1}'}",
            mean,
            _editing(store, edits.set_mean, arm),
            *(0, highest, highest / 100),
            key=f"slider:Mean of arm {arm + 1}",
            help=_HELP["Mean"],
            color=theme.arm_color(arm),
        )
        for arm, mean in enumerate(scenario.means or ())
    ]
    return ui.section(
        "Arms and horizon",
        [
            ui.slider(
                "Horizon", horizon, set_horizon, stride, longest, stride, help=_HELP["Horizon"]
            ),
            ui.slider("Arms", count, set_count, 2, 10, 1, help=_HELP["Arms"]),
            *(means if with_means else ()),
        ],
    )


def prior_controls(store: Store, shared: bool, share: Callable[[bool], None]) -> ui.Item:
    arms = store.scenario.problem.arms

    def prior(arm: int | None) -> ui.Item:
        whose = "Every arm" if arm is None else theme.arm_name(arm)
        counts = [
            ui.number(
                letter,
                arms[arm or 0].prior[side],
                _editing(store, edits.set_prior, side, arm=arm),
                key=f"{whose} {letter}",
            )
            for side, letter in enumerate("αβ")
        ]
        name = ui.text(whose, whose if arm is None else arms[arm].name or whose, style="muted")
        return ui.row(whose, [name, *counts], style="even", help=_HELP["Prior"])

    same = ui.switch("The same for every arm", shared, share, help=_HELP["Prior"])
    rows = [prior(None)] if shared else map(prior, range(len(arms)))
    belief = ui.text("belief", _belief(*arms[0].prior), style="muted") if shared else None
    return ui.section("Priors", [same, *rows, belief], open={arm.prior for arm in arms} != {(1, 1)})


def _belief(alpha: float, beta: float) -> str:
    low, high = (f"{100 * betaincinv(alpha, beta, share):.3g}%" for share in (0.025, 0.975))
    mean = 100 * alpha / (alpha + beta)
    return f"A mean of {mean:.3g}% is expected, and between {low} and {high} 19 times in 20."


def name_controls(store: Store) -> ui.Item:
    boxes = [
        ui.entry(f"Name of arm {k + 1}", arm.name, _editing(store, edits.set_name, k))
        for k, arm in enumerate(store.scenario.problem.arms)
    ]
    return ui.section("Names", boxes, open=False)


def method_controls(store: Store) -> ui.Item:
    def control(kind: Callable[..., ui.Item], label: str, field: str, **more: Any) -> ui.Item:
        value = getattr(store.scenario, field)
        return kind(label, value, lambda v: store.update(**{field: v}), help=_HELP[label], **more)

    controls = [
        control(ui.select, "Method", "method", options=_METHODS, style="segments"),
        control(ui.number, "Runs", "runs"),
        control(ui.number, "Seed", "seed"),
        control(ui.select, "Device", "backend", options=_BACKENDS, style="segments"),
    ]
    return ui.section("Computation", controls, open=False)
