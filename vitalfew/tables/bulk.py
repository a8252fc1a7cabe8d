"""The quick way through a large text file: pyarrow reads a block of lines at a time.

It converts plain numbers only, and hands on every other cell as text. A block that is not a plain
rectangle is declined, and left to the `csv` module.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from vitalfew.arrays import Flags, Floats, Ints
from vitalfew.tables.grid import Grid
from vitalfew.tables.spelling import MISSING, PLAIN_NUMBER

_MOST_CELLS_PER_BYTE = 4
_SAMPLED_BYTES = 1 << 16


@dataclass
class Block:
    values: Floats
    """Columns by lines. NaN where a cell is empty or is text."""
    places: Ints
    """Where the cells of text are in the flattened `values`."""
    codes: Ints
    """Which of `texts` each of them holds."""
    texts: list[str]
    filled: Flags
    """The lines that are not empty."""


class BulkReader:
    def __init__(
        self, grid: Grid, delimiter: str, sample: list[list[str]], spelled_blanks: bool
    ) -> None:
        """`sample` has some rows of data, which show the columns that hold text.

        Without `spelled_blanks`, pyarrow compares no cell with 'NA' and its like, and is quicker.
        """
        self.blanks = sorted(MISSING) if spelled_blanks else [""]
        self.grid, self.delimiter, self.mark = grid, delimiter, grid.reader.mark
        self.n_cells = max(grid.width, len(sample[0]))
        plain = PLAIN_NUMBER[self.mark].fullmatch
        seen = zip(*[[*row, *[""] * self.n_cells][: self.n_cells] for row in sample], strict=True)
        self.text_columns = [
            at
            for at, cells in enumerate(seen)
            if at in grid.label_columns
            or not any(cells)  # as a column of remarks starts
            or not all(plain(cell.strip()) or cell in MISSING for cell in {*cells})
        ]

    def parse(self, lines: memoryview) -> Block | None:
        """Changes nothing, so that threads can share the work."""
        if self.delimiter == " ":
            lines = memoryview(_single_spaced(bytes(lines)))
        if _line_breaks_per_byte(lines) * self.n_cells > _MOST_CELLS_PER_BYTE:
            return None  # pyarrow would give each empty line a full row
        block = self._parse(lines, self.text_columns) or self._parse(lines, [*range(self.n_cells)])
        if block is None or any(map(_needs_csv_module, block.texts)):
            return None
        width, n_lines = self.grid.width, len(block.filled)
        if not np.isnan(block.values[width:]).all() or (block.places >= width * n_lines).any():
            return None
        return block

    def add(self, block: Block, first_line: int) -> None:
        reader, values = self.grid.reader, block.values[: self.grid.width]
        is_word = np.zeros(values.shape, np.bool_)
        as_label = np.isin(block.places // values.shape[1], list(self.grid.label_columns))
        for read, chosen in ((reader.read, ~as_label), (reader.read_label, as_label)):
            codes, code_of_cell = np.unique(block.codes[chosen], return_inverse=True)
            cells = np.array([read(block.texts[code]) for code in codes.tolist()]).reshape(-1, 2)
            np.put(values, block.places[chosen], cells[code_of_cell, 0])
            np.put(is_word, block.places[chosen], cells[code_of_cell, 1] > 0)
        kept = slice(None) if block.filled.all() else block.filled
        lines = first_line + np.flatnonzero(block.filled)
        self.grid.add_block(lines, values[:, kept], is_word[:, kept])

    def _parse(self, lines: memoryview, text_columns: list[int]) -> Block | None:
        names = [str(at) for at in range(self.n_cells)]
        types = dict.fromkeys(names, pa.float64()) | {names[at]: pa.string() for at in text_columns}
        try:
            (batch,) = csv.read_csv(
                pa.BufferReader(lines),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(lines) + 1),
                csv.ParseOptions(delimiter=self.delimiter, ignore_empty_lines=False),
                csv.ConvertOptions(
                    column_types=types, null_values=self.blanks, decimal_point=self.mark
                ),
            ).to_batches()
        except (ValueError, OverflowError):
            return None
        numeric = sorted({*range(self.n_cells)} - {*text_columns})
        if (numbers := _matrix(batch.select(numeric) if text_columns else batch)) is None:
            return None
        values, places, codes, texts = numbers, np.empty(0, np.int64), np.empty(0, np.int64), []
        if text_columns:
            values = np.empty((self.n_cells, batch.num_rows))
            values[numeric] = numbers
            values[text_columns], rest, words = self._sort_cells(batch, text_columns)
            columns, rows = np.divmod(rest, batch.num_rows)
            places = np.array(text_columns)[columns] * batch.num_rows + rows
            codes, texts = (
                np.from_dlpack(words.indices).astype(np.int64),
                words.dictionary.to_pylist(),
            )
        return Block(values, places, codes, texts, self._filled(lines, values))

    def _sort_cells(self, batch: Any, columns: list[int]) -> tuple[Floats, Ints, Any]:
        """The plain numbers in columns of text, where the other cells are, and what they hold."""
        cells = pa.concat_arrays(batch.select(columns).columns)
        pattern = f"^ *{PLAIN_NUMBER[self.mark].pattern} *$"
        is_number = _flags(pc.match_substring_regex(cells, pattern))
        is_number.reshape(len(columns), -1)[np.isin(columns, list(self.grid.label_columns))] = False
        is_text = ~is_number & (np.from_dlpack(pc.binary_length(cells)) > 0)
        numbers = pc.ascii_trim_whitespace(cells.filter(_mask(is_number)))
        values = np.full(len(cells), np.nan)
        values[is_number] = np.from_dlpack(
            pc.replace_substring(numbers, ",", ".").cast(pa.float64())
        )
        words = cells.filter(_mask(is_text)).dictionary_encode()
        return values.reshape(len(columns), -1), np.flatnonzero(is_text), words

    def _filled(self, lines: memoryview, values: Floats) -> Flags:
        filled: Flags = ~np.isnan(values[0])
        if not filled.all():
            filled = ~np.isnan(np.fmax.reduce(values))
        if filled.all():
            return filled
        blanks = f' \t"\xa0{self.delimiter}'
        return np.array([bool(line.decode().strip(blanks)) for line in bytes(lines).splitlines()])


def release_memory() -> None:
    """pyarrow would keep what it has freed, which is more than the table takes."""
    pa.default_memory_pool().release_unused()


def _line_breaks_per_byte(lines: memoryview) -> float:
    sample = np.frombuffer(lines, np.uint8)[:: len(lines) // _SAMPLED_BYTES | 1].copy()
    return np.count_nonzero((sample == ord("\n")) | (sample == ord("\r"))) / max(1, len(sample))


def _matrix(batch: Any) -> Floats | None:
    """None if pyarrow took a word such as 'Inf' for a number, since it may be a label."""
    if batch.num_columns == 0:
        return np.empty((0, batch.num_rows))
    values = np.array(batch.to_tensor(null_to_nan=True, row_major=False), copy=False).T
    n_odd = values.size - np.count_nonzero(np.isfinite(values))
    return None if n_odd and n_odd > sum(column.null_count for column in batch.columns) else values


def _flags(mask: Any) -> Flags:
    """By way of DLPack, as throughout: pyarrow's own conversions import pandas."""
    return np.from_dlpack(mask.cast(pa.uint8())) > 0


def _mask(flags: Flags) -> Any:
    bits = pa.py_buffer(np.packbits(flags, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(flags), [None, bits])


def _needs_csv_module(text: str) -> bool:
    """A line break spoils the count of lines, and pyarrow sees no quotation mark after a space."""
    return "\n" in text or "\r" in text or (text[0] == " " and text.lstrip().startswith('"'))


def _single_spaced(lines: bytes) -> bytes:
    data = np.frombuffer(b"\n" + lines.replace(b"\t", b" "), np.uint8)
    repeated = (data[1:] == ord(" ")) & (data[:-1] <= ord(" "))
    return bytes(data[1:][~repeated].data).replace(b" \r", b"\r").replace(b" \n", b"\n")
