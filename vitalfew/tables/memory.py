"""Tables that are already Python objects: mappings, records, arrays and data frames."""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from vitalfew.arrays import Flags, Floats
from vitalfew.errors import InputError, quoted
from vitalfew.limits import Limits
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.bounds import check_shape
from vitalfew.tables.cells import CellReader, Cells
from vitalfew.tables.columns import type_columns
from vitalfew.tables.copying import copy_columns
from vitalfew.tables.grid import read_rows
from vitalfew.tables.names import fill_names, find_labels
from vitalfew.tables.table import Table
from vitalfew.tables.transpose import transposed

NUMBER_KINDS = "fiub"


def read_object(data: Any, limits: Limits, options: ReadOptions) -> Table:
    if isinstance(data, Mapping):
        return read_columns(list(data), _aligned(list(data.values()), limits), limits, options)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return read_object({name: data[name] for name in data.dtype.names}, limits, options)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        names = [f"x{at + 1}" for at in range(data.shape[1])]
        return read_columns(names, list(data.T), limits, options)
    if isinstance(data, list | tuple):
        return _read_list(data, limits, options)
    if _is_pandas(data, "DataFrame"):
        return _read_pandas(data, limits, options)
    if hasattr(data, "get_columns"):  # polars
        return read_columns(data.columns, data.get_columns(), limits, options)
    raise InputError(
        f"Cannot read a table from {type(data).__name__}: give a mapping of column names to "
        "lists, a list of records, a data frame or the path of a file."
    )


def read_columns(
    keys: Sequence[object],
    columns: Sequence[Any],
    limits: Limits,
    options: ReadOptions,
    categories: Collection[str] = (),
) -> Table:
    n_rows = _common_length(keys, columns)
    check_shape(n_rows, len(keys), limits)
    values = np.empty((len(keys), n_rows))
    arrays = {
        at: column
        for at, column in enumerate(() if options.text else columns)
        if _holds_numbers(column) and keys[at] not in categories
    }
    copy_columns(arrays, values)
    unread = {at: column for at, column in enumerate(columns) if at not in arrays}
    return _fill(keys, values, unread, limits, options, categories)


def _holds_numbers(column: object) -> bool:
    return type(column) is np.ndarray and column.dtype.kind in NUMBER_KINDS


def _fill(
    keys: Sequence[object],
    values: Floats,
    unread: Mapping[int, Any],
    limits: Limits,
    options: ReadOptions,
    categories: Collection[str] = (),
) -> Table:
    """The table, once the `unread` columns are in `values`."""
    names, row_names = fill_names([str(key) for key in keys])
    labels = {*categories, *find_labels(names, options)}
    reader = CellReader(options)
    is_word: dict[int, Flags] = {}
    for at, column in unread.items():
        if str(getattr(column, "dtype", "")).startswith(("category", "Categorical", "Enum")):
            labels.add(names[at])
        try:
            values[at], words = _read_column(column, reader, names[at] in labels)
        except InputError as error:
            raise InputError(f"Column {quoted(names[at])}: {error}") from None
        if words.any():
            is_word[at] = words
    _check_unicode(chain(names, reader.words))
    cells = Cells(names, values, is_word, reader, labels, row_names=row_names)
    if options.transpose and names:
        cells = transposed(cells, [str(key) for key in keys], limits, options)
    return type_columns(cells, options)


def _read_column(column: Any, reader: CellReader, as_labels: bool) -> tuple[Any, Flags]:
    if not isinstance(column, list | tuple):
        is_numeric = getattr(getattr(column, "dtype", None), "kind", "O") in NUMBER_KINDS
        if _is_pandas(column, "Series") and is_numeric:
            column = column.to_numpy(np.float64, na_value=np.nan)
        elif hasattr(column, "to_numpy") and not _is_pandas(column, "Series"):
            column = column.to_numpy()
        if _holds_numbers(column) and not as_labels:
            return column, np.zeros(len(column), np.bool_)
        if isinstance(column, np.ndarray) and column.dtype.kind in "Mm":
            column = column.astype(f"{column.dtype.kind}8[us]")  # nanoseconds would list as ints
        column = column.tolist() if hasattr(column, "tolist") else list(column)
    return reader.read_all(column, range(len(column) if as_labels else 0))


def _read_pandas(frame: Any, limits: Limits, options: ReadOptions) -> Table:
    """Takes the number columns in one piece, and without a copy if pandas keeps them so."""
    check_shape(len(frame), len(frame.columns), limits)
    dtypes = frame.dtypes.tolist()
    plain = {
        kind for kind in set(dtypes) if isinstance(kind, np.dtype) and kind.kind in NUMBER_KINDS
    }
    others = [at for at, kind in enumerate(dtypes) if kind not in plain or options.text]
    if not others:
        values = np.ascontiguousarray(frame.to_numpy(np.float64).T)
        if options.missing or not _unlock(values):
            values = values.copy()
    else:
        values = np.empty(frame.shape[::-1])
        numeric = np.setdiff1d(np.arange(len(dtypes)), others)
        values[numeric] = frame.iloc[:, numeric].to_numpy(np.float64).T
    unread = {at: _flat(frame.iloc[:, at]) for at in others}
    return _fill(frame.columns.tolist(), values, unread, limits, options)


def _flat(series: Any) -> Any:
    """Cells that hold several values become text, as in the frame's CSV."""
    nested = (dict, list, tuple)
    if series.dtype != object or not any(issubclass(k, nested) for k in set(map(type, series))):
        return series
    return [str(cell) if isinstance(cell, nested) else cell for cell in series]


def _unlock(view: Floats) -> bool:
    """Nothing writes to a table, but numba would compile anew for a read-only array."""
    try:
        view.flags.writeable = True
    except ValueError:
        return False
    return True


def _read_list(rows: Sequence[Any], limits: Limits, options: ReadOptions) -> Table:
    if rows and all(isinstance(row, list | tuple) for row in rows):
        check_shape(len(rows) - 1, max(map(len, rows)), limits)
        return read_rows(rows, limits, options)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise InputError(f"Record {number} is not an object of column names and values.")
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    check_shape(len(rows), len(keys), limits)
    columns = list(zip(*[map(row.get, keys) for row in rows], strict=True))
    return read_columns(keys, columns, limits, options)


def _aligned(columns: list[Any], limits: Limits) -> list[Any]:
    """Lists in place of the mappings from row to value that pandas writes."""
    if not columns or not all(isinstance(column, Mapping) for column in columns):
        return columns
    rows = list(dict.fromkeys(chain.from_iterable(columns)))
    check_shape(len(rows), len(columns), limits)
    return [list(map(column.get, rows)) for column in columns]


def _common_length(keys: Sequence[object], columns: Sequence[Any]) -> int:
    if set(map(type, columns)) == {np.ndarray}:
        shape, *others = {column.shape for column in columns}
        if len(shape) == 1 and not others:
            return int(shape[0])
    for key, column in zip(keys, columns, strict=True):
        is_list = getattr(column, "ndim", 1) == 1 and hasattr(column, "__len__")
        if not is_list or isinstance(column, str | bytes | dict | set):
            raise InputError(f"Column {quoted(key)} must be a list with one value for each row.")
        if len(column) != len(columns[0]):
            raise InputError(
                f"Ragged columns: {quoted(key)} has {len(column):,} values, but {quoted(keys[0])} "
                f"has {len(columns[0]):,}. Give them the same length, with null for an empty cell."
            )
    return len(columns[0]) if columns else 0


def _check_unicode(texts: Iterable[str]) -> None:
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        raise InputError("A name or label is not valid Unicode: decode its source anew.") from None


def _is_pandas(data: object, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(data, getattr(sys.modules["pandas"], kind))
