"""What a stored regression model says of new rows."""

from collections import Counter

import numpy as np

from vitalfew.arrays import Flags, Floats, nullable
from vitalfew.data.structure import ROUNDING
from vitalfew.model.new_runs import NewRuns
from vitalfew.model.scales import own_units
from vitalfew.model.term import Term
from vitalfew.schema.base import Scale
from vitalfew.schema.model import Prediction, RegressionModel
from vitalfew.tables.table import Table

_CELLS_AT_ONCE = 2_000_000


def predict(model: RegressionModel, table: Table) -> Prediction:
    terms = _terms(model)
    needed = {variable for term in selected_terms(model) for variable, _ in term}
    step = _CELLS_AT_ONCE // max(len(model.coefficients), len(model.margin_root)) + 1
    pieces = []
    for start in range(0, table.n_rows, step):
        rows = Table(table.names, table.values[:, start : start + step], table.levels)
        runs = NewRuns(model.factors, rows, needed)
        with np.errstate(all="ignore"):
            pieces.append((*_values_and_margins(model, terms, runs), runs.outside))
    values, margins, outside = map(np.concatenate, zip(*pieces, strict=True))
    if model.mixture and set(model.mixture) <= set(table.names):
        sums = table.values[list(map(table.names.index, model.mixture))].sum(axis=0)
        outside |= np.abs(sums - model.mixture_sum) > ROUNDING * model.mixture_sum
    return prediction(model.scale, values, margins, outside)


def prediction(scale: Scale, values: Floats, margins: Floats, outside: Flags) -> Prediction:
    """From values on a scale, and the half-widths of their intervals there."""
    with np.errstate(invalid="ignore"):
        ends = own_units(scale, values, margins)
    own, low, high = nullable(ends, np.isfinite(ends))
    return Prediction.model_construct(values=own, low=low, high=high, outside=outside.tolist())


def _terms(model: RegressionModel) -> list[Term]:
    return [tuple(Counter(factors).items()) for factors in model.terms]


def selected_terms(model: RegressionModel) -> list[Term]:
    terms = _terms(model)
    widths = [len(code.fill) if code.kind == "label" else 1 for code in model.factors]
    ends = np.cumsum([np.prod([widths[variable] for variable, _ in term]) for term in terms])
    return terms[: np.searchsorted(ends, len(model.coefficients))]


def _values_and_margins(
    model: RegressionModel, terms: list[Term], runs: NewRuns
) -> tuple[Floats, Floats]:
    columns = np.vstack([np.ones(runs.n_rows), runs.matrix(terms)])
    coefficients = np.array(model.coefficients)
    root = np.zeros((len(model.margin_root), len(columns)))
    for at, row in enumerate(model.margin_root):
        root[at, at : at + len(row)] = row
    # Relative to the least margin, whose square may overflow.
    root /= model.least_margin
    squares = 1 + ((root @ columns) ** 2).sum(axis=0)
    # Where a cell is empty its columns could be anywhere from -1 to 1.
    unknown = (root**2).sum(axis=0)
    unknown[: len(coefficients)] += (2 * coefficients / model.least_margin) ** 2
    starts = np.append(1, 1 + runs.widths(terms).cumsum())
    for at, term in enumerate(terms):
        empty = np.logical_or.reduce([runs.factor(variable).empty for variable, _ in term])
        squares[empty] += unknown[starts[at] : starts[at + 1]].sum()
    return coefficients @ columns[: len(coefficients)], model.least_margin * np.sqrt(squares)
