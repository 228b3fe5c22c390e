"""The designer: a trend to drag, above the controls for everything else."""

from trendbandits import plots
from trendbandits.model.trend import Trend
from trendbandits.plots.arms import trend_color
from trendbandits.scenario.model import Scenario
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import Form, refusal
from trendbandits_app.state import Store
from trendbandits_app.views.designer import arms, edits
from trendbandits_app.views.designer.canvas import Canvas
from trendbandits_app.views.designer.handles import Handles, dropped, handles
from trendbandits_app.views.designer.measured import PayoutFile, Target
from trendbandits_app.views.designer.scaling import Scaling
from trendbandits_app.views.designer.trend import trend_controls
from trendbandits_app.views.upload import STYLE

_ROLES = {False: "Assumed trend", True: "True trend"}
_SEGMENT_LETTERS = 24  # more do not fit side by side
_HELP = {
    "Trend of": "Whose trend the plot's points and the sliders change.",
    "Edit": "The policies plan with the assumed trend. The true trend is the one that pays.",
    "Wrong": "Let the trend that pays differ from the one that the policies assume.",
}


class Designer:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.canvas = Canvas(self._dragged)
        self.form = Form(css_classes=["scrolls"], sizing_mode="stretch_both", stylesheets=[STYLE])
        self.measured = PayoutFile(store, lambda: Target(self._arm, self._true), self.redraw)
        self.canvas.plot.panel.margin = (4, 4, 4, 16)
        self.panels = [self.canvas.plot.panel, self.form]
        self._scaling = Scaling(store, self.redraw)
        self._opened: Scenario | None = None
        self._arm: int | None = None  # whose trend is edited; None for all
        self._true = False  # whether that is the true trend or the assumed one
        self._shared_prior = True
        self._refusal = ""
        self._drawn: object = None

    def show(self, scenario: Scenario) -> None:
        if self._opened is not self.store.opened:
            self._start_afresh(scenario)
        if self._arm is not None:
            self._arm = min(self._arm, len(scenario.problem.arms) - 1)
        self._true &= scenario.true_trends is not None
        self._shared_prior &= len({arm.prior for arm in scenario.problem.arms}) == 1
        self._refusal = ""
        self._scaling.forget()
        self.redraw()

    def redraw(self) -> None:
        scenario, arm, true = self.store.scenario, self._arm, self._true
        horizon, trend = scenario.problem.horizon, edits.trends(scenario, true)[arm or 0]
        marks, unlike = self.measured.marks(), self._unlike()
        pinned = self.store.pinned if scenario.tab == "regret" else None
        problem, paying = scenario.problem, scenario.true_trends
        drawn = problem, paying, pinned, arm, true, marks
        if drawn != self._drawn:
            self._drawn, color = drawn, trend_color(edits.trends(scenario, true), arm, true)
            dotted = edits.paying(pinned) if pinned else None
            chart = plots.trend(problem, paying, pinned=dotted, measured=marks, arm=arm)
            self.canvas.show(chart, () if unlike else handles(trend, horizon), color, horizon)
        evaluated = scenario.tab in ("regret", "sweep")  # the other tabs have no method
        means = evaluated or (scenario.tab == "play" and scenario.play.means == "shuffled")
        self.form.show(
            [
                ui.text("drag", self._refusal, style="error") if self._refusal else None,
                *self._scaling.controls(),
                *self._target_controls(scenario),
                *(self._offer(trend) if unlike else trend_controls(trend, problem, self._use)),
                *self.measured.controls(trend),
                ui.row("sources", [self._wrong_trend_switch(scenario), self.measured.upload()]),
                arms.arm_controls(self.store, means),
                arms.prior_controls(self.store, self._shared_prior, self._share_prior),
                arms.name_controls(self.store),
                arms.method_controls(self.store) if evaluated else None,
            ]
        )

    def _start_afresh(self, scenario: Scenario) -> None:
        self._opened, self._true = self.store.opened, False
        self._arm = None if len(set(edits.trends(scenario))) == 1 else 0
        self._shared_prior = True
        self.measured.forget()

    def _target_controls(self, scenario: Scenario) -> list[ui.Item | None]:
        count = len(scenario.problem.arms)
        whose: dict[int | None, str] = {None: "All arms"}
        whose.update(enumerate(scenario.problem.names))
        style = "segments" * (count <= 3 and len("".join(whose.values())) <= _SEGMENT_LETTERS)
        role = ui.select(
            "Edit", self._true, self._edit_role, _ROLES, style="segments", help=_HELP["Edit"]
        )
        return [
            ui.select(
                "Trend of", self._arm, self._edit_arm, whose, style=style, help=_HELP["Trend of"]
            ),
            role if scenario.true_trends else None,
        ]

    def _unlike(self) -> bool:
        """Whether an edit would replace several trends with one."""
        return self._arm is None and len(set(edits.trends(self.store.scenario, self._true))) > 1

    def _offer(self, first: Trend) -> list[ui.Item | None]:
        words = "The arms have different trends. Choose one arm, or first make them alike."
        label = f"Give all the trend of {self.store.scenario.problem.names[0]}"
        return [
            ui.text("unlike", words, style="warning"),
            ui.button(label, lambda: self._use(first), key="make alike", style="wraps"),
        ]

    def _wrong_trend_switch(self, scenario: Scenario) -> ui.Item:
        label, misled = "What if the trend is wrong?", scenario.true_trends is not None
        return ui.switch(label, misled, self._mislead, style="grow", help=_HELP["Wrong"])

    def _edit_arm(self, arm: int | None) -> None:
        self._arm = arm
        self.form.forget_refusals()
        self.redraw()

    def _edit_role(self, true: bool) -> None:
        self._true = true
        self.form.forget_refusals()
        self.redraw()

    def _mislead(self, wanted: bool) -> None:
        self._true = wanted
        scenario = self.store.scenario
        try:
            drawn = edits.last_true_trends(scenario, self.store.past())
            self.store.update(true_trends=drawn if wanted else None)
        except ValueError:  # they do not suit the present horizon
            self.store.update(true_trends=edits.trends(scenario))

    def _share_prior(self, shared: bool) -> None:
        self._shared_prior, scenario = shared, self.store.scenario
        if shared:
            self.store.update(
                **edits.set_prior(scenario, 0, scenario.problem.arms[0].prior[0], None)
            )
        self.redraw()

    def _use(self, trend: Trend) -> None:
        self._scaling.use(trend, self._arm, self._true)

    def _dragged(self, points: Handles) -> None:
        if self._unlike():
            return
        self._drawn = None  # the points must snap into place even if the trend stays as it was
        try:
            self._use(dropped(self.canvas.points, points, self.store.scenario.problem.horizon))
        except ValueError as error:
            self._refusal = refusal(error)
        self.redraw()
