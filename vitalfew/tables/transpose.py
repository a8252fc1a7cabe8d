"""Tables that have a row for each variable and a column for each run."""

from collections.abc import Sequence

import numpy as np

from vitalfew.arrays import Flags, Floats
from vitalfew.errors import InputError, quoted
from vitalfew.limits import Limits
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.bounds import check_shape
from vitalfew.tables.cells import CellReader, Cells
from vitalfew.tables.names import fill_names, find_columns
from vitalfew.tables.spelling import number_label
from vitalfew.tables.table import Table

TRANSPOSE_HINT = "If each row is a variable and each column a run, set the option `transpose`."


def transposed(cells: Cells, top: Sequence[str], limits: Limits, options: ReadOptions) -> Cells:
    """The first column gives the names. `top`, the first row as written, becomes a column."""
    reader, values = cells.reader, cells.values
    is_word = np.zeros(values.shape, np.bool_)
    for at, flags in cells.is_word.items():
        is_word[at] = flags
    top_values, top_words = reader.read_all(top, labels={0} if options.header else ())
    values, is_word = np.c_[top_values, values], np.c_[top_words, is_word]
    check_shape(len(values), values.shape[1], limits)
    if options.header:
        header = _texts(values[0], is_word[0], reader)
        values, is_word = values[1:], is_word[1:]
    else:
        header = [f"x{at + 1}" for at in range(values.shape[1])]
    names, row_names = fill_names(header)
    if options.header and not is_word[:, 0].any() and (np.diff(values[:, 0]) == 1).all():
        row_names = names[0]  # runs that are numbered one by one
    labels = find_columns(options.text, dict.fromkeys(names), "text")
    textual = is_word.any(axis=0) | np.isin(names, labels)
    words = {int(at): is_word[:, at] for at in np.flatnonzero(textual)}
    turned = np.ascontiguousarray(values.T)
    return Cells(names, turned, words, reader, labels, row_names=row_names, notes=cells.notes)


def refuse_row_as_column(table: Table, wanted: Sequence[str]) -> None:
    """Names the option, where a column that is asked for is a label in the first column."""
    for name in wanted:
        if name not in table.names and name in table.levels.get(table.names[0], ()):
            raise InputError(f"{quoted(name)} names a row, not a column. {TRANSPOSE_HINT}")


def _texts(values: Floats, is_word: Flags, reader: CellReader) -> list[str]:
    words = list(reader.words)
    return [
        words[int(value)] if word else "" if np.isnan(value) else number_label(value)
        for value, word in zip(values.tolist(), is_word.tolist(), strict=True)
    ]
