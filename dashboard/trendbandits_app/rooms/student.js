
// The student's page. It follows board.js in one module, and draws what student_state.py describes.

const LOOK_MS = {board: 3000, other: 1200}
const RETRY_MS = 700, PATIENCE_MS = 15000
const ADDRESS = location.pathname.replace(/\/$/, "")

const host = document.getElementById("page"), page = host.attachShadow({mode: "open"})
page.append(document.getElementById("parts").content)
const part = (id) => page.getElementById(id)

const dark = matchMedia("(prefers-color-scheme: dark)")
const paint = () => { host.dataset.theme = dark.matches ? "dark" : "light" }
dark.addEventListener("change", paint)
paint()

// Kept before it is ever sent, so that a reload finds the same player.
let token = Array.from(crypto.getRandomValues(new Uint32Array(4)), (word) => word.toString(16).padStart(8, "0")).join("")
try { token = localStorage[`trendbandits player ${ADDRESS.toUpperCase()}`] ??= token } catch { /* storage is turned off */ }

let state = {}, cutOff = false, wake = () => {}
const queue = []
const board = {state: "null", on: (_, draw) => { board.draw = draw }, send_msg: (arm) => ask({do: "pull", arm})}
const boardRoot = part("board").attachShadow({mode: "open"}), boardBox = make("div", "")
boardRoot.append(document.getElementById("board-style").content, boardBox)
render({model: board, el: boardBox})

function ask(message) {
  if (cutOff) return  // taps on a frozen page must not all count later
  queue.push(message)
  wake()
}

function tell(notice) {
  if (part("notice").textContent !== notice) part("notice").textContent = notice
}

function summary() {
  const {phase, arms, revealed, played, horizon} = state
  const heading = phase === "waiting" ? "You are in" : !arms ? "This game is over" : played === horizon ? "Finished" : `Ended after ${played} of ${horizon} rounds`
  part("heading").textContent = heading
  part("score").replaceChildren(...arms ? ["Score ", make("b", "", state.score)] : [])
  part("standing").textContent = revealed?.standing ?? state.last ?? ""
  part("words").textContent = phase === "waiting" ? `${state.about} The lecturer will start the game.`
    : !arms ? "Stay here for the next one." : revealed ? "" : "The lecturer will reveal the means."
  const row = (tag, cells) => make("tr", "", ...cells.map((cell) => make(tag, "", cell)))
  part("arms").replaceChildren(...arms ? [row("th", ["Arm", "Successes", ...revealed ? ["True mean"] : []])] : [])
  arms?.forEach(({name, color, won, lost}, arm) => {
    const mean = revealed?.means[arm], best = revealed && mean === Math.max(...revealed.means)
    const line = row("td", [name, `${won} of ${won + lost}`, ...revealed ? [`${best ? "★ " : ""}${mean.toFixed(2)}`] : []])
    line.classList.toggle("best", Boolean(best))
    part("arms").append(styled(line, {"--tone": color}))
  })
  Object.assign(part("link"), {hidden: !revealed, href: `${ADDRESS}/../../#${revealed?.link ?? ""}`})
}

function show(next) {
  if (state.name && !next.name && next.code) tell("The lecturer has removed your name.")
  if (next.step !== state.step || next.game !== state.game) part("advice").textContent = ""
  state = next
  part("place").textContent = state.code ? `Room ${state.code}${state.game > 1 ? ` · game ${state.game}` : ""}` : "trendbandits"
  part("who").textContent = state.name ?? ""
  part("join").hidden = Boolean(state.name) || !state.code
  part("board").hidden = !state.board
  part("summary").hidden = !state.name || Boolean(state.board)
  if (!part("join").hidden) part("nickname").focus()
  if (!part("summary").hidden) summary()
  board.state = JSON.stringify(state.board ?? null)
  board.draw()
  part("help").hidden = !Object.values(state.allowed ?? {}).some(Boolean)
  for (const [id, allowed] of Object.entries(state.allowed ?? {})) part(id).hidden = !allowed
  part("undo").disabled = !state.played
}

const pause = (ms) => new Promise((resolve) => { wake = resolve; setTimeout(resolve, ms) })

// A message goes again, unchanged, until it is answered. The server counts it once.
async function deliver(message) {
  const body = JSON.stringify({...message, token, seen: state.version, game: state.game, step: state.step})
  for (;;) {
    try {
      const response = await fetch(ADDRESS, {method: "POST", body, signal: AbortSignal.timeout(PATIENCE_MS)})
      const reply = {...await response.json(), status: response.status}
      if (cutOff) tell("")
      cutOff = false
      if (reply.status !== 429) return reply
    } catch {
      cutOff = true
      tell("No connection. Your game is kept. Reconnecting…")
    }
    await pause(RETRY_MS)
  }
}

async function converse() {
  for (;;) {
    const message = queue.shift() ?? {do: "look"}, reply = await deliver(message)
    if (reply.refusal || message.do !== "look") tell(reply.refusal ?? "")
    if (reply.status === 404) return show({})
    if (reply.state) show(reply.state)
    if (reply.hint) part("advice").textContent = reply.hint
    if (!queue.length) await pause(state.board ? LOOK_MS.board : LOOK_MS.other)
  }
}

part("join").onsubmit = (event) => {
  event.preventDefault()
  ask({do: "join", name: part("nickname").value})
}
for (const id of ["undo", "hint"]) part(id).onclick = () => ask({do: id})
part("autoplay").onclick = () => confirm("Let the policy play all the rounds that you have left?") && ask({do: "autoplay"})
document.addEventListener("visibilitychange", () => wake())
converse()
