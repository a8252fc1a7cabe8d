"""What every screening method owes to data that are less than tidy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vitalfew import InputError, LimitError, analyze
from vitalfew.limits import Limits
from vitalfew.plan import Reporter

TESTS = ["conditional", "inverse", "response_split", "tree_groups", "coefficients"]
METHODS = [*({"name": "fdr", "test": test} for test in TESTS), {"name": "cart", "threshold": 30}]
every_method = pytest.mark.parametrize("method", METHODS, ids=[*TESTS, "cart"])


def tidy(n=200, p=20):
    random = np.random.default_rng(0)
    x = random.random((p, n))
    y = x[0] + x[1] + 0.1 * random.normal(size=n)
    return {f"x{j}": column for j, column in enumerate(x)} | {"y": y}


def scores(result):
    return {record.pop("name"): next(iter(record.values())) for record in result.records()}


@every_method
def test_constants_and_failed_runs_are_accounted_for(method):
    data = tidy()
    untidy = {name: np.append(column, 0.5) for name, column in data.items()}
    untidy["y"][-1] = np.nan
    result = analyze(untidy | {"fixed": np.full(201, 7.0)}, "y", method)
    assert scores(result) == pytest.approx(scores(analyze(data, "y", method)))
    assert result.rows.dropped[0].rows == [201]
    assert result.columns[-1].reason == "constant"


@every_method
def test_copies_in_any_units_stand_and_fall_together(method):
    data = tidy()
    copies = {"copy": data["x0"], "flipped": (32 - 1.8 * data["x0"]).round(6), "idle": data["x9"]}
    result, plain = analyze(data | copies, "y", method), analyze(data, "y", method)
    assert result.selected == [*plain.selected, "copy", "flipped"]
    assert result.groups == [["x0", "copy", "flipped"], ["x9", "idle"]]
    assert result.columns[-1].reason == "duplicate of 'x9'"


@every_method
def test_a_category_under_other_labels_is_a_copy(method):
    data = tidy()
    level = (data["x0"] * 4).astype(int)
    labels = {"c": np.array([*"abcd"])[level], "d": np.array([*"zxwy"])[level]}
    result = analyze(data | {"x0": data["x5"] ** 9 + data["x6"]} | labels, "y", method)
    assert ["c", "d"] in result.groups
    assert {"c", "d"} <= set(result.selected)


@every_method
def test_empty_cells_cost_no_rows(method):
    data, random = tidy(), np.random.default_rng(1)
    for name in list(data)[:-1]:
        data[name][random.random(200) < 0.1] = np.nan
    result = analyze(data, "y", method)
    assert result.rows.used == 200
    assert result.selected[:2] == ["x0", "x1"]
    assert any("empty" in note for note in result.notes)


@every_method
@pytest.mark.parametrize(("scale", "shift"), [(1e-40, 0), (1e40, 0), (1, 1e6)])
def test_units_change_nothing(method, scale, shift):
    data = tidy()
    moved = {name: column * scale + shift for name, column in data.items()}
    expected = scores(analyze(data, "y", method))
    assert scores(analyze(moved, "y", method)) == pytest.approx(expected, rel=1e-3)


@every_method
def test_rounding_in_a_constant_is_no_effect(method):
    jitter = np.where(np.random.default_rng(5).random(200) < 0.5, 0.3, 0.1 + 0.2)
    assert "jitter" not in analyze(tidy() | {"jitter": jitter}, "y", method).selected


def test_a_category_with_too_many_levels_for_memory_is_refused():
    data = tidy(p=2) | {"batch": np.arange(200) // 2}
    method = {"name": "fdr", "test": "coefficients"}
    with pytest.raises(LimitError, match="101 coefficients for 200 rows"):
        analyze(data, "y", method, categorical=["batch"], limits=Limits(max_cells=5000))


@every_method
def test_one_variable(method):
    data = tidy()
    assert analyze({"x": data["x0"], "y": data["y"]}, "y", method).selected == ["x"]


@every_method
def test_progress_never_goes_back(method):
    heard = []

    class Listener(Reporter):
        def progress(self, fraction):
            heard.append(fraction)

    analyze(tidy(), "y", method, reporter=Listener())
    assert heard == sorted(heard)
    assert 0 <= heard[0] <= heard[-1] <= 1


@every_method
@given(seed=st.integers(0, 10_000), n=st.integers(3, 30), p=st.integers(1, 20))
def test_any_small_table_gets_an_answer_or_a_refusal(method, seed, n, p):
    random = np.random.default_rng(seed)
    x = random.integers(0, random.choice([2, 3, 1000], (p + 1, 1)), (p + 1, n)).astype(float)
    x[:-1][random.random((p, n)) < random.choice([0, 0.5])] = np.nan
    if seed % 2:
        x[-1] = np.nan_to_num(x[0]) ** random.choice([1, 5])
    data = {f"x{j}": column for j, column in enumerate(x[:-1])} | {"y": x[-1]}
    names = list(data)[:-1]
    try:
        result = analyze(data, "y", method, predictors=names, categorical=names[: seed % 3])
    except InputError:
        return
    assert all(0 <= score <= 100 for score in scores(result).values())
    assert len(result.columns) == p + 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_groups": 3}, "'n_groups' does not apply"),
        ({"test": "inverse", "split": "mean"}, "'split' does not apply"),
        ({"test": "inverse", "n_groups": 200}, "only 200 rows"),
        ({"test": "tree_groups", "min_leaf": 80}, "lower 'min_leaf'"),
        ({"pi0": 0}, "pi0"),
    ],
)
def test_settings_that_cannot_work_are_named(fdr, settings, cause):
    with pytest.raises(InputError, match=cause):
        fdr(tidy(), **settings)


@every_method
def test_resolved_settings_can_be_sent_again(method):
    result = analyze(tidy(), "y", method)
    assert analyze(tidy(), "y", result.settings.model_dump()) == result
