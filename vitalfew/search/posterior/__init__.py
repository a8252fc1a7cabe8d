"""The probabilities of models and terms, which both searches report."""
