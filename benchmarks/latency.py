"""What a user waits for in Chromium, and what a page costs the server, on the opening preset.

The browser and the server share this machine. No position of a drag is ever in a cache.
"""

import sys
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from serving import Samples, Server, Target, arguments, checkouts, compare, launch, serving

REDRAWS = {
    "regret": "Redraws a second while dragging, in Regret",
    "errors_overview": "Redraws a second while dragging, in Errors",
}
RELEASE = "Seconds from releasing a moving point to the final curves"
PAGE_CPU = "Seconds of the server's CPU for one page, with nothing in the browser's cache"
OPENING = "Seconds from opening that page to its four plots"
START = "Seconds from starting the server to the first plots, kernels cached"
TARGETS = {
    REDRAWS["regret"]: Target(least=5),
    REDRAWS["errors_overview"]: Target(least=5),
    RELEASE: Target(most_ratio=0.5),
    PAGE_CPU: Target(most_ratio=0.5),
}

PULL = 25  # the point in the middle of the opening gear's gap
DRAG_SECONDS = 5
MOVES_A_SECOND = 30
_OPEN = "['trend', 'regret', 'greedy_gain', 'pulls'].every(isPainted)"


def opened(browser: Browser, server: Server) -> Page:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.add_init_script(path=Path(__file__).with_suffix(".js"))
    page.goto(server.url)
    page.wait_for_function(_OPEN, polling=20)
    return page


def place(page: Page, payout: float) -> list[float]:
    return page.evaluate("([pull, payout]) => placeOf(pull, payout)", [PULL, payout])


def seconds_after_release(page: Page, start: float, end: float) -> float:
    """The point is let go as it arrives, so its last position has not been computed."""
    x, y = place(page, start)
    page.mouse.move(x, y)
    page.mouse.down()
    x, y = place(page, end)
    page.mouse.move(x, y, steps=4)
    page.mouse.up()
    page.wait_for_timeout(2000)
    return page.evaluate("paints.at(-1) - released") / 1000


def redraws_a_second(page: Page, plot: str) -> float:
    x, y = place(page, 0)
    page.evaluate("watch", plot)
    page.mouse.move(x, y)
    page.mouse.down()
    wandering = {"pull": PULL, "seconds": DRAG_SECONDS, "rate": MOVES_A_SECOND}
    redraws = page.evaluate("wander", wandering)
    page.mouse.up()
    page.wait_for_timeout(1000)
    return redraws / DRAG_SECONDS


def visit(browser: Browser, checkout: Path, samples: Samples) -> None:
    start = time.perf_counter()
    with serving(checkout) as server:
        first = opened(browser, server)
        samples[START].append(time.perf_counter() - start)
        first.evaluate("watch", "regret")
        first.wait_for_timeout(2000)
        for start_at, end_at in pairwise((0, 0.3, 0.5, 0.7, 0.9)):
            samples[RELEASE].append(seconds_after_release(first, start_at, end_at))
        first.close()

        for plot, name in REDRAWS.items():
            time.sleep(3)  # until the server has dropped the last page
            used = server.cpu_seconds()
            start = time.perf_counter()
            page = opened(browser, server)
            samples[OPENING].append(time.perf_counter() - start)
            page.wait_for_timeout(1000)
            samples[PAGE_CPU].append(server.cpu_seconds() - used)
            if plot != "regret":
                page.get_by_role("tab", name="Errors").click()
                page.wait_for_function("isPainted", arg=plot)
                page.wait_for_timeout(1000)
            samples[name].append(redraws_a_second(page, plot))
            page.close()


def main() -> bool:
    parser = arguments(__doc__)
    parser.add_argument("--visits", type=int, default=3, help="servers of each version, in turn")
    options = parser.parse_args()
    versions = checkouts(options.against)
    samples: dict[str, Samples] = {name: defaultdict(list) for name in versions}
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for _ in range(options.visits):
            for name, checkout in versions.items():
                visit(browser, checkout, samples[name])
    return compare(samples, TARGETS)


if __name__ == "__main__":
    sys.exit(not main())
