"""A result for people: in words, as a page and as CSV."""
