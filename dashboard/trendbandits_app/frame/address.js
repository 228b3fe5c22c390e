// Gives each step of the store's history an entry in the browser's, and keeps the steps in the
// tab's own storage, so that a reload loses neither them nor what is too large for a link.

const PREFIX = "trendbandits steps "
const STEPS_KEPT = 200
const TRAVEL_MS = 700  // a browser keeps about 50 entries, and says nothing when asked for an older one

function recall(visit) {
  try { return JSON.parse(sessionStorage.getItem(PREFIX + visit)) ?? {} } catch { return {} }
}

// Where the storage is full, other visits go first, and then all but the present step.
function remember(visit, steps, step) {
  for (const kept of [steps, steps, {[step]: steps[step]}]) {
    try { return sessionStorage.setItem(PREFIX + visit, JSON.stringify(kept)) } catch { /* full, or turned off */ }
    try { for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key) } catch { return }
  }
}

export function render({model, el}) {
  const visit = history.state?.visit ?? `${Date.now()}`, steps = recall(visit)
  let depth = history.state?.depth ?? 0  // how many entries of this visit lie behind the present one
  let arrived = null, queue = Promise.resolve()
  const address = () => /(^#|&)s=/.test(location.hash) ? location.hash : ""

  const travel = (entries) => new Promise((resolve) => {
    arrived = resolve
    history.go(entries)
    setTimeout(resolve, TRAVEL_MS)
  }).then(() => { arrived = null })

  async function follow({step, last, whole, link}) {
    const at = history.state?.step ?? step, added = last && step > at && steps[step] !== whole
    for (const n of Object.keys(steps)) if ((last && n > step) || n < step - STEPS_KEPT) delete steps[n]
    steps[step] = whole
    remember(visit, steps, step)
    const entries = Math.max(step - at, -depth)  // never off the page
    if (added) depth += 1
    else if (entries) await travel(entries)
    history[added ? "pushState" : "replaceState"]({visit, step, depth}, "", `${location.pathname}${location.search}${link && `#${link}`}`)
  }

  model.on("msg:custom", (message) => { queue = queue.then(() => follow(message)).catch(console.warn) })
  addEventListener("popstate", ({state}) => {
    depth = state?.depth ?? depth + 1
    if (arrived) arrived()
    else if (state?.visit === visit && state.step in steps) model.send_msg({went: state.step})
    else {
      history.replaceState(null, "")
      model.send_msg({address: address(), first: false})
    }
  })
  addEventListener("keydown", (event) => {
    const typing = event.composedPath()[0].matches?.("input[type=text], input[type=number], textarea")
    const key = {z: event.shiftKey ? 1 : -1, y: 1}[event.key?.toLowerCase()]
    if (!key || typing || event.altKey || !(event.ctrlKey || event.metaKey)) return
    event.preventDefault()
    model.send_msg({key})
  })
  addEventListener("pagehide", () => model.send_msg({left: true}))
  addEventListener("pageshow", ({persisted}) => persisted && location.reload())  // its session has ended
  reloadWhenCutOff(el)

  if (steps[history.state?.step]) model.send_msg({reloaded: history.state.step, steps: JSON.stringify(steps)})
  else {
    history.replaceState(null, "")
    model.send_msg({address: address(), first: true})
  }
}
