"""Both searches, with no settings, on experiments as people really run them."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

import vitalfew
from benchmarks import laws
from benchmarks.designs import with_response
from benchmarks.laws import LAWS, factorial
from tests.model.test_fit import predict as by_equation
from vitalfew import InputError
from vitalfew.analysis import plan_analysis
from vitalfew.plan import Reporter
from vitalfew.schema.analysis import Analysis
from vitalfew.search.regression import effects_and_rss
from vitalfew.tables.load import load_table

FAILING = Path(__file__).parents[1] / "failing"
both = pytest.mark.parametrize("name", ["sams", "exhaustive"])


@pytest.fixture
def random():
    return np.random.default_rng(0)


def roles(result):
    return {column.name: column.role for column in result.columns}


@both
def test_a_mistyped_response_is_named_and_given_no_weight(name):
    result = vitalfew.analyze(FAILING / "outlier.csv", "y", name)
    assert result.selected == ["A", "B"]
    assert [(run.row, run.probability > 0.99) for run in result.rows.outliers] == [(7, True)]
    assert result.fit.r2 == pytest.approx(result.models[0].r2)
    assert result.fit.r2 > 0.95
    assert len(result.fit.fitted) == result.rows.used == 16
    trusting = vitalfew.analyze(FAILING / "outlier.csv", "y", {"name": name, "stray_rate": 0})
    assert not trusting.rows.outliers


@both
def test_numbered_blocks_are_recognised(name):
    result = vitalfew.analyze(FAILING / "blocks.csv", "y", name)
    assert (result.selected, roles(result)["Blocks"]) == (["A", "B"], "random_effect")


@both
def test_repeated_measurements_are_no_replicates(name):
    result = vitalfew.analyze(FAILING / "repeats.csv", "y", name)
    assert result.selected == ["A"]
    assert [(effect.column, effect.n_groups) for effect in result.fit.random_effects] == [
        (None, 16)
    ]
    assert not result.notes


@pytest.mark.parametrize("name", ["sams", "exhaustive", "stepwise", "lars"])
def test_a_one_hot_set_enters_as_one_factor(name):
    group = ["m_0", "m_1", "m_2", "m_3"]
    method = {"name": name, "terms": "main", "heredity": {"together": [group]}}
    result = vitalfew.analyze(FAILING / "together.csv", "y", method)
    assert result.selected == ["x1", *group]
    assert result.fit.r2 == pytest.approx(0.97, abs=0.01)


@pytest.mark.parametrize(
    ("law", "least"),
    [
        ("clean, 2⁴", 8),
        ("stray, PB20", 7),
        ("curved, 2⁴", 8),
        ("crowded, PB20", 8),
        ("three-way", 9),
        ("split-plot", 5),
        ("repeats", 8),
        ("surface", 8),
    ],
)
def test_the_truth_is_usually_selected(law, least, random):
    method = {"name": "sams", "n_models": 1000}
    cases = [LAWS[law](random) for _ in range(10)]
    results = [vitalfew.analyze(runs, "y", method, **request) for runs, _, request in cases]
    assert (
        sum(set(r.selected) == case.truth for r, case in zip(results, cases, strict=True)) >= least
    )


def test_the_exhaustive_search_looks_past_its_scan(random):
    runs, truth, _ = laws.crowded(20, 9, random)
    result = vitalfew.analyze(runs, "y", {"name": "exhaustive", "scan_size": 3})
    assert set(result.selected) == truth
    assert (result.settings.max_size, len(result.best_by_size)) == (18, 9)


def test_the_stream_says_on_which_scale_it_is(random):
    runs = with_response(factorial("ABCD"), {"A": 8, "B": 6}, 0.3, random)
    runs["y"], batches = np.exp(runs["y"] / 4), []

    class Listener(Reporter):
        models = staticmethod(batches.append)

    result = vitalfew.analyze(runs, "y", "sams", reporter=Listener())
    assert (result.selected, result.fit.scale) == (["A", "B"], "log")
    assert result.fit.fitted == pytest.approx(runs["y"], rel=0.3)
    assert sum(len(batch.rss) for batch in batches) == 10_000
    last = batches[-1]
    terms = [last.term_names[term] for term in last.terms[-1]]
    method = {"name": "stepwise", "terms": terms, "heredity": {"forced": terms}}
    refit = vitalfew.analyze(runs, "y", method, scale=last.scale)
    assert (last.scale, last.rss[-1]) == ("log", pytest.approx(refit.fit.rss))
    assert vitalfew.analyze(runs, "y", "sams", scale="identity").fit.scale == "identity"


def test_entropy_takes_the_table_as_it_is(random):
    method = {"name": "sams", "criterion": "entropy"}
    result = vitalfew.analyze(FAILING / "outlier.csv", "y", method)
    assert (result.fit.scale, result.rows.outliers, result.n_terms) == ("identity", [], 10)
    runs, _, request = laws.split_plot(random)
    with pytest.raises(InputError, match="'entropy' cannot allow for `random_effects`"):
        vitalfew.analyze(runs, "y", method, **request)


@both
def test_given_terms_and_heredity_stay_binding(name, random):
    runs = laws.three_way(random).runs
    assert "A:B:C" in vitalfew.analyze(runs, "y", name).selected
    assert "A:B:C" not in vitalfew.analyze(runs, "y", {"name": name, "terms": "quadratic"}).selected
    strong = vitalfew.analyze(runs, "y", {"name": name, "heredity": "strong"})
    assert all("B:C" in model.terms for model in strong.models if "A:B:C" in model.terms)


@both
def test_a_label_nested_in_a_factor_is_a_whole_plot(name, random):
    runs, _, request = laws.split_plot(random)
    declared = vitalfew.analyze(runs, "y", name, **request)
    runs["oven load"] = [f"load {number}" for number in runs.pop("plot")]
    result = vitalfew.analyze(runs, "y", name)
    assert roles(result)["oven load"] == "random_effect"
    assert result.fit.coded_coefficients == pytest.approx(declared.fit.coded_coefficients)
    listed = vitalfew.analyze(runs, "y", name, predictors=["oven load", "D", "E"])
    assert roles(listed)["oven load"] == "predictor"


@both
def test_weights_count_a_row_as_that_many(name, random):
    runs = with_response(factorial("ABCD"), {"A": 1, "B": 1}, 0, random)
    runs["n"] = np.where(runs["A"] * runs["B"] * runs["C"] > 0, 400.0, 1)
    runs["y"] += random.normal(size=16) * 3 / np.sqrt(runs["n"])
    result = vitalfew.analyze(runs, "y", name, weights="n")
    assert result.fit.coded_coefficients == pytest.approx({"A": 1, "B": 1}, abs=0.2)
    scaled = vitalfew.analyze(runs | {"n": runs["n"] / 1e6}, "y", name, weights="n")
    assert scaled.models[0].probability == pytest.approx(result.models[0].probability, abs=0.01)


@both
def test_the_evidence_decides_whether_numbers_are_labels(name, random):
    variety, a = np.array(2 * list(product(range(1, 9), [-1, 1])), float).T
    runs, noise = {"variety": variety, "A": a}, random.normal(size=32)
    shuffled = np.array([0, 5, -4, 3, -5, 0, 6, -3])[variety.astype(int) - 1]
    labels = vitalfew.analyze(runs | {"y": shuffled + 2 * a + noise}, "y", name)
    assert labels.selected == ["variety", "A"]
    assert "variety[8]" in labels.fit.coded_coefficients
    assert labels.predict(runs).values == pytest.approx(labels.fit.fitted)
    line = vitalfew.analyze(runs | {"y": variety + 2 * a + noise}, "y", name)
    assert list(line.fit.coded_coefficients) == ["variety", "A"]


@both
@pytest.mark.parametrize("digits", [2, 12])
def test_a_mixture_gets_scheffes_terms(name, digits, random):
    lattice = np.array([shares for shares in product(range(4), repeat=3) if sum(shares) == 3]) / 3
    a, b, c = np.tile(lattice, (2, 1)).round(digits).T
    heat = np.repeat([150.0, 180], 10)
    y = 10 * a + 4 * b + 7 * c + 20 * a * b + heat / 15 - 11 + random.normal(0, 0.1, 20)
    runs = {"a": a, "b": b, "c": c, "heat": heat, "y": y}
    result = vitalfew.analyze(runs, "y", name)
    expected = {"a": 10, "b": 4, "c": 7, "heat": 1, "a:b": 20}
    assert result.fit.coded_coefficients == pytest.approx(expected, rel=0.05)
    assert result.fit.coded_intercept == 0
    blends = {"a": [0.5, 0.9], "b": [0.25, 0.9], "c": [0.25, 0.9], "heat": [150, 150]}
    assert result.predict(blends).outside == [False, True]
    assert vitalfew.analyze(runs, "y").method == "sams"
    assert all(row.std_error > 0 for row in result.fit.terms)
    assert result.predict(runs).values == pytest.approx(result.fit.fitted)
    assert by_equation(result.fit, runs) == pytest.approx(result.fit.fitted)


@both
def test_of_two_aliases_the_one_with_both_parents_leads(name, random):
    runs = with_response(laws.fraction(), {"A": 3, "B": 3, "C": 3, "A:B": 3}, 0.5, random)
    result = vitalfew.analyze(runs, "y", {"name": name, "max_size": 5})
    assert result.selected == ["A", "B", "C", "A:B"]
    assert result.groups == [["A:B", "C:E"]]
    assert result.fit.terms[-1].aliases == ["C:E", "F:G"]


def test_a_simulations_copied_runs_count_once(random):
    runs = with_response(factorial("ABCD"), {"A": 3}, 1, random)
    once = vitalfew.analyze(runs, "y", "sams")
    thrice = vitalfew.analyze({name: np.tile(column, 3) for name, column in runs.items()}, "y")
    assert (thrice.fit, thrice.rows.used) == (once.fit, 16)


def test_a_product_of_labels_enters_despite_an_empty_cell(random):
    a, b = np.array(3 * list(product("pqrs", "wxyz"))[1:]).T
    y = 4 * (a == "q") + 3 * (b == "y") + 5 * ((a > "q") == (b > "x")) + random.normal(0, 0.5, 45)
    runs = {"A": a.tolist(), "B": b.tolist(), "y": y}
    result = vitalfew.analyze(runs, "y", "sams")
    assert result.selected == ["A", "B", "A:B"]
    assert result.models[0].rss == pytest.approx(result.fit.rss)


def test_a_large_space_is_searched_a_pool_at_a_time(random):
    factors = {f"x{index}": random.uniform(-1, 1, 120) for index in range(80)}
    effects = {"x3": 2, "x70": 1.5, "x3:x41": 2, "x70^2": 2}
    runs = with_response(factors, effects, 0.3, random)
    runs["y"][100] += 30
    result = vitalfew.analyze(runs, "y", "sams")
    assert (result.selected, result.rows.outliers[0].row) == (list(effects), 101)


@pytest.mark.parametrize("names", ["ABC", "ABCD", "ABCDE"])
@pytest.mark.parametrize("effects", [{"A": 2}, {"A": 0.5}, {"A": 1, "B": 1, "C": 1, "A:B": 1}])
def test_whole_numbers_without_noise_give_the_smallest_exact_model(names, effects, random):
    runs = with_response(factorial(names), effects, 0, random, 10)
    assert vitalfew.analyze(runs, "y", "sams").selected == list(effects)


def test_one_defect_among_zeros_is_a_stray_run():
    result = vitalfew.analyze(factorial("ABCD") | {"y": 7 * np.eye(16)[5]}, "y", "sams")
    assert (result.selected, [run.row for run in result.rows.outliers]) == ([], [6])


def test_a_run_that_carries_a_term_alone_is_named(random):
    runs = with_response(factorial("ABCD"), {"A": 2, "B": 1}, 0.3, random)
    runs["A"] = np.where(np.arange(16) == 2, 1500, 175 + 25 * runs["A"])
    result = vitalfew.analyze(runs, "y", {"name": "sams", "stray_rate": 0})
    assert result.notes[0].startswith("Row 3 alone")


@both
@pytest.mark.parametrize("typo", [1500, 15, 1.5])
@pytest.mark.parametrize("jitter", [0, 0.5])
def test_a_mistyped_setting_costs_its_run_and_nothing_else(random, name, typo, jitter):
    runs = with_response(factorial("ABCD"), {"A": 2, "B": 1}, 0.3, random)
    runs["A"] = np.where(np.arange(16) == 2, typo, random.normal(175 + 25 * runs["A"], jitter))
    result = vitalfew.analyze(runs, "y", name)
    assert result.selected == ["A", "B"]
    assert [gone.rows for gone in result.rows.dropped] == [[3]]
    assert result.fit.coefficients["A"] == pytest.approx(2 / 25, rel=0.15)


@pytest.mark.parametrize(
    "settings",
    [3.0 ** np.arange(12), [10] * 10 + [9, 100], [-1, 1] * 4 + [0] * 3 + [2.83], [0] * 11 + [1]],
    ids=["doses", "steps from a base", "one star point", "one step"],
)
def test_a_far_setting_that_was_planned_keeps_its_run(random, settings):
    runs = {"A": settings, "B": [-1, -1, 1, 1] * 3, "y": random.normal(size=12)}
    assert vitalfew.analyze(runs, "y", "sams").rows.used == 12


@pytest.mark.parametrize("seed", range(6))
def test_large_blocks_hide_no_effect_from_replicates(seed):
    random, blocks = np.random.default_rng(seed), np.repeat(np.arange(6), 6)
    x = np.tile([-1, 1], 18)
    y = random.normal(30 * x + random.normal(0, 50, 6)[blocks])
    assert vitalfew.analyze({"Block": blocks + 1, "x": x, "y": y}, "y").selected == ["x"]


def test_an_interval_widens_where_an_excluded_alias_would_differ(random):
    runs = with_response(laws.fraction(), {"A": 3, "B": 3, "F:G": 3}, 0.1, random)
    run = dict.fromkeys("ABCDEFG", 1)
    within, apart = (vitalfew.analyze(runs, "y").predict(run | {"G": g}) for g in (1, -1))
    assert within.high[0] - within.low[0] < 1 < 4 < apart.high[0] - apart.low[0]


def test_a_decimal_point_that_slipped_a_short_way_is_caught(random):
    runs = with_response(factorial("ABCD"), {"A": 2, "B": 1}, 0.3, random)
    runs["A"] = np.where(np.arange(16) == 12, 0.45, 3.5 + runs["A"])
    result = vitalfew.analyze(runs, "y")
    assert (result.selected, result.rows.dropped[0].rows) == (["A", "B"], [13])


def test_a_few_remarks_are_no_factor(random):
    runs = with_response(factorial("ABCD"), {"A": 2, "B": 1}, 0.3, random)
    runs["y"][2] -= 10
    notes = [None, None, "foaming", *[None] * 12, "new drum"]
    result = vitalfew.analyze(runs | {"Notes": notes}, "y")
    assert (result.selected, [run.row for run in result.rows.outliers]) == (["A", "B"], [3])


@pytest.mark.parametrize("copies", [2, 3])
def test_replicates_that_agree_are_not_stray(random, copies):
    a, b = np.repeat(list(product("abcd", "wxyz")), copies, axis=0).T
    y = random.normal(20 + 15 * (a == "b") * (b == "y"))
    result = vitalfew.analyze({"A": a, "B": b, "y": y}, "y")
    assert ("A:B" in result.selected, result.rows.outliers) == (True, [])
    assert result.predict({"A": "b", "B": "y"}).values == pytest.approx([35], abs=2)


def test_a_column_of_one_word_and_blanks_is_a_factor(random):
    runs = factorial("ABC", copies=2)
    y = random.normal(4 * runs["A"] + 2 * runs["B"], 0.3)
    runs |= {"A": [None if each < 0 else "Zn" for each in runs["A"]], "y": y}
    result = vitalfew.analyze(runs, "y", {"name": "sams", "follow_up": 4})
    assert (result.selected, result.rows.used) == (["A", "B"], 16)
    assert result.predict(runs).values == pytest.approx(result.fit.fitted)
    assert {run["A"] for run in result.follow_up} <= {"", "Zn"}


def test_a_model_that_is_too_wide_for_the_runs_gets_no_effects():
    runs = {"A": list("abbaabaaaaba"), "B": list("bdbcadbacaee"), "C": [1, 2, 4] * 4}
    runs["y"] = [89, 100, 100, 92, 94, 100, 92, 94, 98, 95, 100, 98]
    plan = plan_analysis(load_table(runs), Analysis(response="y", method="sams"))
    question = plan.inquiry.given
    every_term = np.arange(question.space.n_terms, dtype=np.int32)[None]
    effects, rss = effects_and_rss(question.whole.problem(), every_term)
    assert np.isnan(rss).all()
    assert not effects.any()
