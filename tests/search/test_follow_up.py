from itertools import product

import numpy as np
import pytest

import vitalfew
from benchmarks import laws
from benchmarks.designs import demo1, with_response
from vitalfew import InputError
from vitalfew.report.export import follow_up_csv
from vitalfew.search.follow_up.information import added_log_determinant

METHOD = {"name": "sams", "follow_up": 4}


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_a_runs_gain_is_the_rise_of_the_whole_determinant(random):
    roots = random.normal(size=(7, 5))
    before, *after = (
        np.linalg.slogdet(np.eye(7) + roots[:, runs] @ roots[:, runs].T)[1]
        for runs in ([0, 1, 2], [0, 1, 2, 3], [0, 1, 2, 4])
    )
    assert added_log_determinant(roots, 3) == pytest.approx(after - before)


@pytest.mark.parametrize("name", ["sams", "exhaustive"])
def test_the_runs_separate_exact_aliases(name, random):
    runs = with_response(laws.fraction(), {"A": 3, "B": 3, "C": 3, "E": 3, "A:B": 3}, 0.5, random)
    result = vitalfew.analyze(runs, "y", {"name": name, "follow_up": 2, "max_size": 5})
    assert all(run["A"] * run["B"] != run["C"] * run["E"] for run in result.follow_up)
    doubt = result.follow_up_settles[0]
    assert sorted(doubt.either + doubt.or_else) == ["A:B", "C:E"]
    assert doubt.separation > 5


def test_an_injection_moulding_alias_is_separated(published):
    path = published / "injection_moulding16.csv"
    result = vitalfew.analyze(path, path.read_text().split()[0].split(",")[-1], METHOD)
    assert sum(run["A"] * run["E"] != run["C"] * run["H"] for run in result.follow_up) >= 3


def test_runs_keep_to_the_datas_levels_ranges_and_sum(random):
    lattice = [shares for shares in product(range(0, 60, 10), repeat=3) if sum(shares) == 80]
    runs = dict(zip("abc", np.array(2 * lattice, float).T, strict=True))
    n = len(runs["a"])
    runs |= {"tool": random.choice(["-", "+"], n).tolist(), "die": random.choice([3, 7, 12], n)}
    runs |= {"heat": random.uniform(100, 200, n), "y": random.normal(runs["a"], 20)}
    method = METHOD | {"follow_up": 8}
    result = vitalfew.analyze(runs, "y", method, predictors=list(runs)[:-1], categorical=["die"])
    assert len(result.follow_up) == 8
    for run in result.follow_up:
        assert list(run) == list(runs)[:-1]
        assert run["a"] + run["b"] + run["c"] == pytest.approx(80)
        assert (run["tool"] in "-+", run["die"] in (3, 7, 12)) == (True, True)
    assert not any(result.predict(result.follow_up).outside)


@pytest.mark.parametrize("as_text", [False, True])
def test_the_filled_in_file_joins_the_data_whole(as_text, random, tmp_path):
    runs = laws.split_plot(random).runs
    runs |= {"A": np.where(runs["A"] > 0, "+", "-").tolist(), "n": np.full(32, 2.0)}
    runs["plot"] = [f"p{number}" for number in runs["plot"]] if as_text else runs["plot"]
    runs["y"] = runs.pop("y")
    header, *lines = follow_up_csv(vitalfew.analyze(runs, "y", METHOD, weights="n")).splitlines()
    path = tmp_path / "more.csv"
    path.write_text("\n".join([header, *(line.removesuffix('""') + "0.5" for line in lines)]))
    result = vitalfew.analyze([runs, path], "y", "sams", weights="n")
    assert (result.rows.used, result.fit.random_effects[0].n_groups) == (36, 12)


@pytest.mark.parametrize("noise", [0, 0.01, 50])
def test_runs_are_proposed_whatever_the_doubt(noise):
    assert len(vitalfew.analyze(demo1(noise), "y", METHOD).follow_up) == 4


def test_a_single_model_still_gets_its_runs():
    method = METHOD | {"terms": ["B"], "heredity": {"forced": ["B"]}}
    assert len(vitalfew.analyze(demo1(), "y", method).follow_up) == 4


def test_no_file_without_proposed_runs():
    with pytest.raises(InputError, match="'follow_up'"):
        follow_up_csv(vitalfew.analyze(demo1(), "y", "stepwise"))


def test_no_run_joins_two_star_points():
    corners = [(a, b) for a in (-1, 1) for b in (-1, 1)]
    a, b = np.array([*corners, (1.41, 0), (-1.41, 0), (0, 1.41), (0, -1.41), *[(0, 0)] * 4]).T
    y = np.random.default_rng(0).normal(2 * a + b - a**2, 0.5)
    result = vitalfew.analyze({"A": a, "B": b, "y": y}, "y", {"name": "sams", "follow_up": 4})
    assert max(np.hypot(run["A"], run["B"]) for run in result.follow_up) < 1.42
