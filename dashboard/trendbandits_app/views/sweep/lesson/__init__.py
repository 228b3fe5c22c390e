"""A lesson: one HTML file in which sliders move through a sweep, with no server."""
