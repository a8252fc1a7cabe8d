"""Finds the column names and their units among the first rows of a file or sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from vitalfew.errors import InputError, listed
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.spelling import COMMENT, MISSING, looks_numeric, tidy
from vitalfew.tables.transpose import TRANSPOSE_HINT

HEAD_ROWS = 60
"""How many rows are searched, not counting empty ones."""
_COLUMNS_JUDGED = 40

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-–—]|.{0,8}[%°/²³·].{0,8}|deg ?\w*|rpm|min|hrs?|h|sec|days?|hours?|ppm|psi|bar"
    r"|units?|[kmcnµμuMG]?(?:g|m|s|l|Pa|Hz|mol|Wh)|[kmµμM][LVAWNJM]"
    r"|(?i:(?:kelvin|celsius|degree|percent|second|minute|met(?:er|re)|lit(?:er|re)|gram|volt)s?)"
)
_UNIT_LETTERS = frozenset("ACFJKLMNVW")
"""Any one of them may as well be a factor's name."""


@dataclass(frozen=True)
class Layout:
    """Positions among the rows that were searched."""

    header: int | None
    units: int | None
    first_data: int


def find_layout(
    head: Sequence[Sequence[str]], lines: Sequence[int], options: ReadOptions
) -> Layout:
    """`head` has the first rows that are not empty, and `lines` says where each one stands."""
    rows = _Rows(head)
    if options.header_row and lines[0] != options.header_row:
        raise InputError(f"Row {options.header_row} is empty: correct the option `header_row`.")
    if options.transpose:
        top = 0 if options.header_row else rows.first_uncommented()
        return Layout(top, None, top + 1)
    if not options.header:
        return Layout(None, None, rows.first_uncommented())
    if options.header_row:
        return Layout(0, 1, 2) if len(head) > 2 and rows.may_be_units(1) else Layout(0, None, 1)
    top = rows.top(lines)
    above_data = [row for row in range(top, rows.first_solid(top)) if rows.is_heading(row)]
    for upper, lower in zip(above_data[-2::-1], above_data[:0:-1], strict=False):
        if rows.are_names_and_units(upper, lower):
            return Layout(upper, lower, lower + 1)
    wide = [row for row in above_data if rows.is_wide(row)]
    plain = [row for row in wide if rows.filled[row] >= rows.span and not rows.is_comment(row)]
    header = wide[-1] if wide else rows.first_wide
    if plain and rows.is_comment(header):
        header = plain[-1]
    if rows.numeric and not rows.words(header) and not rows.ends_in_name(header):
        raise InputError(
            f"The file seems to have no header: row {lines[header]} holds "
            f"{listed(head[header], most=4)}. Set the option `header` to false; or, if these are "
            f"the column names, set `header_row` to {lines[header]}. {TRANSPOSE_HINT}"
        )
    return Layout(header, None, header + 1)


def _typical_rows(rows: Sequence[Sequence[str]]) -> list[int]:
    """Those with their numbers in the commonest places, or else the later half."""
    patterns = [
        tuple(at for at, cell in enumerate(row) if cell and looks_numeric(cell)) for row in rows
    ]
    counts = Counter(patterns)
    usual = max(reversed(counts), key=lambda pattern: len(pattern) * counts[pattern])
    if usual and counts[usual] > 2:
        return [at for at, pattern in enumerate(patterns) if pattern == usual]
    return [*range(len(rows) // 2, len(rows))]


class _Rows:
    """Judges each row against the typical ones, which are taken to be data."""

    def __init__(self, head: Sequence[Sequence[str]]) -> None:
        self.head = head
        margin = min(
            next(column for column, cell in enumerate(row) if cell.strip())
            for row in head[len(head) // 2 :]
        )
        self.rows = [[*map(tidy, row[margin : margin + _COLUMNS_JUDGED])] for row in head]
        self.filled = [len(row) - row.count("") for row in self.rows]
        self.typical = _typical_rows(self.rows)
        self.span = median_high(self.filled[row] for row in self.typical)
        self.data = [self.rows[row] for row in self.typical if row][-7:]
        self.numeric = [
            column for column in range(max(map(len, self.rows))) if self._is_numeric(column)
        ]
        self.first_wide = next((row for row in range(len(head)) if self.is_wide(row)), 0)

    def top(self, lines: Sequence[int]) -> int:
        """Where the table's part of the file starts: under a legend that has its own names."""
        above = range(self.typical[0] - 1, 0, -1)
        names = next((row for row in above if self.is_heading(row) and self.is_wide(row)), 0)
        gap = next((row for row in range(names, 0, -1) if lines[row] > lines[row - 1] + 1), 0)
        is_new = self.filled[names] >= self.span and self.rows[names] not in self.rows[:gap]
        return gap if is_new and self.first_solid(0) < gap else 0

    def is_comment(self, row: int) -> bool:
        return COMMENT.match(self.head[row][0]) is not None

    def first_uncommented(self) -> int:
        wide = filter(self.is_wide, range(len(self.rows)))
        plain = (row for row in wide if not (self.is_comment(row) and self.is_heading(row)))
        return next(plain, self.first_wide)

    def is_wide(self, row: int) -> bool:
        return 2 * self.filled[row] > self.span or (self.span == 2 and self.rows[row][:1] == [""])

    def words(self, row: int) -> list[str]:
        """The text that a row has where data has numbers."""
        return [cell for cell in self._over_numbers(row) if not looks_numeric(cell)]

    def is_heading(self, row: int) -> bool:
        return 2 * len(self.words(row)) > len(self._over_numbers(row)) and not self._has_level(row)

    def first_solid(self, top: int) -> int:
        """The first full row of data. One that stands alone may be a title, as 'Year, 2024' is."""
        headed = False
        for row in range(top, len(self.rows)):
            followed = row + 1 == len(self.rows) or self._is_solid(row + 1)
            if self._is_solid(row) and (headed or followed):
                return row
            headed |= self.is_heading(row) and self.filled[row] >= self.span
        return min(len(self.rows), self.first_wide + 1)

    def may_be_units(self, row: int) -> bool:
        words = self.words(row)
        mistyped = any(re.match(r"[+-]?\d(?!/|0\^)", word) for word in words)
        return self.is_heading(row) and not mistyped

    def are_names_and_units(self, upper: int, lower: int) -> bool:
        names = [cell for cell in self.rows[upper] if cell]
        units = [cell for cell in self.rows[lower] if cell]
        if len(names) < max(2, self.span - 1, len(units)) or len(set(names)) < len(names):
            return False
        unlike_names = len(set(units)) < len(names) or any(map(_UNIT.fullmatch, units))
        return self.may_be_units(lower) and (unlike_names or _UNIT_LETTERS.issuperset(units))

    def ends_in_name(self, row: int) -> bool:
        """For spectra, whose names are wavelengths up to that of the response."""
        last, below = tidy(self.head[row][-1]), tidy(self.head[self.typical[-1]][-1])
        return last not in MISSING and not looks_numeric(last) and looks_numeric(below)

    def _is_solid(self, row: int) -> bool:
        full = 4 * self.filled[row] >= 3 * self.span
        is_run = bool(self._over_numbers(row)) and not self.is_heading(row)
        return full and is_run and (row in self.typical or not self.is_comment(row))

    def _has_level(self, row: int) -> bool:
        """Whether a row with a single number column is a run whose number was mistyped."""
        return len(self.numeric) == 1 and any(
            cell and column not in self.numeric and other[column : column + 1] == [cell]
            for column, cell in enumerate(self.rows[row])
            for other in self.rows[row + 1 :]
        )

    def _is_numeric(self, column: int) -> bool:
        cells = [row[column] for row in self.data if column < len(row)]
        votes = [looks_numeric(cell) for cell in cells if cell not in MISSING]
        return 2 * sum(votes) > len(votes)

    def _over_numbers(self, row: int) -> list[str]:
        cells = self.rows[row]
        return [cells[c] for c in self.numeric if c < len(cells) and cells[c] not in MISSING]
