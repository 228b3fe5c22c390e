// Light or dark. The page follows the system until the user chooses the other, which is remembered.

const KEY = "trendbandits theme"
const MOON = "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z"
const SUN = "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM12 2v2m0 16v2M2 12h2m16 0h2M5 5l1.4 1.4m11.2 11.2L19 19M5 19l1.4-1.4M17.6 6.4L19 5"

function remembered() {
  try {
    return localStorage.getItem(KEY)
  } catch {
    return null  // the storage is turned off
  }
}

export function render({el, view}) {
  el.innerHTML = `<button aria-label="Dark theme" title="Light or dark">
    <svg viewBox="0 0 24 24"><path/></svg>
  </button>`
  const button = el.querySelector("button")
  const frame = view.parent.parent.el
  const system = matchMedia("(prefers-color-scheme: dark)")
  const usual = () => system.matches ? "dark" : "light"
  let chosen = remembered()

  function draw() {
    const theme = chosen ?? usual()
    frame.dataset.theme = theme
    button.ariaPressed = theme === "dark"
    el.querySelector("path").setAttribute("d", theme === "dark" ? SUN : MOON)
    dispatchEvent(new Event("trendbandits theme"))  // for the figures to repaint
  }

  button.onclick = () => {
    const other = frame.dataset.theme === "dark" ? "light" : "dark"
    chosen = other === usual() ? null : other
    draw()
    if (chosen) localStorage.setItem(KEY, chosen)
    else localStorage.removeItem(KEY)
  }
  system.addEventListener("change", draw)
  draw()
}
