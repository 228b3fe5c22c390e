"""A room's two pages: the student's, in plain HTML, and the lecturer's, for a projector."""
