// Draws the tree of controls that form.py describes, and reports what the user does.

const KINDS = {...INPUTS, ...BOXES}
let messages = Date.now()

function build(node, model) {
  const send = (value) => model.send_msg({key: node.key, value, number: item.sent = ++messages})
  const item = {...KINDS[node.kind](node, send), sent: 0, items: new Map()}
  item.error = make("p", {className: "refusal", role: "alert"})
  item.el = make("div", {}, ...item.parts, item.error)
  return item
}

function refresh(item, node, model) {
  const {children, ...own} = node
  const described = JSON.stringify(own)
  if (described !== item.described) {
    item.described = described
    item.el.className = `control ${node.kind} ${node.style ?? ""} ${node.error ? "refused" : ""}`
    item.el.style.setProperty("--tone", node.color ?? "")
    node.help ? item.el.dataset.help = node.help : delete item.el.dataset.help
    item.error.replaceChildren(...node.error ? words(node.error) : [])
    if (node.error) reveal(item.el)
    // An answer to an earlier message would undo what the user has done since.
    if ((node.heard ?? 0) >= item.sent || node.kind === "button") item.update?.(node)
    for (const input of item.box ? item.parts.filter((part) => part.matches("button")) : item.el.querySelectorAll("input, select, button")) {
      input.disabled = Boolean(node.disabled)
      if (node.help) input.ariaDescription = node.help
    }
  }
  if (item.box) reconcile(item, children, model)
}

// A menu may have closed over a control that was then refused.
function reveal(el) {
  const menu = el.parentElement?.closest("[popover]")
  if (!menu || el.checkVisibility()) return
  reveal(menu.parentElement)
  menu.showPopover()
}

// Controls that stay are left in place, so they keep their focus and what is typed in them.
function reconcile(parent, nodes, model) {
  const id = (node) => `${node.kind} ${node.key} ${["button", "menu"].includes(node.kind) ? "" : node.label}`
  const old = parent.items
  parent.items = new Map(nodes.map((node) => [id(node), old.get(id(node)) ?? build(node, model)]))
  for (const [key, item] of old) if (!parent.items.has(key)) item.el.remove()
  nodes.forEach((node, i) => {
    const item = parent.items.get(id(node))
    refresh(item, node, model)
    if (parent.box.children[i] !== item.el) parent.box.insertBefore(item.el, parent.box.children[i] ?? null)
  })
}

async function save({filename, content, copy}) {
  if (copy && await navigator.clipboard?.writeText(copy).then(() => true, () => false)) return
  const href = URL.createObjectURL(new Blob([copy ?? Uint8Array.from(atob(content), (c) => c.charCodeAt(0))]))
  make("a", {href, download: filename}).click()
  setTimeout(() => URL.revokeObjectURL(href), 60000)
}

function announce(model, view) {
  Bokeh.index[view.root.model.id] ? model.send_msg("shown") : setTimeout(announce, 50, model, view)
}

export function render({model, el, view}) {
  if (window.PyViz?.comm_manager) announce(model, view)
  el.className = ""  // Panel names it "form" too
  const root = {box: make("div", {className: "form"}), items: new Map()}
  const draw = () => reconcile(root, JSON.parse(model.tree), model)
  model.on("tree", draw)
  model.on("msg:custom", save)
  draw()
  el.append(root.box, tooltip(root.box))
}
