import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.tree import DecisionTreeRegressor

from benchmarks import scenarios
from benchmarks.timing import run_peer
from vitalfew import analyze


def importances(data, **settings):
    result = analyze(data, "y", {"name": "cart", **settings})
    return {variable.name: variable.importance for variable in result.variables}


@pytest.mark.parametrize("leaves", [3, 4, 7])
def test_tree_groups_are_scikit_learns_leaves(fdr, leaves):
    air = scenarios.air(leaves, p=40)
    tree = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=7).fit(air.x.T, air.y)
    leaf = tree.apply(air.x.T)
    expected = stats.f_oneway(*(air.x.T[leaf == each] for each in np.unique(leaf))).pvalue
    result = fdr(air.columns(), test="tree_groups", n_groups=leaves, p_values="textbook")
    assert [variable.p_value for variable in result.variables] == pytest.approx(expected, rel=1e-8)


def test_a_real_cut_survives_calibration(fdr):
    case = scenarios.pure_noise(0)
    data = case.columns() | {"y": case.y + 3 * (case.x[5] > 0.4)}
    assert fdr(data, test="tree_groups").selected == ["x5"]


def test_importance_without_surrogates_is_scikit_learns():
    air = scenarios.air(0, n=300, p=25)
    tree = DecisionTreeRegressor(min_samples_leaf=20, min_samples_split=59).fit(air.x.T, air.y)
    expected = 100 * tree.feature_importances_ / tree.feature_importances_.max()
    found = importances(air.columns(), surrogates=0, min_leaf=20, complexity=1e-4)
    assert list(found.values()) == pytest.approx(expected)


def test_a_surrogate_earns_its_agreement_beyond_the_majority():
    a = np.arange(40.0)
    b = a.copy()
    b[[0, 39]] = b[[39, 0]]
    data = {"a": a, "b": b, "y": 1.0 * (a >= 20)}
    assert importances(data) == pytest.approx({"a": 100, "b": 100 * (38 - 20) / (40 - 20)})
    assert analyze(data, "y", {"name": "cart", "threshold": 95}).selected == ["a"]


def has_rpart():
    command = ["Rscript", "-e", "library(rpart)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


@pytest.mark.parametrize("form", ["numbers", "levels", "empty cells"])
def test_importance_is_rparts(tmp_path, form):
    if not has_rpart():
        pytest.skip("R's rpart is not installed")
    case = scenarios.correlated(3, n=300, p=12)
    frame = pd.DataFrame(case.columns())
    if form == "levels":
        for name in sorted(case.active)[:3]:
            frame[name] = pd.qcut(frame[name], 5, labels=list("caebd")).astype(str)
    if form == "empty cells":
        gaps = np.random.default_rng(0).random(case.x.T.shape) < 0.06  # Too many to drop.
        frame[case.names] = frame[case.names].mask(gaps)
    frame.to_csv(tmp_path / "data.csv", index=False)
    expected = run_peer("rpart.R", tmp_path / "data.csv")["importance"]
    found = {name: score for name, score in importances(frame).items() if score}
    assert found == pytest.approx(expected, abs=1e-4)
