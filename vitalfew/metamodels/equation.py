"""A selection's fitted equation as a metamodel, so that it can predict at new points."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

import numpy as np

from vitalfew.data.sample import Sample
from vitalfew.linear.least_squares import least_squares
from vitalfew.model.encoding import CategoricalFactor, Coding, Factor
from vitalfew.model.term import Term
from vitalfew.schema.metamodel import BasisFactor, BasisTerm, Metamodel

Sum = list[tuple[float, list[BasisFactor]]]
"""A coded column, as weights and the products that they multiply."""


def as_metamodel(sample: Sample, terms: Sequence[Term]) -> Metamodel:
    """The least-squares fit of `terms`. Powers stay centred, which keeps their precision."""
    coding = Coding(sample)
    columns = np.concatenate([np.empty((0, len(sample.y))), *map(coding.columns, terms)])
    fit = least_squares(columns, sample.y)
    expansions = (
        parts
        for term in terms
        for parts in product(
            *(_columns(coding.factor(index), degree, len(term) > 1) for index, degree in term)
        )
    )
    pieces = [
        BasisTerm(
            coefficient=coefficient * prod(weight for weight, _ in choice),
            factors=[factor for _, factors in choice for factor in factors],
        )
        for coefficient, parts in zip(fit.coefficients, expansions, strict=True)
        for choice in product(*parts)
    ]
    numbers = {factor.variable for piece in pieces for factor in piece.factors if not factor.level}
    fill = {n: np.nanmean(x) for n, x in zip(sample.names, sample.x, strict=True) if n in numbers}
    return Metamodel(kind="linear", intercept=fit.intercept, terms=pieces, fill=fill)


def _columns(factor: Factor, degree: int, in_product: bool) -> Iterator[Sum]:
    if isinstance(factor, CategoricalFactor):
        first, *others = (
            BasisFactor(variable=factor.name, kind="level", level=label) for label in factor.labels
        )
        yield from ([(1.0, [level]), (-1.0, [first])] for level in others)
    else:
        line = BasisFactor(variable=factor.name, kind="linear", knot=factor.centre)
        shift = factor.columns(degree, in_product)[0, 0] - factor.coded[0] ** degree
        yield [(factor.half_range**-degree, [line] * degree), (shift, [])]
