import numpy as np
import pytest
from scipy import stats

from benchmarks import scenarios
from vitalfew.screening.fdr.marginal import anova


@pytest.mark.parametrize("ones", [3, 8, 25])
def test_tails_hold_against_a_permutation_test(ones):
    random = np.random.default_rng(ones)
    y = random.lognormal(size=141)
    draws = random.random((100_000, 141), np.float32).argpartition(ones)[:, :ones]
    ranked = draws[np.argsort(-y[draws].sum(axis=1))]
    for rank in (20, 100, 1000):
        groups = np.isin(np.arange(141), ranked[rank]).astype(int)
        exact = rank / len(ranked)
        assert 0.7 * exact < anova(y, groups, calibrated=True) < 25 * exact
    assert anova(y, np.isin(np.arange(141), ranked[20]).astype(int), calibrated=False) < 1e-4


def test_calibration_costs_little_when_the_textbook_is_right():
    random = np.random.default_rng(0)
    groups = np.arange(300) % 2
    y = random.normal(size=300) + 0.5 * groups
    textbook = stats.ttest_ind(y[::2], y[1::2]).pvalue
    assert 0.999 * textbook < anova(y, groups, calibrated=True) < 1.5 * textbook < 1e-3


@pytest.mark.parametrize(
    "test", ["conditional", "inverse", "response_split", "tree_groups", "coefficients"]
)
def test_skewed_noise_on_sparse_columns_is_rarely_a_discovery(fdr, test):
    cases = (
        scenarios.pure_noise(seed, 141, 100, scenarios.sparse_binary, "log-normal")
        for seed in range(60)
    )
    assert sum(bool(fdr(case.columns(), test=test).selected) for case in cases) <= 6


def test_textbook_tree_groups_always_finds_something_in_noise(fdr):
    cases = [scenarios.pure_noise(seed).columns() for seed in range(20)]
    assert all(fdr(case, test="tree_groups", p_values="textbook").selected for case in cases)
    assert sum(bool(fdr(case, test="tree_groups").selected) for case in cases) <= 2


def test_noise_does_not_spread_from_a_cut_to_correlated_columns(fdr):
    cases = (scenarios.pure_noise(seed, design=scenarios.chained_normal) for seed in range(30))
    assert sum(bool(fdr(case.columns(), test="tree_groups").selected) for case in cases) <= 3


def test_a_rare_event_is_not_explained_by_luck(fdr):
    alarms = 0
    for seed in range(30):
        case = scenarios.pure_noise(seed, 141, 300, scenarios.sparse_binary)
        alarms += bool(fdr(case.columns() | {"y": 1.0 * (case.y > 1.3)}).selected)
    assert alarms <= 3
