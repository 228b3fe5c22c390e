"""The choice of policies, and their settings."""

from collections.abc import Sequence
from functools import partial

from trendbandits.policies import POLICIES, find, with_settings
from trendbandits.policies.base import Policy
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.state import Store


def policy_chips(store: Store) -> ui.Item:
    """A chip for each policy, above the settings of those that are chosen."""
    problem, chosen = store.scenario.problem, [find(name) for name in store.scenario.policies]
    families = [policy.family for policy in chosen]

    def choose(family: str, wanted: bool) -> None:
        others = [name for name in store.scenario.policies if find(name).family != family]
        _use(store, [*others, family] if wanted else others)

    chips = [
        ui.switch(
            policy.title,
            policy.name in families,
            partial(choose, policy.name),
            style="chip",
            color=theme.policy_color(policy.name),
            help=policy.help,
        )
        for policy in (find(name, problem) for name in POLICIES)
    ]
    rows = [
        _settings(store, policy, families[:place].count(policy.family))
        for place, policy in enumerate(chosen)
        if policy.parameters
    ]
    changed = any(policy.name != policy.family for policy in chosen)
    settings = ui.section("Settings", rows, open=changed, style="wide") if rows else None
    return ui.row("policies", [*chips, settings], style="chips")


def _settings(store: Store, policy: Policy, copy: int) -> ui.Item:
    """`copy` counts the earlier settings of the same policy."""
    title = POLICIES[policy.family].title + (f" ({copy + 1})" if copy else "")

    def change(setting: str, value: float) -> None:
        if isinstance(value, str):
            raise ValueError("should be a number")
        renamed = with_settings(policy.name, {setting: value})
        if renamed != policy.name and renamed in store.scenario.policies:
            raise ValueError("that setting is already shown")
        _use(store, [renamed if n == policy.name else n for n in store.scenario.policies])

    def remove() -> None:
        _use(store, [name for name in store.scenario.policies if name != policy.name])

    boxes = [
        ui.number(
            each.symbol,
            int(each.value) if each.whole else each.value,
            partial(change, each.name),
            key=f"{title} {each.name}",
            help=each.label,
            spoken=f"{each.symbol} of {title}",
        )
        for each in policy.parameters
    ]
    action = remove if copy else partial(_add_another, store, policy)
    about = f"Remove {title}" if copy else f"Compare another setting of {title}"
    button = ui.button(
        "×" if copy else "+", action, key=about, help=about, spoken=about, style="stays"
    )
    return ui.row(title, [ui.text(title, title, style="setting"), *boxes, button])


def _add_another(store: Store, policy: Policy) -> None:
    first, shown = policy.parameters[0], store.scenario.policies
    low, high = first.usual
    for share in 0.5, 0.25, 1, 0.75, 0.125, 0:
        value = float(f"{low + share * (high - low):.2g}")
        name = with_settings(policy.name, {first.name: round(value) if first.whole else value})
        if name not in shown:
            return _use(store, [*shown, name])
    raise ValueError("change one of these settings first")


def _use(store: Store, names: Sequence[str]) -> None:
    order = list(POLICIES)
    store.update(policies=sorted(names, key=lambda name: order.index(find(name).family)))
