// Draws the tree of controls that form.py describes, and reports what the user does.
// Text only ever enters the page as text nodes.

function make(tag, props = {}, ...children) {
  const el = Object.assign(document.createElement(tag), props)
  el.append(...children)
  return el
}

const caption = (node) => make("span", {className: "label"}, node.label)

// A typed number goes as a number; anything else goes as typed, for Python to refuse.
// Three digits after a separator are thousands in a box for whole numbers, and unclear elsewhere.
function typed(text, whole) {
  const plain = whole && /^[1-9]\d{0,2}([,.'\s]\d{3})+$/.test(text.trim()) ? text.replace(/\D/g, "")
    : text.trim().replace(/^(-?\d*),(\d{1,2}|\d{4,})$/, "$1.$2").replace(/^(-?0),/, "$1.")
  return plain !== "" && Number.isFinite(Number(plain)) ? Number(plain) : text
}

// Short enough for a slider's box.
function brief(value) {
  if (Math.abs(value) >= 1e6) return (+value.toPrecision(3)).toExponential().replace("+", "")
  return Number.isInteger(value) ? value : +value.toPrecision(4)
}

function field(node, send, read) {
  const input = make("input", {type: "text", ariaLabel: node.label, spellcheck: false})
  let typing = false, whole = false
  input.oninput = () => { typing = true }
  input.onblur = () => { typing = false }
  input.onchange = () => { typing = false; send(read(input.value, whole)) }
  const update = (now) => { whole = now.whole; if (!typing && !now.error) input.value = now.value }
  return {parts: [caption(node), input], input, update}
}

function cell(tag, content) {
  const {text, color, dash, help, style} = typeof content === "string" ? {text: content} : content
  const el = make(tag, {className: style ?? ""}, text)
  if (help) el.dataset.help = help
  if (color) {
    const key = make("i", {className: "key"})
    key.style.borderTop = `4px ${{dashed: "dashed", dotted: "dotted", dotdash: "dotted"}[dash] ?? "solid"} ${color}`
    el.prepend(key)
  }
  return el
}

// Each kind builds its parts once. `update` takes a newer description; `box` holds children.
const KINDS = {
  row() {
    const box = make("div", {className: "items"})
    return {parts: [box], box}
  },
  section(node) {
    const box = make("div", {className: "items"})
    const details = make("details", {open: node.open}, make("summary", {}, node.label), box)
    let open = node.open
    const update = (now) => { if (now.open && !open) details.open = true; open = now.open }
    return {parts: [details], box, update}
  },
  menu(node) {
    const box = make("div", {className: "items", popover: "auto"})
    const button = make("button", {popoverTargetElement: box}, node.label)
    button.onclick = () => {
      const {bottom, right} = button.getBoundingClientRect()
      const top = Math.min(bottom + 6, innerHeight - 280)
      const margin = node.style === "link" ? 16 : Math.max(8, innerWidth - right)
      Object.assign(box.style, {top: `${top}px`, right: `${margin}px`, maxHeight: `${innerHeight - top - 12}px`})
    }
    box.onclick = (event) => { if (event.target.closest("button")) box.hidePopover() }
    return {parts: [button, box], box}
  },
  text() {
    const p = make("p")
    const update = (now) => p.replaceChildren(now.lead ? make("b", {}, now.lead, " ") : "", now.value)
    return {parts: [p], update}
  },
  button(node, send) {
    const button = make("button", {onclick: () => send(null)})
    const update = (now) => button.replaceChildren(now.label, now.detail ? make("small", {}, now.detail) : "")
    return {parts: [button], update}
  },
  number: (node, send) => field(node, send, typed),
  entry: (node, send) => field(node, send, (text) => text),
  slider(node, send) {
    const box = field(node, send, typed)
    const range = make("input", {type: "range", ariaLabel: `${node.label} slider`})
    let held = false
    const paint = () => range.style.setProperty("--share", `${100 * (range.value - range.min) / (range.max - range.min)}%`)
    range.oninput = () => { held = true; box.input.value = range.value; paint() }
    range.onchange = () => { held = false; send(Number(range.value)) }
    range.onpointerup = range.onblur = () => { held = false }
    const update = (now) => {
      if (held) return
      Object.assign(range, {min: now.low, max: now.high, step: now.step, value: now.value})
      box.update({...now, value: brief(now.value)})
      paint()
    }
    return {parts: [box.parts[0], range, box.input], update}
  },
  switch(node, send) {
    const input = make("input", {type: "checkbox", onchange: () => send(input.checked)})
    const update = (now) => { input.checked = now.value }
    return {parts: [make("label", {}, input, caption(node))], update}
  },
  select(node, send) {
    const select = make("select", {ariaLabel: node.label, onchange: () => send(select.selectedIndex)})
    const update = (now) => {
      select.replaceChildren(...now.options.map((option) => make("option", {}, option)))
      select.selectedIndex = now.value
    }
    return {parts: [caption(node), select], update}
  },
  segments(node, send) {
    const tabs = node.style.includes("tabs")
    const group = make("div", {role: tabs ? "tablist" : "radiogroup", ariaLabel: node.label})
    const update = (now) => {
      while (group.children.length > now.options.length) group.lastChild.remove()
      now.options.forEach((option, i) => {
        const button = group.children[i] ?? group.appendChild(make("button", {onclick: () => send(i)}))
        Object.assign(button, {role: tabs ? "tab" : "radio", textContent: option})
        button[tabs ? "ariaSelected" : "ariaChecked"] = i === now.value
      })
    }
    return {parts: [caption(node), group], update}
  },
  upload(node, send) {
    const input = make("input", {type: "file", accept: node.accept, hidden: true, ariaLabel: node.label})
    input.onchange = () => {
      const [file] = input.files
      if (!file) return
      const reader = new FileReader()
      reader.onload = () => send({size: file.size, content: reader.result.split(",")[1] ?? ""})
      file.size > node.limit ? send({size: file.size}) : reader.readAsDataURL(file)
      input.value = ""  // so that the same file can be chosen again
    }
    return {parts: [make("button", {onclick: () => input.click()}, node.label), input]}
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
  // Keeps the address bar on the scenario, so a reload loses nothing. That is also how a lost
  // connection recovers: Bokeh's own reconnection could land in a new session on the opening link.
  address(node, send) {
    const last = sessionStorage.getItem("last link")
    if (node.refused && last) send({resume: JSON.parse(last)})
    const notice = make("div", {className: "lost", role: "alert", popover: "manual"}, "The connection was lost. Reconnecting…")
    const recover = () => fetch(document.querySelector("script[src]").src, {method: "HEAD", cache: "no-store"})
      .then((reply) => reply.ok ? location.reload() : Promise.reject())
      .catch(() => setTimeout(recover, 2000))
    Bokeh.documents[0].on_event("connection_lost", () => { notice.showPopover(); setTimeout(recover, 1000) })
    addEventListener("pagehide", () => send({left: true}))
    const update = ({links}) => {
      const url = new URL(location)
      for (const [name, link] of Object.entries(links)) link ? url.searchParams.set(name, link) : url.searchParams.delete(name)
      history.replaceState(null, "", url)
      sessionStorage.setItem("last link", JSON.stringify(links))
    }
    return {parts: [notice], update}
  },
}

function build(node, model) {
  const item = KINDS[node.kind](node, (value) => model.send_msg({key: node.key, value}))
  const error = make("p", {className: "refusal", role: "alert"})
  return {...item, error, el: make("div", {}, ...item.parts, error), items: new Map()}
}

function refresh(item, node, model) {
  const {children, ...own} = node
  const described = JSON.stringify(own)
  if (described !== item.described) {
    item.described = described
    item.el.className = `control ${node.kind} ${node.style ?? ""} ${node.error ? "refused" : ""}`
    item.el.inert = Boolean(node.disabled)
    item.el.style.setProperty("--tone", node.color ?? "")
    node.help ? item.el.dataset.help = node.help : delete item.el.dataset.help
    item.error.textContent = node.error ?? ""
    if (node.error) item.el.closest("[popover]")?.showPopover()  // a menu may have closed over it
    item.update?.(node)
  }
  if (item.box) reconcile(item, children, model)
}

// Controls that stay are left in place, so they keep their focus and what is typed in them.
function reconcile(parent, nodes, model) {
  const id = (node) => `${node.kind} ${node.key} ${node.kind === "button" ? "" : node.label}`
  const old = parent.items
  parent.items = new Map(nodes.map((node) => [id(node), old.get(id(node)) ?? build(node, model)]))
  for (const [key, item] of old) if (!parent.items.has(key)) item.el.remove()
  nodes.forEach((node, i) => {
    const item = parent.items.get(id(node))
    refresh(item, node, model)
    if (parent.box.children[i] !== item.el) parent.box.insertBefore(item.el, parent.box.children[i] ?? null)
  })
}

function tooltip(root) {
  const tip = make("div", {className: "tip", role: "tooltip", popover: "manual"})
  let timer
  const hide = () => { clearTimeout(timer); if (tip.isConnected) tip.hidePopover() }
  const show = (event) => {
    hide()
    const owner = event.target.closest("[data-help]")
    if (!owner || event.buttons || (event.type === "focusin" && !event.target.matches("button:focus-visible, [type=checkbox]:focus-visible"))) return
    timer = setTimeout(() => {
      if (!owner.isConnected) return
      tip.textContent = owner.dataset.help
      tip.showPopover()
      const {left, right, top, bottom} = owner.getBoundingClientRect()
      const beside = right + tip.offsetWidth + 20 < innerWidth && top > 60
      const x = beside ? right + 12 : Math.min(left, innerWidth - tip.offsetWidth - 8)
      const y = Math.min(beside ? top : bottom + 6, innerHeight - tip.offsetHeight - 8)
      Object.assign(tip.style, {left: `${x}px`, top: `${y}px`})
    }, 450)
  }
  for (const name of ["pointerover", "focusin"]) root.addEventListener(name, show)
  for (const name of ["pointerleave", "pointerdown", "focusout", "keydown"]) root.addEventListener(name, hide)
  return tip
}

async function save({filename, content, copy}) {
  if (copy && await navigator.clipboard?.writeText(copy).then(() => true, () => false)) return
  const href = URL.createObjectURL(new Blob([copy ?? Uint8Array.from(atob(content), (c) => c.charCodeAt(0))]))
  make("a", {href, download: filename}).click()
  setTimeout(() => URL.revokeObjectURL(href), 60000)
}

export function render({model, el}) {
  const root = {box: make("div", {className: "form"}), items: new Map()}
  const draw = () => reconcile(root, JSON.parse(model.tree), model)
  model.on("tree", draw)
  model.on("msg:custom", save)
  draw()
  el.append(root.box, tooltip(root.box))
}
