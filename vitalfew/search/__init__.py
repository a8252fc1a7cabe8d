"""Searches for the best small model among the candidate terms."""
