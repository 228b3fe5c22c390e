"""The regret tab."""
