import pytest
from hypothesis import given
from hypothesis import strategies as st

from vitalfew import InputError
from vitalfew.model.term import natural_parents, parse_term, term_name

NAMES = ["A", "B", "ratio a:b", "m^2", "odd`name", "two words"]
POSITIONS = {name: index for index, name in enumerate(NAMES)}


@given(st.dictionaries(st.integers(0, len(NAMES) - 1), st.integers(1, 12), min_size=1))
def test_a_written_term_reads_back(degrees):
    term = tuple(sorted(degrees.items()))
    assert parse_term(term_name(term, NAMES), POSITIONS) == term


@pytest.mark.parametrize(
    ("text", "name"),
    [("B:A", "A:B"), ("B : A ^ 2", "A^2:B"), ("A:A", "A^2"), ("`m^2`^2:A", "A:`m^2`^2")],
)
def test_factors_are_written_in_column_order(text, name):
    assert term_name(parse_term(text, POSITIONS), NAMES) == name


@pytest.mark.parametrize("text", ["", "A:", ":A", "A^", "A^0", "A^99", "A^x", "`A", "A*B", "Z"])
def test_an_unreadable_term_is_refused(text):
    with pytest.raises(InputError, match="The term"):
        parse_term(text, POSITIONS)


def test_parents_lower_one_degree():
    parents = natural_parents(parse_term("A^2:B", POSITIONS))
    assert [term_name(parent, NAMES) for parent in parents] == ["A:B", "A^2"]
