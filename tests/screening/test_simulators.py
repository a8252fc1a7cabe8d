"""The default test on the samples that platforms make, and the model that it leaves."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.gaussian_process.kernels import Matern

from benchmarks import samples, simulator_study
from benchmarks.functions import FUNCTIONS
from vitalfew import InputError, analyze
from vitalfew.metamodels.axes import Axis
from vitalfew.metamodels.covariance import RELEVANCE, matern
from vitalfew.metamodels.relevance import Runs, Subset
from vitalfew.report.verdict import verdict
from vitalfew.schema.analysis import parse_result

FAILING = Path(__file__).parents[1] / "failing"


def named(x, y=None):
    return {f"x{j}": column for j, column in enumerate(x)} | ({} if y is None else {"y": y})


def small_process():
    random = np.random.default_rng(0)
    x = random.random((3, 30))
    y = stats.zscore(np.sin(4 * x[0]) * x[1] + random.normal(0, 0.1, 30))
    runs = Runs(x, [Axis.of(row, False) for row in x], y, random.uniform(0.5, 2, 30))
    return Subset.start(runs, range(3)).process


def test_the_joint_covariance_is_materns():
    process = small_process()
    lengths = np.sqrt(5) * np.exp(-process.parameters[RELEVANCE] / 2)
    expected = Matern(lengths, nu=2.5)(process.points.coordinates.T)
    found = matern(process.points, process.points, process.parameters)[0]
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_the_gradient_is_that_of_the_likelihood():
    process = small_process()

    def at(step):
        parameters = process.parameters + step
        return type(process)(process.points, process.y, process.precisions, parameters)

    steps = 1e-4 * np.eye(len(process.parameters))
    slopes = [(at(step).log_likelihood - at(-step).log_likelihood) / 2e-4 for step in steps]
    np.testing.assert_allclose(process.derivatives()[0], slopes, atol=1e-4)


@pytest.mark.parametrize(
    ("sampler", "shape"),
    [("Sobol", (128, 30)), ("Morris", (124, 30)), ("Saltelli", (128, 14)), ("repeats", (210, 20))],
)
def test_dependent_samples_keep_the_promise(sampler, shape):
    scores = simulator_study.scores(["ishigami", "friedman", "borehole"], (sampler, shape), 1)
    assert np.mean([score.false_share for score in scores]) <= 0.1
    assert np.mean([score.power for score in scores]) >= 0.9


@pytest.mark.parametrize("name", ["product_of_three", "hartmann"])
def test_interactions_of_a_high_order_are_found(fdr, name):
    case = samples.simulate(name, "Latin hypercube", (200, 30), 0.1, 0)
    assert set(fdr(case.table, alpha=0.01).selected) == case.active


def test_a_long_sobol_sample(fdr):
    case = samples.simulate("ishigami", "Sobol", (1024, 20), 0.02, 0)
    assert set(fdr(case.table).selected) == case.active


def test_a_step_does_not_promote_inert_inputs(fdr):
    cubes = np.random.default_rng(0).random((8, 15, 80))
    assert sum(fdr(named(x, 1.0 * (x[0] > 0.7))).selected != ["x0"] for x in cubes) <= 1


def test_a_saltelli_sample_without_noise_gets_the_exact_answer():
    assert analyze(FAILING / "saltelli.csv", "y", "fdr").selected == ["x1", "x2", "x3"]


@pytest.mark.parametrize("test", ["conditional", "inverse", "coefficients"])
@pytest.mark.parametrize("jitter", [0, 0.3])
def test_repeated_noise_is_no_discovery(fdr, test, jitter):
    random, alarms = np.random.default_rng(0), 0
    for _ in range(5):
        rows = np.repeat(random.normal(size=(21, 40)), 3, axis=1)
        result = fdr(named(rows[1:], rows[0] + random.normal(0, jitter, 120)), test=test)
        alarms += bool(result.selected)
        assert "40 runs" in result.notes[0]
    assert alarms <= 1


def test_true_replicates_all_count(fdr):
    x = np.tile(np.indices((2, 2, 2)).reshape(3, -1), 4)
    result = fdr(named(x, x.sum(axis=0) + np.random.default_rng(0).normal(0, 0.4, 32)))
    assert result.selected == ["x0", "x1", "x2"]


def test_the_papers_tests_refuse_dependent_rows(fdr):
    random = np.random.default_rng(0)
    walk = random.normal(size=(10, 100)).cumsum(axis=1)
    for x, how in ((samples.morris(random, 105, 20), "one input only"), (walk, "drift together")):
        data = named(x, x[0] + random.normal(0, 0.1, x.shape[1]))
        with pytest.raises(InputError, match=how):
            analyze(data, "y", {"name": "fdr", "test": "inverse"}, predictors=list(named(x)))
        method = {"name": "fdr", "test": "inverse", "p_values": "textbook"}
        assert "x0" in analyze(data, "y", method, predictors=list(named(x))).selected


def test_weights_let_precise_runs_speak():
    random = np.random.default_rng(0)
    x, deviations = random.random((20, 120)), np.resize([0.05, 5], 120)
    data = named(x, x[0] + x[1] * x[2] + random.normal(0, deviations)) | {"w": deviations**-2}
    method = {"name": "fdr", "alpha": 0.01}
    assert analyze(data, "y", method, weights="w").selected == ["x0", "x1", "x2"]
    assert analyze(data, "y", method, ignore=["w"]).selected == []


@pytest.mark.parametrize(
    ("method", "role"),
    [
        ("fdr", "random_effects"),
        ("cart", "random_effects"),
        ("cart", "weights"),
        ({"name": "fdr", "test": "inverse"}, "weights"),
    ],
)
def test_an_error_model_that_a_method_lacks_is_refused(method, role):
    x = np.random.default_rng(0).random((3, 40))
    roles = {role: "lot" if role == "weights" else ["lot"]}
    with pytest.raises(InputError, match=f"does not take `{role}`"):
        analyze(named(x, x[0]) | {"lot": 1 + np.arange(40) % 4}, "y", method, **roles)


def test_importances_are_total_sobol_indices_and_the_model_predicts(fdr):
    case = samples.simulate("ishigami", "Latin hypercube", (200, 10), 0, 0)
    result = parse_result(fdr(case.table).model_dump_json().encode())
    importances = [result.variables[j].importance for j in case.active_indices]
    np.testing.assert_allclose(importances, [0.5576, 0.4424, 0.2437], atol=0.03)
    new = np.random.default_rng(1).random((10, 500))
    y, prediction = FUNCTIONS["ishigami"].of(new[case.active_indices]), result.predict(named(new))
    assert result.fit.cv_r2 > 0.99
    assert np.var(y - prediction.values) < 0.01 * y.var()
    assert np.mean((prediction.low < y) & (y < prediction.high)) > 0.9


def test_a_least_importance_leaves_out_slight_inputs(fdr):
    x = np.random.default_rng(0).random((5, 60))
    data = named(x, x[0] + 0.05 * x[1])
    assert fdr(data).selected == ["x0", "x1"]
    assert fdr(data, min_importance=0.01).selected == ["x0"]


@pytest.mark.parametrize("method", ["fdr", "evaluate"])
def test_a_skewed_response_is_predicted_on_its_logarithm(method):
    random = np.random.default_rng(0)
    x = random.random((6, 260))
    y = np.exp(6 * x[0] + 3 * x[1] + random.normal(0, 0.1, 260))
    result = analyze(named(x[:, :60], y[:60]), "y", method)
    prediction = result.predict(named(x[:, 60:]))
    assert np.std(np.log(y[60:] / prediction.values)) < 0.13
    assert 0.85 < np.mean((prediction.low < y[60:]) & (y[60:] < prediction.high)) <= 1


def test_a_selection_that_predicts_little_says_so_first(fdr):
    random = np.random.default_rng(0)
    x, noise = random.random((10, 100)), random.normal(size=100)
    assert verdict(fdr(named(x, 2 * x[0] + noise))).startswith("Dropping the other variables is")
    assert "unsafe" not in verdict(fdr(named(x, 20 * x[0] + noise)))


def test_repeats_are_held_out_together():
    rows = np.repeat(np.random.default_rng(0).normal(size=(11, 40)), 3, axis=1)
    result = analyze(named(rows[1:], rows[0]), "y", {"name": "evaluate", "subsets": []})
    assert result.subsets[0].r2 < 0.1


def star(p, steps):
    moved = [np.where(np.arange(p) == j, step, 0.4) for j in range(p) for step in steps]
    return np.array([np.full(p, 0.4), *moved]).T


@pytest.mark.parametrize(
    "x", [star(10, [0.9]), star(20, [0.1, 0.9]), np.triu(np.ones((20, 21)), 1) / 2 + 0.2]
)
@pytest.mark.parametrize("bend", [0, 1])
def test_one_at_a_time_without_noise_is_exact_and_states_no_interval(fdr, x, bend):
    result = fdr(named(x, [5, 4, 3, 2, 1] @ x[:5] + bend * np.sin(x[0] * x[1])))
    assert result.selected == ["x0", "x1", "x2", "x3", "x4"]
    assert (result.fit.scale, result.fit.cv_r2) == ("identity", None)
    assert verdict(result).startswith("Dropping the other variables is unsafe")
    assert result.predict(named(x)).low[0] is result.fit.terms[0].low is None


def test_ties_of_rounded_noise_do_not_pass_for_no_noise(fdr):
    x, random = star(20, [0.9]), np.random.default_rng(0)
    for deviation in np.repeat([0.7, 1, 3], 5):
        y = ([90, 50, 30] @ x[:3] + random.normal(0, deviation, 21)).round()
        assert not any("no noise" in note for note in fdr(named(x, y)).notes)


@pytest.mark.parametrize("count", [3, 40])
def test_a_conditional_parameter_brings_its_switches(fdr, count):
    x, rows = np.random.default_rng(0).random((4, 100)), np.arange(100)
    on = rows < count
    data = named(x, x[0] + np.where(on, 3 * (x[1] - x[1, on].mean()), 0))
    data |= {"x1": np.where(on, x[1], np.nan), "outer": 1.0 * (rows < 70)}
    data["inner"] = np.where(rows < 70, on, np.nan)
    method = {"name": "fdr", "min_importance": 0.01}
    result = analyze(data, "y", method, predictors=[name for name in data if name != "y"])
    assert result.selected == ["x0", "x1", "outer", "inner"]


@pytest.mark.parametrize("seed", [1, 7])
def test_failure_on_sobol_points(fdr, seed):
    x = stats.qmc.Sobol(20, seed=seed).random(128).T
    result = fdr(named(x, np.where(x[7] > 0.85, np.nan, x[0] + np.sin(3 * x[1] * x[2]))))
    assert result.failed_runs.variables == ["x7"]
    assert result.variables[7].importance == 0 < result.variables[7].failure_importance
    assert "at most 10%" in verdict(result)
    assert "Share of failure" in result.summary()
    assert any("Sobol" in note for note in result.notes)


@pytest.mark.parametrize("method", ["fdr", "cart", "evaluate"])
def test_a_pass_or_fail_is_predicted_between_0_and_1(method):
    x = np.random.default_rng(0).random((5, 100))
    result = analyze(named(x, np.where(x[0] + x[1] > 1, "pass", "fail")), "y", method)
    found = parse_result(result.model_dump_json().encode()).predict(named(x))
    assert (min(found.low + found.values), max(found.high + found.values)) == (0, 1)


def test_ties_from_rounding_cost_no_interval():
    for seed in range(20):
        random = np.random.default_rng(seed)
        a, b = random.normal(size=(2, 32)).round(2)
        result = analyze({"a": a, "b": b, "y": random.normal(3 * a + 3 * b)}, "y")
        assert result.model.has_interval
