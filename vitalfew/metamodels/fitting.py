"""Fits a linear or MARS metamodel to some of a sample's variables."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.data.sample import Sample
from vitalfew.metamodels.mars import Piece, Term, choose_terms, term_column
from vitalfew.model.encoding import Encoding
from vitalfew.model.error_model import ErrorModel
from vitalfew.model.factors import CategoricalFactor
from vitalfew.model.scales import on_given_scale
from vitalfew.model.variances import whitened_fit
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
    inputs, y = _inputs(sample, variables, every_level=True), on_given_scale(sample).y
    terms = choose_terms(inputs.x, y, degree, max_terms, progress) if len(inputs.x) else []
    columns = np.reshape([term_column(term, inputs.x) for term in terms], (-1, len(y)))
    fit = whitened_fit(errors := _errors(sample), columns, y)
    return Metamodel(
        kind="mars",
        scale=errors.scale,
        intercept=fit.intercept,
        terms=list(map(inputs.describe, terms, fit.coefficients)),
        fill=inputs.fill(terms),
    )


def fit_linear(sample: Sample, variables: Collection[str]) -> Metamodel:
    """By least squares if that leaves a degree of freedom, else by ridge regression."""
    inputs, y = _inputs(sample, variables, every_level=False), on_given_scale(sample).y
    x, errors = inputs.x, _errors(sample)
    centres, level = np.average(x, 1, errors.weights), np.average(y, 0, errors.weights)
    if len(x) < len(y) - 1:
        slopes = whitened_fit(errors, x, y).coefficients
    else:
        slopes = _ridge(errors.whiten(x - centres[:, None]), errors.whiten((y - level)[None])[0])
    terms: list[Term] = [(Piece(row, "linear", 0.0),) for row in range(len(x))]
    return Metamodel(
        kind="linear",
        scale=errors.scale,
        intercept=level - slopes @ centres,
        terms=list(map(inputs.describe, terms, slopes)),
        fill=inputs.fill(terms),
    )


def _errors(sample: Sample) -> ErrorModel:
    """A metamodel predicts for new groups, so random effects shape only its validation."""
    return ErrorModel.of(replace(sample, random_effects={}))


def _ridge(x: Floats, y: Floats) -> Floats:
    """From centred data: the slopes under the penalty that has the best marginal likelihood."""
    spreads = np.linalg.norm(x, axis=1)
    scaled = np.divide(x, spreads[:, None], out=x)
    variances, directions = np.linalg.eigh(scaled.T @ scaled)
    parts = y @ directions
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
    wanted, encoding = set(variables), Encoding(sample)
    for variable in [at for at, name in enumerate(sample.names) if name in wanted]:
        name, values = sample.names[variable], sample.x[variable]
        if name in sample.levels:
            factor = encoding.factor(variable)
            assert isinstance(factor, CategoricalFactor)
            baseline = -1 if every_level else np.bincount(factor.places[~factor.empty]).argmax()
            places = [place for place in range(len(factor.labels)) if place != baseline]
            rows += [(factor.places == place).astype(np.float64) for place in places]
            levels += [factor.labels[place] for place in places]
        else:
            has_gaps = np.isnan(values.sum())
            rows.append(np.nan_to_num(values, nan=np.nanmean(values)) if has_gaps else values)
            levels.append(None)
        names += [name] * (len(rows) - len(names))
    return _Inputs(np.array(rows, dtype=np.float64).reshape(-1, len(sample.y)), names, levels)
