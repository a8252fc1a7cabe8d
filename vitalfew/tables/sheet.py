"""All that stands under a file's header, before the table is told from what surrounds it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints

Row = list[float | str | None]


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    positions: list[int]
    """Where each column stood in the file, from 0."""
    lines: Ints
    """Where each row stood, from 1."""
    values: Floats
    is_word: Flags
    """Where `values` indexes one of `words`. Both are columns by rows."""
    words: Sequence[str]

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    def row(self, at: int) -> Row:
        cells = zip(self.values[:, at].tolist(), self.is_word[:, at].tolist(), strict=True)
        return [
            self.words[int(value)] if is_word else value if value == value else None
            for value, is_word in cells
        ]

    def number_columns(self, row: int) -> Ints:
        return np.flatnonzero(~self.is_word[:, row] & ~np.isnan(self.values[:, row]))

    def numbers(self, column: int, rows: slice) -> Floats:
        values = self.values[column, rows]
        other = self.is_word[column, rows] | np.isnan(values)
        return values[~other] if other.any() else values

    def filled(self, columns: list[int]) -> Flags:
        """The rows that have something in any of these columns."""
        return np.asarray(~np.isnan(self.values[columns]).all(axis=0))

    def rows_where(self, column: int, test: Callable[[str], object]) -> Ints:
        """Those whose cell in `column` is a word that passes the test."""
        rows = np.flatnonzero(self.is_word[column])
        codes = self.values[column, rows].astype(np.int64)
        passed = [code for code in np.unique(codes).tolist() if test(self.words[code])]
        matching: Ints = rows[np.isin(codes, passed)]
        return matching

    def with_rows(self, rows: Flags | slice) -> "Sheet":
        if not isinstance(rows, slice) and rows.all():
            return self
        values, is_word = self.values[:, rows], self.is_word[:, rows]
        return replace(self, lines=self.lines[rows], values=values, is_word=is_word)

    def without_unused_columns(self) -> "Sheet":
        used = [at for at, name in enumerate(self.header) if name or self.filled([at]).any()]
        return self.with_columns(used)

    def with_columns(self, columns: list[int]) -> "Sheet":
        if len(columns) == len(self.header):
            return self
        return replace(
            self,
            header=[self.header[at] for at in columns],
            positions=[self.positions[at] for at in columns],
            values=self.values[columns],
            is_word=self.is_word[columns],
        )
