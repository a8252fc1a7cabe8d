"""Finds where a table ends, and its totals, remarks or legend begin.

Only what cannot be a run is cut off. A row that may be a mistyped run stays, to be refused by name.
"""

from functools import cached_property

import numpy as np

from vitalfew.tables.sheet import Sheet
from vitalfew.tables.summaries import SUMMARY_NAME, is_mean, is_sum, matches_statistic

FOOTER_ROWS = 200
"""How many of the last rows are searched."""
_SUMMARY_ROWS = 8
_COLUMNS_JUDGED = 40
_RUNS_JUDGED = 30


def count_runs(sheet: Sheet) -> int:
    """How many of the first rows belong to the table."""
    width, n_rows = len(sheet.header), sheet.n_rows
    if width < 2:
        return n_rows
    if width > _COLUMNS_JUDGED:
        sheet = sheet.with_columns([*range(_COLUMNS_JUDGED - 10), *range(width - 10, width)])
    first = max(1, n_rows - FOOTER_ROWS)
    spacing = np.diff(sheet.lines[first - 1 :])
    gaps = first + np.flatnonzero(spacing > spacing.min(initial=2))
    end = next((at for at in gaps.tolist() if _Cut(sheet, at, n_rows).starts_legend()), n_rows)
    while end > first and _Cut(sheet, end - 1, end).is_remark(end - 1):
        end -= 1
    for at in range(max(first, end - _SUMMARY_ROWS), end):
        if _Cut(sheet, at, end).starts_summary():
            return at
    return end


class _Cut:
    """Judges the rows from `start` to `stop` against the runs above them."""

    def __init__(self, sheet: Sheet, start: int, stop: int) -> None:
        self.sheet, self.start, self.stop = sheet, start, stop
        self.above = slice(start)
        judged = np.s_[:, : min(start, _RUNS_JUDGED)]
        filled = ~np.isnan(sheet.values[judged])
        self.usual = np.flatnonzero(filled.mean(axis=1) > 0.5).tolist()
        self.numeric = np.flatnonzero((filled & ~sheet.is_word[judged]).mean(axis=1) > 0.5).tolist()

    @cached_property
    def names(self) -> set[str]:
        return {*self.sheet.header} - {""}

    def starts_legend(self) -> bool:
        """After an empty row: rows that are no runs, or a smaller table with other names."""
        for at in range(self.start, self.stop):
            if self._heads_other_table(at):
                return sum(map(self._is_like_run, range(at, self.stop))) <= self.start
            if not (self.is_remark(at) or self._is_stray(at) or self._is_summary(at)):
                return False
        return True

    def starts_summary(self) -> bool:
        return self._is_summary(self.start) and all(
            self.is_remark(at)
            or 2 * self._count_filled(at) <= len(self.usual)
            or matches_statistic(self.sheet, at, self.above)
            for at in range(self.start + 1, self.stop)
        )

    def is_remark(self, at: int) -> bool:
        """It starts with a new word, which is followed by nothing that a run would have."""
        row = self.sheet.row(at)
        filled = [column for column, cell in enumerate(row) if cell is not None]
        if not filled or not isinstance(lead := row[filled[0]], str):
            return False
        if self._is_level(filled[0], at):
            return False
        n_words, n_numbers = self._count(at)
        return bool(
            SUMMARY_NAME.fullmatch(lead)
            or (len(filled) == 1 and (" " in lead or n_words))
            or (n_words > 1 and not n_numbers)
            or (lead in self.names and filled[0] in self.numeric)
        )

    def _is_level(self, column: int, at: int) -> bool:
        values, is_word = self.sheet.values[column], self.sheet.is_word[column]
        same = (values[self.above] == values[at]) & is_word[self.above]
        return column not in self.numeric and bool(same.any())

    def _is_summary(self, at: int) -> bool:
        if is_sum(self.sheet, at, self.above) or is_mean(self.sheet, at, self.above):
            return True
        row = self.sheet.row(at)
        named = any(isinstance(cell, str) and cell.isalpha() and cell[2:] for cell in row[:1])
        return named and 0 in self.numeric and matches_statistic(self.sheet, at, self.above)

    def _is_stray(self, at: int) -> bool:
        """It has a word where runs have a number, and lacks cells that they have."""
        row = self.sheet.row(at)
        first = next((cell for cell in row if cell is not None), None)
        most = len(self.usual) - 1 if isinstance(first, str) else len(self.usual) / 2
        return self._count_filled(at) <= most and (self._count(at)[0] > 0 or first in self.names)

    def _heads_other_table(self, at: int) -> bool:
        row = self.sheet.row(at)
        words = [cell for cell in row if isinstance(cell, str)]
        n_same = sum(cell == name for cell, name in zip(row, self.sheet.header, strict=True))
        n_words, n_numbers = self._count(at)
        is_heading = len(set(words)) == len(words) > 1 and n_words and not n_numbers
        return bool(is_heading) and 2 * n_same < len(self.names) and self._leads_anew(at)

    def _leads_anew(self, at: int) -> bool:
        return not (self.sheet.is_word[0, at] and self._is_level(0, at))

    def _is_like_run(self, at: int) -> bool:
        return self._count(at)[1] == len(self.numeric)

    def _count_filled(self, at: int) -> int:
        return int(np.count_nonzero(~np.isnan(self.sheet.values[self.usual, at])))

    def _count(self, at: int) -> tuple[int, int]:
        """The words and the numbers that a row has where runs have numbers."""
        n_words = int(self.sheet.is_word[self.numeric, at].sum())
        return n_words, int((~np.isnan(self.sheet.values[self.numeric, at])).sum()) - n_words
