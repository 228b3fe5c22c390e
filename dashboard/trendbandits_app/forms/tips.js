// Help bubbles, for a pointer that rests on a control and for the keyboard's focus.

const TIP_DELAY_MS = 450
const FORMS = new Set()

function overlap(a, b) {
  const width = Math.min(a.right, b.right) - Math.max(a.left, b.left)
  const height = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top)
  return Math.max(width, 0) * Math.max(height, 0)
}

function visibleControls() {
  return [...FORMS]
    .flatMap((form) => [...form.querySelectorAll("input, select, button, summary")])
    .filter((control) => control.checkVisibility())
    .map((control) => control.getBoundingClientRect())
}

// The nearest place in which the bubble hides no control, or else the fewest.
function place(tip, owner, root) {
  const {offsetWidth: width, offsetHeight: height} = tip
  const own = owner.getBoundingClientRect()
  const all = (owner.closest(":popover-open") ?? root).getBoundingClientRect()
  const corners = [
    [own.right + 10, own.top],
    [own.left, own.bottom + 6],
    [own.left, own.top - height - 6],
    [own.left - width - 10, own.top],
    [all.right + 10, own.top],
    [all.left - width - 10, own.top],
    [own.left, all.bottom + 6],
    [own.left, own.bottom + 100],
  ]
  const within = (start, size, room) => Math.max(8, Math.min(start, room - size - 8))
  const places = corners.map(([x, y]) => {
    return new DOMRect(within(x, width, innerWidth), within(y, height, innerHeight), width, height)
  })
  const controls = [own, ...visibleControls()]
  const hidden = places.map((rect) => controls.reduce((sum, each) => sum + overlap(rect, each), 0))
  const {left, top} = places[hidden.indexOf(Math.min(...hidden))]
  Object.assign(tip.style, {left: `${left}px`, top: `${top}px`})
}

// Not for a finger, a drag, or a box that is being typed in.
function asksForHelp(event) {
  if (event.type === "focusin") return event.target.matches(":focus-visible:not([type=text])")
  return event.pointerType !== "touch" && !event.buttons
}

function tooltip(root) {
  const tip = make("div", {className: "tip", role: "tooltip", popover: "manual"})
  let timer
  const hide = () => {
    clearTimeout(timer)
    if (tip.isConnected) tip.togglePopover(false)
  }
  const show = (owner) => {
    if (!owner.checkVisibility()) return
    tip.replaceChildren(...words(owner.dataset.help))
    Object.assign(tip.style, {left: 0, top: 0})
    tip.showPopover()
    place(tip, owner, root)
  }
  const showSoon = (event) => {
    hide()
    const owner = event.target.closest("[data-help]")
    if (owner && asksForHelp(event)) timer = setTimeout(show, TIP_DELAY_MS, owner)
  }
  for (const name of ["pointerover", "focusin"]) root.addEventListener(name, showSoon)
  for (const name of ["pointerleave", "pointerdown", "focusout", "keydown"]) root.addEventListener(name, hide)
  FORMS.add(root)
  return tip
}
