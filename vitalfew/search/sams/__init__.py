"""Simulated annealing model search: the walk, its good set, and the entropy criterion."""
