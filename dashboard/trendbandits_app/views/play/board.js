// Draws what board.py describes. A click on a card, or its number on the keyboard, pulls that arm.
// The students' page of a room shares one module with this file, so it keeps to few top-level names.

function make(tag, className, ...children) {
  const el = Object.assign(document.createElement(tag), {className})
  el.append(...children)
  return el
}

function styled(el, style) {
  for (const [name, value] of Object.entries(style)) el.style.setProperty(name, value)
  return el
}

// The decimals of a mean on an axis that ends at `widest`.
function digits(widest) {
  if (widest === 1) return 2
  return widest > 0.01 ? 3 : 4
}

const percent = (share) => `${100 * share}%`

function svg(tag, attributes, ...children) {
  const el = document.createElementNS("http://www.w3.org/2000/svg", tag)
  for (const [name, value] of Object.entries(attributes)) el.setAttribute(name, value)
  el.append(...children)
  return el
}

function drawing(points, kind) {
  const area = kind === "real" ? "" : svg("polygon", {points: `0,100 ${points} 1000,100`})
  const frame = {viewBox: "0 0 1000 100", preserveAspectRatio: "none", class: kind}
  return svg("svg", frame, area, svg("polyline", {points}))
}

function caption(long, short, value) {
  return make("span", "caption", make("span", "long", long), make("span", "short", short), make("b", "", value))
}

const KEYS = [..."1234567890"]

function face(card, {over, on_chance, widest}, key) {
  const rate = (value) => value.toFixed(digits(widest))
  const mark = (kind, x) => styled(make("i", kind), {left: percent(x)})
  const tally = make("span", "tally", make("span", "won", `✓${card.won}`), make("span", "lost", `✗${card.lost}`))
  const name = card.short_name === card.name
    ? [card.name]
    : [make("span", "long", card.name), make("span", "short", card.short_name)]
  const head = make("span", "head", make("b", "name", ...name), tally)
  const mean = over ? mark("truth", card.mean / widest) : mark("guess", card.estimate / widest)
  const belief = make("span", "chart belief", drawing(card.posterior, ""), mean)
  const ticks = [0, widest / 2, widest].map((tick) => make("span", "", tick))
  const scale = make("span", "scale", ...ticks)
  const spent = styled(drawing(card.trend, "spent"), {"clip-path": `inset(-4px ${percent(1 - card.used)} -4px 0)`})
  const trend = make("span", "chart trend", drawing(card.trend, "told"), spent)
  if (card.real) trend.append(drawing(card.real, "real"))
  if (over) {
    const truth = card.best
      ? caption("True mean, the best ★", "★ μ", rate(card.mean))
      : caption("True mean", "μ", rate(card.mean))
    return [head, truth, belief, scale, trend]
  }

  const [across, up] = card.place
  trend.append(styled(mark("place", across), {bottom: percent(up)}))
  const estimated = on_chance ? "Estimated chance at f = 1" : "Estimated chance of success"
  const estimate = caption(estimated, "Estimate", rate(card.estimate))
  const next = on_chance
    ? caption(`Pull ${card.pull} scales that chance by`, `Pull ${card.pull}: ×`, card.pays)
    : caption(`A success on pull ${card.pull} pays`, `Pull ${card.pull} pays`, card.pays)
  const lever = make("span", "lever", "Pull", key ? make("kbd", "", `key ${key}`) : "")
  return [head, estimate, belief, scale, next, trend, lever]
}

// Open menus lie in other components' shadow trees.
function menuIsOpen(root = document) {
  return [...root.querySelectorAll("*")].some((el) => {
    return el.matches("[popover=auto]:popover-open") || (el.shadowRoot && menuIsOpen(el.shadowRoot))
  })
}

export function render({model, el}) {
  const round = make("div", "figure")
  const score = make("div", "figure score")
  const news = make("div", "news")
  const strip = make("div", "strip")
  const cards = make("div", "cards")
  news.role = "status"
  strip.title = "Every round: the colour is the arm, and a full block is a success."
  let played = null  // at the last drawing

  function drawTop(state) {
    if (state.over) round.replaceChildren(make("b", "", "Game over"))
    else round.replaceChildren("Round ", make("b", "", state.round), ` ${state.horizon}`)
    score.replaceChildren("Score ", make("b", "", state.score))
    news.className = `news ${state.tone}`
    news.textContent = state.news
    const blocks = Array.from({length: state.slots}, (_, slot) => {
      if (slot >= state.strip.length) return make("i", "")
      const [arm, won] = state.strip[slot]
      return styled(make("i", won ? "hit" : "miss"), {"--tone": state.cards[arm].color})
    })
    strip.replaceChildren(...blocks)
  }

  function columnsFor({cards: {length: count}, over}) {
    if (over) return Math.min(count, 10)
    return count <= 5 ? count : Math.min(Math.ceil(count / 2), 6)
  }

  // The buttons stay, and what is in them takes no clicks, so a redraw never swallows a click.
  function drawCard(state, card, arm) {
    const slot = cards.children[arm] ?? cards.appendChild(make("div", "slot", make("button", "card")))
    const button = slot.firstChild
    button.disabled = state.over
    button.onclick = () => model.send_msg(arm)
    button.ariaLabel = state.over
      ? `${card.name}: true mean ${card.mean.toFixed(digits(state.widest))}`
      : `Pull ${card.name}`
    button.ariaKeyShortcuts = KEYS[arm] ?? null
    button.classList.toggle("best", Boolean(card.best))
    const belief = state.on_chance ? `about ${card.belief}` : card.belief
    button.title = `Above: the posterior of the hidden mean, ${belief}. Below: the trend.`
    if (card.real) button.title += " Dashed: what really pays."
    styled(button, {"--tone": card.color})
    button.replaceChildren(...face(card, state, KEYS[arm]))
    const wasJustPulled = arm === state.last && played !== null && state.played > played
    if (wasJustPulled) button.append(make("span", `flash ${state.tone}`, state.tone === "won" ? "✓" : "✗"))
  }

  function draw() {
    const state = JSON.parse(model.state)
    if (!state) return
    const count = state.cards.length
    drawTop(state)
    cards.classList.toggle("over", state.over)
    styled(cards, {
      "--columns": columnsFor(state),
      "--columns-on-a-phone": count === 4 ? 2 : Math.min(count, 3),
    })
    while (cards.children.length > count) cards.lastChild.remove()
    state.cards.forEach((card, arm) => drawCard(state, card, arm))
    played = state.played
  }

  document.addEventListener("keydown", (event) => {
    const card = cards.children[KEYS.indexOf(event.key)]?.firstChild
    if (!card || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return
    const target = event.composedPath()[0]
    if (target.isContentEditable || target.matches?.("input[type=text], input[type=number], textarea")) return
    if (card.checkVisibility() && !menuIsOpen()) card.click()
  })
  model.on("state", draw)
  draw()
  el.append(make("div", "board", make("div", "top", round, news, score), strip, cards))
}
