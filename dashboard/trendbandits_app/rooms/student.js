// The student's page. It draws what student_state.py describes, on the board of board.js.

const LOOK_MS = 1200
const LOOK_ON_THE_BOARD_MS = 3000  // each pull brings the news as well
const ADDRESS = location.pathname.replace(/\/$/, "")
const DASHBOARD = `${ADDRESS}/../../`
const WAITING_FOR = {
  join: "Joining",
  look: "Fetching that game",
  undo: "Taking your pull back",
  hint: "Asking for a hint",
  autoplay: "Playing the rest",
}

const host = document.getElementById("page")
const page = host.attachShadow({mode: "open"})
page.append(document.getElementById("parts").content)
const part = (id) => page.getElementById(id)

let state = {}
let earlier = null  // the number of a game that the student looks back at
let refusal = ""  // of the student's last message
let trouble = ""  // with the connection or the server

const line = new Line(ADDRESS, {
  context: () => ({seen: state.version, earlier}),
  lookMs: () => state.board ? LOOK_ON_THE_BOARD_MS : LOOK_MS,
  waiting: drawWaiting,
  trouble(words) {
    trouble = words
    drawNotice()
  },
  replied: takeReply,
})

// A move names the position that the student saw, and counts in no other.
function move(message) {
  line.ask({...message, game: state.game, step: state.step})
}

// Returns a function that draws a description on the board.
function mountBoard() {
  const box = element("div")
  part("board").attachShadow({mode: "open"}).append(document.getElementById("board-style").content, box)
  let redraw = () => {}
  const model = {
    state: "null",
    on(_, listener) { redraw = listener },
    send_msg(arm) { move({do: "pull", arm}) },
  }
  render({model, el: box})
  return (description) => {
    model.state = JSON.stringify(description ?? null)
    redraw()
  }
}

const drawBoard = mountBoard()

function takeReply(message, reply) {
  if (reply.status === NO_ROOM) {
    drawGone(reply.refusal)
    return
  }
  if (reply.refusal || message.do !== "look") refusal = reply.refusal ?? ""
  if (reply.state) takeState(reply.state)
  if (reply.hint) part("advice").textContent = reply.hint
  drawNotice()
}

function takeState(next) {
  if (next.step !== state.step || next.game !== state.game) part("advice").textContent = ""
  if (next.barred !== state.barred || next.removed !== state.removed) refusal = ""
  const isPlaying = (told) => told.present?.phase === "playing"
  const hasStarted = isPlaying(next) && (!isPlaying(state) || next.present.game !== state.present.game)
  const isLookingBack = next.game < next.present?.game
  earlier = isLookingBack ? next.game : null
  state = next
  draw()
  if (isLookingBack && hasStarted) showGame(null)  // or the student would miss the start
}

// null is the present game.
function showGame(game) {
  line.ask({do: "look", earlier: game})
}

function draw() {
  const isIn = Boolean(state.name)
  const hasSeveralGames = state.present?.game > 1
  part("place").textContent = hasSeveralGames ? `Room ${state.code} · game ${state.game}` : `Room ${state.code}`
  part("who").textContent = state.name ?? ""
  part("door").hidden = isIn
  part("board").hidden = !state.board
  part("summary").hidden = !isIn || Boolean(state.board)
  if (!part("door").hidden) drawDoor()
  if (!part("summary").hidden) drawSummary(part, state, DASHBOARD)
  drawBoard(state.board)
  drawHelp()
  drawGames()
}

// For a student who is not in the room, or no longer.
function drawDoor() {
  if (state.removed) {
    setText(part("welcome"), "The lecturer has removed you")
    setText(part("why"), state.barred ?? "You can join again with another nickname.")
  } else {
    setText(part("welcome"), state.barred ? "You cannot join now" : "Join the game")
    setText(part("why"), state.barred ? `${state.barred} This page will show when that changes.` : "")
  }
  part("join").hidden = Boolean(state.barred)
  if (!state.barred && !state.removed) part("nickname").focus()
}

function drawGone(why) {
  for (const id of ["board", "summary", "join", "help", "games", "notice", "who"]) part(id).hidden = true
  part("door").hidden = false
  setText(part("welcome"), "No room here")
  setText(part("why"), why)
}

function drawHelp() {
  const allowed = state.allowed ?? {}
  part("help").hidden = !Object.values(allowed).some(Boolean)
  for (const [id, isAllowed] of Object.entries(allowed)) part(id).hidden = !isAllowed
  part("undo").disabled = !state.played
}

// The buttons stay while the list is the same, so that a redraw swallows no tap.
function drawGames() {
  const list = part("games")
  const games = state.earlier ?? []
  list.hidden = games.length === 0
  if (list.hidden) return
  const choices = games.map(({game, score}) => ({game, label: `Game ${game} · score ${score}`}))
  choices.push({game: null, label: `Game ${state.present.game} · now`})
  choices.reverse()
  while (list.children.length > choices.length) list.lastChild.remove()
  choices.forEach(({game, label}, place) => {
    const button = list.children[place] ?? list.appendChild(element("button"))
    setText(button, label)
    button.setAttribute("aria-pressed", game === earlier)
    button.onclick = () => showGame(game)
  })
  list.classList.toggle("one-line", Boolean(state.board))
}

// The styles hold this back for a moment, so that a quick answer shows nothing.
function drawWaiting(message) {
  host.toggleAttribute("data-waiting", Boolean(message))
  if (!message) {
    part("waiting").textContent = ""
    return
  }
  const what = message.do === "pull" ? `Pulling ${state.arm_names[message.arm]}` : WAITING_FOR[message.do]
  part("waiting").textContent = `${what}: waiting for the server…`
}

function drawNotice() {
  setText(part("notice"), trouble || refusal)
}

function followTheme() {
  const dark = matchMedia("(prefers-color-scheme: dark)")
  const paint = () => { host.dataset.theme = dark.matches ? "dark" : "light" }
  dark.addEventListener("change", paint)
  paint()
}

part("join").onsubmit = (event) => {
  event.preventDefault()
  line.ask({do: "join", name: part("nickname").value})
}
part("undo").onclick = () => move({do: "undo"})
part("hint").onclick = () => move({do: "hint"})
part("autoplay").onclick = () => {
  if (line.asked) return
  if (confirm("Let the policy play all the rounds that you have left?")) move({do: "autoplay"})
}
document.addEventListener("visibilitychange", () => line.hurry())
followTheme()
line.run()
