"""Columns centred, scaled and spanned without a kernel, for the checks that run in the API."""

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.linear.tolerances import CONSTANT, SPANNED


def orthonormal_span(columns: Floats, least: float) -> Floats:
    """A basis of the directions in which the columns' sum of squares is above `least`."""
    gram = columns @ columns.T
    sizes, axes = (gram[0], np.ones((1, 1))) if len(gram) == 1 else np.linalg.eigh(gram)
    kept = sizes > max(least, SPANNED * sizes[-1])
    basis: Floats = axes.T[kept] @ columns / np.sqrt(sizes[kept])[:, None]
    return basis


def centred(columns: Floats) -> Floats:
    deviations: Floats = columns - columns.sum(axis=-1, keepdims=True) / columns.shape[-1]
    return deviations


def centred_span(columns: Floats) -> Floats:
    """An orthonormal basis of what coded columns add to the intercept."""
    return orthonormal_span(centred(columns), CONSTANT * columns.shape[1])


def unit_lines(columns: Floats) -> Floats:
    """Centred and at length 1, whatever their units. An empty cell gets 0, as does a constant."""
    sizes = np.fmax.reduce(np.abs(columns), axis=1, keepdims=True, initial=1e-300)
    lines = centred(values := columns / sizes)
    squares = np.vecdot(lines, lines)
    if (gaps := np.isnan(squares)).any():
        empty = np.isnan(values[gaps])
        known = np.where(empty, 0, values[gaps])
        means = known.sum(axis=1, keepdims=True) / (~empty).sum(axis=1, keepdims=True).clip(1)
        lines[gaps] = np.where(empty, 0, known - means)
        squares = np.vecdot(lines, lines)
    lines *= (np.where(squares > 1e-26, squares, np.inf) ** -0.5)[:, None]
    return lines
