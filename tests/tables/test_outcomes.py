"""A column that records a run's outcome is no input, but a switch that makes runs fail is."""

import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor

from vitalfew import InputError, analyze
from vitalfew.data.sample import select_samples
from vitalfew.schema.analysis import Roles
from vitalfew.tables.load import load_table

RANDOM = np.random.default_rng(0)
A, B, C, NOISE = RANDOM.random((4, 70))
Y = A + B**2 + NOISE / 20
FAILED, BY_CHANCE = C > 0.8, RANDOM.random(70) < 0.25
COUNT = np.arange(70)


def predictors(data, response="y", **roles):
    [sample] = select_samples(load_table(data), Roles(response=response, **roles))
    return (sample.all_runs or sample).names


def runs(failed, code=np.nan, **more):
    return {"a": A, "b": B, "c": C, **more, "y": np.where(failed, code, Y)}


def either(failed, bad, good):
    return [bad if each else good for each in failed]


RECORDS = {
    "state": ("FAIL", "COMPLETE"),
    "Ergebnis": ("abgebrochen", "ok"),
    "remark": ("solver diverged", "fine"),
    "log": ("out of memory", None),
    "exit_code": (137, 0),
    "Converged": (False, True),
}


@pytest.mark.parametrize("name", RECORDS)
@pytest.mark.parametrize("code", [np.nan, 1e9])
def test_a_record_of_failure_is_no_input(name, code):
    for failed in (FAILED, BY_CHANCE):
        data = runs(failed, code, **{name: either(failed, *RECORDS[name])})
        assert predictors(data) == ["a", "b", "c"]


def test_the_cause_is_named_and_not_the_records():
    records = {name: either(FAILED, *values) for name, values in RECORDS.items()}
    result = analyze(runs(FAILED, **records, seconds=np.where(FAILED, np.nan, NOISE)), "y")
    assert (result.selected, result.failed_runs.variables) == (["a", "b", "c"], ["c"])
    assert any("records how a run ended" in note and "'state'" in note for note in result.notes)


@pytest.mark.parametrize(
    ("name", "values"), [("solver", ("cg", "lu")), ("state", ("liquid", "solid")), ("fast", (1, 0))]
)
def test_a_switch_that_fails_is_named_and_keeps_its_parameter(name, values):
    data = runs(BY_CHANCE, **{name: either(BY_CHANCE, *values)})
    assert analyze(data, "y").failed_runs.variables == [name]
    assert "tolerance" in predictors(data | {"tolerance": np.where(BY_CHANCE, np.nan, NOISE)})


def test_an_unknown_flag_that_follows_the_inputs_is_refused():
    for failed in (FAILED, FAILED | (A < 0.1)):
        with pytest.raises(InputError, match="'flag' tells exactly which runs failed"):
            predictors(runs(failed, flag=failed))


def test_an_unknown_flag_past_the_response_and_an_output_with_a_code_are_refused():
    with pytest.raises(InputError, match="'flag' tells exactly"):
        predictors(runs(BY_CHANCE) | {"flag": BY_CHANCE})
    with pytest.raises(InputError, match="'mass' tells exactly"):
        predictors(runs(BY_CHANCE, mass=np.where(BY_CHANCE, -1, NOISE)))


def test_a_status_may_have_several_kinds_of_success():
    ending = np.where(BY_CHANCE, "CRASHED", np.where(Y > 1, "HIGH", "RAN")).tolist()
    assert predictors(runs(BY_CHANCE, ending=ending)) == ["a", "b", "c"]


def test_a_parameter_that_failed_trials_never_reached_is_no_cause():
    late = {"params_a": A, "params_b": B, "params_z": NOISE, "value": Y}
    data = {"params_c": C} | {name: np.where(FAILED, np.nan, x) for name, x in late.items()}
    assert analyze(data, "value").failed_runs.variables == ["params_c"]


def test_a_switch_that_only_goes_with_an_input_is_kept():
    failed = C + NOISE / 2 > 1
    assert "fast" in predictors(runs(failed, fast=failed))


def test_a_search_names_the_switch_that_it_cannot_use():
    result = analyze(runs(BY_CHANCE, solver=either(BY_CHANCE, "cg", "lu")), "y", "stepwise")
    assert any("exactly those with 'solver' at 'cg'" in note for note in result.notes)


def test_rows_with_no_settings_cost_no_input():
    data = {name: np.where(FAILED, np.nan, column) for name, column in runs(FAILED).items()}
    assert predictors(data | {"run": COUNT}) == ["a", "b", "c"]
    assert predictors(data | {"machine": np.ones(70)}) == ["a", "b", "c"]


def test_a_machine_state_is_a_factor():
    data = runs(COUNT < 0, state=either(BY_CHANCE, "running", "stopped"))
    assert predictors(data) == ["a", "b", "c", "state"]


@pytest.fixture(scope="module")
def trials():
    def objective(trial):
        a, b, c, _ = (trial.suggest_float(name, 0, 1) for name in "abcd")
        trial.set_user_attr("folds", [a, b])
        if c > 0.8:
            return np.nan
        trial.set_user_attr("training", y := a + b * b + NOISE[trial.number] / 20)
        if trial.number % 7 == 0:
            trial.report(y + 5, 0)
            raise optuna.TrialPruned
        return y

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    study.optimize(objective, n_trials=70)
    study.ask()
    study.enqueue_trial({"a": 0.5})
    return study.trials_dataframe()


@pytest.mark.parametrize("as_file", [False, True])
def test_optunas_trials(trials, tmp_path, as_file):
    trials.to_csv(file := tmp_path / "trials.csv")
    result = analyze(file if as_file else trials, "value")
    assert result.selected == ["params_a", "params_b", "params_c"]
    assert result.failed_runs.variables == ["params_c"]
    assert result.failed_runs.rows == (trials.number[trials.state == "FAIL"] + 1).tolist()
    assert result.rows.used == (trials.state == "COMPLETE").sum()
    assert result.rows.total == len(trials)
    assert "not finished: PRUNED" in [gone.reason for gone in result.rows.dropped]


def test_scikit_learns_results():
    grid = {"max_depth": [1, 2, 4], "min_samples_leaf": [1, 5, 30], "splitter": ["best", "random"]}
    search = GridSearchCV(DecisionTreeRegressor(random_state=0), grid, cv=2)
    frame = pd.DataFrame(search.fit(*make_friedman1(100, random_state=0)).cv_results_)
    assert predictors(frame, "mean_test_score") == [f"param_{name}" for name in grid]


EXPORTS = {
    "Optuna": (
        {"values_1": NOISE, "system_attrs_nsga2:generation": COUNT // 10},
        "params_",
        "values_0",
    ),
    "Ray Tune": (
        {"accuracy": NOISE, "training_iteration": COUNT % 4, "pid": COUNT % 3, "done": BY_CHANCE},
        "config/",
        "loss",
    ),
    "Ax": (
        {
            "trial_index": COUNT,
            "arm_name": [f"{at}_0" for at in COUNT],
            "trial_status": either(FAILED, "FAILED", "COMPLETED"),
            "generation_node": either(COUNT < 10, "Sobol", "MBM"),
        },
        "",
        "loss",
    ),
    "Weights & Biases": (
        {
            "State": either(FAILED, "crashed", "finished"),
            "Created": [f"2025-01-01T10:{at // 2:02}:00.000Z" for at in COUNT],
            "Runtime": (100 * NOISE).round(),
            "Sweep": either(COUNT < 30, "k3x9", "p0q2"),
        },
        "",
        "loss",
    ),
}


@pytest.mark.parametrize("program", EXPORTS)
def test_only_a_tuners_parameters_are_inputs(program):
    records, prefix, response = EXPORTS[program]
    inputs = {f"{prefix}a": A, f"{prefix}b": B, f"{prefix}c": C}
    data = records | inputs | {response: np.where(FAILED, np.nan, Y)}
    assert predictors(data, response) == list(inputs)


def test_a_conditional_parameter_that_few_trials_reached_is_no_remark():
    random = np.random.default_rng(0)
    kernels = ["rbf", "poly", "linear", "rbf", *[None] * 16]
    trials = {"number": range(20), "value": random.normal(size=20), "params_kernel": kernels}
    trials |= {"params_x": random.random(20), "state": ["COMPLETE"] * 20}
    roles = {each.name: each.role for each in analyze(trials, "value", "fdr").columns}
    assert roles["params_kernel"] == "predictor"
