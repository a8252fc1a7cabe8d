"""Models fitted to chosen variables, and their validation."""
