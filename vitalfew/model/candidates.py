"""The terms that a search chooses from."""

from collections.abc import Collection
from itertools import combinations, compress
from math import comb

import numpy as np

from vitalfew.data.sample import Sample
from vitalfew.errors import InputError, LimitError, quoted
from vitalfew.limits import Limits
from vitalfew.linear.spans import centred, centred_span
from vitalfew.linear.tolerances import SPANNED
from vitalfew.model.encoding import Encoding
from vitalfew.model.factors import CategoricalFactor
from vitalfew.model.term import Term, main_effect, parse_term, simplest_first, variable_names
from vitalfew.schema.base import MethodSpec
from vitalfew.schema.terms import Family, TermSettings

_MOST_FOR_TRIPLES = 14
_MOST_COLUMNS, _MOST_CELLS = 600, 10_000_000
"""Of all the candidates, with the three-factor interactions."""
_LEAST_OWN_SHARE = 1e-3
"""With less outside the lower terms, a column differs from them only by rounded settings."""


def candidate_terms(
    encoding: Encoding, setting: Family | list[str], limits: Limits, blocks: Collection[int] = ()
) -> list[Term]:
    """Lower degrees come first. A block is a main effect, and in no other term of a family."""
    if isinstance(setting, str):
        return _family(encoding, setting, limits, blocks)
    _check_count(len(setting), limits)
    positions = {name: index for index, name in enumerate(encoding.sample.names)}
    terms = {_checked(encoding, parse_term(text, positions), text) for text in setting}
    return sorted(terms.union(map(main_effect, blocks)), key=simplest_first)


def variables_used(sample: Sample, method: MethodSpec) -> set[str] | None:
    """Those in a list of `terms`, and the blocks. None where a method may use any."""
    if not isinstance(method, TermSettings) or not isinstance(method.terms, list):
        return None
    positions = {name: index for index, name in enumerate(sample.names)}
    terms = [parse_term(text, positions) for text in method.terms]
    blocks = [] if isinstance(method.heredity, str) else method.heredity.blocks
    return {*variable_names(terms, sample.names), *blocks}


def _family(
    encoding: Encoding, family: Family, limits: Limits, blocks: Collection[int]
) -> list[Term]:
    variables = range(len(encoding.sample.names))
    crossed = [] if family == "main" else [index for index in variables if index not in blocks]
    count = len(variables) + comb(len(crossed), 2)
    _check_count(count, limits)
    curved = [
        index
        for index in (crossed if family != "interactions" else [])
        if encoding.sample.names[index] not in encoding.sample.mixture
        and encoding.factor(index).max_degree > 1
    ]
    count += len(curved)
    if family == "factorial":
        count += len(curved) * (len(crossed) - 1) + comb(len(curved), 2)
    _check_count(count, limits)

    terms = [main_effect(index) for index in variables]
    terms += combinations([(index, 1) for index in crossed], 2)
    terms += [((index, 2),) for index in curved]
    if family == "factorial":
        terms += sorted(tuple(sorted([(a, 2), (b, 1)])) for a in curved for b in crossed if a != b)
        terms += combinations([(index, 2) for index in curved], 2)
    if family == "auto" and count + comb(len(crossed), 3) <= limits.max_terms:
        terms += _estimable_triples(encoding, terms, crossed)
    return terms


def _estimable_triples(encoding: Encoding, lower: list[Term], crossed: list[int]) -> list[Term]:
    """The products of three factors that the lower terms do not span."""
    if not 3 <= len(crossed) <= _MOST_FOR_TRIPLES:
        return []
    triples: list[Term] = list(combinations([(index, 1) for index in crossed], 3))
    widths = encoding.widths(triples)
    n_columns = int(encoding.widths(lower).sum() + widths.sum())
    if n_columns > _MOST_COLUMNS or n_columns * encoding.n_rows > _MOST_CELLS:
        return []
    span = centred_span(encoding.matrix(lower))
    if len(span) >= encoding.sample.settings.max():  # They already fit every setting.
        return []
    columns = centred(encoding.matrix(triples))
    parts = columns @ span.T
    squares = np.vecdot(columns, columns)
    own = (np.vecdot(parts, parts) < (1 - _LEAST_OWN_SHARE) * squares) & (squares > SPANNED)
    estimable = np.logical_and.reduceat(own, widths.cumsum() - widths)
    return list(compress(triples, estimable))


def _checked(encoding: Encoding, term: Term, text: str) -> Term:
    for variable, degree in term:
        factor = encoding.factor(variable)
        if degree > 1 and degree > factor.max_degree:
            cause = (
                "is categorical"
                if isinstance(factor, CategoricalFactor)
                else f"has only {factor.max_degree + 1} levels"
            )
            raise InputError(
                f"The term {quoted(text)} cannot be estimated, since {quoted(factor.name)} "
                f"{cause}: remove it from 'terms'."
            )
    return term


def _check_count(count: int, limits: Limits) -> None:
    if count > limits.max_terms:
        raise LimitError(
            f"'terms' gives at least {count:,} candidate terms, and the limit is "
            f"{limits.max_terms:,}. Set 'terms' to 'main', or screen with 'fdr' first."
        )
