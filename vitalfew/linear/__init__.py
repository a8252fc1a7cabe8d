"""Least squares and its tests, which all the methods share."""
