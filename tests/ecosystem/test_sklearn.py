import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from benchmarks import scenarios
from vitalfew import InputError, analyze
from vitalfew.sklearn import FDRSelector, SAMSRegressor

# scikit-learn warns when a selector keeps nothing, which is the right answer on noise.
pytestmark = pytest.mark.filterwarnings("ignore:No features were selected")
AIR = scenarios.air(0, n=150, p=60)
FRAME = pd.DataFrame(AIR.x.T, columns=[f"in {index}" for index in range(60)])


@parametrize_with_checks([FDRSelector(), SAMSRegressor(n_models=300)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [FDRSelector(), SAMSRegressor(n_models=300)])
def test_column_names_are_checked(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_the_selector_gives_the_librarys_result_under_the_frames_names():
    frame = FRAME.assign(y=FRAME["in 0"] ** 2, fixed=1.0)
    selector = FDRSelector(0.1, random_state=3).set_output(transform="pandas").fit(frame, AIR.y)
    result = analyze(frame.assign(out=AIR.y), "out", {"name": "fdr", "alpha": 0.1}, seed=3)
    assert list(selector.transform(frame)) == result.selected_variables != []
    assert selector.pvalues_.tolist() == [*(test.p_value for test in result.variables), 1]


def test_pipelines_cross_validate():
    pipeline = make_pipeline(FDRSelector(), LinearRegression())
    assert cross_val_score(pipeline, AIR.x.T, AIR.y, cv=3).min() > 0.85
    pipeline = make_pipeline(FDRSelector(), SAMSRegressor(n_models=1000))
    search = GridSearchCV(
        pipeline.set_output(transform="pandas"), {"samsregressor__max_size": [1, 12]}, cv=2
    )
    search.fit(FRAME, AIR.y)
    assert search.best_score_ > 0.85
    assert all(term.startswith("in ") for term in search.best_estimator_[-1].terms_)


def test_the_regressor_predicts_new_points_in_natural_units():
    def runs(seed, temperatures):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {
                "T:in": random.choice(temperatures, 60),
                "alloy ": random.choice(["tin", "zinc", "lead"], 60),
                "die": random.choice([10, 20, 30], 60),
                "idle": random.random(60),
            }
        )
        warmth = frame["T:in"] - 1e6
        return frame, warmth**2 + warmth * (frame["alloy "] == "tin") + 5 * (frame.die == 20)

    model = SAMSRegressor(categorical=[2]).fit(*runs(0, 1e6 + np.array([0, 1, 5])))
    frame, y = runs(1, 1e6 + np.array([-1, 2, 3]))
    assert model.predict(frame) == pytest.approx(y, abs=1e-6)
    assert model.support_.tolist() == [True, True, True, False]


def test_predictions_equal_the_results_fitted_values():
    random = np.random.default_rng(0)
    x = random.choice([1, 2, 4], (60, 3))
    y = x[:, 0] ** 2 * x[:, 1] + random.normal(0, 0.1, 60)
    model = SAMSRegressor(terms="factorial").fit(x, y)
    assert "x0^2:x1" in model.terms_
    assert model.predict(x) == pytest.approx(model.result_.fit.fitted)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [(FDRSelector(alpha=2), "alpha"), (SAMSRegressor(categorical=["nope"]), "'nope'")],
)
def test_bad_settings_name_the_cause(estimator, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(FRAME, AIR.y)


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_pipeline_passes_text_on(output):
    frame = FRAME.iloc[:, :4].assign(tool=["saw", "axe", "file"] * 50)
    y = frame["in 0"] + 5 * (frame.tool == "saw")
    pipeline = make_pipeline(FDRSelector(), SAMSRegressor(n_models=300))
    pipeline.set_output(transform=output).fit(frame, y)
    assert pipeline.predict(frame[1:3]) == pytest.approx(y[1:3].tolist())


@pytest.mark.parametrize("x", [FRAME, AIR.x.T], ids=["frame", "array"])
def test_a_pipeline_that_keeps_nothing_predicts_the_mean(x):
    y = np.random.default_rng(5).normal(size=150)
    pipeline = make_pipeline(FDRSelector(0.001), SAMSRegressor()).set_output(transform="pandas")
    assert pipeline.fit(x, y).predict(x[:2]) == pytest.approx([y.mean()] * 2)


def test_an_unseen_level_is_predicted_as_the_average_over_the_levels():
    tools = pd.DataFrame({"tool": 5 * ["saw"] + 3 * ["drill"] + 4 * ["file"]})
    y = tools["tool"].map({"saw": -9, "drill": 0, "file": 3}) + np.linspace(-0.1, 0.1, 12)
    *known, unseen = (
        SAMSRegressor()
        .fit(tools, y)
        .predict(pd.DataFrame({"tool": ["saw", "drill", "file", "axe"]}))
    )
    assert unseen == pytest.approx(np.mean(known))
