
// Draws what lobby.py describes. Names only ever enter the page as text nodes.

const LOBBY = `
  <div class="lobby" hidden>
    <div class="invitation"><span>Join at</span><a target="_blank"></a><p class="warning"></p></div>
    <img alt="QR code of the address">
    <div class="roster"><h2 role="status"></h2><ul aria-label="Players"></ul></div>
  </div>`

// The address bar is on the projector too, so the key leaves it for the browser's storage.
function takeKey() {
  const given = new URLSearchParams(location.hash.slice(1)).get("key")
  const code = new URLSearchParams(location.search).get("room").toUpperCase()
  const place = `trendbandits key ${code}`
  try {
    if (given) localStorage.setItem(place, given)
    history.replaceState(null, "", location.pathname + location.search)
    return localStorage.getItem(place) ?? ""
  } catch {
    return given ?? ""  // storage is turned off
  }
}

function drawInvitation(lobby, invitation) {
  if (!invitation) return
  const typed = invitation.address.replace(/^http:\/\//, "")
  const codeStart = typed.lastIndexOf("/") + 1
  const code = document.createElement("b")
  code.textContent = typed.slice(codeStart)
  const link = lobby.querySelector("a")
  link.href = invitation.address
  link.replaceChildren(typed.slice(0, codeStart), code)
  link.style.setProperty("--letters", typed.length)
  lobby.querySelector("img").src = invitation.qr
  lobby.querySelector(".warning").textContent = invitation.warning
}

// The styles make the names smaller as the crowd grows.
function crowdOf(players) {
  if (players.length > 120) return "huge"
  if (players.length > 60) return "large"
  if (players.length > 24) return "middling"
  return "small"
}

function drawRoster(lobby, roster) {
  lobby.hidden = !roster
  lobby.getRootNode().host.toggleAttribute("data-empty", !roster)
  if (!roster) return
  const heading = lobby.querySelector("h2")
  if (heading.textContent !== roster.count) heading.textContent = roster.count
  const list = lobby.querySelector("ul")
  list.dataset.crowd = crowdOf(roster.players)
  while (list.children.length > roster.players.length) list.lastChild.remove()
  roster.players.forEach(({name, done}, place) => {
    const item = list.children[place] ?? list.appendChild(document.createElement("li"))
    item.textContent = name
    item.dir = "auto"
    item.classList.toggle("finished", done === 1)
    item.style.setProperty("--done", `${100 * done}%`)
  })
}

export function render({model, el}) {
  el.innerHTML = LOBBY
  const lobby = el.querySelector(".lobby")
  const invite = () => drawInvitation(lobby, JSON.parse(model.invitation))
  const count = () => drawRoster(lobby, JSON.parse(model.roster))
  const arrive = () => model.send_msg({key: takeKey(), page: location.origin + location.pathname})
  model.on("invitation", invite)
  model.on("roster", count)
  invite()
  count()
  reloadWhenCutOff(el)
  addEventListener("hashchange", arrive)
  addEventListener("pageshow", (event) => {
    if (event.persisted) location.reload()  // the browser's Back has woken a page without a session
  })
  arrive()
}
