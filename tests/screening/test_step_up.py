import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from vitalfew.schema.screening import FdrSpec
from vitalfew.screening.step_up import step_up

# The fifteen p-values of Benjamini and Hochberg's (1995) example.
TRIAL = (
    np.array([1, 4, 19, 95, 201, 278, 298, 344, 459, 3240, 4262, 5719, 6528, 7590, 10_000]) / 1e4
)


def test_the_published_example_rejects_four():
    assert step_up(TRIAL, FdrSpec()).selected.tolist() == [True] * 4 + [False] * 11


@given(
    st.lists(st.floats(0, 1) | st.sampled_from([0.001, 0.04]), min_size=1, max_size=40),
    st.sampled_from(["bh", "by"]),
)
def test_q_values_are_scipys(p_values, procedure):
    found = step_up(np.array(p_values), FdrSpec(procedure=procedure))
    assert found.q_values == pytest.approx(false_discovery_control(p_values, method=procedure))


def test_a_given_pi0_raises_the_line():
    found = step_up(TRIAL, FdrSpec(pi0=0.5))
    assert found.selected.tolist() == step_up(TRIAL, FdrSpec(alpha=0.1)).selected.tolist()
    assert found.line_slope == pytest.approx(0.05 / 7.5)


def test_storeys_estimate_counts_the_upper_half_and_is_never_zero():
    assert step_up(TRIAL, FdrSpec(pi0="storey")).pi0 == pytest.approx((4 + 1) / 7.5)
    assert step_up(np.full(10, 0.01), FdrSpec(pi0="storey")).pi0 == pytest.approx(0.2)
