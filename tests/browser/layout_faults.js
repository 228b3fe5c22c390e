// What a user would see wrong in the page's layout, as a list of sentences.
() => {
  const parent = (el) => el.parentElement ?? el.getRootNode().host
  const all = (root) => [...root.querySelectorAll("*")].flatMap((el) => [el, ...el.shadowRoot ? all(el.shadowRoot) : []])
  const name = (el) => `${el.localName} "${(el.ariaLabel ?? el.textContent).slice(0, 40)}"`
  const shown = all(document).filter((el) => el.checkVisibility({visibilityProperty: true}) && el.offsetWidth && el.offsetHeight)

  // What lies beyond the end of a box that scrolls does not cover what follows the box.
  function inView(el) {
    let {left, right, top, bottom} = el.getBoundingClientRect()
    for (let box = parent(el); box && !box.matches(".main, .designer"); box = parent(box)) {
      if (!/auto|scroll/.test(getComputedStyle(box).overflowY)) continue
      const edge = box.getBoundingClientRect();
      [top, bottom] = [Math.max(top, edge.top), Math.min(bottom, edge.bottom)]
    }
    return {el, left, right, top, bottom}
  }
  const inside = (el, selector) => el && (el.matches(selector) || inside(parent(el), selector))
  const parts = shown.filter((el) => el.matches("[role=figure], table, h3, p, input, select, button"))
    .filter((el) => !inside(parent(el), "[role=figure], table, .handle-layer, [inert]")).map(inView)

  const faults = shown.filter((el) => el.scrollWidth > el.clientWidth + 1)
    .filter((el) => el.matches(".main, .designer, html") || /auto|scroll/.test(getComputedStyle(el).overflowX))
    .map((el) => `${name(el)} ${el.className} scrolls sideways`)
  parts.forEach((part, i) => {
    const {el, left, right} = part
    if (left < -1 || right > innerWidth + 1) faults.push(`${name(el)} runs off the screen`)
    if (el.role === "figure" && right - left < 300) faults.push(`${name(el)} is ${right - left} px wide`)
    if (el.matches("p") && right - left < 60 && el.offsetHeight > 60) faults.push(`${name(el)} is squeezed`)
    for (const other of parts.slice(i + 1)) {
      const shared = (low, high) => Math.min(part[high], other[high]) - Math.max(part[low], other[low])
      if (shared("left", "right") > 3 && shared("top", "bottom") > 3) faults.push(`${name(el)} and ${name(other.el)} overlap`)
    }
  })
  return parts.length > 10 ? faults : ["the page is nearly empty"]
}
