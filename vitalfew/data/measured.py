"""Spots a second response among the columns of a designed experiment.

A design is known by a regularity that chance would not give: factors whose levels are balanced,
or the even spread of a Latin hypercube. Tables with neither are left alone.
"""

import math
from collections.abc import Sequence

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.data.bookkeeping import is_dakota
from vitalfew.tables.table import Table

MOST_LEVELS = 7
"""Of a factor, unless each level is run equally often."""
_FEWEST_RUNS = 6
_ROWS_SCREENED = 48
_COLUMNS_EXAMINED = 24
_FALSE_ALARM = 1e-4


def measured_columns(
    table: Table, candidates: Sequence[int], response: int, labelled: set[str]
) -> list[int]:
    """The candidates that look measured. The columns named in `labelled` are factors."""
    if table.n_rows < _FEWEST_RUNS:
        return []
    columns = np.array(candidates)
    first_rows = np.sort(table.values[columns, :_ROWS_SCREENED], axis=1)
    n_distinct = 1 + (first_rows[:, 1:] > first_rows[:, :-1]).sum(axis=1)
    is_varied = n_distinct > min(MOST_LEVELS, max(4, table.n_rows // 2))
    if labelled:
        is_varied &= [table.names[at] not in labelled for at in candidates]
    varied, factors = columns[is_varied].tolist(), columns[~is_varied].tolist()
    if not varied:
        return []
    if is_dakota(table) and varied[-1] > response:  # Dakota writes all its responses last
        return [at for at in varied if at > response]
    return _beside_factorial(table, varied, factors) or _after_hypercube(table, varied)


def _beside_factorial(table: Table, varied: list[int], factors: list[int]) -> list[int]:
    # Responses are written after the factors, so elsewhere it takes more factors to be sure.
    most = len(factors) + 1 if factors and varied[0] > factors[0] else len(factors) // 2
    if len(varied) > min(most, _COLUMNS_EXAMINED):
        return []
    if not _is_factorial(table.values[factors[:_COLUMNS_EXAMINED]]):
        return []
    spread = [at for at in varied if _is_evenly_spread(table.values[at])]
    if len(spread) > 1:  # a Latin hypercube with some factors
        return []
    if spread and table.n_rows < 16 and not _is_exactly_spread(table.values[spread[0]]):
        spread = []  # a few measurements often look even by chance
    return [at for at in varied if at not in spread and not _is_replicated(table.values[at])]


def _is_factorial(factors: Floats) -> bool:
    """Most factors are balanced, and, if they are only a few, also uncorrelated."""
    counted = [(column, _level_counts(column)) for column in factors]
    varying = [(column, counts) for column, counts in counted if len(counts) > 1]
    balanced = [column for column, counts in varying if _is_balanced(counts)]
    if len(balanced) < max(2, 0.65 * len(varying)):
        return False
    complete = np.array(balanced)[:, ~np.isnan(balanced).any(axis=0)]
    centred = complete - complete.sum(axis=1, keepdims=True) / max(1, complete.shape[1])
    products = np.abs(centred @ centred.T)
    sizes = np.sqrt(products.diagonal())
    lost_run = 1.01 / (factors.shape[1] - 1) if factors.shape[1] % 2 else 1e-9
    uncorrelated = products <= lost_run * np.outer(sizes, sizes)
    n_pairs = len(balanced) * (len(balanced) - 1)
    return len(balanced) >= 4 or bool(uncorrelated.sum() >= 0.6 * n_pairs)


def _level_counts(column: Floats) -> list[int]:
    counts: list[int] = np.unique(column[~np.isnan(column)], return_counts=True)[1].tolist()
    return counts


def _is_balanced(counts: list[int]) -> bool:
    """Equal counts, or symmetric ones as with centre and star points. One run may be lost."""
    gaps = [abs(low - high) for low, high in zip(counts, reversed(counts), strict=True)]
    return max(counts) - min(counts) <= 1 or sum(gaps) <= 2


def _is_replicated(column: Floats) -> bool:
    counts = _level_counts(column)
    return min(counts) > 1 and _is_balanced(counts)


def _is_evenly_spread(column: Floats) -> bool:
    """One value in each of n equal strata, or so near it that chance is unlikely."""
    values = np.sort(column[~np.isnan(column)])
    n = len(values)
    if n < 2 or values[0] == values[-1]:
        return False
    gaps = (values - values[0]) / (values[-1] - values[0]) - np.arange(n) / (n - 1)
    return bool(np.abs(gaps).max() <= max(1 / (n - 1), 0.3 / math.sqrt(n)))


def _is_exactly_spread(column: Floats) -> bool:
    """In equal steps, or with one value in each n-th of the unit interval."""
    values = np.sort(column[~np.isnan(column)])
    steps, strata = np.diff(values), np.floor(values * len(values))
    return bool(np.ptp(steps) <= 0.05 * steps.mean() or (strata == np.arange(len(values))).all())


def _after_hypercube(table: Table, varied: list[int]) -> list[int]:
    """The uneven columns that follow a Latin hypercube, if its inputs explain one of them.

    Unevenness alone says nothing, since an input can have any distribution.
    """
    if _is_evenly_spread(table.values[varied[-1]]) or len(varied) < 3:
        return []
    if not all(_is_evenly_spread(table.values[at]) for at in varied[:2]):
        return []
    n_inputs = len(varied) - 1
    while not _is_evenly_spread(table.values[varied[n_inputs - 1]]):
        n_inputs -= 1
    inputs, later = table.values[varied[:n_inputs]], varied[n_inputs:]
    return later if any(_is_output(table.values[at], inputs) for at in later[-4:]) else []


def _is_output(column: Floats, inputs: Floats) -> bool:
    """Whether it depends on two inputs or more, other than as their exact weighted sum."""
    rows = ~np.isnan(column) & ~np.isnan(inputs).any(axis=0)
    n = int(rows.sum())
    if n < 12:
        return False
    x = _unit_length(inputs[:, rows])
    shapes = np.stack([x, _unit_length(x**2)], axis=1)
    y = _unit_length(column[None, rows])[0]
    leading = np.argsort(-np.abs(x @ y))[: min(n // 4, 20)]
    if np.square(_residual(y, x[leading])).sum() < 1e-10:
        return False
    # A noisy copy of one input has nothing left once that input is taken out.
    ranks = _unit_length(np.searchsorted(np.sort(y), y)[None].astype(np.float64))[0]
    strongest = np.square(shapes @ ranks).sum(axis=1).argmax()
    rest = _unit_length(_residual(ranks, shapes[strongest])[None])[0]
    correlation = min(np.abs(np.delete(shapes, strongest, axis=0) @ rest).max(), 0.999)
    z_score = math.atanh(correlation) * math.sqrt(n - 5)
    return z_score > math.sqrt(2 * math.log(len(inputs) / _FALSE_ALARM))


def _unit_length(columns: Floats) -> Floats:
    centred = columns - columns.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    scaled: Floats = centred / np.where(lengths > 0, lengths, 1.0)
    return scaled


def _residual(y: Floats, columns: Floats) -> Floats:
    residual: Floats = y - np.linalg.lstsq(columns.T, y)[0] @ columns
    return residual
