"""Run with `panel serve dashboard/app.py`."""

from trendbandits_app.page import TITLE, create_page

create_page().servable(title=TITLE, location=False)
