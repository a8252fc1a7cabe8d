"""The ways into a table, and back out."""

import csv
import io
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from vitalfew.limits import DEFAULT_LIMITS, Limits
from vitalfew.schema.tables import ColumnInfo, ReadOptions
from vitalfew.tables.table import Table

Data = Table | str | PathLike[str] | Mapping[str, Any]


def load_table(
    data: Data, limits: Limits = DEFAULT_LIMITS, options: ReadOptions | None = None
) -> Table:
    """A table from a path, a mapping of columns, a list of records or a data frame."""
    if isinstance(data, Table):
        return data
    if isinstance(data, str | PathLike):
        return read_table(Path(data).read_bytes(), limits, options)
    return Table(list(data), np.array([data[name] for name in data], dtype=np.float64))


def read_table(
    content: bytes, limits: Limits = DEFAULT_LIMITS, options: ReadOptions | None = None
) -> Table:
    """A table from a file's bytes, whatever its format."""
    if content.lstrip().startswith(b"{"):
        return load_table(parse_json(content, limits), limits)
    names, *rows = csv.reader(io.StringIO(content.decode()))
    return Table(names, np.ascontiguousarray(np.array(rows, dtype=np.float64).T))


def parse_json(content: bytes, limits: Limits) -> Any:
    return orjson.loads(content)


def describe_columns(table: Table) -> list[ColumnInfo]:
    return [
        ColumnInfo(name=name, type="number", missing=int(np.isnan(column).sum()))
        for name, column in zip(table.names, table.values, strict=True)
    ]


def columns_json(table: Table) -> bytes:
    """The table as JSON columns, with null for an empty cell."""
    columns = dict(zip(table.names, table.values, strict=True))
    return orjson.dumps(columns, option=orjson.OPT_SERIALIZE_NUMPY)
