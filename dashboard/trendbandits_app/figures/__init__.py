"""Charts in the browser. HoloViews builds each kind of figure once, and pages feed it data."""
