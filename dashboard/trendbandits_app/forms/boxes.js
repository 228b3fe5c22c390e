// The parts that only show something. `box` holds their children.

const KEY_STYLES = {dashed: "dashed", dotted: "dotted", dashdot: "dotted"}

function cell(tag, content) {
  const {text, color, dash, help, style} = typeof content === "string" ? {text: content} : content
  const el = make(tag, {className: style ?? ""}, ...words(text))
  if (help) el.dataset.help = help
  if (color) {
    const key = make("i", {className: "key"})
    key.style.borderTop = `4px ${KEY_STYLES[dash] ?? "solid"} ${color}`
    el.prepend(key)
  }
  return el
}

// Below its button and towards the middle of the screen, or across a narrow one.
function dropDown(box, button) {
  const {left, right, bottom} = button.getBoundingClientRect()
  const leftward = left + right > innerWidth
  const top = Math.max(8, Math.min(bottom + 6, innerHeight - 280))
  const fromTheEdge = leftward ? innerWidth - right : left
  const margin = innerWidth < 600 ? 8 : Math.max(8, fromTheEdge)
  Object.assign(box.style, {
    top: `${top}px`,
    left: leftward ? "auto" : `${margin}px`,
    right: leftward ? `${margin}px` : "auto",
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
    const summary = make("summary", {}, ...words(node.label))
    const details = make("details", {open: node.open}, summary, box)
    let wasOpen = node.open
    // The server can open a section, but only the user closes one.
    const update = (now) => {
      if (now.open && !wasOpen) details.open = true
      wasOpen = now.open
    }
    return {parts: [details], box, update}
  },

  menu() {
    const box = make("div", {className: "items", popover: "auto"})
    const button = make("button", {popoverTargetElement: box})
    box.onbeforetoggle = ({newState}) => {
      if (newState === "open") dropDown(box, button)
      else box.style.cssText = ""
    }
    box.onclick = ({target}) => {
      const pressed = target.closest("button")
      if (pressed && !pressed.popoverTargetElement) box.togglePopover(false)
    }
    addEventListener("resize", () => {
      if (box.isConnected && !button.checkVisibility()) box.togglePopover(false)
    })
    return {parts: [button, box], box, update: (now) => label(button, now.label)}
  },

  disclosure() {
    const box = make("div", {className: "items", hidden: true})
    const button = make("button", {ariaExpanded: false})
    const unfold = (open) => {
      box.hidden = !open
      button.ariaExpanded = open
      // On a phone, that leaves room below for the plot that these controls change.
      if (open && innerWidth < 600) button.scrollIntoView({block: "start"})
      else if (open) box.scrollIntoView({block: "nearest"})
    }
    button.onclick = () => unfold(box.hidden)
    button.onkeydown = box.onkeydown = ({key}) => {
      if (key !== "Escape") return
      unfold(false)
      button.focus()
    }
    return {parts: [button, box], box, update: (now) => label(button, now.label)}
  },

  text(node) {
    const paragraph = make("p", {role: node.role ?? null})
    const update = (now) => {
      const lead = now.lead ? make("b", {}, ...words(now.lead), " ") : ""
      paragraph.replaceChildren(lead, ...words(now.value))
    }
    return {parts: [paragraph], update}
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
