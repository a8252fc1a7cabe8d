"""The quick way through a large text file, a block of lines at a time.

Plain numbers are read in bulk, and only the other cells one by one. A block that is not a plain
rectangle is declined, and left to the `csv` module.
"""

import io

import numpy as np
import orjson

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.tables.cells import pack_numbers
from vitalfew.tables.decimals import (
    COMMA,
    POINT,
    ZERO,
    read_digits,
    read_json_numbers,
    read_short,
)
from vitalfew.tables.grid import Grid
from vitalfew.tables.spans import QUOTE, Bytes, Spans, find_cells

_MOST_RETRIES = 8


class BlockReader:
    def __init__(self, grid: Grid, delimiter: str) -> None:
        self.grid, self.delimiter = grid, ord(delimiter)
        self.awkward: set[int] = set()
        """Columns whose cells can end in a digit without being JSON numbers, such as dates."""
        self.only_long_numbers = grid.reader.mark == "." and not grid.label_columns
        """Whether each line so far was a JSON array but for its brackets."""

    def read(self, block: bytes, origin: int) -> bool:
        """Adds the block's lines to the grid, or returns False and adds nothing."""
        if self.only_long_numbers and (lines := self._read_lines(block)):
            starts, values = lines
            self.grid.add_block(origin + starts, values, np.zeros(values.shape, np.bool_))
            return True
        self.only_long_numbers = False
        block, returns = _with_plain_newlines(block)
        if (found := find_cells(block, self.delimiter)) is None:
            return False
        data, cells, line_starts = found
        filled = (cells.stops > cells.starts).reshape(len(line_starts), -1)
        if filled.shape[1] < self.grid.width or filled[:, self.grid.width :].any():
            return False
        values, is_number = self._read_numbers(data, cells, filled)
        is_word = np.zeros(filled.size, np.bool_)
        if len(rest := np.flatnonzero(filled.ravel() & ~is_number)):
            columns = rest % filled.shape[1]
            values[rest], is_word[rest] = self._read_rest(block, cells[rest], columns)
        used = filled.any(axis=1)
        part = np.s_[slice(None) if used.all() else used, : self.grid.width]
        origins = origin + line_starts - 1 + np.searchsorted(returns, line_starts)
        self.grid.add_block(
            origins[used],
            values.reshape(filled.shape)[part],
            is_word.reshape(filled.shape)[part],
        )
        return True

    def _read_lines(self, block: bytes) -> tuple[Ints, Floats] | None:
        """Where each line starts, and its numbers, without a search for the cells."""
        width = self.grid.width
        if self.delimiter != COMMA:
            if COMMA in block:
                return None
            block = block.replace(bytes([self.delimiter]), b",")
        lines = io.BytesIO(block).readlines()
        if len(block) < 10 * width * len(lines) or any(letter in block for letter in b"tf"):
            return None  # short numbers have a quicker way, and `true` and `false` are none
        try:
            rows = [pack_numbers(orjson.loads(b"[%s]" % line)) for line in lines]
        except orjson.JSONDecodeError:
            return None
        if any(row is None or len(row) != width for row in rows):
            return None
        return np.cumsum([0, *map(len, lines[:-1])]), np.array(rows)

    def _read_numbers(self, data: Bytes, cells: Spans, filled: Flags) -> tuple[Floats, Flags]:
        """Values, with NaN for each cell that is not a plain number, and which cells are."""
        width = filled.shape[1]
        waiting = filled.ravel() & (data.take(cells.stops - 1) - ZERO < 10)
        waiting.reshape(filled.shape)[:, list(self.grid.label_columns)] = False
        if self.grid.reader.mark == ",":
            waiting[np.searchsorted(cells.stops, np.flatnonzero(data == POINT))] = False
            data += (data == COMMA) * np.uint8(POINT - COMMA)
        values, done = np.full(filled.size, np.nan), np.zeros(filled.size, np.bool_)
        if np.count_nonzero(cells.stops - cells.starts <= 8) > filled.size / 2:
            read = read_digits if len(data) < 2.8 * filled.size else read_short
            done = read(data, cells, waiting, values)
            waiting &= ~done
        for _ in range(_MOST_RETRIES):
            waiting.reshape(filled.shape)[:, list(self.awkward)] = False
            if (failed := read_json_numbers(data, cells, waiting, values)) is None:
                return values, done | waiting
            self.awkward.add(failed % width)
        return values, done

    def _read_rest(self, block: bytes, cells: Spans, columns: Ints) -> tuple[Floats, Flags]:
        texts = [
            block[start:stop].decode(errors="replace")
            for start, stop in zip(cells.starts.tolist(), cells.stops.tolist(), strict=True)
        ]
        if QUOTE in block:
            texts = [text.replace('""', '"') for text in texts]
        labels = np.flatnonzero(np.isin(columns, list(self.grid.label_columns)))
        return self.grid.reader.read_all(texts, set(labels.tolist()))


def _with_plain_newlines(block: bytes) -> tuple[bytes, Ints]:
    """The block between two newlines, and where in it a carriage return was taken out."""
    block = b"".join([b"\n", block, b"" if block.endswith(b"\n") else b"\n"])
    if b"\r" not in block:
        return block, np.empty(0, np.int64)
    data = np.frombuffer(block, np.uint8)
    returns = np.flatnonzero(data == ord("\r"))
    if (data[returns + 1] == ord("\n")).all():
        return block.replace(b"\r", b""), returns - np.arange(len(returns))
    return block.replace(b"\r", b"\n"), returns[:0]
