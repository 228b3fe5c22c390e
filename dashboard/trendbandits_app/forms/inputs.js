// The controls that take input. Each builds its parts once; `update` takes a newer description.

const KEY_PAUSE_MS = 250  // arrow presses closer together than this are one change
const PIECE_BYTES = 2e6  // a server limits the size of one message
const ARROW_STEPS = {ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1}

// A typed number goes as a number; anything else goes as typed, for Python to refuse.
// Three digits after a separator are thousands in a box for whole numbers, and unclear elsewhere.
function typedNumber(text, whole) {
  let plain = text.trim()
  const hasThousands = /^[1-9]\d{0,2}([,.'\s]\d{3})+$/.test(plain)
  if (whole && hasThousands) plain = plain.replace(/\D/g, "")
  else plain = plain.replace(/^(-?\d*),(\d{1,2}|\d{4,})$/, "$1.$2").replace(/^(-?0),/, "$1.")
  const isNumber = plain !== "" && Number.isFinite(Number(plain))
  return isNumber ? Number(plain) : text
}

// Short enough for a slider's box.
function brief(value) {
  if (Math.abs(value) >= 1e6) return Number(value.toPrecision(3)).toExponential().replace("+", "")
  return Number.isInteger(value) ? value : Number(value.toPrecision(4))
}

function base64(blob) {
  return new Promise((resolve) => {
    const reader = new FileReader()
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "")
    reader.readAsDataURL(blob)
  })
}

function field(node, send, read) {
  const input = make("input", {
    type: "text",
    ariaLabel: node.spoken ?? node.label,
    placeholder: node.zero ?? "",
    spellcheck: false,
    enterKeyHint: "done",
  })
  let typing = false
  let latest = node
  const commit = () => {
    typing = false
    send(read(input.value, latest.whole))
  }
  input.oninput = () => { typing = true }
  input.onblur = () => { if (typing) commit() }
  input.onkeydown = ({key}) => {
    if (key !== "Enter") return
    if (typing || latest.error) commit()
    if (latest.style?.includes("once")) input.blur()  // the next keys are for the page
  }
  const update = (now) => {
    latest = now
    input.ariaInvalid = Boolean(now.error)
    if (typing || now.error) return
    input.value = now.zero && now.value === 0 ? "" : now.value
  }
  return {parts: [caption(node), input], input, update}
}

function slider(node, send, positions) {
  const box = field(node, send, typedNumber)
  const range = make("input", {type: "range", ariaLabel: `${node.label} slider`})
  let held = false
  let byKey = false
  let pause = null
  const paint = () => {
    const share = (range.value - range.min) / (range.max - range.min)
    range.style.setProperty("--share", `${100 * share}%`)
  }
  const commit = () => {
    clearTimeout(pause)
    if (!held) return
    held = false
    positions.release()
    send(Number(range.value))
  }
  range.onkeydown = () => { byKey = true }
  range.onpointerdown = () => { byKey = false }
  range.oninput = () => {
    held = true
    box.input.value = range.value
    paint()
    if (node.previewed) positions.offer(Number(range.value))
  }
  range.onchange = () => {
    clearTimeout(pause)
    if (byKey) pause = setTimeout(commit, KEY_PAUSE_MS)
    else commit()
  }
  // A slider that is let go where it began reports no change, yet its drag has to end.
  range.onpointerup = range.ontouchend = range.ontouchcancel = range.onblur = commit
  const update = (now) => {
    if (held) return
    Object.assign(range, {min: now.low, max: now.high, step: now.step, value: now.value})
    box.update({...now, value: brief(now.value)})
    paint()
  }
  return {parts: [box.parts[0], range, box.input], update}
}

function segments(node, send) {
  const areTabs = node.style.includes("tabs")
  const group = make("div", {role: areTabs ? "tablist" : "radiogroup", ariaLabel: node.label})
  group.onkeydown = (event) => {
    const step = ARROW_STEPS[event.key]
    if (!step) return
    event.preventDefault()
    const buttons = [...group.children]
    buttons.at((buttons.indexOf(event.target) + step) % buttons.length).focus()
  }
  const addButton = (place) => {
    const button = make("button", {role: areTabs ? "tab" : "radio", onclick: () => send(place)})
    return group.appendChild(button)
  }
  const update = (now) => {
    while (group.children.length > now.options.length) group.lastChild.remove()
    now.options.forEach((option, place) => {
      const button = group.children[place] ?? addButton(place)
      label(button, option)
      button[areTabs ? "ariaSelected" : "ariaChecked"] = place === now.value
    })
  }
  return {parts: [caption(node), group], update}
}

// The chosen files travel in pieces, as one run of bytes.
function upload(node, send) {
  const input = make("input", {
    type: "file",
    accept: node.accept,
    multiple: node.several,
    hidden: true,
    ariaLabel: node.label,
  })
  input.onchange = async () => {
    const chosen = [...input.files]
    input.value = ""  // so that the same file can be chosen again
    if (chosen.length === 0) return
    const files = chosen.map(({name, size}) => ({name, size}))
    const whole = new Blob(chosen)
    if (whole.size > node.limit) return send({files, size: whole.size})
    let start = 0
    while (start + PIECE_BYTES < whole.size) {
      send({start, piece: await base64(whole.slice(start, start + PIECE_BYTES))})
      start += PIECE_BYTES
    }
    send({files, size: whole.size, start, content: await base64(whole.slice(start))})
  }
  return {parts: [make("button", {onclick: () => input.click()}, node.label), input]}
}

const INPUTS = {
  slider,
  segments,
  upload,
  number: (node, send) => field(node, send, typedNumber),
  entry: (node, send) => field(node, send, (text) => text),

  button(node, send) {
    const button = make("button", {onclick: () => send(null)})
    const detail = make("small")
    const update = (now) => {
      label(button, now.label, now.spoken)
      if (!now.detail) return
      detail.textContent = now.detail
      button.ariaDescription = now.detail
      button.append(detail)
    }
    return {parts: [button], update}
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
}
