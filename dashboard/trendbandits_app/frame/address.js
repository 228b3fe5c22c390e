// Gives each step of the store's history an entry in the browser's, and keeps the steps in the
// tab's own storage, so that a reload loses neither them nor what is too large for a link.

const STEPS = "trendbandits steps "
const OPENINGS = "trendbandits openings "
const STEPS_KEPT = 200
const TRAVEL_MS = 700  // a browser keeps about 50 entries, and says nothing when asked for an older one

function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key)) ?? {}
  } catch {
    return {}
  }
}

function stored(key, text) {
  try {
    sessionStorage.setItem(key, text)
    return true
  } catch {
    return false  // the storage is full, or turned off
  }
}

function forgetAllSteps() {
  try {
    const keys = Object.keys(sessionStorage).filter((key) => key.startsWith(STEPS))
    for (const key of keys) sessionStorage.removeItem(key)
  } catch { /* the storage is turned off */ }
}

// Where the storage is full, other visits go first, and then all but the present step.
function remember(visit, steps, step) {
  if (stored(STEPS + visit, JSON.stringify(steps))) return
  forgetAllSteps()
  if (stored(STEPS + visit, JSON.stringify(steps))) return
  stored(STEPS + visit, JSON.stringify({[step]: steps[step]}))
}

function linkInTheAddress() {
  return /(^#|&)s=/.test(location.hash) ? location.hash : ""
}

// -1 for Undo and 1 for Redo. A text box has an undo of its own.
function stepOfKey(event) {
  const target = event.composedPath()[0]
  const isTyping = target.matches?.("input[type=text], input[type=number], textarea")
  if (isTyping || event.altKey || !(event.ctrlKey || event.metaKey)) return 0
  const key = event.key?.toLowerCase()
  if (key === "z") return event.shiftKey ? 1 : -1
  return key === "y" ? 1 : 0
}

export function render({model, el}) {
  const visit = history.state?.visit ?? String(Date.now())
  const steps = recall(STEPS + visit)
  let depth = history.state?.depth ?? 0  // how many entries of this visit lie behind the present one
  let arrived = null  // ends a journey through the history that this script began
  let queue = Promise.resolve()

  async function travel(entries) {
    await new Promise((resolve) => {
      arrived = resolve
      history.go(entries)
      setTimeout(resolve, TRAVEL_MS)
    })
    arrived = null
  }

  async function follow({step, last, whole, link}) {
    const at = history.state?.step ?? step
    const isNew = last && step > at && steps[step] !== whole
    for (const other of Object.keys(steps).map(Number)) {
      if ((last && other > step) || other < step - STEPS_KEPT) delete steps[other]
    }
    steps[step] = whole
    remember(visit, steps, step)
    const address = location.pathname + location.search + (link ? `#${link}` : "")
    if (isNew) {
      depth += 1
      history.pushState({visit, step, depth}, "", address)
      return
    }
    const entries = Math.max(step - at, -depth)  // never off the page
    if (entries !== 0) await travel(entries)
    history.replaceState({visit, step, depth}, "", address)
  }

  function openTheAddress(first) {
    history.replaceState(null, "")
    model.send_msg({address: linkInTheAddress(), first})
  }

  model.on("msg:custom", (message) => {
    queue = queue.then(() => follow(message)).catch(console.warn)
  })
  model.on("openings", () => stored(OPENINGS + visit, model.openings))
  addEventListener("popstate", ({state}) => {
    depth = state?.depth ?? depth + 1
    if (arrived) arrived()
    else if (state?.visit === visit && state.step in steps) model.send_msg({went: state.step})
    else openTheAddress(false)
  })
  addEventListener("keydown", (event) => {
    const key = stepOfKey(event)
    if (key === 0) return
    event.preventDefault()
    model.send_msg({key})
  })
  addEventListener("pagehide", () => model.send_msg({left: true}))
  addEventListener("pageshow", ({persisted}) => {
    if (persisted) location.reload()  // its session has ended
  })
  reloadWhenCutOff(el)

  const step = history.state?.step
  if (steps[step]) {
    const openings = JSON.stringify(recall(OPENINGS + visit))
    model.send_msg({reloaded: step, steps: JSON.stringify(steps), openings})
  } else {
    openTheAddress(true)
  }
}
