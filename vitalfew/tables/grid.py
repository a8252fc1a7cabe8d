"""Collects the rows of a text file or a sheet into a table."""

import re
from array import array
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.errors import InputError, listed, quoted
from vitalfew.limits import Limits
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.bounds import check_shape
from vitalfew.tables.cells import CellReader, Cells, as_text
from vitalfew.tables.columns import type_columns
from vitalfew.tables.layout import HEAD_ROWS, find_layout
from vitalfew.tables.names import fill_names, find_columns
from vitalfew.tables.spelling import guess_mark, tidy
from vitalfew.tables.table import Table

_BATCH_CELLS = 1000
_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|mean|median|average|avg|sd|std?\.? ?dev\.?):?")


def is_blank(row: Sequence[object]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in row)


def read_rows(rows: Sequence[Sequence[object]], limits: Limits, options: ReadOptions) -> Table:
    """A table from rows as they stand in a sheet, from its first row on."""
    first = options.header_row or 1
    filled = [(at, row) for at, row in enumerate(rows, 1) if at >= first and not is_blank(row)]
    head = [(at, [as_text(cell) for cell in row]) for at, row in filled[:HEAD_ROWS]]
    grid = Grid(head, limits, options, line_of=int)
    for at, row in islice(filled, grid.layout.first_data, None):
        grid.add_row(at, row)
    return grid.table()


class Grid:
    """Rows come with their origin, a number that `line_of` turns into a line of the file."""

    def __init__(
        self,
        head: Sequence[tuple[int, Sequence[str]]],
        limits: Limits,
        options: ReadOptions,
        line_of: Callable[[int], int],
        delimiter: str | None = None,
    ) -> None:
        if not head and options.header_row:
            raise InputError(
                f"The file ends before row {options.header_row}: correct the option `header_row`."
            )
        if not head:
            raise InputError("The file is empty: send column names and a row for each run.")
        self.limits, self.options, self.line_of = limits, options, line_of
        self.delimiter = delimiter
        rows = [row for _, row in head]
        self.layout = find_layout(rows, lambda row: line_of(head[row][0]), options)
        data = rows[self.layout.first_data :]
        self.header = self._header(rows)
        self.n_named = max((at for at, name in enumerate(self.header, 1) if name), default=0)
        # R's write.table gives its column of row names no place in the header.
        self.shifted = bool(data) and all(_width(row) == len(self.header) + 1 for row in data)
        if self.shifted:
            self.header, self.n_named = ["", *self.header], self.n_named + 1
        self.width = len(self.header)
        check_shape(1, self.width, limits)
        self.names = fill_names(self.header)[0]
        self.units = [] if self.layout.units is None else [*map(tidy, rows[self.layout.units])]
        self.labels = find_columns(options.text, dict.fromkeys(self.names), "text")
        self.label_columns = {at for at, name in enumerate(self.names) if name in self.labels}
        sample = [[cell.strip() for cell in row[:40]] for row in data[:20]]
        self.reader = CellReader(options, guess_mark(sample, delimiter == ";"))
        self.notes = self._layout_notes(rows)
        self._blocks: list[tuple[Floats, Flags | None]] = []
        self._origins = array("q")
        self._unread: list[object] = []
        self._remarks: list[int] = []

    def add_row(self, origin: int, row: Sequence[object]) -> None:
        if isinstance(row[0], str) and row[0].startswith("# ") and len(row) == 1 < self.width:
            return  # a comment
        if len(row) < self.n_named or not is_blank(row[self.width :]):
            if not is_blank(row[1:]) or " " not in as_text(row[0]).strip():
                raise self._ragged(origin, len(row))
            self._remarks.append(len(self._origins))  # a fault unless it is under the table
        self._origins.append(origin)
        self._unread += [*row[: self.width], *[""] * (self.width - len(row))]
        if len(self._unread) >= _BATCH_CELLS:
            self._read_batch()

    def add_block(self, origins: Ints, values: Floats, is_word: Flags) -> None:
        """Many rows at once, rows by columns."""
        self._read_batch()
        self._origins.frombytes(origins.tobytes())
        self._store(values, is_word)

    def _read_batch(self) -> None:
        if cells := self._unread:
            labels = {
                at for first in self.label_columns for at in range(first, len(cells), self.width)
            }
            values, is_word = self.reader.read_all(cells, labels)
            self._store(values.reshape(-1, self.width), is_word.reshape(-1, self.width))
            self._unread = []

    def _store(self, values: Floats, is_word: Flags) -> None:
        check_shape(len(self._origins), self.width, self.limits)
        self._blocks.append((values, is_word if is_word.any() else None))

    def table(self) -> Table:
        self._read_batch()
        values, is_word = self._gather()
        n_rows = self._rows_above_footer(values, is_word)
        if self._remarks and self._remarks[0] < n_rows:
            raise self._ragged(self._origins[self._remarks[0]], 1)
        values, is_word = values[:, :n_rows], is_word[:, :n_rows]
        if self.shifted and not _has_row_names(values, is_word, self.delimiter == ","):
            raise self._ragged(self._origins[0], self.width, expected=self.width - 1)
        used = [at for at, name in enumerate(self.header) if name or not np.isnan(values[at]).all()]
        if len(used) < self.width:
            values, is_word = values[used], is_word[used]
        names, row_names = fill_names([self.header[at] for at in used])
        units = dict(enumerate(self.units, start=self.shifted))
        cells = Cells(
            names,
            np.ascontiguousarray(values),
            {int(at): is_word[at] for at in np.flatnonzero(is_word.any(axis=1))},
            self.reader,
            {name for name, at in zip(names, used, strict=True) if at in self.label_columns},
            {name: units[at] for name, at in zip(names, used, strict=True) if units.get(at)},
            row_names,
            self.notes,
            lambda row: self._place(self._origins[row]),
        )
        return type_columns(cells, self.options)

    def _header(self, rows: Sequence[Sequence[str]]) -> list[str]:
        if self.layout.header is None:
            return [f"x{at + 1}" for at in range(max(map(_width, rows[self.layout.first_data :])))]
        names = [tidy(cell) for cell in rows[self.layout.header]]
        widest = max(map(_width, rows[self.layout.first_data :]), default=0)
        if names[0] in ("#", "%") and len(names) == widest + 1:
            return names[1:]
        # NumPy and Dakota write their header as a comment.
        return [re.sub(r"^(# (?!of )|%(?=eval_id))", "", names[0]), *names[1:]]

    def _layout_notes(self, rows: Sequence[Sequence[str]]) -> list[str]:
        titles = rows[
            : self.layout.first_data if self.layout.header is None else self.layout.header
        ]
        notes = []
        if titles:
            starts = [next(cell for cell in row if cell.strip()) for row in titles]
            notes.append(f"Skipped the rows above the table, which start {listed(starts, most=3)}.")
        if self.shifted:
            notes.append("The header is one name short, so the first column names the rows.")
        if self.units:
            notes.append("Read the row under the column names as their units.")
        if self.reader.mark == ",":
            notes.append("Read commas as decimal marks.")
        return notes

    def _gather(self) -> tuple[Floats, Flags]:
        """The blocks, turned into columns and let go one by one."""
        values = np.empty((self.width, len(self._origins)))
        is_word = np.zeros(values.shape, np.bool_)
        stop = len(self._origins)
        while self._blocks:
            block, words = self._blocks.pop()
            start = stop - len(block)
            values[:, start:stop] = block.T
            if words is not None:
                rows, columns = np.divmod(np.flatnonzero(words), self.width)
                is_word[columns, start + rows] = True
            stop = start
        return values, is_word

    def _rows_above_footer(self, values: Floats, is_word: Flags) -> int:
        """Leaves out closing remarks and totals, which are no runs."""
        words, n_rows = list(self.reader.words), len(self._origins)
        while n_rows > max(1, values.shape[1] - HEAD_ROWS) and self.width > 1:
            filled = np.flatnonzero(~np.isnan(values[:, n_rows - 1]))
            if len(filled) == 0 or not is_word[filled[0], n_rows - 1]:
                break
            column = values[filled[0], :n_rows]
            word = words[int(column[-1])]
            is_level = ((column == column[-1]) & is_word[filled[0], :n_rows]).sum() > 1
            if is_level or not (_SUMMARY.fullmatch(word) or (len(filled) == 1 and " " in word)):
                break
            n_rows -= 1
            self.notes.append(f"Skipped {self._place(self._origins[n_rows])}: {quoted(word)}.")
        return n_rows

    def _place(self, origin: int) -> str:
        return f"{'line' if self.delimiter else 'sheet row'} {self.line_of(origin)}"

    def _ragged(self, origin: int, found: int, expected: int | None = None) -> InputError:
        row = self._origins.index(origin) if origin in self._origins else len(self._origins)
        return InputError(
            f"Ragged rows: row {row + 1} ({self._place(origin)}) has {found} cells, but there are "
            f"{expected or self.n_named} columns. Give each row a cell for each column, and put "
            "quotes round a cell that holds the separator. If the file was split wrongly, set the "
            "option `delimiter` or `header_row`."
        )


def _width(row: Sequence[str]) -> int:
    """Without the empty cells at the end."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def _has_row_names(values: Floats, is_word: Flags, commas: bool) -> bool:
    """Unlike a file whose last column was split in two at a decimal comma."""
    whole = ((values >= 0) & (values == values.round()) & ~is_word).all(axis=1)
    distinct = len(np.unique(values[0])) == values.shape[1]
    split = commas and whole[-1] and (values[-2] == values[-2].round()).all()
    return distinct and bool(is_word[0].all() or whole[0]) and not split
