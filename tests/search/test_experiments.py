"""Both searches, with default settings, on the kinds of experiment that people run."""

from itertools import combinations, product

import numpy as np
import pytest

import vitalfew
from benchmarks.designs import demo1, plackett_burman, with_response
from tests.search.brute_force import plan
from vitalfew import InputError

pytestmark = pytest.mark.parametrize("name", ["sams", "exhaustive"])


@pytest.fixture
def random():
    return np.random.default_rng(0)


def factorial(names, levels=(-1.0, 1.0), replicates=1):
    rows = np.array(replicates * list(product(levels, repeat=len(names))))
    return dict(zip(names, rows.T, strict=True))


def test_no_noise_gives_exactly_the_true_terms(name):
    for criterion in [
        "posterior",
        *(["rss", "aicc", "bic"] if name == "exhaustive" else ["entropy"]),
    ]:
        result = plan(demo1(0), name=name, criterion=criterion).run()
        assert result.selected == ["B", "E", "B:G", "E:I"]
        assert result.models[0].probability == pytest.approx(1)


def test_a_constant_response_is_refused(name):
    with pytest.raises(InputError, match="constant"):
        plan({**demo1(), "y": np.full(12, 0.1)}, name=name)


@pytest.mark.parametrize("scale", [1e-90, 1e90])
def test_extreme_scales(name, scale):
    assert plan({**demo1(), "y": scale * demo1()["y"]}, name=name).run().selected_variables == [
        *"BEGI"
    ]


def test_four_runs(name):
    data = {**factorial("AB"), "y": [1.0, 1.01, 9.02, 8.99]}
    assert plan(data, name=name).run().selected == ["A"]


def test_one_factor(name, random):
    x = np.linspace(3, 8, 15)
    data = {"x": x, "y": (x - 4) ** 2 + random.normal(0, 0.3, 15)}
    assert plan(data, name=name).run().selected == ["x", "x^2"]


def test_replicates_of_a_saturated_model(name, random):
    effects = dict.fromkeys(["A", "B", "C", "A:B", "A:C", "B:C"], 2)
    data = with_response(factorial("ABC", replicates=2), effects, 0.3, random)
    assert plan(data, name=name).run().selected == list(effects)


def test_many_active_terms_raise_the_default_size(name, random):
    effects = dict.fromkeys([*"ABCD", "A:B", "A:C", "B:D", "C:D"], 2)
    data = with_response(factorial("ABCD"), effects, 0.2, random)
    assert plan(data, name=name).run().selected == list(effects)


def test_many_rows(name, random):
    factors = {letter: random.uniform(-1, 1, 5000) for letter in "ABCDE"}
    data = with_response(factors, {"A": 1, "B": 0.2, "A:C": 0.3}, 1, random)
    assert plan(data, name=name).run().selected == ["A", "B", "A:C"]


def test_centre_points_show_curvature_and_not_its_cause(name, random):
    data = {letter: np.append(column, [0] * 4) for letter, column in factorial("ABC").items()}
    data["y"] = 3 * data["A"] + 2 * data["B"] + 4 * data["A"] ** 2 + random.normal(0, 0.2, 12)
    result = plan(data, name=name).run()
    assert result.selected[:2] == ["A", "B"]
    assert {"A^2", "B^2"} <= set(result.groups[0])


def test_blocks_are_kept_and_explain_nothing_else(name, random):
    data = {**factorial("ABC", replicates=3), "day": np.repeat(["Mon", "Tue", "Wed"], 8).tolist()}
    drift = np.repeat([0, 50, -20], 8) + random.normal(0, 1, 24)
    method = {"name": name, "heredity": {"blocks": ["day"]}}
    assert plan({**data, "y": drift + 2 * data["B"]}, **method).run().selected == ["B", "day"]
    quiet = plan({**data, "y": drift}, **method).run()
    assert quiet.selected == ["day"]
    assert quiet.posterior.nothing_active > 0.5


def test_a_category_enters_whole(name, random):
    tool = random.choice(["saw", "drill", "file", "plane"], 48)
    data = {**factorial("ABC", replicates=6), "tool": tool.tolist()}
    data["y"] = 4 * (tool == "saw") + 3 * data["A"] * (tool == "file") + random.normal(0, 0.4, 48)
    assert plan(data, name=name).run().selected == ["A", "tool", "A:tool"]


def test_duplicate_columns_are_reported_together(name):
    result = plan({"B2": 5 - demo1()["B"], **demo1(0.1)}, name=name, max_size=4).run()
    assert ["B2", "B"] in result.groups
    assert result.selected_variables == ["B2", "B", "E", "G", "I"]


def test_a_row_with_an_empty_cell_is_dropped_and_listed(name, random):
    data = with_response(plackett_burman(20), {"A": 3, "A:C": 2}, 0.5, random)
    data["D"][4] = np.nan
    result = vitalfew.analyze(data, "y", {"name": name, "max_size": 3})
    assert result.selected == ["A", "A:C"]
    assert [dropped.rows for dropped in result.rows.dropped] == [[5]]
    assert plan(data, name=name, terms=["A", "A:C"]).run().rows.used == 20


def test_resolved_settings_give_the_same_result(name):
    result = plan(demo1(0.75), name=name).run()
    assert plan(demo1(0.75), **result.settings.model_dump()).run() == result


@pytest.mark.parametrize("noise", [0.3, 0.03, 0.001])
def test_many_large_effects_are_all_kept_at_any_noise(name, random, noise):
    effects = dict.fromkeys("ABCD", 3) | dict.fromkeys(["A:B", "A:C", "A:D", "B:C"], 2)
    data = with_response(factorial("ABCD"), effects, noise, random)
    assert plan(data, name=name).run().selected == list(effects)


@pytest.mark.parametrize(
    ("factors", "terms"),
    [
        (plackett_burman(12), list("ABCDEF")),
        (factorial("ABC"), ["A", "B", "C", "A:B", "A:C"]),
        (factorial("ABCDE"), [*"ABCDE", *map(":".join, combinations("ABCDE", 2))]),
    ],
)
def test_the_default_size_has_room_for_many_like_effects(name, random, factors, terms):
    data = with_response(factors, {term: random.uniform(2, 4) for term in terms}, 0.05, random)
    assert set(terms) <= set(plan(data, name=name).run().selected)


def test_inert_variables_are_not_selected_for_being_collinear(name, random):
    x = random.normal(size=30) + 0.03 * random.normal(size=(5, 30))
    data = with_response(dict(zip("ABCDE", x, strict=True)), {"A": 3}, 0.1, random)
    assert plan(data, name=name, terms="main").run().selected == ["A"]


def test_replicates_reveal_an_effect_that_is_no_candidate(name, random):
    def notes(effects):
        data = with_response(factorial("ABC", replicates=3), effects, 0.1, random)
        return " ".join(plan(data, name=name, terms=["A", "B", "C", "A:B"]).run().notes)

    assert "Replicated runs" in notes({"A": 1, "A:B:C": 3})
    assert "Replicated runs" not in notes({"A": 1, "A:B": 3})
