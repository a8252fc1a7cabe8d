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
    positions = (_lattice(2 * len(x)) * ranked.shape[1]).astype(np.int64).reshape(2, len(x), -1)
    first, second = ranked.take(positions + ranked.shape[1] * np.arange(len(x))[:, None])
    values = variations(first, second)
    values = values / (np.abs(values).max() or 1)
    halves = np.mean((values[1:] - values[0]) ** 2, axis=1) / 2
    return np.asarray(np.minimum(halves / (values.var() or 1), 1))


def _lattice(dimensions: int) -> Floats:
    """Points in the unit cube, a column each."""
    powers = np.array([pow(_MULTIPLIER, power, _DRAWS) for power in range(dimensions)])
    points = powers[:, None] * (np.arange(_DRAWS) / _DRAWS)
    points += np.random.default_rng(0).random((dimensions, 1))
    points -= np.floor(points)
    return np.asarray(points)
