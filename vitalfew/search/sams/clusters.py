"""K-means on models' coefficient vectors, which are nearly all zeros."""

import numpy as np

from vitalfew.arrays import Bits, Floats, Ids, Ints
from vitalfew.compiled import inner_kernel, lean_kernel, unsigned
from vitalfew.search.draws import new_stream, uniform

_STARTS = 3
_MOST_PASSES = 20


def cluster_models(terms: Ids, coefficients: Floats, count: int, seed: int) -> Ints:
    """Each model's cluster, numbered in order of first appearance."""
    stream, outcomes = new_stream(seed), []
    for _ in range(_STARTS):
        centres = np.zeros((count, terms.max() + 1))
        labels, distances = np.zeros(len(terms), np.int64), np.full(len(terms), np.inf)
        _k_means(terms, coefficients, centres, labels, distances, stream)
        outcomes.append((distances.sum(), labels))
    labels = min(outcomes, key=lambda outcome: outcome[0])[1]
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse]


@lean_kernel
def _k_means(
    terms: Ids, values: Floats, centres: Floats, labels: Ints, distances: Floats, stream: Bits
) -> None:
    for cluster in range(len(centres)):
        row = _far_row(distances, stream) if cluster else int(uniform(stream) * len(terms))
        for at in range(terms.shape[1]):
            centres[cluster, terms[row, at]] = values[row, at]
        _attract(terms, values, centres, cluster, labels, distances)
    before = np.inf
    for _ in range(_MOST_PASSES):
        for cluster in range(len(centres)):
            _recentre(terms, values, centres, cluster, labels)
        for row in range(len(terms)):
            distances[row] = np.inf
        for cluster in range(len(centres)):
            _attract(terms, values, centres, cluster, labels, distances)
        total = _total(distances)
        if total >= 0.999 * before:
            break
        before = total


@inner_kernel
def _total(distances: Floats) -> float:
    total = 0.0
    for distance in distances:
        total += distance
    return total


@inner_kernel
def _far_row(distances: Floats, stream: Bits) -> int:
    """The k-means++ choice: a row drawn in proportion to its squared distance from all centres."""
    left = uniform(stream) * _total(distances)
    for row in range(len(distances)):
        left -= distances[row]
        if left < 0:
            return row
    return 0


@inner_kernel
def _attract(
    terms: Ids, values: Floats, centres: Floats, cluster: int, labels: Ints, distances: Floats
) -> None:
    """Moves to a cluster the rows that are nearer to it than to their own."""
    length = 0.0
    for term in range(centres.shape[1]):
        length += centres[cluster, term] ** 2
    for row in range(len(terms)):
        distance = length
        for at in range(terms.shape[1]):
            value = values[row, at]
            distance += value * (value - 2 * centres[cluster, unsigned(terms[row, at])])
        if distance < distances[row]:
            labels[row], distances[row] = cluster, distance


@inner_kernel
def _recentre(terms: Ids, values: Floats, centres: Floats, cluster: int, labels: Ints) -> None:
    members = 0
    for term in range(centres.shape[1]):
        centres[cluster, term] = 0.0
    for row in range(len(terms)):
        if labels[row] == cluster:
            members += 1
            for at in range(terms.shape[1]):
                centres[cluster, terms[row, at]] += values[row, at]
    for term in range(centres.shape[1]):
        centres[cluster, term] /= max(members, 1)
