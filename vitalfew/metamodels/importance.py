"""Each input's total share of a model's variance: its total Sobol index."""

from collections.abc import Callable

import numpy as np

from vitalfew.arrays import Floats, Ints

_DRAWS, _MULTIPLIER = 1021, 76
"""Of a Korobov lattice, whose points are far more even than random draws."""

Variations = Callable[[Ints, Ints], Floats]
"""Predictions at the first points, and then with each input in turn taken from the second.

Points have a row for each input, and name the run of the data from which its value comes."""


def total_shares(x: Floats, variations: Variations) -> Floats:
    """Jansen's (1999) estimate, with the inputs `x` drawn independently from their own values."""
    step = x.shape[1] // _DRAWS + 1
    ranked = step * np.argsort(x[:, ::step])
    powers = [pow(_MULTIPLIER, power, _DRAWS) for power in range(2 * len(x))]
    shifts = np.random.default_rng(0).random((len(powers), 1))
    quantiles = (np.outer(powers, np.arange(_DRAWS)) / _DRAWS + shifts) % 1
    positions = (quantiles * ranked.shape[1]).astype(np.int64)
    first, second = (np.take_along_axis(ranked, at, axis=1) for at in np.split(positions, 2))
    values = variations(first, second)
    values = values / (np.abs(values).max() or 1)
    halves = np.mean((values[1:] - values[0]) ** 2, axis=1) / 2
    return np.asarray(np.minimum(halves / (values.var() or 1), 1))
