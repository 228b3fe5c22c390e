"""Takes the manual's pictures, into assets/ or the folder given."""

import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import Browser, sync_playwright

import latency
from serving import Server, launch, serving
from trendbandits.scenario.presets import DEFAULT, indices, lessons
from trendbandits.sweeps.axes import with_axes

_GEAR = DEFAULT.replace(note="")
_SWEPT = with_axes(_GEAR.replace(policies=["fh-gittins", "optimal"]), ["on=4:28:7", "off=4:32:8"])
_HISTORY = [{"successes": 9, "failures": 5}, {"successes": 2, "failures": 1}]
SCENES = {
    "regret": DEFAULT,
    "errors": lessons.GITTINS_FALLS,
    "index": indices.THROUGH_THE_GAP,
    "lab": _GEAR.replace(tab="lab"),
    "play": _GEAR.replace(tab="play", play={"moves": [0, 1, 0, 0, 1, 1, 1, 0, 1], "hint": True}),
    "advice": _GEAR.replace(tab="advice", advice={"arms": _HISTORY}),
    "sweep": _SWEPT.replace(tab="sweep", sweep=_SWEPT.sweep.replace(measure="loss")),
}


def drag(browser: Browser, server: Server, path: Path) -> None:
    """A moving picture, in which the opening gear's gap is filled in and dug out again."""
    page = latency.opened(browser, server)
    frames = []
    page.mouse.move(*latency.place(page, payout=0))
    page.mouse.down()
    for payout in np.linspace(0, 1, 12):
        x, y = latency.place(page, payout)
        page.mouse.move(x, y)
        page.wait_for_timeout(1000)
        frame = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
        pointer = [(x, y), (x, y + 22), (x + 6, y + 16), (x + 15, y + 16)]
        ImageDraw.Draw(frame).polygon(pointer, fill="black", outline="white")
        frames.append(frame.resize((1024, 576), Image.Resampling.LANCZOS))
    page.mouse.up()
    # With one palette, a frame stores only what has changed.
    palette = frames[0].quantize(colors=128)
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    there_and_back = frames + frames[-2:0:-1]
    pauses = [900 if frame in (frames[0], frames[-1]) else 150 for frame in there_and_back]
    frames[0].save(path, save_all=True, append_images=there_and_back[1:], duration=pauses, loop=0)


def main(folder: Path) -> None:
    with serving() as server, sync_playwright() as playwright:
        browser = launch(playwright)
        drag(browser, server, folder / "drag.gif")
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        for name, scenario in SCENES.items():
            page.goto("about:blank")
            page.goto(scenario.link(server.url))
            page.wait_for_timeout(4000)
            for button in page.get_by_role("button", name="Run", exact=True).all():
                button.click()
                page.wait_for_timeout(1000)
            page.get_by_text("Computing").wait_for(state="hidden")
            page.get_by_role("button", name="Cancel").wait_for(state="hidden")
            page.mouse.move(800, 20)
            page.wait_for_timeout(1000)
            page.screenshot(path=folder / f"{name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "assets")
