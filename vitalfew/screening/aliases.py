"""Finds the lines, squares and products that a design makes equal to a fitted term."""

from collections.abc import Sequence

import numpy as np

from vitalfew.arrays import Ints
from vitalfew.data.sample import Sample
from vitalfew.model.encoding import Encoding
from vitalfew.model.term import Term
from vitalfew.screening.standardize import standardized

_MOST_LEVELS = 5
_GLANCE_ROWS = 64
_MOST_FACTORS = 128
_MOST_COST = 1e9
_EXACT = 1e-9


def find_aliases(sample: Sample, terms: Sequence[Term], variables: Ints) -> dict[Term, list[Term]]:
    """Each term that has exact aliases among the few-level `variables`, with those aliases."""
    steps = np.diff(np.sort(sample.x[variables, :_GLANCE_ROWS]))
    few = variables[(steps > 0).sum(axis=1) < _MOST_LEVELS].tolist()
    n = len(sample.y)
    if not terms or len(few) > _MOST_FACTORS or len(few) ** 2 * n * len(terms) > _MOST_COST:
        return {}
    encoding = Encoding(sample)
    factors = [j for j in few if encoding.factor(j).width == 1]
    # With a last row of ones, the products of two rows are all the lines, squares and products.
    rows = np.vstack([*(encoding.columns(((j, 1),)) for j in factors), np.ones(n)])
    spreads = rows**2 @ rows.T**2 - (rows @ rows.T) ** 2 / n
    aliases: dict[Term, list[Term]] = {}
    for term in (term for term in terms if encoding.width(term) == 1):
        overlaps = (rows * standardized(encoding.columns(term))) @ rows.T
        equal = (overlaps**2 > (1 - _EXACT) * spreads) & (spreads > _EXACT * n)
        for pair in np.argwhere(np.triu(equal)):
            parts = [factors[row] for row in pair if row < len(factors)]
            # An alias that needs all of the term's own variables casts no doubt on them.
            if not dict(term).keys() <= set(parts):
                alias = tuple((j, parts.count(j)) for j in sorted(set(parts)))
                aliases.setdefault(term, []).append(alias)
    return aliases
