// The parts that only show something. `box` holds their children.

function cell(tag, content) {
  const {text, color, dash, help, style} = typeof content === "string" ? {text: content} : content
  const el = make(tag, {className: style ?? ""}, ...words(text))
  if (help) el.dataset.help = help
  if (color) {
    const key = make("i", {className: "key"})
    key.style.borderTop = `4px ${{dashed: "dashed", dotted: "dotted", dotdash: "dotted", dashdot: "dotted"}[dash] ?? "solid"} ${color}`
    el.prepend(key)
  }
  return el
}

// Below its button and towards the middle of the screen, or across a narrow one.
function dropDown(box, button) {
  const {left, right, bottom} = button.getBoundingClientRect(), leftward = left + right > innerWidth
  const top = Math.max(8, Math.min(bottom + 6, innerHeight - 280))
  const margin = innerWidth < 600 ? 8 : Math.max(8, leftward ? innerWidth - right : left)
  Object.assign(box.style, {
    top: `${top}px`, left: leftward ? "auto" : `${margin}px`, right: leftward ? `${margin}px` : "auto",
    maxHeight: `${innerHeight - top - 12}px`,
  })
  box.style.setProperty("--room", `${innerWidth - margin - 8}px`)
}

const BOXES = {
  row() {
    const box = make("div", {className: "items"})
    return {parts: [box], box}
  },
  section(node) {
    const box = make("div", {className: "items"})
    const details = make("details", {open: node.open}, make("summary", {}, ...words(node.label)), box)
    let open = node.open
    const update = (now) => { if (now.open && !open) details.open = true; open = now.open }
    return {parts: [details], box, update}
  },
  menu() {
    const box = make("div", {className: "items", popover: "auto"})
    const button = make("button", {popoverTargetElement: box})
    box.onbeforetoggle = ({newState}) => newState === "open" ? dropDown(box, button) : box.style.cssText = ""
    box.onclick = ({target}) => {
      const pressed = target.closest("button")
      if (pressed && !pressed.popoverTargetElement && !pressed.closest(".stays")) box.togglePopover(false)
    }
    addEventListener("resize", () => { if (box.isConnected && !button.checkVisibility()) box.togglePopover(false) })
    return {parts: [button, box], box, update: (now) => label(button, now.label)}
  },
  text(node) {
    const p = make("p", {role: node.role ?? null})
    const update = (now) => p.replaceChildren(now.lead ? make("b", {}, ...words(now.lead), " ") : "", ...words(now.value))
    return {parts: [p], update}
  },
  progress(node) {
    const bar = make("progress", {max: 1, ariaLabel: node.label})
    return {parts: [bar], update: (now) => { bar.value = now.value }}
  },
  table(node) {
    const table = make("table", {ariaLabel: node.label})
    const line = (tag, cells) => make("tr", {}, ...cells.map((content) => cell(tag, content)))
    const update = (now) => table.replaceChildren(
      make("thead", {}, line("th", now.head)),
      make("tbody", {}, ...now.rows.map((cells) => line("td", cells))),
    )
    return {parts: [table], update}
  },
}
