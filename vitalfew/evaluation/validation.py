"""The rows that a metamodel is judged on, and the measures of its errors."""

import numpy as np

from vitalfew.arrays import Floats, Ints
from vitalfew.data.sample import FEWEST_ROWS, Sample
from vitalfew.errors import InputError, listed, quoted
from vitalfew.schema.evaluation import ErrorQuantiles
from vitalfew.tables.table import Table

_QUANTILES = {"min": 0, "q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95, "max": 1}
_ZERO = 1e-12
"""A response under this share of its usual size is 0 but for rounding."""


def as_table(sample: Sample, rows: Ints | slice = slice(None)) -> Table:
    return Table(sample.names, np.ascontiguousarray(sample.x[:, rows]), sample.levels)


def holdout_response(sample: Sample, table: Table) -> Floats:
    """The validation data's response, once they are known to match the sample."""
    present = set(table.names)
    if missing := [name for name in [sample.response, *sample.names] if name not in present]:
        raise InputError(
            f"The validation data lack {listed(missing)}. They need the response and every "
            "predictor: add the columns, or 'ignore' those predictors."
        )
    numbers = {sample.response, *sample.names} - sample.levels.keys()
    if text := [name for name in table.levels if name in numbers]:
        raise InputError(
            f"The validation data hold text in {listed(text)}, where the fitted data hold numbers: "
            "correct those cells."
        )
    y: Floats = table.values[table.names.index(sample.response)]
    if np.isnan(y).all():
        raise InputError(
            f"The validation data have no value of {quoted(sample.response)}: fill it in."
        )
    return y


def draw_folds(sample: Sample, count: int, random: np.random.Generator) -> list[Ints]:
    """The rows that each fold holds out, the largest fold first."""
    n_rows = len(sample.y)
    folds = np.array_split(random.permutation(n_rows), count)
    if count > n_rows or n_rows - len(folds[0]) < FEWEST_ROWS:
        raise InputError(
            f"{n_rows} rows cannot be cut into {count} 'folds' that each hold out a row and leave "
            f"{FEWEST_ROWS} to fit. Change 'folds', or give validation data."
        )
    return list(folds)


def without_fold(sample: Sample, fold: Ints) -> Sample | None:
    """None if the response, or every predictor, is constant in the other rows."""
    try:
        return sample.keep_rows(~np.isin(np.arange(len(sample.y)), fold), "held out")
    except InputError:
        return None


def r_squared(y: Floats, predictions: Floats) -> float | None:
    if y.min() == y.max():
        return None
    return float(1 - np.mean((y - predictions) ** 2) / y.var())


def relative_errors(y: Floats, predictions: Floats, usual_size: float) -> ErrorQuantiles:
    """Relative to |y|, or to `usual_size` where y is 0."""
    sizes = np.where(np.abs(y) > _ZERO * usual_size, np.abs(y), usual_size)
    quantiles = np.quantile(np.abs(y - predictions) / sizes, list(_QUANTILES.values()))
    return ErrorQuantiles(**dict(zip(_QUANTILES, quantiles, strict=True)))
