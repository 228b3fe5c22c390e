"""Regret, reward, μ_g and pulls of policies, exact or simulated."""
