"""Run with `panel serve dashboard/app.py`."""

from trendbandits_app.shell import create_page

create_page().servable(title="trendbandits", location=False)
