// Bokeh's own reconnection could land in a new session, which knows nothing of the page.
function reloadWhenCutOff(el) {
  const notice = Object.assign(document.createElement("div"), {role: "alert", popover: "manual"})
  el.append(notice)

  async function reloadOnceTheServerAnswers() {
    const script = document.querySelector("script[src]").src
    const reply = await fetch(script, {method: "HEAD", cache: "no-store"}).catch(() => null)
    if (reply?.ok) location.reload()
    else setTimeout(reloadOnceTheServerAnswers, 2000)
  }

  Bokeh.documents[0].on_event("connection_lost", () => {
    notice.textContent = "The connection was lost. Your work is kept. Reconnecting…"
    notice.showPopover()
    setTimeout(reloadOnceTheServerAnswers, 1000)
  })
}
