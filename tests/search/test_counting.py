from collections import Counter

import numpy as np
import pytest

from benchmarks.designs import plackett_burman, small_example, with_response
from tests.search.brute_force import plan, random_problem
from vitalfew import InputError
from vitalfew.search.posterior.counting import ModelCounter

SLIDES = {
    12: [11, 165, 1705, 1.551e4, 1.252e5, 9.026e5, 5.894e6],
    20: [19, 513, 9861, 1.705e5, 2.680e6, 3.857e7, 5.147e8],
}


def heredity_of(data, **method):
    return plan(data, name="sams", criterion="entropy", **method).inquiry.given.space.heredity


@pytest.mark.parametrize("runs", SLIDES)
def test_the_slides_hereditary_counts(runs):
    data = with_response(plackett_burman(runs), {}, 1, np.random.default_rng(0))
    counts = ModelCounter(heredity_of(data)).by_class(7).sum(axis=1)[1:]
    assert [float(f"{count:.4g}") for count in counts] == SLIDES[runs]


def test_the_slides_small_example():
    heredity = heredity_of(small_example())
    counter = ModelCounter(heredity)
    truth = np.array([[heredity.names.index("C"), heredity.names.index("C:D")]], np.int32)
    assert counter.exact
    assert counter.by_class(5)[5].sum() == pytest.approx(125_202, abs=1e-6)
    assert counter.containing(truth, 5)[0] == pytest.approx(2904, abs=1e-6)


def test_estimates_under_any_rules_are_close_to_brute_force():
    checked = 0
    for problem in map(random_problem, range(40)):
        try:
            heredity = heredity_of(problem.data, heredity=problem.heredity)
        except InputError:
            continue
        expected = np.zeros((6, 6))
        models = problem.hereditary(range(6))
        for place, count in Counter((len(m), sum(len(t) == 1 for t in m)) for m in models).items():
            expected[place] = count
        np.testing.assert_allclose(
            ModelCounter(heredity).by_class(5), expected, rtol=0.25, atol=0.5
        )
        checked += 1
    assert checked > 25
