"""Making the sweep's lesson for the Export menu. It is a job, since every point runs again."""

from collections.abc import Callable
from functools import partial
from threading import Event

from trendbandits.runtime.control import Control, Progress
from trendbandits.scenario.model import Scenario
from trendbandits_app.export.menu import on_loop, running_loop
from trendbandits_app.forms import controls as ui
from trendbandits_app.forms.form import sentence
from trendbandits_app.jobs.pool import Job
from trendbandits_app.jobs.runner import Runner
from trendbandits_app.markup import file_stem
from trendbandits_app.session import Post
from trendbandits_app.views.sweep.lesson import page

_DRAWING_SECONDS = 0.05  # nominal, for each point


class LessonMaker:
    """`on_progress` is called whenever `status` has changed."""

    def __init__(self, post: Post, on_progress: Callable[[], None]) -> None:
        self._runner = Runner(post, self._finish, on_progress)
        self._send: Callable[[str], None] = lambda content: None
        self._tell: Callable[[str], None] = lambda notice: None

    def start(
        self,
        scenario: Scenario,
        seconds: float,
        send: Callable[[str, str], None],
        tell: Callable[[str], None],
    ) -> None:
        """`seconds` are the sweep's. Raises ValueError if it is too large for a lesson."""
        grid = page.grid_of(scenario)
        self._send = partial(send, f"{file_stem(grid.scenario.name)}-lesson.html")
        self._tell = tell
        loop = running_loop()

        def work(progress: Progress, cancel: Event) -> str:
            control = Control(progress, cancel)
            return page.lesson(grid, control, draw=partial(on_loop, loop, cancel=cancel))

        job = Job(("lesson", grid.scenario), work, seconds + _DRAWING_SECONDS * grid.size)
        self._runner.request({"lesson": job})
        self._runner.run()  # the user has already waited as long for the sweep

    def status(self) -> list[ui.FormItem]:
        if not self._runner.running:
            return []
        return [
            ui.text("lesson", "Making the lesson…", style="muted grow", role="status"),
            ui.progress(self._runner.progress),
            ui.button("Cancel", partial(self._runner.request, {})),
        ]

    def close(self) -> None:
        self._runner.close()

    def _finish(self) -> None:
        made = self._runner.results.get("lesson")
        why_not = self._runner.errors.get("lesson")
        if made or why_not:
            self._runner.request({})  # so that it is handed over once
        if made:
            self._send(made)
        elif why_not:
            self._tell(f"Nothing was exported. {sentence(why_not)}")
