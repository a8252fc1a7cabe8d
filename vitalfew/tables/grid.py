"""Collects the rows of a text file or a sheet into a table."""

import re
from array import array
from collections.abc import Sequence
from itertools import islice

import numpy as np

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.errors import InputError, listed
from vitalfew.limits import Limits
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.bounds import check_shape
from vitalfew.tables.cells import CellReader, Cells, as_text
from vitalfew.tables.columns import type_columns
from vitalfew.tables.extent import find_table
from vitalfew.tables.footer import FOOTER_ROWS
from vitalfew.tables.layout import HEAD_ROWS, find_layout
from vitalfew.tables.names import fill_names, find_labels
from vitalfew.tables.sheet import Sheet
from vitalfew.tables.spelling import COMMENT, RULE, guess_mark, looks_numeric, tidy
from vitalfew.tables.table import Table
from vitalfew.tables.transpose import transposed

_BATCH_CELLS = 1000


def is_blank(row: Sequence[object]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in row)


def is_rule(row: Sequence[object]) -> bool:
    texts = [cell for cell in row[:20] if isinstance(cell, str)]
    return len(texts) == len(row[:20]) and RULE.fullmatch(" ".join(texts)) is not None


def read_rows(
    rows: Sequence[Sequence[object]],
    limits: Limits,
    options: ReadOptions,
    delimiter: str | None = None,
) -> Table:
    """A table from rows as they stand in a sheet, from its first row on."""
    numbered = islice(enumerate(rows, 1), (options.header_row or 1) - 1, options.last_row)
    filled = [(at, row) for at, row in numbered if not is_blank(row) and not is_rule(row)]
    head = [(at, [as_text(cell) for cell in row]) for at, row in filled[:HEAD_ROWS]]
    grid = Grid(head, limits, options, delimiter)
    for at, row in islice(filled, grid.layout.first_data, None):
        grid.add_row(at, row)
    return grid.table()


class Grid:
    """Rows come with their line, or their row of the sheet."""

    def __init__(
        self,
        head: Sequence[tuple[int, Sequence[str]]],
        limits: Limits,
        options: ReadOptions,
        delimiter: str | None = None,
    ) -> None:
        if not head and options.last_row:
            raise InputError(
                f"No table ends in row {options.last_row}: correct the option `last_row`."
            )
        if not head and options.header_row:
            raise InputError(
                f"The file ends before row {options.header_row}: correct the option `header_row`."
            )
        if not head:
            raise InputError("The file is empty: send column names and a row for each run.")
        self.limits, self.options, self.delimiter = limits, options, delimiter
        self.row_word = "line" if delimiter else "sheet row"
        rows = [row for _, row in head]
        self.layout = find_layout(rows, [line for line, _ in head], options)
        data = [row for row in rows[self.layout.first_data :] if not _is_comment(row)]
        self.header = self._header(rows, data)
        self.n_named = max((at for at, name in enumerate(self.header, 1) if name), default=0)
        # R's write.table gives its column of row names no place in the header.
        self.shifted = bool(data) and all(_width(row) == len(self.header) + 1 for row in data)
        if self.shifted:
            self.header, self.n_named = ["", *self.header], self.n_named + 1
        self.width = len(self.header)
        check_shape(1, self.width, limits)
        names = fill_names(self.header)[0]
        self.units = [] if self.layout.units is None else [*map(tidy, rows[self.layout.units])]
        labels = set(find_labels(names, options))
        self.label_columns = {at for at, name in enumerate(names) if name in labels}
        if options.transpose and options.header:
            self.label_columns = {0}
        sample = [[cell.strip() for cell in row[:40]] for row in data[:20]]
        self.reader = CellReader(options, guess_mark(sample, delimiter == ";"))
        self.notes = self._layout_notes(rows)
        self._blocks: list[tuple[Floats, Flags | None]] = []
        self._lines = array("q")
        self._unread: list[object] = []
        self._ragged: dict[int, int] = {}
        """Line to number of cells. A fault, unless it turns out to be no part of the table."""

    def add_row(self, line: int, row: Sequence[object]) -> None:
        if len(row) < self.n_named or not is_blank(row[self.width :]):
            if _is_comment(row):
                row = row[:1]
            elif _is_margin_note(row[self.width :]):
                self._note_once("Skipped the remarks to the right of the table.")
            elif not is_rule(row):
                self._ragged[line] = len(row)
                if len(self._ragged) > FOOTER_ROWS:
                    raise self._ragged_error(np.array(self._lines), next(iter(self._ragged)))
        self._lines.append(line)
        self._unread += [*row[: self.width], *[""] * (self.width - len(row))]
        if len(self._unread) >= _BATCH_CELLS:
            self._read_batch()

    def add_block(self, lines: Ints, values: Floats, is_word: Flags) -> None:
        """Many rows at once, columns by rows."""
        self._read_batch()
        self._lines.frombytes(lines.tobytes())
        self._store(values, is_word)

    def _note_once(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _read_batch(self) -> None:
        if cells := self._unread:
            labels = {
                at for first in self.label_columns for at in range(first, len(cells), self.width)
            }
            values, is_word = self.reader.read_all(cells, labels)
            self._store(values.reshape(-1, self.width).T, is_word.reshape(-1, self.width).T)
            self._unread = []

    def _store(self, values: Floats, is_word: Flags) -> None:
        check_shape(len(self._lines), self.width, self.limits)
        self._blocks.append((values, is_word if is_word.any() else None))

    def table(self) -> Table:
        self._read_batch()
        sheet = self._gather()
        units = [*[""] * self.shifted, *self.units, *[""] * self.width][: self.width]
        if self.options.transpose:
            sheet = sheet.without_unused_columns()
        else:
            headings = [self.header, units]
            sheet, notes = find_table(sheet, headings, self.row_word, not self.options.last_row)
            self.notes += notes
        self._check_widths(sheet)
        names, row_names = fill_names(sheet.header)
        placed = list(zip(names, sheet.positions, strict=True))
        cells = Cells(
            names,
            np.ascontiguousarray(sheet.values),
            {int(at): sheet.is_word[at] for at in np.flatnonzero(sheet.is_word.any(axis=1))},
            self.reader,
            {name for name, at in placed if at in self.label_columns},
            {name: units[at] for name, at in placed if units[at]},
            row_names,
            self.notes,
            lambda row: f"{self.row_word} {sheet.lines[row]}",
        )
        if self.options.transpose:
            cells = transposed(cells, sheet.header, self.limits, self.options)
        return type_columns(cells, self.options)

    def _check_widths(self, sheet: Sheet) -> None:
        placed = zip(sheet.header, sheet.positions, strict=True)
        needed = max((at + 1 for name, at in placed if name), default=0)
        for line, n_cells in self._ragged.items():
            if not needed <= n_cells <= self.width and line in sheet.lines:
                raise self._ragged_error(sheet.lines, line)
        if self.shifted and sheet.n_rows and not _has_row_names(sheet, self.delimiter == ","):
            self._ragged[first := int(sheet.lines[0])] = self.width
            raise self._ragged_error(sheet.lines, first, expected=self.width - 1)

    def _header(self, rows: Sequence[Sequence[str]], data: Sequence[Sequence[str]]) -> list[str]:
        widest = max(map(_width, data), default=0)
        if (at := self.layout.header) is None:
            return [f"x{at + 1}" for at in range(widest or _width(rows[-1]))]
        first, *names = map(tidy, rows[at])
        if first in ("#", "%", "//") and len(names) == widest > 0:
            return names
        # Programs write their header as a comment. Alone, '% solids' or '# of coats' is a name.
        mark = COMMENT.match(first)
        if mark and at and rows[at - 1][0].lstrip().startswith(mark[0]) and first != mark[0]:
            return [first[mark.end() :].lstrip(), *names]
        return [re.sub(r"^(# (?!of )|%(?=eval_id))", "", first), *names]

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

    def _gather(self) -> Sheet:
        """The blocks, joined and let go one by one."""
        values = np.empty((self.width, len(self._lines)))
        is_word = np.zeros(values.shape, np.bool_)
        stop = len(self._lines)
        while self._blocks:
            block, words = self._blocks.pop()
            start = stop - block.shape[1]
            values[:, start:stop] = block
            if words is not None:
                is_word[:, start:stop] = words
            stop = start
        lines, positions = np.array(self._lines), [*range(self.width)]
        return Sheet(self.header, positions, lines, values, is_word, list(self.reader.words))

    def _ragged_error(self, lines: Ints, line: int, expected: int | None = None) -> InputError:
        return InputError(
            f"Ragged rows: row {np.searchsorted(lines, line) + 1} ({self.row_word} {line}) has "
            f"{self._ragged[line]} cells, but there are "
            f"{expected or self.n_named} columns. Give each row a cell for each column, and put "
            "quotes round a cell that holds the separator. If the file was split wrongly, set the "
            "option `delimiter`, `header_row` or `last_row`."
        )


def _width(row: Sequence[str]) -> int:
    """Without the empty cells at the end."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def _is_comment(row: Sequence[object]) -> bool:
    """It starts like one, and is no run whose label does, as '#2' would."""
    start = row[0] if isinstance(row[0], str) else ""
    return COMMENT.match(start) is not None and not start[1:2].isdigit()


def _is_margin_note(extra: Sequence[object]) -> bool:
    """Words past the last column, and set apart from it by an empty cell."""
    texts = [as_text(cell).strip() for cell in extra]
    return not any(texts[:1]) and any(text and not looks_numeric(text) for text in texts)


def _has_row_names(sheet: Sheet, commas: bool) -> bool:
    """Unlike a file whose last column was split in two at a decimal comma."""
    values, is_word = sheet.values, sheet.is_word
    whole = ((values >= 0) & (values == values.round()) & ~is_word).all(axis=1)
    distinct = len(np.unique(values[0])) == values.shape[1]
    split = commas and whole[-1] and (values[-2] == values[-2].round()).all()
    return distinct and bool(is_word[0].all() or whole[0]) and not split
