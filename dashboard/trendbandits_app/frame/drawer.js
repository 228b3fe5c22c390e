// Shows the designer beside the tab or, where there is no room for both, over it on request.

const ROOM_FOR_BOTH = 1000
const SLIDERS = "M3 6h9m4 0h5M3 12h3m4 0h11M3 18h11m4 0h3M14 3.5v5M8 9.5v5M16 15.5v5"
const CROSS = "M6 6l12 12M18 6L6 18"

export function render({model, el, view}) {
  el.innerHTML = `<div><button aria-label="Design" title="Show or hide the designer"><svg viewBox="0 0 24 24"><path/></svg>
    <span>Design</span></button><img alt=""><b>trendbandits</b></div>`
  const button = el.querySelector("button"), frame = view.parent.parent.el
  const part = (name) => frame.shadowRoot.querySelector(name)
  el.querySelector("img").src = model.logo
  let narrow = null, open = false

  function draw() {
    const shown = open && model.available, over = shown && narrow
    frame.dataset.designer = over ? "over" : shown ? "beside" : "closed"
    Object.assign(button, {ariaExpanded: shown, disabled: !model.available})
    el.querySelector("path").setAttribute("d", over ? CROSS : SLIDERS)
    part(".designer")?.toggleAttribute("inert", !shown)
    part(".main")?.toggleAttribute("inert", over)
  }
  const set = (wanted) => { open = wanted; draw() }
  const covering = () => frame.dataset.designer === "over"

  button.onclick = () => set(!open)
  // The tab behind is inert, so a click on it reaches the frame. Choosing a tab uncovers it too.
  frame.addEventListener("click", (event) => {
    const path = event.composedPath()
    if (covering() && (path[0] === frame || path.some((each) => each.role === "tab"))) set(false)
  })
  frame.addEventListener("keydown", (event) => {
    if (covering() && event.key === "Escape" && !event.defaultPrevented) { set(false); button.focus() }
  })
  new ResizeObserver(() => {
    if (frame.offsetWidth && narrow !== frame.offsetWidth < ROOM_FOR_BOTH) {
      narrow = frame.offsetWidth < ROOM_FOR_BOTH
      set(!narrow)
    }
  }).observe(frame)
  model.on("available", draw)
}
