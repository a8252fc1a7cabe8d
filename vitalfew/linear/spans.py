"""The span of a few columns, without a kernel, for the checks that run in the API."""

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
