"""Evaluates a metamodel at new points."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from vitalfew.arrays import Flags, Floats
from vitalfew.errors import InputError, listed, quoted
from vitalfew.model.new_runs import NewRuns
from vitalfew.model.prediction import prediction
from vitalfew.model.scales import own_units
from vitalfew.schema.analysis import parse
from vitalfew.schema.metamodel import BasisFactor, Metamodel
from vitalfew.schema.model import Prediction, ValidatedModel
from vitalfew.tables.load import Data
from vitalfew.tables.runs import load_runs
from vitalfew.tables.table import Table


def predict(metamodel: Metamodel | Mapping[str, Any], data: Data | Table) -> Floats:
    """One prediction per row of `data`: a path, a data frame, columns, or one point's values."""
    model = parse(Metamodel, metamodel)
    values: Floats = own_units(model.scale, _on_its_scale(model, load_runs(data)), np.zeros(1))[0]
    return values


def predict_with_margin(model: ValidatedModel, table: Table) -> Prediction:
    metamodel = model.metamodel
    used = _variables(metamodel)
    needed = [at for at, code in enumerate(model.factors) if code.name in used]
    outside = NewRuns(model.factors, table, needed).outside
    values = _on_its_scale(metamodel, table)
    return prediction(metamodel.scale, values, np.array(model.margin), outside)


def _variables(model: Metamodel) -> set[str]:
    return {factor.variable for term in model.terms for factor in term.factors}


def _on_its_scale(model: Metamodel, table: Table) -> Floats:
    columns = dict(zip(table.names, table.values, strict=True))
    if missing := _variables(model) - columns.keys():
        raise InputError(f"The metamodel needs {listed(sorted(missing))}: add them to the data.")
    total = np.full(table.n_rows, model.intercept)
    for term in model.terms:
        product = np.full(table.n_rows, term.coefficient)
        for factor in term.factors:
            product *= _factor_values(factor, columns[factor.variable], table, model)
        total += product
    return total


def hinge(kind: str, knot: float, values: Floats) -> Floats:
    """A `linear`, `above` or `below` factor."""
    shifted = knot - values if kind == "below" else values - knot
    return shifted if kind == "linear" else np.maximum(shifted, 0)


def _factor_values(
    factor: BasisFactor, cells: Floats, table: Table, model: Metamodel
) -> Floats | Flags:
    labels = table.levels.get(factor.variable)
    if factor.level is not None:
        at_level: Flags = cells == _code(factor.level, labels)
        return at_level
    if labels is not None:
        raise InputError(
            f"The metamodel needs numbers in {quoted(factor.variable)}, not {listed(labels, 3)}."
        )
    filled = np.where(np.isnan(cells), model.fill[factor.variable], cells)
    return hinge(factor.kind, factor.knot or 0, filled)


def _code(level: str, labels: list[str] | None) -> float:
    """How a column stores the level. NaN, which equals nothing, if it cannot hold it."""
    try:
        return float(level) if labels is None else labels.index(level)
    except ValueError:
        return np.nan
