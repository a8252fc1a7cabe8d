"""Columns that the evidence reads another way: as labels, on a log axis, or as whole plots."""

import numpy as np
import pytest

import vitalfew
from benchmarks.laws import LAWS, factorial
from vitalfew import InputError
from vitalfew.report.export import follow_up_csv
from vitalfew.schema.analysis import parse_result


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
    with pytest.raises(InputError, match="log of 'rate'"):
        result.predict({"rate": 0, "depth": 5})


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
