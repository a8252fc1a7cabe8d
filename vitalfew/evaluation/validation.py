"""The rows that a metamodel is judged on, and the measures of its errors."""

import math

import numpy as np
from scipy.special import stdtrit

from vitalfew.arrays import Floats, Ints
from vitalfew.data.codes import is_code
from vitalfew.data.sample import FEWEST_ROWS, Sample
from vitalfew.errors import InputError, listed, quoted
from vitalfew.model.error_model import ErrorModel
from vitalfew.model.scales import TRANSFORMS
from vitalfew.schema.base import Scale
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
    if sample.response_labels:
        numbers.remove(sample.response)
    if text := [name for name in table.levels if name in numbers]:
        raise InputError(
            f"The validation data hold text in {listed(text)}, where the fitted data hold numbers: "
            "correct those cells."
        )
    y: Floats = table.values[table.names.index(sample.response)]
    if labels := table.levels.get(sample.response):
        if unknown := set(labels) - set(sample.response_labels):
            raise InputError(
                f"The validation data's response holds {listed(sorted(unknown))}, but the fitted "
                f"data's holds {listed(sample.response_labels)}: correct those cells."
            )
        codes = np.array([*map(sample.response_labels.index, labels), np.nan])
        y = codes[np.nan_to_num(y, nan=-1).astype(np.int64)]
    y = np.where(is_code(y), np.nan, y)
    if np.isnan(y).all():
        raise InputError(
            f"The validation data have no value of {quoted(sample.response)}: fill it in."
        )
    return y


def run_labels(sample: Sample) -> Ints:
    """Rows with one label are held out together, or they would predict each other.

    They are the groups of the coarsest random effect, or else the rows with equal inputs.
    """
    if groupings := ErrorModel.of(sample).groupings:
        return groupings[-1].labels
    return sample.settings if sample.has_repeats else np.arange(len(sample.y))


def draw_folds(labels: Ints, count: int, random: np.random.Generator) -> list[Ints]:
    """The rows that each fold holds out, the largest fold first."""
    n_runs = int(labels.max()) + 1
    dealt = np.array_split(random.permutation(n_runs), count)
    folds = sorted((np.flatnonzero(np.isin(labels, runs)) for runs in dealt), key=len, reverse=True)
    if count > n_runs or len(labels) - len(folds[0]) < FEWEST_ROWS:
        runs = "rows" if n_runs == len(labels) else "distinct runs"
        raise InputError(
            f"{n_runs} {runs} cannot be cut into {count} 'folds' that each hold out a row and "
            f"leave {FEWEST_ROWS} to fit. Change 'folds', or give validation data."
        )
    return folds


def without_fold(sample: Sample, fold: Ints) -> Sample | None:
    """None if the response, or every predictor, is constant in the other rows."""
    try:
        return sample.keep_rows(~np.isin(np.arange(len(sample.y)), fold), "held out")
    except InputError:
        return None


def mean_square(errors: Floats, weights: Floats | None) -> float:
    return float(np.average(errors**2, weights=weights))


def r_squared(y: Floats, predictions: Floats, weights: Floats | None) -> float | None:
    if y.min() == y.max():
        return None
    total = mean_square(y - np.average(y, weights=weights), weights)
    return 1 - mean_square(y - predictions, weights) / total


def margin(y: Floats, predictions: Floats, scale: Scale) -> float:
    """What 95% of new errors stay within, on the scale, if they are like these (conformal)."""
    with np.errstate(all="ignore"):
        errors = np.abs(TRANSFORMS[scale].forward(y) - TRANSFORMS[scale].forward(predictions))
    errors = np.sort(np.append(0, errors[np.isfinite(errors)]))
    if (rank := math.ceil(0.95 * len(errors))) < len(errors):
        return float(errors[rank])
    # Under 19 errors have no such rank, so they are taken for normal.
    df = max(len(errors) - 1, 1)
    return float(stdtrit(df, 0.975) * np.sqrt(errors @ errors / df))


def relative_errors(y: Floats, predictions: Floats, usual_size: float) -> ErrorQuantiles:
    """Relative to |y|, or to `usual_size` where y is 0."""
    sizes = np.where(np.abs(y) > _ZERO * usual_size, np.abs(y), usual_size)
    quantiles = np.quantile(np.abs(y - predictions) / sizes, list(_QUANTILES.values()))
    return ErrorQuantiles(**dict(zip(_QUANTILES, quantiles, strict=True)))
