"""The state space tab."""
