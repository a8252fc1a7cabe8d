"""Recognises a row that sums up the rows above it, by its name or by its numbers."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from vitalfew.arrays import Floats
from vitalfew.tables.sheet import Sheet

SUMMARY_NAME = re.compile(
    r"(?i)((grand )?totals?|sum|mean|median|average|avg|sd|std?\.? ?dev\.?|standard deviation"
    r"|variance):?"
)
_FEWEST_VALUES = 3
_SAMPLE = 200
_MOST_LEVELS = 7
_SHOWN_DIGITS = 1e-3
"""The relative error of a statistic that is rounded for display."""
_Statistic = Callable[[Floats], Any]
_STATISTICS: list[_Statistic] = [
    np.sum,
    np.mean,
    partial(np.std, ddof=1),
    partial(np.var, ddof=1),
    np.std,
    np.median,
    np.min,
    np.max,
    len,
]


def matches_statistic(sheet: Sheet, row: int, above: slice) -> bool:
    """Whether the row's numbers could be one statistic of each column. A run's may be, too."""
    return any(_matches(sheet, row, above, each, _SHOWN_DIGITS) for each in _STATISTICS)


def is_sum(sheet: Sheet, row: int, above: slice) -> bool:
    """Zeros prove nothing, since a centre point also is the sum of a coded design."""
    return _matches(sheet, row, above, np.sum) and any(
        np.count_nonzero(column) >= _FEWEST_VALUES
        and (
            abs(value - (column.min() + column.max()) / 2) > np.ptp(column)
            or (_varies(column) and abs(value) >= 100 * _step(value) and _step(value) < 1)
        )
        for value, column in _pairs(sheet, row, above)
    )


def is_mean(sheet: Sheet, row: int, above: slice) -> bool:
    """Unlike a centre point, it has more decimals than were measured, or fits many columns."""
    if not _matches(sheet, row, above, np.mean):
        return False
    measured = [(value, column) for value, column in _pairs(sheet, row, above) if _varies(column)]
    fractions = [value for value, _ in measured if _step(value) < 1e-3]
    return len(fractions) >= _FEWEST_VALUES or any(
        _step(value) < _finest_step(column) > 1e-9 for value, column in measured
    )


def _matches(
    sheet: Sheet, row: int, above: slice, statistic: _Statistic, error: float = 1e-9
) -> bool:
    found = False
    for at, value in enumerate(sheet.row(row)):
        if isinstance(value, float):
            column = sheet.numbers(at, above)
            if len(column) < 2 or not math.isfinite(value):
                return False
            # A spreadsheet adds up the decimals that it does not save.
            slack = _finest_step(column) % 1 * math.sqrt(len(column)) if statistic is np.sum else 0
            slack += _step(value) % 1 + 1e-9 + error * abs(value)
            with np.errstate(all="ignore"):
                if not abs(statistic(column) - value) <= slack / 2:
                    return False
            found = True
    return found


def _pairs(sheet: Sheet, row: int, above: slice) -> list[tuple[float, Floats]]:
    cells = enumerate(sheet.row(row))
    return [(cell, sheet.numbers(at, above)) for at, cell in cells if isinstance(cell, float)]


def _varies(column: Floats) -> bool:
    """As a measurement does, and a factor with a few levels does not."""
    return len(np.unique(column[:_SAMPLE])) > max(
        _FEWEST_VALUES, min(_MOST_LEVELS, len(column) / 2)
    )


def _step(value: float) -> float:
    """The worth of the last decimal: 0.01 for 2.25, and 1 for a whole number."""
    exponent = Decimal(repr(value)).normalize().as_tuple().exponent
    return 10.0 ** min(0, exponent) if isinstance(exponent, int) else 1.0


def _finest_step(column: Floats) -> float:
    return min(map(_step, column[:30].tolist()))
