"""Runs that crashed, or that returned a code, are data too."""

from pathlib import Path

import numpy as np
import pytest

from vitalfew import analyze
from vitalfew.data.codes import is_code


def runs(code, fails=lambda x: x[2] > 0.8):
    random = np.random.default_rng(0)
    x = random.random((12, 100))
    y = np.where(fails(x), code, 4 + 2 * x[0] + x[1] + random.normal(0, 0.1, 100))
    return {f"x{j}": column for j, column in enumerate(x)} | {"y": y}, fails(x)


@pytest.mark.parametrize("code", [1e6, -1, 0, -999, 1e30, np.nan, 1e6 + np.arange(100)])
def test_failed_runs_hide_nothing_and_their_cause_is_kept(fdr, code):
    data, failed = runs(code)
    result = fdr(data, alpha=0.01)
    assert result.selected == ["x0", "x1", "x2"]
    assert result.failed_runs.variables == ["x2"]
    assert result.failed_runs.rows == result.rows.dropped[0].rows == [*np.flatnonzero(failed) + 1]
    assert result.predict({"x0": 0.5, "x1": 0.5}).values[0] == pytest.approx(5.5, abs=0.05)


@pytest.mark.parametrize("method", ["fdr", {"name": "cart", "threshold": 10}])
def test_a_switch_that_alone_decides_failure_is_selected(method):
    data, failed = runs(np.nan)
    result = analyze(data | {"x2": np.where(failed, "fast", "safe")}, "y", method)
    assert result.selected[:3] == ["x0", "x1", "x2"]
    assert result.columns[2].role == "predictor"


def test_evaluate_scores_the_runs_that_succeeded():
    data, failed = runs(1e6)
    result = analyze(data, "y", {"name": "evaluate", "folds": 2})
    assert result.validation_rows == (~failed).sum()
    assert result.subsets[0].r2 > 0.9


def test_the_sentinel_file():
    result = analyze(Path(__file__).parents[1] / "failing" / "sentinel.csv", "y", "fdr")
    assert result.selected == ["x1", "x2", "x3"]
    assert result.rows.dropped[0].reason == "failed: the response is -1"
    assert "30 runs failed, and x3 decides which." in result.summary()


def test_ordinary_responses_have_no_codes():
    random = np.random.default_rng(0)
    for n in np.repeat([12, 50, 1000], 30):
        z = random.normal(size=n)
        for y in (z, z.round(1), np.exp(2 * z), np.maximum(z, 0), random.poisson(20, n) * 1.0):
            assert not is_code(y).any() or (y.min() == 0 and n < 1000)


def test_a_response_with_two_labels():
    data, failed = runs(0)
    data["y"] = np.where(failed, "fail", "pass")
    result = analyze(data, "y", {"name": "fdr", "alpha": 0.01})
    assert result.selected == ["x2"]
    assert "0 for 'fail' and 1 for 'pass'" in result.notes[0]
    passes = {name: column[~failed] for name, column in data.items()}
    assert analyze(data, "y", "evaluate", validation=passes).subsets[0].rmse < 0.3
