"""Scenarios: everything that a view needs, as one versioned value."""
