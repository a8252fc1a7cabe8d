"""Factor coding, candidate terms and heredity."""
