import numpy as np

from vitalfew.search.sams.clusters import cluster_models


def test_families_of_models_become_clusters():
    random = np.random.default_rng(0)
    family = np.append([0, 1, 2], random.integers(3, size=197))
    terms = np.column_stack([2 * family, 2 * family + 1, random.integers(6, 40, 200)])
    coefficients = random.normal([3, -2, 0], 0.2, (200, 3))
    assert (cluster_models(terms.astype(np.int32), coefficients, 3) == family).all()


def test_fewer_models_than_clusters():
    terms = np.array([[0, 1], [0, 2]], np.int32)
    assert cluster_models(terms, np.ones((2, 2)), 5).tolist() == [0, 1]
