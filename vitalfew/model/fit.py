"""The fit that a result reports, in coded units and in the user's own."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from math import prod

import numpy as np

from vitalfew.data.sample import Sample
from vitalfew.errors import InputError, listed
from vitalfew.linear.least_squares import least_squares
from vitalfew.model.encoding import Coding, Polynomial
from vitalfew.model.term import Term, variable_names
from vitalfew.schema.base import Fit


def fit_terms(sample: Sample, terms: Sequence[Term]) -> Fit:
    """Least squares on any terms. A column that the others already span gets the coefficient 0."""
    coding = Coding(sample)
    columns = np.concatenate([np.empty((0, len(sample.y))), *map(coding.columns, terms)])
    names = [name for term in terms for name in _column_names(coding, term)]
    with np.errstate(all="ignore"):
        fit = least_squares(columns, sample.y)
        natural = _multiplied_out(coding, terms, fit.coefficients.tolist())
    intercept = fit.intercept + natural.pop("", 0.0)
    if not np.isfinite([fit.rss, fit.r2, intercept, *natural.values()]).all():
        involved = [sample.response, *variable_names(terms, sample.names)]
        raise InputError(f"The fit overflows in the units of {listed(involved)}: rescale them.")
    return Fit(
        r2=fit.r2,
        rss=fit.rss,
        intercept=intercept,
        coefficients=natural,
        coded_intercept=fit.intercept,
        coded_coefficients=dict(zip(names, fit.coefficients.tolist(), strict=True)),
        fitted=(sample.y - fit.residuals).tolist(),
        residuals=fit.residuals.tolist(),
    )


def _column_names(coding: Coding, term: Term) -> list[str]:
    parts = [coding.factor(variable).column_names(degree) for variable, degree in term]
    return [":".join(names) for names in product(*parts)]


def _multiplied_out(coding: Coding, terms: Sequence[Term], coded: list[float]) -> Polynomial:
    columns = (
        parts
        for term in terms
        for parts in product(
            *(coding.factor(index).polynomials(degree, len(term) > 1) for index, degree in term)
        )
    )
    total: Polynomial = defaultdict(float)
    for coefficient, parts in zip(coded, columns, strict=True):
        for monomial in product(*(part.items() for part in parts)):
            if weight := prod(weight for _, weight in monomial):
                total[":".join(name for name, _ in monomial if name)] += coefficient * weight
    return dict(total)
