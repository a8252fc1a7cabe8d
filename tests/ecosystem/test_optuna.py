import numpy as np
import optuna
import pytest
from optuna.testing import pytest_importance as conformance

from vitalfew import InputError
from vitalfew.optuna import FDRImportanceEvaluator


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
class TestConformance(
    conformance.BasicImportanceEvaluatorTestCase,
    conformance.ConditionalImportanceEvaluatorTestCase,
    conformance.MultiObjectiveImportanceEvaluatorTestCase,
):
    @pytest.fixture
    def evaluator(self):
        return FDRImportanceEvaluator


def random_study(objective, n_trials):
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    study.optimize(objective, n_trials=n_trials)
    return study


def test_scores_are_shares_of_the_variance():
    def objective(trial):
        x = [trial.suggest_float(f"x{index}", -1, 1) for index in range(12)]
        rate = trial.suggest_float("rate", np.exp(-9), np.exp(9), log=True)
        solver = trial.suggest_categorical("solver", [None, "a", 3])
        return 2 * x[3] + 3 * x[5] ** 2 + np.log(rate) / 9 + 1.5 * (solver == "a")

    variances = {"x3": 4 / 3, "x5": 9 * 4 / 45, "solver": 1.5**2 * 2 / 9, "rate": 1 / 3}
    evaluator = FDRImportanceEvaluator(alpha=0.01)
    scores = optuna.importance.get_param_importances(
        random_study(objective, 200), evaluator=evaluator
    )
    assert set(evaluator.selected) == set(variances)
    assert list(scores)[:4] == list(variances)
    for name, score in scores.items():
        assert score == pytest.approx(variances.get(name, 0) / sum(variances.values()), abs=0.04)


def test_noise_selects_nothing():
    random = np.random.default_rng(0)

    def objective(trial):
        for index in range(10):
            trial.suggest_int(f"x{index}", 0, 9)
        return random.normal()

    evaluator = FDRImportanceEvaluator()
    assert max(evaluator.evaluate(random_study(objective, 100)).values()) < 0.1
    assert evaluator.selected == []


def test_a_wrong_setting_is_refused_at_once():
    with pytest.raises(InputError, match="'alhpa'"):
        FDRImportanceEvaluator(alhpa=0.1)


def test_a_narrowed_range_costs_no_parameter():
    def objective(trial):
        width = 0.5 if trial.number == 79 else 1
        trial.suggest_float("idle", -1, 1)
        return trial.suggest_float("active", -width, width) ** 2

    scores = FDRImportanceEvaluator().evaluate(random_study(objective, 80))
    assert scores["active"] > 0.95 > 0.01 > scores["idle"]


def test_conditional_parameters_are_assessed():
    def objective(trial):
        trial.suggest_float("idle", 0, 1)
        if trial.suggest_categorical("model", ["forest", "line"]) == "line":
            return 0.5 + 0 * trial.suggest_float("penalty", 0, 1)
        return trial.suggest_int("depth", 1, 30) / 10

    evaluator = FDRImportanceEvaluator(alpha=0.01)
    scores = evaluator.evaluate(random_study(objective, 80))
    assert sorted(evaluator.selected) == ["depth", "model"]
    assert min(scores["depth"], scores["model"]) > 0.3 > 0.01 > scores["penalty"]
