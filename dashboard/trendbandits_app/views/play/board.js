// Draws what board.py describes. A click on a card, or its number on the keyboard, pulls that arm.

function make(tag, className, ...children) {
  const el = Object.assign(document.createElement(tag), {className})
  el.append(...children)
  return el
}

function styled(el, style) {
  for (const [name, value] of Object.entries(style)) el.style.setProperty(name, value)
  return el
}

const digits = (widest) => widest === 1 ? 2 : widest > 0.01 ? 3 : 4
const percent = (share) => `${100 * share}%`

function svg(tag, attributes, ...children) {
  const el = document.createElementNS("http://www.w3.org/2000/svg", tag)
  for (const [name, value] of Object.entries(attributes)) el.setAttribute(name, value)
  el.append(...children)
  return el
}

function drawing(points, kind) {
  const area = kind === "real" ? "" : svg("polygon", {points: `0,100 ${points} 1000,100`})
  return svg("svg", {viewBox: "0 0 1000 100", preserveAspectRatio: "none", class: kind}, area, svg("polyline", {points}))
}

function caption(long, short, value) {
  return make("span", "caption", make("span", "long", long), make("span", "short", short), make("b", "", value))
}

const KEYS = [..."1234567890"]

function face(card, {over, on_chance, widest}, key) {
  const rate = (value) => value.toFixed(digits(widest))
  const mark = (kind, x) => styled(make("i", kind), {left: percent(x)})
  const tally = make("span", "tally", make("span", "won", `✓${card.won}`), make("span", "lost", `✗${card.lost}`))
  const belief = make("span", "chart belief", drawing(card.posterior, ""), over ? mark("truth", card.mean / widest) : mark("guess", card.estimate / widest))
  const spent = styled(drawing(card.trend, "spent"), {"clip-path": `inset(-4px ${percent(1 - card.used)} -4px 0)`})
  const trend = make("span", "chart trend", drawing(card.trend, "told"), spent, card.real ? drawing(card.real, "real") : "")
  const head = make("span", "head", make("b", "name", card.name), tally)
  const scale = make("span", "scale", ...[0, widest / 2, widest].map((tick) => make("span", "", tick)))
  if (over) return [head, caption(card.best ? "True mean, the best ★" : "True mean", card.best ? "★ μ" : "μ", rate(card.mean)), belief, scale, trend]
  trend.append(styled(mark("place", card.place[0]), {bottom: percent(card.place[1])}))
  return [
    head,
    caption(`Estimated chance ${on_chance ? "at f = 1" : "of success"}`, "Estimate", rate(card.estimate)), belief, scale,
    on_chance ? caption(`Pull ${card.pull} scales that chance by`, `Pull ${card.pull}: ×`, card.pays)
      : caption(`A success on pull ${card.pull} pays`, `Pull ${card.pull} pays`, card.pays),
    trend,
    make("span", "lever", "Pull", key ? make("kbd", "", `key ${key}`) : ""),
  ]
}

// Open menus lie in other components' shadow trees.
function menuIsOpen(root = document) {
  return [...root.querySelectorAll("*")].some((el) => el.matches("[popover=auto]:popover-open") || (el.shadowRoot && menuIsOpen(el.shadowRoot)))
}

export function render({model, el}) {
  const [round, score] = [make("div", "figure"), make("div", "figure score")]
  const [news, strip, cards] = [make("div", "news"), make("div", "strip"), make("div", "cards")]
  news.role = "status"
  strip.title = "Every round: the colour is the arm, and a full block is a success."
  let played = null

  function draw() {
    const state = JSON.parse(model.state)
    if (!state) return
    const count = state.cards.length
    round.replaceChildren(...state.over ? [make("b", "", "Game over")] : ["Round ", make("b", "", state.round), ` ${state.horizon}`])
    score.replaceChildren("Score ", make("b", "", state.score))
    Object.assign(news, {className: `news ${state.tone}`, textContent: state.news})
    strip.replaceChildren(...Array.from({length: state.slots}, (_, i) => {
      const [arm, won] = state.strip[i] ?? []
      return arm === undefined ? make("i", "") : styled(make("i", won ? "hit" : "miss"), {"--tone": state.cards[arm].color})
    }))
    cards.classList.toggle("over", state.over)
    styled(cards, {
      "--columns": state.over ? Math.min(count, 10) : count <= 5 ? count : Math.min(Math.ceil(count / 2), 6),
      "--columns-on-a-phone": count === 4 ? 2 : Math.min(count, 3),
    })
    while (cards.children.length > count) cards.lastChild.remove()
    // The buttons stay, and what is in them takes no clicks, so a redraw never swallows a click.
    state.cards.forEach((card, arm) => {
      const slot = cards.children[arm] ?? cards.appendChild(make("div", "slot", make("button", "card")))
      const button = Object.assign(slot.firstChild, {disabled: state.over, onclick: () => model.send_msg(arm)})
      button.ariaLabel = state.over ? `${card.name}: true mean ${card.mean.toFixed(digits(state.widest))}` : `Pull ${card.name}`
      button.ariaKeyShortcuts = KEYS[arm] ?? null
      button.classList.toggle("best", Boolean(card.best))
      button.title = `Above: the posterior of the hidden mean, ${state.on_chance ? "about " : ""}${card.belief}. Below: the trend.${card.real ? " Dashed: what really pays." : ""}`
      styled(button, {"--tone": card.color}).replaceChildren(...face(card, state, KEYS[arm]))
      if (arm === state.last && played !== null && state.played > played) {
        button.append(make("span", `flash ${state.tone}`, state.tone === "won" ? "✓" : "✗"))
      }
    })
    played = state.played
  }

  document.addEventListener("keydown", (event) => {
    const card = cards.children[KEYS.indexOf(event.key)]?.firstChild, target = event.composedPath()[0]
    if (!card || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return
    if (target.isContentEditable || target.matches?.("input[type=text], input[type=number], textarea")) return
    if (card.checkVisibility() && !menuIsOpen()) card.click()
  })
  model.on("state", draw)
  draw()
  el.append(make("div", "board", make("div", "top", round, news, score), strip, cards))
}
