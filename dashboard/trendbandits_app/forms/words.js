// Text as nodes of the page.

// μ_g and P_k get real subscripts. The underscore stays, unseen, for copying and searching.
function words(text) {
  const parts = String(text).split(/(?<=μ|\bP)_([a-z])\b/)
  const subscript = (letter) => make("sub", {}, make("span", {}, "_"), letter)
  return parts.map((part, place) => place % 2 === 1 ? subscript(part) : part)
}

function caption(node) {
  return make("span", {className: "label"}, ...words(node.label))
}

function label(button, text, spoken = text) {
  if (button.ariaLabel === spoken) return  // redrawn under the pointer, it would swallow a click
  button.ariaLabel = spoken
  button.replaceChildren(...words(text))
}
