"""Settings that were recorded as they were reached."""

import numpy as np
import pytest

from benchmarks.designs import plackett_burman, with_response
from benchmarks.laws import box_behnken, factorial
from vitalfew import analyze
from vitalfew.data.nominal import at_nominal_levels

DESIGNS = [factorial("ABCD"), plackett_burman(12), box_behnken("ABC")]


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("scatter", [0.005, 0.04])
def test_a_design_is_searched_whatever_the_scatter_of_its_settings(design, scatter):
    random = np.random.default_rng(0)
    reached = {name: random.normal(coded, scatter).round(3) for name, coded in design.items()}
    result = analyze(with_response(reached, {"A": 3, "B": 2, "A:B": 2}, 0.3, random), "y")
    assert (result.method, result.selected) == ("sams", ["A", "B", "A:B"])


def test_runs_return_to_their_levels_and_empty_cells_stay():
    levels = np.array(list(box_behnken("ABCD").values()))
    reached = np.random.default_rng(0).normal(levels, 0.03)
    levels[1, 4] = reached[1, 4] = np.nan
    nominal = at_nominal_levels(reached)
    assert nominal == pytest.approx(levels, abs=0.04, nan_ok=True)
    assert [len(np.unique(column)) for column in nominal] == [3, 4, 3, 3]


def test_an_output_that_follows_the_factors_keeps_its_values():
    x = np.array(list(factorial("ABCD").values()))
    output = np.random.default_rng(0).normal(5 * x[0] + 2 * x[1], 0.1)
    assert np.array_equal(at_nominal_levels(np.vstack([x, output]))[-1], output)


@pytest.mark.parametrize("n", [20, 100, 1000])
def test_random_samples_have_no_levels(n):
    x = np.random.default_rng(n).uniform(size=(40, n))
    assert np.array_equal(at_nominal_levels(x), x)
