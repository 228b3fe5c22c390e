// Bokeh's own reconnection could land in a new session, which knows nothing of the page.
function reloadWhenCutOff(el) {
  const notice = Object.assign(document.createElement("div"), {role: "alert", popover: "manual"})
  el.append(notice)
  const recover = () => fetch(document.querySelector("script[src]").src, {method: "HEAD", cache: "no-store"})
    .then((reply) => reply.ok ? location.reload() : Promise.reject())
    .catch(() => setTimeout(recover, 2000))
  Bokeh.documents[0].on_event("connection_lost", () => {
    notice.textContent = "The connection was lost. Your work is kept. Reconnecting…"
    notice.showPopover()
    setTimeout(recover, 1000)
  })
}
