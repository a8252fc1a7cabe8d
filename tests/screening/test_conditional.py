from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks import fdr_study, scenarios
from vitalfew import analyze


def uniform(seed, n, p):
    random = np.random.default_rng(seed)
    return random, 2 * scenarios.latin_hypercube(random, n, p) - 1


def named(x, y):
    return {f"x{j}": column for j, column in enumerate(x)} | {"y": y}


@pytest.mark.parametrize(
    ("make", "least_power"),
    [
        (scenarios.air, 0.8),
        (partial(scenarios.concave, p=400), 0.95),
        (scenarios.correlated, 0.95),
        (scenarios.hard, 0.5),
        (scenarios.interaction_only, 0.95),
        (partial(scenarios.fleet, p=400), 0.65),
    ],
)
def test_power_and_false_discoveries(make, least_power):
    cases = [make(seed) for seed in range(6)]
    found = [fdr_study.discoveries(case) for case in cases]
    assert np.mean([*map(fdr_study.power, cases, found)]) >= least_power
    assert np.mean([*map(fdr_study.false_share, cases, found)]) <= 0.1


@pytest.mark.parametrize(
    "make", [scenarios.air, scenarios.concave, scenarios.correlated, scenarios.interaction_only]
)
def test_a_noise_free_response_gives_exactly_its_variables(fdr, make):
    case = make(0, noise=0)
    result = fdr(case.columns())
    assert set(result.selected) == case.active
    assert result.fit.r2 == pytest.approx(1)


@pytest.mark.parametrize(
    "shape",
    [
        lambda x: 1.0 * (x[0] > 0.5) + (abs(x[1]) < 0.2),
        lambda x: np.sin(3 * np.pi * x[0]) + np.cos(2 * np.pi * x[1]),
        lambda x: x[0] * x[1],
        lambda x: x[0] * (1 + 2 * x[1] ** 2),
        lambda x: np.exp(5 * x[0] + x[1]),
    ],
    ids=["steps", "waves", "product", "product with a square", "exponential"],
)
def test_shapes_that_a_line_misses(fdr, shape):
    random, x = uniform(0, 200, 100)
    y = shape(x) * (1 + 0.05 * random.normal(size=200)) + 0.001 * random.normal(size=200)
    assert fdr(named(x, y), alpha=0.01).selected == ["x0", "x1"]


def test_a_product_is_found_among_too_many_variables_to_try_all_pairs(fdr):
    random, x = uniform(0, 300, 5100)
    y = x[7] * x[4000] + 0.03 * random.normal(size=300)
    assert fdr(named(x, y), alpha=0.01).selected == ["x7", "x4000"]


def test_a_code_for_failure_does_not_hide_the_effects(fdr):
    case = scenarios.correlated(1)
    y = np.where(np.arange(150) % 50 == 0, 1e30, case.y)
    assert set(fdr(case.columns() | {"y": y}).selected) >= case.active


@pytest.mark.parametrize(("n", "p", "count"), [(150, 211, 30), (300, 150, 60), (450, 1600, 50)])
def test_many_equal_effects(fdr, n, p, count):
    random, x = uniform(0, n, p)
    selected = fdr(named(x, x[:count].sum(axis=0) + 0.3 * random.normal(size=n))).selected
    assert selected[:count] == [f"x{j}" for j in range(count)]
    assert len(selected) <= 1.2 * count


def test_effects_that_cancel_in_a_correlated_pair(fdr):
    random, x = uniform(0, 200, 60)
    x[1] = x[0] + 0.05 * x[1]
    y = x[1] - x[0] + 0.003 * random.normal(size=200)
    strongest = fdr(named(x, y)).records()[:2]
    assert {record["name"] for record in strongest if record["selected"]} == {"x0", "x1"}


def test_gaps_in_an_active_variable_do_not_promote_its_neighbours():
    cases = [scenarios.correlated(seed, n=600, p=60) for seed in range(5)]
    for case in cases:
        case.x[np.random.default_rng(0).random(case.x.shape) < 0.1] = np.nan
    assert (
        np.mean([fdr_study.false_share(case, fdr_study.discoveries(case)) for case in cases]) < 0.1
    )


def test_near_copies_are_one_discovery(fdr):
    random, x = uniform(0, 100, 30)
    x[1:4] = x[0] + 0.003 * x[1:4]
    result = fdr(named(x, x[2] + 0.3 * random.normal(size=100)), alpha=0.01)
    assert result.groups == [result.selected] == [["x0", "x1", "x2", "x3"]]
    assert result.n_discoveries == 1


def test_categories_act_alone_or_through_a_product(fdr):
    random, x = uniform(0, 300, 20)
    machine, shift, idle = random.integers([[6], [3], [4]], size=(3, 300))
    y = 2.0 * (machine == 4) + x[0] * (shift - 1) + x[0] + 0.2 * random.normal(size=300)
    labels = {"machine": machine, "shift": shift, "idle": idle}
    assert fdr(labels | named(x, y), list(labels), alpha=0.01).selected == [
        "machine",
        "shift",
        "x0",
    ]


def test_a_textbook_p_value_is_the_t_test_over_its_weight(fdr):
    random = np.random.default_rng(0)
    x = np.arange(40) % 2
    y = x + random.normal(size=40)
    (tested,) = fdr({"x": x, "y": y}, p_values="textbook").variables
    assert tested.p_value == pytest.approx(stats.ttest_ind(y[::2], y[1::2]).pvalue / 0.9)


def test_threads_change_nothing(fdr, monkeypatch):
    data = scenarios.concave(0).columns()
    monkeypatch.setenv("VITALFEW_THREADS", "1")
    alone = fdr(data)
    monkeypatch.setenv("VITALFEW_THREADS", "3")
    assert fdr(data) == alone


def screened(published, name):
    path = published / f"{name}.csv"
    return analyze(path, pd.read_csv(path, nrows=0).columns[-1], {"name": "fdr"})


def test_humanity_tells_a_cause_from_its_correlate(published):
    selected = screened(published, "humanity").selected
    assert {"plan", "foodG", "foodC", "loc"} <= set(selected)
    assert "helsp" not in selected


def test_cam6_albedo_reports_its_duplicate_pairs(published):
    groups = screened(published, "cam6_albedo").groups
    assert ["clubb_c6rt", "clubb_c6thl"] in groups
    assert ["clubb_c6rtb", "clubb_c6thlb"] in groups


def test_riboflavin_keeps_its_best_supported_gene(published):
    selected = screened(published, "riboflavin").selected
    assert "YXLD_at" in selected
    assert len(selected) <= 100


def test_gasoline_keeps_bands_of_the_spectrum(published):
    result = screened(published, "gasoline_nir")
    assert 0 < len(result.selected) < 200
    assert result.fit.r2 > 0.9


def factorial(names, centre_points=0):
    corners = list(product([-1.0, 1.0], repeat=len(names)))
    runs = pd.DataFrame(corners + [[0.0] * len(names)] * centre_points, columns=list(names))
    return runs, np.random.default_rng(0).normal(0, 0.2, len(runs))


@pytest.mark.parametrize("first_row", [0, 1], ids=["balanced", "a run is lost"])
def test_centre_points_do_not_say_which_factor_is_curved(fdr, first_row):
    runs, noise = factorial("ABCD", centre_points=4)
    plane = 3 * runs.A + 2 * runs.B + noise
    result = fdr((10 + runs.assign(y=plane + 4 * runs.C**2))[first_row:])
    assert result.groups == [result.selected_variables] == [list("ABCD")]
    assert result.fit.r2 > 0.99
    assert "'C^2', 'D^2'" in result.notes[0]
    assert all(test.selected and test.q_value < 0.05 for test in result.variables)
    flat = fdr(runs.assign(y=plane)[first_row:], alpha=0.01)
    assert (flat.selected, flat.groups, flat.notes) == (["A", "B"], [], [])


@pytest.mark.parametrize(("slope", "discoveries"), [(0, 1), (3, 2)])
def test_a_factor_that_equals_a_product_keeps_the_products_factors(fdr, slope, discoveries):
    runs, noise = factorial("ABCDE")
    both = runs.A * runs.B
    labels = np.where(both > 0, "on", "off")
    result = fdr(
        runs.assign(F=labels, copy=-runs.B, y=slope * runs.A + 2 * both + noise), alpha=0.001
    )
    assert result.groups == [result.selected] == [["A", "B", "F", "copy"]]
    assert result.n_discoveries == discoveries
    assert any("'F' from 'A:B'" in note for note in result.notes)


def test_aliased_products_keep_both_pairs(fdr):
    runs, noise = factorial("ABCDE")
    result = fdr(runs.assign(F=runs.A * runs.B * runs.C, y=runs.A * runs.B + noise), alpha=0.01)
    assert result.groups == [result.selected] == [list("ABCF")]
