"""The index tab: one arm against a safe one."""
