"""Background work: one pool for the process, one runner for each view."""
