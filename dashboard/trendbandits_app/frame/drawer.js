// Shows the designer beside the tab or, where there is no room for both, over it on request.

const ROOM_FOR_BOTH = 1000
const SLIDERS = "M3 6h9m4 0h5M3 12h3m4 0h11M3 18h11m4 0h3M14 3.5v5M8 9.5v5M16 15.5v5"
const CROSS = "M6 6l12 12M18 6L6 18"

export function render({model, el, view}) {
  el.innerHTML = `<div>
    <button aria-label="Design" title="Show or hide the designer">
      <svg viewBox="0 0 24 24"><path/></svg><span>Design</span>
    </button>
    <img alt=""><b>trendbandits</b>
  </div>`
  el.querySelector("img").src = model.logo
  const button = el.querySelector("button")
  const frame = view.parent.parent.el
  const part = (name) => frame.shadowRoot.querySelector(name)
  const isCovering = () => frame.dataset.designer === "over"
  let narrow = null
  let open = false

  function draw() {
    const shown = open && model.available
    if (!shown) frame.dataset.designer = "closed"
    else frame.dataset.designer = narrow ? "over" : "beside"
    button.ariaExpanded = shown
    button.disabled = !model.available
    el.querySelector("path").setAttribute("d", isCovering() ? CROSS : SLIDERS)
    part(".designer")?.toggleAttribute("inert", !shown)
    part(".main")?.toggleAttribute("inert", isCovering())
  }

  function setOpen(wanted) {
    open = wanted
    draw()
  }

  button.onclick = () => setOpen(!open)
  frame.addEventListener("click", (event) => {
    const path = event.composedPath()
    // The tab behind is inert, so a click on it reaches the frame. Choosing a tab uncovers it too.
    const uncovers = path[0] === frame || path.some((each) => each.role === "tab")
    if (isCovering() && uncovers) setOpen(false)
    if (path.some((each) => each.classList?.contains("opens-designer"))) setOpen(true)
  })
  frame.addEventListener("keydown", (event) => {
    if (!isCovering() || event.key !== "Escape" || event.defaultPrevented) return
    setOpen(false)
    button.focus()
  })
  const resized = new ResizeObserver(() => {
    const isNarrow = frame.offsetWidth < ROOM_FOR_BOTH
    if (frame.offsetWidth === 0 || isNarrow === narrow) return
    narrow = isNarrow
    setOpen(!narrow)
  })
  resized.observe(frame)
  model.on("available", draw)
}
