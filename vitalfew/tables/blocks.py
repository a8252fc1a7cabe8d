"""The quick way through a large text file, a block of lines at a time.

NumPy finds the cells. Those that are numbers as JSON writes them go to orjson in one call, which
rounds correctly and is ten times as fast as `float`. Only the rest are read one by one. A block
that is not a plain rectangle is declined, and left to the `csv` module.
"""

from dataclasses import dataclass

import numpy as np
import orjson
from numpy.typing import NDArray

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.tables.cells import pack_numbers
from vitalfew.tables.grid import Grid

Bytes = NDArray[np.uint8]

NEWLINE, SPACE, QUOTE, COMMA, MINUS, POINT, ZERO = b'\n ",-.0'
_MOST_PADDING = 40
_MOST_RETRIES = 8


@dataclass
class _Spans:
    """Where each cell starts and stops. The byte at its stop is never part of another cell."""

    starts: Ints
    stops: Ints

    def __getitem__(self, which: Flags | Ints) -> "_Spans":
        return _Spans(self.starts[which], self.stops[which])

    def offsets(self) -> Ints:
        """Of every byte, with each cell's stop."""
        sizes = self.stops - self.starts + 1
        return np.repeat(self.stops + 1 - np.cumsum(sizes), sizes) + np.arange(sizes.sum())


class BlockReader:
    def __init__(self, grid: Grid, delimiter: str) -> None:
        self.grid, self.delimiter = grid, ord(delimiter)
        self.awkward = set(grid.label_columns)
        """Columns whose cells can end in a digit without being JSON numbers, such as dates."""

    def read(self, block: bytes, origin: int) -> bool:
        """Adds the block's lines to the grid, or returns False and adds nothing."""
        block = b"".join([b"\n", block, b"" if block.endswith(b"\n") else b"\n"])
        data = np.frombuffer(block, np.uint8).copy()
        found = self._find_cells(block, data)
        if found is None:
            return False
        cells, line_starts = found
        shape = (len(line_starts), len(cells.starts) // len(line_starts))
        filled = cells.stops > cells.starts
        if filled.reshape(shape)[:, self.grid.width :].any():
            return False
        values, is_number = self._read_numbers(block, data, cells, filled, shape[1])
        is_word = np.zeros(len(values), np.bool_)
        if len(rest := np.flatnonzero(filled & ~is_number)):
            values[rest], is_word[rest] = self._read_rest(block, cells[rest], rest % shape[1])
        used = filled.reshape(shape).any(axis=1)
        part = np.s_[slice(None) if used.all() else used, : self.grid.width]
        origins = (origin + line_starts[used] - 1).tolist()
        self.grid.add_block(origins, values.reshape(shape)[part], is_word.reshape(shape)[part])
        return True

    def _find_cells(self, block: bytes, data: Bytes) -> tuple[_Spans, Ints] | None:
        """The cells, bare of padding and quotes, and where each line starts."""
        if self.delimiter == SPACE and b"\t" in block:
            data[data == ord("\t")] = SPACE
        is_break = (data == self.delimiter) | (data == NEWLINE)
        has_quotes = QUOTE in block
        breaks = _outside_quotes(data, is_break) if has_quotes else np.flatnonzero(is_break)
        if breaks is None:
            return None
        cells = _Spans(breaks[:-1] + 1, breaks[1:].copy())
        line_ends = breaks[data[breaks] == NEWLINE]
        is_line = np.diff(line_ends) > 1
        if self.delimiter == SPACE:
            cells = cells[cells.stops > cells.starts]
        elif not is_line.all():
            empty = np.searchsorted(cells.stops, line_ends[1:][~is_line])
            cells = _without(cells, empty)
        counts = np.diff(np.searchsorted(cells.stops, line_ends, side="right"))
        widths = counts[counts > 0]
        if len(widths) == 0 or widths[0] < self.grid.width or (widths != widths[0]).any():
            return None
        data[breaks] = SPACE  # from here on, only spaces stand between the cells
        if has_quotes:
            quoted = data[cells.starts] == QUOTE
            cells.starts += quoted
            cells.stops -= quoted
            data[cells.starts[quoted] - 1] = SPACE
        if self.delimiter != SPACE and SPACE in block:
            _trim_ends(data, cells)
        return cells, line_ends[:-1][counts > 0] + 1

    def _read_numbers(
        self, block: bytes, data: Bytes, cells: _Spans, filled: Flags, width: int
    ) -> tuple[Floats, Flags]:
        """Values, with NaN for each cell that is not a plain number, and which cells are."""
        digit = data[cells.stops - 1] - ZERO
        is_number = (digit < 10) & filled
        if self.grid.reader.mark == ",":
            if POINT in block:
                is_number[np.searchsorted(cells.stops, np.flatnonzero(data == POINT))] = False
            data = data + (data == COMMA) * np.uint8(POINT - COMMA)
        elif (data == COMMA).any():
            data = data - (data == COMMA) * np.uint8(COMMA - ord("#"))  # which JSON refuses
        values = np.full(len(digit), np.nan)
        is_number.reshape(-1, width)[:, list(self.awkward)] = False
        waiting = is_number.copy()
        if len(data) < 3.5 * len(digit):
            waiting &= ~_read_digits(data, cells, digit, is_number, values)
        for _ in range(_MOST_RETRIES):
            failed = _read_json(data, cells, waiting, values)
            if failed is None:
                return values, is_number
            self.awkward.add(failed % width)
            waiting[failed % width :: width] = is_number[failed % width :: width] = False
        return values, is_number & ~waiting

    def _read_rest(self, block: bytes, cells: _Spans, columns: Ints) -> tuple[Floats, Flags]:
        texts = [
            block[start:stop].decode(errors="replace")
            for start, stop in zip(cells.starts.tolist(), cells.stops.tolist(), strict=True)
        ]
        if QUOTE in block:
            texts = [
                text.replace('""', '"') if block[start - 1] == QUOTE else text
                for text, start in zip(texts, cells.starts.tolist(), strict=True)
            ]
        labels = np.flatnonzero(np.isin(columns, list(self.grid.label_columns)))
        return self.grid.reader.read_all(texts, set(labels.tolist()))


def _outside_quotes(data: Bytes, is_break: Flags) -> Ints | None:
    """The breaks between cells. None if a quote is left open, or stands inside a cell."""
    is_mark = is_break | (data == QUOTE)
    marks = np.flatnonzero(is_mark)
    is_quote = data[marks] == QUOTE
    quotes = marks[is_quote]
    if len(quotes) % 2 or not (is_mark[quotes[::2] - 1] & is_mark[quotes[1::2] + 1]).all():
        return None
    return marks[~(is_quote | np.logical_xor.accumulate(is_quote))]


def _without(cells: _Spans, positions: Ints) -> _Spans:
    keep = np.ones(len(cells.starts), np.bool_)
    keep[positions] = False
    return cells[keep]


def _trim_ends(data: Bytes, cells: _Spans) -> None:
    padded = np.flatnonzero(data[cells.stops - 1] == SPACE)
    for _ in range(_MOST_PADDING):
        stops = cells.stops[padded]
        padded = padded[(data[stops - 1] == SPACE) & (stops > cells.starts[padded])]
        if len(padded) == 0:
            return
        cells.stops[padded] -= 1


def _read_digits(
    data: Bytes, cells: _Spans, digit: Bytes, is_number: Flags, values: Floats
) -> Flags:
    """Fills in the cells such as 0, 1 and -1, of which coded designs consist."""
    sizes = cells.stops - cells.starts
    negative = (sizes == 2) & (data[cells.starts] == MINUS)
    done = is_number & ((sizes == 1) | negative)
    np.copyto(values, digit.view(np.int8) * (1 - 2 * negative.view(np.int8)), where=done)
    return done


def _read_json(data: Bytes, cells: _Spans, wanted: Flags, values: Floats) -> int | None:
    """Fills in the wanted cells, or returns the position of one that is no JSON number."""
    count = np.count_nonzero(wanted)
    if count == 0:
        return None
    chosen = cells if count == len(wanted) else cells[wanted]
    if 2 * count < len(wanted):
        stops = np.cumsum(chosen.stops - chosen.starts + 1)
        text = data[np.concatenate([[0], chosen.offsets()])]
    else:
        stops, text = chosen.stops, data.copy()
        text[cells[np.flatnonzero(~wanted)].offsets()] = SPACE
    text[stops] = COMMA
    text[0], text[stops[-1]] = b"[]"
    try:
        numbers = orjson.loads(text[: stops[-1] + 1].data)
    except orjson.JSONDecodeError as error:
        return int(np.flatnonzero(wanted)[min(count - 1, np.searchsorted(stops, error.pos))])
    values[wanted] = pack_numbers(numbers)
    return None
