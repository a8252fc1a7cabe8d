"""Another output is never the answer, and an input is never taken for one."""

import itertools
from pathlib import Path

import numpy as np
import optuna
import pytest

from benchmarks import samples, scenarios
from vitalfew import InputError, analyze
from vitalfew.data.sample import select_samples
from vitalfew.schema.analysis import Roles
from vitalfew.tables.load import load_table

FAILING = Path(__file__).parents[1] / "failing"
CUBE = np.array(list(itertools.product([-1.0, 1.0], repeat=4))).T
STAR = np.hstack([CUBE, 2 * np.eye(4), -2 * np.eye(4), np.zeros((4, 5))])


def predictors(x, others, **roles):
    data = {f"x{at}": column for at, column in enumerate(x)} | others
    return select_samples(load_table(data), Roles(response="y", **roles))[0].names


def designs(random):
    yield from (CUBE, CUBE[:, 1:-1], STAR, np.delete(STAR, [2, 7], axis=1))
    yield random.random((4, 60))
    yield random.normal(size=(300, 120))
    for design in samples.DESIGNS.values():
        yield design(random, 128, 6)


def test_an_output_is_left_out_of_any_design():
    random, refusals = np.random.default_rng(0), []
    for x in [*designs(random), *designs(random), *designs(random)]:
        z = (x - x.mean()) / x.std()
        width = 3 * z[0] + 1.5 * z[1] + 0.5 * z[0] * z[1] + random.normal(0, 0.2, x.shape[1])
        outputs = {"width": width, "y": width + random.normal(0, 0.05, len(width))}
        assert "width" in predictors(x, outputs, predictors=["x0", "width"])
        try:
            assert predictors(x, outputs) == [f"x{at}" for at in range(len(x))]
        except InputError as error:
            refusals.append(str(error))
    assert len(refusals) <= 2
    assert all(refusal.startswith("'width' looks measured") for refusal in refusals)


@pytest.mark.parametrize("x", [CUBE, STAR, CUBE[:, 2:], CUBE[:2], CUBE[:3, ::2] * 5 + 20])
def test_a_measurement_that_few_runs_cannot_explain_is_refused(x):
    purity, y = np.random.default_rng(1).normal(90, 3, (2, x.shape[1])).round(1)
    with pytest.raises(InputError, match="'purity' looks measured"):
        predictors(x, {"y": y, "purity": purity})
    assert "purity" not in predictors(x, {"y": y, "purity": purity}, ignore=["purity"])


def test_a_covariate_that_many_runs_show_to_be_free_is_kept():
    x, (damp, noise) = np.tile(CUBE, 4), np.random.default_rng(0).normal(size=(2, 64))
    assert "damp" in predictors(x, {"damp": damp, "y": x[0] + damp + noise})


def test_a_mirror_of_the_response_that_nothing_explains_is_refused():
    random = np.random.default_rng(0)
    y = random.normal(size=50)
    x = scenarios.latin_hypercube(random, 50, 10)
    with pytest.raises(InputError, match="'twin' looks measured"):
        predictors(x, {"twin": y + random.normal(0, 0.1, 50), "y": y})


@pytest.mark.parametrize("correlation", [0.3, 0.6, 0.9])
def test_correlated_inputs_and_mixtures_are_kept(correlation):
    random = np.random.default_rng(0)
    for n, p in ((60, 5), (150, 20), (100, 200)):
        chain = scenarios.chained_normal(random, n, p, correlation)
        for x in (chain, random.dirichlet(np.ones(p), n).T):
            y = (x[0] + x[-1]) / x.std() + random.normal(size=n)
            assert len(predictors(x, {"y": y})) == p


def test_the_second_response_of_a_composite_design():
    result = analyze(FAILING / "second-response-ccd.csv", "y", "sams")
    assert result.selected == ["A", "B", "A:B"]
    assert any("another output" in note and "'width'" in note for note in result.notes)


def test_the_other_outputs_of_a_sweep():
    assert analyze(FAILING / "second-response-sweep.csv", "mean-all", "fdr").selected == ["buses"]


def test_conditional_parameters_are_inputs():
    result = analyze(FAILING / "optuna-conditional.csv", "value", "fdr")
    assert result.selected == ["params_model", "params_forest_depth"]


def history(seed):
    """TPE's inputs, two of them on a log scale, and its objective."""
    random, runs = np.random.default_rng(seed), []

    def objective(trial):
        u = np.array([trial.suggest_float(f"x{at}", 0, 1) for at in range(6)])
        y = (u[0] - 0.7) ** 2 + (u[1] - 0.4) ** 2 + (u[5] - 0.8) ** 2 + random.normal(0, 0.003)
        runs.append([*u[:4], *10 ** (-5 * u[4:]), y])
        return y

    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)).optimize(objective, 60)
    *x, y = np.array(runs).T
    return np.array(x), y


@pytest.fixture(scope="module")
def histories():
    return list(map(history, range(8)))


def test_an_optimizers_inputs_are_kept_in_any_order(histories):
    for (x, y), shift in itertools.product(histories, range(6)):
        assert len(predictors(np.roll(x, shift, axis=0), {"y": y})) == 6


def test_an_output_in_a_history_is_dropped_or_named(histories):
    caught = 0
    for x, y in histories:
        cost = 3 * x[0] + 2 * x[1] + x[0] * x[1] + np.random.default_rng(0).normal(0, 0.03, 60)
        try:
            names = predictors(x, {"cost": cost, "y": y})
        except InputError as error:
            caught += str(error).startswith("'cost' looks measured")
        else:
            caught += names == [f"x{at}" for at in range(6)]
    assert caught >= 7


def test_an_output_in_front_is_named_and_not_the_last_input(histories):
    x, y = histories[0]
    cost = x[1] + 2 * x[3] + np.random.default_rng(0).normal(0, 0.02, 60)
    with pytest.raises(InputError, match=r"^'x0' looks measured"):
        predictors([cost, *x[:4]], {"y": y})


@pytest.mark.parametrize("end", [0, -1])
def test_an_input_that_dominates_a_random_sample_is_no_mirror(end):
    for seed in range(300):
        random = np.random.default_rng(seed)
        x = random.uniform(size=(5, 30))
        assert len(predictors(x, {"y": random.normal(x[end], 0.03)})) == 5
