"""Cells as they are read, before any column has a type."""

import datetime
import math
import struct
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real

import numpy as np

from vitalfew.arrays import Flags, Floats
from vitalfew.errors import InputError, quoted
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.spelling import MARKS, MISSING, number_label, plain_number, tidy

Cell = tuple[float, bool]
"""A number (NaN if empty) and False, or the index of a word and True."""


class CellReader:
    """Sorts cells into numbers, blanks and words. A word is any other text, and is kept once."""

    def __init__(self, options: ReadOptions, mark: str = ".") -> None:
        self.mark = MARKS[options.decimal] if options.decimal else mark
        self.words: dict[str, int] = {}
        self._declared_missing = {"", *map(tidy, options.missing)}
        self._known: dict[str, Cell] = {}

    def read(self, cell: object) -> Cell:
        if isinstance(cell, str):
            return self._known.get(cell) or self._read_text(cell)
        if isinstance(cell, float):
            return cell, False
        if isinstance(cell, Real | Decimal | np.bool_) and not isinstance(cell, np.timedelta64):
            try:
                return float(cell), False
            except (OverflowError, ValueError):
                return math.inf, False
        return self.read(as_text(cell))

    def read_label(self, cell: object) -> Cell:
        text = tidy(as_text(cell))
        return (math.nan, False) if text in self._declared_missing else self._word(text)

    def read_all(
        self, cells: Sequence[object], labels: Collection[int] = ()
    ) -> tuple[Floats, Flags]:
        """Values, and which of them index words. The cells at `labels` are never numbers."""
        if not labels and (numbers := pack_numbers(cells)) is not None:
            return numbers, np.zeros(len(cells), np.bool_)
        values, is_word = zip(
            *[
                self.read_label(cell) if index in labels else self.read(cell)
                for index, cell in enumerate(cells)
            ],
            strict=True,
        )
        return np.array(values), np.array(is_word)

    def _read_text(self, cell: str) -> Cell:
        text = tidy(cell)
        if (number := plain_number(text, self.mark)) is not None:
            return number, False
        empty = text in MISSING or text in self._declared_missing
        self._known[cell] = (math.nan, False) if empty else self._word(text)
        return self._known[cell]

    def _word(self, text: str) -> Cell:
        return float(self.words.setdefault(text, len(self.words))), True


@dataclass
class Cells:
    """A whole table of them, columns by rows."""

    names: list[str]
    values: Floats
    is_word: dict[int, Flags]
    """For each column that has words, the rows where `values` indexes one."""
    reader: CellReader
    labels: Collection[str] = ()
    """The columns that are text whatever they hold."""
    units: dict[str, str] = field(default_factory=dict)
    row_names: str | None = None
    notes: list[str] = field(default_factory=list)
    place: Callable[[int], str] | None = None
    """Where a row stands in its file."""

    def locate(self, column: int, row: int) -> str:
        in_file = f" ({self.place(row)})" if self.place else ""
        return f"Column {quoted(self.names[column])}, row {row + 1}{in_file}"


def pack_numbers(cells: Sequence[object]) -> Floats | None:
    """None unless every cell is a number. Thrice as fast as NumPy, which would also parse text."""
    try:
        return np.frombuffer(struct.Struct(f"{len(cells)}d").pack(*cells))
    except (struct.error, OverflowError):
        return None


def as_text(cell: object) -> str:
    """A cell of any type, as a text file would have it."""
    if isinstance(cell, str):
        return cell
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(cell, float | np.floating):
        return "" if math.isnan(cell) else number_label(float(cell))
    if isinstance(cell, datetime.date):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, Collection | complex):
        raise InputError(f"A cell holds a {type(cell).__name__}: give each one number or label.")
    return str(cell)
