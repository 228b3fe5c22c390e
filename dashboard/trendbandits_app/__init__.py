"""Dashboard for bandits with known trends."""
