// The values under the pointer, in one box for all of a figure's curves.
// A reading is {label, value, color}.

const MOST_READINGS = 22
const GAP_PIXELS = 14

const rounded = (value, digits = 4) => Number(value.toPrecision(digits))

const colorBarOf = (figure) => figure.right.find((each) => each.type === "ColorBar")

function columnOf(renderer, property) {
  return renderer.data_source.data[renderer.glyph[property].field]
}

// Null where there is nothing, as in the empty cells of a heatmap.
function readingsAt(figure, place) {
  const kind = figure.renderers[0]?.glyph?.type
  if (colorBarOf(figure)) return cellReadings(figure, place)
  if (kind === "VBar") return barReadings(figure, place)
  return curveReadings(figure, place)
}

// Every named curve, at the point of the longest one that is nearest the pointer.
function curveReadings(figure, {x, y}) {
  const curves = figure.renderers.filter((each) => each.glyph?.type === "Line" && each.name)
  let grid = []
  for (const curve of curves) {
    if (columnOf(curve, "x").length > grid.length) grid = columnOf(curve, "x")
  }
  if (grid.length === 0) return []
  const at = grid.reduce((best, each) => Math.abs(each - x) < Math.abs(best - x) ? each : best)
  let readings = curves
    .map((curve) => ({
      label: curve.name,
      value: interpolated(columnOf(curve, "x"), columnOf(curve, "y"), at),
      color: curve.glyph.line_color.value ?? curve.glyph.line_color,
    }))
    .filter(({value}) => Number.isFinite(value))
  if (readings.length > MOST_READINGS) {
    readings.sort((a, b) => Math.abs(a.value - y) - Math.abs(b.value - y))
    readings = readings.slice(0, MOST_READINGS)
  }
  return [
    {label: figure.below[0].axis_label, value: rounded(at, 6)},
    ...readings.map((reading) => ({...reading, value: rounded(reading.value)})),
  ]
}

function interpolated(xs, ys, x) {
  const after = xs.findIndex((each) => each >= x)
  if (xs[after] === x) return ys[after]
  const slope = (ys[after] - ys[after - 1]) / (xs[after] - xs[after - 1])
  return ys[after] - slope * (xs[after] - x)
}

// The bars of the group that is nearest the pointer.
function barReadings(figure, {x}) {
  const [bars] = figure.renderers
  const places = columnOf(bars, "x")
  const distance = (place) => Math.abs(figure.x_range.synthetic(place) - x)
  const [group] = places.reduce((best, each) => distance(each) < distance(best) ? each : best)
  const {factors, palette} = bars.glyph.fill_color.transform
  const titles = columnOf(bars, "fill_color")
  const readings = places.map((_, row) => ({
    label: titles[row],
    value: rounded(columnOf(bars, "top")[row]),
    color: palette[factors.indexOf(titles[row])],
  }))
  return [{label: "Arm", value: group}, ...readings.filter((_, row) => places[row][0] === group)]
}

function cellReadings(figure, place) {
  const [values, grey] = figure.renderers
    .filter((each) => ["Image", "Quad"].includes(each.glyph?.type))
    .map((layer) => cellAt(layer, place))
  const isKnown = Number.isFinite(values?.value)
  if (!isKnown && grey?.value !== 1) return null
  const bar = colorBarOf(figure)
  const className = new Map(bar.major_label_overrides).get(values.value)
  return [
    {label: figure.below[0].axis_label, value: values.x},
    {label: figure.left[0].axis_label, value: values.y},
    {label: bar.title, value: isKnown ? className ?? rounded(values.value) : "no result"},
  ]
}

// The value of a heatmap's layer under the pointer, and the centre of that cell.
function cellAt(layer, {x, y}) {
  const data = layer.data_source.data
  if (layer.glyph.type === "Quad") {
    const isHere = (_, row) => x <= data.right[row] && y <= data.top[row]
    const row = data.left.findIndex(isHere)
    return {value: columnOf(layer, "fill_color")[row], x: rounded(data.at_x[row]), y: rounded(data.at_y[row])}
  }
  const [image] = data.image
  const [rows, columns] = image.shape
  const width = data.dw[0] / columns
  const height = data.dh[0] / rows
  const column = Math.min(Math.floor((x - data.x[0]) / width), columns - 1)
  const row = Math.min(Math.floor((y - data.y[0]) / height), rows - 1)
  return {
    value: column < 0 || row < 0 ? NaN : image[row * columns + column],
    x: rounded(data.x[0] + (column + 0.5) * width, 6),
    y: rounded(data.y[0] + (row + 0.5) * height, 6),
  }
}

// Beside the pointer, on the side with more room, and within the window.
function showReadings(box, readings, {sx, sy}) {
  box.replaceChildren(...readings.flatMap(({label, value, color}) => {
    const dot = make("i")
    dot.style.background = color ?? ""
    return [make("span", {}, color ? dot : "", label), make("b", {}, String(value))]
  }))
  const holder = box.parentElement.getBoundingClientRect()
  const left = sx > holder.width / 2 ? sx - GAP_PIXELS - box.offsetWidth : sx + GAP_PIXELS
  const lowest = innerHeight - holder.top - box.offsetHeight - 4
  const top = Math.max(Math.min(sy - box.offsetHeight / 2, lowest), Math.min(0, lowest))
  box.style.translate = `${Math.max(left, 0)}px ${top}px`
}
