"""Columns that the evidence reads another way: as labels, on a log axis, or as whole plots."""

from itertools import product

import numpy as np
import pytest

import vitalfew
from benchmarks.laws import LAWS, factorial
from vitalfew.report import tables
from vitalfew.report.export import follow_up_csv
from vitalfew.schema.analysis import parse_result
from vitalfew.sklearn import SAMSRegressor


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def tuning(random):
    """A grid whose best rate is 0.001."""
    runs = factorial("AB", (-2.0, -1.0, 0.0, 1.0, 2.0))
    y = random.normal(90 - 3 * runs["A"] ** 2 + 2 * runs["B"], 0.3)
    return {"rate": 10 ** (runs["A"] - 3), "depth": 5 + runs["B"], "y": y}


@pytest.mark.parametrize(
    "law", ["percentage", "doses, logarithmic", "doses, linear", "jagged", "unlabelled plots"]
)
def test_the_truth_is_usually_selected(law, random):
    experiments = [LAWS[law](random) for _ in range(8)]
    found = [set(vitalfew.analyze(runs, "y").selected) == truth for runs, truth, _ in experiments]
    assert sum(found) >= 6


def test_a_log_axis_fits_and_predicts_as_the_logarithm_does(tuning):
    result = parse_result(vitalfew.analyze(tuning, "y").model_dump_json().encode())
    logged = vitalfew.analyze(tuning | {"rate": np.log(tuning["rate"])}, "y")
    assert result.selected == logged.selected == ["rate", "depth", "rate^2"]
    assert list(result.fit.coefficients) == ["ln(rate)", "depth", "ln(rate)^2"]
    assert list(result.fit.coefficients.values()) == pytest.approx(
        list(logged.fit.coefficients.values())
    )
    rates = np.array([1e-5, 3e-4, 9e-6])
    ours = result.predict({"rate": rates, "depth": [5] * 3})
    theirs = logged.predict({"rate": np.log(rates), "depth": [5] * 3})
    assert ours.values == pytest.approx(theirs.values)
    assert ours.outside == [False, False, True]
    at_zero = result.predict({"rate": [0, 1e-6], "depth": [5, 5]})
    assert at_zero.values[0] == pytest.approx(at_zero.values[1])


def test_a_log_axis_is_told_and_drawn_in_the_datas_units(tuning):
    result = vitalfew.analyze(tuning, "y", {"name": "sams", "follow_up": 3})
    assert {run["rate"] for run in result.follow_up} <= set(tuning["rate"])
    summary = result.summary()
    assert "from 1e−05 to 0.1" in summary
    assert "Near 0, but part of a curve or an interaction: rate." in summary
    assert float(summary.split("near rate = ")[1].split(",")[0]) == pytest.approx(1e-3, rel=0.1)
    assert result.plot("contour").axes[0].get_xscale() == "log"


def test_plots_that_the_table_does_not_name_add_no_column(random):
    runs = LAWS["unlabelled plots"](random).runs
    result = vitalfew.analyze(runs, "y", {"name": "sams", "follow_up": 2})
    assert [each.column for each in result.fit.random_effects] == ["Block × A", "Block"]
    assert follow_up_csv(result).splitlines()[0] == '"Block","A","B","y"'


def test_a_percentage_is_predicted_under_100(random):
    runs = LAWS["percentage"](random).runs
    result = vitalfew.analyze(runs, "y")
    shares = vitalfew.analyze(runs | {"y": runs["y"] / 100}, "y", scale="logit")
    assert result.fit.scale == "percent_logit"
    assert result.fit.coded_coefficients == pytest.approx(shares.fit.coded_coefficients)
    assert max(result.predict(runs).high) < 100


@pytest.mark.parametrize("drift", [0, 0.8])
def test_a_drift_with_the_order_of_the_runs_is_named(random, drift):
    runs, order = factorial("ABCD"), random.permutation(16) + 1
    y = random.normal(2 * runs["A"] + drift * order, 0.5)
    notes = vitalfew.analyze({"RunOrder": order, **runs, "y": y}, "y").notes
    assert any("drifts with 'RunOrder'" in note for note in notes) == bool(drift)


def test_one_good_cell_of_a_replicated_factorial_is_an_interaction(random):
    runs = factorial("AB", (1.0, 2.0, 3.0), copies=3)
    y = random.normal(2 * runs["A"] + 2 * runs["B"] + 5 * (runs["A"] == 2) * (runs["B"] == 2), 0.5)
    assert vitalfew.analyze(runs | {"y": y}, "y").selected == ["A", "B", "A:B"]


@pytest.mark.parametrize(("subjects", "lost"), [(12, 0), (30, 1)])
def test_many_numbered_subjects_make_a_designed_experiment(random, subjects, lost):
    subject, after = np.divmod(np.arange(lost, 2 * subjects), 2)
    y = random.normal(random.normal(0, 8, subjects)[subject] + 3 * after)
    result = vitalfew.analyze({"subject": subject + 1, "after": after, "y": y}, "y")
    assert (result.method, result.selected) == ("sams", ["subject", "after"])


@pytest.mark.parametrize(("count", "copies"), [(8, 1), (10, 1), (10, 3)])
def test_a_dilution_series_is_searched_whole_and_on_its_logarithm(random, count, copies):
    steps = np.repeat(np.arange(count), copies)
    result = vitalfew.analyze({"dose": 2.0**steps, "y": random.normal(2 * steps, 0.2)}, "y")
    assert (result.method, result.rows.used) == ("sams", count * copies)
    assert result.predict({"dose": 2**2.5}).values == pytest.approx([5], abs=0.3)


def test_varieties_may_have_any_codes(random):
    variety, block = np.divmod(np.arange(36), 3)
    codes, sizes = random.choice(900, 12, replace=False) + 100, random.normal(0, 3, 12)
    runs = {"Rep": block + 1, "variety": codes[variety], "y": random.normal(sizes[variety] + block)}
    assert vitalfew.analyze(runs, "y").selected == ["variety"]


def test_between_steps_a_prediction_is_a_straight_line_and_counts_as_outside(random):
    result = vitalfew.analyze(LAWS["jagged"](random).runs, "y")
    prediction = result.predict({"A": [175, 180, 200, 250, 260], "B": [1] * 5})
    first, between, second, last, beyond = prediction.values
    assert [between, beyond] == pytest.approx([0.8 * first + 0.2 * second, last])
    assert prediction.outside == [False, True, False, False, True]


def test_plots_are_found_where_each_reached_its_level_a_little_differently(random):
    block, oven, b = np.array(list(product(range(4), range(3), range(4)))).T
    reached = random.normal(150 + 25 * np.arange(3), 0.4, (4, 3)).round(1)[block, oven]
    y = random.normal(b + random.normal(0, 4, (4, 3))[block, oven])
    result = vitalfew.analyze({"Block": block + 1, "oven": reached, "B": b, "y": y}, "y")
    assert (result.selected, result.fit.random_effects[0].column) == (["B"], "Block × oven")


def test_a_yield_that_rounds_to_100_keeps_its_scale(random):
    runs = factorial("ABCD")
    y = (100 / (1 + np.exp(-random.normal(4 + 2 * runs["A"] + runs["B"], 0.2)))).round(1)
    result = vitalfew.analyze(runs | {"y": np.where(np.arange(16) == 15, 100, y)}, "y")
    assert (result.fit.scale, result.selected) == ("percent_logit", ["A", "B"])


def test_screening_fits_and_tells_a_log_uniform_input_on_its_logarithm(random):
    x = random.uniform(-2, 2, (5, 60))
    runs = {"rate": 10 ** (x[0] - 3), **{f"x{at}": x[at] for at in range(1, 5)}}
    result = vitalfew.analyze(runs | {"y": random.normal(x[0] ** 2, 0.1)}, "y", "fdr")
    assert "ln(rate)^2" in result.fit.coefficients
    best = result.summary().split("near rate = ")[1].split(",")[0]
    assert float(best) == pytest.approx(1e-3, rel=0.2)


def test_a_sweep_in_even_steps_is_screened_with_its_waves(random):
    x = np.linspace(0, 10, 30)
    assert vitalfew.analyze({"x": x, "y": random.normal(5 * np.sin(x), 0.2)}, "y").selected == ["x"]


def test_each_row_of_an_interaction_of_labels_shows_its_own_probability(random):
    a, b = np.repeat(list(product("abc", "xyz")), 3, axis=0).T
    y = random.normal(8 * (a == "a") + 8 * (b == "x") + 8 * (a == "b") * (b == "y"))
    result = vitalfew.analyze({"A": a, "B": b, "y": y}, "y")
    result.posterior.inclusion["A:B"] = 0.72
    assert [row["Active"] for row in tables.terms(result).rows if ":" in row["Term"]] == ["72%"] * 4


def test_the_advice_names_a_treatment_that_was_taken_for_a_whole_plot(random):
    drug = np.repeat(np.arange(6), 4)
    runs = {"drug": np.array(list("abcdef"))[drug], "class": np.where(drug < 3, "old", "new")}
    summary = vitalfew.analyze(runs | {"y": random.normal(8 * (drug % 3 == 0))}, "y").summary()
    assert "from one drug to another" in summary


def test_the_regressor_predicts_between_steps_as_the_result_does(random):
    runs = LAWS["jagged"](random).runs
    model = SAMSRegressor().fit(np.column_stack([runs["A"], runs["B"]]), runs["y"])
    expected = model.result_.predict({"x0": [160, 300], "x1": [1, 1]}).values
    assert model.predict([[160, 1], [300, 1]]) == pytest.approx(expected)
