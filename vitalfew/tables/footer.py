"""Finds where a table ends, and its totals, remarks or legend begin.

Only what cannot be a run is cut off. A row that may be a mistyped run stays, to be refused by name.
"""

import re

import numpy as np

from vitalfew.tables.sheet import Sheet
from vitalfew.tables.summaries import (
    SUMMARY_NAME,
    is_mean,
    is_sum,
    matches_statistic,
    may_be_summary,
)

FOOTER_ROWS = 200
"""How many of the last rows are searched."""
_SUMMARY_ROWS = 8
_COLUMNS_JUDGED = 40
_RUNS_JUDGED = 30
_PASTED_NUMBER = re.compile(r"[,;\t]-?\d")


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


def doubtful_run(sheet: Sheet) -> int | None:
    """The first of the last runs that may as well be a row of sums or means."""
    last = range(max(1, sheet.n_rows - _SUMMARY_ROWS), sheet.n_rows)
    if len(sheet.header) < 2:
        return None
    return next((at for at in last if may_be_summary(sheet, at)), None)


class _Cut:
    """Judges the rows from `start` to `stop` against the runs above them."""

    def __init__(self, sheet: Sheet, start: int, stop: int) -> None:
        self.sheet, self.start, self.stop = sheet, start, stop
        self.above = slice(start)
        self.names = {*sheet.header} - {""}
        judged = np.s_[:, : min(start, _RUNS_JUDGED)]
        values, is_word = sheet.values[judged], sheet.is_word[judged]
        self.usual = np.flatnonzero((~np.isnan(values)).mean(axis=1) > 0.5).tolist()
        self.numeric = [at for at in self.usual if is_word[at].mean() < 0.5]
        self.factors = [
            at
            for at in self.usual
            if at not in self.numeric and 3 * len(np.unique(values[at])) <= 2 * values.shape[1]
        ]
        """The columns whose labels repeat, so that a new one stands out."""

    def starts_legend(self) -> bool:
        """After an empty row: rows that are no runs, or a smaller table with other names."""
        for at in range(self.start, self.stop):
            if self._heads_other_table(at):
                counts = map(self._count_numbers, range(at, self.stop))
                return sum(count == len(self.numeric) for count in counts) <= self.start
            if not (self.is_remark(at) or self._is_stray(at) or self._is_summary(at)):
                return False
        return True

    def starts_summary(self) -> bool:
        return self._is_summary(self.start) and all(
            self.is_remark(at)
            or self._is_sparse(at)
            or matches_statistic(self.sheet, at, self.above)
            for at in range(self.start + 1, self.stop)
        )

    def is_remark(self, at: int) -> bool:
        """It starts with a new word, which is followed by nothing that a run would have."""
        column, lead = self._lead(at)
        if not isinstance(lead, str) or self._is_level(column, at):
            return False
        if len(_PASTED_NUMBER.findall(lead)) >= max(len(self.numeric) - 1, 2):
            return False  # A run from a file with another delimiter.
        misfits = self._misfits(at)
        is_alone = sum(cell is not None for cell in self.sheet.row(at)) == 1
        return bool(
            SUMMARY_NAME.fullmatch(lead)
            or (is_alone and (" " in lead or misfits))
            or (len(misfits) > 1 and not self._count_numbers(at))
            or (lead in self.names and column in misfits and self._is_no_plain_run(at))
        )

    def _is_summary(self, at: int) -> bool:
        if is_sum(self.sheet, at, self.above) or is_mean(self.sheet, at, self.above):
            return True
        column, lead = self._lead(at)
        if isinstance(lead, str):
            is_name = lead[:3].isalpha() and not self._is_level(column, at)
            stands_out = is_name and (self._is_no_plain_run(at) or SUMMARY_NAME.fullmatch(lead))
        else:
            stands_out = self._count_filled(at) == 1 and len(self.usual) > 2 and column > 0
        # A centre point that is yet to be run is the mean of the factors, too.
        is_done = not np.isnan(self.sheet.values[self.numeric[-1:], at]).any()
        return bool(stands_out) and is_done and matches_statistic(self.sheet, at, self.above)

    def _is_stray(self, at: int) -> bool:
        """It has a cell that is out of place, and lacks cells that runs have."""
        lead = self._lead(at)[1]
        is_short = self._count_filled(at) < len(self.usual)
        lacks = is_short if isinstance(lead, str) else self._is_sparse(at)
        return lacks and (bool(self._misfits(at)) or lead in self.names)

    def _heads_other_table(self, at: int) -> bool:
        row = self.sheet.row(at)
        words = [cell for cell in row if isinstance(cell, str)]
        n_same = sum(cell == name for cell, name in zip(row, self.sheet.header, strict=True))
        if self._count_numbers(at) or self._is_level(self._lead(at)[0], at):
            return False
        is_heading = len(set(words)) == len(words) > 1 and bool(self._misfits(at))
        return is_heading and 2 * n_same < len(self.names)

    def _is_no_plain_run(self, at: int) -> bool:
        """Unlike a run at a new level, it lacks cells or has words among numbers."""
        has_word = self.sheet.is_word[self.numeric, at].any()
        return bool(has_word) or self._count_filled(at) < len(self.usual)

    def _lead(self, at: int) -> tuple[int, float | str | None]:
        """The first cell that is filled, and its column."""
        cells = enumerate(self.sheet.row(at))
        return next(((column, cell) for column, cell in cells if cell is not None), (0, None))

    def _misfits(self, at: int) -> list[int]:
        """Where a row has a word among numbers, or a label that no run has."""
        row = self.sheet.row(at)
        words = [column for column in self.numeric if isinstance(row[column], str)]
        filled = [column for column in self.factors if row[column] is not None]
        return words + [column for column in filled if not self._is_level(column, at)]

    def _is_level(self, column: int, at: int) -> bool:
        values, is_word = self.sheet.values[column], self.sheet.is_word[column]
        if column in self.numeric:
            return False
        same = (values[self.above] == values[at]) & (is_word[self.above] == is_word[at])
        return bool(same.any())

    def _is_sparse(self, at: int) -> bool:
        return 2 * self._count_filled(at) <= len(self.usual)

    def _count_filled(self, at: int) -> int:
        return int(np.count_nonzero(~np.isnan(self.sheet.values[self.usual, at])))

    def _count_numbers(self, at: int) -> int:
        row = self.sheet.row(at)
        return sum(isinstance(row[column], float) for column in self.numeric)
