"""Recognises a row that sums up the rows above it, by its name or by its numbers."""

import math
import re
from collections.abc import Callable, Iterator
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
_FEWEST_DIGITS = 4
"""Numbers with fewer significant digits are taken as settings, which are exact."""
_NO_COINCIDENCE = 1e-5
_SHOWN_DIGITS = 1e-3
"""The relative error of a statistic that is rounded for display."""
_Statistic = Callable[[Floats], Any]
_SPREADS: list[_Statistic] = [partial(np.std, ddof=1), partial(np.var, ddof=1), np.std]
_AVERAGES: list[_Statistic] = [np.mean, *_SPREADS]
_STATISTICS: list[_Statistic] = [np.sum, *_AVERAGES, np.median, np.min, np.max, len]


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
    """Unlike a centre point, it has more decimals than were measured, fits too well for a run,
    or stands over the standard deviations."""
    if not _matches(sheet, row, above, np.mean):
        return False
    measured = [(value, column) for value, column in _pairs(sheet, row, above) if _varies(column)]
    if len(measured) > 1 and row + 1 < sheet.n_rows and _is_spread(sheet, row + 1, above):
        return True
    telling = [pair for pair in measured if _off_centre(*pair) > 1e-9]
    fractions = [value for value, _ in telling if _step(value) < 1e-3]
    return (
        len(fractions) >= _FEWEST_VALUES
        or any(_step(value) < _finest_step(column) > 1e-9 for value, column in telling)
        or math.prod(_chance_of_mean(*pair) for pair in telling) < _NO_COINCIDENCE
    )


def may_be_summary(sheet: Sheet, row: int) -> bool:
    """Whether a full row equals the sums or means above it, in a measurement too."""
    above = slice(row)
    if not any(_matches(sheet, row, above, each) for each in (np.mean, np.sum)):
        return False
    return _is_full(sheet, row) and any(_varies(column) for _, column in _pairs(sheet, row, above))


def _is_spread(sheet: Sheet, row: int, above: slice) -> bool:
    return _is_full(sheet, row) and any(_matches(sheet, row, above, each) for each in _SPREADS)


def _is_full(sheet: Sheet, row: int) -> bool:
    """It has a number wherever the first run has one."""
    return bool(np.isin(sheet.number_columns(0), sheet.number_columns(row)).all())


def _off_centre(value: float, column: Floats) -> float:
    """How far it is from the middle of the range, in mean gaps between the values."""
    return float(abs(value - (column.min() + column.max()) / 2) / np.ptp(column) * len(column))


def _chance_of_mean(value: float, column: Floats) -> float:
    """That a run hits the mean. A central or round value may have been chosen to."""
    if _off_centre(value, column) <= 1 or _step(value) > _finest_step(column):
        return 1.0
    width = 2 * _rounding(value, column, np.mean)
    return min(1.0, max(width, _step(value)) / (math.sqrt(math.tau) * float(column.std())))


def _matches(
    sheet: Sheet, row: int, above: slice, statistic: _Statistic, error: float = 1e-9
) -> bool:
    found = False
    for value, column in _pairs(sheet, row, above):
        if len(column) < 2 or not math.isfinite(value):
            return False
        slack = _rounding(value, column, statistic) + (1e-9 + error * abs(value)) / 2
        with np.errstate(all="ignore"):
            if not abs(statistic(column) - value) <= slack:
                return False
        found = True
    return found


def _rounding(value: float, column: Floats, statistic: _Statistic) -> float:
    """How far a statistic can be off, if it was taken before it and the cells were rounded."""
    n, cells = len(column), [cell for cell in column[:30].tolist() if math.isfinite(cell)]
    digits = max(map(_digits, cells), default=0)

    def last_digit(number: float) -> float:
        """Its worth, should the file keep significant digits and not decimals."""
        if digits < _FEWEST_DIGITS or not number:
            return 0.0
        return 10.0 ** (Decimal(number).adjusted() + 1 - max(digits, _digits(number)))

    step = max(_finest_step(column) % 1, last_digit(max(map(abs, cells), default=0.0)))
    # The errors of the cells add up: to half a step each, and hardly past five deviations.
    total = step * min(n / 2, 5 * math.sqrt(n / 12))
    carried = total if statistic is np.sum else total / n if statistic in _AVERAGES else 0
    return carried + max(_step(value) % 1, last_digit(value)) / 2


def _digits(value: float) -> int:
    return len(Decimal(repr(value)).normalize().as_tuple().digits)


def _pairs(sheet: Sheet, row: int, above: slice) -> Iterator[tuple[float, Floats]]:
    """Each number of the row, with those above it. The first usually settles the matter."""
    for at in sheet.number_columns(row):
        yield float(sheet.values[at, row]), sheet.numbers(at, above)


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
