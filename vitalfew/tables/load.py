"""The ways into a table, and back out."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import orjson
from charset_normalizer import from_bytes
from charset_normalizer.constant import IANA_SUPPORTED
from charset_normalizer.utils import iana_name

from vitalfew.errors import InputError, listed, quoted
from vitalfew.limits import DEFAULT_LIMITS, Limits
from vitalfew.schema.tables import ColumnInfo, ReadOptions
from vitalfew.tables.bounds import check_expansion
from vitalfew.tables.delimited import read_delimited
from vitalfew.tables.formats import (
    GZIP,
    OLD_OFFICE,
    READABLE,
    ZIP,
    gunzip,
    is_json,
    refuse_unreadable,
)
from vitalfew.tables.json_text import parse_json, read_json
from vitalfew.tables.memory import read_object
from vitalfew.tables.spelling import looks_numeric
from vitalfew.tables.table import Table
from vitalfew.tables.workbook import read_workbook

__all__ = [
    "Data",
    "columns_json",
    "describe_columns",
    "file_bytes",
    "load_table",
    "need_text_option",
    "parse_json",
    "read_table",
]

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
LEVELS_SHOWN = 20


class Frame(Protocol):
    """A pandas or polars data frame, or an array of rows."""

    @property
    def shape(self) -> tuple[int, ...]: ...


Data = Table | str | PathLike[str] | Mapping[str, Any] | Sequence[Mapping[str, Any]] | Frame


def load_table(
    data: Data, limits: Limits = DEFAULT_LIMITS, options: ReadOptions | None = None
) -> Table:
    """A table from a path, a mapping of columns, a list of records or a data frame."""
    if isinstance(data, Table):
        return data
    if not isinstance(data, str | PathLike):
        return read_object(data, limits, options or ReadOptions())
    return read_table(file_bytes(data), limits, options)


def file_bytes(path: str | PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open {quoted(path, 200)}: {error.strerror}.") from None


def read_table(
    content: bytes, limits: Limits = DEFAULT_LIMITS, options: ReadOptions | None = None
) -> Table:
    """A table from a file's bytes, whatever its format."""
    options = options or ReadOptions()
    if content.startswith(GZIP):
        complaint = "The gzip file is damaged or cut short: pack it again."
        content = gunzip(BytesIO(content), partial(check_expansion, limits=limits), complaint)
    if content.startswith((ZIP, OLD_OFFICE)):
        return read_workbook(content, limits, options)
    if content.startswith(b"PAR1") and b"\0" in content:
        from vitalfew.tables.parquet import read_parquet  # pyarrow takes long to import

        return read_parquet(content, limits, options)
    refuse_unreadable(content)
    text = _as_utf8(content, options.encoding)
    return (read_json if is_json(text) else read_delimited)(text, limits, options)


def _as_utf8(content: bytes, encoding: str | None) -> bytes:
    if encoding and iana_name(encoding, strict=False) not in IANA_SUPPORTED:
        raise InputError(
            f"Unknown `encoding` {quoted(encoding)}: name a character set such as utf-8, cp1252 "
            "or shift_jis, or leave the option out."
        )
    encodings = [encoding] if encoding else ENCODINGS
    # With no sample to judge as prose, the first that fits wins. Else 'β' would lose to 'Î²'.
    match = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=encodings, preemptive_behaviour=False
    ).best()
    text = str(match).encode() if match and match.encoding != "utf_8" else content
    if match is None or b"\0" in text:
        raise InputError(
            f"The file is not text in {listed(encodings)}, or it holds NUL bytes. Give its "
            f"character set in the option `encoding`, or send {READABLE}."
        )
    return text.removeprefix(b"\xef\xbb\xbf")


def need_text_option(labels: list[str]) -> bool:
    """Whether cells with these labels could be read otherwise, as '01', 'NA' or 'true' would."""
    try:
        kept = load_table({"cells": labels}).levels.get("cells") == labels
    except InputError:
        return True
    return not kept or any(map(looks_numeric, labels))


def describe_columns(table: Table) -> list[ColumnInfo]:
    lows, highs = table.values.min(axis=1).tolist(), table.values.max(axis=1).tolist()
    columns = []
    for name, values, low, high in zip(table.names, table.values, lows, highs, strict=True):
        n_missing = 0
        if math.isnan(low):  # Only a column with empty cells is gone through again.
            n_missing = int(np.count_nonzero(np.isnan(values)))
            low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        facts: dict[str, Any] = {"type": "number"}
        if (labels := table.levels.get(name)) is not None:
            facts = {"type": "text", "n_levels": len(labels), "levels": labels[:LEVELS_SHOWN]}
        elif n_missing < table.n_rows:
            facts |= {"minimum": low, "maximum": high}
        columns.append(
            ColumnInfo(name=name, missing=n_missing, unit=table.units.get(name), **facts)
        )
    return columns


def columns_json(table: Table) -> bytes:
    """The table as JSON columns, with null for an empty cell."""
    columns: dict[str, Any] = dict(zip(table.names, table.values, strict=True))
    for name, labels in table.levels.items():
        codes = np.nan_to_num(columns[name], nan=-1).astype(np.int64)
        columns[name] = np.array([*labels, None], dtype=object)[codes].tolist()
    return orjson.dumps(columns, option=orjson.OPT_SERIALIZE_NUMPY)
