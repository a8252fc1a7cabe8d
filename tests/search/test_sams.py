from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vitalfew
from benchmarks.designs import demo1, small_example
from tests.search.brute_force import TERMS, plan, random_problem
from vitalfew import InputError
from vitalfew.plan import SILENT
from vitalfew.search import regression
from vitalfew.search.sams.extraction import Extraction
from vitalfew.search.sams.good_set import good_set

SIZES = {"name": "sams", "max_size": 4, "model_size": 7}


def stream(sams):
    walk, parts = sams.walk(SILENT), enumerate(sams.parts)
    return [batch for chain, part in parts for batch in walk.batches(0, chain, part.n_models)]


@pytest.mark.parametrize("criterion", ["entropy", "posterior"])
def test_demo1(criterion):
    example = Path(__file__).parents[2] / "examples/demo1.csv"
    result = vitalfew.analyze(example, "y", {**SIZES, "criterion": criterion})
    assert result.selected == ["B", "E", "B:G", "E:I"]
    assert result.selected_variables == ["B", "E", "G", "I"]


@settings(max_examples=120)
@given(st.integers(0, 10**6), st.integers(1, 6), st.sampled_from(["entropy", "posterior"]))
def test_streamed_models_obey_their_rules_and_fit(seed, size, criterion):
    problem = random_problem(seed)
    expected = problem.models([size])
    method = {
        "terms": TERMS,
        "heredity": problem.heredity,
        "model_size": size,
        "criterion": criterion,
    }
    try:
        sams = plan(problem.data, name="sams", n_models=301, chains=2, **method)
    except InputError as error:
        assert not expected or "cycle" in str(error) or "contradicts" in str(error)  # noqa: PT017
        return
    batches = stream(sams)
    models = [frozenset(b.term_names[t] for t in row) for b in batches for row in b.terms]
    assert len(models) == 301
    rss = np.concatenate([batch.rss for batch in batches])
    np.testing.assert_allclose(rss, [expected[model] for model in models], rtol=1e-7)
    assert all(problem.obeys(model.terms) for model in sams.run().models)


def test_the_walk_reaches_every_model():
    problem = random_problem(0)
    problem.heredity.update(rule="weak", parents={}, forced=["A:B"], together=[["C", "D"]])
    problem.heredity["exclusive"] = [["A:C", "B:C"]]
    sams = plan(
        problem.data, name="sams", terms=TERMS, heredity=problem.heredity, model_size=5, p_min=1
    )
    visited = {frozenset(b.term_names[t] for t in row) for b in stream(sams) for row in b.terms}
    assert visited == set(problem.models([5]))


def test_result_is_the_same_for_any_threads_and_through_json(monkeypatch):
    method = {**SIZES, "n_models": 60_000, "chains": 3, "n_good": 300}
    sams = plan(demo1(0.75), **method)
    outcomes = [sams.run_part(chain, SILENT) for chain in range(3)]
    sent = orjson.loads(orjson.dumps(outcomes, option=orjson.OPT_SERIALIZE_NUMPY))
    monkeypatch.setenv("VITALFEW_THREADS", "3")
    assert plan(demo1(0.75), **method).run() == sams.merge(sent, SILENT)
    assert plan(demo1(0.75), seed=1, **method).run().good_models != sams.run().good_models


def test_the_walk_ignores_units_and_needs_no_gram_matrix(monkeypatch):
    method = {**SIZES, "n_models": 200, "criterion": "entropy"}
    expected = stream(plan(demo1(), **method))[0]
    monkeypatch.setattr(regression, "LARGEST_GRAM", 0)
    scaled = stream(plan({**demo1(), "y": 1e50 * demo1()["y"]}, **method))[0]
    assert (scaled.terms == expected.terms).all()
    assert scaled.rss == pytest.approx(1e100 * expected.rss)


def test_long_jobs_get_several_chains():
    def lengths(**settings):
        return [part.n_models for part in plan(demo1(), **SIZES, **settings).parts]

    assert lengths() == [10_000]
    assert lengths(n_models=8_000_001) == [1_000_001] + 7 * [1_000_000]


def test_branch_and_bound_finds_the_most_frequent_models():
    sams = plan(demo1(0.75), **SIZES, n_good=400)
    question = sams.inquiry.given
    good = good_set(question.space, [sams.run_part(0, SILENT)], 400)
    found = Extraction(sams.inquiry, question, good, SILENT.check)
    for size in range(1, 5):
        counts = Counter(part for m in found.good.models.tolist() for part in combinations(m, size))
        allowed = [n for part, n in counts.most_common() if found.space.heredity.allows(part)]
        picked = [tuple(m[:size]) for m in found.frequent.tolist() if m.count(-1) == 4 - size]
        assert [counts[model] for model in picked] == allowed[:5]


def test_entropy_of_the_slides_small_example():
    result = plan(small_example(), name="sams", model_size=5, max_size=2, criterion="entropy").run()
    best, chance = result.models[0], 2904 / 125_202
    share = best.frequency
    assert best.terms == ["C", "C:D"]
    assert best.entropy == pytest.approx(
        share * np.log2(share / chance) + (1 - share) * np.log2((1 - share) / (1 - chance))
    )


@pytest.mark.parametrize("heredity", ["weak", {"forced": ["K"]}])
def test_plot_data_describe_the_good_set(heredity):
    data = demo1(0.75)
    good = plan(data, **SIZES, n_good=300, heredity=heredity).run().good_models
    raster = good.raster
    models = [[raster.term_names[term] for term in row] for row in raster.terms]
    assert len(set(map(tuple, models))) == good.count == 300
    assert raster.rss == sorted(raster.rss)
    terms = Counter(term for model in models for term in model)
    assert good.term_frequencies == pytest.approx({term: n / 300 for term, n in terms.items()})
    pairs = Counter(pair for model in models for pair in combinations(model, 2))
    assert [p.frequency for p in good.pair_frequencies] == [
        count / 300 for _, count in pairs.most_common(200)
    ]
    assert all(pairs[p.terms] / 300 == p.frequency for p in good.pair_frequencies)
    columns = [np.prod([data[name] for name in term.split(":")], axis=0) for term in models[7]]
    expected = np.linalg.lstsq(np.column_stack([*columns, np.ones(12)]), data["y"])[0][:-1]
    assert raster.coefficients[7] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"model_size": 11}, "'model_size' is 11, but 12 rows"),
        ({"max_size": 50}, "'max_size' is 50"),
        ({"max_size": 5, "model_size": 4}, "Make 'model_size' the larger"),
        ({"model_size": 3, "terms": ["A", "B"]}, "Lower it to 2"),
        ({"model_size": 1, "heredity": {"forced": ["A", "B"]}}, "forced terms 'A', 'B'"),
        ({"n_models": 3, "chains": 4}, "more 'chains'"),
        ({"n_models": 10**9}, "the limit is"),
    ],
)
def test_impossible_requests_are_refused_on_submission(method, message):
    with pytest.raises(InputError, match=message):
        plan(demo1(), name="sams", **method)
