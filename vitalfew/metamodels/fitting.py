"""Fits a linear or MARS metamodel to some of a sample's variables."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.data.sample import Sample
from vitalfew.linear.least_squares import least_squares
from vitalfew.metamodels.mars import Piece, Term, choose_terms, term_column
from vitalfew.plan import SILENT
from vitalfew.schema.metamodel import BasisFactor, BasisTerm, Metamodel

DEGREE = 2
MAX_TERMS = 100


@dataclass(frozen=True)
class _Inputs:
    """A row of numbers for each number variable, and for each level of a categorical one."""

    x: Floats
    variables: list[str]
    levels: list[str | None]

    def describe(self, term: Term, coefficient: float) -> BasisTerm:
        return BasisTerm(coefficient=coefficient, factors=[self._factor(piece) for piece in term])

    def fill(self, terms: list[Term]) -> dict[str, float]:
        rows = sorted({piece.variable for term in terms for piece in term})
        return {self.variables[row]: self.x[row].mean() for row in rows if self.levels[row] is None}

    def _factor(self, piece: Piece) -> BasisFactor:
        variable, level = self.variables[piece.variable], self.levels[piece.variable]
        if level is None:
            return BasisFactor(variable=variable, kind=piece.kind, knot=piece.knot)
        return BasisFactor(variable=variable, kind="level", level=level)


def fit_mars(
    sample: Sample,
    variables: Collection[str],
    degree: int = DEGREE,
    max_terms: int = MAX_TERMS,
    progress: Callable[[float], None] = SILENT.progress,
) -> Metamodel:
    inputs, y = _inputs(sample, variables, every_level=True), sample.y
    terms = choose_terms(inputs.x, y, degree, max_terms, progress) if len(inputs.x) else []
    columns = np.reshape([term_column(term, inputs.x) for term in terms], (-1, len(y)))
    fit = least_squares(columns, y)
    return Metamodel(
        kind="mars",
        intercept=fit.intercept,
        terms=list(map(inputs.describe, terms, fit.coefficients)),
        fill=inputs.fill(terms),
    )


def fit_linear(sample: Sample, variables: Collection[str]) -> Metamodel:
    """By least squares if that leaves a degree of freedom, else by ridge regression."""
    inputs, y = _inputs(sample, variables, every_level=False), sample.y
    x = inputs.x
    slopes = least_squares(x, y).coefficients if len(x) < len(y) - 1 else _ridge(x, y)
    terms: list[Term] = [(Piece(row, "linear", 0.0),) for row in range(len(x))]
    return Metamodel(
        kind="linear",
        intercept=y.mean() - slopes @ x.mean(axis=1),
        terms=list(map(inputs.describe, terms, slopes)),
        fill=inputs.fill(terms),
    )


def _ridge(x: Floats, y: Floats) -> Floats:
    """Slopes under the penalty on standardized variables that has the best marginal likelihood."""
    spreads = x.std(axis=1)
    scaled = x - x.mean(axis=1, keepdims=True)
    scaled /= spreads[:, None]
    variances, directions = np.linalg.eigh(scaled.T @ scaled)
    parts = (y - y.mean()) @ directions
    penalties = variances.mean() * np.logspace(-8, 4, 49)[:, None]
    inflation = 1 + variances / penalties
    deviance = (len(y) - 1) * np.log((parts**2 / inflation).sum(axis=1))
    best = (deviance + np.log(inflation).sum(axis=1)).argmin()
    slopes: Floats = scaled @ (directions @ (parts / (variances + penalties[best]))) / spreads
    return slopes


def _inputs(sample: Sample, variables: Collection[str], every_level: bool) -> _Inputs:
    """An empty cell gets its variable's mean, or is at no level."""
    rows: list[Floats] = []
    names: list[str] = []
    levels: list[str | None] = []
    wanted = set(variables)
    for name, values in zip(sample.names, sample.x, strict=True):
        if name not in wanted:
            continue
        empty = np.isnan(values)
        if name in sample.levels:
            codes, counts = np.unique(values[~empty], return_counts=True)
            if not every_level:
                codes = np.delete(codes, counts.argmax())
            rows += [values == code for code in codes]
            levels += [sample.levels[name][int(code)] for code in codes]
        else:
            rows.append(np.where(empty, values[~empty].mean(), values) if empty.any() else values)
            levels.append(None)
        names += [name] * (len(rows) - len(names))
    return _Inputs(np.array(rows, dtype=np.float64).reshape(-1, len(sample.y)), names, levels)
