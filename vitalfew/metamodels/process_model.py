"""A Gaussian process as a result stores it, and what it says of new rows."""

from collections.abc import Sequence

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.metamodels.axes import Axis
from vitalfew.metamodels.covariance import Points
from vitalfew.metamodels.process import Process
from vitalfew.model.factors import CategoricalFactor, Factor
from vitalfew.model.new_runs import NewRuns
from vitalfew.model.prediction import prediction
from vitalfew.schema.model import Prediction, ProcessModel
from vitalfew.tables.table import Table

_ROWS_AT_ONCE = 2048


def inputs_of(factors: Sequence[Factor]) -> Floats:
    """Numbers as they are, and labels by their places. NaN where a cell is empty."""
    return np.array(
        [
            np.where(
                one.empty, np.nan, one.places if isinstance(one, CategoricalFactor) else one.values
            )
            for one in factors
        ]
    )


def predict(model: ProcessModel, table: Table) -> Prediction:
    known = np.array(model.runs, np.float64)
    axes = list(map(Axis.of, known, (model.factors[at].kind == "label" for at in model.inputs)))
    stored = map(np.array, (model.y, model.weights, model.parameters))
    process = Process(Points.of(axes, known), *stored)
    runs = NewRuns(model.factors, table, model.inputs)
    x = inputs_of(list(map(runs.factor, model.inputs)))
    values, deviations = np.empty((2, table.n_rows))
    with np.errstate(all="ignore"):
        for start in range(0, table.n_rows, _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            points = Points.of(axes, x[:, rows])
            values[rows], deviations[rows] = process.predict(points), process.deviations(points)
        # A cell that the data always filled could have moved the response anywhere.
        unknown = np.isnan(x[~np.isnan(known).any(axis=1)]).any(axis=0)
        margins = np.hypot(model.quantile * deviations, np.where(unknown, 2, model.least_margin))
        values, margins = model.level + model.spread * values, model.spread * margins
    return prediction(model.scale, values, margins, runs.outside)
