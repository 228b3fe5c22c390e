"""Charts as plain data (`specs`), and the Bokeh figure that draws them (`plot`)."""
