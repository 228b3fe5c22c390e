// The trend's points, as buttons laid over its plot. The server gets all of them at each edit.
// A point is [pull, payout].

const KEYS = "Left and right choose a point. Up and down change its payout, and Shift with left or right its pull. Plus adds a point, and Delete removes it."
const KEY_PAUSE_MS = 250  // a run of key presses is one edit
const BOX_PAUSE_MS = 120  // a moving point's boxes change no faster, since each change is a layout
const DRAG_PIXELS = 4  // a pointer that moves less only chooses the point

const LAYER = `<svg><polyline/></svg>
  <div class="points" role="group" aria-label="Points of the trend" aria-description="${KEYS}"></div>
  <div class="editor" role="group" aria-label="The chosen point" title="${KEYS}" hidden>
    <label>Pull<input inputmode="numeric"></label>
    <label>Pays<input inputmode="decimal"></label>
    <button aria-label="Add a point">Add</button>
    <button aria-label="Remove the point">Remove</button>
    <button aria-label="Close the point">×</button>
  </div>`

const clamp = (value, low, high) => Math.min(Math.max(value, low), high)

function typedInto(box) {
  return box.value.trim() === "" ? NaN : Number(box.value.replace(",", "."))
}

class TrendScreen extends Screen {
  constructor(parts) {
    super(parts)
    this.points = []
    this.horizon = 1
    this.chosen = -1
    this.geometry = null  // where the figure lies in the layer, once it is painted
    this.held = null  // where the pointer and its point were when it was pressed
    this.keyTimer = null  // runs while an edit by keys has not been sent
    this.boxTimer = null  // runs while the boxes lag behind their point
    this.positions = new PositionSender((points) => this.model.send_msg({points, held: true}))

    this.layer = make("div", {className: "handle-layer", innerHTML: LAYER})
    this.joins = this.layer.querySelector("polyline")
    this.group = this.layer.querySelector(".points")
    this.editor = this.layer.querySelector(".editor")
    const [pullBox, payoutBox, add, remove, close] = this.editor.querySelectorAll("input, button")
    Object.assign(this, {pullBox, payoutBox, removeButton: remove})
    parts.el.append(this.layer)

    this.group.onkeydown = (event) => this.keyPressed(event)
    pullBox.onchange = payoutBox.onchange = () => this.valuesTyped()
    add.onclick = () => this.insert()
    remove.onclick = () => this.remove()
    close.onclick = () => this.choose(-1)
    this.model.on("handles", () => this.takePoints())
    this.model.on("msg:custom", (answer) => this.positions.answered(answer))
    this.takePoints()
  }

  // Were an axis to change under a held point, the point would jump away from the pointer.
  feed(shown) {
    if (this.held && this.shown) this.state.ends = this.shown.ends
    super.feed(shown)
  }

  // Measured here, since measuring at each move of a point would lay the page out again.
  painted() {
    const {offsetLeft, offsetTop} = this.holder
    this.geometry = {offsetLeft, offsetTop, lowest: this.layer.offsetHeight}
    this.draw()
  }

  takePoints() {
    const state = JSON.parse(this.model.handles)
    if (!state || this.held || this.keyTimer) return
    const chosenPull = this.points[this.chosen]?.[0]
    const oldPulls = new Set(this.points.map(([pull]) => pull))
    const fresh = state.points.filter(([pull]) => !oldPulls.has(pull))
    const oneWasAdded = fresh.length === 1 && state.points.length === this.points.length + 1
    this.points = state.points
    this.horizon = state.horizon
    this.layer.style.setProperty("--tone", state.color)

    const addedByClick = oneWasAdded && this.host.matches(":hover")
    const wanted = addedByClick ? fresh[0][0] : chosenPull
    const place = this.points.findIndex(([pull]) => pull === wanted)
    const isTyping = this.editor.matches(":has(input:focus)")
    if (isTyping && place === this.chosen) this.draw()
    else this.choose(place, place !== this.chosen)
  }

  draw() {
    const {group, points} = this
    while (group.children.length > points.length) group.lastChild.remove()
    while (group.children.length < points.length) group.append(this.newButton(group.children.length))
    this.editor.hidden = this.chosen < 0
    this.removeButton.disabled = points.length < 2
    group.hidden = !this.geometry
    if (!this.geometry) return

    const {x_scale, y_scale, bbox} = this.shown.view.frame
    const {offsetLeft, offsetTop, lowest} = this.geometry
    const corners = points.map(([pull, payout], place) => {
      const sx = x_scale.compute(pull)
      const sy = y_scale.compute(payout)
      const button = group.children[place]
      button.ariaLabel = `Pull ${pull} pays ${payout}`
      button.ariaPressed = place === this.chosen
      button.tabIndex = place === Math.max(this.chosen, 0) ? 0 : -1
      button.hidden = !this.held && place !== this.chosen && !bbox.contains(sx, sy)
      button.style.transform = `translate(${offsetLeft + sx}px, ${clamp(offsetTop + sy, 12, lowest)}px)`
      return [offsetLeft + sx, offsetTop + sy]
    })
    // The server's curve follows a moving point a moment later. These joins do so at once.
    const isMoving = (this.held || this.keyTimer) && corners.flat().every(Number.isFinite)
    this.joins.setAttribute("points", isMoving ? corners.sort((a, b) => a[0] - b[0]).join(" ") : "")
  }

  choose(place, focus = false) {
    this.chosen = place
    this.fillBoxes()
    this.draw()
    if (focus) this.group.children[place]?.focus({preventScroll: true})
  }

  fillBoxes() {
    clearTimeout(this.boxTimer)
    this.boxTimer = null
    if (this.chosen < 0) return
    const [pull, payout] = this.points[this.chosen]
    this.pullBox.value = pull
    this.payoutBox.value = payout
    this.pullBox.setCustomValidity("")
    this.payoutBox.setCustomValidity("")
  }

  // The points in order. The chosen one replaces any other on its pull.
  settledPoints() {
    const chosen = this.points[this.chosen]
    const kept = this.points.filter((each) => each === chosen || each[0] !== chosen?.[0])
    return kept.sort((a, b) => a[0] - b[0])
  }

  send() {
    clearTimeout(this.keyTimer)
    this.keyTimer = null
    this.positions.release()
    const chosen = this.points[this.chosen]
    const hadFocus = this.group.matches(":focus-within")
    this.points = this.settledPoints()
    this.model.send_msg({points: this.points})
    this.choose(this.points.indexOf(chosen), hadFocus)
  }

  lastPull() {
    return Math.max(this.horizon, this.points[this.chosen][0])
  }

  move(pull, payout) {
    this.points[this.chosen] = [clamp(Math.round(pull), 1, this.lastPull()), Math.max(payout, 0)]
    this.draw()
    this.boxTimer ??= setTimeout(() => this.fillBoxes(), BOX_PAUSE_MS)
  }

  // Halfway to the next point or, if there is no room there, to the one before.
  insert() {
    const [pull, payout] = this.points[this.chosen]
    const next = this.points[this.chosen + 1] ?? [this.horizon + 1, payout]
    const previous = this.points[this.chosen - 1] ?? [0, payout]
    const neighbour = [next, previous].find(([other]) => Math.abs(other - pull) > 1)
    if (!neighbour) return
    const between = Math.floor((pull + neighbour[0]) / 2)
    const slope = (neighbour[1] - payout) / (neighbour[0] - pull)
    this.points.push([between, rounded(payout + slope * (between - pull), 3)])
    this.chosen = this.points.length - 1
    this.send()
  }

  remove() {
    if (this.points.length < 2) return
    this.points.splice(this.chosen, 1)
    this.choose(Math.max(this.chosen - 1, 0), true)
    this.send()
  }

  newButton(place) {
    const button = make("button", {className: "point"})
    button.onfocus = () => { if (this.chosen !== place) this.choose(place) }
    button.onpointerdown = (event) => {
      button.setPointerCapture(event.pointerId)
      this.held = {x: event.clientX, y: event.clientY, point: this.points[place], moved: false}
      this.choose(place, true)
    }
    button.onpointermove = (event) => { if (this.held) this.dragTo(event) }
    button.onlostpointercapture = () => {
      const moved = this.held?.moved
      this.held = null
      if (moved) this.send()
      else this.draw()
    }
    return button
  }

  dragTo({clientX, clientY}) {
    const right = clientX - this.held.x
    const down = clientY - this.held.y
    if (!this.held.moved && Math.hypot(right, down) < DRAG_PIXELS) return
    this.held.moved = true
    const {x_scale, y_scale} = this.shown.view.frame
    const [pull, payout] = this.held.point
    const newPull = x_scale.invert(x_scale.compute(pull) + right)
    const newPayout = y_scale.invert(y_scale.compute(payout) + down)
    this.move(newPull, rounded(newPayout, 3))
    this.positions.offer(this.settledPoints())
  }

  keyPressed(event) {
    if (this.chosen < 0 || event.ctrlKey || event.metaKey || event.altKey) return
    const across = {ArrowLeft: -1, ArrowRight: 1}[event.key] ?? 0
    const up = {ArrowDown: -1, ArrowUp: 1}[event.key] ?? 0
    if (up || (across && event.shiftKey)) this.nudge(across, up)
    else if (across) this.choose(clamp(this.chosen + across, 0, this.points.length - 1), true)
    else if (["Delete", "Backspace"].includes(event.key)) this.remove()
    else if (["+", "=", "Insert"].includes(event.key)) this.insert()
    else if (event.key === "Enter") this.startTyping()
    else if (event.key === "Escape") this.choose(-1)
    else return
    event.preventDefault()
    event.stopPropagation()
  }

  startTyping() {
    this.fillBoxes()
    this.payoutBox.select()
  }

  // A step up or down is a twentieth of the trend's order of magnitude.
  nudge(across, up) {
    const [pull, payout] = this.points[this.chosen]
    const highest = this.shown.figure.y_range.reset_end / 1.2
    const step = 10 ** Math.floor(Math.log10(highest)) / 20
    const isTaken = this.points.some(([other]) => other === pull + across)
    clearTimeout(this.keyTimer)
    this.keyTimer = setTimeout(() => this.send(), KEY_PAUSE_MS)
    this.move(isTaken ? pull : pull + across, rounded(payout + up * step, 6))
    this.positions.offer(this.settledPoints())
  }

  valuesTyped() {
    const pull = typedInto(this.pullBox)
    const payout = typedInto(this.payoutBox)
    const pullFits = Number.isInteger(pull) && pull >= 1 && pull <= this.lastPull()
    const payoutFits = Number.isFinite(payout) && payout >= 0
    this.pullBox.setCustomValidity(pullFits ? "" : `Give a whole number from 1 to ${this.lastPull()}.`)
    this.payoutBox.setCustomValidity(payoutFits ? "" : "Give a number that is 0 or more.")
    if (!this.pullBox.reportValidity() || !this.payoutBox.reportValidity()) return
    this.move(pull, payout)
    this.send()
  }
}

export function render(parts) {
  new TrendScreen(parts)
}
