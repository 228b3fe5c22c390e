// Building elements. Text only ever enters the page as text nodes.

function make(tag, props = {}, ...children) {
  const el = Object.assign(document.createElement(tag), props)
  el.append(...children)
  return el
}

// μ_g and P_k get real subscripts. The underscore stays, unseen, for copying and searching.
const words = (text) => `${text}`.split(/(?<=μ|\bP)_([a-z])\b/).map((part, i) => i % 2 ? make("sub", {}, make("span", {}, "_"), part) : part)

const caption = (node) => make("span", {className: "label"}, ...words(node.label))

function label(button, text, spoken = text) {
  if (button.ariaLabel === spoken) return  // redrawn under the pointer, it would swallow a click
  button.ariaLabel = spoken
  button.replaceChildren(...words(text))
}
