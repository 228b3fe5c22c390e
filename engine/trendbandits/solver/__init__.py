"""The Bayes-optimal policy and the FH-Gittins index."""
