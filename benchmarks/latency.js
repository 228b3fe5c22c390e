// Watches a page's plots. It reads only Bokeh's models and views, so it suits any version.

window.viewOf = (name) => {
  const models = (window.Bokeh?.documents ?? []).flatMap((document) => [...document.all_models])
  const figure = models.findLast((model) => model.name === name && model.type === "Figure")
  return figure && Bokeh.index.find_one(figure)
}

// A number that changes whenever the plot's data do.
window.digestOf = (view) => {
  const sum = (values) => {
    if (typeof values === "number") return Number.isFinite(values) ? values : 0
    if (typeof values === "string") return 0
    return Array.from(values ?? []).reduce((total, each) => total + sum(each), 0)
  }
  return sum(view.model.renderers.map((renderer) => Object.values(renderer.data_source.data)))
}

window.isPainted = (name) => Boolean(viewOf(name)?.has_finished() && digestOf(viewOf(name)))

// From now on, `paints` gets the time of each paint of the plot that shows new data.
window.watch = (name) => {
  window.paints = []
  let view = viewOf(name)
  let digest = digestOf(view)
  const painted = () => {
    if (digestOf(view) === digest) return
    digest = digestOf(view)
    paints.push(performance.now())
  }
  view.repainted.connect(painted)
  setInterval(() => {  // a chart of another structure replaces the figure
    const now = viewOf(name)
    if (!now || now === view) return
    view = now
    view.repainted.connect(painted)
    painted()
  }, 100)
}

window.placeOf = (pull, payout) => {
  const {frame, canvas_view} = viewOf("trend")
  const {left, top} = canvas_view.el.getBoundingClientRect()
  return [left + frame.x_scale.compute(pull), top + frame.y_scale.compute(payout)]
}

// Moves the held point through the gap, and counts the paints meanwhile. The moves are made here
// because Playwright's own would take a good part of a core.
window.wander = async ({pull, seconds, rate}) => {
  const [x, bottom] = placeOf(pull, 0)
  const [, top] = placeOf(pull, 0.9)
  const start = performance.now()
  const timer = setInterval(() => {
    const time = (performance.now() - start) / 1000
    const height = (1 - Math.cos(1.7 * time)) / 2
    const place = {clientX: x + 25 * Math.sin(1.1 * time), clientY: bottom + height * (top - bottom)}
    pressed.dispatchEvent(new PointerEvent("pointermove", {...place, buttons: 1, bubbles: true}))
  }, 1000 / rate)
  await new Promise((resolve) => setTimeout(resolve, 1000 * seconds))
  clearInterval(timer)
  return paints.length
}

addEventListener("pointerdown", (event) => { window.pressed = event.composedPath()[0] }, true)
addEventListener("pointerup", () => { window.released = performance.now() }, true)
