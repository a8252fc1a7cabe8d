"""Searches that follow one path of models: stepwise regression and LARS."""
