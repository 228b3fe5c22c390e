"""Homework that is handed in as links: reading the table, grading each link, writing the marks."""
