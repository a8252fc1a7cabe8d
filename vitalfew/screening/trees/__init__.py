"""Regression trees, and the method `cart`."""
