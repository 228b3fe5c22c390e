// What a student sees of a game before it starts and after their last pull.

function element(tag, ...children) {
  const made = document.createElement(tag)
  made.append(...children)
  return made
}

// Text that is set again would be read out again by a screen reader.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text
}

function headingOf(state) {
  if (state.phase === "waiting") return "You are in"
  if (!state.arms) return "This game is over"
  if (state.played === state.horizon) return "Finished"
  return `Ended after ${state.played} of ${state.horizon} rounds`
}

function remarkOn(state) {
  if (state.phase === "waiting") return `${state.about} The lecturer will start the game.`
  if (!state.arms) return "Stay here for the next one."
  if (state.revealed) return ""
  if (state.game < state.present.game) return "Your place and link come when the lecturer reveals this game's means."
  return "The lecturer will reveal the means."
}

function tableRow(tag, cells) {
  return element("tr", ...cells.map((cell) => element(tag, cell)))
}

// `means` is undefined until the reveal.
function armRows(arms, means) {
  const headings = means ? ["Arm", "Successes", "True mean"] : ["Arm", "Successes"]
  const rows = arms.map(({name, color, won, lost}, arm) => {
    const row = tableRow("td", [name, `${won} of ${won + lost}`])
    row.style.setProperty("--tone", color)
    if (means) {
      const isBest = means[arm] === Math.max(...means)
      const mean = means[arm].toFixed(2)
      row.append(element("td", isBest ? `★ ${mean}` : mean))
      row.classList.toggle("best", isBest)
    }
    return row
  })
  return [tableRow("th", headings), ...rows]
}

// `part` finds an element of the page by its id, and `dashboard` is the dashboard's address.
function drawSummary(part, state, dashboard) {
  const {arms, revealed} = state
  setText(part("heading"), headingOf(state))
  part("standing").textContent = revealed?.standing ?? state.last ?? ""
  part("words").textContent = remarkOn(state)
  part("score").hidden = !arms
  part("points").textContent = state.score ?? ""
  part("arms").hidden = !arms
  if (arms) part("arms").replaceChildren(...armRows(arms, revealed?.means))
  part("link").hidden = !revealed
  part("link").href = `${dashboard}#${revealed?.link ?? ""}`
}
