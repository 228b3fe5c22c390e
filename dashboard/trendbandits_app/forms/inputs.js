// The controls that take input. Each builds its parts once; `update` takes a newer description.

const KEY_PAUSE_MS = 250  // arrow presses closer together than this are one change
const PIECE_BYTES = 2e6  // a server limits the size of one message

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

const base64 = (blob) => new Promise((resolve) => {
  const reader = Object.assign(new FileReader(), {onload: () => resolve(reader.result.split(",")[1] ?? "")})
  reader.readAsDataURL(blob)
})

function field(node, send, read) {
  const input = make("input", {type: "text", ariaLabel: node.spoken ?? node.label, spellcheck: false, enterKeyHint: "done"})
  let typing = false, latest = node
  const commit = () => { typing = false; send(read(input.value, latest.whole)) }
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
    if (!typing && !now.error) input.value = now.value
  }
  return {parts: [caption(node), input], input, update}
}

const INPUTS = {
  button(node, send) {
    const button = make("button", {onclick: () => send(null)}), detail = make("small")
    const update = (now) => {
      label(button, now.label, now.spoken)
      if (now.detail) button.appendChild(detail).textContent = button.ariaDescription = now.detail
    }
    return {parts: [button], update}
  },
  number: (node, send) => field(node, send, typed),
  entry: (node, send) => field(node, send, (text) => text),
  slider(node, send) {
    const box = field(node, send, typed)
    const range = make("input", {type: "range", ariaLabel: `${node.label} slider`})
    let held = false, byKey = false, pause = null
    const paint = () => range.style.setProperty("--share", `${100 * (range.value - range.min) / (range.max - range.min)}%`)
    const commit = () => { clearTimeout(pause); pause = null; held = false; send(Number(range.value)) }
    range.onkeydown = () => { byKey = true }
    range.onpointerdown = () => { byKey = false }
    range.oninput = () => { held = true; box.input.value = range.value; paint() }
    range.onchange = () => { clearTimeout(pause); byKey ? pause = setTimeout(commit, KEY_PAUSE_MS) : commit() }
    range.onpointerup = range.onblur = () => { pause ? commit() : held = false }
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
    group.onkeydown = (event) => {
      const step = {ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1}[event.key], buttons = [...group.children]
      if (!step) return
      event.preventDefault()
      buttons.at((buttons.indexOf(event.target) + step) % buttons.length).focus()
    }
    const update = (now) => {
      while (group.children.length > now.options.length) group.lastChild.remove()
      now.options.forEach((option, i) => {
        const button = group.children[i] ?? group.appendChild(make("button", {role: tabs ? "tab" : "radio", onclick: () => send(i)}))
        label(button, option)
        button[tabs ? "ariaSelected" : "ariaChecked"] = i === now.value
      })
    }
    return {parts: [caption(node), group], update}
  },
  upload(node, send) {
    const input = make("input", {type: "file", accept: node.accept, multiple: node.several, hidden: true, ariaLabel: node.label})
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
  },
}
