// Help bubbles, for a pointer that rests on a control and for the keyboard's focus.

const TIP_DELAY_MS = 450
const FORMS = new Set()

const overlap = (a, b) => Math.max(0, Math.min(a.right, b.right) - Math.max(a.left, b.left))
  * Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top))

// The nearest place in which the bubble hides no control, or else the fewest.
function place(tip, owner, root) {
  const {offsetWidth: width, offsetHeight: height} = tip, own = owner.getBoundingClientRect()
  const all = (owner.closest(":popover-open") ?? root).getBoundingClientRect()
  const controls = [...FORMS].flatMap((form) => [...form.querySelectorAll("input, select, button, summary")])
    .filter((control) => control.checkVisibility()).map((control) => control.getBoundingClientRect())
  const places = [
    [own.right + 10, own.top], [own.left, own.bottom + 6], [own.left, own.top - height - 6], [own.left - width - 10, own.top],
    [all.right + 10, own.top], [all.left - width - 10, own.top], [own.left, all.bottom + 6], [own.left, own.bottom + 100],
  ].map(([x, y]) => new DOMRect(
    Math.max(8, Math.min(x, innerWidth - width - 8)), Math.max(8, Math.min(y, innerHeight - height - 8)), width, height,
  ))
  const hidden = places.map((rect) => [own, ...controls].reduce((sum, control) => sum + overlap(rect, control), 0))
  const {left, top} = places[hidden.indexOf(Math.min(...hidden))]
  Object.assign(tip.style, {left: `${left}px`, top: `${top}px`})
}

function tooltip(root) {
  const tip = make("div", {className: "tip", role: "tooltip", popover: "manual"})
  let timer
  const hide = () => { clearTimeout(timer); if (tip.isConnected) tip.togglePopover(false) }
  const show = (event) => {
    hide()
    const owner = event.target.closest("[data-help]")
    const wanted = event.type === "focusin" ? event.target.matches(":focus-visible:not([type=text])") : event.pointerType !== "touch" && !event.buttons
    if (!owner || !wanted) return
    timer = setTimeout(() => {
      if (!owner.checkVisibility()) return
      tip.replaceChildren(...words(owner.dataset.help))
      Object.assign(tip.style, {left: 0, top: 0})
      tip.showPopover()
      place(tip, owner, root)
    }, TIP_DELAY_MS)
  }
  for (const name of ["pointerover", "focusin"]) root.addEventListener(name, show)
  for (const name of ["pointerleave", "pointerdown", "focusout", "keydown"]) root.addEventListener(name, hide)
  FORMS.add(root)
  return tip
}
