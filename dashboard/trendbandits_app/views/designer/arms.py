"""The controls for the arms, the horizon, the policies and the method."""

from collections.abc import Callable
from functools import partial
from typing import Any

from trendbandits.policies import POLICIES
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store
from trendbandits_app.views.designer import edits

_MEANS = {True: "Fixed", False: "Drawn from the prior"}
_METHODS = {"auto": "Automatic", "exact": "Exact", "simulate": "Simulate"}
_BACKENDS = {"auto": "Automatic", "cpu": "CPU", "gpu": "GPU"}
_HELP = {
    "Arms": "How many arms compete. The optimal policy's cost grows very fast with this.",
    "Horizon": "How many rounds are played, one pull a round. Type in the box for up to 10,000.",
    "Means": (
        "An arm's mean is its chance of success, hidden from the policies. Fix the means, or "
        "average over means drawn from the priors."
    ),
    "Mean": "This arm's true chance of success. The policies have to learn it.",
    "Prior": (
        "What the Bayesian policies believe at the start: Beta(α, β), as if α − 1 successes and "
        "β − 1 failures had been seen. 1 and 1 make every mean equally likely."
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
    means = [ui.select("Means", fixed, fix_means, _MEANS, style="segments", help=_HELP["Means"])]
    means += [
        ui.slider(
            f"Mean of {arms[arm].name or f'arm {arm + 1}'}",
            mean,
            _editing(store, edits.set_mean, arm),
            *(0, 1, 0.01),
            key=f"slider:Mean of arm {arm + 1}",
            help=_HELP["Mean"],
            color=theme.arm_color(arm),
        )
        for arm, mean in enumerate(scenario.means or ())
    ]
    return ui.section(
        "Arms and horizon",
        [
            ui.slider("Horizon", horizon, set_horizon, 1, 200, 1, help=_HELP["Horizon"]),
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
    return ui.section("Priors", [same, *rows], open={arm.prior for arm in arms} != {(1, 1)})


def name_controls(store: Store) -> ui.Item:
    boxes = [
        ui.entry(f"Name of arm {k + 1}", arm.name, _editing(store, edits.set_name, k))
        for k, arm in enumerate(store.scenario.problem.arms)
    ]
    return ui.section("Names", boxes, open=False)


def policy_chips(store: Store) -> ui.Item:
    def choose(name: str, wanted: bool) -> None:
        chosen = store.scenario.policies
        store.update(policies=[p for p in POLICIES if (wanted if p == name else p in chosen)])

    chips = [
        ui.switch(
            policy.title,
            name in store.scenario.policies,
            partial(choose, name),
            style="chip",
            color=theme.policy_color(name),
            help=policy.help,
        )
        for name, policy in POLICIES.items()
    ]
    return ui.row("policies", chips, style="chips")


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
