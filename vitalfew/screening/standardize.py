"""Columns centred and scaled to length 1, whatever their units. An empty cell gets the mean."""

import math

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.compiled import ANY_ORDER, kernel
from vitalfew.linear.blocks import dot


@kernel
def standardized(x: Floats) -> Floats:
    z = np.empty(x.shape)
    for column in range(len(x)):
        scale, _ = _centre(x[column], z[column])
        for row in range(x.shape[1]):
            z[column, row] *= scale
    return z


@kernel
def project(x: Floats, probes: Floats) -> tuple[Floats, Ints]:
    """`standardized(x) @ probes.T` without the copy, and each column's count of filled cells."""
    products = np.empty((len(x), len(probes)))
    filled = np.empty(len(x), np.int64)
    centred = np.empty(x.shape[1])
    totals = np.empty(len(probes))
    for probe in range(len(probes)):
        totals[probe] = _sums(probes[probe], 0.0, probes[probe])[0]
    for column in range(len(x)):
        filled[column] = x.shape[1]
        if not _project_plain(x[column], probes, totals, products[column]):
            scale, filled[column] = _centre(x[column], centred)
            for probe in range(len(probes)):
                products[column, probe] = scale * dot(centred, probes[probe])
    return products, filled


@kernel
def _project_plain(values: Floats, probes: Floats, totals: Floats, products: Floats) -> bool:
    """In one pass for each probe. False if a cell is empty, or the units are extreme."""
    for probe in range(len(probes)):
        total, squares, product = _sums(values, values[0], probes[probe])
        if not 1e-250 < squares < 1e250:
            return False
        mean = total / len(values)
        products[probe] = (product - mean * totals[probe]) / math.sqrt(squares - mean * total)
    return len(probes) > 0


@kernel(fastmath=ANY_ORDER)
def _sums(values: Floats, origin: float, probe: Floats) -> tuple[float, float, float]:
    """Of the steps from `origin`, of their squares, and of their products with the probe."""
    total = squares = product = 0.0
    for row in range(len(values)):
        step = values[row] - origin
        total += step
        squares += step * step
        product += step * probe[row]
    return total, squares, product


@kernel(fastmath=ANY_ORDER)
def _centre(values: Floats, centred: Floats) -> tuple[float, int]:
    """Fills `centred`. Returns the factor that gives it length 1, and how many cells are filled."""
    origin = 0.0  # Steps from a cell are exact, even if the column varies only in its last digit.
    for origin in values:
        if origin == origin:
            break
    total = spread = 0.0
    filled = 0
    for row in range(len(values)):
        known = values[row] == values[row]
        centred[row] = step = values[row] - origin if known else 0.0
        total += step
        spread += abs(step)
        filled += known
    # Scaling comes before squaring, which would overflow or vanish in extreme units.
    mean, unit = total / filled, 1 / spread if spread > 1e-305 else 0.0
    squares = 0.0
    for row in range(len(values)):
        deviation = (centred[row] - mean) * unit if values[row] == values[row] else 0.0
        centred[row] = deviation
        squares += deviation * deviation
    return 1 / math.sqrt(squares) if squares > 0 else 0.0, filled
