"""The lab's side panel: the table of arms, and which curves to draw."""

from functools import partial
from typing import Any

from trendbandits.gaussian.strategies import ORACLES, PLAYERS, Strategy
from trendbandits.plots.lab import COLORS, strategy_title
from trendbandits.scenario.lab import MAX_LAB_ARMS, MAX_LAB_ROUNDS, GaussianArm, Lab
from trendbandits.scenario.presets.greedy_gain import CASES
from trendbandits_app import theme
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form
from trendbandits_app.state import Store
from trendbandits_app.views.lab import words

_COLUMNS = {
    "mean": ("Mean", "The arm's true mean μ. The players do not know it."),
    "sd": ("σ", "The standard deviation of one sample. 0 means no noise."),
    "samples": ("Samples", "How often the arm has been sampled before round 1."),
}
_STYLE = """
:host(.scrolls) .form { padding: 4px 4px 8px 0; }
.section:first-child { border: 0; padding-top: 0; }
.arm > .items { display: grid; grid-template-columns: 4.5em 1fr 1fr 1fr 1.8em; gap: 0 6px; }
.arm .number { display: contents; }
.arm .number > input { width: 100%; min-width: 0; min-height: 28px; text-align: right; }
.arm .number > .refusal { order: 1; grid-column: 1 / -1; }
.arm .muted { text-align: right; padding-right: 8px; }
.name > p::before { content: "● "; color: var(--tone); }
.name > p { white-space: nowrap; }
.case > button { flex: 1; padding: 3px 10px; text-align: left; white-space: normal; }
"""


class LabControls:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.form = Form(css_classes=["scrolls"], stylesheets=[_STYLE])

    @property
    def lab(self) -> Lab:
        return self.store.scenario.lab

    def setter(self, field: str) -> ui.Handler:
        return lambda value: self.store.update(lab=self.lab.replace(**{field: value}))

    def open_case(self, table: int, case: int) -> None:
        preset, lab = CASES[table, case], self.lab.with_case(table, case)
        self.store.open(self.store.whole.replace(name=preset.name, note=preset.note, lab=lab))

    def show(self) -> None:
        lab = self.lab
        self.form.show(
            [
                self._cases(lab.table) if lab.table else self._arms(),
                ui.slider(
                    "Horizon",
                    lab.rounds,
                    self._set_rounds,
                    10,
                    MAX_LAB_ROUNDS,
                    10,
                    style="short",
                    help="Each round takes one more sample of one arm.",
                ),
                ui.section("Oracles: know the arms, exact", self._oracles()),
                ui.section("Players: see only samples, simulated", self._players()),
            ]
        )

    def _cases(self, table: int) -> ui.Item:
        def detail(case: int) -> str:
            arms = CASES[table, case].lab.arms
            means, sds = (", ".join(f"{getattr(a, f):g}" for a in arms) for f in ("mean", "sd"))
            return f"μ = {means};  σ = {sds}"

        buttons = [
            ui.button(
                f"Case {case}",
                partial(self.open_case, table, case),
                detail=detail(case),
                style="case",
            )
            for case in range(1, 7)
        ]
        return ui.section("Open a case", buttons)

    def _arms(self) -> ui.Item:
        arms = self.lab.arms
        head = [ui.text(f, label, help=why, style="muted") for f, (label, why) in _COLUMNS.items()]
        rows = [ui.row("head", [ui.text("corner", ""), *head], style="arm")]
        for k, arm in enumerate(arms):
            name = theme.arm_name(k)
            cells = [
                ui.number(
                    f"{name} {label}", getattr(arm, f), partial(self._edit, k, f), style="bare"
                )
                for f, (label, _) in _COLUMNS.items()
            ]
            remove = ui.button(
                "×",
                partial(self._remove, k),
                key=f"remove {k}",
                help=f"Remove {name.lower()}",
                style="quiet",
                disabled=len(arms) == 2,
            )
            label = ui.text(name, name, color=theme.arm_color(k), style="name")
            rows.append(ui.row(name, [label, *cells, remove], style="arm"))
        add = ui.button("Add an arm", self._add, disabled=len(arms) == MAX_LAB_ARMS)
        return ui.section("Gaussian arms", [*rows, add])

    def _oracles(self) -> ui.Children:
        lab = self.lab
        yield self._chips("oracles", ORACLES)
        if "one-arm" in lab.strategies:
            names = {k: theme.arm_name(k) for k in range(len(lab.arms))}
            yield ui.select("Sample only", lab.one_arm, self.setter("one_arm"), names)

    def _players(self) -> ui.Children:
        lab = self.lab
        yield self._chips("players", PLAYERS)
        if "epsilon-greedy" in lab.strategies:
            why = "ε-greedy's chance of sampling a random arm."
            yield ui.slider(
                "ε", lab.epsilon, self.setter("epsilon"), 0, 1, 0.01, style="short", help=why
            )
        if "epsilon-decreasing" in lab.strategies:
            why = "In round t, ε-decreasing samples a random arm with chance min(1, c/t)."
            yield ui.slider(
                "c",
                lab.epsilon_scale,
                self.setter("epsilon_scale"),
                0,
                200,
                1,
                style="short",
                help=why,
            )
        if set(PLAYERS) & set(lab.strategies) or lab.estimators:
            runs = ui.number("Runs", lab.runs, self.setter("runs"), help="Games to average over.")
            seed = ui.number(
                "Seed",
                self.store.scenario.seed,
                lambda seed: self.store.update(seed=seed),
                help="The same seed gives the same curves.",
            )
            yield ui.row("draws", [runs, seed], style="even")

    def _chips(self, key: str, names: tuple[Strategy, ...]) -> ui.Item:
        chips = [
            ui.switch(
                strategy_title(name, self.lab),
                name in self.lab.strategies,
                partial(self._choose, name),
                key=name,
                style="chip",
                color=COLORS[name],
                help=words.HELP[name],
            )
            for name in names
        ]
        return ui.row(key, chips, style="chips")

    def _choose(self, name: Strategy, chosen: bool) -> None:
        others = [other for other in self.lab.strategies if other != name]
        self.setter("strategies")([*others, name] if chosen else others)

    def _set_rounds(self, rounds: Any) -> None:
        lab = self.lab.replace(rounds=rounds, round=0)
        self.store.update(lab=lab.replace(round=min(self.lab.round, lab.rounds)))

    def _edit(self, k: int, field: str, value: Any) -> None:
        arms = list(self.lab.arms)
        arms[k] = arms[k].replace(**{field: value})
        self.store.update(lab=self.lab.with_arms(arms))

    def _add(self) -> None:
        arms = self.lab.arms
        worst = min(arms, key=lambda arm: arm.mean)
        self.store.update(
            lab=self.lab.with_arms([*arms, GaussianArm(mean=worst.mean, sd=worst.sd)])
        )

    def _remove(self, k: int) -> None:
        lab = self.lab
        self.form.forget_refusals()  # the rows below move up
        kept = lab.replace(one_arm=lab.one_arm - (lab.one_arm > k))
        self.store.update(lab=kept.with_arms(lab.arms[:k] + lab.arms[k + 1 :]))
