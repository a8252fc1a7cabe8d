"""Sorts the good models into families by their coefficients."""

import warnings

import numpy as np
from scipy.cluster.vq import kmeans2

from vitalfew.arrays import Floats, Ids, Ints

_MOST_TERMS = 24
"""The terms with the largest sums of squares. The rest are specks that no cluster shares."""
_PASSES = 6


def cluster_models(terms: Ids, coefficients: Floats, count: int) -> Ints:
    """Each model's cluster by k-means, numbered in order of first appearance."""
    sizes = np.bincount(terms.ravel(), coefficients.ravel() ** 2)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_TERMS]
    places = np.full(len(sizes), len(largest))
    places[largest] = np.arange(len(largest))
    points = np.zeros((len(terms), len(largest) + 1))
    np.put_along_axis(points, places[terms], coefficients, axis=1)
    points = np.ascontiguousarray(points[:, :-1])
    # From the best model and those furthest from it, so that no seed is needed.
    centres, distances = [0], np.full(len(points), np.inf)
    for _ in range(count - 1):
        gaps = points - points[centres[-1]]
        distances = np.minimum(distances, np.vecdot(gaps, gaps))
        centres += [int(distances.argmax())] * bool(distances.any())
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of an empty cluster.
        labels = kmeans2(points, points[centres], _PASSES, minit="matrix", check_finite=False)[1]
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse]
