"""The runs that best tell rival models apart."""
