"""Finds the cells in a block of lines, with NumPy alone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vitalfew.arrays import Flags, Ints

Bytes = NDArray[np.uint8]

NEWLINE, TAB, SPACE, QUOTE = b'\n\t "'
_MOST_PADDING = 40


@dataclass
class Spans:
    """Where each cell starts and stops. The byte at its stop is never part of another cell."""

    starts: Ints
    stops: Ints

    def __getitem__(self, which: Flags | Ints) -> "Spans":
        return Spans(self.starts[which], self.stops[which])

    def offsets(self) -> Ints:
        """Of every byte, with each cell's stop."""
        sizes = self.stops - self.starts + 1
        shifts: Ints = np.repeat(self.stops + 1 - np.cumsum(sizes), sizes)
        return shifts + np.arange(len(shifts))


def find_cells(block: bytes, delimiter: int) -> tuple[Bytes, Spans, Ints] | None:
    """The block with only spaces between its cells, the cells, and where each line starts.

    The block starts and ends with a newline. None if its lines differ in their number of cells.
    """
    data = np.frombuffer(block, np.uint8).copy()
    if delimiter == SPACE and TAB in block:
        data[data == TAB] = SPACE
    is_newline = data == NEWLINE
    is_break = is_newline | (data == delimiter)
    if QUOTE in block and not _join_quoted(data, is_break):
        return None
    breaks, line_ends = np.flatnonzero(is_break), np.flatnonzero(is_newline & is_break)
    cells = Spans(breaks[:-1] + 1, breaks[1:])
    if delimiter == SPACE:
        cells = cells[cells.stops > cells.starts]
    elif len(empty := line_ends[1:][np.diff(line_ends) == 1]):
        cells = cells[np.isin(cells.stops, empty, invert=True)]
    counts = np.diff(np.searchsorted(cells.stops, line_ends, side="right"))
    widths = counts[counts > 0]
    if len(widths) == 0 or (widths != widths[0]).any():
        return None
    data[breaks] = SPACE
    if QUOTE in block:
        quoted = data.take(cells.starts) == QUOTE
        data[cells.starts[quoted]] = SPACE
        cells.starts += quoted
        cells.stops -= quoted
    if delimiter != SPACE and SPACE in block:
        _trim_ends(data, cells)
    return data, cells, line_ends[:-1][counts > 0] + 1


def _join_quoted(data: Bytes, is_break: Flags) -> bool:
    """Clears the breaks inside quotes. False if a quote is left open, or stands inside a cell."""
    is_quote = data == QUOTE
    quotes = np.flatnonzero(is_quote)
    opening, closing, is_mark = quotes[::2], quotes[1::2], is_break | is_quote
    if len(quotes) % 2 or not (is_mark.take(opening - 1) & is_mark.take(closing + 1)).all():
        return False
    if 16 * (closing - opening).sum() < len(data):
        is_break[Spans(opening, closing).offsets()] = False
    else:
        is_break &= ~np.logical_xor.accumulate(is_quote)
    return True


def _trim_ends(data: Bytes, cells: Spans) -> None:
    padded = np.flatnonzero(data.take(cells.stops - 1) == SPACE)
    for _ in range(_MOST_PADDING):
        stops = cells.stops[padded]
        padded = padded[(data[stops - 1] == SPACE) & (stops > cells.starts[padded])]
        if len(padded) == 0:
            return
        cells.stops[padded] -= 1
