import numpy as np
import pandas as pd
import pytest

import vitalfew
from benchmarks.designs import PB12, plackett_burman, term_column, true_effects, with_response
from tests.model.test_fit import predict as by_equation
from vitalfew import InputError
from vitalfew.schema.analysis import parse_result

METHODS = ["sams", "exhaustive", "stepwise", "lars"]


def surface(offset=0.0):
    random = np.random.default_rng(0)
    a, b = random.choice([-1, -0.5, 0, 0.5, 1], (2, 40))
    tool = random.choice(["-", "1", "Saw"], 40)
    y = 3 * a + 2 * a * b + 2 * a**2 + 4 * (tool == "Saw") + random.normal(0, 0.1, 40)
    return {
        "A": a + offset,
        "B": b + offset,
        "tool": tool.tolist(),
        "C": random.permutation(a),
        "y": y,
    }


def analyze(runs, name="sams", **request):
    return vitalfew.analyze(runs, "y", {"name": name, "terms": "quadratic"}, **request)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("offset", [0, 1e3, 1e8])
def test_a_stored_result_predicts_its_own_rows_at_any_offset(name, offset):
    runs = surface(offset)
    result = parse_result(analyze(runs, name).model_dump_json().encode())
    assert result.selected == ["A", "tool", "A:B", "A^2"]
    prediction = result.predict(runs)
    assert prediction.values == pytest.approx(result.fit.fitted, abs=1e-10)
    assert not any(prediction.outside)
    if offset < 1e8:
        assert by_equation(result.fit, runs) == pytest.approx(result.fit.fitted, abs=1e-6)
    else:
        assert (result.fit.intercept, result.fit.coefficients) == (None, None)


def test_one_run_needs_only_the_selected_columns():
    result = analyze(surface())
    for tool, expected in [("saw", 11), ("01", 7), (1, 7)]:
        run = result.predict({"A": 1, "B": 1, "tool": tool})
        assert run.low[0] < expected < run.high[0] < run.low[0] + 1
    assert result.predict({"A": 1, "B": 1, "tool": "Saw", "C": 7}).outside == [True]


def test_an_empty_cell_widens_the_interval():
    runs = analyze(surface()).predict({"A": [1, 1], "B": [0, None], "tool": ["Saw", "Saw"]})
    assert runs.high[0] - runs.low[0] < 1 < 4 < runs.high[1] - runs.low[1]


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ({"A": 1, "tool": "Saw"}, "needs 'B'"),
        ({"A": 1, "B": 1, "tool": "axe"}, "'tool' holds 'axe'"),
        ({"A": "hot", "B": 1, "tool": "Saw"}, "numbers in 'A'"),
    ],
)
def test_rows_that_cannot_be_predicted_are_refused_by_name(run, message):
    with pytest.raises(InputError, match=message):
        analyze(surface()).predict(run)


@pytest.mark.parametrize("scale", ["log", "sqrt", "reciprocal", "logit"])
def test_a_given_scale_gives_predictions_in_the_responses_units(scale):
    back = {
        "log": np.exp,
        "sqrt": np.square,
        "reciprocal": np.reciprocal,
        "logit": lambda z: 1 / (1 + np.exp(-z)),
    }[scale]
    runs = surface()
    runs["y"] = back(1 + runs["y"] / 5)
    result = analyze(runs, "stepwise", scale=scale)
    assert (result.fit.scale, result.selected) == (scale, ["A", "tool", "A:B", "A^2"])
    run = result.predict({"A": 1, "B": 1, "tool": "Saw"})
    assert run.low[0] < back(1 + 11 / 5) < run.high[0]
    assert result.predict(runs).values == pytest.approx(result.fit.fitted)
    with pytest.raises(InputError, match=f"scale '{scale}' needs"):
        analyze(surface(), scale=scale)


def test_intervals_hold_new_runs_despite_doubt_about_the_model():
    random, held = np.random.default_rng(0), []
    for _ in range(120):
        effects = true_effects(PB12, "paper", random)
        runs = with_response(plackett_burman(12), effects, 1, random)
        new = {name: random.choice([-1.0, 1], 30) for name in plackett_burman(12)}
        y = random.normal(size=30) + sum(b * term_column(new, term) for term, b in effects.items())
        prediction = vitalfew.analyze(runs, "y", {"name": "sams", "n_models": 1000}).predict(new)
        held.append((prediction.low < y) & (y < prediction.high))
    assert 0.9 < np.mean(held) < 0.98


@pytest.mark.parametrize("name", [*METHODS, "fdr", "cart", "evaluate"])
def test_a_pass_or_fail_is_predicted_between_0_and_1(name):
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 60))
    runs = {"A": a, "B": b, "y": np.where(a + b > 0, "pass", "fail").tolist()}
    prediction = vitalfew.analyze(runs, "y", name).predict({"A": [-1, 1], "B": [-1, 1]})
    assert np.round(prediction.values).tolist() == [0, 1]
    assert 0 <= min(prediction.low) <= max(prediction.high) <= 1


def test_a_label_that_looks_like_an_empty_cell_is_predicted_as_that_label():
    region = pd.Categorical(["NA", "EU", "AS"] * 6)
    y = np.random.default_rng(0).normal(10.0 * (region == "NA"), 0.1)
    result = vitalfew.analyze(pd.DataFrame({"region": region, "y": y}), "y")
    assert result.predict({"region": ["NA", "EU"]}).values == pytest.approx([10, 0], abs=0.2)
