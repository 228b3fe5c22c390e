"""What a user waits for in Chromium: the first curves, and new curves after a drag."""

import shutil
import sys
import time
from collections import defaultdict
from itertools import pairwise

from playwright.sync_api import Page, sync_playwright

from serving import arguments, compare, pythons, serving

DRAG = "Releasing a dragged point to all curves redrawn"
START = "Start of the server to first curves, kernels cached"
PULL = 25  # the point in the middle of the opening gear's gap
_HELPERS = """
    window.model = name => [...window.Bokeh?.documents[0]?.all_models ?? []]
        .findLast(each => each.name == name)
    window.view = name => model(name) && Bokeh.index.find_one(model(name))
    window.curves = () => {
        const {ys = [], label} = model("regret.lines")?.data ?? {}
        return [...ys].filter((_, row) => label[row])  // those that fade out have no label
    }
    window.faded = plot => [plot, plot.parent].some(each => each.el.style.opacity == "0.3")
    window.drawn = old => curves().length == 5 && curves().every(ys => !old.includes(ys.at(-1)))
        && view("regret")?.has_finished() && !faded(view("regret"))
    addEventListener("pointerup", () => { window.released = performance.now() }, true)
"""


def drag(page: Page, start: float, end: float) -> float:
    """Seconds from letting go until all five curves are new, and the next frame begins."""
    x, y, target = page.evaluate(
        """([pull, ...heights]) => {
            const {x_scale, y_scale} = view("trend").frame
            const box = view("trend").canvas_view.el.getBoundingClientRect()
            window.old = curves().map(ys => ys.at(-1))
            const tops = heights.map(height => box.top + y_scale.compute(height))
            return [box.left + x_scale.compute(pull), ...tops]
        }""",
        [PULL, start, end],
    )
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, target, steps=4)
    page.mouse.up()
    return page.wait_for_function("drawn(old) && performance.now() - released").json_value() / 1e3


def main() -> bool:
    parser = arguments(__doc__)
    parser.add_argument("--visits", type=int, default=3, help="of each version, four drags each")
    options = parser.parse_args()
    versions = pythons(options.against)
    waits: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in versions}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, python in [*versions.items()] * options.visits:
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.add_init_script(_HELPERS)
            start = time.perf_counter()
            with serving(python) as server:
                page.goto(server.url)
                page.wait_for_function("drawn([])")
                waits[name][START].append(time.perf_counter() - start)
                for heights in pairwise((0, 0.3, 0.5, 0.7, 0.9)):
                    page.wait_for_timeout(1000)
                    waits[name][DRAG].append(drag(page, *heights))
            page.close()
    return compare(waits, {DRAG: 1.4})


if __name__ == "__main__":
    sys.exit(not main())
