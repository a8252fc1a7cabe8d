"""Parquet files."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from vitalfew.errors import InputError, quoted
from vitalfew.limits import Limits
from vitalfew.schema.tables import ReadOptions
from vitalfew.tables.bounds import check_expansion, check_shape
from vitalfew.tables.memory import read_columns
from vitalfew.tables.table import Table


def read_parquet(content: bytes, limits: Limits, options: ReadOptions) -> Table:
    try:
        metadata = pq.read_metadata(pa.BufferReader(content))
        _check(metadata, limits)
        categories = _categories(metadata.schema.to_arrow_schema())
        # As dictionaries, a long label that many rows repeat is unpacked only once.
        source = pq.ParquetFile(pa.BufferReader(content), read_dictionary=metadata.schema.names)
        table = source.read(use_threads=False)
        table.validate(full=True)
        names, columns = table.column_names, [_values(column) for column in table.columns]
    except InputError:
        raise
    except (
        pa.ArrowException,
        OSError,
        ValueError,
        OverflowError,
        LookupError,
        TypeError,
        AttributeError,
    ):
        raise InputError("The Parquet file is damaged: write it again, or send CSV.") from None
    return read_columns(names, columns, limits, options, categories)


def _categories(schema: Any) -> set[str]:
    """Parquet has no such type, so the writer notes it in a schema of its own."""
    described = (schema.pandas_metadata or {}).get("columns", [])
    return {field.name for field in schema if pa.types.is_dictionary(field.type)} | {
        column["field_name"] for column in described if column["pandas_type"] == "categorical"
    }


def _check(metadata: Any, limits: Limits) -> None:
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    n_rows = max(metadata.num_rows, sum(abs(group.num_rows) for group in groups))
    check_shape(n_rows, metadata.num_columns, limits)
    check_expansion(sum(abs(group.total_byte_size) for group in groups), limits)
    for field in metadata.schema.to_arrow_schema():
        if pa.types.is_nested(field.type) or pa.types.is_fixed_size_binary(field.type):
            raise InputError(
                f"Column {quoted(field.name)} is of type {quoted(field.type)}: give each cell one "
                "number or label."
            )


def _values(column: Any) -> Any:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.to_numpy()
    if not pa.types.is_dictionary(column.type):
        return column.to_pylist()
    cells = []
    for chunk in column.chunks:
        labels = np.array([*chunk.dictionary.cast(pa.string()).to_pylist(), None], dtype=object)
        cells += labels[chunk.indices.cast(pa.int64()).fill_null(-1).to_numpy()].tolist()
    return cells
