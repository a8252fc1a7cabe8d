"""A term, and how it is written."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from vitalfew.errors import InputError, listed, quoted

Term = tuple[tuple[int, int], ...]
"""(index into the sample's names, degree) for each factor, in ascending order of index."""

_MAX_DEGREE = 20
_SPECIAL = re.compile(r"[:^`]")
_PART = re.compile(r"\s*(?:`((?:[^`]|``)+)`\s*|([^:^`]+))(?:\^\s*(\d{1,3})\s*)?(?::(?!$)|$)")


def main_effect(variable: int) -> Term:
    return ((variable, 1),)


def is_main_effect(term: Term) -> bool:
    return len(term) == 1 and term[0][1] == 1


def degree_of(term: Term) -> int:
    return term[0][1] + term[1][1] if len(term) == 2 else sum(degree for _, degree in term)


def simplest_first(term: Term) -> tuple[int, int, Term]:
    """The key that orders terms as results list them."""
    return degree_of(term), -len(term), term


def natural_parents(term: Term) -> list[Term]:
    """The terms that come from lowering one factor's degree by one."""
    if is_main_effect(term):
        return []
    return [
        term[:at] + (((variable, degree - 1),) if degree > 1 else ()) + term[at + 1 :]
        for at, (variable, degree) in enumerate(term)
    ]


def part_name(name: str, degree: int = 1) -> str:
    written = f"`{name.replace('`', '``')}`" if _SPECIAL.search(name) else name
    return written if degree == 1 else f"{written}^{degree}"


def term_name(term: Term, names: Sequence[str]) -> str:
    return ":".join([part_name(names[variable], degree) for variable, degree in term])


def term_names(terms: Sequence[Term], names: Sequence[str]) -> list[str]:
    parts = {part: part_name(names[part[0]], part[1]) for part in set(chain.from_iterable(terms))}
    return [":".join(map(parts.__getitem__, term)) for term in terms]


def variable_names(terms: Iterable[Term], names: Sequence[str]) -> list[str]:
    """The columns that the terms are made of, in column order."""
    return [names[index] for index in sorted({index for term in terms for index, _ in term})]


def parse_term(text: str, positions: Mapping[str, int]) -> Term:
    """Reads `A`, `A:B` or `B^2:C`, in any order. `positions` gives each predictor's index."""
    degrees: dict[int, int] = {}
    start = 0
    while start < len(text) or not degrees:
        part = _PART.match(text, start)
        if part is None:
            raise InputError(
                f"The term {quoted(text)} cannot be read. Write terms as A, A:B or B^2, and put a "
                "name that holds ':' or '^' in backticks."
            )
        name = part[1].replace("``", "`") if part[1] else part[2].strip()
        if name not in positions:
            raise InputError(
                f"The term {quoted(text)} names {quoted(name)}, which is not a predictor that "
                f"varies. There are {listed(positions)}."
            )
        degrees[positions[name]] = degrees.get(positions[name], 0) + int(part[3] or 1)
        start = part.end()
    if not all(1 <= degree <= _MAX_DEGREE for degree in degrees.values()):
        raise InputError(f"The term {quoted(text)} needs powers from 1 to {_MAX_DEGREE}.")
    return tuple(sorted(degrees.items()))
