// What the components' scripts share.

// Text only ever enters the page as text nodes.
function make(tag, props = {}, ...children) {
  const el = Object.assign(document.createElement(tag), props)
  el.append(...children)
  return el
}

// BokehJS takes the models that the server has just sent for its own new ones, until it next
// writes a patch. A first message from one would carry its whole definition back, and the server
// would warn "reference already known". Writing an empty patch, which goes nowhere, ends that.
function acknowledgeModels(view) {
  view.model.document?.create_json_patch([])
}
