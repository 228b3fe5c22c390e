"""What leaves the dashboard: figures, numbers, a report and a script."""
