import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks import scenarios
from vitalfew import analyze
from vitalfew.screening.quantile_groups import group_tops


def textbook(data, test, categorical=(), **settings):
    method = {"name": "fdr", "test": test, "p_values": "textbook", **settings}
    return analyze(data, "y", method, categorical=categorical)


def p_values(result):
    return np.array([variable.p_value for variable in result.variables])


def f_test(values, groups):
    return stats.f_oneway(*(values[groups == group] for group in np.unique(groups))).pvalue


@pytest.mark.parametrize("n_groups", [2, 3, 4, 7])
def test_inverse_is_an_anova_on_quantile_groups(n_groups):
    air = scenarios.air(1, n=101, p=40)
    expected = [f_test(air.y, pd.qcut(x, n_groups, labels=False)) for x in air.x]
    result = textbook(air.columns(), "inverse", n_groups=n_groups)
    assert p_values(result) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("share", [0.05, 0.95])
def test_a_binary_column_makes_two_groups(share):
    random = np.random.default_rng(0)
    x, y = 1.0 * (random.random(200) < share), random.normal(size=200)
    result = textbook({"x": x, "y": y}, "inverse")
    assert p_values(result) == pytest.approx([stats.ttest_ind(y[x == 0], y[x == 1]).pvalue])


@pytest.mark.parametrize(("split", "cut"), [("median", np.median), ("mean", np.mean)])
def test_response_split_is_a_t_test(split, cut):
    air = scenarios.air(2)
    high = air.y > cut(air.y)
    expected = stats.ttest_ind(air.x[:, high], air.x[:, ~high], axis=1).pvalue
    result = textbook(air.columns(), "response_split", split=split)
    assert p_values(result) == pytest.approx(expected, rel=1e-9)
    adjusted = stats.false_discovery_control(expected)
    assert [variable.q_value for variable in result.variables] == pytest.approx(adjusted)
    assert result.selected == [air.names[j] for j in np.flatnonzero(adjusted <= 0.05)] != []


def test_each_variable_is_tested_on_its_own_filled_rows():
    air = scenarios.air(3, p=30)
    x = np.where(np.random.default_rng(0).random(air.x.shape) < 0.1, np.nan, air.x)
    data = dict(zip(air.names, x, strict=True)) | {"y": air.y}
    high = air.y > np.median(air.y)
    filled = list(zip(x, ~np.isnan(x), strict=True))
    inverse = [f_test(air.y[rows], pd.qcut(v[rows], 3, labels=False)) for v, rows in filled]
    split = [f_test(v[rows], high[rows]) for v, rows in filled]
    assert p_values(textbook(data, "inverse")) == pytest.approx(inverse)
    assert p_values(textbook(data, "response_split")) == pytest.approx(split)


def test_categorical_variables_are_tested_whole():
    random = np.random.default_rng(4)
    level = random.integers(5, size=120)
    y = (level == 2) + random.normal(size=120)
    data = {"c": level, "y": y}
    table = pd.crosstab(level, y > np.median(y))
    assert p_values(textbook(data, "inverse", ["c"])) == pytest.approx([f_test(y, level)])
    assert p_values(textbook(data, "response_split", ["c"])) == pytest.approx(
        [stats.chi2_contingency(table).pvalue]
    )


@given(
    st.lists(
        st.floats(-1e300, 1e300) | st.sampled_from([0.0, -0.0, 1.0, 2.0, np.nan]),
        min_size=2,
        max_size=60,
    ),
    st.integers(2, 6),
)
def test_groups_cover_any_column_and_none_is_empty(cells, n_groups):
    values = np.array([*cells, 0.0, 1.0])
    filled = values[~np.isnan(values)]
    tops = group_tops(values, n_groups)
    sizes = np.bincount(np.searchsorted(tops, filled))
    assert 2 <= len(sizes) == len(tops) <= n_groups
    assert sizes.all()
    if len(set(filled)) <= n_groups:
        assert len(tops) == len(set(filled))
    elif len(set(filled)) == len(filled):
        assert np.ptp(sizes) <= 1


@pytest.mark.parametrize(("unit", "offset"), [(1, 1e9), (1e-200, 0), (1e90, 0), (1e-120, 1e-112)])
def test_the_split_is_a_t_test_in_any_units_and_after_an_outlier(unit, offset):
    x, y = np.random.default_rng(0).integers(100, size=(2, 50)).astype(float)
    x[0] = 1e6
    result = textbook({"x": offset + unit * x, "y": y}, "response_split")
    assert p_values(result) == pytest.approx([f_test(x, y > np.median(y))], rel=1e-6)
