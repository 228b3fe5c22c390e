"""What a user waits for in Chromium: the first curves, and new curves after a drag."""

import shutil
import statistics
import time

from playwright.sync_api import Page, sync_playwright

import yardstick
from serving import serving
from trendbandits.warmup import warm_up

_HELPERS = """
    window.model = name => window.Bokeh?.documents[0]?.get_model_by_name(name)
    window.view = name => model(name) && Bokeh.index.find_one(model(name))
    window.curves = () => model("regret.lines")?.data.ys ?? []
    window.drawn = old => curves().length == 5 && curves().every(ys => !old.includes(ys.at(-1)))
        && view("regret")?.el.style.opacity != "0.3" && view("regret")?.has_finished()
    addEventListener("pointerup", () => { window.released = performance.now() }, true)
"""


def drag(page: Page, handle: int, height: float) -> float:
    """Seconds from letting go until all five curves are new, and the next frame begins."""
    x, y, target = page.evaluate(
        """([handle, height]) => {
            const {x, y} = model("trend.handles").data, {x_scale, y_scale} = view("trend").frame
            const box = view("trend").canvas_view.el.getBoundingClientRect()
            window.old = curves().map(ys => ys.at(-1))
            return [box.left + x_scale.compute(x[handle]), ...[y[handle], height].map(
                value => box.top + y_scale.compute(value))]
        }""",
        [handle, height],
    )
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, target, steps=4)
    page.mouse.up()
    return page.wait_for_function("drawn(old) && performance.now() - released").json_value() / 1e3


def main() -> None:
    warm_up()
    unit, starts, drags = yardstick.seconds(), [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(3):
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.add_init_script(_HELPERS)
            start = time.perf_counter()
            with serving() as server:
                page.goto(server.url)
                page.wait_for_function("drawn([])")
                starts.append(time.perf_counter() - start)
                for height in 0.3, 0.5, 0.7, 0.9:
                    page.wait_for_timeout(1000)
                    drags.append(drag(page, 3, height))
            page.close()
    print(f"1 yardstick = {unit:.2f} s")
    for name, times, target in (
        ("releasing a dragged point to all curves redrawn", drags, 0.25),
        ("start of the server to first curves, kernels cached", starts, 2),
    ):
        seconds = statistics.median(times)
        verdict = "yes" if seconds / unit <= target else "**no**"
        print(f"| {name} | {seconds:.3g} | {seconds / unit:.3f} | {target} | {verdict} |")


if __name__ == "__main__":
    main()
