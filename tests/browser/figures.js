// Reads the page's plots, each of which is the root of a Bokeh document of its own.

globalThis.named = (name) => {
  const roots = (globalThis.Bokeh?.documents ?? []).flatMap((each) => each.roots())
  return roots.findLast((root) => root.name === name)
}

globalThis.endsOf = (name) => {
  const {x_range, y_range} = named(name)
  return [x_range.start, x_range.end, y_range.start, y_range.end]
}

globalThis.isFaded = (name) => Bokeh.index.find_one(named(name)).el.closest(".faded") !== null

// Lines and bands have a `label`, `xs` and `ys` each. Marks have `x` and `y` for all together.
// Cells have one list of values, row by row from the bottom.
globalThis.layerOf = (name, layer) => {
  const glyphs = {lines: ["Line"], bands: ["Patch"], marks: ["Scatter"], cells: ["Image", "Quad"]}
  const renderers = named(name)?.renderers.filter((each) => glyphs[layer].includes(each.glyph.type))
  if (!renderers?.length) return {}
  const column = (renderer, property) => Array.from(renderer.data_source.data[renderer.glyph[property].field])
  const [first] = renderers
  if (first.glyph.type === "Image") return {value: [Array.from(first.data_source.data.image[0])]}
  if (first.glyph.type === "Quad") {
    const {at_y} = first.data_source.data
    const cells = column(first, "fill_color").map((value, row) => [at_y[row], value])
    return {value: [cells.sort((a, b) => a[0] - b[0]).map(([, value]) => value)]}
  }
  const drawn = renderers.filter((each) => each.name !== "Pinned")  // which is only in the legend
  const xs = drawn.map((each) => column(each, "x"))
  const ys = drawn.map((each) => column(each, "y"))
  if (layer === "marks") return {x: xs.flat(), y: ys.flat()}
  return {label: drawn.map((each) => each.name ?? ""), xs, ys}
}
