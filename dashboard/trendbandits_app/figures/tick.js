// The body of a tick formatter. It writes 5e−5 where Bokeh would write 5.000e−5.
const largest = Math.max(...ticks.map(Math.abs))
const value = Number(tick.toPrecision(12))
if (Math.abs(value) <= 1e-12 * largest) return "0"
let text = value.toExponential().replace("+", "")
if (largest >= 1e4 && largest < 1e6) text = value.toLocaleString("en")
else if (largest >= 1e-3 && largest < 1e6 && Math.abs(value) >= 1e-4) text = String(value)
return text.replaceAll("-", "−")
