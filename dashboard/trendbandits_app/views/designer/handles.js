// The trend's points, as buttons laid over its plot. The server gets all of them after each edit.

const KEYS = "Left and right choose a point. Up and down change its payout, and Shift with left or right its pull. Plus adds a point, and Delete removes it."
const PAUSE = 250  // ms: a run of key presses is sent as one edit
const brief = (value) => +value.toPrecision(3)

export function render({model, el, view}) {
  el.innerHTML = `<svg><polyline/></svg>
    <div class="points" role="group" aria-label="Points of the trend" aria-description="${KEYS}"></div>
    <div class="editor" role="group" aria-label="The chosen point" title="${KEYS}" hidden>
      <label>Pull<input inputmode="numeric"></label><label>Pays<input inputmode="decimal"></label>
      <button aria-label="Add a point">Add</button><button aria-label="Remove the point">Remove</button>
      <button aria-label="Close the point">×</button>
    </div>`
  const [joins, group, editor] = ["polyline", ".points", ".editor"].map((part) => el.querySelector(part))
  const [pull, pays, add, remove, close] = editor.querySelectorAll("input, button")
  let points = [], horizon = 1, chosen = -1, figure = null, held = null, unsent = null

  // The plot is built, and sometimes rebuilt, after this layer.
  function follow() {
    if (view.is_destroyed) return
    figure = view.parent.child_views.find((each) => each.frame && !each.is_destroyed)
    if (!figure) return requestAnimationFrame(follow)
    figure.repainted.connect(draw)
    figure.removed.connect(() => { figure = null; requestAnimationFrame(follow) })
    draw()
  }

  function draw() {
    while (group.children.length > points.length) group.lastChild.remove()
    while (group.children.length < points.length) group.append(handle(group.children.length))
    editor.hidden = chosen < 0
    remove.disabled = points.length < 2
    if (!figure) return
    const {x_scale, y_scale, bbox} = figure.frame
    const canvas = figure.canvas_view.el.getBoundingClientRect(), own = view.el.getBoundingClientRect()
    const places = points.map(([x, y], i) => {
      const sx = x_scale.compute(x), sy = y_scale.compute(y), button = group.children[i]
      const left = sx + canvas.left - own.left, top = sy + canvas.top - own.top
      Object.assign(button, {ariaLabel: `Pull ${x} pays ${y}`, ariaPressed: i === chosen})
      Object.assign(button, {tabIndex: i === Math.max(chosen, 0) ? 0 : -1})
      button.hidden = !held && i !== chosen && !bbox.contains(sx, sy)
      Object.assign(button.style, {left: `${left}px`, top: `${Math.min(Math.max(top, 12), own.height)}px`})
      return [left, top]
    })
    const moving = (held || unsent) && places.flat().every(Number.isFinite)
    joins.setAttribute("points", moving ? places.sort((a, b) => a[0] - b[0]).join(" ") : "")
  }

  function choose(i, focus = false) {
    chosen = i
    if (i >= 0) for (const [k, box] of [pull, pays].entries()) { box.value = points[i][k]; box.setCustomValidity("") }
    draw()
    if (focus) group.children[i]?.focus({preventScroll: true})
  }

  // A point stands on a whole pull, and replaces any other there.
  function send() {
    clearTimeout(unsent)
    unsent = null
    const point = points[chosen], focused = group.matches(":focus-within")
    points = points.filter((each) => each === point || each[0] !== point?.[0]).sort((a, b) => a[0] - b[0])
    model.send_msg(points)
    choose(points.indexOf(point), focused)
  }

  function move(x, y) {
    points[chosen] = [Math.min(Math.max(Math.round(x), 1), Math.max(horizon, points[chosen][0])), Math.max(y, 0)]
    choose(chosen)
  }

  function insert() {
    const [x, y] = points[chosen], next = points[chosen + 1] ?? [horizon + 1, y], last = points[chosen - 1] ?? [0, y]
    const other = [next, last].find(([at]) => Math.abs(at - x) > 1)
    if (!other) return
    const at = Math.floor((x + other[0]) / 2)
    chosen = points.push([at, brief(y + (other[1] - y) * (at - x) / (other[0] - x))]) - 1
    send()
  }

  function drop() {
    if (points.length < 2) return
    points.splice(chosen, 1)
    choose(Math.max(chosen - 1, 0), true)
    send()
  }

  function handle(i) {
    const button = Object.assign(document.createElement("button"), {className: "point"})
    button.onfocus = () => { if (chosen !== i) choose(i) }
    button.onpointerdown = (event) => {
      button.setPointerCapture(event.pointerId)
      held = {x: event.clientX, y: event.clientY, from: points[i]}
      choose(i, true)
    }
    button.onpointermove = ({clientX, clientY}) => {
      if (!held || !figure || (points[i] === held.from && Math.hypot(clientX - held.x, clientY - held.y) < 4)) return
      const {x_scale, y_scale} = figure.frame, [x, y] = held.from
      move(x_scale.invert(x_scale.compute(x) + clientX - held.x), brief(y_scale.invert(y_scale.compute(y) + clientY - held.y)))
    }
    button.onlostpointercapture = () => {
      const moved = held && points[i] !== held.from
      held = null
      moved ? send() : draw()
    }
    return button
  }

  group.onkeydown = (event) => {
    if (chosen < 0 || event.ctrlKey || event.metaKey || event.altKey) return
    const [x, y] = points[chosen], step = 10 ** Math.floor(Math.log10(figure.model.y_range.reset_end / 1.2)) / 20
    const across = {ArrowLeft: -1, ArrowRight: 1}[event.key] ?? 0, up = {ArrowDown: -1, ArrowUp: 1}[event.key] ?? 0
    if (up || (across && event.shiftKey)) {
      const free = !points.some(([at]) => at === x + across)
      move(free ? x + across : x, +(y + up * step).toPrecision(6))
      clearTimeout(unsent)
      unsent = setTimeout(send, PAUSE)
    } else if (across) choose(Math.min(Math.max(chosen + across, 0), points.length - 1), true)
    else if (["Delete", "Backspace"].includes(event.key)) drop()
    else if (["+", "=", "Insert"].includes(event.key)) insert()
    else if (event.key === "Enter") pays.select()
    else if (event.key === "Escape") choose(-1)
    else return
    event.preventDefault()
    event.stopPropagation()
  }

  pull.onchange = pays.onchange = () => {
    const [x, y] = [pull, pays].map((box) => box.value.trim() ? Number(box.value.replace(",", ".")) : NaN)
    const most = Math.max(horizon, points[chosen][0])
    pull.setCustomValidity(Number.isInteger(x) && x >= 1 && x <= most ? "" : `Give a whole number from 1 to ${most}.`)
    pays.setCustomValidity(Number.isFinite(y) && y >= 0 ? "" : "Give a number that is 0 or more.")
    if (pull.reportValidity() && pays.reportValidity()) { move(x, y); send() }
  }
  add.onclick = insert
  remove.onclick = drop
  close.onclick = () => choose(-1)

  function update() {
    const state = JSON.parse(model.state), at = points[chosen]?.[0], typing = editor.matches(":has(input:focus)")
    if (!state || held || unsent) return
    const before = new Set(points.map(([x]) => x)), fresh = state.points.findIndex(([x]) => !before.has(x))
    const added = state.points.length === points.length + 1 && state.points.filter(([x]) => !before.has(x)).length === 1
    ;({points, horizon} = state)
    view.el.style.setProperty("--tone", state.color)
    const now = added && view.parent.el.matches(":hover") ? fresh : points.findIndex(([x]) => x === at)
    typing && now === chosen ? draw() : choose(now, now >= 0 && now !== chosen)
  }
  model.on("state", update)
  update()
  follow()
}
