"""Fills the empty cells of a model's variables from the variables that resemble them.

Left at the mean, those cells would hand a part of the effect to each of these relatives.
"""

import math
from dataclasses import replace

import numpy as np

from vitalfew.arrays import Ints
from vitalfew.data.sample import Sample
from vitalfew.linear.least_squares import least_squares
from vitalfew.plan import Reporter
from vitalfew.screening.conditional.expansion import Expansion
from vitalfew.screening.conditional.substitutes import find_correlates

_MOST_RELATIVES = 10
_FEWEST_EACH_WAY = 5
_BY_CHANCE = 0.05


def filled_sample(
    expansion: Expansion, variables: list[int], empty_cells: Ints, reporter: Reporter
) -> Sample | None:
    """None if no numeric variable among `variables` has both relatives and gaps that matter."""
    sample, n = expansion.sample, expansion.n
    gappy = [
        j for j in variables if empty_cells[j] > np.sqrt(n) / 4 and not expansion.categorical[j]
    ]
    filled = {}
    for variable, correlates in zip(
        gappy, find_correlates(expansion, gappy, reporter), strict=True
    ):
        values = sample.x[variable]
        known = ~np.isnan(values)
        relatives = correlates[~expansion.categorical[correlates]][
            : min(_MOST_RELATIVES, known.sum() // 10)
        ]
        if len(relatives):
            lines = expansion.lines(relatives)
            fit = least_squares(lines[:, known], values[known])
            filled[variable] = np.where(known, values, fit.intercept + fit.coefficients @ lines)
    if not filled:
        return None
    x = sample.x.copy()
    x[list(filled)] = list(filled.values())
    return replace(sample, x=x)


def conditions(expansion: Expansion, variable: int) -> list[int]:
    """The variables whose settings decide where a conditional parameter is empty."""
    x, others = expansion.sample.x, expansion.variables
    empty = np.isnan(x[variable])
    # An optimizer may leave a branch after two trials, which in a long table is still no chance.
    fewer = int(min(empty.sum(), (~empty).sum()))
    if fewer < _FEWEST_EACH_WAY and 2 * len(others) > _BY_CHANCE * math.comb(len(empty), fewer):
        return []
    without, beside = x[:, empty][others], x[:, ~empty][others]
    # A switch may be conditional itself, but it is set wherever its parameter is.
    most, least = np.fmax.reduce(without, axis=1), np.fmin.reduce(without, axis=1)
    apart = (most < beside.min(axis=1)) | (least > beside.max(axis=1))
    possible = ~np.isnan(most) & ~np.isnan(beside).any(axis=1)
    for at in np.flatnonzero(expansion.categorical[others] & possible):
        apart[at] = not np.isin(without[at], beside[at]).any()
    found: list[int] = others[apart].tolist()
    return found
