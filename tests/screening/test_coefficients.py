import numpy as np
import pytest
from scipy import stats

from benchmarks import scenarios
from vitalfew import InputError


def partial_f(full, reduced, y):
    fits = [np.linalg.lstsq(np.vstack([np.ones(len(y)), *x]).T, y) for x in (full, reduced)]
    (rss, rank), (reduced_rss, reduced_rank) = ((fit[1][0], fit[2]) for fit in fits)
    df, left = rank - reduced_rank, len(y) - rank
    return stats.f.sf((reduced_rss - rss) / df / (rss / left), df, left)


def test_p_values_are_those_of_dropping_each_variable(fdr):
    case = scenarios.correlated(0, n=120, p=80, noise=1)
    level = np.arange(120) % 4
    dummies = [level == each for each in (1, 2, 3)]
    full = [*case.x, *dummies]
    expected = [partial_f(full, full[:j] + full[j + 1 :], case.y) for j in range(80)]
    expected.append(partial_f(full, case.x, case.y))
    data = case.columns() | {"c": level}
    result = fdr(data, ["c"], test="coefficients", p_values="textbook")
    assert [variable.p_value for variable in result.variables] == pytest.approx(expected, rel=1e-7)


def test_too_few_rows_are_refused_with_the_cure(fdr):
    with pytest.raises(InputError, match=r"needs 213 rows.*'conditional'"):
        fdr(scenarios.air(0).columns(), test="coefficients")


def test_a_sum_of_other_columns_is_accounted_for(fdr):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 50))
    result = fdr({"a": a, "b": b, "total": a + b, "y": a + 0.1 * noise}, test="coefficients")
    assert result.selected == ["a"]
    assert "linear combination" in result.columns[2].reason
