// Shows a blueprint's figure with the numbers that plot.py sends.

const CLICK_PIXELS = 4  // a pointer that moves further draws a box to zoom in on

const LEAST_LABEL_PIXELS = 10
const RULER = document.createElement("canvas").getContext("2d")

class Screen {
  constructor({model, el, view}) {
    this.model = model
    this.host = view.el
    this.Document = view.model.document.constructor
    this.caption = make("div", {className: "caption"})
    this.holder = make("div", {className: "holder"})
    this.readout = make("div", {className: "readout", role: "tooltip", hidden: true})
    this.state = null
    this.shown = null  // {key, document, figure, view, ends}
    this.building = false
    this.pointer = null
    el.className = "screen"
    el.append(this.caption, this.holder)
    this.holder.append(this.readout)
    acknowledgeModels(view)
    this.listenToThePointer()

    // A figure is built only when it first has room, so a hidden one costs nothing.
    const resized = new ResizeObserver(() => { if (!this.isCurrent()) this.update() })
    const repaint = () => this.shown?.view.request_repaint()  // a canvas does not follow CSS
    // The stylesheet's `display` would override the one with which Bokeh hides a part.
    const hide = () => { view.el.hidden = !view.model.visible }
    hide()
    model.on("visible", hide)
    resized.observe(this.holder)
    addEventListener("trendbandits theme", repaint)
    model.on("state", () => this.update())
    model.on("blueprint", () => this.update())
    model.on("faded", () => this.fade())
    model.on("remove", () => {
      resized.disconnect()
      removeEventListener("trendbandits theme", repaint)
      this.discard(this.shown)
    })
    this.fade()
    this.update()
  }

  // A subclass can draw over the figure here.
  painted() {}

  isCurrent() {
    return this.shown?.key === this.state?.key
  }

  fade() {
    this.holder.parentElement.classList.toggle("faded", this.model.faded)
  }

  update() {
    const state = JSON.parse(this.model.state)
    if (!state) return
    if (state.caption !== this.state?.caption) this.caption.innerHTML = state.caption
    this.state = state
    if (this.isCurrent()) this.feed(this.shown)
    else this.build()
  }

  // The old figure stays until the new one has been painted, so that nothing flickers.
  async build() {
    const {key, name} = this.state
    const hasArrived = this.model.blueprint.startsWith(key)
    if (this.building || !hasArrived || !this.holder.offsetWidth) return
    this.building = true
    const document = this.Document.from_json(JSON.parse(this.model.blueprint.slice(key.length)))
    document.config.notifications = null  // the page's own document has those
    const [figure] = document.roots()
    const built = {key, document, figure, view: null, ends: {}}
    this.setFonts(figure)
    this.feed(built)
    const place = make("div", {className: "place unpainted"})
    this.holder.prepend(place)
    const views = await Bokeh.embed.add_document_standalone(document, place)
    built.view = views.get_one(figure)
    await built.view.ready
    this.discard(this.shown)
    this.shown = built
    figure.name = name
    place.classList.remove("unpainted")
    const painted = () => {
      this.setFonts(figure, built.view.frame.bbox)
      this.painted()
    }
    built.view.repainted.connect(painted)
    this.building = false
    this.describe()
    painted()
    if (this.state !== built.state) this.update()
  }

  discard(shown) {
    if (!shown) return
    const place = shown.view.el.parentElement
    shown.document.clear()
    Bokeh.documents.splice(Bokeh.documents.indexOf(shown.document), 1)
    place?.remove()
  }

  // Fonts are set here and not in CSS, which an axis cannot read until after the first layout.
  // A label that is longer than its axis gets smaller letters, since Bokeh would cut it off.
  setFonts(figure, {width, height} = {}) {
    const {fontFamily, fontSize} = getComputedStyle(this.holder)
    RULER.font = `${fontSize} ${fontFamily}`
    for (const [axis, length] of [[figure.below[0], width], [figure.left[0], height]]) {
      const needed = RULER.measureText(axis.axis_label ?? "").width
      const share = length > 0 && length < needed ? length / needed : 1
      const labelPixels = Math.max(LEAST_LABEL_PIXELS, Math.floor(share * parseFloat(fontSize)))
      const ticks = axis.type === "CategoricalAxis" ? "group" : "major_label"  // bars are in groups
      axis.setv({
        axis_label_text_font: fontFamily,
        axis_label_text_font_size: `${labelPixels}px`,
        [`${ticks}_text_font`]: fontFamily,
        [`${ticks}_text_font_size`]: fontSize,
      })
    }
  }

  feed(shown) {
    const {events, ends, colors} = this.state
    shown.state = this.state
    if (colors) {  // both ends at once, since each change recolours all the cells
      const [low, high] = colors
      colorBarOf(shown.figure).color_mapper.setv({low, high})
    }
    shown.document.apply_json_patch({events})
    // A zoom stays in the browser, and lasts until its axis has other ends.
    for (const [side, span] of Object.entries(ends)) {
      if (!span || String(span) === String(shown.ends[side])) continue
      const [start, end] = span
      shown.figure[`${side}_range`].setv({start, end, reset_start: start, reset_end: end})
    }
    shown.ends = ends
    if (shown === this.shown) this.describe()
  }

  describe() {
    Object.assign(this.shown.view.el, {role: "figure", ariaLabel: this.state.spoken})
    this.read()
  }

  listenToThePointer() {
    let pressed = null
    this.holder.onpointermove = (event) => {
      this.pointer = event.buttons && event.pointerType === "mouse" ? null : event
      this.read()
    }
    this.holder.onpointerleave = () => {
      this.pointer = null
      this.read()
    }
    this.holder.onpointerdown = (event) => { pressed = event }
    this.holder.onclick = (event) => {
      const moved = Math.hypot(event.clientX - pressed?.clientX, event.clientY - pressed?.clientY)
      const place = this.placeOf(event)
      const isTouch = pressed?.pointerType === "touch"
      if (!place || !this.state.takes_clicks || (moved > CLICK_PIXELS && !isTouch)) return
      this.model.send_msg({x: place.x, y: place.y})
    }
  }

  // Where a pointer is in the data's coordinates, or null if it is outside the axes.
  placeOf({clientX, clientY}) {
    if (!this.shown) return null
    const {frame, el} = this.shown.view
    const {left, top} = el.getBoundingClientRect()
    const sx = clientX - left
    const sy = clientY - top
    if (!frame.bbox.contains(sx, sy)) return null
    return {x: frame.x_scale.invert(sx), y: frame.y_scale.invert(sy), sx, sy}
  }

  read() {
    const place = this.pointer && this.placeOf(this.pointer)
    const rows = place ? readingsAt(this.shown.figure, place) : null
    // Bokeh has just set its own cursor for this move.
    if (rows && this.state.takes_clicks) this.shown.view.canvas_view.events_el.style.cursor = "pointer"
    this.readout.hidden = !rows?.length || !this.state.reads_out
    if (!this.readout.hidden) showReadings(this.readout, rows, place)
  }
}
