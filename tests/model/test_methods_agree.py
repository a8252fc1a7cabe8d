"""The same terms on the same table give the same answer, whichever method chose them."""

from itertools import product

import numpy as np
import pytest

import vitalfew

METHODS = ["sams", "exhaustive", "stepwise", "lars"]


@pytest.fixture
def fraction():
    """D = A:B in four factors, with text levels, and four empty cells."""
    a, b, c = np.array(4 * list(product([-1.0, 1], repeat=3))).T
    y = 4 * c + 3 * a * b + np.random.default_rng(0).normal(0, 0.3, 32)
    runs = {"A": a, "B": b, "C": np.where(c > 0, "after", "before").tolist(), "D": a * b, "y": y}
    runs["D"][[2, 9]] = runs["A"][13] = np.nan
    runs["C"][20] = None
    return runs


def shared(result):
    return result.selected, result.rows, result.fit.model_dump(), result.groups


@pytest.mark.parametrize("name", METHODS[1:])
def test_term_methods(fraction, name):
    expected, result = (
        vitalfew.analyze(fraction, "y", {"name": each, "terms": "interactions"})
        for each in ("sams", name)
    )
    assert shared(result) == shared(expected)
    assert result.selected == ["C", "D"]
    assert result.rows.dropped[0].rows == [3, 10, 14, 21]
    assert result.fit.coded_coefficients == pytest.approx({"C": 4, "D": 3}, abs=0.2)
    assert [row.aliases for row in result.fit.terms] == [[], ["A:B"]]


@pytest.mark.parametrize("name", ["fdr", "cart"])
def test_screening_methods(fraction, name):
    result = vitalfew.analyze(fraction, "y", name)
    terms = list(result.fit.coded_coefficients)
    method = {
        "name": "stepwise",
        "terms": "quadratic",
        "heredity": {"rule": "none", "forced": terms},
    }
    expected = vitalfew.analyze(fraction, "y", method | {"max_size": len(terms)})
    assert {"C", "D"} <= set(terms)
    assert (result.rows, result.fit.terms) == (expected.rows, expected.fit.terms)
    assert result.fit.fitted == expected.fit.fitted


@pytest.mark.parametrize("name", METHODS)
def test_an_alias_that_heredity_allows_is_grouped(fraction, name):
    fraction["y"] += 5 * np.nan_to_num(fraction["A"])
    result = vitalfew.analyze(fraction, "y", {"name": name, "terms": "interactions"})
    assert ["D", "A:B"] in result.groups
    assert result.selected_variables == ["A", "B", "C", "D"]


@pytest.mark.parametrize("name", [*METHODS, "fdr"])
def test_a_sparse_column_costs_no_rows(fraction, name):
    fraction["E"] = np.where(np.arange(32) % 3, np.nan, np.arange(32) % 2)
    result = vitalfew.analyze(fraction, "y", name, predictors=list("ABCDE"))
    assert result.rows.used == 28
    assert "18" in next(each.reason for each in result.columns if each.name == "E")


@pytest.mark.parametrize("name", ["stepwise", "lars"])
def test_greedy_methods_refuse_random_effects(fraction, name):
    with pytest.raises(vitalfew.InputError, match="random_effects"):
        vitalfew.analyze(fraction | {"day": np.arange(32) // 8}, "y", name, random_effects=["day"])


def test_fits_of_repeated_runs_differ_only_by_a_stated_random_effect():
    a, b, c = np.array(2 * list(product([-1.0, 0, 1], repeat=3))).T
    alike = []
    for seed, shared_error in product(range(4), (0, 3)):
        random = np.random.default_rng(seed)
        errors = random.normal(size=54) + shared_error * np.tile(random.normal(size=27), 2)
        runs = {"A": a, "B": b, "C": c, "y": 12 * a + 9 * b + errors}
        first, second = (vitalfew.analyze(runs, "y", m, scale="identity") for m in ("sams", "fdr"))
        assert bool(second.fit.random_effects) == ("may share an error" in "".join(second.notes))
        assumed = [
            (each.selected, each.rows, len(each.fit.random_effects)) for each in (first, second)
        ]
        if assumed[0] == assumed[1]:
            alike.append(shared_error)
            for own, other in zip(first.fit.terms, second.fit.terms, strict=True):
                assert (own.low, own.high) == pytest.approx((other.low, other.high), rel=1e-3)
    assert set(alike) == {0, 3}
