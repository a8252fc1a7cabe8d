"""The search that fits every model."""
