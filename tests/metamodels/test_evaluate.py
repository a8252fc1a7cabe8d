import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from benchmarks import scenarios
from vitalfew import InputError, analyze
from vitalfew.metamodels import predict
from vitalfew.plan import Reporter
from vitalfew.schema.evaluation import EvaluateResult
from vitalfew.tables.table import Table

STEPWISE = {"name": "stepwise"}
AIR = scenarios.air(0, n=400, p=30)
DESIGN, HOLDOUT = AIR.rows(0, 200).columns(), AIR.rows(200, 400).columns()


def evaluate(data=DESIGN, validation=HOLDOUT, seed=0, **settings):
    method = {"name": "evaluate", "subsets": [STEPWISE]} | settings
    return analyze(data, "y", method, validation=validation, seed=seed)


def test_only_the_name_is_required():
    result = analyze(DESIGN, "y", {"name": "evaluate"})
    chosen, every, lottery = result.subsets
    assert [row["subset"] for row in result.records()] == ["fdr", "all", "random"]
    assert (result.validation, result.settings.folds) == ("cross_validation", 5)
    assert min(chosen.r2, every.r2) > 0.9 > lottery.r2
    assert lottery.n_variables == chosen.n_variables == result.settings.random_size
    assert EvaluateResult.model_validate_json(result.model_dump_json()) == result


@pytest.mark.parametrize(
    ("subsets", "names"),
    [
        ({"mine": ["x1"], "steps": STEPWISE}, ["mine", "steps"]),
        ({"mine": {"variables": ["x1"]}, "name": {"method": STEPWISE}}, ["mine", "name"]),
        ([["x1"], STEPWISE, STEPWISE], ["fixed", "stepwise", "stepwise 2"]),
        ([{"name": "mine", "variables": ["x1"]}, {"method": STEPWISE}], ["mine", "stepwise"]),
        (["x1", "x2"], ["fixed"]),
        (STEPWISE, ["stepwise"]),
        ([], []),
    ],
)
def test_subsets_can_be_written_in_several_ways(subsets, names):
    result = evaluate(subsets=subsets, metamodel="linear")
    assert [subset.name for subset in result.subsets] == [*names, "all", "random"]


def test_linear_scores_agree_with_scikit_learn():
    score = evaluate(subsets=AIR.names[:9], metamodel="linear").subsets[0]
    x, y = AIR.x[:9].T, AIR.y
    peer = LinearRegression().fit(x[:200], y[:200])
    errors = np.abs(1 - peer.predict(x[200:]) / y[200:])
    assert score.r2 == pytest.approx(r2_score(y[200:], peer.predict(x[200:])))
    assert score.training_r2 == pytest.approx(peer.score(x[:200], y[:200]))
    assert list(dict(score.relative_error).values()) == pytest.approx(
        np.percentile(errors, [0, 5, 25, 50, 75, 95, 100])
    )


def test_linear_works_with_more_variables_than_rows():
    random = np.random.default_rng(0)
    hidden = random.normal(size=(3, 140))
    x = random.normal(size=(300, 3)) @ hidden + random.normal(size=(300, 140))
    problem = scenarios.Scenario(x, hidden.sum(axis=0), np.arange(0))
    data = problem.rows(0, 40).columns(), problem.rows(40, 140).columns()
    assert evaluate(*data, subsets=[], metamodel="linear").subsets[0].r2 > 0.95


@pytest.mark.parametrize("metamodel", ["linear", "mars"])
def test_selecting_in_each_fold_exposes_noise(metamodel):
    greedy = STEPWISE | {"penalty": "aic", "max_size": 15}
    noise = scenarios.pure_noise(0, 80, 400).columns()
    result = evaluate(noise, None, subsets=[greedy], metamodel=metamodel)
    assert result.subsets[0].training_r2 > 0.5
    assert result.subsets[0].fold_sizes == [15] * 5
    assert all(subset.r2 < 0.05 for subset in result.subsets)


def test_the_json_metamodel_can_be_evaluated_from_its_description():
    score = evaluate().subsets[1]
    model = json.loads(score.metamodel.model_dump_json())
    shapes = {
        "linear": lambda gap: gap,
        "above": lambda gap: np.maximum(gap, 0),
        "below": lambda gap: np.maximum(-gap, 0),
    }
    expected = model["intercept"] + sum(
        term["coefficient"]
        * np.prod(
            [shapes[f["kind"]](HOLDOUT[f["variable"]] - f["knot"]) for f in term["factors"]], 0
        )
        for term in model["terms"]
    )
    assert score.r2 == pytest.approx(r2_score(HOLDOUT["y"], expected))
    assert predict(model, HOLDOUT) == pytest.approx(expected)
    point = {name: cells[0] for name, cells in HOLDOUT.items()}
    assert predict(model, point) == pytest.approx(expected[:1])
    with pytest.raises(InputError, match="metamodel needs 'x"):
        predict(model, {"other": [1.0]})


def test_error_is_relative_to_the_mean_size_where_the_response_is_zero():
    design = {"a": [1, 2, 3, 4], "y": [2, 4, 6, 8]}
    result = evaluate(design, {"a": [1, 2, 3], "y": [0, 2, np.nan]}, subsets=[], metamodel="linear")
    errors = result.subsets[0].relative_error
    assert (errors.min, errors.max) == pytest.approx((2 / 5, 2 / 2))
    assert result.validation_rows == 2


def test_r2_is_null_for_a_constant_validation_response():
    assert evaluate(validation=HOLDOUT | {"y": np.ones(200)}).subsets[0].r2 is None


@pytest.mark.parametrize(("metamodel", "slope"), [("linear", 0), ("mars", 4)])
def test_levels_are_matched_by_label(metamodel, slope):
    def table(labels, seed):
        random = np.random.default_rng(seed)
        codes, a = random.integers(0, 3, 100), random.random(100)
        alloy = np.array(labels)[codes]
        y = a + 3 * (alloy == "tin") + (alloy == "zinc") * (slope * a - 2)
        return Table(["alloy", "a", "y"], np.array([codes, a, y]), {"alloy": labels})

    data = table(["tin", "zinc", "lead"], 0), table(["lead", "tin", "zinc"], 1)
    assert evaluate(*data, subsets=[], metamodel=metamodel).subsets[0].r2 == pytest.approx(1)


def test_empty_cells_cost_no_rows():
    random = np.random.default_rng(0)
    holes = {name: np.where(random.random(200) < 0.01, np.nan, DESIGN[name]) for name in AIR.names}
    result = evaluate(DESIGN | holes, None)
    assert result.rows.used == 200
    assert result.subsets[1].r2 > 0.9
    assert any("taken as the mean" in (column.reason or "") for column in result.columns)
    model = result.subsets[1].metamodel
    blank = {name: [np.nan, mean] for name, mean in model.fill.items()}
    assert np.ptp(predict(model, blank)) == 0


def test_threads_change_nothing(monkeypatch):
    results = []
    for threads in "13":
        monkeypatch.setenv("VITALFEW_THREADS", threads)
        results.append(evaluate(validation=None, folds=2))
    assert results[0] == results[1] != evaluate(validation=None, folds=2, seed=1)


def test_progress_runs_to_one(monkeypatch):
    monkeypatch.setenv("VITALFEW_THREADS", "1")
    heard = []
    reporter = Reporter()
    reporter.progress = heard.append
    analyze(DESIGN, "y", {"name": "evaluate", "subsets": STEPWISE, "folds": 2}, reporter=reporter)
    assert heard == sorted(heard)
    assert heard[-1] == 1


@given(st.integers(0, 10**6), st.integers(6, 14), st.integers(1, 20), st.sampled_from([2, 3, 1000]))
def test_any_small_table_gives_scores(seed, n, p, levels):
    random = np.random.default_rng(seed)
    x = random.integers(0, levels, (p, n)).astype(float)
    x[random.random((p, n)) < 0.1] = np.nan
    x[0, :2] = 0, 1
    data = scenarios.Scenario(x, random.normal(size=n), np.arange(0))
    for metamodel in ("mars", "linear"):
        method = {"name": "evaluate", "subsets": [], "metamodel": metamodel}
        result = analyze(data.columns(), "y", method, predictors=data.names)
        assert all(subset.r2 <= 1 for subset in result.subsets)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"subsets": ["x1"], "validation": None}, "needs validation data"),
        ({"subsets": ["x1", "nope"]}, "'nope'"),
        ({"subsets": [{"method": STEPWISE, "variables": []}]}, "either 'method' or 'variables'"),
        ({"subsets": {"s": STEPWISE | {"terms": ["q"]}}}, "Subset 's': The term 'q'"),
        ({"validation": {"x0": [1.0], "y": [1.0]}}, "validation data lack 'x1'"),
        ({"validation": HOLDOUT | {"y": np.full(200, np.nan)}}, "'y'"),
        ({"folds": 3}, "not both"),
        ({"data": {"a": [1, 2, 4], "y": [3, 1, 2]}, "validation": None}, "3 rows cannot"),
        ({"metamodel": "linear", "degree": 2}, "for the 'mars' metamodel"),
        ({"data": DESIGN | {"x2": DESIGN["x2"] * 1e-200}}, "'x2' are too large or too small"),
        ({"random_size": 31}, "at most 30"),
    ],
)
def test_refusals_name_the_cause(settings, message):
    with pytest.raises(InputError, match=message):
        evaluate(**settings)


def test_humanity_holdout_is_predicted_from_the_active_inputs(published):
    path = published / "humanity.csv"
    response = path.read_text().splitlines()[0].split(",")[-1]
    method = {"name": "evaluate", "subsets": ["plan", "foodG", "foodC", "loc"]}
    result = analyze(path, response, method, validation=published / "humanity_holdout.csv")
    assert result.subsets[0].r2 > 0.95
