"""The one statistical model under every method: terms, their encoding, errors and the fit."""
