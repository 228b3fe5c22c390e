// The lesson. It follows screen.js in one module, and reads what page.py has written.

const lesson = JSON.parse(document.getElementById("data").textContent)
const host = document.getElementById("page")
const page = host.attachShadow({mode: "open"})
page.append(document.getElementById("parts").content)

// Stands in for Panel's component, and returns a function that shows one state of the plot.
function mountPlot(name) {
  const place = page.getElementById(name)
  const el = make("div")
  place.attachShadow({mode: "open"}).append(document.getElementById("screen-style").content.cloneNode(true), el)
  const listeners = {}
  const model = {state: "null", blueprint: "", faded: false, on(event, listener) { listeners[event] = listener }}
  const {Document} = Bokeh.require("document")
  new Screen({model, el, view: {el: place, model: {visible: true, document: new Document()}}})
  return (state) => {
    model.blueprint = lesson.blueprints[state.key]
    model.state = JSON.stringify(state)
    listeners.state()
  }
}

function mountSlider({label, values, start}) {
  const input = make("input", {type: "range", max: values.length - 1, value: start, ariaLabel: label, oninput: show})
  const output = make("output", {ariaHidden: "true"})
  output.style.width = `${Math.max(...values.map((value) => value.length))}ch`
  page.getElementById("sliders").append(make("label", {}, make("span", {}, label), input, output))
  return {input, output, values}
}

function show() {
  let number = 0
  for (const {input, output, values} of sliders) {
    output.value = input.ariaValueText = values[input.valueAsNumber]
    number = number * values.length + input.valueAsNumber
  }
  const slide = lesson.slides[number]
  for (const [name, state] of Object.entries(slide.plots)) plots[name](state)
  page.getElementById("ranking").innerHTML = slide.ranking
  page.getElementById("setting").innerHTML = slide.setting
}

function followTheme() {
  const dark = matchMedia("(prefers-color-scheme: dark)")
  const paint = () => {
    host.dataset.theme = dark.matches ? "dark" : "light"
    dispatchEvent(new Event("trendbandits theme"))
  }
  dark.addEventListener("change", paint)
  paint()
}

followTheme()
const plots = {trend: mountPlot("trend"), regret: mountPlot("regret")}
const sliders = lesson.sliders.map(mountSlider)
show()
