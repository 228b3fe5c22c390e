// Draws the tree of controls that form.py describes, and reports what the user does.

const KINDS = {...INPUTS, ...BOXES}
let messages = Date.now()  // numbers them, above any from before a reload

// `form` has the component's model, and what sends the positions of each of its sliders.
function build(node, form) {
  const send = (value) => {
    messages += 1
    item.sent = messages
    form.model.send_msg({key: node.key, value, number: messages})
  }
  const positions = new PositionSender((value) => form.model.send_msg({key: node.key, value, held: true}))
  if (node.kind === "slider") form.positions.set(node.key, positions)
  const item = {...KINDS[node.kind](node, send, positions), sent: 0, items: new Map()}
  item.error = make("p", {className: "refusal", role: "alert"})
  item.el = make("div", {}, ...item.parts, item.error)
  return item
}

function refresh(item, node, form) {
  const {children, ...own} = node
  const described = JSON.stringify(own)
  if (described !== item.described) {
    item.described = described
    restyle(item, node)
    // An answer to an earlier message would undo what the user has done since.
    const isUpToDate = (node.heard ?? 0) >= item.sent
    if (isUpToDate || node.kind === "button") item.update?.(node)
    for (const input of inputsOf(item)) {
      input.disabled = Boolean(node.disabled)
      if (node.help) input.ariaDescription = node.help
    }
  }
  if (item.box) reconcile(item, children, form)
}

function restyle(item, node) {
  item.el.className = `control ${node.kind} ${node.style ?? ""}`
  item.el.classList.toggle("refused", Boolean(node.error))
  item.el.style.setProperty("--tone", node.color ?? "")
  if (node.help) item.el.dataset.help = node.help
  else delete item.el.dataset.help
  item.error.replaceChildren(...(node.error ? words(node.error) : []))
  if (node.error) reveal(item.el)
}

// Its own inputs, without those of its children.
function inputsOf(item) {
  if (item.box) return item.parts.filter((part) => part.matches("button"))
  return item.el.querySelectorAll("input, select, button")
}

// A menu may have closed over a control that was then refused.
function reveal(el) {
  const menu = el.parentElement?.closest("[popover]")
  if (!menu || el.checkVisibility()) return
  reveal(menu.parentElement)
  menu.showPopover()
}

// Buttons and menus can change their labels. Any other control is another one under a new label.
function identity(node) {
  const keepsItself = ["button", "menu"].includes(node.kind)
  return `${node.kind} ${node.key} ${keepsItself ? "" : node.label}`
}

// Controls that stay are left in place, so they keep their focus and what is typed in them.
function reconcile(parent, nodes, form) {
  const old = parent.items
  parent.items = new Map()
  for (const node of nodes) {
    parent.items.set(identity(node), old.get(identity(node)) ?? build(node, form))
  }
  for (const [key, item] of old) {
    if (!parent.items.has(key)) item.el.remove()
  }
  nodes.forEach((node, place) => {
    const item = parent.items.get(identity(node))
    refresh(item, node, form)
    const there = parent.box.children[place] ?? null
    if (there !== item.el) parent.box.insertBefore(item.el, there)
  })
}

async function copied(text) {
  try {
    await navigator.clipboard.writeText(text)
    return true
  } catch {
    return false  // as on plain HTTP from another machine
  }
}

async function save({filename, content, copy}) {
  if (copy && await copied(copy)) return
  const data = copy ?? Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0))
  const href = URL.createObjectURL(new Blob([data]))
  make("a", {href, download: filename}).click()
  setTimeout(() => URL.revokeObjectURL(href), 60000)
}

// A notebook's kernel holds its results back until it hears that the output is on the screen.
function announce(model, view) {
  if (Bokeh.index[view.root.model.id]) model.send_msg("shown")
  else setTimeout(announce, 50, model, view)
}

export function render({model, el, view}) {
  acknowledgeModels(view)
  if (window.PyViz?.comm_manager) announce(model, view)
  el.className = ""  // Panel names it "form" too
  const form = {model, positions: new Map()}
  const root = {box: make("div", {className: "form"}), items: new Map()}
  const draw = () => reconcile(root, JSON.parse(model.tree), form)
  model.on("tree", draw)
  model.on("msg:custom", (message) => {
    if (message.held) form.positions.get(message.held)?.answered(message)
    else save(message)
  })
  draw()
  el.append(root.box, tooltip(root.box))
}
