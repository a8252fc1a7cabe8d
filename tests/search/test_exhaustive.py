import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.designs import demo1, plackett_burman, with_response
from tests.search.brute_force import plan, random_problem
from vitalfew import InputError, LimitError
from vitalfew.search import regression
from vitalfew.search.exhaustive import census


def exhaustive(data, **method):
    return plan(data, name="exhaustive", **method).run()


def probabilities(result):
    return {
        frozenset(frozenset(term.split(":")) for term in model.terms): model.probability
        for model in result.models
    }


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(1, 6))
def test_equals_brute_force(seed, max_size):
    problem = random_problem(seed)
    expected = problem.models(range(1, max_size + 1))
    try:
        result = exhaustive(
            problem.data, heredity=problem.heredity, max_size=max_size, criterion="rss", n_best=1000
        )
    except InputError as error:
        assert not expected or "cycle" in str(error) or "contradicts" in str(error)  # noqa: PT017
        return
    assert result.models_evaluated == len(expected)
    found = {frozenset(model.terms): model.rss for model in result.models}
    assert list(found.values()) == pytest.approx(sorted(expected.values())[:1000])
    assert found == pytest.approx({model: expected[model] for model in found})


def test_counts_the_full_rank_models_of_pb12():
    assert exhaustive(demo1(), max_size=4).models_evaluated == 17_391


@pytest.mark.slow
def test_counts_the_full_rank_models_of_pb20():
    data = with_response(plackett_burman(20), {"A": 1}, 1, np.random.default_rng(0))
    assert exhaustive(data, max_size=6, criterion="rss").models_evaluated == 41_428_360


@pytest.mark.parametrize("criterion", ["aicc", "bic"])
def test_information_criteria(criterion):
    problem = random_problem(1)
    problem.heredity.update(rule="weak", parents={}, forced=[], together=[], exclusive=[])
    runs = len(problem.data["y"])

    def value(model, rss):
        count = 2 + sum(len(problem.columns(term)) for term in model)
        if criterion == "bic":
            return runs * np.log(rss / runs) + count * np.log(runs)
        spare = runs - count - 1
        return (
            runs * np.log(rss / runs) + 2 * count * (1 + (count + 1) / spare) if spare > 0 else 1e9
        )

    expected = sorted(value(*item) for item in problem.models([1, 2, 3]).items())[:20]
    result = exhaustive(problem.data, max_size=3, criterion=criterion)
    assert [getattr(model, criterion) for model in result.models] == pytest.approx(expected)


@pytest.mark.parametrize("max_size", [4, 6])
def test_units_shifts_and_order_change_nothing(max_size):
    data = demo1(0.75)
    random = np.random.default_rng(0)
    rows = random.permutation(12)
    changed = {
        name: (data[name] * random.uniform(-50, 50) + random.uniform(0, 500))[rows]
        for name in random.permutation(list(data)[:-1]).tolist()
    }
    changed["y"] = (3e-9 * data["y"] + 1e-6)[rows]
    before, after = (
        exhaustive(each, max_size=max_size, stray_rate=0, scale="identity")
        for each in (data, changed)
    )
    assert list(probabilities(after)) == list(probabilities(before))
    assert probabilities(after) == pytest.approx(probabilities(before))


def test_threads_and_thinning_change_nothing(monkeypatch):
    whole = exhaustive(demo1(), max_size=5, criterion="rss")
    monkeypatch.setattr(census, "_SCORE_ALL", 3000)
    monkeypatch.setattr(census, "_LEADERS", 1500)
    results = []
    for threads in "13":
        monkeypatch.setenv("VITALFEW_THREADS", threads)
        results.append(exhaustive(demo1(), max_size=5, criterion="rss"))
    assert results[0] == results[1]
    assert (whole.posterior.source, results[0].posterior.source) == ("exact", "leading")
    assert [m.terms for m in results[0].models] == [m.terms for m in whole.models]


def test_works_without_a_gram_matrix(monkeypatch):
    expected = probabilities(exhaustive(demo1(), max_size=3, criterion="bic"))
    monkeypatch.setattr(regression, "LARGEST_GRAM", 0)
    assert probabilities(exhaustive(demo1(), max_size=3, criterion="bic")) == pytest.approx(
        expected
    )


def test_a_count_out_of_reach_is_refused_at_once():
    data = with_response(plackett_burman(20), {"A": 1}, 1, np.random.default_rng(0))
    with pytest.raises(LimitError, match="'sams'"):
        plan(data, name="exhaustive", max_size=12)


@pytest.mark.parametrize("criterion", ["aicc", "bic"])
def test_wide_terms_crowd_no_better_model_out(monkeypatch, criterion):
    random = np.random.default_rng(0)
    data = {name: random.choice(list("pqrst"), 60).tolist() for name in "ABCD"}
    data |= {name: random.uniform(size=60) for name in "EFGy"}
    expected = exhaustive(data, max_size=4, criterion=criterion, n_best=3)
    monkeypatch.setattr(census, "_SCORE_ALL", 100)
    monkeypatch.setattr(census, "_LEADERS", 45)
    thinned = exhaustive(data, max_size=4, criterion=criterion, n_best=3)
    assert [m.terms for m in thinned.best_by_size] == [m.terms for m in expected.best_by_size]


def test_an_exact_fit_by_chance_is_not_believed():
    data = with_response(plackett_burman(12), {"A": 4}, 1, np.random.default_rng(0))
    data = {**{name: data[name] for name in "ABCDEFG"}, "y": data["y"].round(2)}
    result = exhaustive(data, max_size=10)
    assert exhaustive(data, max_size=10, criterion="rss").models[0].rss < 1e-20
    assert result.selected == ["A"]
