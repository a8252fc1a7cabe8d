"""What holds for every greedy search."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from vitalfew import InputError, analyze

every_method = pytest.mark.parametrize(
    "method",
    [{"name": "stepwise"}, {"name": "stepwise", "variant": "hamada_wu"}, {"name": "lars"}],
    ids=["forward_backward", "hamada_wu", "lars"],
)
TERMS = [*"ABCDK", *map(":".join, combinations("ABCDK", 2))]
term_groups = st.lists(
    st.lists(st.sampled_from(TERMS), min_size=2, max_size=3, unique=True), max_size=2
)
heredities = st.fixed_dictionaries(
    {
        "rule": st.sampled_from(["weak", "strong", "none"]),
        "parents": st.sampled_from([{}, {"B": ["A"]}, {"C:D": ["A", "K"]}]),
        "forced": st.lists(st.sampled_from(TERMS), max_size=2),
        "together": term_groups,
        "exclusive": term_groups,
    }
)


def design(seed, n=40):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.choice([-1, 1], (n, 4)), columns=list("ABCD"))
    return frame.assign(K=random.permutation(np.resize(list("uvw"), n))), random


def obeys(model, heredity):
    needs = all if heredity["rule"] == "strong" else any
    for term in model:
        natural = term.split(":") if ":" in term and heredity["rule"] != "none" else []
        parents = heredity["parents"].get(term, natural)
        if parents and not needs(parent in model for parent in parents):
            return False
    return (
        model >= set(heredity["forced"])
        and all(len(model & set(group)) in (0, len(group)) for group in heredity["together"])
        and all(len(model & set(group)) <= 1 for group in heredity["exclusive"])
    )


@every_method
@given(heredities, st.integers(0, 1000), st.integers(3, 10), st.sampled_from([None, 0.5]))
def test_every_model_on_the_path_obeys_the_rules(method, heredity, seed, max_size, penalty):
    frame, random = design(seed, n=(14, 40)[seed % 2])
    signal = frame.A + frame.B * frame.C + (frame.K == "v") * (1 + 2 * frame.D)
    settings = {"terms": "interactions", "heredity": heredity, "max_size": max_size}
    try:
        result = analyze(
            frame.assign(y=signal + random.normal(0, 0.3, len(frame))),
            "y",
            method | settings | {"penalty": penalty},
        )
    except InputError:
        reject()
    model = set()
    for step in result.steps:
        model = (model | set(step.added)) - set(step.dropped)
        assert obeys(model, heredity)
        assert len(model) <= max_size
    assert obeys(set(result.selected), heredity)


@every_method
def test_a_noise_free_response_gives_exactly_its_terms(method):
    frame, _ = design(0)
    frame["y"] = 1e6 + 30 * frame.A + frame.A * frame.C + 0.01 * (frame.K == "u")
    result = analyze(frame, "y", method | {"terms": "interactions"})
    assert result.selected == ["A", "K", "A:C"]
    assert result.selected_variables == ["A", "C", "K"]
    assert result.fit.r2 == pytest.approx(1)


@every_method
def test_aliases_are_reported_together_and_kept(method):
    frame, random = design(1)
    frame["E"] = 5 - 3 * frame.B
    frame["L"] = frame.K.map({"u": "z", "v": "x", "w": "y"})
    frame["y"] = frame.B + 2 * (frame.K == "v") + random.normal(0, 0.1, 40)
    result = analyze(frame, "y", method | {"terms": "main", "alpha": 0.001})
    assert result.selected == ["B", "K"]
    assert result.groups == [["B", "E"], ["K", "L"]]
    assert result.selected_variables == ["B", "K", "E", "L"]


@every_method
def test_units_change_nothing(method):
    frame, random = design(2)
    frame["y"] = frame.A + frame.A * frame.B + random.normal(0, 0.5, 40)
    rescaled = frame.assign(A=frame.A * 1e-7 + 1, y=frame.y * 1e-30)
    assert analyze(rescaled, "y", method).selected == analyze(frame, "y", method).selected != []


@every_method
def test_resolved_settings_repeat_the_result(method):
    result = analyze({"a": [1, 3, 2], "b": [1, 1, 2], "y": [1, 3, 2.1]}, "y", method)
    again = analyze({"a": [1, 3, 2], "b": [1, 1, 2], "y": [1, 3, 2.1]}, "y", result.settings)
    assert again == result
