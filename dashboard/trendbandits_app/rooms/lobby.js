
// Draws what lobby.py describes. Names only ever enter the page as text nodes.

// The address bar is on the projector too, so the key leaves it for the browser's storage.
function takeKey() {
  const given = new URLSearchParams(location.hash.slice(1)).get("key")
  const place = `trendbandits key ${new URLSearchParams(location.search).get("room").toUpperCase()}`
  try {
    if (given) localStorage.setItem(place, given)
    history.replaceState(null, "", location.pathname + location.search)
    return localStorage.getItem(place) ?? ""
  } catch { return given ?? "" }  // storage is turned off
}

export function render({model, el}) {
  el.innerHTML = `<div class="lobby" hidden>
    <div class="invitation"><span>Join at</span><a target="_blank"></a><p class="warning"></p></div>
    <img alt="QR code of the address">
    <div class="roster"><h2 role="status"></h2><ul aria-label="Players"></ul></div></div>`
  const part = (selector) => el.querySelector(selector), list = part("ul")

  function invite() {
    const {address, qr, warning} = JSON.parse(model.invitation) ?? {}
    if (!address) return
    const short = address.replace(/^http:\/\//, ""), cut = short.lastIndexOf("/") + 1
    Object.assign(part("a"), {href: address, textContent: short.slice(0, cut)})
    part("a").appendChild(document.createElement("b")).textContent = short.slice(cut)
    part("a").style.setProperty("--letters", short.length)
    part("img").src = qr
    part(".warning").textContent = warning
  }

  function count() {
    const roster = JSON.parse(model.roster)
    el.getRootNode().host.toggleAttribute("data-empty", part(".lobby").hidden = !roster)
    if (!roster) return
    if (part("h2").textContent !== roster.count) part("h2").textContent = roster.count
    list.dataset.crowd = roster.players.length > 60 ? "large" : roster.players.length > 24 ? "middling" : "small"
    while (list.children.length > roster.players.length) list.lastChild.remove()
    roster.players.forEach(([name, done], k) => {
      const item = list.children[k] ?? list.appendChild(document.createElement("li"))
      Object.assign(item, {textContent: name, dir: "auto", className: done === 1 ? "finished" : ""})
      item.style.setProperty("--done", `${100 * done}%`)
    })
  }

  model.on("invitation", invite)
  model.on("roster", count)
  invite()
  count()
  reloadWhenCutOff(el)
  const arrive = () => model.send_msg({key: takeKey(), page: location.origin + location.pathname})
  addEventListener("hashchange", arrive)
  addEventListener("pageshow", ({persisted}) => persisted && location.reload())
  arrive()
}
