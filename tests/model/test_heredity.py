import numpy as np
import pytest

from vitalfew import InputError, LimitError
from vitalfew.data.sample import select_samples
from vitalfew.limits import Limits
from vitalfew.model.encoding import Encoding
from vitalfew.model.heredity import read_heredity
from vitalfew.schema.analysis import Roles
from vitalfew.schema.terms import TermSettings
from vitalfew.tables.load import load_table

DATA = {
    "A": np.tile([-1, 1], 9),
    "B": np.tile([0, 1, 2], 6),
    "C": np.repeat([10, 20, 30], 6),
    "D": ["x", "x", "y", "y", "z", "z"] * 3,
    "y": np.arange(18) ** 2 / 7,
}


def read(max_terms=1000, **settings):
    encoding = Encoding(select_samples(load_table(DATA), Roles(response="y"))[0])
    return read_heredity(encoding, TermSettings(**settings), Limits(max_terms=max_terms))


@pytest.mark.parametrize(
    ("terms", "count"), [("main", 4), ("interactions", 10), ("quadratic", 12), ("factorial", 19)]
)
def test_families(terms, count):
    assert len(set(read(count, terms=terms).names)) == count
    with pytest.raises(LimitError, match="candidate terms"):
        read(count - 1, terms=terms)


@pytest.mark.parametrize(
    ("heredity", "allowed", "refused"),
    [
        ("weak", "B B^2 B^2:C", "B C B^2:C"),
        ("strong", "B C B:C B^2 B^2:C", "B B:C"),
        ({"rule": "none", "parents": {"A": ["B:C", "D"]}}, "A B:C C^2", "A B"),
        ({"rule": "strong", "parents": {"A:B": ["C", "D", "B"]}}, "A:B B C D", "A:B C D"),
        ({"parents": {"A:B": []}}, "A:B", "A:C"),
        ({"forced": ["A:B"]}, "B A:B", "A B"),
        ({"together": [["A", "B"], ["B", "C"]]}, "A B C", "A B"),
        ({"exclusive": [["A", "B", "C"]]}, "A D", "A C"),
        ({"blocks": ["D"]}, "D A", "A"),
    ],
)
def test_rules(heredity, allowed, refused):
    rules = read(terms="factorial", heredity=heredity)
    assert rules.allows(map(rules.names.index, allowed.split()))
    assert not rules.allows(map(rules.names.index, refused.split()))


def test_a_block_is_in_no_other_term():
    assert [name for name in read(heredity={"blocks": ["D"]}).names if "D" in name] == ["D"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"heredity": {"parents": {"A": ["A:B"], "A:B": ["A"]}}}, "cycle"),
        ({"heredity": {"parents": {"A": ["A"]}}}, "cycle"),
        ({"heredity": {"forced": ["A", "B"], "exclusive": [["A", "B"]]}}, "'forced' puts 'A' and"),
        ({"heredity": {"together": [["A", "B"]], "exclusive": [["B", "A"]]}}, "'together' puts"),
        ({"heredity": {"forced": ["B^2"], "exclusive": [["B", "B^2"]]}}, "contradicts"),
        ({"heredity": {"forced": ["E"]}}, "'E', which is not a predictor"),
        ({"heredity": {"blocks": ["y"]}}, "'y', which is not a predictor"),
        ({"heredity": {"forced": ["A:B"]}, "terms": "main"}, "not a candidate"),
        ({"heredity": {"blocks": ["B"]}}, "List it in 'categorical'"),
        ({"terms": ["A", "B:C"]}, "'B:C' can never enter"),
        ({"terms": ["A", "A:B"], "heredity": "strong"}, "lacks 'B'"),
        ({"terms": ["A", "A^2"]}, "only 2 levels"),
        ({"terms": ["D", "D^2"]}, "categorical"),
    ],
)
def test_contradictions_are_refused_with_the_reason(settings, message):
    with pytest.raises(InputError, match=message):
        read(**settings)
