"""A coded equation, multiplied out into the factors' own units."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from math import prod

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.model.encoding import Encoding
from vitalfew.model.factors import NumericFactor, Polynomial
from vitalfew.model.term import Term

_TOLERANCE = 1e-6
"""The share of the response's range by which rounding may move a prediction."""
_MOST_PIECES = 300_000


def natural_equation(
    encoding: Encoding, terms: Sequence[Term], coded: Floats, response_range: float
) -> Polynomial | None:
    """`coded` starts with the intercept. None where the equation's terms would cancel."""
    if sum(encoding.width(term) ** 2 for term in terms) > _MOST_PIECES:
        return None
    total: Polynomial = defaultdict(float, {"": float(coded[0])})
    coefficients, largest = iter(coded[1:].tolist()), 0.0
    with np.errstate(all="ignore"):
        for term in terms:
            factors = [(encoding.factor(variable), degree) for variable, degree in term]
            # How large the pieces of a coded column, itself about 1, can be.
            growth = prod(
                (1 + 2 * np.abs(factor.centre) / factor.half_range) ** degree
                for factor, degree in factors
                if isinstance(factor, NumericFactor)
            )
            for parts in product(*(each.polynomials(d, len(term) > 1) for each, d in factors)):
                coefficient = next(coefficients)
                largest += abs(coefficient) * growth
                for monomial in product(*(part.items() for part in parts)):
                    if weight := prod(weight for _, weight in monomial):
                        name = ":".join(name for name, _ in monomial if name)
                        total[name] += coefficient * weight
        sound = largest * np.finfo(float).eps <= _TOLERANCE * response_range
    return dict(total) if sound and np.isfinite(list(total.values())).all() else None
